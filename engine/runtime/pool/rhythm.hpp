// Predicts the next request from the times of earlier ones, and from that, when a worker should be awake. These
// functions read no clock: every time is an argument.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "engine/platform/clock.hpp"

namespace jink::pool {

using platform::Nanoseconds;

// How many of the latest arrivals a rhythm is found from.
inline constexpr std::size_t rhythm_memory = 32;

struct Rhythm {
  // The time from the last arrival to the next.
  Nanoseconds earliest;
  Nanoseconds usual;
  Nanoseconds latest;

  Nanoseconds period;  // From each later arrival to the one after it.
};

// `arrivals` are oldest first. Finds a steady beat, also through hitches and changes of rate. Failing that, it finds a
// pattern of up to four beats, as when each frame runs a model at two points.
std::optional<Rhythm> find_rhythm(std::span<const Nanoseconds> arrivals);

// The worker wakes at `open`, expects the request at `due`, and gives up at `close`.
struct WakeWindow {
  Nanoseconds open;
  Nanoseconds due;
  Nanoseconds close;
};

struct WakeLimits {
  Nanoseconds lead;  // How long it takes from the alarm to a warm model.
  float allowance;   // The share of the time that the worker may spend waiting, on average.
};

// The first window that has not closed by `now`. After a few beats without a request, there is none.
std::optional<WakeWindow> next_window(const Rhythm& rhythm, Nanoseconds last_arrival, const WakeLimits& limits,
                                      Nanoseconds now);

// The window for a request that the host has announced for `due`, unless it has closed by `now`.
std::optional<WakeWindow> announced_window(Nanoseconds due, const WakeLimits& limits, Nanoseconds now);

}  // namespace jink::pool
