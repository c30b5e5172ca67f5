// One of the pool's threads. pool.hpp explains its states.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/platform/thread.hpp"
#include "engine/platform/waiting.hpp"
#include "engine/runtime/pool/handoff.hpp"
#include "engine/runtime/pool/pacer.hpp"

namespace jink::pool {

enum class WorkerState : std::uint8_t { listening, leading, warming, asleep };

class alignas(cache_line) Worker {
 public:
  Worker(jink_pool& pool, WorkerIndex index, const char* pool_name);

  // For the pool's owner, one call at a time.
  [[nodiscard]] platform::Failure start();
  [[nodiscard]] platform::Failure set_priority(platform::Priority priority);
  [[nodiscard]] platform::Failure set_affinity(const platform::CpuSet& cpus);
  void add_totals(jink_pool_stats& stats) const;
  void join() { thread_.join(); }

  // The rest is for any thread.
  WorkerState state() const { return state_.load(); }

  // Makes the worker stop warming or sleeping, and look for work.
  void interrupt();

  // Tells the worker that a model's history has changed. It is woken only if it would otherwise be late.
  void notify(std::size_t slot, HistoryChange change, Nanoseconds now);

  // Has the worker do the run. False, with nothing done, if it does not take the request soon.
  bool hand_off(HandoffRequest& request) {
    if (const std::uint8_t skips = skips_.load(relaxed); skips != 0) {
      skips_.store(static_cast<std::uint8_t>(skips - 1), relaxed);
      return false;
    }
    if (!mailbox_.post(request)) return false;
    if (state() == WorkerState::warming) interrupted_ = true;
    for (int turn = 0; turn < inline_turns; ++turn) {
      if (request.unanswered.done()) return true;
      platform::relax();
    }
    return await_answer(request);
  }

 private:
  // A few microseconds, in which a cold caller needs no code but `hand_off`.
  static constexpr int inline_turns = 96;

  bool await_answer(HandoffRequest& request);

  // On the worker's own thread.
  void serve(std::uint32_t generation);
  bool has_work() const;
  bool work();
  bool take_submission();
  void answer(HandoffRequest& request);
  void run_and_reply(HandoffRequest& request, std::span<std::byte> workspace, RecentBuffers& buffers);
  void wait_one_turn(Nanoseconds now, Nanoseconds idle);
  void warm(std::size_t slot, Nanoseconds now);
  void warm_model(const jink_model& model, std::size_t slot, Nanoseconds start);
  void answer_made_up_request(const jink_model& model, std::uint32_t rows, float most_cycles);
  void sleep();

  // Shared with callers.
  Mailbox mailbox_;
  std::atomic<WorkerState> state_{WorkerState::listening};
  std::atomic<bool> interrupted_{false};  // Ends a warming or a sleep, and makes the pacer review.
  std::atomic<std::uint8_t> misses_{0};   // Hand-offs in a row that were taken back.
  std::atomic<std::uint8_t> skips_{0};  // How many of the next hand-offs callers will not even try, after those misses.
  std::atomic<std::uint32_t> generation_{0};  // Counts the threads that were started. Only the latest keeps serving.
  std::atomic<Nanoseconds> alarm_time_{0};
  platform::Alarm alarm_;

  // Written by the worker alone.
  alignas(cache_line) jink_pool& pool_;
  WorkerIndex index_;
  std::atomic<std::uint64_t> handed_off_{0};
  std::atomic<std::uint64_t> chunks_{0};
  std::atomic<std::uint64_t> warmings_{0};
  std::atomic<std::uint64_t> sleeps_{0};
  Pacer pacer_;
  std::array<RecentBuffers, slot_count> recent_buffers_;

  // Written by the pool's owner.
  std::array<char, 48> name_{};
  platform::Thread thread_;
  platform::Priority priority_ = platform::Priority::normal;
  platform::CpuSet affinity_;
  Nanoseconds earlier_cpu_time_ = 0;  // Of the threads that `thread_` has replaced.
};

}  // namespace jink::pool
