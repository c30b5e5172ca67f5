// Fourier transforms as products with constant matrices. A signal's last axis holds a real part and, if its extent is
// 2, an imaginary part.
#pragma once

#include "engine/cook/compose/operand.hpp"

namespace jink::graph {

// [..., n, 1 or 2] -> [..., bins, 2]: the first `bins` of the n. The inverse is not divided by n.
Operand dft(const Operand& signal, std::int64_t bins, bool inverse = false);

// [..., time, parts] -> [..., frames, length, parts]: every whole frame that starts at a multiple of `step`.
Operand split_frames(const Operand& signal, std::int64_t length, std::int64_t step);

}  // namespace jink::graph
