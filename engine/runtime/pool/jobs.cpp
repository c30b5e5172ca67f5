// The host's job system as an executor. A job is not given any pieces of its own. When it starts, it claims whatever is
// left on the task board, so a run never waits for a job that the host has yet to start.
#include <algorithm>
#include <bit>

#include "engine/platform/status.hpp"
#include "engine/platform/waiting.hpp"
#include "engine/runtime/pool/task_board.hpp"
#include "jink/pool.h"

using namespace jink;
using namespace jink::pool;

struct jink_jobs : jink_executor {
  ~jink_jobs() { unreturned.wait(wait_hook()); }
  WaitHook wait_hook() const { return {host.wait, host.context}; }

  jink_jobs_options host{};
  std::atomic<std::uint32_t> helpers{0};          // Jobs that are queued or helping. Fewer than `host.threads`.
  std::atomic<std::uint64_t> busy_workspaces{0};  // A bit for each.
  Countdown unreturned;  // Jobs that the host has yet to call, or that are still inside the call.
  TaskBoard board;
  Block block;
};

namespace {

// A job stays this long for the run's next step, which saves the host from queueing another.
constexpr platform::Nanoseconds linger = 10 * platform::microsecond;

// The least work that is worth queueing one job for.
constexpr float job_cycles = 30'000;

// Returns its index. One is always free, since there are as many as there may be helpers.
std::uint32_t take_workspace(jink_jobs& jobs) {
  while (true) {
    const auto helper = static_cast<std::uint32_t>(std::countr_one(jobs.busy_workspaces.load()));
    const std::uint64_t bit = std::uint64_t{1} << helper;
    if ((jobs.busy_workspaces.fetch_or(bit) & bit) == 0) return helper;
  }
}

void retire_job(jink_jobs& jobs) {
  --jobs.helpers;
  jobs.unreturned.subtract(1);  // From here on the executor may be gone.
}

void run_job(void* job) {
  auto& jobs = *static_cast<jink_jobs*>(job);
  const std::uint32_t helper = take_workspace(jobs);
  const auto helped = [&] { return jobs.board.help(helper) != 0; };
  for (bool useful = helped(); useful;) useful = platform::spin_until(helped, linger);
  jobs.busy_workspaces &= ~(std::uint64_t{1} << helper);
  retire_job(jobs);
}

void recruit(jink_jobs& jobs, std::uint32_t wanted) {
  for (std::uint32_t attempt = 0; attempt < wanted; ++attempt) {
    std::uint32_t helpers = jobs.helpers;
    if (helpers >= wanted) return;
    if (!jobs.helpers.compare_exchange_strong(helpers, helpers + 1)) continue;
    jobs.unreturned.add(1);
    if (!jobs.host.submit(jobs.host.context, run_job, &jobs)) return retire_job(jobs);
  }
}

void spread_over_jobs(jink_executor& executor, const runtime::Task& task) {
  auto& jobs = static_cast<jink_jobs&>(executor);
  PostedTask* posted = jobs.board.threads_for(task) > 1 ? jobs.board.post(task) : nullptr;
  if (posted == nullptr) return run_alone(task);
  const auto useful = static_cast<float>(jobs.board.threads_for(task) - 1);
  recruit(jobs, static_cast<std::uint32_t>(std::min(useful, task.cycles / job_cycles)));
  jobs.board.complete(*posted, jobs.wait_hook());
}

jink_status run_with_jobs(jink_executor& /*executor*/, jink_runner& runner, const jink_run& run, jink_error* error) {
  return run_here(runner, run, error);
}

}  // namespace

jink_status jink_jobs_create(const jink_jobs_options* options, jink_jobs** jobs, jink_error* error) {
  if (!jobs) return fail_null(error, "jobs");
  *jobs = nullptr;
  if (!options || !options->submit) return fail_null(error, options ? "submit" : "options");
  if (const jink_status status = check_reserved(options->reserved, "jink_jobs_options", error)) return status;
  if (const jink_status status = TaskBoard::check(options->threads, options->workspace_bytes, error)) return status;

  const auto lay_out = [&](jink_jobs& object, Carver& carver) {
    static_cast<jink_executor&>(object) = {.run = run_with_jobs, .spread = spread_over_jobs};
    object.host = *options;
    object.board.lay_out(carver, object, options->threads, options->workspace_bytes);
  };
  InBlock<jink_jobs> made;
  const jink_status status = create_in_block(options->allocator, "an executor", lay_out, made, error);
  *jobs = made.release();
  return status;
}

void jink_jobs_destroy(jink_jobs* jobs) { DestroyInBlock()(jobs); }

jink_executor* jink_jobs_executor(jink_jobs* jobs) { return jobs; }
