#include "engine/cook/compose/grid_sample.hpp"

namespace jink::graph {
namespace {

using Outside = SampleMethod::Outside;

struct Neighbour {
  Operand index;
  std::optional<Operand> weight;  // 1 if empty.
};

// In this file, an axis's `extent` is an f32 scalar.
Operand reflect(const Operand& position, const Operand& extent, bool align_corners) {
  const double low = align_corners ? 0 : -0.5;
  // An axis of one element has no span between its corners. Any period will do, since the result is clamped.
  const Operand period = (align_corners ? maximum(extent - 1, 1) : extent) * 2;
  const Operand phase = apply(Function::modulo, position - low, period);
  return minimum(phase, period - phase) + low;
}

// The Keys kernel with a = -0.75, within one element and then beyond it.
Operand near_cubic(const Operand& distance) { return (distance * 1.25 - 2.25) * distance * distance + 1; }
Operand far_cubic(const Operand& distance) {
  const Operand inner = (distance - 5) * distance + 8;
  return (inner * distance - 4) * -0.75;
}

std::vector<Neighbour> unbounded_neighbours(const Operand& position, Interpolation interpolation) {
  if (interpolation == Interpolation::nearest) return {{apply(Function::round, position)}};
  const Operand below = apply(Function::floor, position);
  const Operand fraction = position - below;
  const Operand rest = 1 - fraction;
  if (interpolation == Interpolation::linear) return {{below, rest}, {below + 1, fraction}};
  return {{below - 1, far_cubic(fraction + 1)},
          {below, near_cubic(fraction)},
          {below + 1, near_cubic(rest)},
          {below + 2, far_cubic(rest + 1)}};
}

std::optional<Operand> product(const std::optional<Operand>& a, const std::optional<Operand>& b) {
  if (a && b) return *a * *b;
  return a ? a : b;
}

// Along one axis, with i32 indices inside it.
std::vector<Neighbour> axis_neighbours(Operand position, const Operand& extent, const SampleMethod& method) {
  const auto confine = [&](const Operand& at) {
    const Operand last = extent - 1;
    return clamp(method.outside == Outside::reflection ? reflect(at, extent, method.align_corners) : at, 0, last);
  };
  if (method.outside != Outside::zeros && method.interpolation != Interpolation::cubic) position = confine(position);
  std::vector<Neighbour> neighbours = unbounded_neighbours(position, method.interpolation);
  for (Neighbour& neighbour : neighbours) {
    const Operand confined = confine(neighbour.index);
    if (method.outside == Outside::zeros) {
      neighbour.weight = product(neighbour.weight, equal(confined, neighbour.index).cast(Type::f32));
    }
    neighbour.index = confined.cast(Type::i32);
  }
  return neighbours;
}

}  // namespace

Operands weighted_neighbours(const Operand& x, const Operands& positions, const SampleMethod& method) {
  with_rank(x, static_cast<int>(positions.size()) + 2, "the sampled image");
  if (positions.empty() || positions.size() > 4) fail(Fault::unsupported, "a sampled image must have 1 to 4 axes");
  std::vector<Neighbour> neighbours;
  for (int axis = 2; const Operand& position : positions) {
    const Extent extent = x.extent(axis++);
    const Operand size = as_operand(x.builder(), extent, Type::f32);
    const std::vector<Neighbour> along = axis_neighbours(position.unsqueeze({1}), size, method);
    std::vector<Neighbour> combined;
    for (const Neighbour& outer : neighbours) {
      const Operand start = outer.index * extent;
      for (const Neighbour& inner : along)
        combined.push_back({start + inner.index, product(outer.weight, inner.weight)});
    }
    neighbours = neighbours.empty() ? along : combined;
  }
  const Operand flat = x.reshape_axes(2, x.rank(), {x.count(2, x.rank())});
  Operands terms;
  for (const Neighbour& neighbour : neighbours) {
    const Operand values = flat.gather_elements(neighbour.index.broadcast({x.extent(0), x.extent(1), 1}), 2);
    terms.push_back(*product(values, neighbour.weight));
  }
  return terms;
}

Operand sample(const Operand& x, const Operands& positions, const SampleMethod& method) {
  std::optional<Operand> sum;
  for (const Operand& term : weighted_neighbours(x, positions, method)) sum = biased(term, sum);
  return sum.value();
}

Operand grid_sample(const Operand& x, const Operand& grid, const SampleMethod& method) {
  const int axes = x.rank() - 2;
  if (grid.extent(-1) != axes) {
    fail(Fault::invalid_model, "a grid of shape {} does not fit {}", to_string(grid.shape()), to_string(x.shape()));
  }
  const Shape points = grid.extents(1, grid.rank() - 1);
  const Operand listed = grid.reshape({grid.extent(0), element_count(points), axes});
  Operands positions;
  for (int i = 0; i < axes; ++i) {
    const Operand extent = as_operand(x.builder(), x.extent(2 + i), Type::f32);
    const Operand shifted = listed.at(2, axes - 1 - i) + 1;
    positions.push_back(method.align_corners ? shifted * ((extent - 1) / 2) : shifted * (extent / 2) - 0.5);
  }
  return sample(x, positions, method).reshape_axes(2, 3, points);
}

}  // namespace jink::graph
