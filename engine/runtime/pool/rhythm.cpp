#include "engine/runtime/pool/rhythm.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace jink::pool {
namespace {

constexpr std::size_t longest_pattern = 4;
constexpr int beats_before_parking = 3;
constexpr Nanoseconds announced_earliness = 200 * platform::microsecond;
constexpr Nanoseconds grace = 2 * platform::millisecond;  // How late a request may be, beyond what has been seen.

// Intervals between arrivals, newest first.
struct Intervals {
  std::array<Nanoseconds, rhythm_memory> values{};
  std::size_t count = 0;
};

bool agree(Nanoseconds interval, Nanoseconds usual) { return std::abs(interval - usual) <= usual / 3; }

// The intervals that had the next one's position in a pattern of `length` beats.
Intervals same_beat(std::span<const Nanoseconds> arrivals, std::size_t length) {
  Intervals intervals;
  for (std::size_t back = length; back < arrivals.size() && intervals.count < rhythm_memory; back += length) {
    const std::size_t end = arrivals.size() - back;
    intervals.values[intervals.count++] = std::max<Nanoseconds>(arrivals[end] - arrivals[end - 1], 1);
  }
  return intervals;
}

// Nothing unless three quarters of the intervals agree with their median. The others are hitches.
std::optional<Rhythm> steady_beat(Intervals intervals) {
  if (intervals.count == 0) return std::nullopt;
  const std::span sorted(intervals.values.data(), intervals.count);
  std::sort(sorted.begin(), sorted.end());
  const Nanoseconds usual = sorted[(sorted.size() - 1) / 2];
  const auto on_beat = [&](Nanoseconds interval) { return agree(interval, usual); };
  const auto first = std::find_if(sorted.begin(), sorted.end(), on_beat);
  std::span beats(first, std::find_if_not(first, sorted.end(), on_beat));
  if (beats.size() * 4 < sorted.size() * 3) return std::nullopt;

  // One stray interval should not widen the window for as long as it is remembered.
  if (beats.size() >= 8) beats = beats.subspan(1, beats.size() - 2);

  // The fewer the intervals, the further the next may fall outside them.
  const Nanoseconds margin = (3 * (beats.back() - beats.front()) + usual / 16) / std::ssize(beats);
  return Rhythm{beats.front() - margin, usual, beats.back() + margin};
}

// The newest intervals, as far back as they agree closely with the last one.
Intervals latest_streak(Intervals intervals) {
  const auto close = [&](Nanoseconds interval) { return std::abs(interval - intervals.values[0]) <= interval / 8; };
  std::size_t length = 0;
  while (length < intervals.count && close(intervals.values[length])) ++length;
  intervals.count = length;
  return intervals;
}

std::optional<Rhythm> repeating_pattern(std::span<const Nanoseconds> arrivals) {
  for (std::size_t length = 2; length <= longest_pattern; ++length) {
    const Intervals intervals = same_beat(arrivals, length);
    if (intervals.count >= 4 && latest_streak(intervals).count >= 4) return steady_beat(intervals);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Rhythm> find_rhythm(std::span<const Nanoseconds> arrivals) {
  const Intervals intervals = same_beat(arrivals, 1);
  std::optional<Rhythm> rhythm = steady_beat(intervals);
  if (!rhythm) {
    if (const auto pattern = repeating_pattern(arrivals)) return pattern;
  }

  // Two like intervals off the old beat are a new rate.
  const Nanoseconds last = intervals.values[0];
  if (!rhythm || !agree(last, rhythm->usual)) {
    if (const Intervals streak = latest_streak(intervals); streak.count >= 2) return steady_beat(streak);
  }

  // A host that keeps to a fixed schedule follows a late request with an early one.
  if (rhythm && last > rhythm->latest && last < 2 * rhythm->earliest) {
    rhythm->earliest = std::min(rhythm->earliest, 2 * rhythm->usual - last);
  }
  return rhythm;
}

std::optional<WakeWindow> next_window(const Rhythm& rhythm, Nanoseconds last_arrival, const WakeLimits& limits,
                                      Nanoseconds now) {
  const auto allowed = static_cast<Nanoseconds>(static_cast<float>(rhythm.usual) * limits.allowance);
  const Nanoseconds before = std::min(rhythm.usual - rhythm.earliest + limits.lead, allowed);
  const Nanoseconds after = std::min(rhythm.latest - rhythm.usual + grace + rhythm.usual / 64, 2 * allowed);
  for (int beat = 1; beat <= beats_before_parking; ++beat) {
    const Nanoseconds due = last_arrival + beat * rhythm.usual;
    if (now < due + after) return WakeWindow{due - before, due + after};
  }
  return std::nullopt;
}

std::optional<WakeWindow> announced_window(Nanoseconds due, const WakeLimits& limits, Nanoseconds now) {
  if (now >= due + grace) return std::nullopt;
  return WakeWindow{due - announced_earliness - limits.lead, due + grace};
}

}  // namespace jink::pool
