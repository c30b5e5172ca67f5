// Resizing one axis, where the run computes the positions that are read. resize.hpp is for positions that are fixed.
#pragma once

#include "engine/cook/compose/resize.hpp"

namespace jink::graph {

// Element i of the result's axis is x at `positions[i]`, which is f32 and counts in elements. A position beyond the
// axis reads its end. The method's mapping, antialiasing and fill play no part. `linear` and `cubic` need f32.
Operand interpolate(const Operand& x, std::int64_t axis, const Operand& positions, const ResizeMethod& method);

}  // namespace jink::graph
