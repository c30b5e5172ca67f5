#include "loaders/nnef/interpreter/item.hpp"

#include <algorithm>
#include <cmath>

namespace jink::nnef {
namespace {

using graph::Tensor;

[[noreturn]] void fail_expecting(const char* wanted, const Item& item) {
  fail(Fault::invalid_model, "expected {}, and got {}", wanted, item.kind_name());
}

bool is_whole(double number) { return std::trunc(number) == number && std::abs(number) < 0x1p63; }

// The numbers of nested arrays, in row-major order.
struct Literal {
  Shape shape;
  std::vector<double> scalars;
  Ints integers;  // The same numbers without rounding, as long as they are whole.
  Type natural = Type::boolean;

  // False where the item holds a tensor, or a size that varies.
  bool collect(const Item& item, std::size_t axis) {
    if (item.is_tensor() || item.find<Extent>()) return false;
    if (!item.is_sequence()) {
      add(item, axis);
      return true;
    }
    const std::span<const Item> elements = item.elements();
    if (axis == shape.size() && scalars.empty()) shape.push_back(std::ssize(elements));
    if (axis >= shape.size() || shape[axis] != std::ssize(elements)) fail_ragged();
    return std::ranges::all_of(elements, [&](const Item& element) { return collect(element, axis + 1); });
  }

  void add(const Item& item, std::size_t axis) {
    const std::optional<double> number = item.number();
    if (!number) fail_expecting("a tensor", item);
    if (axis != shape.size()) fail_ragged();
    scalars.push_back(*number);
    const auto* integer = item.find<std::int64_t>();
    if (integer || is_whole(*number)) integers.push_back(integer ? *integer : static_cast<std::int64_t>(*number));
    if (item.find<double>()) natural = Type::f32;
    if (integer && natural == Type::boolean) natural = Type::i64;
  }

  [[noreturn]] static void fail_ragged() { fail(Fault::invalid_model, "the rows of a constant differ in length"); }

  Tensor to_tensor(std::optional<Type> wanted) const {
    const Type type = wanted.value_or(natural);
    if (kernels::is_float(type)) return Tensor::from_doubles(shape, scalars, type);
    if (integers.size() == scalars.size()) {
      Tensor tensor = Tensor::from_ints(shape, integers, type);
      if (tensor.to_ints() == integers) return tensor;
    }
    return to_tensor(std::nullopt);
  }
};

const Tensor& constant_of(Builder& builder, const Item& item, const char* wanted) {
  if (const auto* size = item.find<Extent>()) size->refuse();
  if (!item.is_tensor()) fail_expecting(wanted, item);
  return builder.require_constant(item.find<TensorItem>()->value, "an attribute");
}

const Tensor& single_constant_of(Builder& builder, const Item& item, const char* wanted) {
  const Tensor& constant = constant_of(builder, item, wanted);
  if (constant.count() != 1) fail_expecting(wanted, item);
  return constant;
}

}  // namespace

Item::Item(std::vector<Item> elements) {
  Sequence sequence{nullptr, 1, 1};
  for (const Item& element : elements) {
    sequence.weight += element.weight();
    sequence.depth = std::max(sequence.depth, element.depth() + 1);
  }
  sequence.elements = std::make_shared<const std::vector<Item>>(std::move(elements));
  data_ = std::move(sequence);
}

std::optional<double> Item::number() const {
  if (const auto* integer = find<std::int64_t>()) return static_cast<double>(*integer);
  if (const auto* scalar = find<double>()) return *scalar;
  if (const auto* logical = find<bool>()) return *logical ? 1.0 : 0.0;
  return std::nullopt;
}

std::optional<Extent> Item::extent() const {
  if (const auto* integer = find<std::int64_t>()) return Extent(*integer);
  if (const auto* size = find<Extent>()) return *size;
  return std::nullopt;
}

std::span<const Item> Item::elements() const {
  if (!is_sequence()) fail_expecting("an array", *this);
  return *find<Sequence>()->elements;
}

const char* Item::kind_name() const {
  constexpr const char* names[] = {"an integer", "a scalar", "a logical",         "a string",
                                   "a tensor",   "an array", "a size that varies"};
  return names[data_.index()];
}

std::int64_t Item::weight() const {
  if (const auto* string = find<std::string>()) return 1 + static_cast<std::int64_t>(string->size() / sizeof(Item));
  return is_sequence() ? find<Sequence>()->weight : 1;
}

std::int64_t Item::depth() const { return is_sequence() ? find<Sequence>()->depth : 0; }

Value to_tensor(Builder& builder, const Item& item, std::optional<Type> type) {
  if (const auto* tensor = item.find<TensorItem>()) return tensor->value;
  if (const auto* size = item.find<Extent>()) {
    return as_operand(builder, *size, type && (kernels::is_float(*type) || type == Type::i32) ? *type : Type::i64);
  }
  if (Literal literal; literal.collect(item, 0)) return builder.constant(literal.to_tensor(type));

  const std::span<const Item> elements = item.elements();
  if (const auto first = std::ranges::find_if(elements, &Item::is_tensor); first != elements.end()) {
    type = builder.type(first->find<TensorItem>()->value);
  }
  Values rows;
  for (const Item& element : elements) rows.push_back(builder.unsqueeze(to_tensor(builder, element, type), Ints{0}));
  return builder.concat(rows, 0);
}

std::int64_t to_integer(Builder& builder, const Item& item) {
  if (const auto* integer = item.find<std::int64_t>()) return *integer;
  const std::optional<double> number = item.number();
  if (number && is_whole(*number)) return static_cast<std::int64_t>(*number);
  return single_constant_of(builder, item, "an integer").to_ints()[0];
}

double to_scalar(Builder& builder, const Item& item) {
  if (const std::optional<double> number = item.number()) return *number;
  return single_constant_of(builder, item, "a number").to_doubles()[0];
}

Ints to_integers(Builder& builder, const Item& item) {
  if (item.find<std::int64_t>()) return {to_integer(builder, item)};  // As torch-to-nnef writes a single axis.
  if (!item.is_sequence()) return constant_of(builder, item, "an array of integers").to_ints();
  Ints integers;
  integers.reserve(item.elements().size());
  for (const Item& element : item.elements()) integers.push_back(to_integer(builder, element));
  return integers;
}

Extent to_extent(Builder& builder, const Item& item) {
  if (const std::optional<Extent> size = item.extent()) return *size;
  if (!item.is_tensor()) return to_integer(builder, item);
  const Extents sizes = to_extents(builder, item);
  if (sizes.size() != 1) fail_expecting("an integer", item);
  return sizes[0];
}

Extents to_extents(Builder& builder, const Item& item) {
  if (item.is_tensor()) return builder.require_extents(item.find<TensorItem>()->value, "a size");
  if (!item.is_sequence()) return {to_extent(builder, item)};
  Extents sizes;
  for (const Item& element : item.elements()) sizes.push_back(to_extent(builder, element));
  return sizes;
}

const std::string& to_text(const Item& item) {
  if (!item.find<std::string>()) fail_expecting("a string", item);
  return *item.find<std::string>();
}

}  // namespace jink::nnef
