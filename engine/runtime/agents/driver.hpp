// What a crowd has for its current model, and replaces at a reload: a runner, and what runs have been seen to cost.
#pragma once

#include <algorithm>
#include <span>

#include "engine/runtime/run/runner.hpp"
#include "jink/agents.h"

namespace jink::agents {

// The measured nanoseconds for some unit of cost. It rises fast and falls slowly, since too low a guess breaks a frame
// and too high a guess does not. One sample at most doubles it, as the thread may simply have been interrupted.
class Pace {
 public:
  explicit Pace(double first_guess) : nanoseconds_(first_guess) {}

  double time_for(double units) const { return units * nanoseconds_; }
  double units_in(double time) const { return time / nanoseconds_; }

  void learn(double units, double time) {
    if (units <= 0) return;
    const double sample = std::max(time / units, 1e-6);
    const double lowered = measured_ ? (3 * nanoseconds_ + sample) / 4 : sample;
    nanoseconds_ = sample > nanoseconds_ ? std::min(sample, 2 * nanoseconds_) : lowered;
    measured_ = true;
  }

 private:
  double nanoseconds_;
  bool measured_ = false;
};

// Both kinds of pace start at a slow machine's.
struct Driver {
  [[nodiscard]] jink_status create(const jink_model& model, const jink_crowd_options& options, jink_error* error);

  InBlock<jink_runner> runner;
  Pace group_pace{1};          // For each cycle that the planner expects of a whole group.
  std::span<Pace> step_paces;  // For each unit of a step's work, whose time differs fiftyfold between primitives.
  Block block;
};

}  // namespace jink::agents
