#include "engine/cook/compose/recurrent.hpp"

namespace jink::graph {
namespace {

class Cell {
 public:
  Cell(Builder& builder, const CellOptions& options) : builder_(builder), options_(options) {}

  Value gate(Value x) const { return transformed(clipped(x), options_.gate, Function::sigmoid); }
  Value candidate(Value x) const { return transformed(clipped(x), options_.candidate, Function::tanh); }
  Value output(Value x) const { return transformed(x, options_.output, Function::tanh); }

  // a * b + c
  Value mix(Value a, Value b, Value c) const {
    return builder_.apply(Function::add, builder_.apply(Function::multiply, a, b), c);
  }

 private:
  Value transformed(Value x, const Transform& transform, Function usual) const {
    return transform ? transform(x) : builder_.apply(usual, x);
  }

  Value clipped(Value x) const {
    if (!options_.clip) return x;
    const Value low = builder_.scalar(builder_.type(x), -*options_.clip);
    return builder_.apply(Function::clamp, x, low, builder_.scalar(builder_.type(x), *options_.clip));
  }

  Builder& builder_;
  const CellOptions& options_;
};

}  // namespace

LstmState lstm_update(Builder& builder, const LstmGates& gates, Value cell, const CellOptions& options) {
  const Cell unit(builder, options);
  const auto gate = [&](Value x, Value Peepholes::* peephole, Value seen) {
    return unit.gate(gates.peepholes ? unit.mix((*gates.peepholes).*peephole, seen, x) : x);
  };
  const Value input = gate(gates.input, &Peepholes::input, cell);
  const Value forget =
      gates.coupled ? builder.apply(Function::subtract, 1.0, input) : gate(gates.forget, &Peepholes::forget, cell);
  const Value next = unit.mix(forget, cell, builder.apply(Function::multiply, input, unit.candidate(gates.candidate)));
  const Value output = gate(gates.output, &Peepholes::output, next);
  return {builder.apply(Function::multiply, output, unit.output(next)), next};
}

Value gru_update(Builder& builder, const GruGates& gates, Value hidden, const CellOptions& options) {
  const Cell unit(builder, options);
  const Value recurrent = gates.recurrent(unit.gate(gates.reset));
  const Value candidate = unit.candidate(builder.apply(Function::add, gates.candidate, recurrent));
  const Value update = unit.gate(gates.update);
  return unit.mix(update, builder.apply(Function::subtract, hidden, candidate), candidate);
}

}  // namespace jink::graph
