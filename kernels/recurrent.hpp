// The `recurrent` primitive: all the time steps of a small LSTM or GRU. linalg::CellJob has the formulas.
#pragma once

#include <cstdint>

#include "kernels/kernel.hpp"
#include "kernels/parameters.hpp"
#include "linalg/cell.hpp"

namespace jink::kernels {

// states[B, T, S], inputs[B, T, N], initial[B, S], weights[panels, units + 1, gates, 16], all f32. A state is the
// hidden units and then an LSTM's cell, each in whole panels. The weights are dense, and all rows share them. Their
// first line along k is the bias.
extern const Kernel recurrent_kernel;

template <>
inline constexpr int value_count<linalg::Cell> = linalg::cell_count;

struct RecurrentParameters {
  static constexpr Primitive primitive = Primitive::recurrent;
  linalg::Cell cell = linalg::Cell::lstm;
  std::int32_t gate_columns[linalg::max_gates] = {};  // Where each gate's whole panels start among the N.

  void fields(auto& words) {
    words(cell);
    for (std::int32_t& column : gate_columns) words(column);
  }
};

}  // namespace jink::kernels
