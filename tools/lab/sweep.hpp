// Measuring a model in many scenarios.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "tools/lab/results.hpp"
#include "tools/program/choices.hpp"

namespace jink::tools {

// The values to try of each setting. An empty list stands for the setting's default.
struct Sweep {
  std::vector<std::size_t> rows;
  std::vector<LengthValues> lengths;
  std::vector<double> gaps_ms;
  std::vector<double> jitters_ms;
  std::vector<bool> evict;
  std::vector<bool> work;
  std::vector<jink_strategy> strategies;
  std::vector<std::uint32_t> threads;  // By default 1, or a pool of the default size where a wait policy is named.
  std::vector<jink_wait_policy> policies;
  std::vector<jink_isa> isas;
  jink_wait_options wait{};  // Besides the policy.
  bool warm = false;
  bool real_frame = false;  // In place of the gaps, the jitters and the work.

  // Every combination, once: a wait policy means nothing without a pool, nor jitter and work without a gap.
  [[nodiscard]] std::vector<Scenario> scenarios() const;
};

// How long to measure each scenario. With neither, long enough for a steady median.
struct Effort {
  std::optional<double> seconds;
  std::optional<std::size_t> runs;

  [[nodiscard]] Budget budget(const Pause& pause) const;
};

// Says on standard error what comes next, once the work has gone on for long enough to make anyone wonder.
class Progress {
 public:
  explicit Progress(std::size_t total) : total_(total) {}
  void begin(const std::string& what, double expected_seconds = 0);

 private:
  Clock::time_point start_ = Clock::now();
  std::size_t total_;
  std::size_t begun_ = 0;
};

class Lab {
 public:
  Lab(Effort effort, std::size_t measurements) : effort_(effort), progress_(measurements) {}

  Result measure(const std::string& name, const ModelFile& file, const InputRows& inputs, const Scenario& scenario,
                 bool with_profile = false);

 private:
  Effort effort_;
  Progress progress_;
  Caller caller_;
};

}  // namespace jink::tools
