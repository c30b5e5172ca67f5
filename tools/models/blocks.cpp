#include "tools/models/blocks.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "tools/models/signature.hpp"
#include "tools/text/escape.hpp"
#include "tools/text/failure.hpp"

namespace jink::tools {
namespace {

// An array that is a stream, whose rows may add an axis in front of the tensor's.
struct StreamAxis {
  jink_tensor_info tensor;
  std::size_t axis;
};

std::optional<StreamAxis> find_stream(const std::vector<jink_tensor_info>& tensors, const Array& array) {
  for (const jink_tensor_info& tensor : tensors) {
    const bool is_named = array.name.empty() || array.name == tensor.name;
    if (!is_named || tensor.stream_axis == JINK_NONE || array.shape.size() < tensor.rank) continue;
    return StreamAxis{.tensor = tensor, .axis = tensor.stream_axis + array.shape.size() - tensor.rank};
  }
  return std::nullopt;
}

// The bytes of [first, first + count) along the axis, at one position of the axes before it.
std::span<const std::byte> piece_of(const Array& array, std::size_t axis, std::size_t outer, std::int64_t first,
                                    std::int64_t count) {
  const std::size_t size = element_count(std::span(array.shape).subspan(axis + 1)) * array.type.bytes;
  return std::span(array.data).subspan((outer * array.shape[axis] + first) * size, count * size);
}

Array part_of(const Array& array, std::size_t axis, std::int64_t first, std::int64_t count) {
  Array part{.name = array.name, .type = array.type, .shape = array.shape};
  part.shape[axis] = count;
  for (std::size_t outer = 0; outer < element_count(std::span(array.shape).first(axis)); ++outer) {
    std::ranges::copy(piece_of(array, axis, outer, first, count), std::back_inserter(part.data));
  }
  return part;
}

}  // namespace

std::vector<Arrays> cut_into_blocks(const Model& model, Arrays arrays) {
  const std::vector<jink_tensor_info> inputs = inputs_of(model);
  std::optional<std::int64_t> length;
  std::int64_t block = 0;
  for (const Array& array : arrays) {
    const std::optional<StreamAxis> stream = find_stream(inputs, array);
    if (!stream) continue;
    const std::int64_t own = array.shape[stream->axis];
    if (length.value_or(own) != own)
      fail("{} is {} long, and another input of the stream is {}", quote(array.name), own, *length);
    length = own;
    block = stream->tensor.shape[stream->tensor.stream_axis];
    const bool is_any_size = stream->tensor.varies && stream->tensor.dimensions[stream->tensor.stream_axis] != nullptr;
    if (!is_any_size && block > 0 && own % block != 0) {
      fail("{} is {} long, which is no whole number of the model's blocks of {}", quote(stream->tensor.name), own,
           block);
    }
  }
  if (!length || *length <= block || block == 0) return {std::move(arrays)};

  // Blocks of any size are made even, so that the last is not shorter than the model allows.
  const std::int64_t count = (*length + block - 1) / block;
  std::vector<Arrays> runs(count);
  for (std::int64_t run = 0; run < count; ++run) {
    const std::int64_t first = *length * run / count, end = *length * (run + 1) / count;
    for (const Array& array : arrays) {
      const std::optional<StreamAxis> stream = find_stream(inputs, array);
      const auto is_its_state = [&](const jink_tensor_info& input) {
        return input.state_partner != JINK_NONE && input.name == array.name;
      };
      if (run > 0 && std::ranges::any_of(inputs, is_its_state)) continue;
      runs[run].push_back(stream ? part_of(array, stream->axis, first, end - first) : array);
    }
  }
  return runs;
}

void BlockJoiner::add(Arrays outputs) {
  const std::vector<jink_tensor_info> tensors = outputs_of(model_);
  for (Array& array : outputs) {
    const std::optional<StreamAxis> stream = find_stream(tensors, array);
    if (!stream) continue;
    const std::int64_t early = std::min(stream->tensor.delay - dropped_[array.name], array.shape[stream->axis]);
    dropped_[array.name] += early;
    array = part_of(array, stream->axis, early, array.shape[stream->axis] - early);
  }
  runs_.push_back(std::move(outputs));
}

Arrays BlockJoiner::take() {
  const std::vector<Arrays> runs = std::exchange(runs_, {});
  Arrays joined = runs.back();
  for (Array& array : joined) {
    const std::optional<StreamAxis> stream = find_stream(outputs_of(model_), array);
    if (!stream) continue;
    array.data.clear();
    array.shape[stream->axis] = 0;
    for (const Arrays& run : runs) array.shape[stream->axis] += find_array(run, array.name)->shape[stream->axis];
    for (std::size_t outer = 0; outer < element_count(std::span(array.shape).first(stream->axis)); ++outer) {
      for (const Arrays& run : runs) {
        const Array& part = *find_array(run, array.name);
        std::ranges::copy(piece_of(part, stream->axis, outer, 0, part.shape[stream->axis]),
                          std::back_inserter(array.data));
      }
    }
  }
  return joined;
}

}  // namespace jink::tools
