// Reads an image at positions that are known only in the run. All in f32.
#pragma once

#include "engine/cook/compose/operand.hpp"
#include "engine/cook/compose/resize.hpp"

namespace jink::graph {

struct SampleMethod {
  enum class Outside { zeros, border, reflection };

  Interpolation interpolation = Interpolation::linear;
  Outside outside = Outside::zeros;
  bool align_corners = false;  // The image ends at the centres of its outermost elements, not at their edges.
};

// x is [N, C, spatial...], and each spatial axis has [N, P] positions, counted in elements. Gives the [N, C, P]
// weighted neighbours, whose sum is the sample.
Operands weighted_neighbours(const Operand& x, const Operands& positions, const SampleMethod& method);
Operand sample(const Operand& x, const Operands& positions, const SampleMethod& method);

// grid is [N, points..., spatial rank], with the last axis's coordinate first and the image spanning [-1, 1].
// Gives [N, C, points...].
Operand grid_sample(const Operand& x, const Operand& grid, const SampleMethod& method);

}  // namespace jink::graph
