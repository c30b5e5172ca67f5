// The builder's core: values, nodes, folding and the scopes of repeats.
#include "engine/cook/graph/builder.hpp"

#include <algorithm>

#include "engine/cook/graph/builder_state.hpp"
#include "engine/cook/graph/op_extents.hpp"
#include "engine/cook/graph/shortcuts.hpp"
#include "engine/cook/graph/trim.hpp"

namespace jink::graph {
namespace {

[[noreturn]] void fail_on_nodes(const Limits& limits) {
  fail(Limit::nodes, "the graph has more nodes than the limit of {}", limits.nodes);
}

bool is_empty(const ValueInfo& value) { return std::ranges::count(value.shape, Extent(0)) > 0; }

// Whether a Dequantize of constants takes less room than its result, as weights do.
bool is_compact(Arguments inputs) {
  const std::int64_t count = element_count(inputs[0]->shape);
  return size_of(inputs[0]->type) == 1 && inputs[0]->shape.size() > 1 && element_count(inputs[1]->shape) < count;
}

}  // namespace

Value Builder::State::add_value(ValueInfo info, Origin origin) {
  // Folded nodes leave only values, and are bounded here.
  if (std::ssize(values) / 8 > limits.nodes) fail_on_nodes(limits);
  values.push_back(std::move(info));
  origins.push_back(origin);
  return static_cast<Value>(values.size() - 1);
}

// The innermost scope that one of the values belongs to.
std::size_t Builder::State::scope_of(const Values& arguments) const {
  std::size_t scope = 0;
  for (const Value argument : arguments) {
    const std::size_t own = origins.at(index_of(argument)).scope;
    if (!scopes[own].open) fail(Fault::invalid_model, "a value of a loop's body is used outside the loop");
    scope = std::max(scope, own);
  }
  return scope;
}

void Builder::State::open_scope(const RepeatBegin& begin) {
  const std::int64_t outer = scopes[open_scopes.back()].iterations;
  if (std::ssize(open_scopes) > limits.nesting) {
    fail(Limit::nesting, "loops are nested deeper than the limit of {}", limits.nesting);
  }
  if (begin.count.most() > limits.repeat_count / outer) {
    Error error(Limit::repeat_count,
                fmt::format("a loop of {} iterations passes the limit of {} in all", begin.count, limits.repeat_count));
    error.remedies = remedies_to_fix(begin.count);
    throw std::move(error);
  }
  open_scopes.push_back(scopes.size());
  scopes.push_back({{}, outer * begin.count.most()});
}

void Builder::State::close_scope(const RepeatEnd& end, const Values& results) {
  if (open_scopes.size() == 1) fail(Fault::invalid_model, "a repeat ends that has not begun");
  Scope& body = scopes[open_scopes.back()];
  const Node& first = nodes[body.nodes.front()];
  if (first.op != Op{RepeatBegin{end.count, end.carried, end.exit}})
    fail(Fault::invalid_model, "a repeat's ends differ");
  for (int i = 0; i < end.carried; ++i) {
    const ValueInfo &before = at(first.inputs[i]), &after = at(results[i]);
    if (before.type == after.type && before.shape == after.shape) continue;
    fail(Fault::unsupported, "a loop carries a value that changes from {} {} to {} {}", name_of(before.type),
         to_string(before.shape), name_of(after.type), to_string(after.shape));
  }
  body.open = false;
  open_scopes.pop_back();
  std::vector<std::size_t>& outer = scopes[open_scopes.back()].nodes;
  outer.insert(outer.end(), body.nodes.begin(), body.nodes.end());
  body.nodes = {};
}

// A node goes to the outermost scope that has its inputs, so a loop never repeats what does not change.
Values Builder::State::add_node(Op op, Values arguments, std::vector<ValueInfo> results) {
  if (std::ssize(nodes) >= limits.nodes) fail_on_nodes(limits);
  std::size_t scope = scope_of(arguments);
  for_each_extent(op, [&](const Extent& extent) {
    for (const Length& length : lengths_in(extent)) {
      const std::size_t own = length_scopes[length.index];
      if (!scopes[own].open) fail(Fault::unsupported, "a loop gives a value whose shape changes from pass to pass");
      scope = std::max(scope, own);
    }
  });
  const auto* begin = std::get_if<RepeatBegin>(&op);
  const auto* end = std::get_if<RepeatEnd>(&op);
  if (begin) open_scope(*begin);
  if (end) close_scope(*end, arguments);
  if (begin || end || std::holds_alternative<Random>(op)) scope = open_scopes.back();

  if (const Length* length = defined_length(op)) length_scopes[length->index] = scope;

  Origin origin{.node = nodes.size(), .scope = scope};
  for (const Value argument : arguments) {
    const std::size_t input = origins[index_of(argument)].input;
    if (input != none && (origin.input == none || is_float(at(inputs[origin.input].value).type))) origin.input = input;
  }
  Values outputs;
  for (ValueInfo& result : results) outputs.push_back(add_value(std::move(result), origin));
  scopes[scope].nodes.push_back(nodes.size());
  nodes.push_back({std::move(op), std::move(arguments), outputs, name});
  return outputs;
}

// The inputs of the Dequantize that gives the value, if they are constants.
const Values* Builder::State::quantized_parts(Value value) const {
  const std::size_t node = origins[index_of(value)].node;
  if (node == none || !std::holds_alternative<Dequantize>(nodes[node].op)) return nullptr;
  const Values& parts = nodes[node].inputs;
  return std::ranges::all_of(parts, [&](Value part) { return at(part).constant.has_value(); }) ? &parts : nullptr;
}

std::optional<std::vector<Tensor>> Builder::State::fold(const Op& op, Arguments arguments,
                                                        std::span<const ValueInfo> results) {
  if (arguments.empty() || !std::ranges::all_of(arguments, [](auto* each) { return each->constant.has_value(); })) {
    return std::nullopt;
  }
  if (std::holds_alternative<Reshape>(op) && is_fixed(op))
    return {{arguments[0]->constant->reshaped(results[0].shape)}};
  if (std::holds_alternative<Dequantize>(op) && is_compact(arguments)) return std::nullopt;
  if (!budget.spend(op, arguments, results)) return std::nullopt;
  return cache->fold(op, arguments, results);
}

std::pair<std::set<std::size_t>, std::vector<std::string>> Builder::State::ancestry(Value value) const {
  std::set<std::size_t> ancestors;
  std::set<Value> leaves;
  for (Values pending{value}; !pending.empty();) {
    const Value next = pending.back();
    pending.pop_back();
    const std::size_t node = origins[index_of(next)].node;
    if (node == none) {
      leaves.insert(next);
    } else if (ancestors.insert(node).second) {
      pending.insert(pending.end(), nodes[node].inputs.begin(), nodes[node].inputs.end());
    }
  }
  std::vector<std::string> names;
  for (const Port& input : inputs) {
    if (leaves.contains(input.value)) names.push_back(input.name);
  }
  return {std::move(ancestors), std::move(names)};
}

Tensor Builder::State::compute(Value value, std::string_view what) {
  const auto [ancestors, names] = ancestry(value);
  if (!names.empty()) {
    std::string flags;
    for (const std::string& input : names) flags += fmt::format(" --freeze {}=VALUE", input);
    Error error(Fault::unsupported, fmt::format("{} must be known while cooking, and depends on the model's inputs; if "
                                                "they never change, cook with{}",
                                                what, flags));
    error.inputs_to_freeze = names;
    throw std::move(error);
  }

  std::unordered_map<Value, ValueInfo> known;
  for (const std::size_t index : ancestors) {
    const Node& node = nodes[index];
    for_each_extent(node.op, [](const Extent& extent) {
      if (!extent.is_fixed()) extent.refuse();
    });
    if (node.inputs.empty() || std::holds_alternative<RepeatBegin>(node.op) ||
        std::holds_alternative<RepeatEnd>(node.op)) {
      fail(Fault::unsupported, "{} must be known while cooking, and depends on a random draw or a loop", what);
    }
    std::vector<const ValueInfo*> arguments;
    for (const Value input : node.inputs) arguments.push_back(at(input).constant ? &at(input) : &known.at(input));
    std::vector<ValueInfo> results;
    for (const Value output : node.outputs) results.push_back(at(output));
    if (!budget.spend(node.op, arguments, results)) {
      fail(Limit::fold_bytes, "computing {} while cooking passes the limit of {} folded bytes", what,
           limits.fold_bytes);
    }
    const std::vector<Tensor> tensors = cache->fold(node.op, arguments, results);
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      known[node.outputs[i]] = {tensors[i].type(), tensors[i].shape(), tensors[i]};
    }
  }
  return *known.at(value).constant;
}

Builder::Builder(const Limits& limits, std::shared_ptr<FoldCache> cache, LengthOptions length_options)
    : state_(
          new State{limits, FoldBudget(limits.fold_bytes), cache ? std::move(cache) : std::make_shared<FoldCache>()}) {
  state_->length_options = std::move(length_options);
}

Builder::~Builder() = default;

const Limits& Builder::limits() const { return state_->limits; }

void Builder::set_name(std::string name) { state_->name = std::move(name); }

void Builder::note(std::string text) {
  if (std::ranges::count(state_->notes, text) == 0) state_->notes.push_back(std::move(text));
}

Value Builder::input(std::string name, Type type, Shape shape) {
  check_size(type, shape, limits());
  const Value value = state_->add_value({type, std::move(shape)}, {.input = state_->inputs.size()});
  state_->inputs.push_back({std::move(name), value});
  return value;
}

Value Builder::constant(Tensor tensor) {
  check_size(tensor.type(), tensor.shape(), limits());
  state_->budget.credit(tensor);
  return state_->add_constant(std::move(tensor));
}

Value Builder::scalar(Type type, double value) { return constant(Tensor::scalar(type, value)); }

Graph Builder::finish(std::vector<Port> outputs) {
  if (state_->open_scopes.size() > 1) fail(Fault::invalid_model, "a repeat has no end");
  for (const Port& output : outputs) state_->scope_of({output.value});
  Graph graph{{state_->values.begin(), state_->values.end()}, {}, state_->inputs, std::move(outputs)};
  graph.notes = state_->notes;
  graph.lengths = state_->lengths;
  graph.conditions = state_->conditions;
  graph.nodes.reserve(state_->nodes.size());
  for (const std::size_t node : state_->scopes[0].nodes) graph.nodes.push_back(state_->nodes[node]);
  trim(graph);
  return graph;
}

const Shape& Builder::shape(Value value) const { return state_->at(value).shape; }
Type Builder::type(Value value) const { return state_->at(value).type; }
int Builder::rank(Value value) const { return static_cast<int>(shape(value).size()); }

int Builder::axis(Value value, std::int64_t axis) const {
  const int count = rank(value);
  if (axis < -count || axis >= count) {
    fail(Fault::invalid_model, "the shape {} has no axis {}", to_string(shape(value)), axis);
  }
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

bool Builder::depends_on_inputs(Value value) const { return state_->origins.at(index_of(value)).input != State::none; }

const Tensor* Builder::find_constant(Value value) const {
  const std::optional<Tensor>& constant = state_->at(value).constant;
  return constant ? &*constant : nullptr;
}

const Tensor& Builder::require_constant(Value value, std::string_view what) {
  if (const Tensor* constant = find_constant(value)) return *constant;
  if (!state_->required.contains(value)) state_->required.emplace(value, state_->compute(value, what));
  return state_->required.at(value);
}

Values Builder::add(Op op, Values inputs) {
  std::vector<const ValueInfo*> arguments;
  arguments.reserve(inputs.size());
  for (const Value input : inputs) arguments.push_back(&state_->at(input));
  std::vector<ValueInfo> results = infer(op, arguments);
  for (const ValueInfo& result : results) check_size(result.type, result.shape, limits());

  if (std::holds_alternative<RepeatBegin>(op) || std::holds_alternative<RepeatEnd>(op)) {
    if (std::ranges::any_of(results, is_empty)) fail(Fault::invalid_model, "a repeat cannot hold an empty tensor");
    return state_->add_node(std::move(op), std::move(inputs), std::move(results));
  }

  Values outputs;
  if (std::ranges::all_of(results, is_empty)) {
    for (const ValueInfo& each : results) outputs.push_back(state_->add_constant({each.type, each.shape, nullptr}));
    return outputs;
  }
  if (std::ranges::any_of(arguments, [](const ValueInfo* argument) { return is_empty(*argument); })) {
    return {without_empty_inputs(*this, op, inputs, results[0])};
  }
  if (auto tensors = state_->fold(op, arguments, results)) {
    for (Tensor& tensor : *tensors) outputs.push_back(state_->add_constant(std::move(tensor)));
    return outputs;
  }
  if (!state_->varying_elements.empty()) {
    if (const std::optional<Value> known = fold_lengths(*this, op, inputs, results[0])) return {*known};
  }
  if (const Values* parts = inputs.size() == 1 && is_fixed(op) ? state_->quantized_parts(inputs[0]) : nullptr) {
    if (const std::optional<Value> rearranged = rearrange_quantized(*this, op, *parts)) return {*rearranged};
  }
  return state_->add_node(std::move(op), std::move(inputs), std::move(results));
}

Value Builder::random(Distribution distribution, Shape shape) {
  return add(Random{distribution, std::move(shape), state_->draws++}, {})[0];
}

}  // namespace jink::graph
