// How a cold caller passes a whole run to a warm worker. The caller's side is all inline, since every page of code that
// it touches is a cache miss.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>

#include "engine/runtime/pool/countdown.hpp"
#include "jink/runner.h"

namespace jink::pool {

// The arguments and the result of one jink_runner_run, on the caller's stack. It is the worker who checks them.
struct alignas(cache_line) HandoffRequest {
  jink_runner* runner;
  const jink_run* run;
  jink_error* error;
  std::size_t slot;  // The model's, in WarmModels.
  jink_status status = JINK_OK;
  Countdown unanswered{1};
};

// A worker's place for one request. Each arrow is one atomic operation, so a request goes either to the worker or back
// to its caller, never to both.
//
//     closed ──open──▶ open ──post──▶ holding a request ──close or take_back──▶ closed
class Mailbox {
 public:
  // For callers. Taking a request back closes the mailbox, so that nobody else waits for a worker that has stalled.
  bool post(HandoffRequest& request) {
    if (likely_slot() != request.slot) likely_slot_.store(request.slot, relaxed);
    return replace(this, &request);
  }
  bool holds(const HandoffRequest& request) const { return content_.load(relaxed) == &request; }
  bool take_back(HandoffRequest& request) { return replace(&request, nullptr); }

  // For the worker.
  void open() {
    if (content_.load(relaxed) == nullptr) replace(nullptr, this);
  }
  bool has_request() const { return is_request(content_.load()); }

  // Closes the mailbox, and returns the request if there was one.
  HandoffRequest* close() {
    if (content_.load(relaxed) == nullptr) return nullptr;
    void* content = content_.exchange(nullptr);
    return is_request(content) ? static_cast<HandoffRequest*>(content) : nullptr;
  }

  // Hints for prefetching. They come in the same cache line as the request's address, and may be stale.
  std::size_t likely_slot() const { return likely_slot_.load(relaxed); }
  const void* likely_request() const { return content_.load(relaxed); }

 private:
  bool is_request(const void* content) const { return content != nullptr && content != this; }
  bool replace(void* expected, void* desired) { return content_.compare_exchange_strong(expected, desired); }

  std::atomic<void*> content_{nullptr};  // Null while closed, and `this` while open.
  std::atomic<std::size_t> likely_slot_{0};
};

// The cache lines of the host's memory that a model's last run used, which its next run mostly uses again. To find them
// by following pointers costs one miss after another, while to prefetch them all at once costs a single miss. They are
// only ever prefetched, so the addresses need not stay valid.
class RecentBuffers {
 public:
  void remember(const jink_runner& runner, const jink_run& run);
  void prefetch() const;

 private:
  void add(const void* data, std::size_t size);

  std::array<const std::byte*, 47> lines_{};  // With the count, six cache lines.
  std::size_t count_ = 0;
};

}  // namespace jink::pool
