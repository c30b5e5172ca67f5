#include "engine/runtime/pool/agenda.hpp"

#include <algorithm>
#include <bit>

namespace jink::pool {
namespace {

using platform::microsecond;

// Above this for each worker, even a cold caller is of more use sharing the run than waiting for it.
constexpr float max_hand_off_cycles = 600'000;

// A run must have this much work for each worker that wakes ahead of it.
constexpr float cycles_per_attendant = 60'000;

// Warmth fades even on a spinning core. Warming again takes a quarter of the time at most, so that most requests find
// the worker free.
constexpr Nanoseconds least_rest = 50 * microsecond;
constexpr int rest_per_warming = 3;

constexpr Nanoseconds least_lead = 150 * microsecond;
constexpr Nanoseconds most_oversleep = 2 * platform::millisecond;

// A policy that never sleeps lets a model go cold once the others have been in use for this long without it.
constexpr Nanoseconds disuse = 10 * platform::second;

// Follows a rise at once, and a fall slowly.
void track_peak(Nanoseconds& peak, Nanoseconds sample) { peak = std::max(sample, peak - peak / 16); }

// Each look at a stream wakes a core, which costs the caller's core some of its turbo. So looks come in pairs, which
// are close enough to tell a stream from frames, with ever longer rests between them.
Nanoseconds stream_pause(std::uint32_t looks) {
  return Demand::stream_check * (looks % 2 == 0 ? 1 : std::min<Nanoseconds>(1 + looks / 4, 64));
}

}  // namespace

bool Seat::attends(std::size_t place, const Load& load) const {
  const auto distance_from_home = (index + count - place % count) % count;
  return static_cast<float>(distance_from_home) * cycles_per_attendant <= load.cycles;
}

void Agenda::review(const WaitSettings& settings, Nanoseconds now) {
  expected_ = 0;
  next_review_ = platform::never;
  const Nanoseconds in_use_since = last_request() - disuse;
  bool streams = false;
  for (std::size_t place = 0; place < Roster::capacity; ++place) {
    Demand& demand = roster_.demand(place);
    if (!roster_.occupied(place) || !seat_.attends(place, demand.load())) continue;

    bool expected = false;
    if (demand.check_stream(now)) {
      streams = true;
      review_by(now + stream_pause(stream_looks_));
    } else if (never_sleeps(settings.policy)) {
      expected = demand.last_end() == 0 || demand.last_end() >= in_use_since;
    } else if (settings.policy == JINK_WAIT_PACED) {
      expected = review_paced(place, settings, now);
    }
    if (expected) expected_ |= 1U << place;
    if (!expected && seat_.is_home(place)) demand.offer(0);
  }
  stream_looks_ = streams ? stream_looks_ + 1 : 0;
}

bool Agenda::review_paced(std::size_t place, const WaitSettings& settings, Nanoseconds now) {
  const Demand& demand = roster_.demand(place);

  // A caller whose run was taken over is still cold, so the rest of its burst is expected too.
  if (const Nanoseconds end = demand.last_end() + settings.spin; demand.offered_rows() != 0 && now < end) {
    next_warming_[place] = std::max(next_warming_[place], end);
    review_by(end);
    return true;
  }

  const auto window = demand.window({least_lead + oversleep_ + warming_time_[place], settings.allowance}, now);
  if (!window) return false;
  review_by(now < window->open ? window->open : window->close);
  return now >= window->open;
}

std::size_t Agenda::next_to_warm(Nanoseconds now) const {
  std::size_t coldest = Roster::absent;
  for (std::uint32_t places = expected_; places != 0; places &= places - 1) {
    const auto place = static_cast<std::size_t>(std::countr_zero(places));
    if (next_warming_[place] <= (coldest == Roster::absent ? now : next_warming_[coldest])) coldest = place;
  }
  return coldest;
}

void Agenda::note_warmed(std::size_t place, Nanoseconds start, Nanoseconds end) {
  const Nanoseconds duration = std::min(end - start, most_oversleep);
  const bool was_cold = start > next_warming_[place] + platform::millisecond;
  if (was_cold) track_peak(warming_time_[place], duration);
  const Nanoseconds rest = was_cold ? 0 : rest_per_warming * duration * std::max(1, std::popcount(expected_));
  next_warming_[place] = end + std::max(least_rest, rest);

  Demand& demand = roster_.demand(place);
  const float rows = max_hand_off_cycles * static_cast<float>(seat_.count) / std::max(demand.load().row_cycles, 1.0F);
  if (seat_.is_home(place)) demand.offer(static_cast<std::uint32_t>(rows));
}

void Agenda::note_oversleep(Nanoseconds delay) { track_peak(oversleep_, std::min(delay, most_oversleep)); }

Nanoseconds Agenda::last_request() const {
  Nanoseconds last = 0;
  for (std::size_t place = 0; place < Roster::capacity; ++place) {
    if (roster_.occupied(place)) last = std::max(last, roster_.demand(place).last_end());
  }
  return last;
}

void Agenda::review_by(Nanoseconds time) { next_review_ = std::min(next_review_, time); }

}  // namespace jink::pool
