// Compiles extents into a cooked file's formulas. engine/format/formulas.hpp runs them.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "engine/cook/graph/extent.hpp"
#include "engine/format/formulas.hpp"

namespace jink::cook {

class FormulaTable {
 public:
  // Equal extents share a formula.
  format::Formula formula_for(const graph::Extent& extent);

  // The same, but a number needs none.
  format::Formula formula_if_varies(const graph::Extent& extent) {
    return extent.is_fixed() ? format::no_formula : formula_for(extent);
  }

  const std::vector<schema::Instruction>& instructions() const { return instructions_; }
  const std::vector<schema::Formula>& formulas() const { return formulas_; }

 private:
  struct ByForm {
    bool operator()(const graph::Extent& a, const graph::Extent& b) const { return std::is_lt(compare_forms(a, b)); }
  };

  void push(const graph::Extent& extent);
  void push(const graph::Term& term);
  void push(const graph::Atom& atom);
  void emit(schema::Operation operation, std::int64_t argument = 0) { instructions_.emplace_back(argument, operation); }

  std::vector<schema::Instruction> instructions_;
  std::vector<schema::Formula> formulas_;
  std::map<graph::Extent, format::Formula, ByForm> known_;
};

}  // namespace jink::cook
