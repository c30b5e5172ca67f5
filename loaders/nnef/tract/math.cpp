// tract's element-wise functions, normalizations and random draws.
#include <limits>

#include "engine/cook/compose/layers.hpp"
#include "loaders/nnef/operations/elementwise.hpp"
#include "loaders/nnef/operations/operation.hpp"
#include "loaders/nnef/tract/datum_type.hpp"

namespace jink::nnef {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Item gelu_approx(Call& call) {
  const Operand x = call.real("x");
  if (!call.logical("fast_impl", false)) return graph::gelu_tanh(x);
  fail(Fault::unsupported, "'fast_impl' is not GELU but another curve: export the model without it");
}

Item pow_const(Call& call) { return apply(Function::power, call.real("x"), call.scalar("exponent")); }

Item is_nan(Call& call) {
  const Operand x = call.real("input");
  return apply(Function::not_equal, x, x);
}

Item is_inf(Call& call) {
  const Operand x = call.real("input");
  const bool positive = call.logical("detect_positive", true), negative = call.logical("detect_negative", true);
  if (positive && negative) return equal(apply(Function::abs, x), infinity);
  return negative || positive ? equal(x, positive ? infinity : -infinity) : less(x, -infinity);
}

// tract's bitwise operations take bool as well.
template <Function of_integers, Function of_bools>
Item bitwise(Call& call) {
  const Operands operands = call.operands({"x", "y"});
  return apply(operands[0].type() == Type::boolean ? of_bools : of_integers, operands[0], operands[1]);
}

Item bitnot(Call& call) {
  const Operand x = call.tensor("x");
  if (x.type() == Type::boolean) return equal(x, 0.0);
  return apply(Function::bit_xor, x, x.sibling(call.builder.scalar(Type::i64, -1)).cast(x.type()));
}

Operand normalized(const Call& call, double usual_epsilon, bool centered) {
  const Operand x = call.real("input");
  const auto epsilon = static_cast<float>(call.scalar("eps", usual_epsilon));
  return x.sibling(call.builder.normalize(x, Ints{call.integer("axis")}, epsilon, centered));
}

Operand along_axis(const Call& call, std::string_view name, const Operand& x) {
  const Operand parameter = call.real(name);
  return parameter.rank() == x.rank() ? parameter : parameter.along(call.integer("axis"), x.rank());
}

Item rms_norm(Call& call) { return normalized(call, 1e-6, false); }
Item layer_norm(Call& call) { return normalized(call, 1e-5, true); }

Item scaled_rms_norm(Call& call) {
  const Operand x = normalized(call, 1e-6, false);
  return x * along_axis(call, "scale", x);
}

Item affine_layer_norm(Call& call) {
  const Operand x = normalized(call, 1e-5, true), stretched = x * along_axis(call, "scale", x);
  return stretched + along_axis(call, "bias", x);
}

Item lrn(Call& call) {
  const Operand x = call.real("input");
  Ints size(x.shape().size(), 1);
  size[x.axis(1)] = call.integer("size");
  return graph::local_response_norm(x, size, static_cast<float>(call.scalar("alpha", 1e-4)),
                                    static_cast<float>(call.scalar("beta", 0.75)),
                                    static_cast<float>(call.scalar("bias", 1)));
}

// The seed is the host's to give, at each run.
Item random(Call& call) {
  using graph::Distribution;
  const auto distribution = call.choice<Distribution>(
      "dist", nullptr, {{"uniform", Distribution::uniform}, {"normal", Distribution::normal}});
  const std::span<const Item> parameters = call.item("parameters").elements();
  if (parameters.size() != 2) fail(Fault::invalid_model, "a distribution has two parameters");
  const double first = to_scalar(call.builder, parameters[0]), second = to_scalar(call.builder, parameters[1]);
  const Operand noise(call.builder, call.builder.random(distribution, call.extents("shape")));
  const Operand drawn = scaled(noise, distribution == Distribution::uniform ? second - first : second) + first;
  return cast_to(call.builder, drawn, parse_datum_type(call.string("datum_type")));
}

Item multinomial(Call& call) {
  constexpr std::int64_t onnx_i32 = 6;
  const Operand classes = graph::multinomial(call.real("input"), call.integer("sample_size", 1));
  return classes.cast(call.integer("dtype", onnx_i32) == onnx_i32 ? Type::i32 : Type::i64);
}

constexpr Operation tract_math_table[] = {
    {"tract_core_erf", "x", of_real<Function::erf>},
    {"tract_onnx_erf", "x", of_real<Function::erf>},
    {"tract_core_round_even", "x", of_real<Function::round>},
    {"tract_core_hard_swish", "x", of_real<Function::hard_swish>},
    {"tract_core_silu", "x", of_real<Function::swish>},
    {"tract_transformers_silu", "x", of_real<Function::swish>},
    {"tract_core_gelu_exact", "x", of_real<Function::gelu>},
    {"tract_core_gelu_approx", "x fast_impl", gelu_approx},
    {"tract_transformers_gelu_approx", "x fast_impl", gelu_approx},
    {"tract_core_pow_const", "x exponent", pow_const},
    {"tract_core_is_nan", "input", is_nan},
    {"tract_onnx_is_nan", "input", is_nan},
    {"tract_core_is_inf", "input detect_positive detect_negative", is_inf},
    {"tract_onnx_isinf", "input detect_positive detect_negative", is_inf},
    {"tract_core_bitand", "x y", bitwise<Function::bit_and, Function::min>},
    {"tract_core_bitor", "x y", bitwise<Function::bit_or, Function::max>},
    {"tract_core_bitxor", "x y", bitwise<Function::bit_xor, Function::not_equal>},
    {"tract_core_bitnot", "x", bitnot},
    {"tract_shl", "x y", binary<Function::shift_left>},
    {"tract_shr", "x y", binary<Function::shift_right>},
    {"tract_core_rms_norm", "input axis eps", rms_norm},
    {"tract_transformers_rms_norm", "input axis eps", rms_norm},
    {"tract_core_scaled_rms_norm", "input scale axis eps out_dt", scaled_rms_norm},
    {"tract_core_layer_norm", "input axis eps", layer_norm},
    {"tract_core_affine_layer_norm", "input scale bias axis eps", affine_layer_norm},
    {"tract_onnx_lrn", "input alpha beta bias size", lrn},
    {"tract_onnx_random", "datum_type shape dist parameters seed", random},
    {"tract_onnx_multinomial", "input dtype sample_size seed", multinomial},
};

}  // namespace

Operations tract_math_operations() { return tract_math_table; }

}  // namespace jink::nnef
