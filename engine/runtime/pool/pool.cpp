// The pool as an executor: which thread gets a run, and who is woken for a task.
#include "engine/runtime/pool/pool.hpp"

#include <algorithm>
#include <memory>

#include "engine/platform/memory.hpp"
#include "engine/runtime/run/runner.hpp"

namespace jink::pool {
namespace {

// The least work that is worth waking one worker for: the caller makes a system call, and the worker comes late and
// cold.
constexpr float wake_cycles = 200'000;

jink_status run_and_record(jink_pool& pool, jink_runner& runner, const jink_run& run, jink_error* error) {
  const jink_model& model = runtime::model_of(runner);
  const std::size_t slot = pool.slot_for(model);
  if (slot == no_slot) return run_here(runner, run, error);
  const Nanoseconds start = platform::now();
  const jink_status status = run_here(runner, run, error);
  pool.record(slot, start, cost_of(model, run.rows));
  return status;
}

// A run with a step callback stays on the caller, because a profiler may depend on its thread.
JINK_ENTRY_PATH jink_status route_run(jink_executor& executor, jink_runner& runner, const jink_run& run,
                                      jink_error* error) {
  auto& pool = static_cast<jink_pool&>(executor);
  if (pool.workers.empty() || !warms(pool.policy.load(relaxed))) return run_here(runner, run, error);

  // Most pools serve one model. Prefetched now, its cache lines arrive together with the runner's.
  platform::prefetch(&pool.warm_models.history(0));
  platform::prefetch(pool.workers.data());
  if (const std::size_t slot = pool.warm_models.find(runner.request.model); slot != no_slot) {
    RequestHistory& history = pool.warm_models.history(slot);
    if (history.joins_hot_loop()) return run_here(runner, run, error);
    if (run.rows != 0 && run.rows <= history.handoff_rows() && run.on_step == nullptr) {
      HandoffRequest request{.runner = &runner, .run = &run, .error = error, .slot = slot};
      if (pool.workers[slot % pool.workers.size()].hand_off(request)) return request.status;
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
  const auto count = [&](WorkerState state) {
    const auto is_in_state = [&](const Worker& worker) { return worker.state() == state; };
    return static_cast<std::uint32_t>(std::count_if(pool.workers.begin(), pool.workers.end(), is_in_state));
  };
  const std::uint32_t wanted = pool.board.threads_for(task) - 1;
  const std::uint32_t awake = std::min(wanted, count(WorkerState::listening) + count(WorkerState::warming));
  std::uint32_t to_wake = std::min(wanted - awake, count(WorkerState::asleep));
  if (to_wake != 0) to_wake = std::min(to_wake, sleepers_worth_waking(pool, task));

  PostedTask* posted = awake + to_wake != 0 ? pool.board.post(task) : nullptr;
  if (posted == nullptr) return run_alone(task);
  for (Worker& worker : pool.workers) {
    const WorkerState state = worker.state();
    const bool wake = state == WorkerState::asleep && to_wake != 0;
    if (wake) --to_wake;
    if (wake || state == WorkerState::warming) worker.interrupt();
  }
  pool.board.complete(*posted);
}

void forget_model(jink_executor& executor, const jink_model& model) {
  auto& pool = static_cast<jink_pool&>(executor);
  if (pool.is_inherited()) pool.warm_models.forget_readers();
  pool.warm_models.remove(model);
}

}  // namespace

RunCost cost_of(const jink_model& model, std::size_t rows) {
  const runtime::RunSummary summary = runtime::summarize(model, rows);
  return {.batch_rows = summary.batch_rows,
          .row_cycles = summary.cycles / static_cast<float>(std::max<std::size_t>(rows, 1)),
          .cycles = summary.cycles};
}

}  // namespace jink::pool

using namespace jink;
using namespace jink::pool;

jink_pool::jink_pool() : jink_executor{.run = route_run, .spread = spread_task, .forget = forget_model} {}

// Every worker is joined before any is destroyed, since a worker may still tell another of its last request.
jink_pool::~jink_pool() {
  if (!is_inherited()) {
    stopping = true;
    for (Worker& worker : workers) worker.interrupt();
    for (Worker& worker : workers) worker.join();
    std::destroy(workers.begin(), workers.end());
  }
  warm_models.remove_all(*this);
}

WaitSettings jink_pool::wait_settings() const {
  return {.policy = policy.load(), .spin = spin.load(), .allowance = allowance.load()};
}

std::size_t jink_pool::slot_for(const jink_model& model) {
  return !workers.empty() && warms(policy.load(relaxed)) ? warm_models.add(model, *this) : no_slot;
}

void jink_pool::record(std::size_t slot, Nanoseconds start, const RunCost& cost) {
  const Nanoseconds end = platform::now();
  const HistoryChange change = warm_models.history(slot).record(start, end, cost);
  if (change == HistoryChange::none) return;
  for (Worker& worker : workers) worker.notify(slot, change, end);
}
