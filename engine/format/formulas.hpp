// The file's integer program: small formulas that turn lengths into extents, strides, offsets and counts.
//
// A formula is a few instructions for a stack of numbers. With `frames` as length 0, (frames + 1) / 2 is
//
//     length 0,  constant 1,  add,  constant 2,  divide
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/format/file.hpp"

namespace jink::format {

using schema::Dependence;

using Formula = std::uint32_t;  // Counted from 1.
inline constexpr Formula no_formula = 0;

inline constexpr std::uint32_t max_formula_instructions = 4096;
inline constexpr std::uint32_t max_formula_stack = 64;

// No length, and no number inside a formula, is further from 0. A formula that passes it gives `overflowed`, which is
// too large for every use.
inline constexpr std::int64_t max_formula_value = std::int64_t{1} << 60;
inline constexpr std::int64_t overflowed = INT64_MAX;

// The formulas of a file that has passed `check_formulas`.
class Formulas {
 public:
  Formulas() = default;
  explicit Formulas(const schema::Model& model)
      : instructions_(elements(model.instructions())), formulas_(elements(model.formulas())) {}

  std::size_t size() const { return formulas_.size(); }
  bool has(Formula formula) const { return formula <= formulas_.size(); }  // `no_formula` included.

  std::span<const schema::Instruction> instructions(Formula formula) const {
    const std::uint32_t begin = formula > 1 ? formulas_[formula - 2].end() : 0;
    return {instructions_.data() + begin, formulas_[formula - 1].end() - begin};
  }

  Dependence dependence(Formula formula) const {
    return formula == no_formula ? Dependence::fixed : formulas_[formula - 1].dependence();
  }
  Dependence dependence(const schema::Tensor& tensor) const;

  // `lengths` has an entry for each of the model's.
  std::int64_t evaluate(Formula formula, const std::int64_t* lengths) const;

 private:
  std::span<const schema::Instruction> instructions_;
  std::span<const schema::Formula> formulas_;
};

// What the formulas come to for one run, or for one of its rows.
struct Sizes {
  const Formulas* formulas = nullptr;         // Null to take the numbers that the file has beside its formulas.
  const std::int64_t* run_values = nullptr;   // Null, or each formula's value at the run's lengths.
  const std::int64_t* row_lengths = nullptr;  // If set, formulas with computed lengths are worked out from these.
  const std::size_t* port_bytes = nullptr;    // The room for a row of each input, and then of each output.

  std::int64_t operator()(Formula formula, std::int64_t otherwise = 0) const {
    if (formula == no_formula || !formulas) return otherwise;
    const bool by_row = !run_values || (row_lengths && formulas->dependence(formula) == Dependence::computed);
    return by_row ? formulas->evaluate(formula, row_lengths) : run_values[formula];
  }
};

using Conditions = flatbuffers::Vector<flatbuffers::Offset<schema::Condition>>;

// Whether each has two formulas that exist. The list may be null.
bool are_valid(const Conditions* conditions, const Formulas& formulas);

// Fails with both sides of the first condition that does not hold.
[[nodiscard]] jink_status check_conditions(const Conditions* conditions, const Sizes& sizes, jink_error* error);

}  // namespace jink::format
