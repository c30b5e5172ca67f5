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
  const auto from_input = [&](int gate) { return V::load(input + job.gate_columns[gate] + unit); };
  const auto add_terms = [&](V* partial, int first, int end) {
    for (int k = first; k < end; ++k) {
      const V hidden = state[k];
      JINK_UNROLL for (int gate = 0; gate < gates; ++gate) {
        partial[gate] = fma(V::load(weights + ((k + 1) * gates + gate) * panel_width), hidden, partial[gate]);
      }
    }
  };
  V sums[gates], later_sums[gates];
  JINK_UNROLL for (int gate = 0; gate < gates; ++gate) sums[gate] = V::load(weights + gate * panel_width);
  add_terms(sums, 0, job.units / 2);
  JINK_UNROLL for (int gate = 0; gate < gates; ++gate) {
    later_sums[gate] = Kind == Cell::gru && gate == gru_gate::candidate ? V(0.0F) : from_input(gate);
  }
  add_terms(later_sums, job.units / 2, job.units);
  JINK_UNROLL for (int gate = 0; gate < gates; ++gate) sums[gate] = sums[gate] + later_sums[gate];

  // The gates that decide how long a memory lasts get the more accurate sigmoid.
  if constexpr (Kind == Cell::lstm) {
    const V added = maths::gated_tanh(sums[lstm_gate::input], sums[lstm_gate::candidate]);
    const V cell = fma(maths::sigmoid(sums[lstm_gate::forget]), V::load(state + job.padded_units + unit), added);
    cell.store(next + job.padded_units + unit);
    maths::gated_tanh(sums[lstm_gate::output], cell).store(next + unit);
  } else {
    const V reset = maths::sigmoid(sums[gru_gate::reset]);
    const auto [top, bottom] =
        maths::tanh_as_fraction(fma(reset, sums[gru_gate::candidate], from_input(gru_gate::candidate)));
    const V candidate = top / bottom;
    fma(maths::sigmoid(sums[gru_gate::update]), V::load(state + unit) - candidate, candidate).store(next + unit);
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
