// The ways in which a thread can wait, from the cheapest to wake to the cheapest to keep.
#pragma once

#include <atomic>
#include <cstdint>

#include "engine/platform/clock.hpp"

#if defined(_MSC_VER)
#include <intrin.h>
#endif

namespace jink::platform {

// One turn of a spin loop. How long it takes differs tenfold between CPUs, so loops end by the clock.
inline void relax() {
#if defined(_M_X64) && defined(_MSC_VER)
  _mm_pause();
#elif defined(_M_ARM64)
  __yield();
#elif defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

// False if the condition did not come true in time. The first turns do not read the clock, because its code may be
// cold.
template <class Condition>
bool spin_until(Condition condition, Nanoseconds patience) {
  constexpr int turns_per_reading = 64;
  for (Nanoseconds deadline = 0;;) {
    for (int turn = 0; turn < turns_per_reading; ++turn) {
      if (condition()) return true;
      relax();
    }
    const Nanoseconds time = now();
    if (deadline == 0) deadline = time + patience;
    if (time >= deadline) return condition();
  }
}

// Offers the core to any other thread that is ready.
void yield();

// Sleeps unless `word` differs from `value`, as one atomic step. May return for no reason.
void wait_while(const std::atomic<std::uint32_t>& word, std::uint32_t value);

// Wakes all who wait on `word`. It only uses the address, so the word may be gone by now.
void wake_all(const std::atomic<std::uint32_t>* word);

// A precise sleep for one thread, which any other can cut short.
class Alarm {
 public:
  Alarm();
  ~Alarm();  // NOLINT(performance-trivially-destructible): it is trivial on some systems only.
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  // Returns at `deadline`, which may be `never`, or when rung, or for no reason. A ring that comes early ends the next
  // sleep.
  void sleep_until(Nanoseconds deadline);
  void ring();

 private:
  [[maybe_unused]] std::atomic<std::uint32_t> rung_{0};
  [[maybe_unused]] void* handles_[2] = {};
};

}  // namespace jink::platform
