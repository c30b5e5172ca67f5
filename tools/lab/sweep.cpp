#include "tools/lab/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/program/command.hpp"
#include "tools/text/escape.hpp"

namespace jink::tools {
namespace {

// Replaces each scenario by one for every value. `set` returns false where the setting has no effect.
template <class Value, class Set>
void multiply(std::vector<Scenario>& scenarios, const std::vector<Value>& values, Set set) {
  if (values.empty()) return;
  std::vector<Scenario> product;
  for (Scenario scenario : scenarios) {
    for (const Value value : values) {
      const bool matters = set(scenario, value);
      product.push_back(scenario);
      if (!matters) break;
    }
  }
  scenarios = std::move(product);
}

template <class Value>
bool assign(Value& field, Value value, bool matters = true) {
  if (matters) field = value;
  return matters;
}

}  // namespace

std::vector<Scenario> Sweep::scenarios() const {
  std::vector<Scenario> all = {{.threading = {.threads = policies.empty() ? 1U : 0U, .wait = wait, .warm = warm}}};
  const bool any_gap = std::ranges::any_of(gaps_ms, [](double gap) { return gap > 0; });
  multiply(all, isas, [](Scenario& s, jink_isa isa) { return assign(s.isa, isa); });
  multiply(all, rows, [](Scenario& s, std::size_t count) { return assign(s.rows, count); });
  for (const LengthValues& length : lengths) {
    multiply(all, length.values, [&](Scenario& s, std::int64_t value) {
      std::erase_if(s.lengths, [&](const auto& named) { return named.first == length.name; });
      s.lengths.emplace_back(length.name, value);
      return true;
    });
  }
  multiply(all, strategies, [](Scenario& s, jink_strategy strategy) { return assign(s.strategy, strategy); });
  multiply(all, gaps_ms, [](Scenario& s, double gap) { return assign(s.pause.gap_ms, gap); });
  multiply(all, jitters_ms,
           [&](Scenario& s, double ms) { return assign(s.pause.jitter_ms, ms, s.pause.gap_ms > 0 || !any_gap); });
  multiply(all, work,
           [](Scenario& s, bool busy) { return assign(s.pause.work, busy, s.pause.gap_ms + s.pause.jitter_ms > 0); });
  if (real_frame) {
    for (Scenario& scenario : all) scenario.pause = tools::real_frame;
  }
  multiply(all, evict, [](Scenario& s, bool cold) { return assign(s.pause.evict, cold); });
  multiply(all, threads, [](Scenario& s, std::uint32_t count) { return assign(s.threading.threads, count); });
  multiply(all, policies, [](Scenario& s, jink_wait_policy policy) {
    return assign(s.threading.wait.policy, policy, s.threading.threads != 1);
  });
  return all;
}

Budget Effort::budget(const Pause& pause) const {
  if (runs) return {.seconds = 0, .min_runs = *runs, .max_runs = *runs};
  if (seconds) return {.seconds = *seconds, .min_runs = 3};
  return {.seconds = pause.gap_ms > 0 ? 2.0 : 0.5};
}

void Progress::begin(const std::string& what, double expected_seconds) {
  ++begun_;
  if (seconds_since(start_) + expected_seconds > 1.5) note(fmt::format("[{}/{}] {}", begun_, total_, printable(what)));
}

Result Lab::measure(const std::string& name, const ModelFile& file, const InputRows& inputs, const Scenario& scenario,
                    bool with_profile) {
  const Budget budget = effort_.budget(scenario.pause);
  const double least_seconds = scenario.pause.gap_ms * static_cast<double>(budget.min_runs) / 1e3;
  progress_.begin(name + ": " + describe(scenario), std::max(budget.seconds, least_seconds));

  const Model model = file.load(scenario.isa);
  Result result{.model = name, .scenario = scenario, .isa_used = model.info().isa};
  {
    Rig rig(model, inputs, scenario);
    result.scenario.threading.threads = rig.threads();
    const Subject subject = rig.subject();
    subject.write_inputs();
    result.first_us = time_us(subject.run);
    Measurement measurement = caller_.measure(subject, scenario.pause, budget);
    result.cpu_share = measurement.cpu_share();
    result.latency_us = summarize(std::move(measurement.latencies_us));
    if (with_profile) result.profile = take_profile(model, rig, caller_, scenario.pause, budget);
  }  // The pool is gone before loads are timed.
  result.load_us = median(time_loads_us(file, scenario, {.seconds = 0.05, .min_runs = 3, .max_runs = 25}));
  return result;
}

}  // namespace jink::tools
