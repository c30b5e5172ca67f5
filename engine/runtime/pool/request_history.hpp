// What a pool knows of the requests for one model: when they came, and what they cost.
//
// Requests that follow each other closely are one burst, as when a game runs ten agents in turn, and it is the bursts
// whose rhythm is learnt. A burst that goes on and on is a hot loop, as in a benchmark. Its caller is warm by then, so
// it does its own runs, and does not even read the clock.
//
// Any threads may call anything at once. That can blur what is learnt, which costs time and never a result.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "engine/runtime/pool/countdown.hpp"
#include "engine/runtime/pool/rhythm.hpp"

namespace jink::pool {

// Estimates for a run, with warm caches.
struct RunCost {
  std::uint32_t batch_rows = 1;  // Of its first batch, whose plan is the one to warm.
  float row_cycles = 0;
  float cycles = 0;
};

// Why workers may have to wake at another time than they had planned.
enum class HistoryChange : std::uint8_t { none, new_burst, new_hot_loop, announcement };

class alignas(cache_line) RequestHistory {
 public:
  static constexpr Nanoseconds burst_gap = 200 * platform::microsecond;  // A longer pause ends a burst.
  static constexpr std::uint32_t hot_loop_length = 32;                   // In requests.
  static constexpr Nanoseconds hot_loop_timeout = 500 * platform::microsecond;

  // A run of up to this many rows may be handed off, because a warm worker is waiting. Otherwise 0.
  std::uint32_t handoff_rows() const { return handoff_rows_.load(relaxed); }
  void set_handoff_rows(std::uint32_t rows) {
    if (handoff_rows() != rows) handoff_rows_.store(rows, relaxed);
  }

  // For a caller: true during a hot loop, in which case the request needs no `record`.
  bool joins_hot_loop() {
    const HotLoop hot_loop = hot_loop_.load(relaxed);
    if (hot_loop == HotLoop::quiet) hot_loop_.store(HotLoop::active, relaxed);
    return hot_loop != HotLoop::none;
  }

  // For a worker: whether a hot loop still goes on. It ends if no request joins it between two of these calls that are
  // `hot_loop_timeout` apart.
  bool check_hot_loop(Nanoseconds now);

  HistoryChange record(Nanoseconds start, Nanoseconds end, const RunCost& cost);

  // The host says that a request will come at `due`.
  void announce(Nanoseconds due, const RunCost& cost);

  RunCost cost() const;  // Of the latest burst's first run, or of the announced one.
  Nanoseconds last_end() const { return last_end_.load(relaxed); }

  // When to be awake for the next request. Nothing where none is expected.
  std::optional<WakeWindow> window(const WakeLimits& limits, Nanoseconds now) const;

  void clear();

 private:
  enum class HotLoop : std::uint8_t {
    none,
    active,  // A request has come since a worker last checked.
    quiet,   // None has.
  };

  void set_cost(const RunCost& cost);

  // All that a cold caller reads.
  std::atomic<std::uint32_t> handoff_rows_{0};
  std::atomic<HotLoop> hot_loop_{HotLoop::none};

  alignas(cache_line) std::atomic<Nanoseconds> last_end_{0};
  std::atomic<Nanoseconds> due_{0};  // 0 unless announced.
  std::atomic<std::uint32_t> burst_length_{0};
  std::atomic<std::uint32_t> batch_rows_{1};
  std::atomic<float> row_cycles_{0};
  std::atomic<float> cycles_{0};
  std::atomic<std::uint64_t> bursts_{0};
  std::array<std::atomic<Nanoseconds>, rhythm_memory> burst_starts_{};  // A ring.
};

}  // namespace jink::pool
