// Where a run meets other threads. The runtime starts no thread and takes no lock: it describes work to an executor,
// and offers the functions below in return. Each of them sets the floating-point mode for itself.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "jink/runner.h"

namespace jink::runtime {

// `count` independent pieces: the units of one step, or the batches of one run.
struct Task {
  // Does the pieces [begin, end). A helping thread passes a workspace of its own, aligned to JINK_ALIGNMENT and at
  // least `workspace_bytes` long. The thread that called `spread` passes null, and so uses the runner's.
  void (*run)(void* context, std::uint32_t begin, std::uint32_t end, std::byte* workspace);
  void* context;
  std::uint32_t count;
  float cycles;                 // An estimate for all pieces.
  std::size_t workspace_bytes;  // 0 for a step's units.
};

}  // namespace jink::runtime

struct jink_executor {
  // jink_runner_run hands over each run at once, unchecked, since its caller's caches may be cold. The executor calls
  // `begin` and `finish`, on whichever thread.
  jink_status (*run)(jink_executor& self, jink_runner& runner, const jink_run& run, jink_error* error);

  // Returns once every piece is done. It is called from any thread, also from inside another task's piece.
  void (*spread)(jink_executor& self, const jink::runtime::Task& task);

  // A watched model is about to be destroyed. Returns once no thread will touch it again.
  void (*forget)(jink_executor& self, const jink_model& model);

  float spread_cycles;          // Cheaper tasks are not offered to `spread`. Infinite where there is one thread.
  std::size_t workspace_bytes;  // What each helping thread has. Batches that need more are spread step by step.
};

namespace jink::runtime {

const jink_model& model_of(const jink_runner& runner);

// An estimate for a run, from the model's own plans and with warm caches.
struct RunSummary {
  std::uint32_t batch_rows;     // Of its first batch: what to pass to `warm`.
  float cycles;                 // For all its rows.
  float largest_step_cycles;    // In its first batch.
  std::size_t workspace_bytes;  // For its first batch.
};

RunSummary summarize(const jink_model& model, std::size_t rows);

// The most rows in a batch of a default runner: the largest plan's, as far as their memory is cheap.
std::uint32_t default_batch_rows(const jink_model& model);

// Checks a run and keeps it, for `finish`.
//
// With `kept_rows`, the run's buffers for kept state are ignored, and each row's is updated where it lies: row r's k-th
// kept output is at `kept_rows[r * count + k]`. The table stays in use until the run ends.
[[nodiscard]] jink_status begin(jink_runner& runner, const jink_run& run, jink_error* error,
                                std::byte* const* kept_rows = nullptr);

// The same, for jink_runner_resume.
[[nodiscard]] jink_status begin_slices(jink_runner& runner, const jink_run& run, jink_error* error,
                                       std::byte* const* kept_rows = nullptr);

// Does all that is left of a begun run on this thread, spreading what is large enough over the run's executor. If the
// run has not yet started and fits `offered`, that is used in place of the runner's arena. Returns the `outcome`.
jink_status finish(jink_runner& runner, std::span<std::byte> offered = {}, jink_error* error = nullptr);

// How the last run ended: JINK_OK, or the error of the first row that failed. It holds until the next run begins.
[[nodiscard]] jink_status outcome(const jink_runner& runner, jink_error* error);

// Brings the code and the weights of the plan for `batch_rows` rows into this core's caches, by running it on made-up
// inputs. It writes only to `workspace`, and if that is too small it only reads the weights. Returns within a few
// microseconds once `stop` is true.
void warm(const jink_model& model, std::uint32_t batch_rows, std::span<std::byte> workspace,
          const std::atomic<bool>* stop = nullptr);

// A runner and a run on made-up inputs, with which an executor can rehearse its own path. If it would take
// more than `most_cycles`, the run has no rows. Both live in `memory`, and need no destroying.
struct WarmupRunner {
  jink_runner* runner = nullptr;  // Null where `memory` is too small.
  jink_run run{};
};
WarmupRunner make_warmup_runner(const jink_model& model, std::uint32_t batch_rows, float most_cycles,
                                std::span<std::byte> memory);

enum class Watch : std::uint8_t { added, already, full };

// Has the model call `executor.forget` when it is destroyed, so the executor's memory must last until then. A model
// has room for four executors. Thread-safe.
Watch watch(const jink_model& model, jink_executor& executor);

// Takes that back. False if the model has already begun to call `forget`. The caller knows that the model is alive
// because its `forget` has not returned.
bool unwatch(const jink_model& model, jink_executor& executor);

}  // namespace jink::runtime
