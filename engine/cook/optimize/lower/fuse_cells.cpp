// A loop that is nothing but a small LSTM or GRU becomes one Recurrent node. As a product and an expression for each
// time step, such a cell spends most of its time between the two. The pass reads the loop's arithmetic, so it finds the
// cell whichever operator or exporter wrote it.
#include <algorithm>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

using linalg::Cell;

constexpr std::int64_t most_cell_units = 64;  // A larger cell is bound by its weights, which tiles share between rows.
constexpr std::int64_t most_sequence_products = 1 << 22;  // A run cannot pause within a sequence.

// A gate's sum: some columns of a product with the hidden state, and some of the loop's scanned input.
struct GateParts {
  std::optional<Product> product;
  std::int64_t product_column = 0;
  std::optional<std::int64_t> input_column;
};

// Recognizes one loop.
class CellMatch {
 public:
  CellMatch(const Rewriter& graph, const Node& begin, const Node& end) : graph_(graph), begin_(begin), end_(end) {}

  Cell cell = Cell::lstm;
  std::vector<std::size_t> carried;  // Which of the loop's carried values are the hidden state and an LSTM's cell.
  GateParts gates[linalg::max_gates];

  bool find(int carried_count) {
    if (carried_count == 1) return is_gru();
    return carried_count == 2 && (is_lstm(0, 1) || is_lstm(1, 0));
  }

 private:
  const Node* applied(Value value, Function function) const {
    const Node* node = graph_.origin(value);
    const bool is_whole = node && graph_.shape(value) == graph_.shape(begin_.outputs[0]);
    return is_whole && applies(*node, function) ? node : nullptr;
  }

  // Whether `value` is function(a, b), and `fits` its arguments in either order.
  template <class Fits>
  bool is_pair(Value value, Function function, Fits fits) {
    const Node* node = applied(value, function);
    return node && (fits(node->inputs[0], node->inputs[1]) || fits(node->inputs[1], node->inputs[0]));
  }

  // Adds the columns of `value` from `column` on to the parts, unless it is something else or that part is taken.
  bool add_parts(Value value, std::int64_t column, GateParts& parts, int levels = 6) const {
    const Node* node = graph_.origin(value);
    if (!node || levels == 0 || graph_.rank(value) != 2) return false;
    if (value == begin_.outputs.back()) return !std::exchange(parts.input_column, column);
    const auto add_input = [&](Value input, std::int64_t first) {
      return graph_.shape(input)[0] == graph_.shape(value)[0] && graph_.shape(input)[1] != 1 &&
             add_parts(input, first, parts, levels - 1);
    };
    if (const auto* box = std::get_if<Slice>(&node->op)) {
      return box->steps == Ints{1, 1} && add_input(node->inputs[0], column + box->starts[1]);
    }
    if (applies(*node, Function::add)) return add_input(node->inputs[0], column) && add_input(node->inputs[1], column);

    const auto product = as_product(graph_, *node);
    if (!product || parts.product || product->conv() || product->x != begin_.outputs[carried[0]]) return false;
    const Tensor* weights = graph_.find_constant(product->weights);
    if (!weights || weights->type() != Type::f32 || product->activation.function != Function::copy) return false;
    if (product->bias && !graph_.find_constant(*product->bias)) return false;
    parts.product = product;
    parts.product_column = column;
    return !product->residual || add_input(*product->residual, column);
  }

  // Whether `value` is function(both parts of the gate).
  bool is_gate(Value value, Function function, int gate) {
    const Node* node = applied(value, function);
    GateParts& parts = gates[gate] = {};
    return node && add_parts(node->inputs[0], 0, parts) && parts.product && parts.input_column;
  }

  bool is_lstm(std::size_t hidden, std::size_t memory) {
    namespace gate = linalg::lstm_gate;
    cell = Cell::lstm;
    carried = {hidden, memory};
    const auto is_kept = [&](Value forget, Value old) {
      return old == begin_.outputs[memory] && is_gate(forget, Function::sigmoid, gate::forget);
    };
    const auto is_added = [&](Value input, Value candidate) {
      return is_gate(input, Function::sigmoid, gate::input) && is_gate(candidate, Function::tanh, gate::candidate);
    };
    const auto is_next_cell = [&](Value kept, Value added) {
      return is_pair(kept, Function::multiply, is_kept) && is_pair(added, Function::multiply, is_added);
    };
    const auto is_next_hidden = [&](Value output, Value squashed) {
      const Node* tanh = applied(squashed, Function::tanh);
      return tanh && tanh->inputs[0] == end_.inputs[memory] && is_gate(output, Function::sigmoid, gate::output);
    };
    return is_pair(end_.inputs[memory], Function::add, is_next_cell) &&
           is_pair(end_.inputs[hidden], Function::multiply, is_next_hidden);
  }

  bool is_gru_candidate(Value value) {
    GateParts& parts = gates[linalg::gru_gate::candidate];
    const auto is_reset_part = [&](Value reset, Value recurrent) {
      parts = {};
      return is_gate(reset, Function::sigmoid, linalg::gru_gate::reset) && add_parts(recurrent, 0, parts) &&
             !parts.input_column && graph_.shape(recurrent) == graph_.shape(value);
    };
    const auto is_sum = [&](Value reset_part, Value from_input) {
      return is_pair(reset_part, Function::multiply, is_reset_part) && add_parts(from_input, 0, parts) &&
             graph_.shape(from_input) == graph_.shape(value);
    };
    const Node* tanh = applied(value, Function::tanh);
    return tanh && is_pair(tanh->inputs[0], Function::add, is_sum);
  }

  bool is_gru() {
    cell = Cell::gru;
    carried = {0};
    return is_pair(end_.inputs[0], Function::add, [&](Value kept, Value candidate) {
      const auto is_kept = [&](Value update, Value change) {
        const Node* difference = applied(change, Function::subtract);
        return difference && difference->inputs == Values{begin_.outputs[0], candidate} &&
               is_gate(update, Function::sigmoid, linalg::gru_gate::update);
      };
      return is_pair(kept, Function::multiply, is_kept) && is_gru_candidate(candidate);
    });
  }

  const Rewriter& graph_;
  const Node& begin_;
  const Node& end_;
};

// [panels, the bias and then k, gates, 16]
Tensor cell_weights(const Rewriter& graph, const CellMatch& match, std::int64_t units) {
  const std::int64_t gates = gate_count(match.cell), line = gates * panel_outputs;
  const NewWeights packed({panels_for(units), units + 1, gates, panel_outputs});
  for (std::int64_t gate = 0; gate < gates; ++gate) {
    const Product& product = *match.gates[gate].product;
    const std::span<const float> weights = graph.find_constant(product.weights)->floats();
    const Ints strides = dense_strides(graph.shape(product.weights));
    for (std::int64_t unit = 0; unit < units; ++unit) {
      const std::int64_t column = match.gates[gate].product_column + unit;
      const std::int64_t first =
          unit / panel_outputs * (units + 1) * line + gate * panel_outputs + unit % panel_outputs;
      if (product.bias) packed.elements[first] = graph.find_constant(*product.bias)->floats()[column];
      for (std::int64_t k = 0; k < units; ++k) {
        packed.elements[first + (k + 1) * line] =
            weights[k * strides[product.weights_input_axis] + column * strides[product.weights_output_axis]];
      }
    }
  }
  return packed.tensor;
}

Value with_more_columns(Rewriter& graph, Value x, std::int64_t count) {
  Pad pad{.before = Ints(graph.rank(x)), .after = Ints(graph.rank(x))};
  pad.after.back() = count;
  return count > 0 ? graph.add(pad, {x}) : x;
}

// The state after each step: [time, batch, the parts of the state, each in whole panels].
Value add_recurrent(Rewriter& graph, const Node& begin, const CellMatch& match, std::int64_t units) {
  const std::int64_t padding = panels_for(units) * panel_outputs - units;
  Recurrent op{.cell = match.cell};
  for (int gate = 0; gate < gate_count(match.cell); ++gate) op.gate_columns.push_back(*match.gates[gate].input_column);
  Values initial;
  for (const std::size_t index : match.carried)
    initial.push_back(with_more_columns(graph, begin.inputs[index], padding));
  const Value inputs = with_more_columns(graph, begin.inputs.back(), padding);
  const Value state = concat(graph, initial, 1);
  return graph.add(op, {inputs, state, graph.constant(cell_weights(graph, match, units))});
}

void fuse_cell(Rewriter& graph, const Node& begin, const Node& end) {
  const auto& loop = std::get<RepeatBegin>(begin.op);
  if (loop.exit || loop.count.least() < 1 || loop.carried < 1 || std::ssize(begin.inputs) != loop.carried + 1) return;
  const Shape& state = graph.shape(begin.inputs[0]);
  if (state.size() != 2 || !state[1].is_fixed() || graph.shape(begin.outputs.back()).size() != 2) return;
  const std::int64_t units = state[1];
  if (units < 2 || units > most_cell_units || graph.shape(begin.outputs.back())[0] != state[0]) return;
  if (std::ranges::any_of(begin.inputs, [&](Value input) { return graph.type(input) != Type::f32; })) return;
  CellMatch match(graph, begin, end);
  if (!match.find(loop.carried)) return;
  if (loop.count.most() > most_sequence_products / (gate_count(match.cell) * units * units)) return;

  // Each of the loop's results must be a part of the state.
  Ints parts;
  for (const Value result : end.inputs) {
    const auto part = std::ranges::find(match.carried, result, [&](std::size_t index) { return end.inputs[index]; });
    if (part == match.carried.end()) return;
    parts.push_back(part - match.carried.begin());
  }
  const Value states = add_recurrent(graph, begin, match, units);
  Values results;
  for (const std::int64_t part : parts) {
    const Value history = slice(graph, states, 2, part * panels_for(units) * panel_outputs, units);
    const bool is_carried = std::ssize(results) < loop.carried;
    results.push_back(is_carried ? reshape(graph, slice(graph, history, 0, loop.count - 1, 1), state) : history);
  }
  for (std::size_t i = 0; i < results.size(); ++i) graph.replace(end.outputs[i], results[i]);
}

}  // namespace

void fuse_cells(Rewriter& graph) { graph.sweep_loops(fuse_cell); }

}  // namespace jink::optimize
