// Up- and down-sampling of the spatial axes by whole factors.
#include <algorithm>
#include <cmath>

#include "engine/cook/compose/interpolate.hpp"
#include "engine/cook/compose/resample.hpp"
#include "engine/cook/graph/infer.hpp"
#include "loaders/nnef/operations/operation.hpp"
#include "loaders/nnef/operations/window.hpp"

namespace jink::nnef {
namespace {

// With an entry for every axis of x.
Ints read_factors(const Call& call, Value x) {
  Ints factors = call.integers("factor");
  if (std::ssize(factors) > call.builder.rank(x)) fail(Fault::invalid_model, "there are more factors than axes");
  for (const std::int64_t factor : factors) graph::check_range(factor, 1, "a factor");
  factors.insert(factors.begin(), call.builder.shape(x).size() - factors.size(), 1);
  return factors;
}

Item nearest_downsample(Call& call) {
  Value x = call.tensor("input");
  const Ints factors = read_factors(call, x);
  for (int axis = 0; axis < std::ssize(factors); ++axis) {
    x = call.builder.slice(x, axis, 0, divide_up(call.builder.shape(x)[axis], factors[axis]), factors[axis]);
  }
  return x;
}

Item area_downsample(Call& call) {
  const Value x = call.real("input");
  const Ints factors = read_factors(call, x);
  return call.builder.pool(Reduction::mean, x, factors, {.strides = factors}, 0);
}

Item nearest_upsample(Call& call) {
  const Operand x = call.tensor("input");
  return repeat_elements(x, read_factors(call, x));
}

// Result element i lies at `first + i * step` among the input's elements.
struct Grid {
  double first, step;
};

Grid grid_of(const std::string& method, double extent, double factor) {
  if (method == "symmetric") return {0.5 / factor - 0.5, 1 / factor};
  if (method == "asymmetric") return {0, 1 / factor};
  if (method == "aligned") return {0, (extent - 1) / (extent * factor - 1)};
  fail(Fault::invalid_model, "there is no method '{}'", method);
}

// The same grid on an axis whose extent varies. Only the step of "aligned" depends on that.
Operand positions_in_the_run(Builder& builder, const std::string& method, const Extent& extent, std::int64_t factor) {
  const Operand counts = iota(builder, extent * factor, Type::f32);
  if (method == "aligned") return counts * (extent - 1) / (extent * factor - 1);
  const Grid grid = grid_of(method, 0, static_cast<double>(factor));
  return counts * grid.step + grid.first;
}

Value interpolate_axis(const Call& call, Value x, int axis, std::int64_t factor) {
  Builder& builder = call.builder;
  const Extent size = builder.shape(x)[axis];
  const std::string method = call.string("method", "symmetric");

  // Replicating needs no padding: it is enough to hold the indices within the axis.
  const Border border = read_border(call, "replicate");
  const std::int64_t margin = border.continuation == graph::Border::edge ? 0 : 1;
  Ints margins(builder.shape(x).size(), 0);
  margins[axis] = margin;
  if (margin > 0) x = extend(builder, x, {margins, margins}, border);
  if (!size.is_fixed()) {
    const Operand positions = positions_in_the_run(builder, method, size, factor) + static_cast<double>(margin);
    return graph::interpolate({builder, x}, axis, positions, {.interpolation = graph::Interpolation::linear});
  }

  const std::int64_t extent = size;
  call.context.spend(extent * factor);
  const Grid grid = grid_of(method, static_cast<double>(extent), static_cast<double>(factor));
  graph::Taps taps{2};
  for (std::int64_t i = 0; i < extent * factor; ++i) {
    const double position = grid.first + static_cast<double>(i) * grid.step, left = std::floor(position);
    for (const int side : {0, 1}) {
      const std::int64_t index = static_cast<std::int64_t>(left) + side + margin;
      taps.indices.push_back(std::clamp<std::int64_t>(index, 0, extent + 2 * margin - 1));
      taps.weights.push_back(static_cast<float>(side == 1 ? position - left : 1 - (position - left)));
    }
  }
  return graph::resample(builder, x, axis, taps);
}

Item multilinear_upsample(Call& call) {
  Value x = call.real("input");
  const Ints factors = read_factors(call, x);
  for (int axis = 0; axis < std::ssize(factors); ++axis) {
    if (factors[axis] > 1) x = interpolate_axis(call, x, axis, factors[axis]);
  }
  return x;
}

constexpr Operation resampling_table[] = {
    {"nearest_downsample", "input factor", nearest_downsample},
    {"area_downsample", "input factor", area_downsample},
    {"nearest_upsample", "input factor", nearest_upsample},
    {"multilinear_upsample", "input factor method border", multilinear_upsample},
};

}  // namespace

Operations resampling_operations() { return resampling_table; }

}  // namespace jink::nnef
