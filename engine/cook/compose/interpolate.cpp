#include "engine/cook/compose/interpolate.hpp"

namespace jink::graph {
namespace {

Operand round_positions(const Operand& positions, ResizeMethod::Rounding rounding) {
  switch (rounding) {
    case ResizeMethod::Rounding::half_down: return apply(Function::ceil, positions - 0.5);
    case ResizeMethod::Rounding::half_up: return apply(Function::floor, positions + 0.5);
    case ResizeMethod::Rounding::floor: return apply(Function::floor, positions);
    default: return apply(Function::ceil, positions);
  }
}

// The weight of an element at this distance from the position. `is_near` says that the distance is at most 1.
Operand weight_at(const Operand& distance, bool is_near, const ResizeMethod& method) {
  if (method.interpolation == Interpolation::linear) return 1 - distance;
  const double a = method.cubic_slope;
  if (is_near) return (distance * (a + 2) - (a + 3)) * distance * distance + 1;
  return (((distance - 5) * distance + 8) * distance - 4) * a;
}

}  // namespace

Operand interpolate(const Operand& x, std::int64_t axis, const Operand& positions, const ResizeMethod& method) {
  const Operand last = as_operand(x.builder(), x.extent(axis) - 1, Type::f32);
  const auto read = [&](const Operand& at) { return x.gather(clamp(at, 0, last).cast(Type::i32), axis); };
  if (method.interpolation == Interpolation::nearest) return read(round_positions(positions, method.rounding));

  const int reach = method.interpolation == Interpolation::linear ? 1 : 2;
  const Operand below = apply(Function::floor, positions);
  std::optional<Operand> sum, total;
  for (int offset = 1 - reach; offset <= reach; ++offset) {
    const Operand at = below + offset;
    Operand weights = weight_at(apply(Function::abs, at - positions), offset == 0 || offset == 1, method);
    if (method.exclude_outside) weights = select(equal(at, clamp(at, 0, last)), weights, 0);
    weights = weights.along(axis, x.rank());
    // An element with no weight is left out, so that an infinity does not reach its neighbours.
    const Operand term = read(at) * weights;
    sum = biased(select(equal(weights, 0), 0, term), sum);
    total = biased(weights, total);
  }
  return method.exclude_outside ? *sum / *total : *sum;
}

}  // namespace jink::graph
