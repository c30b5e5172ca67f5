// The models that a pool keeps warm, each in a slot with the history of its requests.
//
// A model is added at its first run. The host may destroy the model and the pool in either order, on any threads. So
// each tells the other when it goes: the model calls the executor's `forget`, and the pool calls `runtime::unwatch`.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "engine/runtime/pool/request_history.hpp"
#include "engine/runtime/run/executor.hpp"

namespace jink::pool {

inline constexpr std::size_t slot_count = 32;
inline constexpr std::size_t no_slot = slot_count;

class WarmModels {
 public:
  std::size_t find(const jink_model* model) const {
    std::size_t slot = 0;
    while (slot < slot_count && models_[slot].load(relaxed) != model) ++slot;
    return slot;
  }

  // The model's slot, or `no_slot` where there is no room. When the model is destroyed it calls `executor.forget`,
  // which must call `remove`.
  std::size_t add(const jink_model& model, jink_executor& executor);

  // Returns once no thread is inside `with_model` for it.
  void remove(const jink_model& model);

  // Returns once no model will call the executor.
  void remove_all(jink_executor& executor);

  // For the child of a fork, where a thread that was inside `with_model` will never come out.
  void forget_readers();

  bool occupied(std::size_t slot) const { return models_[slot].load(relaxed) != nullptr; }
  RequestHistory& history(std::size_t slot) { return histories_[slot]; }

  // Calls `use` with the slot's model, if it has one, and keeps the model from being destroyed meanwhile.
  template <class Use>
  void with_model(std::size_t slot, Use use) {
    ++readers_[slot];
    if (const jink_model* model = models_[slot].load()) use(*model);
    --readers_[slot];
  }

 private:
  std::array<std::atomic<const jink_model*>, slot_count> models_{};
  std::array<RequestHistory, slot_count> histories_;
  std::array<std::atomic<std::uint32_t>, slot_count> readers_{};  // Threads inside `with_model`.
  std::atomic<std::uint32_t> watched_{0};                         // Models that may still call `forget`.
};

}  // namespace jink::pool
