// Running without waiting.
#include <algorithm>

#include "engine/platform/status.hpp"
#include "engine/runtime/pool/pool.hpp"

using namespace jink;
using namespace jink::pool;

namespace {

// A worker that is leading a run looks at the queue afterwards by itself.
void find_taker(jink_pool& pool) {
  std::uint32_t unmatched = pool.queue.waiting();
  for (const Activity activity : {Activity::listening, Activity::warming, Activity::asleep}) {
    for (Worker& worker : pool.workers) {
      if (unmatched == 0) return;
      if (worker.activity() != activity) continue;
      if (activity != Activity::listening) worker.rouse();
      --unmatched;
    }
  }
}

}  // namespace

jink_status jink_pool_submit(jink_pool* pool, jink_runner* runner, const jink_run* run, jink_done_callback done,
                             void* context, jink_error* error) {
  if (!pool) return fail_null(error, "pool");
  if (!runner || !run) return fail_null(error, runner ? "run" : "runner");
  Submission* submission = pool->queue.reserve(*runner);
  if (!submission) {
    return fail(error, JINK_ERROR_FULL,
                {"the pool already holds ", pool->queue.capacity(), " submitted requests: raise max_submitted"});
  }

  jink_run on_pool = *run;
  on_pool.executor = pool;
  if (const jink_status status = runtime::begin(*runner, on_pool, error)) {
    pool->queue.release(*submission);
    return status;
  }
  submission->done = done;
  submission->context = context;
  submission->time = platform::now();
  if (pool->workers.empty()) {
    pool->carry_out(*submission, {});
  } else {
    pool->queue.push(*submission);
    find_taker(*pool);
  }
  return JINK_OK;
}

jink_status jink_pool_poll(jink_pool* pool, const jink_runner* runner) {
  if (!pool || !runner) return JINK_ERROR_ARGUMENT;
  return pool->queue.holds(*runner) ? JINK_PAUSED : JINK_OK;
}

jink_status jink_pool_wait(jink_pool* pool, const jink_runner* runner) {
  if (!pool || !runner) return JINK_ERROR_ARGUMENT;
  while (true) {
    const std::uint32_t version = pool->queue.version();
    if (!pool->queue.holds(*runner)) return JINK_OK;
    if (Submission* submission = pool->queue.take(runner)) {
      pool->carry_out(*submission, {});
    } else {
      pool->queue.await_change(version);
    }
  }
}
