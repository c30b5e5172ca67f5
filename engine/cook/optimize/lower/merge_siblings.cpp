// Products of one input, such as the heads of a policy or the gates of a cell, become one product and slices of it.
#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/product.hpp"
#include "engine/cook/optimize/readers.hpp"
#include "engine/cook/optimize/sides.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

// Costs are in cycles, taking one for each multiply-add of a panel.
constexpr double step_cycles = 80;
constexpr std::int64_t latency_panels = 4;     // At one position, fewer panels take just as long.
constexpr std::int64_t small_elements = 4096;  // Up to here, a step costs more than a pass over the elements.

struct Sibling {
  Product product;
  Value output;
  std::int64_t channels;
};

struct Family {
  std::vector<Sibling> siblings;
  std::optional<Value> merged;
  std::int64_t next_channel = 0;

  bool shares_finish() const {
    return std::ranges::all_of(siblings, [&](const Sibling& each) {
      return !each.product.residual && each.product.activation == siblings[0].product.activation;
    });
  }
};

// Whether `test` holds for some node that reads the value or a view of it. It is given null for a graph's output.
template <class Test>
bool any_reader(const Readers& readers, Value value, const Test& test, int depth = 3) {
  return std::ranges::any_of(readers.of(value), [&](const Node* reader) {
    if (test(reader)) return true;
    return depth > 0 && reader && is_view(reader->op) && any_reader(readers, reader->outputs[0], test, depth - 1);
  });
}

// Whether a slice in the place of the value would have to be copied.
bool needs_own_memory(const Rewriter& graph, const Readers& readers, const Sibling& sibling) {
  const bool has_gaps = graph.count(sibling.output) != sibling.channels;
  return any_reader(readers, sibling.output, [&](const Node* reader) {
    if (!reader) return true;
    if (const auto* op = std::get_if<Reshape>(&reader->op)) {
      return has_gaps && joins_axes(graph.shape(reader->inputs[0]), op->shape);
    }
    return std::holds_alternative<Concat>(reader->op) || std::holds_alternative<Pad>(reader->op) ||
           std::holds_alternative<RepeatEnd>(reader->op);
  });
}

bool pays_to_merge(const Rewriter& graph, const Readers& readers, const Family& family) {
  const Sibling& first = family.siblings[0];
  const std::int64_t positions = graph.typical_count(first.output) / first.channels;
  const std::int64_t terms = graph.count(first.product.weights) / first.channels;
  const auto cycles = [&](std::int64_t channels) {
    const std::int64_t panels = std::max(panels_for(channels), positions == 1 ? latency_panels : 1);
    const double call = positions * channels <= 4 * small_elements ? step_cycles : 0;
    return call + static_cast<double>(panels * positions) * static_cast<double>(terms);
  };

  double saved = 0;
  std::int64_t channels = 0;
  for (const Sibling& sibling : family.siblings) {
    channels += sibling.channels;
    saved += cycles(sibling.channels);
    if (needs_own_memory(graph, readers, sibling))
      saved -= step_cycles + static_cast<double>(graph.typical_count(sibling.output));
  }
  return family.siblings.size() > 1 && saved > cycles(channels);
}

// Siblings must agree in their activation, unless an expression follows that can take it over.
std::vector<Family> find_families(const Rewriter& graph, const Readers& readers, const std::vector<int>& sides) {
  using Key = std::tuple<Value, std::size_t, int, Ints, Ints, Ints, bool, Function, float, float>;
  std::map<Key, Family> families;
  for (const Node* node : graph.nodes()) {
    const auto product = as_product(graph, *node);
    if (!product || graph.uses(product->x) == 1 || product->groups() > 1 || !has_own_weights(graph, *product)) continue;
    if (product->bias && !graph.find_constant(*product->bias)) continue;

    const Value output = node->outputs[0];
    const auto is_expression = [](const Node* reader) { return reader && is_pointwise(reader->op); };
    const bool may_wait = graph.typical_count(output) <= small_elements && any_reader(readers, output, is_expression);
    if (product->residual && !may_wait) continue;
    const Activation activation = may_wait ? Activation{} : product->activation;
    const Conv geometry = product->conv() ? *product->conv() : Conv{};
    Ints weights = graph.shape(product->weights);
    const std::int64_t channels = std::exchange(weights[product->weights_output_axis], 0);
    families[{product->x, graph.scope(*node), sides[index_of(output)], weights, geometry.strides, geometry.dilations,
              geometry.has_gaps, activation.function, activation.first, activation.second}]
        .siblings.push_back({*product, output, channels});
  }

  std::vector<Family> result;
  for (auto& [key, family] : families) {
    if (pays_to_merge(graph, readers, family)) result.push_back(std::move(family));
  }
  return result;
}

Value merge(Rewriter& graph, const Family& family, Product first) {
  Values weights, biases;
  for (const Sibling& sibling : family.siblings) {
    weights.push_back(sibling.product.weights);
    biases.push_back(bias_of(graph, sibling.product));
  }
  first.weights = concat(graph, weights, first.weights_output_axis);
  first.bias = concat(graph, biases, 0);
  return add(graph, family.shares_finish() ? first : without_finish(first));
}

}  // namespace

void merge_siblings(Rewriter& graph) {
  const std::vector<int> sides = find_sides(graph.renumber());
  std::vector<Family> families = find_families(graph, Readers(graph), sides);
  std::unordered_map<Value, std::pair<Family*, bool>> members;  // With whether the merged product finishes them.
  for (Family& family : families) {
    const bool is_finished = family.shares_finish();
    for (const Sibling& sibling : family.siblings) members[sibling.output] = {&family, is_finished};
  }

  graph.sweep([&](Rewriter&, const Node& node) -> Rewrite {
    const auto member = members.find(node.outputs[0]);
    if (member == members.end()) return {};
    const auto [family, is_finished] = member->second;
    const Product product = *as_product(graph, node);
    if (!family->merged) family->merged = merge(graph, *family, product);
    const std::int64_t channels = graph.shape(node.outputs[0])[product.channel_axis];
    const Value own = slice(graph, *family->merged, product.channel_axis, family->next_channel, channels);
    family->next_channel += channels;
    return is_finished ? own : finish_apart(graph, product, own);
  });
}

}  // namespace jink::optimize
