// Jink's graphs in the debugger's Monitors tab. Like Godot's own times, each shows the worst recent frame.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace jink::godot {

class Monitor {
 public:
  constexpr Monitor(const char* name, double scale) : name_(name), scale_(scale) {}

  // From any thread.
  void add(std::uint64_t amount) { this_frame_.fetch_add(amount, std::memory_order_relaxed); }

  void show();
  void hide() const;
  void end_frame(bool ends_second);

 private:
  const char* name_;
  double scale_;  // From what is added to what is shown.
  std::atomic<std::uint64_t> this_frame_ = 0;
  std::uint64_t worst_this_second_ = 0;
  std::uint64_t worst_last_second_ = 0;
};

inline constinit Monitor run_time("Jink/Run time (ms)", 1e-6);
inline constinit Monitor audio_time("Jink/Audio time (ms)", 1e-6);
inline constinit Monitor rows_run("Jink/Rows run", 1);
inline constinit Monitor agents_waiting("Jink/Agents left waiting", 1);

// Adds its own lifetime to a monitor, in nanoseconds.
class Stopwatch {
 public:
  explicit Stopwatch(Monitor& monitor) : monitor_(monitor) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { monitor_.add((std::chrono::steady_clock::now() - start_) / std::chrono::nanoseconds(1)); }

 private:
  Monitor& monitor_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

void add_monitors_to_engine();

}  // namespace jink::godot
