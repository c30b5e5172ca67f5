#include "engine/runtime/plan/plan.hpp"

#include <algorithm>

namespace jink::plan {

kernels::Binding idle_binding() {
  return {.run = [](const void*, std::uint32_t, const kernels::Call&, std::uint32_t, std::uint32_t) {}, .units = 1};
}

void bind(Plan& plan, std::span<const ListedStep> steps) {
  constexpr float dispatch_cycles = 40;
  plan.cycles = dispatch_cycles;
  plan.largest_step_cycles = 0;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Step& step = *steps[index].step;
    const std::uint32_t calls = step.route == Route::by_row ? plan.rows : 1;
    BoundStep& bound = plan.steps[index];
    if (!bound.step || step.addresses != Dependence::fixed) {
      bound = {&step, step.is_prepared ? step.kernel->bind(step.prepared(), plan.rows / calls) : idle_binding()};
    }
    const float cycles = bound.binding.cycles;
    plan.cycles += (cycles + dispatch_cycles) * static_cast<float>(calls) * static_cast<float>(steps[index].times);
    plan.largest_step_cycles = std::max(plan.largest_step_cycles, cycles);
  }
}

}  // namespace jink::plan
