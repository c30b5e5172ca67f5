// Where a value's elements lie: a buffer, an offset and a stride per axis. Changing a view moves no data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "engine/cook/graph/tensor.hpp"

namespace jink::graph {

// Axes as they lie in memory, outermost first.
using Order = Ints;

Order natural_order(std::size_t rank);
Order with_innermost(Order order, std::int64_t axis);
Order channels_last(std::size_t rank);

struct View {
  std::size_t buffer = 0;
  Type type = Type::f32;
  Shape shape;
  Ints strides;  // This and the rest count elements.
  std::int64_t offset = 0;
  std::int64_t iteration_stride = 0;

  bool operator==(const View&) const = default;

  static View dense(std::size_t buffer, Type type, const Shape& shape, const Order& order);

  std::size_t rank() const { return shape.size(); }
  std::int64_t extent(std::int64_t axis) const { return shape[static_cast<std::size_t>(axis)]; }
  std::int64_t stride(std::int64_t axis) const { return strides[static_cast<std::size_t>(axis)]; }
  bool is_contiguous_along(std::int64_t axis) const { return stride(axis) == 1 || extent(axis) == 1; }
  bool is_dense() const;

  // Axes of extent 1 and broadcast ones come first.
  Order order() const;

  // The stride of the last axis in `order` that has more than one element, or 1.
  std::int64_t innermost_stride(const Order& order) const;

  // Keeps the named axes in the given order. The others stay at their first element.
  View pick(const Ints& axes) const;
  View slice(std::int64_t axis, std::int64_t start, std::int64_t count, std::int64_t step = 1) const;
  View broadcast(const Shape& wider) const;

  // Empty where the elements would have to move.
  std::optional<View> reshape(const Shape& other) const;

  View& append(std::int64_t extent, std::int64_t stride);
};

// The axes of `order` that have more than one element.
Order without_units(Order order, const Shape& shape);

}  // namespace jink::graph
