// Fourier transforms as products with constant matrices. A signal's last axis holds a real part and, if its extent is
// 2, an imaginary part.
#pragma once

#include "engine/cook/compose/operand.hpp"

namespace jink::graph {

// [..., n, 1 or 2] -> [..., bins, 2]: the first `bins` of the n. The inverse is not divided by n.
Operand dft(const Operand& signal, std::int64_t bins, bool inverse = false);

struct Framing {
  std::int64_t length, step;      // There is a frame at each multiple of `step`, as long as it is whole.
  std::optional<Operand> window;  // `length` factors.
};

// [..., time, parts] -> [..., frames, bins, 2]: the transform of each frame.
Operand short_time_dft(const Operand& signal, const Framing& framing, std::int64_t bins);

}  // namespace jink::graph
