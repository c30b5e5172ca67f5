// One step of a recurrent cell, from its gates' pre-activations: the sums of products and biases.
#pragma once

#include <functional>
#include <optional>

#include "engine/cook/graph/builder.hpp"

namespace jink::graph {

using Transform = std::function<Value(Value)>;

struct CellOptions {
  Transform gate;             // Sigmoid if empty.
  Transform candidate;        // Tanh if empty.
  Transform output;           // What an LSTM applies to its cell. Tanh if empty.
  std::optional<float> clip;  // Bounds each pre-activation to [-clip, clip], and not the cell.
};

struct Peepholes {
  Value input, forget, output;
};

struct LstmGates {
  Value input, forget, candidate, output;
  std::optional<Peepholes> peepholes;
  bool coupled = false;  // The forget gate is 1 - the input gate.
};

struct LstmState {
  Value hidden, cell;
};

// cell' = forget * cell + input * candidate,  hidden' = output * tanh(cell')
LstmState lstm_update(Builder& builder, const LstmGates& gates, Value cell, const CellOptions& options = {});

struct GruGates {
  Value update, reset;
  Value candidate;      // The part that the reset gate does not touch.
  Transform recurrent;  // Gives the other part, from the activated reset gate.
};

// hidden' = (1 - update) * tanh(candidate + recurrent(reset)) + update * hidden
Value gru_update(Builder& builder, const GruGates& gates, Value hidden, const CellOptions& options = {});

}  // namespace jink::graph
