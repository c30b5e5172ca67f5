// tract's loop, and its fused LSTM and GRU.
#include "engine/cook/compose/recurrent.hpp"

#include <algorithm>

#include "engine/cook/graph/infer.hpp"
#include "loaders/nnef/operations/operation.hpp"
#include "loaders/nnef/syntax/lexer.hpp"

namespace jink::nnef {
namespace {

// How a tensor is cut into a loop's iterations: along `axis`, `chunk` at a time, and from the end if that is negative.
struct Chunking {
  std::int64_t axis = 0, chunk = 1;
};

// Gives the chunks along a new axis 0, in the order of their iterations.
Value cut_into_chunks(Builder& builder, Value x, const Chunking& chunking) {
  const int axis = builder.axis(x, chunking.axis);
  graph::check_range(chunking.chunk, -graph::max_extent, "a chunk");
  const std::int64_t size = std::abs(chunking.chunk);
  Shape shape = builder.shape(x);
  if (size == 0 || never_equal(shape[axis] % size, 0)) {
    fail(Fault::unsupported, "cannot scan {} elements in chunks of {}", shape[axis], size);
  }
  shape[axis] /= size;
  shape.insert(shape.begin() + axis + 1, size);
  const Value chunks = builder.move_axis(builder.reshape(x, shape), axis, 0);
  return chunking.chunk < 0 ? builder.reverse(chunks, 0) : chunks;
}

Value join_chunks(Builder& builder, Value chunks, const Chunking& chunking) {
  Shape shape(builder.shape(chunks).begin() + 1, builder.shape(chunks).end());
  if (chunking.axis < 0 || chunking.axis >= std::ssize(shape)) {
    fail(Fault::invalid_model, "the shape {} has no axis {}", graph::to_string(shape), chunking.axis);
  }
  shape[chunking.axis] *= builder.shape(chunks)[0];
  if (chunking.chunk < 0) chunks = builder.reverse(chunks, 0);
  return builder.reshape(builder.move_axis(chunks, 0, chunking.axis), shape);
}

// Builder::repeat, where the states stay as they are for the first `skip` iterations of a stream.
Values repeat_skipping(Call& call, std::int64_t skip, const Values& state, Values scanned, const Builder::Body& body) {
  Builder& builder = call.builder;
  CarriedState& carried = call.context.carried_state();
  const Extent count = builder.shape(scanned[0])[0];
  const auto given = std::ssize(scanned);
  for (const Value each : skip > 0 ? state : Values{}) {
    const Operand left = carried.count_down(builder, builder.shape(each), skip, count).unsqueeze({0});
    scanned.push_back(less(iota(builder, count, Type::f32).along(0, left.rank()), left));
  }
  ++carried.open_scans;
  const Values results = builder.repeat(count, state, scanned, [&](const Values& now, const Values& slices) {
    Values next = body(now, {slices.begin(), slices.begin() + given});
    for (std::size_t i = 0; given + i < slices.size(); ++i)
      next[i] = builder.apply(Function::select, slices[given + i], now[i], next[i]);
    return next;
  });
  --carried.open_scans;
  return results;
}

// tract keeps a loop's state from run to run, unless the file says that it is reset or that the caller carries it.
// Unless the model is pulsed, a state that starts from its inputs is the caller's too.
Values repeat_keeping_state(Call& call, Values state, const Values& scanned, const Builder::Body& body) {
  Builder& builder = call.builder;
  CarriedState& carried = call.context.carried_state();
  const auto is_given = [&](Value initial) { return builder.depends_on_inputs(initial); };
  const bool keeps = !call.logical("reset_every_turn", false) && !call.logical("external_state", false) &&
                     (carried.is_pulsed || std::ranges::none_of(state, is_given));
  const std::int64_t skip = call.integer("skip", 0);
  if (skip != 0 && !keeps) fail(Fault::unsupported, "a scan that skips its first steps must keep its state");
  std::vector<CarriedState::Resumed> kept;
  for (std::size_t i = 0; keeps && i < state.size(); ++i) {
    kept.push_back(carried.resume({builder, state[i]}));
    state[i] = kept.back().value;
  }
  const Values results = repeat_skipping(call, skip, state, scanned, body);
  for (std::size_t i = 0; i < kept.size(); ++i) carried.keep(kept[i], results[i]);
  return results;
}

class Scan {
 public:
  explicit Scan(Call& call) : call_(call), builder_(call.builder), body_(find_body(call)) {
    for (const Item& entry : call.item("scan").elements()) read_scanned(fields_of(entry, 4));
    for (const Item& entry : call.item("full").elements()) read_full(fields_of(entry, 2));
    for (const Item& entry : call.item("state").elements()) read_state(fields_of(entry, 3));
    state_count_ = yielded_.size();
    for (const Item& entry : call.item("output").elements()) read_output(fields_of(entry, 3));
    if (scanned_.empty()) fail(Fault::invalid_model, "there is nothing to scan");
  }

  Item run() {
    const Extent count = builder_.shape(scanned_[0])[0];
    const Values results = repeat_keeping_state(
        call_, initial_, scanned_, [&](const Values& state, const Values& slices) { return iterate(state, slices); });
    Values outputs;
    for (const Output& output : outputs_) {
      const Value result = results[output.position];
      if (output.position < state_count_) {
        outputs.push_back(result);
      } else if (output.chunking) {
        outputs.push_back(join_chunks(builder_, result, *output.chunking));
      } else {
        outputs.push_back(builder_.squeeze(builder_.slice(result, 0, count - 1, 1), Ints{0}));
      }
    }
    return outputs.size() == 1 ? Item(outputs[0]) : Item(outputs);
  }

 private:
  struct Output {
    std::size_t position;              // Among the loop's results.
    std::optional<Chunking> chunking;  // Empty for the last value alone.
  };

  static const Fragment& find_body(const Call& call) {
    const std::string name = call.string("body");
    const auto& fragments = call.context.document().fragments;
    const auto found = fragments.find(name);
    if (found == fragments.end()) fail(Fault::invalid_model, "there is no fragment '{}'", name);
    return found->second;
  }

  std::span<const Item> fields_of(const Item& entry, std::size_t least) const {
    call_.context.spend(std::ssize(body_.parameters) + std::ssize(body_.results));  // For looking its names up.
    if (entry.elements().size() < least) fail(Fault::invalid_model, "an entry needs {} fields", least);
    return entry.elements();
  }

  // tract quotes the names that tensors had before it made identifiers of them.
  template <class Range, class Projection = std::identity>
  static std::size_t position_of(const Item& quoted, const Range& range, Projection projection = {}) {
    const std::string& name = to_text(quoted);
    auto found = std::ranges::find(range, std::string_view(name), projection);
    if (found == range.end()) found = std::ranges::find(range, std::string_view(to_identifier(name)), projection);
    if (found == range.end()) fail(Fault::invalid_model, "the body has no '{}'", name);
    return static_cast<std::size_t>(found - range.begin());
  }

  std::string_view parameter_named(const Item& quoted) const {
    return body_.parameters[position_of(quoted, body_.parameters, &Parameter::name)].name;
  }

  Chunking read_chunking(std::span<const Item> fields) const {
    return {to_integer(builder_, fields[2]), fields.size() > 3 ? to_integer(builder_, fields[3]) : 1};
  }

  void read_scanned(std::span<const Item> fields) {
    slice_names_.push_back(parameter_named(fields[0]));
    scanned_.push_back(cut_into_chunks(builder_, to_tensor(builder_, fields[1]), read_chunking(fields)));
  }

  void read_full(std::span<const Item> fields) { full_.push_back({parameter_named(fields[0]), fields[1]}); }

  void read_state(std::span<const Item> fields) {
    state_names_.push_back(parameter_named(fields[0]));
    initial_.push_back(to_tensor(builder_, fields[1]));
    yielded_.push_back(position_of(fields[2], body_.results));
  }

  void read_output(std::span<const Item> fields) {
    const std::size_t result = position_of(fields[0], body_.results);
    const std::string& mode = to_text(fields[1]);
    if (mode != "full" && mode != "last") fail(Fault::invalid_model, "an output is 'full' or 'last', not '{}'", mode);
    const auto position = static_cast<std::size_t>(std::ranges::find(yielded_, result) - yielded_.begin());
    if (mode == "last" && position < state_count_) {
      outputs_.push_back({position});
      return;
    }
    outputs_.push_back({yielded_.size(), mode == "full" ? std::optional(read_chunking(fields)) : std::nullopt});
    yielded_.push_back(result);
  }

  Values iterate(const Values& state, const Values& slices) {
    Arguments arguments = full_;
    for (std::size_t i = 0; i < state.size(); ++i) arguments.push_back({state_names_[i], state[i]});
    for (std::size_t i = 0; i < slices.size(); ++i) arguments.push_back({slice_names_[i], slices[i]});
    const std::vector<Item> results = call_.context.expand(body_, std::move(arguments), Generic::none);
    Values yielded;
    for (const std::size_t result : yielded_) yielded.push_back(to_tensor(builder_, results[result]));
    return yielded;
  }

  Call& call_;
  Builder& builder_;
  const Fragment& body_;
  Arguments full_;
  std::vector<std::string_view> state_names_, slice_names_;
  Values initial_, scanned_;
  std::vector<std::size_t> yielded_;  // The body's results that the loop carries, then those that it stacks.
  std::size_t state_count_ = 0;
  std::vector<Output> outputs_;
};

Item scan(Call& call) { return Scan(call).run(); }

// Cuts the last axis into `count` equal parts.
Values split_gates(Builder& builder, Value x, std::int64_t count) {
  const std::int64_t width = builder.shape(x)[builder.axis(x, -1)];
  if (width % count != 0) fail(Fault::invalid_model, "cannot split {} sums among {} gates", width, count);
  Values gates;
  for (std::int64_t i = 0; i < count; ++i) gates.push_back(builder.slice(x, -1, i * (width / count), width / count));
  return gates;
}

// The gates come in ONNX's order.
Values step_lstm(Builder& builder, Value sums, Value cell) {
  const Values gates = split_gates(builder, sums, 4);
  const graph::LstmState next = graph::lstm_update(
      builder, {.input = gates[0], .forget = gates[2], .candidate = gates[3], .output = gates[1]}, cell);
  return {next.hidden, next.cell};
}

Value step_gru(Builder& builder, Value input_sums, Value recurrent_sums, Value hidden) {
  const Values x = split_gates(builder, input_sums, 3), r = split_gates(builder, recurrent_sums, 3);
  const graph::GruGates gates{builder.apply(Function::add, x[0], r[0]), builder.apply(Function::add, x[1], r[1]), x[2],
                              [&](Value reset) { return builder.apply(Function::multiply, reset, r[2]); }};
  return graph::gru_update(builder, gates, hidden);
}

Item lstm_epilogue(Call& call) { return step_lstm(call.builder, call.real("preact"), call.real("c_prev")); }
Item gru_epilogue(Call& call) { return step_gru(call.builder, call.real("xh"), call.real("rh"), call.real("h_prev")); }

// A fused layer over x of [batch, time, width]. Its states are [batch, 1, hidden], like a chunk of its result.
class Sequence {
 public:
  explicit Sequence(Call& call) : call_(call), builder_(call.builder), chunking_{1, call.integer("chunk")} {
    if (chunking_.chunk != 1 && chunking_.chunk != -1) fail(Fault::invalid_model, "'chunk' is 1 or -1");
    if (call.logical("has_bias", false)) biases_ = split_gates(builder_, builder_.reshape(call.real("b"), {-1}), 2);
  }

  // `step` takes the input's sums, the recurrent sums and the states, and gives the next states, the hidden one first.
  template <class Step>
  Item run(std::initializer_list<std::string_view> state_names, const Step& step) {
    const Value x = call_.real("x");
    const Value sums = biased(call_.logical("projected", false) ? x : builder_.matmul(x, call_.real("w"), true), 0);
    const Value chunks = cut_into_chunks(builder_, sums, chunking_);
    Values initial;
    for (const std::string_view name : state_names) {
      initial.push_back(builder_.reshape(call_.real(name), {builder_.shape(sums)[0], 1, call_.integer("hidden")}));
    }
    const Value weights = call_.real("r");
    Values results = repeat_keeping_state(call_, initial, {chunks}, [&](const Values& states, const Values& slices) {
      Values next = step(slices[0], biased(builder_.matmul(states[0], weights, true), 1), states);
      next.push_back(next[0]);
      return next;
    });
    results.back() = join_chunks(builder_, results.back(), chunking_);
    std::rotate(results.begin(), results.end() - 1, results.end());
    return results;
  }

 private:
  Value biased(Value sums, std::size_t which) {
    return biases_.empty() ? sums : builder_.apply(Function::add, sums, biases_[which]);
  }

  Call& call_;
  Builder& builder_;
  Chunking chunking_;
  Values biases_;  // The input's, then the recurrent one.
};

Item gru_seq(Call& call) {
  return Sequence(call).run({"initial_h"}, [&](Value input_sums, Value recurrent_sums, const Values& states) {
    return Values{step_gru(call.builder, input_sums, recurrent_sums, states[0])};
  });
}

Item lstm_seq(Call& call) {
  return Sequence(call).run(
      {"initial_h", "initial_c"}, [&](Value input_sums, Value recurrent_sums, const Values& states) {
        return step_lstm(call.builder, call.builder.apply(Function::add, input_sums, recurrent_sums), states[1]);
      });
}

constexpr Operation tract_recurrent_table[] = {
    {"tract_core_scan", "body scan full state output skip reset_every_turn external_state", scan},
    {"tract_core_lstm_epilogue", "preact c_prev hidden", lstm_epilogue},
    {"tract_core_gru_epilogue", "xh rh h_prev hidden", gru_epilogue},
    {"tract_core_gru_seq", "x w r b initial_h hidden chunk has_bias reset_every_turn emit_y projected", gru_seq},
    {"tract_core_lstm_seq", "x w r b initial_h initial_c hidden chunk has_bias reset_every_turn emit_y projected",
     lstm_seq},
};

}  // namespace

Operations tract_recurrent_operations() { return tract_recurrent_table; }

}  // namespace jink::nnef
