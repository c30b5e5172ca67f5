// What a tile costs, worked out when its table is compiled, so that choosing one in a run is quick.
#pragma once

#include <algorithm>

#include "linalg/isa.hpp"

namespace jink::linalg {

// The core that the estimates assume. Current x86 and Arm cores are all near it.
namespace model_core {
inline constexpr float fmas_per_cycle = 2;
inline constexpr float loads_per_cycle = 2;
inline constexpr float fma_latency = 4;
inline constexpr float second_level_bytes_per_cycle = 48;
inline constexpr float emulated_fma_cycles = 8;
inline constexpr float call_cycles = 16;
}  // namespace model_core

// One step along k takes as long as its busiest resource, and a little longer for every load.
constexpr void estimate_cycles(Tile& tile, int vector_width, bool is_tuned) {
  constexpr float weight_bytes[] = {4, 2, 1};
  constexpr float widening_operations[] = {0, 0.5F, 1};
  const auto type = static_cast<int>(tile.weights);
  const float rows = tile.rows;
  const auto columns = static_cast<float>(tile.panels * panel_width);
  const float vectors = columns / static_cast<float>(vector_width);
  const float fmas = (rows + widening_operations[type]) * vectors;
  // Prefetchers keep up better with a few panels than with many.
  const float streaming =
      columns * weight_bytes[type] / model_core::second_level_bytes_per_cycle * (tile.panels > 4 ? 1.15F : 1);
  const float busiest =
      is_tuned ? std::max({fmas / model_core::fmas_per_cycle, (rows + vectors) / model_core::loads_per_cycle,
                           model_core::fma_latency, streaming})
               : fmas * model_core::emulated_fma_cycles;
  tile.cycles_per_k = busiest + 0.03F * (rows + 2 * vectors);
  tile.fixed_cycles = model_core::call_cycles + rows * vectors;
}

}  // namespace jink::linalg
