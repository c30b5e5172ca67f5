#include "engine/runtime/pool/demand.hpp"

#include <algorithm>

namespace jink::pool {
namespace {

// A request this long before its announced time is another one.
constexpr Nanoseconds announcement_reach = platform::millisecond;

}  // namespace

Demand::News Demand::record(Nanoseconds start, Nanoseconds end, const Load& load) {
  const Nanoseconds previous_end = last_end_.exchange(end, relaxed);
  if (start >= due_.load(relaxed) - announcement_reach) due_.store(0, relaxed);
  if (previous_end == 0 || start - previous_end > burst_gap) {
    set_load(load);
    burst_length_.store(1, relaxed);
    burst_starts_[bursts_.fetch_add(1, relaxed) % rhythm_memory].store(start, relaxed);
    return News::burst;
  }
  if (burst_length_.fetch_add(1, relaxed) + 1 < stream_length) return News::none;
  offer(0);
  flow_.store(Flow::stream_seen, relaxed);
  return News::stream;
}

void Demand::announce(Nanoseconds due, const Load& load) {
  set_load(load);
  due_.store(due, relaxed);
}

bool Demand::check_stream(Nanoseconds now) {
  const Flow flow = flow_.load(relaxed);
  if (flow == Flow::stream_seen) {
    flow_.store(Flow::stream_unseen, relaxed);
    last_end_.store(now, relaxed);
  }
  if (flow == Flow::stream_unseen && now - last_end() >= stream_check) {
    flow_.store(Flow::bursts, relaxed);
    return false;
  }
  return flow != Flow::bursts;
}

void Demand::set_load(const Load& load) {
  batch_rows_.store(load.batch_rows, relaxed);
  row_cycles_.store(load.row_cycles, relaxed);
  cycles_.store(load.cycles, relaxed);
}

Load Demand::load() const { return {batch_rows_.load(relaxed), row_cycles_.load(relaxed), cycles_.load(relaxed)}; }

std::optional<Window> Demand::window(const Pace& pace, Nanoseconds now) const {
  if (const auto announced = announced_window(due_.load(relaxed), pace, now)) return announced;

  const std::uint64_t bursts = bursts_.load(relaxed);
  const std::size_t count = std::min<std::uint64_t>(bursts, rhythm_memory);
  std::array<Nanoseconds, rhythm_memory> starts{};
  for (std::size_t i = 0; i < count; ++i) starts[i] = burst_starts_[(bursts - count + i) % rhythm_memory].load(relaxed);
  const std::optional<Rhythm> rhythm = find_rhythm({starts.data(), count});
  return rhythm ? next_window(*rhythm, starts[count - 1], pace, now) : std::nullopt;
}

void Demand::clear() {
  offer(0);
  flow_.store(Flow::bursts, relaxed);
  last_end_.store(0, relaxed);
  bursts_.store(0, relaxed);
  announce(0, {});
}

}  // namespace jink::pool
