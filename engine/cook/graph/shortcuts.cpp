#include "engine/cook/graph/shortcuts.hpp"

#include <limits>

namespace jink::graph {
namespace {

// Gives `part`, which broadcasts to `from`, the rank of `to`, so that it meets the same elements after a reshape.
std::optional<Value> reshape_broadcast(Builder& builder, Value part, const Shape& from, const Shape& to) {
  Shape spread = builder.shape(part), reshaped(to.size(), 1);
  // Takes the shortest runs of axes that hold the same elements in both shapes.
  for (std::size_t i = 0, j = 0; i < from.size();) {
    const std::size_t first_from = i, first_to = j;
    std::int64_t from_count = 1, to_count = 1;
    bool varies = false;
    do {
      if (from_count <= to_count) {
        varies |= spread[i] > 1;
        from_count *= from[i++];
      } else {
        to_count *= to[j++];
      }
    } while (from_count != to_count);
    if (!varies) continue;
    std::copy(from.begin() + first_from, from.begin() + i, spread.begin() + first_from);
    std::copy(to.begin() + first_to, to.begin() + j, reshaped.begin() + first_to);
  }
  if (spread == builder.shape(part)) return builder.reshape(part, reshaped);
  if (4 * element_count(spread) > element_count(from)) return std::nullopt;
  return builder.reshape(builder.broadcast(part, spread), reshaped);
}

Value slice_broadcast(Builder& builder, Value part, Slice slice) {
  for (std::size_t axis = 0; axis < slice.shape.size(); ++axis) {
    if (builder.shape(part)[axis] > 1) continue;
    slice.starts[axis] = 0;
    slice.steps[axis] = slice.shape[axis] = 1;
  }
  return builder.add(std::move(slice), {part})[0];
}

}  // namespace

double identity_of(Reduction reduction, Type type) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  switch (reduction) {
    case Reduction::sum: return 0;
    case Reduction::mean: return std::numeric_limits<double>::quiet_NaN();
    case Reduction::product: return 1;
    case Reduction::min: return infinity;
    default: return type == Type::boolean ? 0 : -infinity;
  }
}

Value without_empty_inputs(Builder& builder, const Op& op, const Values& inputs, const ValueInfo& output) {
  const auto filled = [&](double value) { return builder.broadcast(builder.scalar(output.type, value), output.shape); };
  if (const auto* concat = std::get_if<Concat>(&op)) {
    Values parts = inputs;
    std::erase_if(parts, [&](Value part) { return element_count(builder.shape(part)) == 0; });
    return builder.concat(parts, concat->axis);
  }
  if (const auto* pad = std::get_if<Pad>(&op)) return filled(pad->value);
  if (const auto* reduce = std::get_if<Reduce>(&op)) return filled(identity_of(reduce->reduction, output.type));
  if (std::holds_alternative<Scatter>(op)) return inputs[0];
  if (std::holds_alternative<Gather>(op) || std::holds_alternative<GatherElements>(op)) return filled(0);
  if (const auto* product = std::get_if<MatMul>(&op); product && product->epilogue == Epilogue{}) return filled(0);
  fail(Fault::unsupported, "a convolution over no channels is not supported");
}

std::optional<Value> rearrange_quantized(Builder& builder, const Op& op, const Values& parts) {
  Values moved;
  for (const Value part : parts) {
    std::optional<Value> result;
    if (const auto* reshape = std::get_if<Reshape>(&op)) {
      result = part == parts[0] ? builder.reshape(part, reshape->shape)
                                : reshape_broadcast(builder, part, builder.shape(parts[0]), reshape->shape);
    } else if (const auto* slice = std::get_if<Slice>(&op)) {
      result = slice_broadcast(builder, part, *slice);
    } else if (std::holds_alternative<Transpose>(op)) {
      result = builder.add(op, {part})[0];
    }
    if (!result) return std::nullopt;
    moved.push_back(*result);
  }
  return builder.add(Dequantize{}, moved)[0];
}

}  // namespace jink::graph
