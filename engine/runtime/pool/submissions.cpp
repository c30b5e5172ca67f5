#include "engine/runtime/pool/submissions.hpp"

#include <algorithm>

#include "engine/platform/status.hpp"
#include "engine/platform/waiting.hpp"
#include "engine/runtime/pool/pool.hpp"
#include "engine/runtime/run/runner.hpp"

namespace jink::pool {

Submission* SubmissionQueue::reserve(jink_runner& runner) {
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    Submission& entry = entries_[index];
    jink_runner* vacant = nullptr;
    if (entry.runner.load() != nullptr || !entry.runner.compare_exchange_strong(vacant, &runner)) continue;
    for (std::size_t used = used_; used <= index && !used_.compare_exchange_weak(used, index + 1);) {
    }
    return &entry;
  }
  return nullptr;
}

void SubmissionQueue::push(Submission& entry) {
  ++waiting_;
  entry.ticket = next_ticket_++;
  announce_change();
}

Submission* SubmissionQueue::take(const jink_runner* only) {
  while (waiting_ != 0) {
    Submission* oldest = nullptr;
    std::uint64_t ticket = Submission::no_ticket;
    for (Submission& entry : used_entries()) {
      const std::uint64_t turn = entry.ticket;
      if (turn >= ticket || (only != nullptr && entry.runner != only)) continue;
      oldest = &entry;
      ticket = turn;
    }
    if (oldest == nullptr) break;
    if (oldest->ticket.compare_exchange_strong(ticket, Submission::no_ticket)) {
      --waiting_;
      return oldest;
    }
  }
  return nullptr;
}

void SubmissionQueue::release(Submission& entry) {
  entry.runner = nullptr;
  announce_change();
}

// A callback that submits again moves its runner to another entry, perhaps one that the search has passed. So a search
// that finds nothing counts only if nothing changed meanwhile.
bool SubmissionQueue::holds(const jink_runner& runner) const {
  while (true) {
    const std::uint32_t seen = version();
    const auto entries = used_entries();
    const auto has_runner = [&](const Submission& entry) { return entry.runner == &runner; };
    if (std::any_of(entries.begin(), entries.end(), has_runner)) return true;
    if (version() == seen) return false;
  }
}

void SubmissionQueue::await_change(std::uint32_t seen) {
  if (platform::spin_until([&] { return version() != seen; }, blocking_cost)) return;
  ++blocked_;
  platform::wait_while(version_, seen);
  --blocked_;
}

void SubmissionQueue::announce_change() {
  ++version_;
  if (blocked_ != 0) platform::wake_all(&version_);
}

bool SubmissionQueue::is_in_callback(std::uintptr_t thread) const {
  const auto entries = used_entries();
  const auto is_on_thread = [&](const Submission& entry) { return entry.callback_thread.load(relaxed) == thread; };
  return std::any_of(entries.begin(), entries.end(), is_on_thread);
}

namespace {

// Finds a worker for each waiting request, among those that are the quickest to start. One that is leading a run looks
// at the queue afterwards by itself.
void alert_workers(jink_pool& pool) {
  std::uint32_t unmatched = pool.submissions.waiting();
  for (const WorkerState state : {WorkerState::listening, WorkerState::warming, WorkerState::asleep}) {
    for (Worker& worker : pool.workers) {
      if (unmatched == 0) return;
      if (worker.state() != state) continue;
      if (state != WorkerState::listening) worker.interrupt();
      --unmatched;
    }
  }
}

// In a pool without workers, what a callback submits is queued, and done here once the callback has returned. So a
// chain of callbacks is a loop, whose stack does not grow.
void run_on_caller(jink_pool& pool, Submission& first) {
  pool.run_submission(first, {});
  if (!pool.workers.empty()) return;
  while (Submission* next = pool.submissions.take()) pool.run_submission(*next, {});
}

}  // namespace

}  // namespace jink::pool

using namespace jink;
using namespace jink::pool;

// The callback may destroy the runner and the model, so it comes last.
void jink_pool::run_submission(Submission& submission, std::span<std::byte> workspace) {
  jink_runner& runner = *submission.runner;
  const jink_model& model = runtime::model_of(runner);
  const RunCost cost = cost_of(model, runner.request.rows);
  runtime::finish(runner, workspace);  // The runner keeps the status.
  if (const std::size_t slot = slot_for(model); slot != no_slot && !warm_models.history(slot).joins_hot_loop()) {
    record(slot, submission.time, cost);
  }
  if (submission.done != nullptr) {
    submission.callback_thread.store(platform::thread_id(), relaxed);
    submission.done(submission.context, &runner);
    submission.callback_thread.store(0, relaxed);
  }
  submissions.release(submission);
}

jink_status jink_pool_submit(jink_pool* pool, jink_runner* runner, const jink_run* run, jink_done_callback done,
                             void* context, jink_error* error) {
  if (!pool) return fail_null(error, "pool");
  if (!runner || !run) return fail_null(error, runner ? "run" : "runner");
  Submission* submission = pool->submissions.reserve(*runner);
  if (!submission) {
    return fail(error, JINK_ERROR_FULL,
                {"the pool already holds ", pool->submissions.capacity(), " submitted requests: raise max_submitted"});
  }

  jink_run on_pool = *run;
  on_pool.executor = pool;
  if (const jink_status status = runtime::begin(*runner, on_pool, error)) {
    pool->submissions.release(*submission);
    return status;
  }
  submission->done = done;
  submission->context = context;
  submission->time = platform::now();
  if (pool->workers.empty() && !pool->submissions.is_in_callback(platform::thread_id())) {
    run_on_caller(*pool, *submission);
  } else {
    pool->submissions.push(*submission);
    alert_workers(*pool);
  }
  return JINK_OK;
}

jink_status jink_runner_result(const jink_runner* runner, jink_error* error) {
  if (const jink_status status = runtime::check_idle(runner, error)) return status;
  return runtime::outcome(*runner, error);
}

jink_status jink_pool_poll(jink_pool* pool, const jink_runner* runner) {
  if (!pool || !runner) return JINK_ERROR_ARGUMENT;
  return pool->submissions.holds(*runner) ? JINK_PAUSED : runtime::outcome(*runner, nullptr);
}

jink_status jink_pool_wait(jink_pool* pool, const jink_runner* runner) {
  if (!pool || !runner) return JINK_ERROR_ARGUMENT;
  while (true) {
    const std::uint32_t version = pool->submissions.version();
    if (!pool->submissions.holds(*runner)) return runtime::outcome(*runner, nullptr);
    if (Submission* submission = pool->submissions.take(runner)) {
      run_on_caller(*pool, *submission);
    } else {
      pool->submissions.await_change(version);
    }
  }
}
