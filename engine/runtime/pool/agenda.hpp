// What one worker should do while it has no work: which models to keep warm, and when to think again. Like the rhythms
// that it rests on, it reads no clock.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/runtime/pool/roster.hpp"
#include "jink/pool.h"

namespace jink::pool {

// jink_wait_options, with its defaults filled in.
struct WaitSettings {
  jink_wait_policy policy = JINK_WAIT_PACED;
  Nanoseconds spin = 100 * platform::microsecond;
  float allowance = 0.12F;
};

constexpr bool never_sleeps(jink_wait_policy policy) { return policy == JINK_WAIT_SPIN || policy == JINK_WAIT_YIELD; }
constexpr bool warms(jink_wait_policy policy) { return policy == JINK_WAIT_PACED || never_sleeps(policy); }

// A worker's position among the workers.
struct Seat {
  std::uint32_t index;
  std::uint32_t count;

  // A model's home is the one worker that takes over its runs.
  bool is_home(std::size_t place) const { return place % count == index; }

  // Others attend to the model too if its runs are large enough to be split among them.
  bool attends(std::size_t place, const Load& load) const;
};

class Agenda {
 public:
  Agenda(Roster& roster, Seat seat) : roster_(roster), seat_(seat) {}

  // Looks at every model's demand, and withdraws the offers that no longer stand.
  void review(const WaitSettings& settings, Nanoseconds now);

  Nanoseconds next_review() const { return next_review_; }
  bool expects_request() const { return expected_ != 0; }

  // The place of a model that is due to be warmed, or Roster::absent.
  std::size_t next_to_warm(Nanoseconds now) const;

  // Once a model is warm, its home offers to take over its runs.
  void note_warmed(std::size_t place, Nanoseconds start, Nanoseconds end);

  // The worker's alarm went off this much after its time.
  void note_oversleep(Nanoseconds delay);

 private:
  bool review_paced(std::size_t place, const WaitSettings& settings, Nanoseconds now);
  Nanoseconds last_request() const;
  void review_by(Nanoseconds time);

  Roster& roster_;
  Seat seat_;
  std::uint32_t expected_ = 0;      // A bit for each place.
  std::uint32_t stream_looks_ = 0;  // Reviews in a row that found a stream.
  Nanoseconds next_review_ = 0;
  Nanoseconds oversleep_ = 0;
  std::array<Nanoseconds, Roster::capacity> warming_time_{};
  std::array<Nanoseconds, Roster::capacity> next_warming_{};
};

}  // namespace jink::pool
