#include "engine/cook/schedule/formulas.hpp"

#include <algorithm>

#include "engine/cook/graph/error.hpp"

namespace jink::cook {

using schema::Operation;

format::Formula FormulaTable::formula_for(const graph::Extent& extent) {
  const auto [known, is_new] = known_.emplace(extent, static_cast<format::Formula>(formulas_.size() + 1));
  if (!is_new) return known->second;

  const std::size_t begin = instructions_.size();
  push(extent);
  if (instructions_.size() - begin > format::max_formula_instructions) {
    fail(graph::Fault::unsupported, "the size {:.200} is too long a formula: fix one of its lengths with --dim",
         to_string(extent));
  }
  auto dependence = format::Dependence::fixed;
  for (const graph::Length& length : lengths_in(extent)) {
    dependence = std::max(dependence, length.from_data ? format::Dependence::computed : format::Dependence::given);
  }
  formulas_.emplace_back(static_cast<std::uint32_t>(instructions_.size()), dependence);
  return known->second;
}

void FormulaTable::push(const graph::Extent& extent) {
  if (extent.is_fixed()) return emit(Operation::constant, extent.constant());
  push(extent.terms().front());
  for (const graph::Term& term : extent.terms().subspan(1)) {
    push(term);
    emit(Operation::add);
  }
  if (extent.constant() == 0) return;
  emit(Operation::constant, extent.constant());
  emit(Operation::add);
}

void FormulaTable::push(const graph::Term& term) {
  push(*term.factors.front());
  for (const auto& factor : std::span(term.factors).subspan(1)) {
    push(*factor);
    emit(Operation::multiply);
  }
  if (term.coefficient == 1) return;
  emit(Operation::constant, term.coefficient);
  emit(Operation::multiply);
}

void FormulaTable::push(const graph::Atom& atom) {
  using Kind = graph::Atom::Kind;
  if (atom.kind == Kind::length) return emit(Operation::length, static_cast<std::int64_t>(atom.length.index));
  push(atom.a);
  push(atom.b);
  emit(atom.kind == Kind::quotient ? Operation::divide
                                   : (atom.kind == Kind::minimum ? Operation::minimum : Operation::maximum));
}

}  // namespace jink::cook
