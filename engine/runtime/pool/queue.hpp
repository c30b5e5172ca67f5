#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "engine/platform/allocator.hpp"
#include "engine/platform/clock.hpp"
#include "engine/runtime/pool/countdown.hpp"
#include "jink/pool.h"

namespace jink::pool {

struct alignas(cache_line) Submission {
  static constexpr std::uint64_t unqueued = UINT64_MAX;

  std::atomic<jink_runner*> runner{nullptr};    // Null while the entry is free.
  std::atomic<std::uint64_t> ticket{unqueued};  // Its turn, while it waits for a thread.
  jink_done_callback done = nullptr;
  void* context = nullptr;
  platform::Nanoseconds time = 0;
};

// Requests that were submitted and are not finished. It takes no lock, so a stalled thread holds up only the request
// that it has. An entry goes through `reserve`, `push`, `take` and `release`, or from the first straight to the last.
class Queue {
 public:
  void lay_out(Carver& carver, std::size_t capacity) { entries_ = carver.take<Submission>(capacity); }

  Submission* reserve(jink_runner& runner);  // Null where all entries are in use.
  void push(Submission& entry);
  Submission* take(const jink_runner* only = nullptr);  // The oldest, or null.
  void release(Submission& entry);

  std::size_t capacity() const { return entries_.size(); }
  std::uint32_t waiting() const { return waiting_.load(); }
  bool holds(const jink_runner& runner) const;

  // `await_change(version())` returns once an entry has been pushed or released since the version was read.
  std::uint32_t version() const { return version_.load(); }
  void await_change(std::uint32_t seen);

 private:
  std::span<Submission> used_entries() const { return entries_.first(used_.load()); }
  void announce_change();

  alignas(cache_line) std::atomic<std::uint32_t> waiting_{0};
  std::span<Submission> entries_;
  std::atomic<std::size_t> used_{0};  // No entry from here on has ever been reserved.
  std::atomic<std::uint64_t> next_ticket_{0};
  std::atomic<std::uint32_t> version_{0};
  std::atomic<std::uint32_t> blocked_{0};
};

}  // namespace jink::pool
