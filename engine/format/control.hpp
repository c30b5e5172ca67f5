// The steps that need no kernel, and the regions that two of them open. engine/cook/schedule/program.hpp says what each
// of them does.
#pragma once

#include <cstdint>

#include "engine/format/formulas.hpp"

namespace jink::format {

using schema::Action;

// A control step of either version of the format. The fields are those of model.fbs.
struct Control {
  Action action = Action::repeat;
  bool count_is_bound = false;
  bool is_capacity = false;
  bool is_plain_repeat = false;  // All rows make `max_count` passes, and nothing else happens.
  std::uint32_t steps = 0;
  std::uint32_t max_count = 1;
  Formula value = no_formula;
  Formula limit = no_formula;
  std::int32_t length = -1;
  const char* text = "";
  const Conditions* conditions = nullptr;

  bool is_region() const { return action == Action::repeat || action == Action::guard; }
};

inline bool is_control(const schema::Step& step) {
  return static_cast<kernels::Primitive>(step.primitive()) == kernels::Primitive::control;
}

// Safe on any control step. The result is valid if the step has passed `check_control`.
Control control_of(const schema::Step& step);

// Returns null, or what is wrong with a control step whose operands are well formed.
const char* check_control(const schema::Step& step, const schema::Model& model);

inline constexpr std::uint32_t max_nesting = 32;

// The regions around a step, while the steps are read once each, in order.
class Nesting {
 public:
  explicit Nesting(std::uint32_t step_count) { levels_[0] = {step_count, 1, Dependence::fixed, 1}; }

  // Leaves the regions that end before `step`.
  void reach(std::uint32_t step) {
    while (depth_ > 0 && levels_[depth_].end <= step) --depth_;
  }

  // Enters the region that `control`, which is step number `step`, opens. A repeat's count is taken from `sizes` if
  // that is known before the run, and is otherwise the most that it can be.
  void enter(std::uint32_t step, const Control& control, const Formulas& formulas, const Sizes& sizes = {});

  std::uint32_t depth() const { return depth_; }
  std::uint32_t end() const { return levels_[depth_].end; }
  std::uint64_t times() const { return levels_[depth_].times; }  // The product of all the counts.

  // Of the innermost repeat.
  std::uint32_t count() const { return levels_[depth_].count; }
  Dependence count_dependence() const { return levels_[depth_].count_dependence; }

 private:
  struct Level {
    std::uint32_t end;
    std::uint32_t count;
    Dependence count_dependence;
    std::uint64_t times;
  };

  std::uint32_t depth_ = 0;
  Level levels_[max_nesting + 1];
};

}  // namespace jink::format
