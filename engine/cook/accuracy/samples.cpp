#include "engine/cook/accuracy/samples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "engine/cook/graph/error.hpp"
#include "engine/cook/import/given.hpp"

namespace jink::cook {
namespace {

using graph::fail;
using graph::Fault;
using graph::Ints;
using graph::Tensor;

// Long enough for an error in the state to build up.
constexpr std::size_t recurrent_steps = 32;

bool is_state(const Signature& signature, std::size_t input) {
  return std::ranges::count(signature.states, input, &StatePair::input) > 0;
}

bool is_optional(const Signature& signature, std::size_t input) {
  return is_state(signature, input) || std::ranges::count(signature.noise, input, &NoiseInput::input) > 0;
}

bool is_mask(const Slot& slot) { return slot.name.find("mask") != std::string::npos; }

// `count` indices along an axis, from `first` on.
Tensor part_of(const Tensor& whole, std::size_t axis, std::int64_t first, std::int64_t count) {
  Ints shape = whole.shape();
  const std::int64_t extent = std::exchange(shape[axis], count);
  const auto inner = static_cast<std::size_t>(graph::element_count(std::span(shape).subspan(axis + 1))) *
                     kernels::size_of(whole.type());
  std::vector<std::byte> bytes;
  for (std::span<const std::byte> rest = whole.bytes(); !rest.empty(); rest = rest.subspan(inner * extent)) {
    const std::span<const std::byte> piece = rest.subspan(inner * first, inner * count);
    bytes.insert(bytes.end(), piece.begin(), piece.end());
  }
  return Tensor::from_bytes(whole.type(), shape, bytes);
}

std::vector<Tensor> rows_of(const Tensor& array, const Slot& slot) {
  const Ints shape = array.shape();
  std::vector<Tensor> rows;
  if (slot.batching == Batching::stacked && shape.size() == slot.shape.size() + 1) {
    for (std::int64_t row = 0; row < shape[0]; ++row) {
      rows.push_back(part_of(array, 0, row, 1).reshaped(Ints(shape.begin() + 1, shape.end())));
    }
    return rows;
  }
  const bool has_axis = slot.batching == Batching::axis && shape.size() == slot.shape.size();
  const std::int64_t size = has_axis ? slot.shape[slot.batch_axis].most() : 0;
  if (size == 0 || shape[slot.batch_axis] % size != 0) return {array};
  for (std::int64_t first = 0; first < shape[slot.batch_axis]; first += size) {
    rows.push_back(part_of(array, slot.batch_axis, first, size));
  }
  return rows;
}

// A stream's signal as its whole blocks. Any other row is one block.
std::vector<Tensor> blocks_of(const Tensor& row, const Slot& slot, bool streams) {
  for (std::size_t axis = 0; streams && axis < std::min(row.shape().size(), slot.shape.size()); ++axis) {
    const std::int64_t size = slot.shape[axis].most(), extent = row.shape()[axis];
    if (size == 0 || extent <= size) continue;
    std::vector<Tensor> blocks;
    for (std::int64_t first = 0; first + size <= extent; first += size)
      blocks.push_back(part_of(row, axis, first, size));
    return blocks;
  }
  return {row};
}

void check_shape(const Tensor& row, const Slot& slot, const Tensor& array) {
  const auto fits = [](std::int64_t size, const graph::Extent& extent) {
    return size >= extent.least() && size <= extent.most();
  };
  const Ints shape = row.shape();
  if (std::equal(shape.begin(), shape.end(), slot.shape.begin(), slot.shape.end(), fits)) return;
  fail(Fault::bad_option, "--input: '{}' has the shape {}, and a row of that input has {}", slot.name,
       to_string(array.shape()), to_string(slot.shape));
}

// By input, or null where there is none.
std::vector<const Tensor*> match_arrays(const Signature& signature, const std::map<std::string, Tensor>& arrays) {
  std::vector<const Tensor*> matched;
  std::vector<std::string> needed, missing;
  for (std::size_t input = 0; input < signature.inputs.size(); ++input) {
    const std::string& name = signature.inputs[input].name;
    matched.push_back(arrays.contains(name) ? &arrays.at(name) : nullptr);
    if (is_optional(signature, input)) continue;
    needed.push_back(name);
    if (!matched.back() && arrays.contains("")) matched.back() = &arrays.at("");  // A lone array has no name.
    if (!matched.back()) missing.push_back(name);
  }
  if (arrays.contains("") && needed.size() != 1) missing = needed;
  if (!missing.empty()) fail(Fault::bad_option, "--input has no array named '{}'", fmt::join(missing, "' or '"));
  return matched;
}

std::vector<Episode> given_rows(const Signature& signature, const Options& options) {
  const std::vector<const Tensor*> arrays = match_arrays(signature, options.samples);
  std::vector<std::vector<Tensor>> rows(arrays.size());
  std::size_t count = 1;
  for (std::size_t input = 0; input < arrays.size(); ++input) {
    if (!arrays[input]) continue;
    const Slot& slot = signature.inputs[input];
    if (arrays[input]->count() == 0 && is_optional(signature, input)) continue;
    if (arrays[input]->count() == 0) fail(Fault::bad_option, "--input: '{}' is empty", slot.name);
    rows[input] = rows_of(to_tensor(*arrays[input], slot.type, slot.name), slot);
    count = std::max(count, rows[input].size());
  }
  std::vector<Episode> episodes(count);
  for (std::size_t input = 0; input < arrays.size(); ++input) {
    if (rows[input].empty()) continue;
    const Slot& slot = signature.inputs[input];
    if (rows[input].size() != count && slot.batching != Batching::none) {
      fail(Fault::bad_option, "--input: '{}', of shape {}, does not have {} rows of {} as another input does",
           slot.name, to_string(arrays[input]->shape()), count, to_string(slot.shape));
    }
    for (std::size_t row = 0; row < count; ++row) {
      const auto blocks = blocks_of(rows[input][row % rows[input].size()], slot, options.stream.has_value());
      check_shape(blocks[0], slot, *arrays[input]);
      Episode& episode = episodes[row];
      if (episode.size() < blocks.size())
        episode.resize(blocks.size(), episode.empty() ? Feed(arrays.size()) : episode[0]);
      for (std::size_t step = 0; step < episode.size(); ++step) episode[step][input] = blocks[step % blocks.size()];
    }
  }
  if (episodes[0].empty()) episodes[0].emplace_back(arrays.size());
  return episodes;
}

// Floats from -1 to 1, and masks that hide nothing.
Episode random_row(const Signature& signature, std::mt19937_64& random) {
  Feed feed(signature.inputs.size());
  for (std::size_t input = 0; input < feed.size(); ++input) {
    if (is_optional(signature, input)) continue;
    const Slot& slot = signature.inputs[input];
    Ints shape;
    for (const graph::Extent& extent : slot.shape) shape.push_back(extent.most());
    std::vector<double> numbers(static_cast<std::size_t>(graph::element_count(shape)), 1);
    for (double& number : numbers) {
      if (is_mask(slot)) break;
      number = kernels::is_float(slot.type) ? static_cast<double>(random() >> 40) * 0x1p-23 - 1 : random() % 2 == 0;
    }
    feed[input] = Tensor::from_doubles(shape, numbers, slot.type);
  }
  return {feed};
}

// Agents that each start at a row of their own, and see the rows after it in turn. Together they see every row.
std::vector<Episode> in_sequence(const std::vector<Episode>& rows) {
  const std::size_t agents = std::max(std::min<std::size_t>(rows.size(), 16), rows.size() / (recurrent_steps / 2));
  std::vector<Episode> episodes(agents);
  for (std::size_t agent = 0; agent < agents; ++agent) {
    for (std::size_t step = 0; step < recurrent_steps; ++step) {
      episodes[agent].push_back(rows[(agent * rows.size() / agents + step) % rows.size()][0]);
    }
  }
  return episodes;
}

}  // namespace

std::optional<std::string> input_without_random_values(const Signature& signature) {
  for (std::size_t input = 0; input < signature.inputs.size(); ++input) {
    const Slot& slot = signature.inputs[input];
    if (kernels::is_integer(slot.type) && !is_mask(slot) && !is_optional(signature, input)) return slot.name;
  }
  return {};
}

Samples make_samples(const Signature& signature, const Options& options, std::size_t random_rows) {
  Samples samples;
  if (options.samples.empty()) {
    std::mt19937_64 random;
    while (samples.episodes.size() < random_rows) samples.episodes.push_back(random_row(signature, random));
  } else {
    samples.episodes = given_rows(signature, options);
  }
  const std::size_t rows = samples.episodes.size();
  samples.description =
      fmt::format("{} {} row{}", rows, options.samples.empty() ? "random" : "given", rows == 1 ? "" : "s");

  // A cache is not run again, as it might fill up. The tokens of one run already follow each other.
  const bool carries_state = !signature.states.empty() || options.keep_state || options.stream;
  if (carries_state && samples.episodes[0].size() == 1) {
    samples.episodes = in_sequence(samples.episodes);
  }
  if (const std::size_t steps = samples.episodes[0].size(); steps > 1) {
    samples.description += fmt::format(", with state carried for {} steps", steps);
  }
  return samples;
}

}  // namespace jink::cook
