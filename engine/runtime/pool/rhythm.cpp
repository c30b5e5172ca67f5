#include "engine/runtime/pool/rhythm.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

namespace jink::pool {
namespace {

constexpr std::size_t longest_pattern = 4;
constexpr std::size_t least_scheduled_arrivals = 12;
constexpr int beats_before_parking = 3;
constexpr Nanoseconds announced_earliness = 200 * platform::microsecond;
constexpr Nanoseconds grace = 2 * platform::millisecond;  // How late a request may be, beyond what has been seen.

// Intervals between arrivals, newest first.
struct Intervals {
  std::array<Nanoseconds, rhythm_memory> values{};
  std::size_t count = 0;
};

bool agree(Nanoseconds interval, Nanoseconds usual) { return std::abs(interval - usual) <= usual / 3; }

// If the intervals repeat in a pattern of `length`, these are the earlier ones that the next should resemble.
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
  return Rhythm{.earliest = beats.front() - margin, .usual = usual, .latest = beats.back() + margin, .period = usual};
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

// The slope of the least-squares line through the arrivals.
double fitted_period(std::span<const Nanoseconds> arrivals) {
  const auto count = static_cast<double>(arrivals.size());
  double sum = 0;
  for (std::size_t i = 0; i < arrivals.size(); ++i) {
    sum += (static_cast<double>(i) - (count - 1) / 2) * static_cast<double>(arrivals[i] - arrivals[0]);
  }
  return sum / (count * (count * count - 1) / 12);
}

// Most games start their frames on a fixed schedule, and make the request after a varying amount of work. Then the last
// arrival is a poor guide to the next: requests at 8, 14 and 8 ms into frames of 16.7 ms are 22.7 and 10.7 ms apart. So
// each earlier arrival is carried forward by whole frames, which gives as many guesses at the next one.
std::optional<Rhythm> fixed_schedule(std::span<const Nanoseconds> arrivals, Nanoseconds usual) {
  std::size_t first = arrivals.size() - 1;  // After the latest dropped frame.
  while (first > 0 && std::abs(arrivals[first] - arrivals[first - 1] - usual) <= usual / 2) --first;
  arrivals = arrivals.subspan(first);
  if (arrivals.size() < least_scheduled_arrivals) return std::nullopt;

  const auto period = static_cast<Nanoseconds>(fitted_period(arrivals));
  Intervals guesses;
  Nanoseconds frames_ahead = std::ssize(arrivals);
  for (const Nanoseconds arrival : arrivals) {
    guesses.values[guesses.count++] = arrival + frames_ahead-- * period - arrivals.back();
  }
  std::optional<Rhythm> rhythm = steady_beat(guesses);
  if (!rhythm) return std::nullopt;

  // Hitches were left out above, so the mean is safe, and it is steadier than the median.
  const Nanoseconds total = std::accumulate(guesses.values.begin(), guesses.values.end(), Nanoseconds{0});
  rhythm->usual = std::clamp(total / std::ssize(arrivals), rhythm->earliest, rhythm->latest);
  rhythm->period = period;
  return rhythm;
}

Nanoseconds spread_of(const Rhythm& rhythm) { return rhythm.latest - rhythm.earliest; }

// How long before the usual time to wake, so that the wait lasts `allowed` on average. That is a little less than
// `allowed`, because a request that comes before the alarm does not make up for a late one. For requests that are
// spread evenly, the excess is missed^2 / (2 * spread). It is doubled here, since the usual time is only an estimate.
Nanoseconds affordable_head_start(const Rhythm& rhythm, Nanoseconds allowed) {
  const auto missed = static_cast<double>(rhythm.usual - rhythm.earliest - allowed);
  if (missed <= 0) return allowed;
  const auto excess = static_cast<Nanoseconds>(missed * missed / static_cast<double>(spread_of(rhythm)));
  return std::max(allowed - excess, allowed / 2);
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
  if (!rhythm) return std::nullopt;

  const std::optional<Rhythm> scheduled = fixed_schedule(arrivals, rhythm->usual);
  if (scheduled && spread_of(*scheduled) < spread_of(*rhythm)) return scheduled;

  // Where requests are otherwise steady, an unusually late one is often followed by an early one.
  if (last > rhythm->latest && last < 2 * rhythm->earliest) {
    rhythm->earliest = std::min(rhythm->earliest, 2 * rhythm->usual - last);
  }
  return rhythm;
}

std::optional<WakeWindow> next_window(const Rhythm& rhythm, Nanoseconds last_arrival, const WakeLimits& limits,
                                      Nanoseconds now) {
  const auto allowed = static_cast<Nanoseconds>(static_cast<float>(rhythm.period) * limits.allowance);
  const Nanoseconds wanted = rhythm.usual - rhythm.earliest + limits.lead;
  const Nanoseconds before = std::min(wanted, affordable_head_start(rhythm, allowed));
  const Nanoseconds after = std::min(rhythm.latest - rhythm.usual + grace + rhythm.period / 64, 2 * allowed);
  for (int missed = 0; missed < beats_before_parking; ++missed) {
    const Nanoseconds due = last_arrival + rhythm.usual + missed * rhythm.period;
    if (now < due + after) return WakeWindow{.open = due - before, .due = due, .close = due + after};
  }
  return std::nullopt;
}

std::optional<WakeWindow> announced_window(Nanoseconds due, const WakeLimits& limits, Nanoseconds now) {
  if (now >= due + grace) return std::nullopt;
  return WakeWindow{.open = due - announced_earliness - limits.lead, .due = due, .close = due + grace};
}

}  // namespace jink::pool
