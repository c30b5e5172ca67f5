// Waiting for other threads to finish their part.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "engine/platform/clock.hpp"

namespace jink::pool {

inline constexpr std::size_t cache_line = 64;
inline constexpr auto relaxed = std::memory_order_relaxed;

// About what it takes to block and be woken. A wait that spins this long first costs at most twice the better choice.
inline constexpr platform::Nanoseconds blocking_cost = 100 * platform::microsecond;

// What a waiting thread calls, over and over, once a brief spin was not enough. Without a function, it blocks.
struct WaitHook {
  void (*function)(void* context) = nullptr;
  void* context = nullptr;
};

// A count of unfinished work, which any thread lowers and one thread waits for. The waiter then sees all that the
// others wrote before they lowered it, and may destroy it at once.
class Countdown {
 public:
  static constexpr std::uint32_t max_count = 0x7FFFFFFF;

  explicit Countdown(std::uint32_t count = 0) : word_(count) {}

  void reset(std::uint32_t count) { word_.store(count, relaxed); }
  void add(std::uint32_t count) { word_.fetch_add(count, relaxed); }
  void subtract(std::uint32_t count);

  bool done() const { return (word_.load(std::memory_order_acquire) & max_count) == 0; }
  void wait(const WaitHook& hook = {}, platform::Nanoseconds spin = blocking_cost);

 private:
  static constexpr std::uint32_t blocked = max_count + 1;  // A flag: the waiter needs a system call to wake it.
  std::atomic<std::uint32_t> word_;
};

}  // namespace jink::pool
