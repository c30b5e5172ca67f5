#include "engine/runtime/agents/driver.hpp"

#include <memory>

namespace jink::agents {

jink_status Driver::create(const jink_model& model, const jink_crowd_options& options, jink_error* error) {
  const jink_runner_options wanted{
      .allocator = options.allocator, .strategy = options.strategy, .max_batch_rows = options.max_batch_rows};
  jink_runner* made = nullptr;
  if (const jink_status status = jink_runner_create(&model, &wanted, &made, error)) return status;
  runner.reset(made);

  const std::size_t steps = std::max<std::size_t>(model.info.step_count, 1);
  if (const jink_status status = block.allocate(options.allocator, steps * sizeof(Pace), "a crowd", error))
    return status;
  step_paces = {reinterpret_cast<Pace*>(block.data()), steps};
  std::uninitialized_fill(step_paces.begin(), step_paces.end(), Pace(0.25));
  return JINK_OK;
}

}  // namespace jink::agents
