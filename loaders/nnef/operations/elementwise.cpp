// Arithmetic, comparisons, logic and rounding.
#include "loaders/nnef/operations/elementwise.hpp"

#include <numbers>
#include <numeric>

#include "engine/cook/compose/trigonometry.hpp"
#include "loaders/nnef/operations/operation.hpp"

namespace jink::nnef {

Operand round_half_away(const Operand& x) {
  // Adding a whole half would carry the number just below a half up to one.
  const double almost_half = x.type() == Type::f64 ? 0.5 - 0x1p-54 : 0.5 - 0x1p-25;
  return apply(Function::trunc, x + apply(Function::sign, x) * almost_half);
}

Operand clamp_between(const Operand& x, const Operand& lower, const Operand& upper) {
  return graph::clamp(x, lower, maximum(lower, upper));
}

Operand binary_logarithm(const Operand& x) { return apply(Function::log, x) / std::numbers::ln2; }

Operand divide_by_norm(const Call& call, const Operand& x, const Operand& norm) {
  return x / maximum(norm + call.scalar("bias", 0), call.scalar("epsilon", 0));
}

namespace {

template <Function function>
Item of_any_type(Call& call) {
  return apply(function, call.tensor("x"));
}

template <Value (*composition)(Builder&, Value)>
Item composed(Call& call) {
  return composition(call.builder, call.real("x"));
}

template <Function function>
Item swapped(Call& call) {
  const Operands operands = call.operands({"y", "x"});
  return apply(function, operands[0], operands[1]);
}

Operand truth_of(const Call& call, std::string_view name) { return call.tensor(name).cast(Type::boolean); }

template <Function function>
Item logical(Call& call) {
  const Operands operands = in_common_rank({truth_of(call, "x"), truth_of(call, "y")});
  return apply(function, operands[0], operands[1]);
}

Item logical_not(Call& call) { return equal(truth_of(call, "x"), 0.0); }

Item round(Call& call) {
  const Operand x = call.tensor("x");
  return kernels::is_float(x.type()) ? round_half_away(x) : x;
}

Item sqr(Call& call) { return square(call.tensor("x")); }
Item rcp(Call& call) { return 1.0 / call.real("x"); }
Item rsqr(Call& call) { return 1.0 / square(call.real("x")); }
Item rsqrt(Call& call) { return 1.0 / apply(Function::sqrt, call.real("x")); }
Item log2(Call& call) { return binary_logarithm(call.real("x")); }

Item select(Call& call) {
  const Operands values = call.operands({"true_value", "false_value"});
  const Operands operands = in_common_rank({truth_of(call, "condition"), values[0], values[1]});
  return graph::select(operands[0], operands[1], operands[2]);
}

Item clamp(Call& call) {
  const Operands operands = call.operands({"x", "a", "b"});
  return clamp_between(operands[0], operands[1], operands[2]);
}

Item add_n(Call& call) {
  const Operands terms = in_common_rank(in_common_type(call.builder, call.item("x").elements()));
  if (terms.empty()) return call.builder.constant(graph::Tensor::from_floats({1}, {0}));
  return std::accumulate(terms.rbegin() + 1, terms.rend(), terms.back());
}

constexpr Operation elementwise_table[] = {
    {"neg", "x", of_any_type<Function::negate>},
    {"abs", "x", of_any_type<Function::abs>},
    {"sign", "x", of_any_type<Function::sign>},
    {"floor", "x", of_any_type<Function::floor>},
    {"ceil", "x", of_any_type<Function::ceil>},
    {"round", "x", round},
    {"sqr", "x", sqr},
    {"sqrt", "x", of_real<Function::sqrt>},
    {"rcp", "x", rcp},
    {"rsqr", "x", rsqr},
    {"rsqrt", "x", rsqrt},
    {"exp", "x", of_real<Function::exp>},
    {"log", "x", of_real<Function::log>},
    {"log2", "x", log2},
    {"sin", "x", of_real<Function::sin>},
    {"cos", "x", of_real<Function::cos>},
    {"tan", "x", composed<graph::tan>},
    {"asin", "x", composed<graph::asin>},
    {"acos", "x", composed<graph::acos>},
    {"atan", "x", of_real<Function::atan>},
    {"sinh", "x", composed<graph::sinh>},
    {"cosh", "x", composed<graph::cosh>},
    {"tanh", "x", of_real<Function::tanh>},
    {"asinh", "x", composed<graph::asinh>},
    {"acosh", "x", composed<graph::acosh>},
    {"atanh", "x", composed<graph::atanh>},
    {"add", "x y", binary<Function::add>},
    {"sub", "x y", binary<Function::subtract>},
    {"mul", "x y", binary<Function::multiply>},
    {"div", "x y", binary<Function::divide>},
    {"pow", "x y", binary<Function::power>},
    {"min", "x y", binary<Function::min>},
    {"max", "x y", binary<Function::max>},
    {"lt", "x y", binary<Function::less>},
    {"le", "x y", binary<Function::less_equal>},
    {"gt", "x y", swapped<Function::less>},
    {"ge", "x y", swapped<Function::less_equal>},
    {"eq", "x y", binary<Function::equal>},
    {"ne", "x y", binary<Function::not_equal>},
    {"and", "x y", logical<Function::min>},
    {"or", "x y", logical<Function::max>},
    {"not", "x", logical_not},
    {"select", "condition true_value false_value", select},
    {"clamp", "x a b", clamp},
    {"add_n", "x", add_n},

    // tract's additions, the first two of which it writes as if they were standard.
    {"recip", "x", rcp},
    {"square", "x", sqr},
    {"tract_core_xor", "x y", logical<Function::not_equal>},
};

}  // namespace

Operations elementwise_operations() { return elementwise_table; }

}  // namespace jink::nnef
