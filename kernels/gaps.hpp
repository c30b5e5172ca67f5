// Weights with gaps: see Method::tiles_with_gaps.
//
// A tile multiplies by a gap as by any zero, which is right unless the input there is infinite or NaN. Then the sum is
// NaN, and every activation keeps it so. So a product runs its tiles as usual, looks for NaNs in what they wrote, and
// sums those panels again without the gaps.
#pragma once

#include "linalg/isa.hpp"

namespace jink::kernels {

// After tiles have run `job`, which has f32 weights and may span any number of panels.
void mend_gaps(const linalg::Isa& isa, const linalg::TileJob& job);

}  // namespace jink::kernels
