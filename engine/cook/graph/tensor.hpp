// Constants: dense, row-major, immutable and cheap to copy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/cook/graph/shape.hpp"
#include "kernels/type.hpp"

namespace jink::graph {

using kernels::Type;

class Tensor {
 public:
  Tensor() = default;

  // Shares `data`, which holds all the elements and is aligned for the type. An aliasing pointer avoids a copy.
  Tensor(Type type, Shape shape, std::shared_ptr<const std::byte> data);

  // Copies `bytes`, and throws unless they are exactly the elements.
  static Tensor from_bytes(Type type, Shape shape, std::span<const std::byte> bytes);
  static Tensor from_floats(Shape shape, std::vector<float> values);
  static Tensor from_ints(Shape shape, std::span<const std::int64_t> values, Type type = Type::i64);
  static Tensor from_doubles(Shape shape, std::span<const double> values, Type type);  // Saturates.
  static Tensor scalar(Type type, double value);                                       // Rank 0. Saturates.

  Type type() const { return type_; }
  const Shape& shape() const { return shape_; }
  std::int64_t count() const { return element_count(shape_); }
  std::span<const std::byte> bytes() const;
  std::span<const float> floats() const;  // For f32 alone.

  // Converted copies, from any type.
  Ints to_ints() const;
  std::vector<double> to_doubles() const;

  Tensor reshaped(Shape shape) const;  // Shares the data.

  // The same type, shape and bytes.
  bool operator==(const Tensor& other) const;

 private:
  Type type_ = Type::f32;
  Shape shape_{0};
  std::shared_ptr<const std::byte> data_;
};

// Zeroed memory, aligned to a cache line, to fill and then hand to a Tensor.
std::shared_ptr<std::byte> allocate_bytes(std::size_t size);

// The same, for a caller that writes every byte. Pages that are not yet written take no memory.
std::shared_ptr<std::byte> allocate_uninitialized(std::size_t size);

}  // namespace jink::graph
