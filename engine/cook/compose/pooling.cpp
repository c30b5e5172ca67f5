#include "engine/cook/compose/pooling.hpp"

#include <limits>

#include "engine/cook/graph/infer.hpp"

namespace jink::graph {
namespace {

constexpr double lowest = -std::numeric_limits<double>::infinity();

Value filled(Builder& builder, Type type, const Shape& shape, double value) {
  return builder.broadcast(builder.scalar(type, value), shape);
}

// Each element's coordinates times the strides, summed.
Value positions(Builder& builder, const Shape& shape, const Extents& strides) {
  if (strides.size() != shape.size()) fail(Fault::invalid_model, "expected {} index strides", shape.size());
  Value sum = builder.with_rank(builder.scalar(Type::i64, 0), shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Shape line(shape.size(), 1);
    line[axis] = shape[axis];
    if (shape[axis] == 1) continue;
    const Value steps = builder.reshape(builder.iota(shape[axis]), line);
    sum = builder.apply(Function::add, sum,
                        builder.apply(Function::multiply, steps, builder.measure({}, {strides[axis]})));
  }
  return sum;
}

}  // namespace

Value average_pool(Builder& builder, Value x, const Ints& size, const Window& window, bool count_padding,
                   const Extents& overhang) {
  const std::size_t rank = builder.shape(x).size();
  const Extents zeros(rank, 0);
  const Window inner = window.completed(rank);
  const Window outer = Window{inner.strides, inner.dilations, {}, overhang}.completed(rank);
  Window both = inner;
  for (std::size_t axis = 0; axis < rank; ++axis) both.after[axis] += outer.after[axis];
  if (outer.after == zeros && (count_padding || (inner.before == zeros && inner.after == zeros))) {
    return builder.pool(Reduction::mean, x, size, inner, 0);
  }

  // The divisors are the same sums over ones, and vary only along the axes that the window works on.
  const Value sums = builder.pool(Reduction::sum, x, size, both, 0);
  Shape extents = builder.shape(x);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (size[axis] == 1 && inner.before[axis] == 0 && inner.after[axis] == 0 && outer.after[axis] == 0)
      extents[axis] = 1;
  }
  const Value ones = filled(builder, builder.type(x), extents, 1);
  const Value counted = builder.pad(ones, inner.before, inner.after, count_padding ? 1 : 0);
  const Value divisors = builder.pool(Reduction::sum, counted, size, outer, 0);
  return builder.apply(Function::divide, sums, builder.apply(Function::max, divisors, 1.0));
}

Value max_pool(Builder& builder, Value x, const Ints& size, const Window& window) {
  return builder.pool(Reduction::max, x, size, window, lowest);
}

Builder::Ranked max_pool_with_indices(Builder& builder, Value x, const Ints& size, const Window& window,
                                      const Extents& index_strides) {
  const Value maxima = max_pool(builder, x, size, window);
  const Value elements = stack_windows(builder, x, size, window, lowest);
  // The axes that the window leaves alone only add an offset.
  const Window full = window.completed(size.size());
  Shape within = builder.shape(x), across(within.size(), 1);
  for (std::size_t axis = 0; axis < within.size(); ++axis) {
    const bool slides = size[axis] > 1 || full.strides[axis] > 1 || full.before[axis] != 0 || full.after[axis] != 0;
    if (!slides) std::swap(within[axis], across[axis]);
  }
  const Value places = stack_windows(builder, positions(builder, within, index_strides), size, window, -1);

  const Value is_maximum = builder.apply(Function::equal, elements, maxima);
  const Value is_nan = builder.apply(Function::not_equal, elements, elements);
  const Value is_inside = builder.apply(Function::not_equal, places, -1.0);
  const Value wins = builder.apply(Function::min, builder.apply(Function::max, is_maximum, is_nan), is_inside);
  const Value first = builder.top_k(builder.cast(wins, Type::f32), 0, 1).indices;
  const Value place = builder.gather_elements(builder.broadcast(places, builder.shape(elements)), first, 0);
  const Value corners = positions(builder, across, index_strides);
  return {maxima, builder.apply(Function::add, builder.squeeze(place, Ints{0}), corners)};
}

Value stack_windows(Builder& builder, Value x, const Ints& size, const Window& window, double fill) {
  const int rank = builder.rank(x);
  if (std::ssize(size) != rank)
    fail(Fault::invalid_model, "expected {} window extents, and got {}", rank, to_string(size));
  const Window full = window.completed(rank);
  Value stack = builder.unsqueeze(builder.pad(x, full.before, full.after, fill), Ints{0});
  // From the last axis to the first, so that each one's taps go outside those before it.
  for (int axis = rank - 1; axis >= 0; --axis) {
    const std::int64_t stride = full.strides[axis], dilation = full.dilations[axis];
    const Extent places = window_positions(builder.shape(stack)[axis + 1], size[axis], stride, dilation);
    Values taps;
    for (std::int64_t tap = 0; tap < size[axis]; ++tap) {
      taps.push_back(builder.slice(stack, axis + 1, tap * dilation, places, stride));
    }
    stack = builder.concat(taps, 0);
  }
  return stack;
}

}  // namespace jink::graph
