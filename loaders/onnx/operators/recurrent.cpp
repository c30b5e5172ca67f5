// RNN, GRU and LSTM. The product with the input is taken for the whole sequence at once, outside the loop.
#include "engine/cook/compose/recurrent.hpp"

#include <algorithm>

#include "loaders/onnx/operators/activation.hpp"
#include "loaders/onnx/operators/quantization.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

namespace input {
enum : std::size_t { x, weights, recurrence, bias, lengths, first_state, peepholes = 7 };
}

// One direction of a layer.
struct Pass {
  Call& call;
  std::int64_t index;
  std::int64_t hidden_size;
  std::vector<Activation> activations;
  std::optional<float> clip;

  Operand parameter(std::size_t position) const { return call.input(position).at(0, index); }
  Operand gate(const Operand& gates, std::int64_t first, std::int64_t count = 1) const {
    return gates.slice(-1, first * hidden_size, count * hidden_size);
  }

  // The first half belongs to the product with the input, and the second to the recurrent one.
  std::optional<Operand> bias(std::int64_t half) const {
    if (!call.optional_input(input::bias)) return std::nullopt;
    return parameter(input::bias).reshape({2, -1}).at(0, half);
  }
  std::optional<Operand> whole_bias() const { return bias(0) ? biased(*bias(0), bias(1)) : bias(0); }

  graph::Transform transform(std::size_t position) const {
    if (position >= activations.size()) return {};
    return [&node = call, function = activations[position]](graph::Value x) { return function(node.operand(x)); };
  }
  graph::CellOptions options() const { return {transform(0), transform(1), transform(2), clip}; }
};

struct Cell {
  Operand from_input;  // [time, batch, gates * hidden]
  // From the state, with the hidden state first, and one time's `from_input`, to the next state.
  std::function<Operands(const Operands& state, const Operand& from_input)> step;
};

struct CellKind {
  Cell (*make)(const Pass& pass, const Operand& x);
  std::int64_t gates;
  std::size_t states;
  Names activations;
};

Cell rnn_cell(const Pass& pass, const Operand& x) {
  const Operand product = matmul(x, pass.parameter(input::weights), true);
  const Operand recurrence = pass.parameter(input::recurrence);
  return {biased(product, pass.whole_bias()), [=](const Operands& state, const Operand& from_input) {
            const Operand sum = matmul(state[0], recurrence, true) + from_input;
            return Operands{pass.activations[0](pass.clip ? clamp(sum, -*pass.clip, *pass.clip) : sum)};
          }};
}

// The gates are in the order update, reset, candidate. `recurrent` gives the candidate's part from the reset gate.
Operands gru_step(const Pass& pass, const Operand& hidden, const Operand& from_input, const Operand& from_hidden,
                  const std::function<Operand(const Operand&)>& recurrent) {
  const auto sum = [&](std::int64_t index) {
    const Operand first = pass.gate(from_input, index);
    return first + pass.gate(from_hidden, index);
  };
  const graph::GruGates gates{sum(0), sum(1), pass.gate(from_input, 2),
                              [&](graph::Value reset) { return recurrent(hidden.sibling(reset)); }};
  return {hidden.sibling(gru_update(hidden.builder(), gates, hidden, pass.options()))};
}

Cell gru_cell(const Pass& pass, const Operand& x) {
  const Operand product = matmul(x, pass.parameter(input::weights), true);
  const Operand recurrence = pass.parameter(input::recurrence);
  if (pass.call.flag("linear_before_reset")) {
    const std::optional<Operand> recurrent_bias = pass.bias(1);
    return {biased(product, pass.bias(0)), [=](const Operands& state, const Operand& from_input) {
              const Operand from_hidden = biased(matmul(state[0], recurrence, true), recurrent_bias);
              return gru_step(pass, state[0], from_input, from_hidden,
                              [&](const Operand& reset) { return reset * pass.gate(from_hidden, 2); });
            }};
  }
  const Operand to_gates = recurrence.slice(0, 0, 2 * pass.hidden_size);
  const Operand to_candidate = recurrence.slice(0, 2 * pass.hidden_size, pass.hidden_size);
  return {biased(product, pass.whole_bias()), [=](const Operands& state, const Operand& from_input) {
            return gru_step(pass, state[0], from_input, matmul(state[0], to_gates, true),
                            [&](const Operand& reset) { return matmul(reset * state[0], to_candidate, true); });
          }};
}

// The gates are in the order input, output, forget, candidate, and so are the first three's peepholes.
Cell lstm_cell_with(const Pass& pass, const Operand& product, const std::function<Operand(const Operand&)>& recur) {
  std::optional<graph::Peepholes> peepholes;
  if (pass.call.optional_input(input::peepholes)) {
    const Operand all = pass.parameter(input::peepholes);
    peepholes = {pass.gate(all, 0), pass.gate(all, 2), pass.gate(all, 1)};
  }
  const bool coupled = pass.call.flag("input_forget");
  return {biased(product, pass.whole_bias()), [=](const Operands& state, const Operand& from_input) {
            const Operand sum = recur(state[0]) + from_input;
            const graph::LstmGates gates{pass.gate(sum, 0), pass.gate(sum, 2), pass.gate(sum, 3),
                                         pass.gate(sum, 1), peepholes,         coupled};
            const graph::LstmState next = lstm_update(sum.builder(), gates, state[1], pass.options());
            return Operands{sum.sibling(next.hidden), sum.sibling(next.cell)};
          }};
}

Cell lstm_cell(const Pass& pass, const Operand& x) {
  const Operand recurrence = pass.parameter(input::recurrence);
  return lstm_cell_with(pass, matmul(x, pass.parameter(input::weights), true),
                        [=](const Operand& hidden) { return matmul(hidden, recurrence, true); });
}

// Its weights are 8-bit and not transposed, with their scales and zero points in inputs 8 to 11.
Cell quantized_lstm_cell(const Pass& pass, const Operand& x) {
  const auto product_with = [&](std::size_t values, std::size_t scale) {
    const Quantized weights = with_parameters(pass.parameter(values), pass.parameter(scale), pass.parameter(scale + 1));
    return [matrix = weights.dequantized()](const Operand& a) {
      return matmul(quantize_dynamically(a).dequantized(), matrix);
    };
  };
  const Operand product = product_with(input::weights, 8)(x);
  return lstm_cell_with(pass, product, product_with(input::recurrence, 10));
}

// The activations of all directions. Each takes the next alpha and beta, if it has use for them.
std::vector<Activation> read_activations(Call& call, const Names& defaults, std::size_t directions) {
  Names names = call.get<Names>("activations", defaults);
  const Names first = names;
  if (directions == 2 && names.size() == defaults.size()) names.insert(names.end(), first.begin(), first.end());
  if (names.size() < directions * defaults.size()) invalid("activations has too few entries");
  const Floats lists[] = {call.get<Floats>("activation_alpha", Floats{}),
                          call.get<Floats>("activation_beta", Floats{})};
  std::size_t taken[] = {0, 0};
  std::vector<Activation> activations;
  for (const std::string_view name : names) {
    Activation& activation = activations.emplace_back(activation_named(name));
    for (std::size_t i = 0; i < activation.parameter_count; ++i) {
      if (taken[i] < lists[i].size()) activation.parameters[i] = lists[i][taken[i]++];
    }
  }
  return activations;
}

// [time, batch, 1]: whether each sequence has begun and not ended. Nothing if all are known to be whole.
std::optional<Operand> read_activity(Call& call, const Operand& x) {
  const auto time = x.extent(0), batch = x.extent(1);
  const std::optional<Operand> lengths = call.optional_input(input::lengths);
  if (!lengths) return std::nullopt;
  if (lengths->count() != 1 && never_equal(lengths->count(), batch))
    invalid("it has {} sequence_lens for a batch of {}", lengths->count(), batch);
  const std::optional<Extents> known = call.builder().find_extents(*lengths);
  if (known && *known == Extents(known->size(), time)) return std::nullopt;
  const Operand ends = lengths->along(1, 3);
  return less(iota(call.builder(), time, lengths->type()).along(0, 3), ends);
}

// Gives the last state, and then the hidden state at every time if `emits`.
Operands run_cell(const Cell& cell, const Operands& initial, const std::optional<Operand>& activity, bool backwards,
                  bool emits) {
  graph::Builder& builder = cell.from_input.builder();
  const auto in_order = [&](const Operand& sequence) { return backwards ? sequence.reverse(0) : sequence; };
  graph::Values scanned{in_order(cell.from_input)};
  if (activity) scanned.push_back(in_order(*activity));
  const auto body = [&](const graph::Values& carried, const graph::Values& slices) {
    const Operands state = operands_of(builder, carried);
    const Operands now = operands_of(builder, slices);
    Operands next = cell.step(state, now[0]);
    if (emits) next.push_back(activity ? select(now[1], next[0], 0) : next[0]);
    for (std::size_t i = 0; activity && i < state.size(); ++i) next[i] = select(now[1], next[i], state[i]);
    return values_of(next);
  };
  Operands results = operands_of(builder, builder.repeat(cell.from_input.extent(0), values_of(initial), scanned, body));
  if (emits) results.back() = in_order(results.back());
  return results;
}

Operands initial_state(const Pass& pass, const CellKind& kind, const Operand& x, int direction_axis) {
  Operands state;
  for (std::size_t i = 0; i < kind.states; ++i) {
    const std::optional<Operand> given = pass.call.optional_input(input::first_state + i);
    const Shape shape{x.extent(1), pass.hidden_size};
    if (given)
      x.builder().require_equal(given->extent(direction_axis), pass.call.input(input::recurrence).extent(0),
                                "a state has a layer for each direction");
    state.push_back((given ? given->at(direction_axis, pass.index) : x.scalar(0)).broadcast(shape));
    if (state.back().rank() != 2 || never_equal(state.back().extent(0), shape[0]) ||
        state.back().extent(1) != shape[1]) {
      invalid("an initial state of shape {} does not fit a batch of {}", graph::to_string(given->shape()), shape[0]);
    }
    state.back() = x.sibling(x.builder().with_extent(state.back(), 0, shape[0]));
  }
  return state;
}

// Gives Y and the last states.
Operands run_layer(Call& call, const CellKind& kind) {
  const bool batch_first = call.flag("layout");
  const int direction_axis = batch_first ? 1 : 0;
  const Operand x = with_rank(call.input(input::x), 3, "X").move_axis(direction_axis, 0);
  const auto backwards = call.choice<std::vector<bool>>(
      "direction", {{"forward", {false}}, {"reverse", {true}}, {"bidirectional", {false, true}}});
  const Operand recurrence = with_rank(call.input(input::recurrence), 3, "R");
  const std::int64_t hidden_size = std::min(recurrence.extent(1), recurrence.extent(2));
  if (call.integer("hidden_size", hidden_size) != hidden_size || recurrence.extent(0) != std::ssize(backwards) ||
      std::max(recurrence.extent(1), recurrence.extent(2)) != kind.gates * hidden_size) {
    invalid("R of shape {} does not fit direction and hidden_size", graph::to_string(recurrence.shape()));
  }
  const std::vector<Activation> activations = read_activations(call, kind.activations, backwards.size());
  const std::optional<Operand> activity = read_activity(call, x);
  const auto* clip = call.find<float>("clip");

  std::vector<Operands> by_output(kind.states + 1);
  for (std::int64_t index = 0; const bool backward : backwards) {
    const auto own = activations.begin() + index * std::ssize(kind.activations);
    Pass pass{call, index++, hidden_size, {own, own + std::ssize(kind.activations)}};
    if (clip) pass.clip = *clip;
    const Cell cell = kind.make(pass, x);
    const Operands results =
        run_cell(cell, initial_state(pass, kind, x, direction_axis), activity, backward, call.wants(0));
    for (std::size_t i = 0; i < results.size(); ++i) by_output[(i + 1) % by_output.size()].push_back(results[i]);
  }
  Operands outputs{call.wants(0) ? stack(by_output[0], 1).move_axis(2, batch_first ? 0 : 2) : x};
  for (std::size_t i = 1; i < by_output.size(); ++i) outputs.push_back(stack(by_output[i], direction_axis));
  return outputs;
}

Results rnn(Call& call) { return run_layer(call, {rnn_cell, 1, 1, {"Tanh"}}); }
Results gru(Call& call) { return run_layer(call, {gru_cell, 3, 1, {"Sigmoid", "Tanh"}}); }

template <Cell (*make)(const Pass&, const Operand&)>
Results lstm(Call& call) {
  return run_layer(call, {make, 4, 2, {"Sigmoid", "Tanh", "Tanh"}});
}

constexpr Operator recurrent_table[] = {
    {"GRU", 7, gru},
    {"LSTM", 7, lstm<lstm_cell>},
    {"RNN", 7, rnn},
    {"DynamicQuantizeLSTM", 1, lstm<quantized_lstm_cell>, "As for DynamicQuantizeLinear.", microsoft},
};

}  // namespace

Family recurrent_operators() { return recurrent_table; }

}  // namespace jink::onnx
