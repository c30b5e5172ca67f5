#include "tools/lab/caller.hpp"

#include <algorithm>
#include <thread>

#include "jink/jink.h"

namespace jink::tools {
namespace {

// Twice the largest cache, since caches resist a single scan.
std::size_t eviction_bytes() {
  jink_cpu_info cpu{};
  jink_cpu_describe(&cpu);
  const std::uint64_t largest = std::ranges::max(cpu.cache_bytes);
  constexpr std::uint64_t mebibyte = 1 << 20;
  return static_cast<std::size_t>(largest == 0 ? 64 * mebibyte
                                               : std::clamp(2 * largest, 16 * mebibyte, 512 * mebibyte));
}

}  // namespace

void Measurement::append(const Measurement& other) {
  latencies_us.insert(latencies_us.end(), other.latencies_us.begin(), other.latencies_us.end());
  cpu_seconds += other.cpu_seconds;
  wall_seconds += other.wall_seconds;
}

Measurement Caller::measure(const Subject& subject, const Pause& pause, const Budget& budget) {
  for (std::size_t i = 0; i < budget.warm_up_runs; ++i) {
    prepare(subject, pause);
    subject.run();
  }
  Measurement result;
  double own_cpu_seconds = 0;
  const double cpu_at_start = process_cpu_seconds();
  const Clock::time_point start = Clock::now();
  while (budget.allows(result.latencies_us.size(), start)) {
    own_cpu_seconds += prepare(subject, pause);
    if (subject.warm) subject.warm();
    result.latencies_us.push_back(time_us(subject.run));
  }
  result.wall_seconds = seconds_since(start);
  result.cpu_seconds = std::max(process_cpu_seconds() - cpu_at_start - own_cpu_seconds, 0.0);
  return result;
}

double Caller::prepare(const Subject& subject, const Pause& pause) {
  if (pause.none()) {  // Reading a CPU clock is a system call, which would cool a hot run.
    subject.write_inputs();
    return 0;
  }
  const double before = thread_cpu_seconds();
  wait(pause);
  subject.write_inputs();
  return thread_cpu_seconds() - before;
}

void Caller::wait(const Pause& pause) {
  if ((pause.evict || pause.work) && memory_.empty()) memory_.resize(eviction_bytes() / sizeof(Line));
  if (pause.frame_ms > 0) await_frame(pause.frame_ms);
  const double gap_ms = pause.gap_ms + pause.jitter_ms * std::uniform_real_distribution(-1.0, 1.0)(random_);
  const auto end = Clock::now() + std::chrono::nanoseconds(static_cast<std::int64_t>(gap_ms * 1e6));
  if (pause.evict) visit_lines(memory_.size());
  while (pause.work && Clock::now() < end) visit_lines(512);
  std::this_thread::sleep_until(end);
}

// As with a display, a frame that runs late misses its slot.
void Caller::await_frame(double frame_ms) const {
  const std::chrono::nanoseconds frame(static_cast<std::int64_t>(frame_ms * 1e6));
  std::this_thread::sleep_until(first_frame_ + ((Clock::now() - first_frame_) / frame + 1) * frame);
}

void Caller::visit_lines(std::size_t count) {
  std::size_t line = next_line_;
  for (; count > 0; --count) {
    ++memory_[line].visits[0];
    if (++line == memory_.size()) line = 0;
  }
  next_line_ = line;
}

}  // namespace jink::tools
