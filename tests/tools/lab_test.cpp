#include <doctest/doctest.h>

#include "tools/lab/sweep.hpp"
#include "tools/lab/tuning.hpp"
#include "tools/text/failure.hpp"

namespace jink::test {
namespace {

using namespace tools;
using Words = std::vector<std::string>;

Words describe_all(const Sweep& sweep) {
  Words names;
  for (const Scenario& scenario : sweep.scenarios()) names.push_back(describe(scenario));
  return names;
}

Result result_with(double us, double cpu_share) { return {.latency_us = summarize({us}), .cpu_share = cpu_share}; }

TEST_CASE("percentiles interpolate") {
  const Summary summary = summarize({50, 10, 40, 20, 30});
  CHECK(summary.p50 == 30);
  CHECK(summary.p90 == doctest::Approx(46));
  CHECK(summary.p99 == doctest::Approx(49.6));
  CHECK(summary.mean == 30);
  CHECK(summary.max == 50);
  CHECK(geometric_mean(std::vector{2.0, 8.0}) == doctest::Approx(4));
}

TEST_CASE("a sweep has each distinct scenario once") {
  CHECK(describe_all({}) == Words{"1 row, hot, 1 thread"});
  CHECK(describe_all({.policies = {JINK_WAIT_SPIN}}) == Words{"1 row, hot, a pool, spin"});
  CHECK(describe_all({.threads = {1, 2}, .policies = {JINK_WAIT_SPIN, JINK_WAIT_BLOCK}}) ==
        Words{"1 row, hot, 1 thread", "1 row, hot, 2 threads, spin", "1 row, hot, 2 threads, block"});
  CHECK(describe_all({.rows = {8}, .gaps_ms = {0, 5}, .jitters_ms = {1}, .work = {false, true}}) ==
        Words{"8 rows, hot, 1 thread", "8 rows, after 5 ± 1 ms, 1 thread", "8 rows, after 5 ± 1 ms of work, 1 thread"});
}

TEST_CASE("a real frame keeps to its schedule, however short its work") {
  CHECK(describe_all({.real_frame = true}) == Words{"1 row, after 11 ± 3 ms of work at 60 Hz, 1 thread"});
  const Clock::time_point start = Clock::now();
  Caller caller;
  for (int frame = 0; frame < 3; ++frame) caller.wait({.gap_ms = 0.01, .frame_ms = 5});
  CHECK(seconds_since(start) >= 0.015);
}

TEST_CASE("the caller writes inputs before every run, and counts none of the warm-up") {
  std::string calls;
  const Subject subject{[&] { calls += 'i'; }, [&] { calls += 'r'; }, [&] { calls += 'w'; }};
  const Measurement measurement = Caller().measure(subject, {}, {.seconds = 0, .min_runs = 2, .warm_up_runs = 1});
  CHECK(calls == "iriwriwr");
  CHECK(measurement.latencies_us.size() == 2);
}

TEST_CASE("tuning takes the fastest settings that fit, unless the gain is noise") {
  const std::vector results = {result_with(100, 0.01), result_with(95, 0.02), result_with(20, 0.08), result_with(5, 1)};
  CHECK(&choose_best(results, 0.05) == &results[0]);
  CHECK(&choose_best(results, 0.1) == &results[2]);
  CHECK(&choose_best(results, 1) == &results[3]);
  CHECK(&choose_best(results, 0.001) == &results[0]);
  CHECK(tuning_candidates(1, 1).size() == 1);
  CHECK(tuning_candidates(2, 0.1).back().wait.policy == JINK_WAIT_PACED);
  CHECK(tuning_candidates(2, 1.5).back().wait.policy == JINK_WAIT_SPIN);
}

TEST_CASE("a baseline finds the same model in the same scenario") {
  Result result = result_with(12.5, 1);
  result.model = "caf\xE9.jink";  // Not UTF-8.
  const Baseline baseline("\xEF\xBB\xBF" + write_json({&result, 1}));
  CHECK(baseline.p50_us(result) == 12.5);
  result.scenario.rows = 8;
  CHECK(baseline.p50_us(result) == 0);
  for (const char* bad : {"", "{}", "[]", "[1]", R"([{"model": "a"}])"}) CHECK_THROWS_AS(Baseline{bad}, Failure);
  CHECK_THROWS_AS(Baseline(std::string(100'000, '[')), Failure);
}

}  // namespace
}  // namespace jink::test
