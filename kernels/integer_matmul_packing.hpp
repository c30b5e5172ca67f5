// Lays weights out as `integer_matmul` reads them: [panel][segment][quad][16 outputs][4 neighbours along k].
#pragma once

#include <cstddef>
#include <cstdint>

#include "linalg/integer_isa.hpp"

namespace jink::kernels {

// Dense i8 weights [outputs, segments, depth].
struct ByteWeights {
  const std::byte* data;
  std::int64_t outputs;
  std::int64_t segments;
  std::int64_t depth;
};

// The bytes of one panel, in which each segment is padded to whole quads.
constexpr std::int64_t quad_panel_bytes(std::int64_t segments, std::int64_t depth) {
  return segments * linalg::divide_up<std::int64_t>(depth, linalg::quad) * linalg::quad_bytes;
}

// `to` holds whole panels of zeros.
inline void pack_quads(std::byte* to, const ByteWeights& weights) {
  using linalg::panel_width, linalg::quad;
  const std::byte* from = weights.data;
  for (std::int64_t output = 0; output < weights.outputs; ++output) {
    std::byte* next =
        to + output / panel_width * quad_panel_bytes(weights.segments, weights.depth) + output % panel_width * quad;
    for (std::int64_t segment = 0; segment < weights.segments; ++segment) {
      for (std::int64_t k = 0; k < weights.depth; ++k) next[k / quad * linalg::quad_bytes + k % quad] = *from++;
      next += quad_panel_bytes(1, weights.depth);
    }
  }
}

}  // namespace jink::kernels
