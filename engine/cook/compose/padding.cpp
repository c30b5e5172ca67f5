#include "engine/cook/compose/padding.hpp"

#include <algorithm>

#include "engine/cook/graph/infer.hpp"

namespace jink::graph {
namespace {

Value tile_axis(Builder& builder, Value x, int axis, const Extent& repeats) {
  check_range(repeats, 0, "a number of repeats");
  if (repeats == 1) return x;
  Shape spread = builder.shape(x), joined = spread;
  spread.insert(spread.begin() + axis, repeats);
  joined[axis] *= repeats;
  return builder.reshape(builder.broadcast(builder.unsqueeze(x, Ints{axis}), spread), joined);
}

// For any amounts: cuts the result from enough copies of the pattern's period.
Value pad_periodically(Builder& builder, Value x, int axis, std::int64_t before, std::int64_t after, Border border) {
  const std::int64_t extent = builder.shape(x)[axis];
  if (border == Border::symmetric) x = builder.concat({x, builder.reverse(x, axis)}, axis);
  if (border == Border::reflect) x = builder.concat({x, builder.slice(x, axis, extent - 2, extent - 2, -1)}, axis);
  const std::int64_t period = builder.shape(x)[axis];
  const std::int64_t start = (period - before % period) % period, length = before + extent + after;
  return builder.slice(tile_axis(builder, x, axis, (start + length + period - 1) / period), axis, start, length);
}

Value pad_axis(Builder& builder, Value x, int axis, const Extent& before, const Extent& after, Border border) {
  const Extent extent = builder.shape(x)[axis];
  if (extent == 0) fail(Fault::invalid_model, "an empty axis has no border to continue");
  if (border == Border::edge || extent == 1) {
    const Value first = tile_axis(builder, builder.slice(x, axis, 0, 1), axis, before);
    const Value last = tile_axis(builder, builder.slice(x, axis, extent - 1, 1), axis, after);
    return builder.concat({first, x, last}, axis);
  }
  const std::int64_t skipped = border == Border::reflect ? 1 : 0;
  const Extent reach = maximum(before, after) + skipped;
  if (always_less(extent, reach)) return pad_periodically(builder, x, axis, before, after, border);
  builder.require_at_most(reach, extent, "the padding is taken from within the axis");

  const bool wraps = border == Border::wrap;
  const Value head = builder.slice(x, axis, wraps ? extent - before : before - 1 + skipped, before, wraps ? 1 : -1);
  const Value tail = builder.slice(x, axis, wraps ? Extent(0) : extent - 1 - skipped, after, wraps ? 1 : -1);
  return builder.concat({head, x, tail}, axis);
}

}  // namespace

Value pad_border(Builder& builder, Value x, const Extents& before, const Extents& after, Border border) {
  const auto crops = [](Extents amounts) {
    for (Extent& amount : amounts) {
      check_range(amount, -max_extent, "the padding");
      amount = minimum(amount, 0);
    }
    return amounts;
  };
  x = builder.pad(x, crops(before), crops(after));
  for (int axis = 0; axis < builder.rank(x); ++axis) {
    if (before[axis].most() <= 0 && after[axis].most() <= 0) continue;
    x = pad_axis(builder, x, axis, maximum(before[axis], 0), maximum(after[axis], 0), border);
  }
  return x;
}

Value tile(Builder& builder, Value x, const Extents& repeats) {
  if (std::ssize(repeats) != builder.rank(x)) {
    fail(Fault::invalid_model, "cannot tile {} by {}", to_string(builder.shape(x)), to_string(repeats));
  }
  // Even a single copy is a broadcast where the axis is 1 long, as exporters tile a state to the batch that way.
  Shape spread = builder.shape(x);
  Extents rest = repeats;
  for (std::size_t axis = 0; axis < spread.size(); ++axis) {
    check_range(repeats[axis], 0, "a number of repeats");
    if (spread[axis] == 1) std::swap(spread[axis], rest[axis]);
  }
  x = builder.broadcast(x, spread);
  for (int axis = builder.rank(x) - 1; axis >= 0; --axis) x = tile_axis(builder, x, axis, rest[axis]);
  return x;
}

}  // namespace jink::graph
