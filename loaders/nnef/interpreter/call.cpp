#include "loaders/nnef/interpreter/call.hpp"

#include <algorithm>
#include <tuple>

namespace jink::nnef {
namespace {

// Gives what `convert` makes of the argument, and names the argument if it throws.
template <class Result, class Converter>
Result read(const Call& call, std::string_view name, std::optional<Result> fallback, const Converter& convert) {
  if (fallback && !call.find(name)) return *std::move(fallback);
  const Item& item = call.item(name);
  try {
    return convert(item);
  } catch (const graph::Error& error) {
    throw error.within(fmt::format("'{}'", name));
  }
}

// Of two types, the one with the greater key is used. Within a kind, a constant follows what varies, as in tract.
auto precedence_of(const Builder& builder, Value value) {
  const Type type = builder.type(value);
  const bool varies = !builder.find_constant(value);
  return std::tuple(kernels::is_float(type), type != Type::boolean, varies, kernels::size_of(type));
}

std::optional<Type> leading_type(const Builder& builder, const Values& values) {
  if (values.empty()) return std::nullopt;
  return builder.type(*std::ranges::max_element(values, {}, [&](Value x) { return precedence_of(builder, x); }));
}

}  // namespace

const Item* Call::find(std::string_view name) const {
  const auto argument = std::ranges::find(arguments, name, &Argument::name);
  return argument == arguments.end() ? nullptr : &argument->item;
}

const Item& Call::item(std::string_view name) const {
  const Item* found = find(name);
  if (!found) fail(Fault::invalid_model, "the argument '{}' is missing", name);
  return *found;
}

Operand Call::tensor(std::string_view name) const {
  return {builder, read<Value>(*this, name, {}, [&](const Item& given) { return to_tensor(builder, given); })};
}

Operand Call::real(std::string_view name) const { return as_real(tensor(name)); }

Operand Call::indices(std::string_view name) const {
  const Operand given = tensor(name);
  return given.type() == Type::i32 ? given : given.cast(Type::i64);
}

Operand Call::indices(std::string_view name, const Extent& extent) const {
  return {builder, builder.checked_indices(indices(name), extent)};
}

Operands Call::operands(std::initializer_list<std::string_view> names) const {
  std::vector<Item> items;
  items.reserve(names.size());
  for (const std::string_view name : names) items.push_back(item(name));
  return in_common_rank(in_common_type(builder, items));
}

std::int64_t Call::integer(std::string_view name, std::optional<std::int64_t> fallback) const {
  return read(*this, name, fallback, [&](const Item& given) { return to_integer(builder, given); });
}

double Call::scalar(std::string_view name, std::optional<double> fallback) const {
  return read(*this, name, fallback, [&](const Item& given) { return to_scalar(builder, given); });
}

bool Call::logical(std::string_view name, std::optional<bool> fallback) const {
  return read(*this, name, fallback, [&](const Item& given) { return to_integer(builder, given) != 0; });
}

std::string Call::string(std::string_view name, const char* fallback) const {
  return read(*this, name, fallback ? std::optional<std::string>(fallback) : std::nullopt, to_text);
}

Ints Call::integers(std::string_view name, std::optional<Ints> fallback) const {
  return read(*this, name, std::move(fallback), [&](const Item& given) { return to_integers(builder, given); });
}

Extent Call::extent(std::string_view name) const {
  return read<Extent>(*this, name, {}, [&](const Item& given) { return to_extent(builder, given); });
}

Extents Call::extents(std::string_view name, std::optional<Extents> fallback) const {
  return read(*this, name, std::move(fallback), [&](const Item& given) { return to_extents(builder, given); });
}

Operands in_common_type(Builder& builder, std::span<const Item> items) {
  Values values;
  for (const Item& item : items) {
    if (const auto* tensor = item.find<TensorItem>()) values.push_back(tensor->value);
  }
  const std::optional<Type> of_tensors = leading_type(builder, values);
  values.clear();
  for (const Item& item : items) values.push_back(to_tensor(builder, item, of_tensors));
  const Type common = leading_type(builder, values).value_or(Type::f32);
  for (Value& value : values) value = builder.cast(value, common);
  return operands_of(builder, values);
}

Operand extend_rank(const Operand& x, int rank) {
  if (x.rank() >= rank) return x;
  Shape shape = x.shape();
  shape.resize(rank, 1);
  return x.reshape(std::move(shape));
}

Operands in_common_rank(Operands operands) {
  int rank = 0;
  for (const Operand& operand : operands) rank = std::max(rank, operand.rank());
  for (Operand& operand : operands) operand = extend_rank(operand, rank);
  return operands;
}

Operand as_real(const Operand& x) { return kernels::is_float(x.type()) ? x : x.cast(Type::f32); }

Type type_of(Generic generic) {
  if (generic == Generic::string) fail(Fault::unsupported, "Jink has no tensors of strings");
  if (generic == Generic::integer) return Type::i64;
  return generic == Generic::logical ? Type::boolean : Type::f32;
}

}  // namespace jink::nnef
