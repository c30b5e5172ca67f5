#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "engine/runtime/pool/countdown.hpp"
#include "engine/runtime/pool/rhythm.hpp"

namespace jink::pool {

inline constexpr auto relaxed = std::memory_order_relaxed;

// What a run is like, as far as warming and waking go.
struct Load {
  std::uint32_t batch_rows = 1;
  float row_cycles = 0;
  float cycles = 0;
};

// The requests for one model. Requests that follow each other closely are a burst, and a rhythm is that of the bursts.
// A long burst is a stream: its caller is warm by then, so it keeps its runs and does not even read the clock.
//
// Any threads may call anything at once. That can blur what is learnt, which costs time and never a result.
class alignas(cache_line) Demand {
 public:
  static constexpr Nanoseconds burst_gap = 200 * platform::microsecond;
  static constexpr std::uint32_t stream_length = 32;
  static constexpr Nanoseconds stream_check = 500 * platform::microsecond;

  // The most rows that a warm worker is waiting to take over. 0 for none.
  std::uint32_t offered_rows() const { return offered_rows_.load(std::memory_order_relaxed); }
  void offer(std::uint32_t rows) {
    if (offered_rows() != rows) offered_rows_.store(rows, std::memory_order_relaxed);
  }

  // True, and the request counts as recorded, if it belongs to a stream.
  bool joins_stream() {
    const Flow flow = flow_.load(std::memory_order_relaxed);
    if (flow == Flow::stream_unseen) flow_.store(Flow::stream_seen, std::memory_order_relaxed);
    return flow != Flow::bursts;
  }

  enum class News : std::uint8_t { none, burst, stream, announcement };

  // Records a request, and tells what it began.
  News record(Nanoseconds start, Nanoseconds end, const Load& load);
  void announce(Nanoseconds due, const Load& load);

  // Whether a stream still flows. It has ended if no request joined it between two looks `stream_check` apart.
  bool check_stream(Nanoseconds now);

  Load load() const;
  Nanoseconds last_end() const { return last_end_.load(std::memory_order_relaxed); }
  std::optional<Window> window(const Pace& pace, Nanoseconds now) const;

  void clear();

 private:
  enum class Flow : std::uint8_t { bursts, stream_seen, stream_unseen };

  void set_load(const Load& load);

  std::atomic<std::uint32_t> offered_rows_{0};
  std::atomic<Flow> flow_{Flow::bursts};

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
