#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "engine/runtime/pool/demand.hpp"
#include "engine/runtime/run/executor.hpp"

namespace jink::pool {

// The models that a pool keeps warm. A model joins at its first run and leaves when it or the pool is destroyed, on any
// thread and in either order.
class Roster {
 public:
  static constexpr std::size_t capacity = 32;
  static constexpr std::size_t absent = capacity;

  std::size_t find(const jink_model* model) const {
    std::size_t place = 0;
    while (place < capacity && models_[place].load(std::memory_order_relaxed) != model) ++place;
    return place;
  }

  // The model's place, or `absent` where there is no room. The model will call `executor.forget`, which calls `remove`.
  std::size_t admit(const jink_model& model, jink_executor& executor);

  // Returns once no thread is visiting the model.
  void remove(const jink_model& model);

  // Returns once no model will call the executor.
  void dismiss_all(jink_executor& executor);

  bool occupied(std::size_t place) const { return models_[place].load(std::memory_order_relaxed) != nullptr; }
  Demand& demand(std::size_t place) { return demands_[place]; }

  // Calls `use` with the model at `place`, if there is one, and keeps it alive meanwhile.
  template <class Use>
  void visit(std::size_t place, Use use) {
    ++visitors_[place];
    if (const jink_model* model = models_[place].load()) use(*model);
    --visitors_[place];
  }

 private:
  std::array<std::atomic<const jink_model*>, capacity> models_{};
  std::array<Demand, capacity> demands_;
  std::array<std::atomic<std::uint32_t>, capacity> visitors_{};
  std::atomic<std::uint32_t> watched_{0};
};

}  // namespace jink::pool
