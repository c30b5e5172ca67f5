#include "loaders/onnx/operators/activation.hpp"

#include <algorithm>

#include "engine/cook/compose/layers.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

using X = const Operand&;

template <Function function>
Operand plain(X x, float /*alpha*/, float /*beta*/) {
  return apply(function, x);
}

Operand swish(X x, float alpha, float /*beta*/) {
  return alpha == 1 ? apply(Function::swish, x) : x * apply(Function::sigmoid, x * alpha);
}

Operand celu(X x, float alpha, float /*beta*/) {
  const Operand below = apply(Function::expm1, x / alpha) * alpha;
  return select(less(x, 0), below, x);
}

constexpr Activation named_activations[] = {
    {"Affine", [](X x, float alpha, float beta) { return x * alpha + beta; }, 2, {1, 0}},
    {"Celu", celu, 1, {1}},
    {"Clip", [](X x, float low, float high) { return clamp(x, low, high); }, 2},
    {"Elu", [](X x, float alpha, float) { return apply(Function::elu, x, alpha); }, 1, {1}},
    {"HardSigmoid", [](X x, float alpha, float beta) { return clamp(x * alpha + beta, 0, 1); }, 2, {0.2F, 0.5F}},
    {"HardSwish", plain<Function::hard_swish>},
    {"LeakyRelu", [](X x, float alpha, float) { return apply(Function::leaky_relu, x, alpha); }, 1, {0.01F}},
    {"ParametricSoftplus",
     [](X x, float alpha, float beta) { return apply(Function::softplus, x * beta) * alpha; },
     2,
     {1, 1}},
    {"Relu", [](X x, float, float) { return maximum(x, 0); }},
    {"ScaledTanh", [](X x, float alpha, float beta) { return apply(Function::tanh, x * beta) * alpha; }, 2, {1, 1}},
    {"Selu",
     [](X x, float alpha, float gamma) { return apply(Function::elu, x, alpha) * gamma; },
     2,
     {1.67326319F, 1.05070102F}},
    {"Sigmoid", plain<Function::sigmoid>},
    {"Softplus", plain<Function::softplus>},
    {"Softsign", [](X x, float, float) { return x / (apply(Function::abs, x) + 1); }},
    {"Swish", swish, 1, {1}},
    {"Tanh", plain<Function::tanh>},
    {"ThresholdedRelu", [](X x, float alpha, float) { return select(less(alpha, x), x, 0); }, 1, {1}},
};

// For an operator that is the activation of the same name.
Results activation(Call& call) { return read_activation(call, call.node().op.name, "")(call.input(0)); }

Results prelu(Call& call) {
  const Operand x = call.input(0);
  if (is_float(x.type())) return apply(Function::leaky_relu, x, call.input(1));
  const Operand negative = less(x, 0);
  return select(negative, x * call.input(1), x);
}

Results mish(Call& call) {
  const Operand x = call.input(0);
  return x * apply(Function::tanh, apply(Function::softplus, x));
}

Results shrink(Call& call) {
  const Operand x = call.input(0);
  const Operand real = is_float(x.type()) ? x : x.cast(Type::f64);
  const float threshold = call.number("lambd", 0.5F);
  const float bias = call.number("bias", 0);
  const Operand above = less(threshold, real);
  const Operand upper = select(above, real - bias, 0);
  const Operand below = less(real, -threshold);
  return select(below, real + bias, upper).cast(x.type());
}

Operand gelu_of_first_input(Call& call) {
  const bool approximate = call.choice<bool>("approximate", {{"none", false}, {"tanh", true}});
  return approximate ? gelu_tanh(call.input(0)) : apply(Function::gelu, call.input(0));
}

Results gelu(Call& call) { return gelu_of_first_input(call); }
Results geglu(Call& call) { return gelu_of_first_input(call) * call.input(1); }
Results swiglu(Call& call) { return swish(call.input(0), call.number("alpha", 1), 0) * call.input(1); }
Results bias_gelu(Call& call) { return apply(Function::gelu, call.input(0) + call.input(1)); }
Results fast_gelu(Call& call) { return gelu_tanh(biased(call.input(0), call.optional_input(1))); }
Results quick_gelu(Call& call) { return swish(call.input(0), call.number("alpha", 1.702F), 0); }

constexpr Operator activation_table[] = {
    {"Affine", 1, activation, withdrawn},
    {"Celu", 12, activation},
    {"Elu", 1, activation},
    {"GeGLU", 29, geglu},
    {"Gelu", 20, gelu},
    {"HardSigmoid", 1, activation},
    {"HardSwish", 14, activation},
    {"LeakyRelu", 1, activation},
    {"Mish", 18, mish},
    {"PRelu", 7, prelu},
    {"Relu", 1, activation},
    {"ScaledTanh", 1, activation, withdrawn},
    {"Selu", 6, activation},
    {"Shrink", 9, shrink},
    {"Sigmoid", 1, activation},
    {"Softplus", 1, activation},
    {"Softsign", 1, activation},
    {"SwiGLU", 28, swiglu},
    {"Swish", 24, activation},
    {"Tanh", 1, activation},
    {"ThresholdedRelu", 1, activation},
    {"BiasGelu", 1, bias_gelu, "", microsoft},
    {"FastGelu", 1, fast_gelu, "", microsoft},
    {"Gelu", 1, gelu, "", microsoft},
    {"QuickGelu", 1, quick_gelu, "", microsoft},
};

}  // namespace

Activation activation_named(std::string_view name) {
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; };
  for (const Activation& candidate : named_activations) {
    if (std::ranges::equal(candidate.name, name, {}, lower, lower)) return candidate;
  }
  unsupported("activation '{}' is not supported", name);
}

Activation read_activation(Call& call, std::string_view name, std::string_view prefix) {
  Activation activation = activation_named(name);
  const std::string_view attributes[] = {"alpha", activation.name == "Selu" ? "gamma" : "beta"};
  for (std::size_t i = 0; i < activation.parameter_count; ++i) {
    activation.parameters[i] = call.number(fmt::format("{}{}", prefix, attributes[i]), activation.parameters[i]);
  }
  return activation;
}

Family activation_operators() { return activation_table; }

}  // namespace jink::onnx
