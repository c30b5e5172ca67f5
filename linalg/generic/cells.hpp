// Recurrent cells, with lanes across the hidden units. A step's gates go from the sums to the next state in registers.
// CellJob gives the formulas.
#pragma once

#include <type_traits>

#include "linalg/generic/maths.hpp"
#include "linalg/generic/pair.hpp"
#include "linalg/isa.hpp"

namespace jink::linalg {

// The units [unit, unit + V::width) of one sequence, for one step.
template <class V, Cell Kind>
JINK_INLINE void advance_units(const CellJob& job, float* next, const float* state, const float* input, int unit) {
  constexpr int gates = gate_count(Kind);
  const float* weights = job.weights + unit / panel_width * (job.units + 1) * gates * panel_width + unit % panel_width;
  V sums[gates];
  JINK_UNROLL for (int gate = 0; gate < gates; ++gate) sums[gate] = V::load(weights + gate * panel_width);
  for (int k = 0; k < job.units; ++k) {
    weights += gates * panel_width;
    const V hidden = state[k];
    JINK_UNROLL for (int gate = 0; gate < gates; ++gate) {
      sums[gate] = fma(V::load(weights + gate * panel_width), hidden, sums[gate]);
    }
  }
  const auto from_input = [&](int gate) { return V::load(input + job.gate_columns[gate] + unit); };
  const auto opening = [&](int gate) { return maths::sigmoid(sums[gate] + from_input(gate)); };
  if constexpr (Kind == Cell::lstm) {
    const V added =
        opening(lstm_gate::input) * maths::tanh(sums[lstm_gate::candidate] + from_input(lstm_gate::candidate));
    const V cell = fma(opening(lstm_gate::forget), V::load(state + job.padded_units + unit), added);
    cell.store(next + job.padded_units + unit);
    (opening(lstm_gate::output) * maths::tanh(cell)).store(next + unit);
  } else {
    const V candidate =
        maths::tanh(fma(opening(gru_gate::reset), sums[gru_gate::candidate], from_input(gru_gate::candidate)));
    fma(opening(gru_gate::update), V::load(state + unit) - candidate, candidate).store(next + unit);
  }
}

// Each step waits for the one before, so the sequences take turns, and narrow vectors go in pairs.
template <class V, Cell Kind>
JINK_FLATTEN void run_cell(const CellJob& shared_job) {
  using Block = std::conditional_t<(V::is_tuned && V::width < panel_width), Pair<V>, V>;
  const CellJob job = shared_job;  // A copy that no store can alias.
  for (std::ptrdiff_t step = 0; step < job.steps; ++step) {
    for (std::ptrdiff_t sequence = 0; sequence < job.sequences; ++sequence) {
      float* next = job.states + sequence * job.states_stride + step * job.states_step_stride;
      const float* state = step == 0 ? job.initial + sequence * job.initial_stride : next - job.states_step_stride;
      const float* input = job.inputs + sequence * job.inputs_stride + step * job.inputs_step_stride;
      for (int unit = 0; unit < job.padded_units; unit += Block::width) {
        advance_units<Block, Kind>(job, next, state, input, unit);
      }
    }
  }
}

}  // namespace jink::linalg
