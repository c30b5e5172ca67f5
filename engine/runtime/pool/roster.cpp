#include "engine/runtime/pool/roster.hpp"

#include "engine/platform/waiting.hpp"

namespace jink::pool {

std::size_t Roster::admit(const jink_model& model, jink_executor& executor) {
  if (const std::size_t place = find(&model); place != absent) return place;
  if (find(nullptr) == absent || runtime::watch(model, executor) != runtime::Watch::added) return absent;
  for (std::size_t place = 0; place < capacity; ++place) {
    const jink_model* vacant = nullptr;
    if (!models_[place].compare_exchange_strong(vacant, &model)) continue;
    ++watched_;
    return place;
  }
  runtime::unwatch(model, executor);
  return absent;
}

void Roster::remove(const jink_model& model) {
  if (const std::size_t place = find(&model); place != absent) {
    demands_[place].clear();
    models_[place] = nullptr;
    while (visitors_[place] != 0) platform::yield();
  }
  --watched_;  // The last touch: from here on the pool may be gone.
}

void Roster::dismiss_all(jink_executor& executor) {
  for (std::size_t place = 0; place < capacity; ++place) {
    visit(place, [&](const jink_model& model) {
      if (runtime::unwatch(model, executor)) --watched_;
    });
  }
  while (watched_ != 0) platform::yield();
}

}  // namespace jink::pool
