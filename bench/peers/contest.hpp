// Measuring Jink and its peers on the same model, in turns.
#pragma once

#include <functional>
#include <set>

#include "bench/peers/standings.hpp"
#include "bench/peers/workload.hpp"
#include "tools/lab/scenario.hpp"

namespace jink::bench {

enum class Event { hot, evicted, load, idle, jitter, work, frame };

struct Rules {
  std::set<Event> events;
  std::vector<std::size_t> hot_rows;
  jink_isa isa = JINK_ISA_BEST;
  double gap_ms = 16.7;
  double effort = 1;         // Scales the time that every measurement takes.
  bool every_model = false;  // Gives all models the events that are meant for policies.
};

class Contest {
 public:
  Contest(Rules rules, Standings& standings) : rules_(std::move(rules)), standings_(standings) {}

  // Adds the model's matches to the standings.
  void hold(const Case& source);

 private:
  [[nodiscard]] Match start_match(const Workload& workload, std::string scenario) const;
  [[nodiscard]] Budget budget(double seconds, double min_runs, std::size_t warm_up_runs) const;

  // Calls `attempt` for each peer that could take the model, and records what it throws as that peer's problem.
  void for_each_peer(Match& match, const std::function<void(const Peer&, std::size_t index)>& attempt) const;

  void race(const Workload& workload, std::size_t rows, bool evict);
  void time_loads(const Workload& workload);

  // `thread_counts` holds those to try for each peer, and is narrowed to its best.
  void race_after_gap(const Workload& workload, const Pause& pause, std::vector<std::vector<unsigned>>& thread_counts);

  Rules rules_;
  Standings& standings_;
  Caller caller_;
};

}  // namespace jink::bench
