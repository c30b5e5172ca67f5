#include "engine/runtime/plan/plan.hpp"

#include <algorithm>

namespace jink::plan {
namespace {

constexpr float dispatch_cycles = 40;

void do_nothing(const void*, std::uint32_t, const kernels::Call&, std::uint32_t, std::uint32_t) {}

}  // namespace

void bind(Plan& plan, std::span<const Step* const> steps, std::uint32_t rows) {
  plan.rows = rows;
  plan.cycles = dispatch_cycles;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Step& step = *steps[index];
    const kernels::Binding binding =
        step.kernel ? step.kernel->bind(step.prepared(), rows) : kernels::Binding{.run = do_nothing, .units = 1};
    plan.steps[index] = {&step, binding};
    plan.cycles += (binding.cycles + dispatch_cycles) * static_cast<float>(step.times);
    plan.largest_step_cycles = std::max(plan.largest_step_cycles, binding.cycles);
  }
}

}  // namespace jink::plan
