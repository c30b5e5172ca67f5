// When to be awake for the next request. These functions read no clock: every time is an argument.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "engine/platform/clock.hpp"

namespace jink::pool {

using platform::Nanoseconds;

// How many of the latest arrivals a rhythm is found from.
inline constexpr std::size_t rhythm_memory = 32;

// The time from the last arrival to the next.
struct Rhythm {
  Nanoseconds earliest;
  Nanoseconds usual;
  Nanoseconds latest;
};

// `arrivals` are oldest first. Finds a steady beat, through hitches and changes of rate, or a pattern of up to four
// beats, as when a frame runs a model at two points.
std::optional<Rhythm> find_rhythm(std::span<const Nanoseconds> arrivals);

struct WakeWindow {
  Nanoseconds open;
  Nanoseconds close;
};

struct WakeLimits {
  Nanoseconds lead;  // How long it takes from the alarm to a warm model.
  float allowance;   // The share of the time that may be spent waiting for a request that comes when it usually does.
};

// The first window that has not closed by `now`. A few beats may be skipped, and after that there is none.
std::optional<WakeWindow> next_window(const Rhythm& rhythm, Nanoseconds last_arrival, const WakeLimits& limits,
                                      Nanoseconds now);

// The window for a request that the host has announced for `due`, unless it has closed by `now`.
std::optional<WakeWindow> announced_window(Nanoseconds due, const WakeLimits& limits, Nanoseconds now);

}  // namespace jink::pool
