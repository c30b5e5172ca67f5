// Where a thread posts a task for others to help with. The pool and the host's job system both use it.
//
// A task is a number of independent pieces. They are dealt out as one share for each thread, and claimed in chunks. A
// thread first claims from the front of its own share, so that it meets the same weights in every run, and then from
// the back of the others' shares.
//
// With 40 pieces and two threads, the poster's share is [0, 20) and the helper's is [20, 40). The poster claims [0,
// 10), then [10, 15), and so on. If the helper has not come by then, the poster goes on with [30, 40), then [25, 30).
// So it can finish alone, and waits only for chunks that a helper has already claimed.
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

// The least work that is worth passing to a thread that is awake: a few round trips of a cache line between cores.
inline constexpr float min_share_cycles = 10'000;

// The pieces [begin, end) of one thread's share that nobody has claimed, in one word.
struct alignas(cache_line) Share {
  std::atomic<std::uint64_t> range{0};
};

struct alignas(cache_line) PostedTask {
  runtime::Task task{};  // A helper may read this only while it holds a chunk, which keeps the entry from being reused.
  std::atomic<std::uint32_t> share_count{1};
  std::atomic<std::uint32_t> least_chunk{1};
  alignas(cache_line) Countdown unfinished;  // In pieces.
  std::atomic<bool> in_use{false};
};

class TaskBoard {
 public:
  static constexpr std::uint32_t max_tasks = 16;

  // Checks the host's options for `lay_out`. `threads` counts the caller. A `workspace_bytes` of 0 is the default.
  [[nodiscard]] static jink_status check(std::uint32_t threads, std::size_t workspace_bytes, jink_error* error);

  // Takes room for the shares and for each helper's workspace, and sets the executor's limits to match.
  void lay_out(Carver& carver, jink_executor& executor, std::uint32_t threads, std::size_t workspace_bytes);

  // How many threads the task can keep busy, the poster included.
  std::uint32_t threads_for(const runtime::Task& task) const;

  // Null where the board is full. Otherwise `complete` must follow.
  PostedTask* post(const runtime::Task& task);

  // Does what the helpers have not claimed, and waits for the rest.
  void complete(PostedTask& posted, const WaitHook& hook = {});

  bool has_work() const { return open_.load() != 0; }

  // Does chunks of any tasks until none is left to claim, and returns how many it did. Helpers count from 0.
  std::uint32_t help(std::uint32_t helper);

  std::span<std::byte> workspace(std::uint32_t helper) const {
    return {workspaces_ + helper * workspace_bytes_, workspace_bytes_};
  }

 private:
  std::size_t threads() const { return shares_.size() / max_tasks; }

  // The poster is thread 0, and helper i is thread i + 1.
  std::uint32_t work_on(std::size_t index, std::uint32_t thread, std::byte* thread_workspace);

  std::span<Share> shares_;  // By task, then by thread.
  std::byte* workspaces_ = nullptr;
  std::size_t workspace_bytes_ = 0;
  alignas(cache_line) std::atomic<std::uint32_t> open_{0};  // A bit for each task that may have unclaimed pieces.
  std::array<PostedTask, max_tasks> tasks_;
};

// Does a task on the thread that made it.
inline void run_alone(const runtime::Task& task) { task.run(task.context, 0, task.count, nullptr); }

// Does a whole run, led by the calling thread.
inline jink_status run_here(jink_runner& runner, const jink_run& run, jink_error* error,
                            std::span<std::byte> workspace = {}) {
  const jink_status status = runtime::begin(runner, run, error);
  return status == JINK_OK ? runtime::finish(runner, workspace, error) : status;
}

}  // namespace jink::pool
