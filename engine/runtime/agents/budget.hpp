// What a frame may spend, and how it is cut into turns. A budget is either work, which is exact, or time, which has to
// be estimated from earlier turns.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "jink/agents.h"

namespace jink::agents {

// A piece of one crowd's work: a new group that runs whole, the first slice of a new group, or a further slice.
struct Turn {
  std::uint32_t new_rows = 0;  // How many requests it takes from the queue. 0 for a further slice.
  bool sliced = false;
  std::uint64_t work = 0;
  std::uint64_t cost = 0;  // What it is expected to take, in the budget's unit.
};

class Budget {
 public:
  // The crowd's next turn, charged to the budget. Nothing if no turn fits, or if all its requests have just failed.
  virtual std::optional<Turn> grant(jink_crowd& crowd) = 0;

  // Whether no turn of any crowd will fit.
  virtual bool is_used_up() const = 0;

  // Replaces the expected costs of the turns so far by their real ones. They must all have been run.
  virtual void measure() {}

  // A turn has needed this much less work than it was granted. Returns how much of its cost that gives back.
  virtual std::uint64_t refund(std::uint64_t /*work*/) { return 0; }

  // Null unless turns are to be timed.
  virtual const jink_scheduler_options* clock() const { return nullptr; }

 protected:
  ~Budget() = default;
};

// Its turns depend on nothing but the requests and the cooked files.
class WorkBudget final : public Budget {
 public:
  explicit WorkBudget(std::uint64_t work) : left_(work) {}

  std::optional<Turn> grant(jink_crowd& crowd) override;
  bool is_used_up() const override { return left_ == 0; }
  std::uint64_t refund(std::uint64_t work) override {
    left_ += work;
    return work;
  }

 private:
  std::uint64_t left_;
};

// How many nanoseconds one unit of some cost takes. The estimate rises fast and falls slowly, since too low a guess
// breaks a frame and too high a guess does not. One sample at most doubles it, as the thread may have been interrupted.
class TimePerUnit {
 public:
  explicit TimePerUnit(double first_guess) : nanoseconds_(first_guess) {}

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

// What a crowd's runs have been seen to take. The first guesses are those of a slow machine.
struct MeasuredTimes {
  struct PerStepWork : TimePerUnit {
    PerStepWork() : TimePerUnit(0.25) {}
  };

  TimePerUnit per_group_cycle{1};        // For each cycle that the planner expects a whole group to take.
  std::span<PerStepWork> per_step_work;  // For each step: a unit of work takes 50 times as long in some as in others.
  double current_group = 0;              // The nanoseconds that the current group's turns have taken so far.
};

// Estimates may be off severalfold, so each turn, and each wave of turns, takes only a part of the time that is left.
class TimeBudget final : public Budget {
 public:
  TimeBudget(const jink_scheduler_options& options, std::uint64_t nanoseconds);

  std::optional<Turn> grant(jink_crowd& crowd) override;
  bool is_used_up() const override;
  void measure() override;
  const jink_scheduler_options* clock() const override { return &options_; }

 private:
  std::optional<Turn> whole_group(jink_crowd& crowd, std::uint32_t most_rows) const;
  std::optional<Turn> first_slice(jink_crowd& crowd, std::uint32_t most_rows) const;  // It only opens the run.
  std::optional<Turn> next_slice(jink_crowd& crowd) const;

  const jink_scheduler_options& options_;
  std::uint64_t start_;
  double total_;
  double measured_left_;        // As of the last reading of the clock.
  double left_;                 // That, less the expected cost of the turns granted since.
  bool made_progress_ = false;  // Until it has, the frame grants a turn even if it does not fit.
};

std::uint64_t read_clock(const jink_scheduler_options& options);

}  // namespace jink::agents
