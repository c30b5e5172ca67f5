// `present = concat(past, new)` becomes an Append. The products of attention are made to read that directly, so that
// the scheduler can keep the cache packed as their weights.
#include "engine/cook/optimize/stream/caches.hpp"

#include <algorithm>

#include "engine/cook/compose/operand.hpp"
#include "engine/cook/graph/producers.hpp"
#include "engine/cook/optimize/stream/cache_joins.hpp"
#include "engine/cook/optimize/stream/kept_values.hpp"

namespace jink::optimize {
namespace {

using namespace graph;  // NOLINT(google-build-using-namespace)

// How the weights of a product come from a cache of [batch, heads, tokens, width].
struct CacheReading {
  Value cache;
  Values scales;            // Scalars that multiply it.
  bool transposed = false;  // Its last two axes are swapped.
};

class CacheKeeper {
 public:
  CacheKeeper(const Graph& source, const std::vector<StatePorts>& pairs, const Limits& limits)
      : source_(source),
        pairs_(pairs),
        producers_(find_producers(source)),
        joins_(find_cache_joins(source, pairs)),
        past_(joins_.past),
        copier_(source, limits, {past_.index}) {}

  Graph run() {
    Builder& builder = copier_.builder();
    const Length count = builder.declare_length({.name = past_.name, .most = past_.most, .from_data = true});
    past_count_ = Extent(count);
    copier_.replace(past_.index, past_count_);
    const Values given = add_inputs();
    KeptValues kept(copier_);
    const Value tokens = kept.add(Type::i64, {});
    builder.set_name("cache");
    builder.add(NewLength{.length = count, .counts_cache = true}, {tokens});
    fit_inputs(given);

    for (const Node& node : source_.nodes) copy(node);
    for (const Condition& condition : source_.conditions) copier_.copy_condition(condition);
    builder.set_name("cache");
    kept.set_next(tokens, builder.measure({}, {total_.value()}));
    std::vector<Port> outputs;
    for (std::size_t i = 0; i < source_.outputs.size(); ++i) {
      const Port& output = source_.outputs[i];
      if (std::ranges::count(pairs_, i, &StatePorts::output) == 0)
        outputs.push_back({output.name, copier_.copy_of(output.value)});
    }
    return kept.finish(std::move(outputs));
  }

 private:
  bool is_past(std::size_t input) const { return std::ranges::count(pairs_, input, &StatePorts::input) > 0; }

  // The caller cannot give an input in terms of the count, so such a dimension, as a mask has, gets a length of its
  // own.
  Values add_inputs() {
    Builder& builder = copier_.builder();
    Values given;
    for (std::size_t i = 0; i < source_.inputs.size(); ++i) {
      if (is_past(i)) continue;
      const Port& input = source_.inputs[i];
      Shape shape = source_[input.value].shape;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const Length own{
            .name = fmt::format("{}.{}", input.name, axis), .least = shape[axis].least(), .most = shape[axis].most()};
        shape[axis] =
            mentions(shape[axis], past_.index) ? Extent(builder.declare_length(own)) : copier_.copy_of(shape[axis]);
      }
      given.push_back(builder.input(input.name, source_[input.value].type, shape));
    }
    return given;
  }

  void fit_inputs(const Values& given) {
    auto next = given.begin();
    for (std::size_t i = 0; i < source_.inputs.size(); ++i) {
      if (is_past(i)) continue;
      Value value = *next++;
      const Shape shape = copier_.copy_of(source_[source_.inputs[i].value].shape);
      for (int axis = 0; axis < std::ssize(shape); ++axis)
        value = copier_.builder().with_extent(value, axis, shape[axis]);
      copier_.set(source_.inputs[i].value, value);
    }
  }

  bool is_cache(Value value) const { return joins_.results.contains(value); }

  void copy(const Node& node) {
    if (joins_.unpacking.contains(&node)) return;
    copier_.builder().set_name(node.name);
    if (is_cache(node.outputs[0])) return append(node);
    const auto* product = std::get_if<MatMul>(&node.op);
    const std::optional<CacheReading> reading =
        product && node.inputs.size() == 2 ? trace(node.inputs[1]) : std::nullopt;
    if (!reading || source_[node.inputs[0]].shape[1] != source_[node.inputs[1]].shape[1])
      return copier_.copy_node(node);

    // The queries that share a head of the cache become more lines of one product.
    const Operand cache(copier_.builder(), copier_.copy_of(reading->cache));
    Operand x = cache.sibling(copier_.copy_of(node.inputs[0]));
    for (const Value scale : reading->scales) x = x * x.sibling(copier_.copy_of(scale));
    x = x.reshape_axes(1, 3, {cache.extent(1), x.count(1, 3) / cache.extent(1)});
    const Value result =
        copier_.builder().add(MatMul{.transposed = product->transposed != reading->transposed}, {x, cache})[0];
    copier_.set(node.outputs[0], x.sibling(result).reshape(copier_.copy_of(source_[node.outputs[0]].shape)));
  }

  void append(const Node& join) {
    Builder& builder = copier_.builder();
    const int axis = std::get<Concat>(join.op).axis;
    Values parts;
    for (const Value part : std::span(join.inputs).subspan(1)) parts.push_back(copier_.copy_of(part));
    const Value added = builder.concat(parts, axis);
    const Extent total = past_count_ + builder.shape(added)[axis];
    if (total_.value_or(total) != total) {
      fail(Fault::unsupported, "--state: node '{}' grows a cache to {}, and another grows to {}", join.name, total,
           *total_);
    }
    total_ = total;
    copier_.add_as(join, Append{.axis = axis, .first = 0, .kept = past_count_, .capacity = total.most()}, {added});
  }

  // Sees through what exporters put between a cache and its product: a transpose, a scale, and heads that are repeated
  // by unsqueeze, expand and reshape.
  std::optional<CacheReading> trace(Value weights) const {
    const Shape& shape = source_[weights].shape;
    if (shape.size() != 4) return std::nullopt;
    if (is_cache(weights)) return CacheReading{.cache = weights};
    const Node* node = producers_[index_of(weights)];
    if (!node) return std::nullopt;
    std::optional<CacheReading> reading;
    if (node->op == Op{Transpose{{0, 1, 3, 2}}}) {
      reading = trace(node->inputs[0]);
      if (reading) reading->transposed = !reading->transposed;
    } else if (node->op == Op{Elementwise{Function::multiply}}) {
      const std::size_t scale = element_count(source_[node->inputs[1]].shape) == 1 ? 1 : 0;
      if (element_count(source_[node->inputs[scale]].shape) != 1) return std::nullopt;
      reading = trace(node->inputs[1 - scale]);
      if (reading) reading->scales.push_back(node->inputs[scale]);
    } else if (const std::optional<Value> cache = before_repeating_heads(weights)) {
      reading = trace(*cache);
    } else if (const std::optional<Value> turned = before_flat_transpose(weights)) {
      reading = trace(*turned);
      if (reading) reading->transposed = !reading->transposed;
    }
    return reading;
  }

  template <class Kind>
  std::optional<Value> input_of(std::optional<Value> value) const {
    const Node* node = value ? producers_[index_of(*value)] : nullptr;
    return node && std::holds_alternative<Kind>(node->op) ? std::optional(node->inputs[0]) : std::nullopt;
  }

  std::optional<Value> before_repeating_heads(Value repeated) const {
    const std::optional<Value> spread = input_of<Reshape>(repeated), unsqueezed = input_of<Broadcast>(spread);
    const std::optional<Value> heads = input_of<Reshape>(unsqueezed);
    if (!heads || source_[*heads].shape.size() != 4 || source_[*spread].shape.size() != 5) return std::nullopt;
    const Shape& from = source_[*heads].shape;
    const Extent& copies = source_[*spread].shape[2];
    const bool fits = source_[*unsqueezed].shape == Shape{from[0], from[1], 1, from[2], from[3]} &&
                      source_[*spread].shape == Shape{from[0], from[1], copies, from[2], from[3]} &&
                      source_[repeated].shape == Shape{from[0], from[1] * copies, from[2], from[3]};
    return fits ? heads : std::nullopt;
  }

  // PyTorch's newer exporter transposes with the batch and the heads as one axis.
  std::optional<Value> before_flat_transpose(Value turned) const {
    const std::optional<Value> swapped = input_of<Reshape>(turned), flat = input_of<Transpose>(swapped),
                               keys = input_of<Reshape>(flat);
    if (!keys || source_[*keys].shape.size() != 4) return std::nullopt;
    const Shape& from = source_[*keys].shape;
    const bool fits = producers_[index_of(*swapped)]->op == Op{Transpose{{0, 2, 1}}} &&
                      source_[*flat].shape == Shape{from[0] * from[1], from[2], from[3]} &&
                      source_[turned].shape == Shape{from[0], from[1], from[3], from[2]};
    return fits ? keys : std::nullopt;
  }

  const Graph& source_;
  const std::vector<StatePorts>& pairs_;
  std::vector<const Node*> producers_;
  CacheJoins joins_;
  Length past_;
  Copier copier_;
  Extent past_count_;
  std::optional<Extent> total_;
};

}  // namespace

Graph keep_caches(const Graph& source, const std::vector<StatePorts>& pairs, const Limits& limits) {
  return CacheKeeper(source, pairs, limits).run();
}

}  // namespace jink::optimize
