#include "bench/peers/machine.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "bench/peers/peak_loops.hpp"
#include "tools/lab/clocks.hpp"
#include "tools/models/request.hpp"
#include "tools/models/signature.hpp"

namespace jink::bench {
namespace {

using namespace tools;

// In billions a second. A disturbance only ever slows a trial, so the best one counts.
template <class Trial>
double best_rate(Trial trial) {
  double best = 0;
  const Clock::time_point start = Clock::now();
  for (int trials = 0; trials < 3 || seconds_since(start) < 0.04; ++trials) {
    double amount = 0;
    const double us = time_us([&] { amount = trial(); });
    best = std::max(best, amount / us / 1e3);
  }
  return best;
}

// Goes round and round the memory, in trials that are short enough to fit between disturbances.
double measure_bandwidth(std::span<const std::byte> memory) {
  constexpr std::size_t trial_bytes = 4 << 20;
  const std::size_t part = std::min(memory.size(), trial_bytes);
  std::size_t next = 0;
  read_bytes(memory.data(), memory.size(), 1);
  return best_rate([&] {
    const std::size_t offset = std::exchange(next, (next + part) % memory.size());
    return read_bytes(&memory[offset], part, trial_bytes / part);
  });
}

}  // namespace

Machine measure_machine() {
  Machine machine{.peak_gflops = best_rate([] { return spend_operations(100'000); })};
  constexpr std::size_t largest = std::size_t{256} << 20;
  const AlignedBytes memory(largest);
  for (std::size_t bytes = 16 << 10; bytes <= largest; bytes *= 2) {
    machine.bandwidths.push_back({bytes, measure_bandwidth(memory.span().first(bytes))});
  }
  return machine;
}

double floor_us(const Machine& machine, const Model& model, std::span<const double> step_operations, std::size_t rows,
                bool evicted) {
  double gb_per_s = machine.bandwidths.front().gb_per_s;
  for (const Bandwidth& level : machine.bandwidths) {
    if (evicted || level.bytes <= model.info().weight_bytes) gb_per_s = level.gb_per_s;
  }
  double nanoseconds = 0;
  std::size_t index = 0;
  for (const jink_step_info& step : steps_of(model, 1)) {
    const double operations = step_operations[index++] * static_cast<double>(rows);
    nanoseconds += std::max(operations / machine.peak_gflops, static_cast<double>(step.weight_bytes) / gb_per_s);
  }
  return nanoseconds / 1e3;
}

}  // namespace jink::bench
