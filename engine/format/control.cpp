#include "engine/format/control.hpp"

#include "engine/format/steps.hpp"

namespace jink::format {
namespace {

using kernels::Type;

Type operand_type(const schema::Step& step, std::uint32_t index) {
  return static_cast<Type>(step.operands()->Get(index)->type());
}

// A step reads or writes only the first element of a scalar operand, so its axes need no check.
bool has_right_operands(const schema::Step& step, const Control& control) {
  const std::uint32_t operands = count(step.operands());
  const auto ends_in_bool = [&] { return operand_type(step, operands - 1) == Type::boolean; };
  if (step.outputs() != (control.action == Action::write_extent ? 1 : 0)) return false;
  switch (control.action) {
    case Action::repeat: return operands == 0 ? !control.count_is_bound : operands == 1 && ends_in_bool();
    case Action::guard: return operands == 1 && ends_in_bool();
    case Action::set_length: return operands == 1 && is_integer(operand_type(step, 0));
    case Action::check_index:
      return (operands == 1 || (operands == 2 && ends_in_bool())) && is_integer(operand_type(step, 0));
    case Action::write_extent: return operands == 1 && operand_type(step, 0) == Type::i64;
  }
  return false;
}

bool has_right_length(const Control& control, const schema::Model& model) {
  if (control.length < 0) return control.action != Action::set_length;
  const auto index = static_cast<std::uint32_t>(control.length);
  return index < count(model.lengths()) && model.lengths()->Get(index)->computed();
}

}  // namespace

Control control_of(const schema::Step& step) {
  if (const schema::Control* control = step.control()) {
    return {.action = control->action(),
            .count_is_bound = control->count_is_bound(),
            .is_capacity = control->is_capacity(),
            .steps = control->steps(),
            .max_count = control->action() == Action::repeat ? control->max_count() : 1,
            .value = control->value(),
            .limit = control->limit(),
            .length = control->length(),
            .text = text_of(control->text()),
            .conditions = control->conditions()};
  }
  const auto parameters = elements(step.parameters());
  if (parameters.size() != 2 || count(step.operands()) != 0) return {.max_count = 0};
  return {.is_plain_repeat = true,
          .steps = static_cast<std::uint32_t>(parameters[1]),
          .max_count = static_cast<std::uint32_t>(parameters[0])};
}

const char* check_control(const schema::Step& step, const schema::Model& model) {
  const Control control = control_of(step);
  if (control.max_count < 1 || control.max_count > INT32_MAX || control.steps > INT32_MAX) {
    return "a repeat takes a count and a number of steps";
  }
  if (control.is_plain_repeat) return nullptr;
  if (!has_right_operands(step, control)) return "a control step is unknown, or has the wrong operands";
  if (!has_right_length(control, model)) return "it sets a length that is given, or does not exist";
  const Formulas formulas(model);
  const bool exist = formulas.has(control.value) && formulas.has(control.limit);
  return exist && are_valid(control.conditions, formulas) ? nullptr : "it names a formula that does not exist";
}

void Nesting::enter(std::uint32_t step, const Control& control, const Formulas& formulas, const Sizes& sizes) {
  Level level = levels_[depth_];
  level.end = step + 1 + control.steps;
  if (control.action == Action::repeat) {
    level.count_dependence = formulas.dependence(control.value);
    const std::int64_t most = control.max_count;
    const std::int64_t count = level.count_dependence == Dependence::computed ? most : sizes(control.value, most);
    level.count = static_cast<std::uint32_t>(std::clamp<std::int64_t>(count, 0, most));
    level.times *= level.count;
  }
  levels_[++depth_] = level;
}

}  // namespace jink::format
