// What each op takes and gives.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "engine/cook/graph/graph.hpp"
#include "engine/cook/graph/limits.hpp"

namespace jink::graph {

// No extent, stride or amount of padding is larger, so the product of two never overflows.
inline constexpr std::int64_t max_extent = std::numeric_limits<std::int32_t>::max();

using Arguments = std::span<const ValueInfo* const>;

// The types and shapes of the op's outputs. Throws unless the op and its inputs are as ops.hpp describes them, except
// that tensors may be empty. What only some lengths would break passes here: the builder makes that a condition.
std::vector<ValueInfo> infer(const Op& op, Arguments inputs);

// The shape that both broadcast to, aligned from the right.
Shape broadcast_shapes(const Shape& a, const Shape& b);

// How many places a window has along an axis. Throws where it never has any, or where a number is out of range.
Extent window_positions(const Extent& extent, std::int64_t window, std::int64_t stride, std::int64_t dilation);

// Throws if `number` is never from `least` to `max_extent`.
void check_range(const Extent& number, std::int64_t least, const char* what);

// Throws where a tensor would pass a limit. The scheduler checks the size of one that varies.
void check_size(Type type, const Shape& shape, const Limits& limits);

}  // namespace jink::graph
