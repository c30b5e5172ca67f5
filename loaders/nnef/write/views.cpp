// The writer's operations that only move elements.
#include <algorithm>
#include <cmath>
#include <limits>

#include "loaders/nnef/write/writer.hpp"

namespace jink::nnef {

using graph::to_string;

std::string Writer::slice(const std::string& x, std::int64_t axis, std::int64_t start, std::int64_t count) {
  return printer_.emit("slice({}, axes = [{}], begin = [{}], end = [{}])", x, axis, start, start + count);
}

std::string Writer::write(const graph::Reshape& op, const Node& node) { return reshaped(node.inputs[0], op.shape); }

std::string Writer::write(const graph::Transpose& op, const Node& node) {
  return printer_.emit("transpose({}, axes = {})", identifier(node.inputs[0]), to_string(op.order));
}

std::string Writer::write(const graph::Slice& op, const Node& node) {
  const graph::Shape& extents = graph_[node.inputs[0]].shape;
  std::string x = identifier(node.inputs[0]);
  for (std::int64_t axis = 0; axis < std::ssize(extents); ++axis) {
    const std::int64_t start = op.starts[axis], step = op.steps[axis], count = op.shape[axis];
    if (step == 1 || count == 1) {
      if (count != extents[axis]) x = slice(x, axis, start, count);
      continue;
    }
    // Going backwards, the end is counted from the far side, where it can lie before the first element.
    const std::int64_t last = start + (count - 1) * step,
                       end = step > 0 ? last + 1 : last - 1 - std::int64_t{extents[axis]};
    x = printer_.emit("slice({}, axes = [{}], begin = [{}], end = [{}], stride = [{}])", x, axis, start, end, step);
  }
  return x;
}

std::string Writer::write(const graph::Broadcast& op, const Node& node) {
  graph::Ints repeats = op.shape;
  for (std::size_t axis = 0; axis < repeats.size(); ++axis) repeats[axis] /= graph_[node.inputs[0]].shape[axis];
  return printer_.emit("tile({}, repeats = {})", identifier(node.inputs[0]), to_string(repeats));
}

std::string Writer::write(const graph::Concat& op, const Node& node) {
  std::vector<std::string> parts;
  for (const Value input : node.inputs) parts.push_back(identifier(input));
  return printer_.emit("concat([{}], axis = {})", join(parts), op.axis);
}

// NNEF pads only scalars, and only with a number that it can spell. Anything else is joined on.
std::string Writer::write(const graph::Pad& op, const Node& node) {
  const graph::ValueInfo& input = graph_[node.inputs[0]];
  std::string x = identifier(node.inputs[0]);
  if (kernels::is_float(input.type) && std::abs(op.value) <= std::numeric_limits<float>::max()) {
    return printer_.emit("pad({}, padding = {}, border = 'constant', value = {})", x,
                         padding_literal(op.before, op.after), scalar_literal(static_cast<float>(op.value)));
  }
  graph::Shape shape = input.shape;
  const std::string fill =
      printer_.variable(graph::Tensor::scalar(input.type, op.value).reshaped(graph::Shape(shape.size(), 1)));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto margin = [&](std::int64_t amount) {
      graph::Shape repeats = shape;
      repeats[axis] = amount;
      return printer_.emit("tile({}, repeats = {})", fill, to_string(repeats));
    };
    std::vector<std::string> parts{x};
    if (op.before[axis] > 0) parts.insert(parts.begin(), margin(op.before[axis]));
    if (op.after[axis] > 0) parts.push_back(margin(op.after[axis]));
    if (parts.size() > 1) x = printer_.emit("concat([{}], axis = {})", join(parts), axis);
    shape[axis] += op.before[axis] + op.after[axis];
  }
  return x;
}

// Constant indices become slices of their runs: NNEF's gather takes no negative index, and tract lacks it.
std::string Writer::write(const graph::Gather& op, const Node& node) {
  const std::string data = identifier(node.inputs[0]);
  const std::int64_t extent = graph_[node.inputs[0]].shape[op.axis];
  const std::optional<graph::Tensor>& constant = graph_[node.inputs[1]].constant;
  if (!constant) return printer_.emit("gather({}, {}, axis = {})", data, identifier(node.inputs[1]), op.axis);

  graph::Ints indices = constant->to_ints();
  for (std::int64_t& index : indices) {
    index = std::clamp<std::int64_t>(index < 0 ? index + extent : index, 0, extent - 1);
  }
  std::vector<std::string> runs;
  for (std::size_t first = 0, end = 0; first < indices.size(); first = end) {
    for (end = first + 1; end < indices.size() && indices[end] == indices[end - 1] + 1;) ++end;
    runs.push_back(slice(data, op.axis, indices[first], static_cast<std::int64_t>(end - first)));
  }
  std::string joined = runs.size() == 1 ? runs[0] : printer_.emit("concat([{}], axis = {})", join(runs), op.axis);
  if (constant->shape().size() == 1) return joined;
  return printer_.emit("reshape({}, shape = {})", joined, to_string(graph_[node.outputs[0]].shape));
}

}  // namespace jink::nnef
