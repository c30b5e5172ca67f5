// The thread pool.
//
// It has two purposes. Like any pool, it splits large work among threads. It also hides the cost of a pause: a small
// model that runs once a frame spends most of its time on cache misses, so a worker warms the model just before the
// request is due, and then does the whole run for the caller, whose own caches are cold.
//
// Work reaches a worker in three ways, which it serves in this order:
//
//   its Mailbox          a whole small run, handed off by a caller who waits for it          handoff.hpp
//   the TaskBoard        pieces of a large step or of many rows, from the thread that leads  task_board.hpp
//   the SubmissionQueue  a whole run that nobody need wait for                               submissions.hpp
//
// None of them takes a lock, and a caller never waits for a worker to arrive. It takes back a hand-off that is not
// picked up, and does unclaimed pieces itself. So a worker that is late or has no core costs speed, never progress.
//
// States. A worker is always in one WorkerState:
//
//   asleep     blocked until its alarm, or until someone rings it
//   listening  spinning, or doing a piece of another thread's task
//   warming    reading a model's weights and sampling its steps, which it drops as soon as it is interrupted
//   leading    doing a whole run: one that was handed off or submitted, or a made-up one that ends a warming
//
// From each of the others it returns to `listening`. When to sleep and what to warm is decided by the
// worker's Pacer, from the RequestHistory that WarmModels keeps for each model.
//
// An example. A game runs a 10 µs policy every 16.7 ms, and last did so at 100.0 ms.
//
//   100.1  The history shows a steady rhythm. The pacer sets the alarm, and the worker sleeps.
//   116.1  The alarm goes off. The worker warms the model, opens its mailbox and listens. The history now says that
//          small runs of this model may be handed off.
//   116.7  The game calls jink_runner_run. It reads that from the history, puts the address of a HandoffRequest in the
//          mailbox and spins. The worker takes the request, checks the arguments, runs, and marks the request answered.
//          The game goes on, while the worker records the request's time.
//   116.8  No further run has come, so the worker closes its mailbox and sleeps again.
//
// Had the worker overslept, the mailbox would have been closed, and the game would have done the run itself.
//
// Memory ordering. Three rules cover it.
//
//   1. Data travels with the atomic that passes its ownership: the mailbox's pointer, a share's range, a submission's
//      ticket, and a Countdown on the way back. Those are written with at least release, and read with acquire.
//   2. No wake-up is lost, because both sides write and then read with sequential consistency. The worker stores its
//      state and then looks for work; whoever brings work publishes it and then reads the state. So at least one of
//      them sees the other.
//   3. Everything about timing (histories, hints and statistics) is relaxed. A stale value there can make a run cold,
//      but cannot change its result.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/platform/allocator.hpp"
#include "engine/platform/topology.hpp"
#include "engine/runtime/pool/submissions.hpp"
#include "engine/runtime/pool/task_board.hpp"
#include "engine/runtime/pool/warm_models.hpp"
#include "engine/runtime/pool/worker.hpp"

// One block holds this struct, the workers, their tables and their workspaces. What a cold caller reads comes first, so
// that it lies in few cache lines and pages.
struct jink_pool : jink_executor {
  jink_pool();
  ~jink_pool();

  jink::pool::WaitSettings wait_settings() const;

  // The model's slot in `warm_models`, which it gets if it has none. `no_slot` where the pool will not warm it.
  std::size_t slot_for(const jink_model& model);

  // Records a request that ends now, and tells the workers if it changes when they should be awake.
  void record(std::size_t slot, jink::pool::Nanoseconds start, const jink::pool::RunCost& cost);

  // Does a submitted request on this thread, and calls its callback.
  void run_submission(jink::pool::Submission& submission, std::span<std::byte> workspace);

  // True in the child of a fork, which has a copy of the pool but none of its threads.
  bool is_inherited() const { return process != jink::platform::process_id(); }

  std::span<jink::pool::Worker> workers;  // Those that have been constructed.
  std::atomic<jink_wait_policy> policy{JINK_WAIT_PACED};
  jink::pool::WarmModels warm_models;

  alignas(jink::pool::cache_line) std::atomic<jink::pool::Nanoseconds> spin{0};
  std::atomic<float> allowance{0};
  std::atomic<bool> stopping{false};
  bool oversubscribed = false;  // There are more threads than processors.

  // The work of the latest tasks that were each too small to wake a worker for, and when the last of them came.
  alignas(jink::pool::cache_line) std::atomic<float> unshared_cycles{0};
  std::atomic<jink::pool::Nanoseconds> last_unshared{0};

  jink::pool::TaskBoard board;
  jink::pool::SubmissionQueue submissions;

  // Held while the host reads or changes the workers' threads. No run takes it.
  mutable std::atomic<std::uint32_t> threads_locked{0};
  jink::platform::CpuSet default_affinity;  // Where workers run unless the host pins them.
  std::uint32_t process = jink::platform::process_id();
  jink::Block block;
};

namespace jink::pool {

RunCost cost_of(const jink_model& model, std::size_t rows);

}  // namespace jink::pool
