#include "engine/cook/optimize/rewriter.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <iterator>
#include <string>
#include <utility>

#include "engine/cook/graph/error.hpp"
#include "engine/cook/graph/infer.hpp"
#include "engine/cook/graph/op_extents.hpp"
#include "engine/cook/graph/trim.hpp"
#include "engine/cook/optimize/rounding.hpp"

namespace jink::optimize {
namespace {

// Rules are no longer offered what they add, past this depth or once they have added this many nodes for each.
constexpr int max_generations = 32;
constexpr std::size_t added_per_node = 6;

}  // namespace

std::int64_t typical(const Extent& extent) {
  if (extent.is_fixed()) return extent;
  const Extent size = substitute(extent, [](const Length& length) {
    const double product = std::max(static_cast<double>(length.least), 1.0) * static_cast<double>(length.most);
    return Extent(std::clamp<std::int64_t>(std::llround(std::sqrt(product)), length.least, length.most));
  });
  return std::max<std::int64_t>(size, 1);
}

Rewriter::Rewriter(Graph graph, const Limits& limits)
    : limits_(limits),
      budget_(limits.fold_bytes),
      inputs_(std::move(graph.inputs)),
      outputs_(std::move(graph.outputs)),
      states_(std::move(graph.states)),
      lengths_(std::move(graph.lengths)),
      conditions_(std::move(graph.conditions)) {
  for (ValueInfo& info : graph.values) {
    if (info.constant) budget_.credit(*info.constant);
    new_value(std::move(info));
  }

  std::vector<std::size_t> open_repeats;
  for (Node& node : graph.nodes) {
    const std::size_t index = entries_.size();
    for (Value output : node.outputs) values_[index_of(output)].producer = index;
    Entry& entry = entries_.emplace_back(Entry{std::move(node), open_repeats.empty() ? none : open_repeats.back()});
    if (std::holds_alternative<RepeatBegin>(entry.node.op)) open_repeats.push_back(index);
    if (std::holds_alternative<RepeatEnd>(entry.node.op)) {
      entry.begin = open_repeats.back();
      open_repeats.pop_back();
    }
    order_.push_back(index);
  }
  for (const Port& output : outputs_) count_uses(output.value, 1);
  // Extents may mention a length that nothing reads as data. graph() drops those that none does.
  for (const Entry& entry : entries_) {
    if (defined_length(entry.node.op)) count_uses(entry.node.outputs[0], 1);
  }
  std::erase_if(order_, [&](std::size_t entry) { return entries_[entry].uses == 0; });
}

Graph Rewriter::graph() const {
  Graph result{
      .inputs = inputs_, .outputs = outputs_, .states = states_, .lengths = lengths_, .conditions = conditions_};
  std::vector<std::optional<Value>> renamed(values_.size());
  const auto keep = [&](Value& value) {
    std::optional<Value>& name = renamed[index_of(value)];
    if (!name) {
      name = static_cast<Value>(result.values.size());
      result.values.push_back(at(value).info);
    }
    value = *name;
  };
  for (Port& input : result.inputs) keep(input.value);
  result.nodes.reserve(order_.size());
  for (std::size_t entry : order_) {
    Node& node = result.nodes.emplace_back(entries_[entry].node);
    std::ranges::for_each(node.inputs, keep);
    std::ranges::for_each(node.outputs, keep);
  }
  for (Port& output : result.outputs) keep(output.value);
  if (!lengths_.empty()) trim(result);
  return result;
}

Graph Rewriter::renumber() {
  Graph result = graph();
  Rewriter fresh(result, limits_);
  fresh.budget_ = budget_;
  *this = std::move(fresh);
  return result;
}

std::vector<const Node*> Rewriter::nodes() const {
  std::vector<const Node*> result;
  result.reserve(order_.size());
  for (std::size_t entry : order_) result.push_back(&entries_[entry].node);
  return result;
}

void Rewriter::update_sensitivities() {
  if (std::exchange(changes_judged_, changes_) == changes_) return;
  const std::vector<Sensitivity> found = find_sensitivities(*this);
  for (std::size_t entry : order_) {
    const Values& results = entries_[entry].node.outputs;
    if (!results.empty()) entries_[entry].sensitivity = found[index_of(results[0])];
  }
}

void Rewriter::sweep(const Rule& rule) {
  update_sensitivities();
  std::vector<std::size_t> pending(order_.rbegin(), order_.rend());
  const std::size_t crowded = entries_.size() + added_per_node * (order_.size() + max_generations);
  order_.clear();
  while (!pending.empty()) {
    const std::size_t entry = pending.back();
    pending.pop_back();
    if (entries_[entry].uses == 0) continue;
    const std::size_t first_added = entries_.size();
    visit(entry, rule);
    for (std::size_t added = entries_.size(); added-- > first_added;) {
      if (added > crowded) entries_[added].generation = max_generations;
      pending.push_back(added);
    }
  }
  if (std::exchange(changes_tidied_, changes_) == changes_) return;

  std::erase_if(order_, [&](std::size_t entry) { return entries_[entry].uses == 0; });
  for (Port& output : outputs_) output.value = resolve(output.value);
  for (Slot& slot : values_) {
    if (slot.uses == 0) slot.info.constant.reset();
  }
}

void Rewriter::sweep_loops(LoopRule rule) {
  loop_rule_ = rule;
  sweep([](Rewriter&, const Node&) { return Rewrite{}; });
  loop_rule_ = nullptr;
}

void Rewriter::visit(std::size_t entry, const Rule& rule) {
  visited_ = entry;
  Entry& visited = entries_[entry];
  Node& node = visited.node;
  const bool had_only_constants = are_constants(node.inputs);
  for (Value& input : node.inputs) input = resolve(input);
  order_.push_back(entry);
  visited.position = order_.size();

  if (std::holds_alternative<RepeatBegin>(node.op) || std::holds_alternative<RepeatEnd>(node.op)) {
    drop_unused_sequences(node);
    if (loop_rule_ != nullptr && std::holds_alternative<RepeatBegin>(node.op)) {
      std::size_t end = entry;
      while (entries_[end].begin != entry) ++end;
      try {
        loop_rule_(*this, node, entries_[end].node);
      } catch (const NeedsFixedSize&) {  // NOLINT(bugprone-empty-catch): as below.
      }
    }
  } else if (!had_only_constants && !defined_length(node.op) && node.outputs.size() == 1 &&
             are_constants(node.inputs)) {
    replace(node.outputs[0], add(node.op, node.inputs));
  } else if (visited.generation < max_generations) {
    try {
      const Rewrite rewrite = rule(*this, node);
      // Equal extents may have different forms, and the readers were checked against the old ones.
      const auto keeps_forms = [&] { return shape(*rewrite).is_fixed() || shape(*rewrite) == shape(node.outputs[0]); };
      if (rewrite && keeps_forms()) replace(node.outputs[0], *rewrite);
    } catch (const NeedsFixedSize&) {  // NOLINT(bugprone-empty-catch): the rule does not hold at every length.
    }
  }
  visited.generation = 0;
}

bool Rewriter::are_constants(const Values& values) const {
  return std::ranges::all_of(values, [&](Value value) { return find_constant(value) != nullptr; });
}

// A sequence that a repeat scans or emits goes in and comes out at the same place.
void Rewriter::drop_unused_sequences(Node& node) {
  const auto* begin = std::get_if<RepeatBegin>(&node.op);
  const int carried = begin ? begin->carried : std::get<RepeatEnd>(node.op).carried;
  for (auto index = std::ssize(node.outputs); index-- > carried;) {
    if (uses(node.outputs[index]) > 0) continue;
    count_uses(node.inputs[index], -1);
    node.inputs.erase(node.inputs.begin() + index);
    node.outputs.erase(node.outputs.begin() + index);
    ++changes_;
  }
}

const Tensor* Rewriter::find_constant(Value value) const {
  const std::optional<Tensor>& tensor = at(value).info.constant;
  return tensor ? &*tensor : nullptr;
}

int Rewriter::uses_of_data(const Tensor& constant) const {
  const auto found = data_uses_.find(constant.bytes().data());
  return found == data_uses_.end() ? 0 : found->second;
}

const Node* Rewriter::producer(Value value) const {
  const std::size_t entry = at(value).producer;
  return entry != none && entries_[entry].scope == entries_[visited_].scope ? &entries_[entry].node : nullptr;
}

const Node* Rewriter::origin(Value value) const {
  const std::size_t entry = at(value).producer;
  return entry == none ? nullptr : &entries_[entry].node;
}

std::size_t Rewriter::position(Value value) const {
  const std::size_t entry = at(value).producer;
  return entry == none ? 0 : entries_[entry].position;
}

Value Rewriter::add(Op op, Values inputs, std::string_view name) {
  if (are_constants(inputs) && !std::holds_alternative<Dequantize>(op)) {  // Quantized weights stay as they are.
    const std::vector<const ValueInfo*> arguments = infos_of(inputs);
    const std::vector<ValueInfo> results = infer(op, arguments);
    if (budget_.spend(op, arguments, results)) return constant(FoldCache().fold(op, arguments, results)[0]);
  }
  return add_unfolded(std::move(op), std::move(inputs), name)[0];
}

Values Rewriter::add_unfolded(Op op, Values inputs, std::string_view name) {
  Values outputs;
  for (ValueInfo& result : infer(op, infos_of(inputs))) {
    outputs.push_back(new_value(std::move(result)));
    values_.back().producer = entries_.size();
  }
  const Entry& visited = entries_[visited_];
  Node node{std::move(op), std::move(inputs), outputs, std::string(name.empty() ? visited.node.name : name)};
  // It is not yet known whether the new node comes before or after any jump in the visited one.
  Sensitivity sensitivity = visited.sensitivity;
  sensitivity.meets_jump |= jumps_with(*this, visited.node, 0);
  entries_.push_back({.node = std::move(node),
                      .scope = visited.scope,
                      .generation = visited.generation + 1,
                      .sensitivity = sensitivity});
  return outputs;
}

std::vector<const ValueInfo*> Rewriter::infos_of(const Values& values) const {
  std::vector<const ValueInfo*> infos;
  infos.reserve(values.size());
  for (const Value value : values) infos.push_back(&at(value).info);
  return infos;
}

Value Rewriter::constant(Tensor tensor) { return new_value({tensor.type(), tensor.shape(), std::move(tensor)}); }

bool Rewriter::afford(std::int64_t bytes) {
  if (bytes > limits_.fold_bytes) return false;
  limits_.fold_bytes -= bytes;
  return true;
}

void Rewriter::replace(Value value, Value replacement) {
  assert(type(value) == type(replacement) && shape(value) == shape(replacement));
  const int moved = uses(value);
  if (moved == 0 || value == replacement) return;
  count_uses(replacement, moved);
  count_uses(value, -moved);
  values_[index_of(value)].replacement = replacement;
  ++changes_;
}

Value Rewriter::new_value(ValueInfo info) {
  const auto value = static_cast<Value>(values_.size());
  values_.push_back({std::move(info), value});
  return value;
}

Value Rewriter::resolve(Value value) const {
  while (at(value).replacement != value) value = at(value).replacement;
  return value;
}

// A node that comes to life or dies takes up or gives up its inputs.
void Rewriter::count_uses(Value value, int change) {
  const int step = change > 0 ? 1 : -1;
  std::vector<std::size_t> turned;
  const auto count_entry = [&](std::size_t entry, int amount) {
    if (entry == none) return;
    int& total = entries_[entry].uses;
    if (total == 0 || total + amount == 0) turned.push_back(entry);
    total += amount;
  };
  const auto count_value = [&](Value counted, int amount) {
    Slot& slot = values_[index_of(resolve(counted))];
    slot.uses += amount;
    if (slot.info.constant) data_uses_[slot.info.constant->bytes().data()] += amount;
    count_entry(slot.producer, amount);
  };

  count_value(value, change);
  while (!turned.empty()) {
    const Entry& entry = entries_[turned.back()];
    turned.pop_back();
    for (Value input : entry.node.inputs) count_value(input, step);
    count_entry(entry.begin, step);
  }
}

}  // namespace jink::optimize
