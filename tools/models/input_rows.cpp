#include "tools/models/input_rows.hpp"

#include <algorithm>
#include <random>
#include <string_view>
#include <utility>

#include "tools/text/escape.hpp"
#include "tools/text/failure.hpp"
#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

using Tensors = std::vector<jink_tensor_info>;

constexpr std::uint64_t max_buffer_bytes = std::uint64_t{4} << 30;

bool is_optional(const jink_tensor_info& input) { return input.noise || input.state_partner != JINK_NONE; }

std::string list_inputs(const Tensors& inputs) {
  std::vector<std::string> entries;
  for (const auto& input : inputs) {
    entries.push_back(
        fmt::format("{} {} {}", quote(input.name), jink_type_name(input.type), format_batched_shape(input)));
  }
  return entries.empty() ? "no inputs" : join(entries);
}

void name_lone_array(const Tensors& inputs, Arrays& arrays) {
  if (arrays.size() != 1 || !arrays[0].name.empty()) return;
  Tensors needed = inputs;
  if (needed.size() > 1) std::erase_if(needed, is_optional);
  if (needed.size() != 1) {
    fail("a .npy file holds one array, but the model takes {}; save them by name in an .npz", list_inputs(inputs));
  }
  arrays[0].name = needed[0].name;
}

void check_none_is_missing(const Tensors& inputs, const Arrays& arrays) {
  std::vector<std::string> missing;
  for (const auto& input : inputs) {
    if (!is_optional(input) && find_array(arrays, input.name) == nullptr) missing.push_back(quote(input.name));
  }
  if (missing.empty()) return;
  fail("no array is named {}: the file holds {}, and the model takes {}", join(missing, " or "), list_names(arrays),
       list_inputs(inputs));
}

// One row's shape, if the array has the right rank for that.
std::optional<Shape> row_shape_in(const jink_tensor_info& input, Shape shape) {
  if (input.batching == JINK_BATCHING_STACKED && shape.size() == input.rank + 1) shape.erase(shape.begin());
  if (shape.size() != input.rank) return std::nullopt;
  if (input.batching == JINK_BATCHING_AXIS && input.dimensions[input.batch_axis] == nullptr) {
    shape[input.batch_axis] = input.shape[input.batch_axis];
  }
  return shape;
}

Lengths find_lengths(const Model& model, const Tensors& inputs, const Arrays& arrays) {
  std::vector<std::optional<Shape>> shapes(inputs.size());
  std::vector<const std::int64_t*> listed(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const jink_tensor_info& input = inputs[i];
    const Array* array = find_array(arrays, input.name);
    if (array == nullptr || !input.varies) continue;
    shapes[i] = row_shape_in(input, array->shape);
    if (!shapes[i]) {
      fail("{} has shape {}; expected {}", quote(input.name), format_shape(array->shape), format_batched_shape(input));
    }
    listed[i] = shapes[i]->data();
  }
  Lengths lengths(model.info().length_count);
  jink_error error;
  if (model.infer_lengths(listed.data(), lengths.data(), &error) != JINK_OK) throw Failure(error.message);
  return lengths;
}

// The length that counts the tokens of a model's cache is the first that the model computes.
std::optional<std::size_t> find_cache_length(const Model& model) {
  if (std::ranges::none_of(inputs_of(model), &jink_tensor_info::cache)) return std::nullopt;
  for (std::size_t i = 0; i < model.info().length_count; ++i) {
    if (model.length(i).computed) return i;
  }
  return std::nullopt;
}

Lengths choose_lengths(const Model& model, const NamedLengths& named) {
  Lengths lengths;
  std::vector<std::string> given;
  const auto can_be_given = [&](std::size_t i) { return !model.length(i).computed || i == find_cache_length(model); };
  for (std::size_t i = 0; i < model.info().length_count; ++i) {
    lengths.push_back(model.length(i).max);
    if (can_be_given(i)) given.push_back(quote(model.length(i).name));
  }
  for (const auto& [name, value] : named) {
    const std::size_t index = model.find_length(name.c_str());
    if (index == JINK_NONE || !can_be_given(index)) {
      fail("the model takes no length {}; it takes {}", quote(name), given.empty() ? "none" : join(given));
    }
    const jink_length_info& length = model.length(index);
    if (value < length.min || value > length.max) {
      fail("the length {} is {}, and the model is cooked for {} to {}", quote(name), value, length.min, length.max);
    }
    lengths[index] = value;
  }
  return lengths;
}

std::vector<SizedTensor> inputs_at(const Model& model, const Lengths& lengths) {
  std::vector<SizedTensor> inputs;
  for (std::size_t i = 0; i < model.info().input_count; ++i) inputs.push_back(input_at(model, i, lengths));
  return inputs;
}

std::size_t count_rows(const std::vector<SizedTensor>& inputs, const Arrays& arrays) {
  const char* first = nullptr;
  std::size_t count = 1;
  for (const auto& input : inputs) {
    const Array* array = find_array(arrays, input.name);
    if (array == nullptr) continue;
    const auto rows = rows_in_shape(input, array->shape);
    if (!rows) {
      fail("{} has shape {}; expected {}", quote(input.name), format_shape(array->shape), format_batched_shape(input));
    }
    if (input.batching == JINK_BATCHING_NONE) continue;
    if (first != nullptr && *rows != count) {
      fail("{} has {}; expected {}, as in {}", quote(input.name), format_count(*rows, "row"), count, quote(first));
    }
    first = input.name;
    count = *rows;
  }
  return count;
}

double draw(std::mt19937_64& random, Kind kind) {
  const std::uint64_t bits = random();
  return kind == Kind::floating ? static_cast<double>(bits >> 40) * 0x1p-23 - 1 : static_cast<double>(bits >> 63);
}

}  // namespace

std::size_t bytes_for_rows(const jink_tensor_info& tensor, std::size_t rows) {
  if (tensor.batching == JINK_BATCHING_NONE) return tensor.row_bytes;
  if (rows > max_buffer_bytes / std::max<std::size_t>(tensor.row_bytes, 1)) {
    fail("{} rows of {} take more than the limit of {}", rows, quote(tensor.name), format_bytes(max_buffer_bytes));
  }
  return rows * tensor.row_bytes;
}

InputRows rows_from_arrays(const Model& model, Arrays arrays, Arrays carried) {
  const Tensors declared = inputs_of(model);
  name_lone_array(declared, arrays);
  for (Array& state : carried) {
    if (find_array(arrays, state.name) == nullptr) arrays.push_back(std::move(state));
  }
  check_none_is_missing(declared, arrays);
  const Lengths lengths = find_lengths(model, declared, arrays);
  const std::vector<SizedTensor> inputs = inputs_at(model, lengths);
  InputRows rows{.count = count_rows(inputs, arrays), .lengths = lengths};
  for (const auto& input : inputs) {
    auto& data = rows.data.emplace_back();
    if (const Array* array = find_array(arrays, input.name)) {
      const std::size_t count = input.batching == JINK_BATCHING_NONE ? 1 : rows.count;
      data = split_rows(input, convert(*array, element_type(input.type)), count);
    } else if (!input.noise && !input.kept) {
      data.emplace(bytes_for_rows(input, rows.count));
      rows.notes.push_back(fmt::format("no array is named {}, so that state starts at zero", quote(input.name)));
    }
  }
  std::erase_if(arrays, [&](const Array& array) { return model.find_input(array.name.c_str()) != JINK_NONE; });
  if (!arrays.empty()) rows.notes.push_back(fmt::format("the cooked model has no input for {}", list_names(arrays)));
  return rows;
}

InputRows random_rows(const Model& model, std::size_t count, std::uint64_t seed, const NamedLengths& lengths) {
  InputRows rows{.count = count, .lengths = choose_lengths(model, lengths)};
  if (const std::optional<std::size_t> past = find_cache_length(model)) rows.cached_tokens = rows.lengths[*past];
  std::mt19937_64 seeds(seed);
  for (const auto& input : inputs_at(model, rows.lengths)) {
    std::mt19937_64 random(seeds());
    auto& data = rows.data.emplace_back();
    if (input.noise || input.kept) continue;
    Array values{.type = element_type(input.type), .data = std::vector<std::byte>(bytes_for_rows(input, count))};
    const bool is_mask = std::string_view(input.name).find("mask") != std::string_view::npos;
    for (std::size_t i = 0; i < values.size(); ++i) values.set(i, is_mask ? 1 : draw(random, values.type.kind));
    data = std::move(values.data);
  }
  return rows;
}

}  // namespace jink::tools
