// A graph value that knows its builder, so that a composition reads like its formula.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/cook/graph/builder.hpp"

namespace jink::graph {

// Methods without a comment are Builder's.
class Operand {
 public:
  Operand(Builder& builder, Value value) : builder_(&builder), value_(value) {}

  operator Value() const { return value_; }  // NOLINT(google-explicit-constructor)
  Builder& builder() const { return *builder_; }

  // Other values of the same builder.
  Operand sibling(Value value) const { return {*builder_, value}; }
  Operand scalar(double number) const;  // Of this type.

  // A number that a loader attaches, such as its format's own type for the tensor. A computed operand's is 0.
  int tag() const { return tag_; }
  Operand tagged(int tag) const;

  Type type() const;
  const Shape& shape() const;
  int rank() const;
  int axis(std::int64_t axis) const;
  Extent extent(std::int64_t axis) const;
  Shape extents(int first, int end) const;  // Of the axes in [first, end).
  Ints axes_from(std::int64_t first) const;
  Extent count() const;
  Extent count(int first, int end) const;
  const Tensor* find_constant() const;

  Operand reshape(Shape shape) const;
  Operand reshape_axes(int first, int end, const Shape& replacement) const;  // Keeps the axes outside [first, end).
  Operand along(std::int64_t axis, int rank) const;  // Its elements, lying along one axis of a tensor of that rank.
  Operand transpose(Ints order) const;
  Operand move_axis(std::int64_t from, std::int64_t to) const;
  Operand squeeze(const Ints& axes) const;
  Operand unsqueeze(const Ints& axes) const;
  Operand slice(std::int64_t axis, const Extent& start, const Extent& count, std::int64_t step = 1) const;
  Operand at(std::int64_t axis, const Extent& index) const;  // One slice, without the axis.
  Operand reverse(std::int64_t axis) const;
  Operand broadcast(const Shape& shape) const;
  Operand pad_axis(std::int64_t axis, const Extent& before, const Extent& after, double value = 0) const;

  Operand cast(Type type) const;
  Operand reduce(Reduction reduction, const Ints& axes, bool keep_axes = true) const;  // No axes: no change.
  Operand softmax(std::int64_t axis, bool log = false) const;
  Operand gather(const Operand& indices, std::int64_t axis) const;
  Operand gather_elements(const Operand& indices, std::int64_t axis) const;

 private:
  Builder* builder_;
  Value value_;
  int tag_ = 0;
};

using Operands = std::vector<Operand>;

Values values_of(const Operands& operands);
Operands operands_of(Builder& builder, const Values& values);

// Throws unless the operand, called `what`, has this rank.
Operand with_rank(const Operand& operand, int rank, std::string_view what);

// An operand, or a number or an extent that takes the type of the operand that it meets. At least one argument of each
// function below is an operand.
class Argument {
 public:
  Argument(const Operand& operand) : operand_(operand) {}  // NOLINT(google-explicit-constructor)
  Argument(double number) : number_(number) {}             // NOLINT(google-explicit-constructor)

  Argument(std::same_as<Extent> auto extent) : extent_(std::move(extent)) {}  // NOLINT(google-explicit-constructor)

  Operand beside(const Argument& other) const;

 private:
  std::optional<Operand> operand_;
  std::optional<Extent> extent_;
  double number_ = 0;
};

Operand apply(Function function, const Operand& x);
Operand apply(Function function, const Argument& a, const Argument& b);
Operand operator-(const Operand& x);
Operand operator+(const Argument& a, const Argument& b);
Operand operator-(const Argument& a, const Argument& b);
Operand operator*(const Argument& a, const Argument& b);
Operand operator/(const Argument& a, const Argument& b);
Operand minimum(const Argument& a, const Argument& b);
Operand maximum(const Argument& a, const Argument& b);
Operand equal(const Argument& a, const Argument& b);
Operand less(const Argument& a, const Argument& b);
Operand less_equal(const Argument& a, const Argument& b);
Operand both(const Operand& a, const Operand& b);
Operand select(const Operand& condition, const Argument& chosen, const Argument& otherwise);
Operand clamp(const Operand& x, const Argument& low, const Argument& high);

// These add no node where the other argument changes nothing.
Operand scaled(const Operand& x, double factor);
Operand biased(const Operand& x, const std::optional<Operand>& bias);

Operand concat(const Operands& parts, std::int64_t axis);
Operand stack(const Operands& parts, std::int64_t axis);  // Along a new axis.
Operand matmul(const Operand& a, const Operand& b, bool transposed = false);

// The number of elements in a table that is about to be computed. Throws if it is over the limits.
std::size_t table_size(const Builder& builder, const Shape& shape);

// A constant whose elements are a function of their row-major index.
Operand tabulate(Builder& builder, Type type, const Shape& shape, const std::function<double(std::int64_t)>& element);
Operand iota(Builder& builder, const Extent& count, Type type = Type::i64);         // 0, 1, 2...
Operand as_operand(Builder& builder, const Extent& extent, Type type = Type::i64);  // A scalar.

}  // namespace jink::graph
