// What a frame may spend: work, which is exact, or time, which is measured.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/runtime/agents/crowd.hpp"

namespace jink::agents {

class Budget {
 public:
  // The next turn of a crowd that has work, charged to the budget. Nothing if it does not fit.
  virtual std::optional<Turn> grant(jink_crowd& crowd) = 0;

  // The turns granted so far have been played.
  virtual void settle() {}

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

 private:
  std::uint64_t left_;
};

// Estimates may be off severalfold, so each turn takes only a part of the time that is left.
class TimeBudget final : public Budget {
 public:
  TimeBudget(const jink_scheduler_options& options, std::uint64_t nanoseconds);

  std::optional<Turn> grant(jink_crowd& crowd) override;
  void settle() override;
  const jink_scheduler_options* clock() const override { return &options_; }

 private:
  std::optional<Turn> whole_group(jink_crowd& crowd) const;
  std::optional<Turn> first_slice(jink_crowd& crowd) const;  // It only opens the run, and costs nothing.
  std::optional<Turn> next_slice(const jink_crowd& crowd) const;

  const jink_scheduler_options& options_;
  std::uint64_t start_;
  double total_;
  double left_;
  bool served_ = false;
};

std::uint64_t read_clock(const jink_scheduler_options& options);

}  // namespace jink::agents
