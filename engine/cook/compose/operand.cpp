#include "engine/cook/compose/operand.hpp"

#include <algorithm>

namespace jink::graph {

Operand Operand::scalar(double number) const { return sibling(builder_->scalar(type(), number)); }

Operand Operand::tagged(int tag) const {
  Operand result = *this;
  result.tag_ = tag;
  return result;
}

Type Operand::type() const { return builder_->type(value_); }
const Shape& Operand::shape() const { return builder_->shape(value_); }
int Operand::rank() const { return builder_->rank(value_); }
int Operand::axis(std::int64_t axis) const { return builder_->axis(value_, axis); }
Extent Operand::extent(std::int64_t axis) const { return shape()[static_cast<std::size_t>(this->axis(axis))]; }
Extent Operand::count() const { return element_count(shape()); }
Extent Operand::count(int first, int end) const { return element_count(extents(first, end)); }
const Tensor* Operand::find_constant() const { return builder_->find_constant(value_); }

Shape Operand::extents(int first, int end) const {
  if (first < 0 || first > end || end > rank()) {
    fail(Fault::invalid_model, "a tensor of shape {} has too few axes", to_string(shape()));
  }
  return {shape().begin() + first, shape().begin() + end};
}

Ints Operand::axes_from(std::int64_t first) const {
  Ints axes;
  for (std::int64_t i = first == rank() ? first : axis(first); i < rank(); ++i) axes.push_back(i);
  return axes;
}

Operand Operand::reshape(Shape shape) const { return sibling(builder_->reshape(value_, std::move(shape))); }

Operand Operand::reshape_axes(int first, int end, const Shape& replacement) const {
  Shape result = extents(0, first);
  const Shape trailing = extents(end, rank());
  result.insert(result.end(), replacement.begin(), replacement.end());
  result.insert(result.end(), trailing.begin(), trailing.end());
  return reshape(std::move(result));
}

Operand Operand::along(std::int64_t axis, int rank) const {
  if (axis < -rank || axis >= rank) fail(Fault::invalid_model, "axis {} is out of range for rank {}", axis, rank);
  Shape result(static_cast<std::size_t>(rank), 1);
  result[static_cast<std::size_t>(axis < 0 ? axis + rank : axis)] = count();
  return reshape(std::move(result));
}

Operand Operand::transpose(Ints order) const { return sibling(builder_->transpose(value_, std::move(order))); }

Operand Operand::move_axis(std::int64_t from, std::int64_t to) const {
  return sibling(builder_->move_axis(value_, from, to));
}

Operand Operand::squeeze(const Ints& axes) const { return sibling(builder_->squeeze(value_, axes)); }
Operand Operand::unsqueeze(const Ints& axes) const { return sibling(builder_->unsqueeze(value_, axes)); }

Operand Operand::slice(std::int64_t axis, const Extent& start, const Extent& count, std::int64_t step) const {
  return sibling(builder_->slice(value_, axis, start, count, step));
}

Operand Operand::at(std::int64_t axis, const Extent& index) const { return slice(axis, index, 1).squeeze({axis}); }
Operand Operand::reverse(std::int64_t axis) const { return sibling(builder_->reverse(value_, axis)); }
Operand Operand::broadcast(const Shape& shape) const { return sibling(builder_->broadcast(value_, shape)); }

Operand Operand::pad_axis(std::int64_t axis, const Extent& before, const Extent& after, double value) const {
  const auto index = static_cast<std::size_t>(this->axis(axis));
  Extents all_before(shape().size());
  Extents all_after(shape().size());
  all_before[index] = before;
  all_after[index] = after;
  return sibling(builder_->pad(value_, all_before, all_after, value));
}

Operand Operand::cast(Type type) const { return sibling(builder_->cast(value_, type)); }

Operand Operand::reduce(Reduction reduction, const Ints& axes, bool keep_axes) const {
  return axes.empty() ? *this : sibling(builder_->reduce(reduction, value_, axes, keep_axes));
}

Operand Operand::softmax(std::int64_t axis, bool log) const { return sibling(builder_->softmax(value_, axis, log)); }

Operand Operand::gather(const Operand& indices, std::int64_t axis) const {
  return sibling(builder_->gather(value_, indices, axis));
}

Operand Operand::gather_elements(const Operand& indices, std::int64_t axis) const {
  return sibling(builder_->gather_elements(value_, indices, axis));
}

Values values_of(const Operands& operands) { return {operands.begin(), operands.end()}; }

Operands operands_of(Builder& builder, const Values& values) {
  Operands operands;
  for (const Value value : values) operands.emplace_back(builder, value);
  return operands;
}

Operand with_rank(const Operand& operand, int rank, std::string_view what) {
  if (operand.rank() != rank) {
    fail(Fault::invalid_model, "{} must have rank {}, but has shape {}", what, rank, to_string(operand.shape()));
  }
  return operand;
}

Operand Argument::beside(const Argument& other) const {
  if (operand_) return *operand_;
  const Operand& model = other.operand_.value();
  return extent_ ? as_operand(model.builder(), *extent_, model.type()) : model.scalar(number_);
}

Operand apply(Function function, const Operand& x) { return x.sibling(x.builder().apply(function, x)); }

Operand apply(Function function, const Argument& a, const Argument& b) {
  const Operand left = a.beside(b);
  return left.sibling(left.builder().apply(function, left, b.beside(a)));
}

Operand operator-(const Operand& x) { return apply(Function::negate, x); }
Operand operator+(const Argument& a, const Argument& b) { return apply(Function::add, a, b); }
Operand operator-(const Argument& a, const Argument& b) { return apply(Function::subtract, a, b); }
Operand operator*(const Argument& a, const Argument& b) { return apply(Function::multiply, a, b); }
Operand operator/(const Argument& a, const Argument& b) { return apply(Function::divide, a, b); }
Operand minimum(const Argument& a, const Argument& b) { return apply(Function::min, a, b); }
Operand maximum(const Argument& a, const Argument& b) { return apply(Function::max, a, b); }
Operand equal(const Argument& a, const Argument& b) { return apply(Function::equal, a, b); }
Operand less(const Argument& a, const Argument& b) { return apply(Function::less, a, b); }
Operand less_equal(const Argument& a, const Argument& b) { return apply(Function::less_equal, a, b); }
Operand both(const Operand& a, const Operand& b) { return minimum(a, b); }

Operand select(const Operand& condition, const Argument& chosen, const Argument& otherwise) {
  const Operand first = chosen.beside(otherwise);
  return first.sibling(first.builder().apply(Function::select, condition, first, otherwise.beside(chosen)));
}

Operand clamp(const Operand& x, const Argument& low, const Argument& high) {
  const Operand lower = low.beside(x);
  return x.sibling(x.builder().apply(Function::clamp, x, lower, high.beside(x)));
}

Operand scaled(const Operand& x, double factor) { return factor == 1 ? x : x * factor; }
Operand biased(const Operand& x, const std::optional<Operand>& bias) { return bias ? x + *bias : x; }

Operand concat(const Operands& parts, std::int64_t axis) {
  if (parts.empty()) fail(Fault::invalid_model, "there is nothing to join");
  return parts.front().sibling(parts.front().builder().concat(values_of(parts), axis));
}

Operand stack(const Operands& parts, std::int64_t axis) {
  Operands layers;
  for (const Operand& part : parts) layers.push_back(part.unsqueeze({axis}));
  return concat(layers, axis);
}

Operand matmul(const Operand& a, const Operand& b, bool transposed) {
  return a.sibling(a.builder().matmul(a, b, transposed));
}

std::size_t table_size(const Builder& builder, const Shape& shape) {
  const std::int64_t limit = std::min(builder.limits().tensor_bytes, builder.limits().fold_bytes);
  const std::int64_t count = element_count(shape);
  if (count > limit / std::int64_t{sizeof(float)}) {
    fail(limit == builder.limits().fold_bytes ? Limit::fold_bytes : Limit::tensor_bytes,
         "it needs a table of shape {}, which is over the limit of {} bytes", to_string(shape), limit);
  }
  return static_cast<std::size_t>(count);
}

Operand tabulate(Builder& builder, Type type, const Shape& shape, const std::function<double(std::int64_t)>& element) {
  std::vector<double> values(table_size(builder, shape));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = element(static_cast<std::int64_t>(i));
  return {builder, builder.constant(Tensor::from_doubles(shape, values, type))};
}

Operand iota(Builder& builder, const Extent& count, Type type) {
  return Operand(builder, builder.iota(count)).cast(type);
}

Operand as_operand(Builder& builder, const Extent& extent, Type type) {
  return {builder, builder.measure({}, {extent}, type)};
}

}  // namespace jink::graph
