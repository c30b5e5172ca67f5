// How a cold caller passes a whole run to a warm worker. It is all inline, since every page of code that the caller
// touches is a miss.
#pragma once

#include <atomic>

#include "engine/runtime/pool/countdown.hpp"
#include "jink/runner.h"

namespace jink::pool {

// Lives on the caller's stack. The run is not even checked until a worker has it.
struct alignas(cache_line) Letter {
  jink_runner* runner;
  const jink_run* run;
  jink_error* error;
  std::size_t place;  // Of the model, in the roster.
  jink_status status = JINK_OK;
  Countdown unanswered{1};
};

// Closed, open, or holding one letter.
class Mailbox {
 public:
  // For callers. A letter that is taken back leaves the mailbox closed, so nobody else waits for a stalled worker.
  bool post(Letter& letter) {
    if (likely_place() != letter.place) likely_place_.store(letter.place, std::memory_order_relaxed);
    return replace(this, &letter);
  }
  bool holds(const Letter& letter) const { return slot_.load(std::memory_order_relaxed) == &letter; }
  bool take_back(Letter& letter) { return replace(&letter, nullptr); }

  // For the worker.
  void open() {
    if (slot_.load(std::memory_order_relaxed) == nullptr) replace(nullptr, this);
  }
  bool has_letter() const { return is_letter(slot_.load()); }

  // A hint for prefetching, which comes in the same cache line as the news of a letter.
  std::size_t likely_place() const { return likely_place_.load(std::memory_order_relaxed); }
  const void* likely_letter() const { return slot_.load(std::memory_order_relaxed); }

  // Closes the mailbox, and gives the letter if there was one.
  Letter* close() {
    if (slot_.load(std::memory_order_relaxed) == nullptr) return nullptr;
    void* content = slot_.exchange(nullptr);
    return is_letter(content) ? static_cast<Letter*>(content) : nullptr;
  }

 private:
  bool is_letter(const void* content) const { return content != nullptr && content != this; }
  bool replace(void* expected, void* desired) { return slot_.compare_exchange_strong(expected, desired); }

  std::atomic<void*> slot_{nullptr};  // Null while closed, and `this` while open.
  std::atomic<std::size_t> likely_place_{0};
};

}  // namespace jink::pool
