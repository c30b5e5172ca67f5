// Follows the multiples of a row's number that a value holds, as the indices of x[arange(N), i] do.
#include "engine/cook/import/row_prover.hpp"

namespace jink::cook {

using graph::Extent;
using graph::Extents;
using graph::Function;

Extents RowProver::row_terms_of(const Node& node) {
  const graph::Op& op = node.op;
  if (const auto* iota = std::get_if<graph::Iota>(&op); iota && has_batch(iota->count)) return {per_row(iota->count)};
  const auto has_terms = [&](Value input) { return fact(input).has_row_terms(); };
  if (std::ranges::none_of(node.inputs, has_terms)) return {0};
  if (indexes_rows(node)) {
    expect(std::ranges::count_if(node.inputs, has_terms) == 1 && has_terms(node.inputs[1]), counts);
    return {0};
  }
  Extents terms = terms_through(node);
  if (std::ranges::count(terms, terms[0]) == std::ssize(terms)) terms.resize(1);
  return terms;
}

Extents RowProver::terms_through(const Node& node) {
  const graph::Op& op = node.op;
  const Shape &from = shape(node.inputs[0]), &to = shape(node.outputs[0]);
  const int last = static_cast<int>(from.size()) - 1;
  Extents terms = fact(node.inputs[0]).row_terms;
  if (const auto* each = std::get_if<graph::Elementwise>(&op)) return terms_of_arithmetic(each->function, node);
  if (const auto* concat = std::get_if<graph::Concat>(&op)) {
    if (std::ranges::all_of(node.inputs, [&](Value x) { return fact(x).row_terms == terms; }) &&
        (terms.size() == 1 || concat->axis != last)) {
      return terms;
    }
    expect(concat->axis == last, counts);
    terms.clear();
    for (const Value part : node.inputs)
      std::ranges::copy(spread_terms(part, shape(part).back()), std::back_inserter(terms));
  } else if (const auto* slice = std::get_if<graph::Slice>(&op)) {
    if (terms.size() == 1) return terms;
    expect(slice->starts[last].is_fixed() && to[last].is_fixed() && slice->steps[last] == 1, counts);
    return {terms.begin() + slice->starts[last].constant(),
            terms.begin() + (slice->starts[last] + to[last]).constant()};
  } else if (const auto* transpose = std::get_if<graph::Transpose>(&op)) {
    expect(terms.size() == 1 || transpose->order.back() == last, counts);
  } else if (const auto* check = std::get_if<graph::ValidIndices>(&op)) {
    expect(terms == Extents{per_row(check->extent)}, counts);
  } else if (const auto* cast = std::get_if<graph::Cast>(&op)) {
    expect(size_of(cast->type) >= 4, counts);
  } else {
    expect(is_one_of<graph::Reshape, graph::Broadcast>(op) && (terms.size() == 1 || from.back() == to.back()), counts);
  }
  return terms;
}

Extents RowProver::terms_of_arithmetic(Function function, const Node& node) {
  expect(function == Function::add || function == Function::subtract || function == Function::multiply, counts);
  Value a = node.inputs[0], b = node.inputs[1];
  if (function == Function::multiply) {
    if (fact(b).has_row_terms()) std::swap(a, b);
    const std::optional<Extent> factor = scalar_of(b);
    expect(factor.has_value(), counts);
    Extents terms = fact(a).row_terms;
    for (Extent& term : terms) term *= *factor;
    return terms;
  }
  const std::size_t count = std::max(fact(a).row_terms.size(), fact(b).row_terms.size());
  Extents terms = spread_terms(a, count);
  const Extents others = spread_terms(b, count);
  for (std::size_t i = 0; i < count; ++i) terms[i] += function == Function::add ? others[i] : -others[i];
  return terms;
}

// A value's row term at each position of a last axis of that extent.
Extents RowProver::spread_terms(Value value, const Extent& extent) {
  const Extents& terms = fact(value).row_terms;
  constexpr std::int64_t longest_tuple = 16;
  expect(extent.is_fixed() && extent <= longest_tuple, counts);
  return terms.size() > 1 ? terms : Extents(extent, terms[0]);
}

// The number that all of a value's elements are, if that is plain.
std::optional<Extent> RowProver::scalar_of(Value value) const {
  if (graph::element_count(shape(value)) != 1) return std::nullopt;
  if (const auto& constant = graph_[value].constant) {
    const std::int64_t number = constant->to_ints()[0];
    return static_cast<double>(number) == constant->to_doubles()[0] ? std::optional<Extent>(number) : std::nullopt;
  }
  const Node* node = producers_[index_of(value)];
  if (node && is_one_of<graph::Cast>(node->op) && size_of(graph_[value].type) >= 4) return scalar_of(node->inputs[0]);
  const auto* measure = node ? std::get_if<graph::Measure>(&node->op) : nullptr;
  return measure ? std::optional(measure->values[0]) : std::nullopt;
}

}  // namespace jink::cook
