#include "engine/runtime/pool/request_history.hpp"

#include <algorithm>

namespace jink::pool {
namespace {

// A request this long before its announced time is not the one that was announced.
constexpr Nanoseconds announcement_reach = platform::millisecond;

}  // namespace

HistoryChange RequestHistory::record(Nanoseconds start, Nanoseconds end, const RunCost& cost) {
  const Nanoseconds previous_end = last_end_.exchange(end, relaxed);
  if (start >= due_.load(relaxed) - announcement_reach) due_.store(0, relaxed);
  if (previous_end == 0 || start - previous_end > burst_gap) {
    set_cost(cost);
    burst_length_.store(1, relaxed);
    burst_starts_[bursts_.fetch_add(1, relaxed) % rhythm_memory].store(start, relaxed);
    return HistoryChange::new_burst;
  }
  if (burst_length_.fetch_add(1, relaxed) + 1 < hot_loop_length) return HistoryChange::none;
  set_handoff_rows(0);
  hot_loop_.store(HotLoop::active, relaxed);
  return HistoryChange::new_hot_loop;
}

void RequestHistory::announce(Nanoseconds due, const RunCost& cost) {
  set_cost(cost);
  due_.store(due, relaxed);
}

bool RequestHistory::check_hot_loop(Nanoseconds now) {
  const HotLoop hot_loop = hot_loop_.load(relaxed);
  if (hot_loop == HotLoop::active) {
    hot_loop_.store(HotLoop::quiet, relaxed);
    last_end_.store(now, relaxed);
  }
  if (hot_loop == HotLoop::quiet && now - last_end() >= hot_loop_timeout) {
    hot_loop_.store(HotLoop::none, relaxed);
    return false;
  }
  return hot_loop != HotLoop::none;
}

void RequestHistory::set_cost(const RunCost& cost) {
  batch_rows_.store(cost.batch_rows, relaxed);
  row_cycles_.store(cost.row_cycles, relaxed);
  cycles_.store(cost.cycles, relaxed);
}

RunCost RequestHistory::cost() const {
  return {batch_rows_.load(relaxed), row_cycles_.load(relaxed), cycles_.load(relaxed)};
}

std::optional<WakeWindow> RequestHistory::window(const WakeLimits& limits, Nanoseconds now) const {
  if (const auto announced = announced_window(due_.load(relaxed), limits, now)) return announced;

  const std::uint64_t bursts = bursts_.load(relaxed);
  const std::size_t count = std::min<std::uint64_t>(bursts, rhythm_memory);
  std::array<Nanoseconds, rhythm_memory> starts{};
  for (std::size_t i = 0; i < count; ++i) starts[i] = burst_starts_[(bursts - count + i) % rhythm_memory].load(relaxed);
  const std::optional<Rhythm> rhythm = find_rhythm({starts.data(), count});
  return rhythm ? next_window(*rhythm, starts[count - 1], limits, now) : std::nullopt;
}

void RequestHistory::clear() {
  set_handoff_rows(0);
  hot_loop_.store(HotLoop::none, relaxed);
  last_end_.store(0, relaxed);
  bursts_.store(0, relaxed);
  announce(0, {});
}

}  // namespace jink::pool
