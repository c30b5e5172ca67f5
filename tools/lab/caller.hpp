// The game's side of a measurement: it makes requests, and is busy or asleep in between.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "tools/lab/clocks.hpp"

namespace jink::tools {

// What happens between two requests.
struct Pause {
  double gap_ms = 0;     // From the end of one to the start of the next.
  double jitter_ms = 0;  // Each gap is longer or shorter by up to this, uniformly.
  bool evict = false;    // The gap starts with a pass over more memory than the caches hold.
  bool work = false;     // The caller spends the gap going through that memory, instead of asleep.

  // Unless 0, frames start this far apart, and a gap counts from the start of a frame. The caller sleeps until then.
  double frame_ms = 0;

  [[nodiscard]] bool none() const { return gap_ms == 0 && jitter_ms == 0 && !evict; }
  bool operator==(const Pause&) const = default;
};

// A game at 60 Hz that makes its request after 8 to 14 ms of work.
inline constexpr Pause real_frame = {.gap_ms = 11, .jitter_ms = 3, .work = true, .frame_ms = 1000.0 / 60};

// A measurement ends at `max_runs`, or once it has had both its time and `min_runs`.
struct Budget {
  double seconds = 1;
  std::size_t min_runs = 10;
  std::size_t max_runs = 1'000'000;
  std::size_t warm_up_runs = 6;  // Not counted. They also let a pool learn the rhythm.

  [[nodiscard]] bool allows(std::size_t runs_done, Clock::time_point start) const {
    return runs_done < max_runs && (runs_done < min_runs || seconds_since(start) < seconds);
  }
};

struct Subject {
  std::function<void()> write_inputs;  // The game's work before each request: neither timed nor charged.
  std::function<void()> run;
  std::function<void()> warm;  // Optional, just before a run: charged as CPU time, but not timed.
};

struct Measurement {
  std::vector<double> latencies_us;
  double cpu_seconds = 0;  // On all threads, without the caller's own work.
  double wall_seconds = 0;

  [[nodiscard]] double cpu_share() const { return wall_seconds > 0 ? cpu_seconds / wall_seconds : 0; }
  void append(const Measurement& other);
};

class Caller {
 public:
  Measurement measure(const Subject& subject, const Pause& pause, const Budget& budget);

  // Spends one gap.
  void wait(const Pause& pause);

 private:
  struct alignas(64) Line {
    std::uint64_t visits[8];
  };

  // Returns the CPU time that the caller itself took.
  double prepare(const Subject& subject, const Pause& pause);
  void await_frame(double frame_ms) const;
  void visit_lines(std::size_t count);

  std::vector<Line> memory_;  // Allocated at first use.
  std::size_t next_line_ = 0;
  Clock::time_point first_frame_ = Clock::now();
  std::mt19937 random_{1};
};

}  // namespace jink::tools
