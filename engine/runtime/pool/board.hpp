// Where a thread posts a task for others to help with. The pool and the host's job system share it.
//
// A task is dealt into one share for each thread. A thread takes chunks from the front of its own share, so that it
// meets the same weights in every run, and then from the back of the others'. So the poster can finish alone, and
// waits only for chunks that a helper holds.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/platform/allocator.hpp"
#include "engine/runtime/pool/countdown.hpp"
#include "engine/runtime/run/executor.hpp"

namespace jink::pool {

// The least work that repays passing it to a thread that is awake: a few round trips of a cache line between cores.
inline constexpr float min_share_cycles = 10'000;

// The pieces [begin, end) that nobody has claimed, in one word.
struct alignas(cache_line) Share {
  std::atomic<std::uint64_t> range{0};
};

class Board {
 public:
  static constexpr std::uint32_t max_postings = 16;

  struct alignas(cache_line) Posting {
    runtime::Task task{};  // Only for a thread that holds a chunk, which keeps the posting alive.
    std::atomic<std::uint32_t> share_count{1};
    std::atomic<std::uint32_t> least_chunk{1};
    alignas(cache_line) Countdown unfinished;
    std::atomic<bool> in_use{false};
  };

  // `threads` counts the caller.
  void lay_out(Carver& carver, std::uint32_t threads) { shares_ = carver.take<Share>(max_postings * threads); }

  // How many threads the task can keep busy, the poster included.
  std::uint32_t threads_for(const runtime::Task& task) const;

  // Null where the board is full. Otherwise `complete` must follow.
  Posting* post(const runtime::Task& task);

  // Does what the helpers have not claimed, and waits for the rest.
  void complete(Posting& posting, const WaitHook& hook = {});

  bool has_work() const { return open_.load() != 0; }

  // Does chunks of any tasks until none is left to claim, and returns how many. Helpers' seats count from 1.
  std::uint32_t help(std::uint32_t seat, std::byte* workspace);

 private:
  std::size_t threads() const { return shares_.size() / max_postings; }
  std::uint32_t work_on(std::size_t index, std::uint32_t seat, std::byte* workspace);

  std::span<Share> shares_;
  alignas(cache_line) std::atomic<std::uint32_t> open_{0};  // A bit for each posting that may have unclaimed pieces.
  std::array<Posting, max_postings> postings_;
};

// Does a task on the thread that made it.
inline void run_alone(const runtime::Task& task) { task.run(task.context, 0, task.count, nullptr); }

}  // namespace jink::pool
