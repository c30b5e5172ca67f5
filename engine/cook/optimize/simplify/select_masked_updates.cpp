// `x[mask] = f(x[mask])` is exported as a list of the mask's true positions, a gather, f and a scatter. The list's
// length is decided by the data, so rows could not share a step, and a run's cost would vary. This computes f for every
// item instead, and selects: `where(mask, f(x), x)`.
//
// It follows the scatter's operands back to the list, and builds them again as if the whole mask were true. The
// positions are then 0, 1, 2..., and all the arithmetic on them folds.
#include <algorithm>
#include <map>
#include <numeric>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

// Past these, computing only the chosen items is worth a length, as in a mixture of experts.
constexpr std::int64_t max_flags = 1 << 16;
constexpr std::int64_t max_multiply_adds = 1 << 20;
constexpr int max_depth = 200;

// The true positions among flags that hold each element of `mask` `repeats` times in a row.
struct PositionList {
  Value positions;
  Value mask;
  std::int64_t repeats = 1;
};
using PositionLists = std::map<std::size_t, PositionList>;  // By the index of the length.

bool only_repeats_elements(const Rewriter& graph, const Node& node) {
  if (std::holds_alternative<Reshape>(node.op)) return true;
  const auto* spread = std::get_if<Broadcast>(&node.op);
  if (!spread) return false;
  const Shape& before = graph.shape(node.inputs[0]);
  const auto first_spread = std::ranges::mismatch(before, spread->shape).in1;
  return std::all_of(first_spread, before.end(), [](const Extent& extent) { return extent == 1; });
}

PositionLists find_position_lists(const Rewriter& graph) {
  PositionLists lists;
  for (const Node* node : graph.nodes()) {
    const auto* definition = std::get_if<NewLength>(&node->op);
    const Node* search = definition ? graph.origin(node->inputs[0]) : nullptr;
    if (!search || !std::holds_alternative<TruePositions>(search->op) || node->inputs[0] != search->outputs[1])
      continue;
    const Extent flags = graph.count(search->inputs[0]);
    if (!flags.is_fixed() || flags > max_flags) continue;
    Value mask = search->inputs[0];
    while (graph.origin(mask) && only_repeats_elements(graph, *graph.origin(mask)))
      mask = graph.origin(mask)->inputs[0];
    lists[definition->length.index] = {search->outputs[0], mask, flags / graph.count(mask)};
  }
  return lists;
}

// The one axis whose extent varies.
std::optional<int> varying_axis(const Shape& shape) {
  if (std::ranges::count(shape, false, &Extent::is_fixed) != 1) return {};
  return static_cast<int>(std::ranges::find(shape, false, &Extent::is_fixed) - shape.begin());
}

// Rebuilds values that hold something for each chosen item of one mask, in order along their varying axis.
class Unmasker {
 public:
  Unmasker(Rewriter& graph, const PositionLists& lists, Value mask) : graph_(graph), lists_(lists), mask_(mask) {}

  // The same for every item. Nothing if the items affect each other.
  Rewrite for_all_items(Value value, int depth = 0) {
    if (graph_.shape(value).is_fixed()) return value;
    if (!made_.contains(value)) {
      const Node* node = depth < max_depth ? graph_.producer(value) : nullptr;
      made_[value] = node ? rebuild(*node, depth) : std::nullopt;
    }
    return multiply_adds_ <= max_multiply_adds ? made_[value] : std::nullopt;
  }

 private:
  // The extent with every item chosen, if it is in proportion to their number.
  std::optional<Extent> full_extent(const Extent& extent) const {
    const std::int64_t items = graph_.count(mask_);
    const Extent chosen(Length{.index = SIZE_MAX, .most = items});
    const Extent size = substitute(extent, [&](const Length& length) {
      const auto list = lists_.find(length.index);
      return list != lists_.end() && list->second.mask == mask_ ? chosen * list->second.repeats : Extent(length);
    });
    const std::optional<Extent> each = exact_quotient(size, chosen);
    return each && each->is_fixed() ? std::optional(*each * items) : std::nullopt;
  }

  bool keeps_items_apart(const Node& node, int axis) const {
    const Shape& before = graph_.shape(node.inputs[0]);
    const Shape& after = graph_.shape(node.outputs[0]);
    if (const auto* op = std::get_if<Slice>(&node.op)) return op->starts[axis] == 0 && op->steps[axis] == 1;
    if (const auto* op = std::get_if<Concat>(&node.op)) return op->axis != axis;
    if (const auto* op = std::get_if<Softmax>(&node.op)) return op->axis != axis;
    if (const auto* op = std::get_if<Normalize>(&node.op)) return std::ranges::count(op->axes, axis) == 0;
    if (const auto* op = std::get_if<Gather>(&node.op)) return before[op->axis].is_fixed();
    if (const auto product = as_product(graph_, node)) {
      return graph_.shape(product->weights).is_fixed() && (!product->conv() || axis == 0);
    }
    if (std::holds_alternative<Reshape>(node.op)) {
      const auto from = varying_axis(before);
      return from && element_count(std::span(before).first(*from)) == element_count(std::span(after).first(axis));
    }
    return is_pointwise(node.op) || is_view(node.op) || std::holds_alternative<Reduce>(node.op) ||
           std::holds_alternative<ValidIndices>(node.op);
  }

  // A check that only some items passed must hold for all of them now.
  Rewrite without_check(const ValidIndices& check, Value indices) const {
    const Tensor* known = graph_.find_constant(indices);
    if (!known) return {};
    const auto [least, most] = std::ranges::minmax(known->to_ints());
    return least >= 0 && most < check.extent.least() ? Rewrite(indices) : std::nullopt;
  }

  Rewrite rebuild(const Node& node, int depth) {
    Shape shape = graph_.shape(node.outputs[0]);
    const auto axis = varying_axis(shape);
    const auto extent = axis ? full_extent(shape[*axis]) : std::nullopt;
    if (!extent || node.inputs.empty() || !keeps_items_apart(node, *axis)) return {};
    shape[*axis] = *extent;

    Values inputs;
    for (const Value input : node.inputs) {
      const Rewrite whole_input = for_all_items(input, depth + 1);
      if (!whole_input) return {};
      inputs.push_back(*whole_input);
    }
    if (const auto* box = std::get_if<Slice>(&node.op)) {
      if (graph_.shape(inputs[0])[*axis] != *extent) return {};
      if (inputs[0] == node.inputs[0]) return all_positions(inputs[0]);
      return slice(graph_, inputs[0], {box->starts, box->steps, shape});
    }
    if (const auto* check = std::get_if<ValidIndices>(&node.op)) return without_check(*check, inputs[0]);
    if (std::holds_alternative<Reshape>(node.op)) return reshape(graph_, inputs[0], shape);
    if (std::holds_alternative<Broadcast>(node.op)) return broadcast(graph_, inputs[0], shape);
    if (const auto product = as_product(graph_, node)) {
      multiply_adds_ += element_count(shape) / shape[product->channel_axis] * graph_.count(product->weights);
    }
    return graph_.add(node.op, inputs, node.name);
  }

  Rewrite all_positions(Value positions) {
    const auto is_own = [&](const auto& entry) {
      return entry.second.positions == positions && entry.second.mask == mask_;
    };
    if (std::ranges::none_of(lists_, is_own)) return {};
    Ints numbers(graph_.count(positions));
    std::iota(numbers.begin(), numbers.end(), 0);
    return graph_.constant(Tensor::from_ints(graph_.shape(positions), numbers));
  }

  Rewriter& graph_;
  const PositionLists& lists_;
  Value mask_;
  std::map<Value, Rewrite> made_;
  std::int64_t multiply_adds_ = 0;
};

// Whether a scatter along axis 0 puts each update in its own place.
bool leaves_in_place(const Tensor& indices) {
  const Ints places = indices.to_ints();
  const std::int64_t width = indices.count() / indices.shape()[0];
  for (std::int64_t i = 0; i < std::ssize(places); ++i) {
    if (places[i] != i / width) return false;
  }
  return true;
}

Rewrite select_update(Rewriter& graph, const Node& node, const PositionLists& lists) {
  const auto* scatter = std::get_if<Scatter>(&node.op);
  if (!scatter || scatter->axis != 0 || varying_axis(graph.shape(node.inputs[1])) != 0) return {};
  const auto list = lists.find(lengths_in(graph.shape(node.inputs[1])[0]).front().index);
  if (list == lists.end() || graph.uses(list->second.mask) == 0) return {};
  const Value data = node.inputs[0], mask = list->second.mask;

  Unmasker unmasker(graph, lists, mask);
  const Rewrite indices = unmasker.for_all_items(node.inputs[1]);
  const Tensor* places = indices ? graph.find_constant(*indices) : nullptr;
  if (!places || places->shape() != graph.shape(data) || !leaves_in_place(*places)) return {};
  Rewrite updates = unmasker.for_all_items(node.inputs[2]);
  if (!updates) return {};
  if (scatter->combine != Function::copy) updates = apply(graph, scatter->combine, {data, *updates});

  const Shape by_item{graph.count(mask), graph.count(data) / graph.count(mask)};
  const Values choices{reshape(graph, mask, {by_item[0], 1}), reshape(graph, *updates, by_item),
                       reshape(graph, data, by_item)};
  return reshape(graph, apply(graph, Function::select, choices), graph.shape(data));
}

}  // namespace

void select_masked_updates(Rewriter& graph) {
  const PositionLists lists = find_position_lists(graph);
  if (lists.empty()) return;
  graph.sweep([&](Rewriter&, const Node& node) { return select_update(graph, node, lists); });
}

}  // namespace jink::optimize
