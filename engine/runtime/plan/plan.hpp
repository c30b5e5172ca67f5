// A plan: the steps, bound for one row count.
#pragma once

#include <cstdint>
#include <span>

#include "engine/runtime/plan/step.hpp"

namespace jink::plan {

struct BoundStep {
  const Step* step;
  kernels::Binding binding;  // A repeat has one unit, which does nothing.
};

struct Plan {
  std::span<BoundStep> steps;
  std::uint32_t rows = 0;  // 0 until it is bound.
  float cycles = 0;        // An estimate for one batch.
  float largest_step_cycles = 0;
};

// Fills in `plan.steps`, which has room for them.
void bind(Plan& plan, std::span<const Step* const> steps, std::uint32_t rows);

}  // namespace jink::plan
