#include "engine/format/formulas.hpp"

#include <cmath>

#include "engine/platform/status.hpp"

namespace jink::format {
namespace {

using schema::Operation;

bool is_in_range(std::int64_t value) { return value >= -max_formula_value && value <= max_formula_value; }

// Both numbers are in range, so only a product can leave 64 bits.
std::int64_t apply(Operation operation, std::int64_t a, std::int64_t b) {
  switch (operation) {
    case Operation::add: return a + b;
    case Operation::multiply:
      return std::abs(static_cast<double>(a) * static_cast<double>(b)) < 0x1p62 ? a * b : overflowed;
    case Operation::divide: return b < 1 ? overflowed : a / b - (a % b < 0 ? 1 : 0);
    case Operation::minimum: return std::min(a, b);
    default: return std::max(a, b);
  }
}

// Whether the instructions keep within the stack, leave one number, and depend on what the formula says they do.
bool is_well_formed(std::span<const schema::Instruction> instructions, Dependence stated, const schema::Model& model) {
  std::uint32_t depth = 0;
  Dependence found = Dependence::fixed;
  for (const schema::Instruction& instruction : instructions) {
    const std::int64_t argument = instruction.argument();
    if (instruction.operation() == Operation::length) {
      if (argument < 0 || argument >= count(model.lengths())) return false;
      const bool computed = model.lengths()->Get(static_cast<std::uint32_t>(argument))->computed();
      found = std::max(found, computed ? Dependence::computed : Dependence::given);
      ++depth;
    } else if (instruction.operation() == Operation::constant) {
      ++depth;
    } else if (instruction.operation() > Operation::MAX || depth-- < 2) {
      return false;
    }
    if (depth > max_formula_stack) return false;
  }
  return depth == 1 && found == stated;
}

}  // namespace

Dependence Formulas::dependence(const schema::Tensor& tensor) const {
  Dependence most = Dependence::fixed;
  for (const Formula formula : elements(tensor.formulas())) most = std::max(most, dependence(formula));
  return most;
}

std::int64_t Formulas::evaluate(Formula formula, const std::int64_t* lengths) const {
  std::int64_t stack[max_formula_stack];
  std::size_t depth = 0;
  std::int64_t value = 0;
  for (const schema::Instruction& instruction : instructions(formula)) {
    if (instruction.operation() <= Operation::length) {
      stack[depth++] = value;
      value = instruction.operation() == Operation::length ? lengths[instruction.argument()] : instruction.argument();
    } else {
      value = apply(instruction.operation(), stack[--depth], value);
    }
    if (!is_in_range(value)) return overflowed;
  }
  return value;
}

bool are_valid(const Conditions* conditions, const Formulas& formulas) {
  return !conditions || std::all_of(conditions->begin(), conditions->end(), [&](const schema::Condition* condition) {
    return formulas.has(condition->left()) && formulas.has(condition->right());
  });
}

jink_status check_conditions(const Conditions* conditions, const Sizes& sizes, jink_error* error) {
  for (std::uint32_t index = 0; index < count(conditions); ++index) {
    const schema::Condition& condition = *conditions->Get(index);
    const std::int64_t left = sizes(condition.left()), right = sizes(condition.right());
    if (right != overflowed && (condition.at_most() ? left <= right : left == right)) continue;

    // A side that is only a number has no text.
    const auto is = [](const flatbuffers::String* text) { return text ? " = " : ""; };
    return fail(error, JINK_ERROR_LENGTH,
                {text_of(condition.left_text()), is(condition.left_text()), left,
                 condition.at_most() ? " must be at most " : " must equal ", text_of(condition.right_text()),
                 is(condition.right_text()), right, condition.reason() ? ": " : "", text_of(condition.reason())});
  }
  return JINK_OK;
}

jink_status check_formulas(const schema::Model& model, jink_error* error) {
  for (std::uint32_t index = 0; index < count(model.lengths()); ++index) {
    const schema::Length& length = *model.lengths()->Get(index);
    if (length.min() > length.max() || !is_in_range(length.min()) || !is_in_range(length.max())) {
      return fail_damaged(error, "a length has invalid bounds");
    }
  }

  if (!is_aligned_vector(model.instructions())) return fail_damaged(error, "its formulas are misaligned");
  const auto instructions = elements(model.instructions());
  std::uint32_t begin = 0;
  for (const schema::Formula& formula : elements(model.formulas())) {
    const std::uint32_t end = formula.end();
    if (end < begin || end > instructions.size() || end - begin > max_formula_instructions ||
        !is_well_formed(instructions.subspan(begin, end - begin), formula.dependence(), model)) {
      return fail_damaged(error, "a formula is invalid");
    }
    begin = end;
  }
  return are_valid(model.conditions(), Formulas(model)) ? JINK_OK : fail_damaged(error, "a condition is invalid");
}

}  // namespace jink::format
