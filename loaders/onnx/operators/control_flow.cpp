// If, Scan and Loop.
#include <algorithm>

#include "loaders/onnx/needs.hpp"
#include "loaders/onnx/operators/sequence.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

// A Loop this short is unrolled, which lets its shapes and slices depend on the iteration.
constexpr std::int64_t longest_unrolled = 8;

Operands part(const Operands& operands, std::size_t first, std::size_t end) {
  return {operands.begin() + static_cast<std::ptrdiff_t>(first), operands.begin() + static_cast<std::ptrdiff_t>(end)};
}

Operands joined(Operands first, const Operands& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The values, with the element types of the operands that they stand for.
Operands standing_for(const Operands& originals, const graph::Values& values) {
  Operands operands;
  for (std::size_t i = 0; i < values.size(); ++i) {
    operands.push_back(originals[i].sibling(values[i]).tagged(originals[i].tag()));
  }
  return operands;
}

// Builder::repeat, on operands.
template <class Body>
Operands repeat(Call& call, const Extent& count, const Operands& carried, const Operands& scanned, const Body& body) {
  Operands results;
  const auto adapter = [&](const graph::Values& state, const graph::Values& slices) {
    results = body(standing_for(carried, state), standing_for(scanned, slices));
    return values_of(results);
  };
  const graph::Values values = call.builder().repeat(count, values_of(carried), values_of(scanned), adapter);
  return standing_for(results, values);
}

std::optional<bool> known_truth(const Operand& condition) {
  const Tensor* known = condition.reshape({}).find_constant();
  return known ? std::optional(known->to_ints().front() != 0) : std::nullopt;
}

Results if_operator(Call& call) {
  const Graph* const branches[] = {&call.subgraph("then_branch"), &call.subgraph("else_branch")};
  const Operand condition = call.input(0);
  const auto run = [&](const Graph* branch) { return call.run_on_items(*branch, {}, branch->outputs); };
  if (const std::optional<bool> truth = known_truth(condition)) return run(branches[*truth ? 0 : 1]);

  std::vector<Items> outcomes;  // Of the branches that are valid.
  const auto side = [&](const Graph* branch) {
    return [&, branch] {
      outcomes.push_back(run(branch));
      if (!have_same_form(outcomes.front(), outcomes.back())) {
        call.known_input(0, "the condition, as the branches give different kinds of thing,");
      }
      return values_of(tensors_in(outcomes.back()));
    };
  };
  const graph::Values chosen = call.builder().branch(condition, side(branches[0]), side(branches[1]));
  return items_like(outcomes.front(), standing_for(tensors_in(outcomes.front()), chosen));
}

Ints read_per_tensor(Call& call, std::string_view name, std::size_t count) {
  const Ints values = call.integers(name, Ints(count));
  if (values.size() != count) invalid("{} must have {} entries, but has {}", name, count, values.size());
  return values;
}

Operands scan_sequences(Call& call, const Operands& inputs, std::string_view directions_name) {
  const Graph& body = call.subgraph("body");
  const auto scans = static_cast<std::size_t>(checked_size(call.integer("num_scan_inputs"), "num_scan_inputs"));
  if (scans > inputs.size() || body.outputs.size() < inputs.size() - scans) invalid("num_scan_inputs does not fit");
  const std::size_t states = inputs.size() - scans;
  const Ints axes = read_per_tensor(call, "scan_input_axes", scans);
  const Ints directions = read_per_tensor(call, directions_name, scans);
  const Ints output_axes = read_per_tensor(call, "scan_output_axes", body.outputs.size() - states);
  const Ints output_directions = read_per_tensor(call, "scan_output_directions", output_axes.size());

  Operands scanned = part(inputs, states, inputs.size());
  for (std::size_t i = 0; i < scans; ++i) {
    const Operand sequence = scanned[i].move_axis(axes[i], 0);
    scanned[i] = (directions[i] != 0 ? sequence.reverse(0) : sequence).tagged(scanned[i].tag());
  }
  Operands results =
      repeat(call, scanned[0].extent(0), part(inputs, 0, states), scanned,
             [&](const Operands& state, const Operands& now) { return call.run(body, joined(state, now)); });
  for (std::size_t i = 0; i < output_axes.size(); ++i) {
    Operand& result = results[states + i];
    result = (output_directions[i] != 0 ? result.reverse(0) : result).move_axis(0, output_axes[i]).tagged(result.tag());
  }
  return results;
}

// Stacks the results of several runs, output by output.
Operands stack_runs(const std::vector<Operands>& runs) {
  Operands stacked;
  for (std::size_t i = 0; i < runs.front().size(); ++i) {
    Operands layers;
    for (const Operands& run : runs) layers.push_back(run[i]);
    stacked.push_back(stack(layers, 0).tagged(layers[0].tag()));
  }
  return stacked;
}

// In opset 8 every tensor has a batch axis in front, and input 0 holds sequence lengths.
Results scan(Call& call) {
  if (call.opset() >= 9) return scan_sequences(call, call.inputs(), "scan_input_directions");
  std::vector<Operands> runs;
  for (std::int64_t row = 0; row < checked_size(call.input(1).extent(0), "the batch size"); ++row) {
    Operands inputs = call.inputs(1);
    for (Operand& input : inputs) input = input.at(0, row).tagged(input.tag());
    runs.push_back(scan_sequences(call, inputs, "directions"));
  }
  return stack_runs(runs);
}

// The body of a Loop takes (iteration, condition, carried...) and gives (condition, carried..., emitted...).
class Loop {
 public:
  explicit Loop(Call& call) : call_(call), body_(call.subgraph("body")), initial_(call.inputs(2)) {
    if (body_.inputs.size() != initial_.size() + 2 || body_.outputs.size() < initial_.size() + 1) {
      invalid("its body does not carry {} values", initial_.size());
    }
  }

  Operands import() {
    const std::optional<Operand> condition = call_.optional_input(1);
    const std::optional<Extent> most = trip_count();
    if (!condition && !most) invalid("it has neither a trip count nor a condition");
    if (const std::optional<Extent> count = condition ? count_trips(*condition, most) : most) return run(*count);
    return run_while(*condition, most);
  }

 private:
  // Nothing where there is none, which exporters also write as a huge number beside a condition.
  std::optional<Extent> trip_count() const {
    const std::optional<Operand> given = call_.optional_input(0);
    if (!given) return std::nullopt;
    const Extent count = call_.builder().new_length(maximum(*given, 0), "the trip count");
    const bool is_endless = call_.optional_input(1) && count.least() > call_.builder().limits().repeat_count;
    return is_endless ? std::nullopt : std::optional(count);
  }

  Operand iteration(std::int64_t i) const { return call_.constant(Tensor::from_ints({}, Ints{i})); }

  Operands step(const Operand& trip, const Operands& state, const Names& wanted) {
    return call_.run(body_, joined({trip, call_.constant(Tensor::scalar(Type::boolean, 1))}, state), wanted);
  }

  // Whether the body hands a carried value on as it is.
  bool passes_on(std::size_t carried) const {
    std::string_view name = body_.outputs[carried + 1];
    if (const auto found = body_.producers.find(name); found != body_.producers.end()) {
      const Node& node = body_.nodes[found->second];
      if (node.op.domain.empty() && node.op.name == "Identity" && node.inputs.size() == 1) name = node.inputs[0];
    }
    return name == body_.inputs[carried + 2];
  }

  // Gives the carried values and then the emitted ones. Weights and shapes that are only handed on stay constants.
  Operands step(const Operand& trip, Operands state) {
    for (std::size_t i = 0; i < state.size(); ++i) {
      if (passes_on(i)) state[i] = initial_[i];
    }
    return step(trip, state, {body_.outputs.begin() + 1, body_.outputs.end()});
  }

  struct Counters {
    Names outputs;                     // The condition's, and then theirs.
    std::vector<std::size_t> carried;  // Their positions.
    bool reads_iteration = false;
  };

  // The carried values that the condition depends on, in this trip or through later ones.
  Counters find_counters() const {
    Counters counters{.outputs = {body_.outputs[0]}};
    for (std::size_t known = 0; known != counters.outputs.size();) {
      known = counters.outputs.size();
      const Needs needs = find_needs(body_, counters.outputs);
      counters.reads_iteration = needs.tensors.contains(body_.inputs[0]);
      for (std::size_t i = 0; i < initial_.size(); ++i) {
        if (!needs.tensors.contains(body_.inputs[i + 2]) || std::ranges::count(counters.carried, i) > 0) continue;
        counters.carried.push_back(i);
        counters.outputs.push_back(body_.outputs[i + 1]);
      }
    }
    return counters;
  }

  // Folds the condition trip by trip. Gives nothing if it is not a constant.
  std::optional<Extent> count_trips(Operand condition, const std::optional<Extent>& most) {
    const Counters counters = find_counters();
    const bool invariant = counters.carried.empty() && !counters.reads_iteration;
    Operands state = initial_;
    for (std::int64_t trip = 0;; ++trip) {
      if (most && *most == trip) return trip;
      const std::optional<bool> truth = known_truth(condition);
      if (!truth) return std::nullopt;
      if (!*truth) return minimum(trip, most.value_or(trip));
      if (invariant && trip > 0) return most;
      const Operands results = step(iteration(trip), state, counters.outputs);
      condition = results[0];
      for (std::size_t i = 0; i < counters.carried.size(); ++i) state[counters.carried[i]] = results[i + 1];
    }
  }

  Operands run(const Extent& count) {
    if (count.is_fixed() && count <= longest_unrolled) return unroll(count);
    return repeat(call_, count, initial_, {iota(call_.builder(), count)},
                  [&](const Operands& state, const Operands& now) { return step(now[0], state); });
  }

  Operands unroll(std::int64_t count) {
    Operands state = initial_;
    std::vector<Operands> emitted;
    // Even a loop with no trips takes one, to learn the shapes of what it would emit.
    for (std::int64_t trip = 0; trip < std::max<std::int64_t>(count, 1); ++trip) {
      const Operands results = step(iteration(trip), state);
      if (trip < count) state = part(results, 0, state.size());
      emitted.push_back(part(results, state.size(), results.size()));
    }
    for (const Operand& stacked : stack_runs(emitted))
      state.push_back(stacked.slice(0, 0, count).tagged(stacked.tag()));
    return state;
  }

  Operands run_while(const Operand& condition, const std::optional<Extent>& most) {
    const Operands carried = joined({condition.reshape({})}, initial_);
    Operands results;
    const auto body = [&](const graph::Values& values, const graph::Values& now) {
      const Operands state = standing_for(carried, values);
      results = step(call_.operand(now[0]), part(state, 1, state.size()), body_.outputs);
      results[0] = results[0].reshape({});
      return values_of(results);
    };
    const graph::Values values = call_.builder().repeat_while(most, values_of(carried), body);
    return part(standing_for(results, values), 1, values.size());
  }

  Call& call_;
  const Graph& body_;
  Operands initial_;
};

Results loop(Call& call) {
  const auto is_tensor = [](const Item& item) { return std::holds_alternative<Operand>(item); };
  if (std::ranges::all_of(call.items(2), is_tensor)) return Loop(call).import();
  return unroll_loop_with_sequences(call);
}

constexpr Operator control_flow_table[] = {
    {"If", 1, if_operator, "Where the run decides, the branches' outputs must agree in rank."},
    {"Loop", 1, loop, "The values that it carries must keep their shapes, unless it makes at most 8 trips."},
    {"Scan", 8, scan, "In opset 8, without `sequence_lens`."},
};

}  // namespace

Family control_flow_operators() { return control_flow_table; }

}  // namespace jink::onnx
