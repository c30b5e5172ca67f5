#include "kernels/activation.hpp"

#include <cmath>

#include "kernels/define.hpp"

namespace jink::kernels {
namespace {

using linalg::Function;

// CPUs disagree on the min and max of denormals and of -0, so a bound is neither.
float canonical(float bound) { return (std::bit_cast<std::uint32_t>(bound) & 0x7F800000) == 0 ? 0.0F : bound; }

}  // namespace

bool PreparedActivation::prepare(const linalg::Activation& wanted, const linalg::Isa& isa) {
  activation = {.function = wanted.function, .first = canonical(wanted.first), .second = canonical(wanted.second)};
  map = is_inline(wanted.function) ? nullptr : isa.maps[static_cast<int>(wanted.function)];
  if (std::isnan(activation.first) || std::isnan(activation.second)) return false;
  return is_inline(activation.function) || is_transcendental(activation.function);
}

void PreparedActivation::describe(std::span<char> text) const {
  const bool is_relu = activation.function == Function::clamp && activation.first == 0 && std::isinf(activation.second);
  const bool is_none = activation.function == Function::copy;
  print(text, "%s%s", is_none ? "" : " ", is_none ? "" : (is_relu ? "relu" : name_of(activation.function)));
}

}  // namespace jink::kernels
