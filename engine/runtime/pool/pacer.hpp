// What one worker should do while it has no work: which models to keep warm, and until when it may sleep. It reads no
// clock: every time is an argument.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/runtime/pool/warm_models.hpp"
#include "jink/pool.h"

namespace jink::pool {

// In a run with more work than this for each worker, even a cold caller is of more use helping than waiting.
inline constexpr float max_handoff_cycles = 600'000;

// jink_wait_options, with its defaults filled in.
struct WaitSettings {
  jink_wait_policy policy = JINK_WAIT_PACED;
  Nanoseconds spin = 100 * platform::microsecond;
  float allowance = 0.12F;
};

constexpr bool never_sleeps(jink_wait_policy policy) { return policy == JINK_WAIT_SPIN || policy == JINK_WAIT_YIELD; }
constexpr bool warms(jink_wait_policy policy) { return policy == JINK_WAIT_PACED || never_sleeps(policy); }

// Which of the pool's workers this is, and so which models it looks after.
struct WorkerIndex {
  std::uint32_t index;
  std::uint32_t count;

  // All of a model's hand-offs go to one worker.
  bool takes_handoffs(std::size_t slot) const { return slot % count == index; }

  // That worker wakes and warms the model before a request. So do as many others as the run is large enough to use.
  bool prepares_for(std::size_t slot, const RunCost& cost) const;
};

class Pacer {
 public:
  Pacer(WarmModels& models, WorkerIndex worker) : models_(models), worker_(worker) {}

  // Decides which models' requests are expected now, and stops hand-offs for the others.
  void review(const WaitSettings& settings, Nanoseconds now);

  // When that decision may change. A worker that expects no request can sleep until then.
  Nanoseconds next_review() const { return next_review_; }
  bool expects_request() const { return expected_ != 0; }

  // The slot of a model that is due to be warmed, or `no_slot`.
  std::size_t next_to_warm(Nanoseconds now) const;

  // Whether a warming that began at `start` should go on with a full run that would end at `end`. That is so if the
  // model had gone cold, and its request is not due before then.
  bool wants_full_run(std::size_t slot, Nanoseconds start, Nanoseconds end) const;

  // Once a model is warm, its runs may be handed off.
  void note_warmed(std::size_t slot, Nanoseconds start, Nanoseconds end);

  // The worker's alarm went off this much after its time.
  void note_oversleep(Nanoseconds delay);

 private:
  bool review_paced(std::size_t slot, const WaitSettings& settings, Nanoseconds now);
  bool is_cold(std::size_t slot, Nanoseconds time) const { return time > next_warming_[slot] + platform::millisecond; }
  Nanoseconds last_request() const;
  void review_by(Nanoseconds time);

  WarmModels& models_;
  WorkerIndex worker_;
  std::uint32_t expected_ = 0;         // A bit for each slot.
  std::uint32_t hot_loop_checks_ = 0;  // Reviews in a row that found a hot loop.
  Nanoseconds next_review_ = 0;
  Nanoseconds oversleep_ = 0;                           // The worst of late.
  std::array<Nanoseconds, slot_count> warming_time_{};  // From cold, likewise.
  std::array<Nanoseconds, slot_count> next_warming_{};
  std::array<Nanoseconds, slot_count> due_{};  // Of the next request, or `never` where that is unknown.
};

}  // namespace jink::pool
