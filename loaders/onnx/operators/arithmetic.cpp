// Element-wise arithmetic, comparisons, logic and casts.
#include <limits>

#include "engine/cook/compose/trigonometry.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

template <Function function>
Results unary(Call& call) {
  return apply(function, call.input(0));
}

template <graph::Value (*function)(graph::Builder&, graph::Value)>
Results composed(Call& call) {
  return call.operand(function(call.builder(), call.input(0)));
}

template <Function function>
Results binary(Call& call) {
  return apply(function, call.input(0), call.input(1));
}

template <Function function>
Results swapped(Call& call) {
  return apply(function, call.input(1), call.input(0));
}

Operand fold_inputs(Function function, Call& call) {
  Operand result = call.input(0);
  for (const Operand& next : call.inputs(1)) result = apply(function, result, next);
  return result;
}

template <Function function>
Results variadic(Call& call) {
  return fold_inputs(function, call);
}

Results mean(Call& call) { return fold_inputs(Function::add, call) / static_cast<double>(call.input_count()); }
Results reciprocal(Call& call) { return 1 / call.input(0); }
Results logical_not(Call& call) { return equal(call.input(0), 0); }
Results is_nan(Call& call) { return apply(Function::not_equal, call.input(0), call.input(0)); }
Results where(Call& call) { return select(call.input(0), call.input(1), call.input(2)); }
Results identity(Call& call) { return call.item(0); }

// A Chebyshev fit in t = 1 / (1 + |x| / 2). Unlike 1 - erf(x), it keeps its relative accuracy where it is tiny.
Results erfc(Call& call) {
  constexpr double coefficients[] = {-0.82215223, 1.48851587, -1.13520398, 0.27886807, -0.18628806,
                                     0.09678418,  0.37409196, 1.00002368,  -1.26551223};
  const Operand x = call.input(0);
  const Operand t = 1 / (apply(Function::abs, x) * 0.5 + 1);
  Operand polynomial = x.scalar(0.17087277);
  for (const double coefficient : coefficients) polynomial = polynomial * t + coefficient;
  const Operand tail = t * apply(Function::exp, polynomial - x * x);
  const Operand is_negative = less(x, 0);
  return select(is_negative, 2 - tail, tail);
}

// The base and the exponent may differ in type. The result has the base's.
Results power(Call& call) {
  const Operand base = call.input(0);
  const Operand exponent = call.input(1);
  const Type type = is_float(exponent.type()) && !is_float(base.type()) ? Type::f64 : base.type();
  const Operand widened = base.cast(type);
  return apply(Function::power, widened, exponent.cast(type)).cast(base.type());
}

Results mod(Call& call) {
  return apply(call.flag("fmod") ? Function::remainder : Function::modulo, call.input(0), call.input(1));
}

Results bit_shift(Call& call) {
  const auto direction =
      call.choice<Function>("direction", {{"LEFT", Function::shift_left}, {"RIGHT", Function::shift_right}});
  return apply(direction, call.input(0), call.input(1));
}

Results bitwise_not(Call& call) {
  const Operand x = call.input(0);
  return apply(Function::bit_xor, x, call.constant(Tensor::scalar(Type::i64, -1)).cast(x.type()));
}

Results is_inf(Call& call) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Operand x = call.input(0);
  const bool negative = call.flag("detect_negative", true);
  const bool positive = call.flag("detect_positive", true);
  if (negative && positive) return equal(apply(Function::abs, x), infinity);
  if (negative || positive) return equal(x, negative ? -infinity : infinity);
  return less(x, x);
}

std::optional<Operand> clip_bound(Call& call, std::string_view name, std::size_t index) {
  if (call.opset() >= 11) return call.optional_input(index);
  const auto* bound = call.find<float>(name);
  return bound ? std::optional(call.input(0).scalar(*bound)) : std::nullopt;
}

Results clip(Call& call) {
  const Operand x = call.input(0);
  const std::optional<Operand> low = clip_bound(call, "min", 1);
  const std::optional<Operand> high = clip_bound(call, "max", 2);
  if (low && high) return clamp(x, *low, *high);
  if (low) return maximum(x, *low);
  return high ? minimum(x, *high) : x;
}

Results cast_to(Call& call, Element element) {
  // These two matter only to 8-bit floats, which are refused.
  call.ignore("saturate");
  call.ignore("round_mode");
  if (element == Element::string && std::holds_alternative<Texts>(call.item(0))) return call.item(0);
  return converted(call.input(0), element);
}

Results cast(Call& call) { return cast_to(call, call.element("to")); }
Results cast_like(Call& call) { return cast_to(call, element_of(call.input(1))); }

Results bit_cast(Call& call) {
  const Element from = element_of(call.input(0));
  const Element to = call.element("to");
  if (bits_of(from) != bits_of(to)) invalid("{} and {} differ in width", name_of(from), name_of(to));
  const Type type = exact_type_of(to);
  const Operand x = call.input(0).cast(exact_type_of(from));
  if (from == to || (!is_float(x.type()) && !is_float(type))) return converted(call.input(0), to);
  return declared(call.operand(call.builder().add(graph::Reinterpret{type}, {x})[0]).cast(carrier_of(to)), to);
}

Results dropout(Call& call) {
  call.ignore("seed");
  call.ignore("ratio");
  const bool has_ratio = call.optional_input(1).has_value();
  const bool training =
      call.opset() < 7 ? !call.flag("is_test") : call.optional_input(2) && call.integer_input(2, "training_mode") != 0;
  if (training && !(has_ratio && call.number_input(1, "the ratio") == 0)) {
    unsupported("training_mode is out of scope; export the model for inference");
  }
  const Operand x = call.input(0);
  if (!call.wants(1)) return x;
  return {x, call.constant(Tensor::scalar(call.opset() < 10 ? x.type() : Type::boolean, 1)).broadcast(x.shape())};
}

constexpr Operator arithmetic_table[] = {
    {"Abs", 1, unary<Function::abs>},
    {"Acos", 7, composed<graph::acos>},
    {"Acosh", 9, composed<graph::acosh>},
    {"Add", 1, binary<Function::add>},
    {"And", 1, binary<Function::min>},
    {"Asin", 7, composed<graph::asin>},
    {"Asinh", 9, composed<graph::asinh>},
    {"Atan", 7, unary<Function::atan>},
    {"Atanh", 9, composed<graph::atanh>},
    {"BitCast", 26, bit_cast},
    {"BitShift", 11, bit_shift},
    {"BitwiseAnd", 18, binary<Function::bit_and>},
    {"BitwiseNot", 18, bitwise_not},
    {"BitwiseOr", 18, binary<Function::bit_or>},
    {"BitwiseXor", 18, binary<Function::bit_xor>},
    {"Cast", 6, cast, "Float to integer saturates, and NaN gives 0."},
    {"CastLike", 15, cast_like},
    {"Ceil", 1, unary<Function::ceil>},
    {"Clip", 1, clip},
    {"Cos", 7, unary<Function::cos>},
    {"Cosh", 9, composed<graph::cosh>},
    {"Div", 1, binary<Function::divide>, "An integer divided by zero gives 0."},
    {"Dropout", 6, dropout, "Not in training mode."},
    {"Equal", 1, binary<Function::equal>},
    {"Erf", 9, unary<Function::erf>},
    {"Erfc", 1, erfc, "Not part of ONNX. tf2onnx writes it for Keras' GELU."},
    {"Exp", 1, unary<Function::exp>},
    {"Expm1", 29, unary<Function::expm1>},
    {"Floor", 1, unary<Function::floor>},
    {"Greater", 1, swapped<Function::less>},
    {"GreaterOrEqual", 12, swapped<Function::less_equal>},
    {"Identity", 1, identity},
    {"IsInf", 10, is_inf},
    {"IsNaN", 9, is_nan},
    {"Less", 1, binary<Function::less>},
    {"LessOrEqual", 12, binary<Function::less_equal>},
    {"Log", 1, unary<Function::log>},
    {"Log1p", 29, unary<Function::log1p>},
    {"Max", 1, variadic<Function::max>},
    {"Mean", 1, mean},
    {"Min", 1, variadic<Function::min>},
    {"Mod", 10, mod},
    {"Mul", 1, binary<Function::multiply>},
    {"Neg", 1, unary<Function::negate>},
    {"Not", 1, logical_not},
    {"Or", 1, binary<Function::max>},
    {"Pow", 1, power},
    {"Reciprocal", 1, reciprocal},
    {"Round", 11, unary<Function::round>},
    {"Sign", 9, unary<Function::sign>},
    {"Sin", 7, unary<Function::sin>},
    {"Sinh", 9, composed<graph::sinh>},
    {"Sqrt", 1, unary<Function::sqrt>},
    {"Sub", 1, binary<Function::subtract>},
    {"Sum", 1, variadic<Function::add>},
    {"Tan", 7, composed<graph::tan>},
    {"Where", 9, where},
    {"Xor", 1, binary<Function::not_equal>},
};

}  // namespace

Family arithmetic_operators() { return arithmetic_table; }

}  // namespace jink::onnx
