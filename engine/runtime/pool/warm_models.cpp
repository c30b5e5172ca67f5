#include "engine/runtime/pool/warm_models.hpp"

#include "engine/platform/waiting.hpp"

namespace jink::pool {

std::size_t WarmModels::add(const jink_model& model, jink_executor& executor) {
  if (const std::size_t slot = find(&model); slot != no_slot) return slot;
  if (find(nullptr) == no_slot || runtime::watch(model, executor) != runtime::Watch::added) return no_slot;
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    const jink_model* vacant = nullptr;
    if (!models_[slot].compare_exchange_strong(vacant, &model)) continue;
    ++watched_;
    return slot;
  }
  runtime::unwatch(model, executor);
  return no_slot;
}

void WarmModels::remove(const jink_model& model) {
  if (const std::size_t slot = find(&model); slot != no_slot) {
    histories_[slot].clear();
    models_[slot] = nullptr;
    while (readers_[slot] != 0) platform::yield();
  }
  --watched_;  // From here on the pool may be gone.
}

void WarmModels::remove_all(jink_executor& executor) {
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    with_model(slot, [&](const jink_model& model) {
      if (runtime::unwatch(model, executor)) --watched_;
    });
  }
  while (watched_ != 0) platform::yield();
}

void WarmModels::forget_readers() {
  for (std::atomic<std::uint32_t>& readers : readers_) readers = 0;
}

}  // namespace jink::pool
