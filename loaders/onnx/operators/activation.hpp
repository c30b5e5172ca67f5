// Activations by name, for the operators that take one as an attribute.
#pragma once

#include <array>
#include <string_view>

#include "loaders/onnx/call.hpp"

namespace jink::onnx {

struct Activation {
  std::string_view name;
  Operand (*formula)(const Operand& x, float alpha, float beta);
  std::size_t parameter_count = 0;
  std::array<float, 2> parameters{};  // Alpha, and beta or gamma.

  Operand operator()(const Operand& x) const { return formula(x, parameters[0], parameters[1]); }
};

// With its default parameters. Case does not matter. Throws if there is none.
Activation activation_named(std::string_view name);

// With the parameters that the node's attributes give. Their names are `prefix` followed by "alpha" and so on.
Activation read_activation(Call& call, std::string_view name, std::string_view prefix);

}  // namespace jink::onnx
