// Small tensors that hold extents. Arithmetic on them is done here, on the extents, so that a chain such as
// Shape -> Gather -> Mul -> Concat -> Reshape leaves no node but the Reshape.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/cook/graph/builder_state.hpp"
#include "engine/cook/graph/op_extents.hpp"

namespace jink::graph {
namespace {

using Elements = std::optional<Extents>;

bool is_small(const Shape& shape) { return shape.is_fixed() && element_count(shape) <= 64; }

// Whether the op only moves the elements of this input.
bool moves(const Op& op, std::size_t input) {
  if (std::holds_alternative<Gather>(op) || std::holds_alternative<GatherElements>(op)) return input == 0;
  if (const auto* scatter = std::get_if<Scatter>(&op)) return input != 1 && scatter->combine == Function::copy;
  return std::holds_alternative<Reshape>(op) || std::holds_alternative<Transpose>(op) ||
         std::holds_alternative<Slice>(op) || std::holds_alternative<Broadcast>(op) ||
         std::holds_alternative<Concat>(op);
}

// Runs the op on the elements' numbers, which shows where each one goes.
Elements moved(Builder& builder, const Op& op, Values inputs, const std::vector<Extents>& elements) {
  if (std::holds_alternative<Reshape>(op)) return elements[0];
  Extents all;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!moves(op, i)) continue;
    Ints numbers(elements[i].size());
    std::iota(numbers.begin(), numbers.end(), std::ssize(all));
    all.insert(all.end(), elements[i].begin(), elements[i].end());
    inputs[i] = builder.constant(Tensor::from_ints(builder.shape(inputs[i]), numbers));
  }
  if (!std::ranges::all_of(inputs, [&](Value input) { return builder.find_constant(input) != nullptr; })) return {};
  const Tensor* places = builder.find_constant(builder.add(op, inputs)[0]);
  if (!places) return {};
  Extents result;
  for (const std::int64_t place : places->to_ints()) result.push_back(all[place]);
  return result;
}

// The index in `from` of each element of the shape `to`, which it broadcasts to.
Ints broadcast_places(const Ints& from, const Ints& to) {
  Ints places{0};
  std::int64_t stride = 1;
  for (std::size_t axis = to.size(); axis-- > 0; stride *= from[axis]) {
    const std::size_t inner = places.size();
    for (std::size_t i = inner; i < inner * to[axis]; ++i)
      places.push_back(places[i - inner] + (from[axis] == 1 ? 0 : stride));
  }
  return places;
}

// Comparisons are extents of 0 or 1.
Extent one_if_less(const Extent& a, const Extent& b) {
  if (always_less(a, b) || always_at_most(b, a)) return a < b ? 1 : 0;
  return minimum(maximum(b - a, 0), 1);
}

std::optional<Extent> compute(Function function, bool in_floats, const Extents& x) {
  switch (function) {
    case Function::copy:
    case Function::floor:
    case Function::ceil:
    case Function::round: return x[0];
    case Function::negate: return -x[0];
    case Function::abs: return maximum(x[0], -x[0]);
    case Function::add: return x[0] + x[1];
    case Function::subtract: return x[0] - x[1];
    case Function::multiply: return x[0] * x[1];
    case Function::divide: return in_floats || !x[1].is_fixed() || x[1] == 0 ? exact_quotient(x[0], x[1]) : x[0] / x[1];
    case Function::modulo:
      return x[1].is_fixed() && x[1] > 0 ? std::optional(x[0] - divide_down(x[0], x[1]) * x[1]) : std::nullopt;
    case Function::min: return minimum(x[0], x[1]);
    case Function::max: return maximum(x[0], x[1]);
    case Function::clamp: return minimum(maximum(x[0], x[1]), x[2]);
    case Function::less: return one_if_less(x[0], x[1]);
    case Function::less_equal: return 1 - one_if_less(x[1], x[0]);
    case Function::equal: return 1 - one_if_less(x[0], x[1]) - one_if_less(x[1], x[0]);
    case Function::not_equal: return one_if_less(x[0], x[1]) + one_if_less(x[1], x[0]);
    case Function::select: return x[0].is_fixed() ? x[x[0] != 0 ? 1 : 2] : x[2] + x[0] * (x[1] - x[2]);
    default: return std::nullopt;
  }
}

Elements computed(const Builder& builder, const Op& op, const Values& inputs, const std::vector<Extents>& elements,
                  const ValueInfo& result) {
  const bool in_floats = is_float(builder.type(inputs.back()));
  Extents results;
  if (const auto* each = std::get_if<Elementwise>(&op)) {
    std::vector<Extents> arguments(element_count(result.shape));
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      const Ints places = broadcast_places(builder.shape(inputs[input]), result.shape);
      for (std::size_t i = 0; i < places.size(); ++i) arguments[i].push_back(elements[input][places[i]]);
    }
    for (const Extents& argument : arguments) {
      const std::optional<Extent> value = compute(each->function, in_floats, argument);
      if (!value) return {};
      results.push_back(*value);
    }
  } else if (const auto* reduce = std::get_if<Reduce>(&op)) {
    if (element_count(result.shape) != 1 || reduce->reduction == Reduction::mean) return {};
    const Function function = reduce->reduction == Reduction::sum       ? Function::add
                              : reduce->reduction == Reduction::product ? Function::multiply
                              : reduce->reduction == Reduction::min     ? Function::min
                                                                        : Function::max;
    results = {elements[0][0]};
    for (const Extent& next : std::span(elements[0]).subspan(1))
      results[0] = *compute(function, in_floats, {results[0], next});
  } else if (std::holds_alternative<Cast>(op)) {
    if (result.type != Type::boolean && size_of(result.type) < 4) return {};
    for (const Extent& x : elements[0])
      results.push_back(result.type == Type::boolean ? one_if_less(0, x) + one_if_less(x, 0) : x);
  } else {
    return {};
  }
  return results;
}

struct Fraction {
  Extent above;
  std::int64_t below;
};
using Fractions = std::optional<std::vector<Fraction>>;

// Sizes that are multiplied or divided by a constant.
Fractions scaled_sizes(const Builder& builder, const Node& node, bool divides) {
  const std::size_t number = divides || builder.find_constant(node.inputs[1]) ? 1 : 0;
  const Elements sizes = builder.find_extents(node.inputs[1 - number]);
  const Tensor* factors = builder.find_constant(node.inputs[number]);
  const Shape& shape = builder.shape(node.outputs[0]);
  if (!sizes || !factors || builder.shape(node.inputs[1 - number]) != shape) return {};

  constexpr std::int64_t parts = 256;  // A factor must be a whole number of these, to be exact in f32.
  const std::vector<double> values = factors->to_doubles();
  std::vector<Fraction> results;
  for (const std::int64_t place : broadcast_places(factors->shape(), shape)) {
    const double scaled = values[place] * parts;
    if (scaled != std::floor(scaled) || scaled < 1 || scaled > 1e9) return {};
    const auto whole = static_cast<std::int64_t>(scaled);
    results.push_back(
        {.above = (*sizes)[results.size()] * (divides ? parts : whole), .below = divides ? whole : parts});
  }
  return results;
}

// T / 2.0, (T - 3) / 2.0 + 1 and the like, with at most `depth` nodes after the scaling.
Fractions fractions_in(const Builder& builder, const Builder::State& state, Value value, int depth = 4) {
  const Node* node = state.producer(value);
  if (!node || depth < 0 || !is_float(builder.type(value)) || size_of(builder.type(value)) < 4) return {};
  const auto applies = [&](Function function) { return node->op == Op{Elementwise{function}}; };
  if (applies(Function::divide) || applies(Function::multiply))
    return scaled_sizes(builder, *node, applies(Function::divide));
  if (std::holds_alternative<Cast>(node->op) || std::holds_alternative<Reshape>(node->op))
    return fractions_in(builder, state, node->inputs[0], depth - 1);
  if (!applies(Function::add) && !applies(Function::subtract)) return {};

  const std::size_t added = applies(Function::subtract) || builder.find_extents(node->inputs[1]) ? 1 : 0;
  const Elements wholes = builder.find_extents(node->inputs[added]);
  Fractions sums = fractions_in(builder, state, node->inputs[1 - added], depth - 1);
  if (!wholes || !sums || builder.shape(node->inputs[1 - added]) != builder.shape(value)) return {};
  const Ints places = broadcast_places(builder.shape(node->inputs[added]), builder.shape(value));
  for (std::size_t i = 0; i < places.size(); ++i) {
    Fraction& sum = (*sums)[i];
    sum.above += (*wholes)[places[i]] * (applies(Function::add) ? sum.below : -sum.below);
  }
  return sums;
}

// floor(T / 2.0), ceil(T * 1.5) and the like, which is how exporters scale a size.
Elements rounded(const Builder& builder, const Builder::State& state, const Op& op, Value x) {
  const auto* cast = std::get_if<Cast>(&op);
  const bool rounds_up = op == Op{Elementwise{Function::ceil}};
  if (!(cast && is_integer(cast->type)) && !rounds_up && op != Op{Elementwise{Function::floor}}) return {};
  const Fractions fractions = fractions_in(builder, state, x);
  if (!fractions) return {};
  Extents results;
  for (const auto& [above, below] : *fractions)
    results.push_back(cast ? above / below : rounds_up ? divide_up(above, below) : divide_down(above, below));
  return results;
}

}  // namespace

std::optional<Value> fold_lengths(Builder& builder, const Op& op, const Values& inputs, const ValueInfo& result) {
  if (inputs.empty() || !is_small(result.shape) || !is_fixed(op)) return {};
  std::vector<Extents> elements;
  for (const Value input : inputs) {
    if (Elements known = builder.find_extents(input)) elements.push_back(std::move(*known));
  }
  Elements results;
  if (elements.size() == inputs.size()) {
    if (std::ranges::all_of(elements, &Extents::is_fixed)) return {};
    results = moves(op, 0) ? moved(builder, op, inputs, elements) : computed(builder, op, inputs, elements, result);
  } else {
    results = rounded(builder, *builder.state_, op, inputs[0]);
  }
  return results ? std::optional(builder.measure(result.shape, *results, result.type)) : std::nullopt;
}

Value Builder::measure(Shape shape, Extents values, Type type) {
  if (values.is_fixed()) return constant(Tensor::from_ints(std::move(shape), Ints(values), type));
  Value value = state_->add_node(Measure{shape, values}, {}, {{Type::i64, shape}})[0];
  if (type != Type::i64) value = state_->add_node(Cast{type}, {value}, {{type, std::move(shape)}})[0];
  state_->varying_elements.emplace(value, std::move(values));
  return value;
}

std::optional<Extents> Builder::find_extents(Value value) const {
  const auto varying = state_->varying_elements.find(value);
  if (varying != state_->varying_elements.end()) return varying->second;
  const Tensor* known = find_constant(value);
  if (!known || !is_small(known->shape())) return std::nullopt;
  const auto is_whole = [](double number) { return number == std::floor(number) && std::abs(number) < 0x1p53; };
  if (is_float(known->type()) && !std::ranges::all_of(known->to_doubles(), is_whole)) return std::nullopt;
  return known->to_ints();
}

Extents Builder::require_extents(Value value, std::string_view what) {
  if (Elements known = find_extents(value)) return std::move(*known);
  const bool is_data = state_->origins[index_of(value)].input != State::none || !state_->lengths.empty();
  if (find_constant(value) || !is_data || !is_small(shape(value))) return require_constant(value, what).to_ints();

  const Values key{value, state_->sides.empty() ? value : state_->sides.back().is_taken};
  if (const auto made = state_->lengths_from.find(key); made != state_->lengths_from.end()) return made->second;
  // A list of sizes may hold numbers beside what the data decide, so it is taken apart first.
  Elements sizes;
  const Node* node = state_->producer(value);
  const auto is_list = [&](Value input) { return is_small(shape(input)) && !is_float(type(input)); };
  if (node && !node->inputs.empty() && is_fixed(node->op) && std::ranges::all_of(node->inputs, is_list)) {
    const bool only_moves = moves(node->op, 0) && (node->inputs.size() == 1 || moves(node->op, 1));
    const bool computes = std::holds_alternative<Cast>(node->op) ||
                          (std::holds_alternative<Elementwise>(node->op) && element_count(shape(value)) > 1);
    std::vector<Extents> elements;
    for (const Value input : only_moves || computes ? node->inputs : Values{})
      elements.push_back(require_extents(input, what));
    if (only_moves) sizes = moved(*this, node->op, node->inputs, elements);
    if (computes) sizes = computed(*this, node->op, node->inputs, elements, state_->at(value));
  }
  if (!sizes) {
    const Value list = reshape(value, {-1});
    sizes.emplace();
    for (std::int64_t i = 0; i < shape(list)[0]; ++i) sizes->push_back(new_length(slice(list, 0, i, 1), what));
  }
  return state_->lengths_from[key] = *sizes;
}

}  // namespace jink::graph
