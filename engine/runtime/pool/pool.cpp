// The pool as an executor: which thread gets a run, and who is woken for a task.
#include "engine/runtime/pool/pool.hpp"

#include <algorithm>
#include <memory>

#include "engine/platform/memory.hpp"
#include "engine/runtime/run/runner.hpp"

namespace jink::pool {
namespace {

// The work that repays waking one worker: the caller makes a system call, and the worker comes late and cold.
constexpr float wake_cycles = 200'000;

jink_status run_and_record(jink_pool& pool, jink_runner& runner, const jink_run& run, jink_error* error) {
  const jink_model& model = runtime::model_of(runner);
  const std::size_t place = pool.admit(model);
  if (place == Roster::absent) return run_here(runner, run, error);
  const Nanoseconds start = platform::now();
  const jink_status status = run_here(runner, run, error);
  pool.record(place, start, load_of(model, run.rows));
  return status;
}

// A step callback stays on the caller, whose thread a profiler may depend on.
JINK_ENTRY_PATH jink_status take_run(jink_executor& executor, jink_runner& runner, const jink_run& run,
                                     jink_error* error) {
  auto& pool = static_cast<jink_pool&>(executor);
  if (pool.workers.empty() || !warms(pool.policy.load(relaxed))) return run_here(runner, run, error);

  // Most pools serve one model. Asked for now, its lines come while the runner's is on its way.
  platform::prefetch(&pool.roster.demand(0));
  platform::prefetch(pool.workers.data());
  if (const std::size_t place = pool.roster.find(runner.request.model); place != Roster::absent) {
    Demand& demand = pool.roster.demand(place);
    if (demand.joins_stream()) return run_here(runner, run, error);
    if (run.rows != 0 && run.rows <= demand.offered_rows() && run.on_step == nullptr) {
      Letter letter{&runner, &run, error, place};
      if (pool.workers[place % pool.workers.size()].hand_off(letter)) return letter.status;
    }
  }
  return run_and_record(pool, runner, run, error);
}

// Small tasks that follow each other closely add up, since a worker that is woken for one then stays for the rest.
std::uint32_t sleepers_worth_waking(jink_pool& pool, const runtime::Task& task) {
  float cycles = task.cycles;
  if (pool.policy.load(relaxed) != JINK_WAIT_BLOCK) {
    const Nanoseconds now = platform::now();
    if (now - pool.last_unshared.exchange(now, relaxed) < pool.spin.load(relaxed)) {
      cycles += pool.unshared_cycles.load(relaxed);
    }
    pool.unshared_cycles.store(cycles < wake_cycles ? cycles : 0, relaxed);
  }
  return static_cast<std::uint32_t>(std::min<float>(cycles / wake_cycles, JINK_MAX_THREADS));
}

void spread_task(jink_executor& executor, const runtime::Task& task) {
  auto& pool = static_cast<jink_pool&>(executor);
  const auto count = [&](Activity activity) {
    const auto is_at_it = [&](const Worker& worker) { return worker.activity() == activity; };
    return static_cast<std::uint32_t>(std::count_if(pool.workers.begin(), pool.workers.end(), is_at_it));
  };
  const std::uint32_t wanted = pool.team.board.threads_for(task) - 1;
  const std::uint32_t awake = std::min(wanted, count(Activity::listening) + count(Activity::warming));
  std::uint32_t to_wake = std::min(wanted - awake, count(Activity::asleep));
  if (to_wake != 0) to_wake = std::min(to_wake, sleepers_worth_waking(pool, task));

  Board::Posting* posting = awake + to_wake != 0 ? pool.team.board.post(task) : nullptr;
  if (posting == nullptr) return run_alone(task);
  for (Worker& worker : pool.workers) {
    const Activity activity = worker.activity();
    const bool wake = activity == Activity::asleep && to_wake != 0;
    if (wake) --to_wake;
    if (wake || activity == Activity::warming) worker.rouse();
  }
  pool.team.board.complete(*posting);
}

void forget_model(jink_executor& executor, const jink_model& model) {
  static_cast<jink_pool&>(executor).roster.remove(model);
}

}  // namespace

Load load_of(const jink_model& model, std::size_t rows) {
  const runtime::RunSummary summary = runtime::summarize(model, rows);
  return {summary.batch_rows, summary.cycles / static_cast<float>(std::max<std::size_t>(rows, 1)), summary.cycles};
}

}  // namespace jink::pool

using namespace jink;
using namespace jink::pool;

jink_pool::jink_pool() : jink_executor{.run = take_run, .spread = spread_task, .forget = forget_model} {}

// Every worker is joined before any is destroyed, since a worker may still tell another of its last request.
jink_pool::~jink_pool() {
  stopping = true;
  for (Worker& worker : workers) worker.rouse();
  for (Worker& worker : workers) worker.thread().join();
  std::destroy(workers.begin(), workers.end());
  roster.dismiss_all(*this);
}

WaitSettings jink_pool::wait_settings() const { return {policy.load(), spin.load(), allowance.load()}; }

std::size_t jink_pool::admit(const jink_model& model) {
  return !workers.empty() && warms(policy.load(relaxed)) ? roster.admit(model, *this) : Roster::absent;
}

void jink_pool::record(std::size_t place, Nanoseconds start, const Load& load) {
  const Nanoseconds end = platform::now();
  const Demand::News news = roster.demand(place).record(start, end, load);
  if (news == Demand::News::none) return;
  for (Worker& worker : workers) worker.notify(place, news, end);
}

// The callback may destroy the runner and the model, so it comes last.
void jink_pool::carry_out(Submission& submission, std::span<std::byte> workspace) {
  jink_runner& runner = *submission.runner;
  const jink_model& model = runtime::model_of(runner);
  const Load load = load_of(model, runner.request.rows);
  runtime::finish(runner, workspace);
  if (const std::size_t place = admit(model); place != Roster::absent && !roster.demand(place).joins_stream()) {
    record(place, submission.time, load);
  }
  if (submission.done != nullptr) submission.done(submission.context, &runner);
  queue.release(submission);
}
