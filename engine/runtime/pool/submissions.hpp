// Runs that the host has submitted, and that are not finished. The queue takes no lock, so a thread that stalls holds
// up only the request that it has taken.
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
  static constexpr std::uint64_t no_ticket = UINT64_MAX;

  std::atomic<jink_runner*> runner{nullptr};       // Null while the entry is free.
  std::atomic<std::uint64_t> ticket{no_ticket};    // While it waits for a thread. The lowest goes first.
  std::atomic<std::uintptr_t> callback_thread{0};  // The thread that is inside `done`, or 0.
  jink_done_callback done = nullptr;
  void* context = nullptr;
  platform::Nanoseconds time = 0;  // When it was submitted.
};

// An entry goes through `reserve`, `push`, `take` and `release`, or from the first straight to the last.
class SubmissionQueue {
 public:
  void lay_out(Carver& carver, std::size_t capacity) { entries_ = carver.take<Submission>(capacity); }

  Submission* reserve(jink_runner& runner);  // Null where all entries are in use.
  void push(Submission& entry);
  Submission* take(const jink_runner* only = nullptr);  // The oldest that waits, or null.
  void release(Submission& entry);

  std::size_t capacity() const { return entries_.size(); }
  std::uint32_t waiting() const { return waiting_.load(); }  // Pushed, and not yet taken.
  bool holds(const jink_runner& runner) const;
  bool is_in_callback(std::uintptr_t thread) const;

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
  std::atomic<std::uint32_t> blocked_{0};  // Threads asleep in `await_change`.
};

}  // namespace jink::pool
