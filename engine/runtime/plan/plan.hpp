// A plan: the steps, bound for one row count.
#pragma once

#include <cstdint>
#include <span>

#include "engine/runtime/plan/step.hpp"

namespace jink::plan {

struct BoundStep {
  const Step* step;
  kernels::Binding binding;  // For one row if the step runs by row, and `idle_binding` if it is not prepared.
};

struct Plan {
  std::span<BoundStep> steps;
  std::uint32_t rows = 0;
  float cycles = 0;  // An estimate for one batch. 0 while the plan is not bound.
  float largest_step_cycles = 0;
};

// One unit, which does nothing.
kernels::Binding idle_binding();

// Fills in `plan.steps`, which has room for them. A step that is fixed and already bound keeps its binding.
void bind(Plan& plan, std::span<const ListedStep> steps);

}  // namespace jink::plan
