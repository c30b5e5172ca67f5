// Parses Einsum's equation. A letter is its own label, and the axes of an ellipsis are labelled -1, -2... from the
// right.
#include "engine/cook/compose/einsum.hpp"

#include <algorithm>
#include <map>

#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

constexpr std::string_view ellipsis = "...";

Ints parse_term(std::string_view term, std::int64_t ellipsis_rank) {
  const std::size_t ellipsis_at = term.find(ellipsis);
  Ints labels;
  for (std::size_t i = 0; i < term.size(); ++i) {
    if (i == ellipsis_at) {
      for (std::int64_t label = -ellipsis_rank; label < 0; ++label) labels.push_back(label);
      i += ellipsis.size() - 1;
    } else if ((term[i] >= 'a' && term[i] <= 'z') || (term[i] >= 'A' && term[i] <= 'Z')) {
      labels.push_back(term[i]);
    } else {
      invalid("'{}' is not a term of an equation", term);
    }
  }
  return labels;
}

std::vector<graph::Labelled> parse_factors(std::string_view terms, const Operands& operands) {
  if (std::ranges::count(terms, ',') + 1 != std::ssize(operands)) {
    invalid("the equation does not have {} operands", operands.size());
  }
  std::vector<graph::Labelled> factors;
  for (const Operand& operand : operands) {
    const std::string_view term = terms.substr(0, terms.find(','));
    terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    factors.push_back({operand, parse_term(term, operand.rank() - std::ssize(term) + std::ssize(ellipsis))});
  }
  return factors;
}

Results einsum(Call& call) {
  std::string text(call.get<std::string_view>("equation"));
  std::erase(text, ' ');
  const std::string_view equation = text;
  const std::size_t arrow = equation.find("->");
  const std::vector<graph::Labelled> factors = parse_factors(equation.substr(0, arrow), call.inputs());

  std::map<std::int64_t, int> uses;
  for (const graph::Labelled& factor : factors) {
    for (const std::int64_t label : factor.labels) ++uses[label];
  }
  Ints result;
  if (arrow == std::string_view::npos) {
    for (const auto& [label, count] : uses) {
      if (label < 0 || count == 1) result.push_back(label);
    }
  } else {
    result = parse_term(equation.substr(arrow + 2), uses.empty() ? 0 : -uses.begin()->first);
  }
  for (const std::int64_t label : result) {
    if (uses.erase(label) == 0) invalid("the result of '{}' repeats a label, or has one that no operand has", equation);
  }
  return graph::einsum(factors, result);
}

constexpr Operator einsum_table[] = {{"Einsum", 12, einsum}};

}  // namespace

Family einsum_operators() { return einsum_table; }

}  // namespace jink::onnx
