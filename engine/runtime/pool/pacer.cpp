#include "engine/runtime/pool/pacer.hpp"

#include <algorithm>
#include <bit>

namespace jink::pool {
namespace {

using platform::microsecond;

// A run must have this much work for each further worker that wakes ahead of it.
constexpr float cycles_per_early_worker = 60'000;

// Caches cool even on a spinning core, so a model is warmed again and again. That takes a quarter of the time at most,
// so that most requests find the worker free.
constexpr Nanoseconds least_rest = 50 * microsecond;
constexpr int rest_per_warming = 3;

// A worker wakes early enough to oversleep and warm as slowly as it has of late, with this much to spare.
constexpr Nanoseconds spare_lead = 100 * microsecond;

// A core that has slept runs slowly for about this long, whatever it does.
constexpr Nanoseconds clock_ramp = 400 * microsecond;

// Warming would fill any lead with whole runs, and so ask for an ever longer one. Most of its gain comes within this.
constexpr Nanoseconds longest_warming_lead = 400 * microsecond;

// A longer delay means that the worker lost its core, which waking earlier would not mend.
constexpr Nanoseconds longest_delay = 2 * platform::millisecond;

// A policy that never sleeps lets a model go cold once other models have been in use for this long without it.
constexpr Nanoseconds disuse = 10 * platform::second;

// Follows a rise at once, and a fall slowly.
void track_peak(Nanoseconds& peak, Nanoseconds sample) { peak = std::max(sample, peak - peak / 16); }

// Each check of a hot loop wakes a core, which lowers the turbo clock of the caller's core. So checks come in pairs,
// close enough to tell a loop from frames, with ever longer rests between the pairs.
Nanoseconds pause_between_checks(std::uint32_t checks) {
  return RequestHistory::hot_loop_timeout * (checks % 2 == 0 ? 1 : std::min<Nanoseconds>(1 + checks / 4, 64));
}

}  // namespace

bool WorkerIndex::prepares_for(std::size_t slot, const RunCost& cost) const {
  const auto workers_before = (index + count - slot % count) % count;  // Counted from the one that takes hand-offs.
  return static_cast<float>(workers_before) * cycles_per_early_worker <= cost.cycles;
}

void Pacer::review(const WaitSettings& settings, Nanoseconds now) {
  expected_ = 0;
  next_review_ = platform::never;
  const Nanoseconds in_use_since = last_request() - disuse;
  bool any_hot_loop = false;
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    RequestHistory& history = models_.history(slot);
    if (!models_.occupied(slot) || !worker_.prepares_for(slot, history.cost())) continue;

    bool expected = false;
    due_[slot] = platform::never;
    if (history.check_hot_loop(now)) {
      any_hot_loop = true;
      review_by(now + pause_between_checks(hot_loop_checks_));
    } else if (never_sleeps(settings.policy)) {
      expected = history.last_end() == 0 || history.last_end() >= in_use_since;
    } else if (settings.policy == JINK_WAIT_PACED) {
      expected = review_paced(slot, settings, now);
    }
    if (expected) expected_ |= 1U << slot;
    if (!expected && worker_.takes_handoffs(slot)) history.set_handoff_rows(0);
  }
  hot_loop_checks_ = any_hot_loop ? hot_loop_checks_ + 1 : 0;
}

bool Pacer::review_paced(std::size_t slot, const WaitSettings& settings, Nanoseconds now) {
  const RequestHistory& history = models_.history(slot);

  // A caller who has handed off a run is still cold, so the worker stays for the rest of the burst.
  if (const Nanoseconds end = history.last_end() + settings.spin; history.handoff_rows() != 0 && now < end) {
    next_warming_[slot] = std::max(next_warming_[slot], end);
    review_by(end);
    return true;
  }

  const Nanoseconds lead = std::max(spare_lead + oversleep_ + warming_time_[slot], clock_ramp);
  const auto window = history.window({.lead = lead, .allowance = settings.allowance}, now);
  if (!window) return false;
  due_[slot] = window->due;
  review_by(now < window->open ? window->open : window->close);
  return now >= window->open;
}

std::size_t Pacer::next_to_warm(Nanoseconds now) const {
  std::size_t coldest = no_slot;
  for (std::uint32_t slots = expected_; slots != 0; slots &= slots - 1) {
    const auto slot = static_cast<std::size_t>(std::countr_zero(slots));
    if (next_warming_[slot] <= (coldest == no_slot ? now : next_warming_[coldest])) coldest = slot;
  }
  return coldest;
}

bool Pacer::wants_full_run(std::size_t slot, Nanoseconds start, Nanoseconds end) const {
  return is_cold(slot, start) && end <= due_[slot];
}

void Pacer::note_warmed(std::size_t slot, Nanoseconds start, Nanoseconds end) {
  const Nanoseconds duration = std::min(end - start, longest_delay);
  const bool was_cold = is_cold(slot, start);
  if (was_cold) track_peak(warming_time_[slot], std::min(duration, longest_warming_lead));
  const Nanoseconds rest = was_cold ? 0 : rest_per_warming * duration * std::max(1, std::popcount(expected_));
  next_warming_[slot] = end + std::max(least_rest, rest);

  RequestHistory& history = models_.history(slot);
  const float row_cycles = std::max(history.cost().row_cycles, 1.0F);
  const float rows = max_handoff_cycles * static_cast<float>(worker_.count) / row_cycles;
  if (worker_.takes_handoffs(slot)) history.set_handoff_rows(static_cast<std::uint32_t>(rows));
}

void Pacer::note_oversleep(Nanoseconds delay) { track_peak(oversleep_, std::min(delay, longest_delay)); }

Nanoseconds Pacer::last_request() const {
  Nanoseconds last = 0;
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    if (models_.occupied(slot)) last = std::max(last, models_.history(slot).last_end());
  }
  return last;
}

void Pacer::review_by(Nanoseconds time) { next_review_ = std::min(next_review_, time); }

}  // namespace jink::pool
