// The kinds of recurrent cell that have a loop of their own. Cooked files store these numbers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace jink::linalg {

enum class Cell : std::uint8_t { lstm, gru };
inline constexpr int cell_count = static_cast<int>(Cell::gru) + 1;

namespace lstm_gate {
enum : std::uint8_t { input, forget, candidate, output };
}
namespace gru_gate {
enum : std::uint8_t { update, reset, candidate };
}

inline constexpr int max_gates = 4;
constexpr int gate_count(Cell cell) { return cell == Cell::lstm ? 4 : 3; }
constexpr int state_count(Cell cell) { return cell == Cell::lstm ? 2 : 1; }

// Each gate has a part x from the step's input, and a part r = bias + hidden . weights. The halves of that product are
// a chain of fused multiply-adds each, so that they overlap. A gate's name stands for sigmoid(r + x).
//
//     LSTM   cell' = forget * cell + input * tanh(r + x)     hidden' = output * tanh(cell')
//     GRU    n = tanh(reset * r + x)                         hidden' = update * (hidden - n) + n
//
// The r and x in these are the candidate's. The lanes from `units` to `padded_units` are computed, and mean nothing.
struct CellJob {
  float* states;  // After each step: the hidden units, then an LSTM's cell.
  const float* inputs;
  const float* initial;
  const float* weights;  // [panel][the bias, then k][gate][16]
  int sequences;
  int steps;
  int units;
  int padded_units;
  std::ptrdiff_t states_stride;  // From sequence to sequence.
  std::ptrdiff_t inputs_stride;
  std::ptrdiff_t initial_stride;
  std::ptrdiff_t states_step_stride;
  std::ptrdiff_t inputs_step_stride;
  std::int32_t gate_columns[max_gates];  // Within a step's input.
};

}  // namespace jink::linalg
