// Carrying a run out: whole, over several threads, or in slices.
#include <algorithm>
#include <utility>

#include "engine/platform/memory.hpp"
#include "engine/platform/status.hpp"
#include "engine/runtime/run/executor.hpp"
#include "engine/runtime/run/runner.hpp"
#include "linalg/float_mode.hpp"

namespace jink::runtime {
namespace {

// Credit never overflows.
constexpr std::uint64_t most_granted = UINT64_MAX / 2;

void run_rows(jink_runner& runner, std::size_t row, std::size_t end, std::byte* workspace) {
  linalg::FloatMode mode;
  Batch batch;
  for (; row < end; row = batch.end_row()) {
    batch.open(runner.request, runner.planner.next(end - row), row, workspace);
    batch.finish(mode);
  }
}

// The rows from `first_row` on, in pieces of one full batch each.
struct RowPieces {
  jink_runner& runner;
  std::size_t first_row;
  std::size_t piece_rows;
  std::byte* own_workspace;

  static void run(void* context, std::uint32_t begin, std::uint32_t end, std::byte* workspace) {
    const auto& [runner, first_row, piece_rows, own_workspace] = *static_cast<const RowPieces*>(context);
    run_rows(runner, first_row + begin * piece_rows, std::min(first_row + end * piece_rows, runner.request.rows),
             workspace ? workspace : own_workspace);
  }
};

// False if the rows are better left to this thread, which may still spread each step.
bool spread_rows(jink_runner& runner, std::size_t first_row, std::byte* workspace) {
  const Request& request = runner.request;
  const std::size_t rows = request.rows - first_row;
  if (request.on_step || rows < 2) return false;

  jink_executor& executor = *request.executor;
  const std::uint32_t piece_rows = runner.planner.bulk().rows;
  const std::uint64_t bytes = workspace_bytes(*request.model, runner.planner.max_rows());
  if (rows <= piece_rows || bytes > executor.workspace_bytes) return false;

  // This also binds any exact plan that the pieces need, so that other threads only read the planner.
  const float cycles = runner.planner.cycles(rows);
  if (cycles < executor.spread_cycles) return false;

  RowPieces pieces{runner, first_row, piece_rows, workspace};
  const auto count = static_cast<std::uint32_t>((rows + piece_rows - 1) / piece_rows);
  executor.spread(executor, {RowPieces::run, &pieces, count, cycles, static_cast<std::size_t>(bytes)});
  return true;
}

// Spends the credit on whole units. True if that has taken the run to its end.
bool run_slice(jink_runner& runner) {
  linalg::FloatMode mode;
  Batch& batch = runner.batch;
  const auto open_from = [&](std::size_t row) {
    batch.open(runner.request, runner.planner.next(runner.request.rows - row), row, runner.workspace);
  };
  if (std::exchange(runner.phase, Phase::running) == Phase::begun) open_from(0);

  while (batch.find_piece() || batch.end_row() < runner.request.rows) {
    if (batch.done()) {
      open_from(batch.end_row());
      continue;
    }
    std::uint32_t count = batch.units_left();
    if (runner.credit < batch.work_left()) {
      count = static_cast<std::uint32_t>(runner.credit / batch.unit_work());
      if (count == 0) break;
    }
    runner.credit -= batch.run_units(count, mode);
  }
  runner.phase = Phase::paused;
  return batch.done();
}

}  // namespace

Position position_of(const jink_runner& runner) {
  const Batch& batch = runner.batch;
  if (runner.phase != Phase::paused || batch.done()) return {};
  return {batch.step_index(), batch.unit_work(), batch.units_left()};
}

const jink_model& model_of(const jink_runner& runner) { return *runner.request.model; }

RunSummary summarize(const jink_model& model, std::size_t rows) {
  const plan::Plan& plan = model.catalog.holding(rows);
  const auto batch_rows = static_cast<std::uint32_t>(std::clamp<std::size_t>(rows, 1, plan.rows));
  return {.batch_rows = batch_rows,
          .cycles = plan.cycles * static_cast<float>(rows) / static_cast<float>(batch_rows),
          .largest_step_cycles = plan.largest_step_cycles,
          .workspace_bytes = static_cast<std::size_t>(workspace_bytes(model, batch_rows))};
}

jink_status begin_slices(jink_runner& runner, const jink_run& run, jink_error* error, std::byte* const* kept_rows) {
  if (const jink_status status = begin(runner, run, error, kept_rows)) return status;
  if (run.rows >= most_granted / row_work(runner)) {
    runner.phase = Phase::idle;
    return fail(error, JINK_ERROR_LIMIT, {"the run has too much work to count"});
  }
  runner.work_left = run.rows * row_work(runner);
  runner.credit = 0;
  return JINK_OK;
}

jink_status outcome(const jink_runner& runner, jink_error* error) {
  const Outcome& last = runner.outcome;
  if (!runner.request.model->tracks_rows || last.failed_row == Outcome::no_row) return JINK_OK;
  if (error) *error = last.error;
  return last.error.status;
}

jink_status finish(jink_runner& runner, std::span<std::byte> offered, jink_error* error) {
  const Request& request = runner.request;
  std::byte* workspace = runner.workspace;
  std::size_t row = 0;
  if (std::exchange(runner.phase, Phase::running) == Phase::paused) {
    linalg::FloatMode mode;
    runner.batch.finish(mode);
    row = runner.batch.end_row();
  } else if (!offered.empty()) {
    const auto rows = static_cast<std::uint32_t>(std::min<std::size_t>(request.rows, runner.planner.max_rows()));
    if (workspace_bytes(*request.model, rows) <= offered.size()) workspace = offered.data();
  }

  if (!request.executor || !spread_rows(runner, row, workspace)) run_rows(runner, row, request.rows, workspace);
  runner.runs += request.rows != 0;
  runner.phase = Phase::idle;
  return outcome(runner, error);
}

}  // namespace jink::runtime

using namespace jink;
using runtime::Phase;

JINK_ENTRY_PATH jink_status jink_runner_run(jink_runner* runner, const jink_run* run, jink_error* error) {
  if (!runner || !run) return fail_null(error, runner ? "run" : "runner");
  platform::prefetch(runner);
  if (run->executor) return run->executor->run(*run->executor, *runner, *run, error);
  if (const jink_status status = runtime::begin(*runner, *run, error)) return status;
  return runtime::finish(*runner, {}, error);
}

jink_status jink_runner_begin(jink_runner* runner, const jink_run* run, jink_error* error) {
  if (!runner || !run) return fail_null(error, runner ? "run" : "runner");
  return runtime::begin_slices(*runner, *run, error);
}

jink_status jink_runner_resume(jink_runner* runner, uint64_t work, jink_error* error) {
  if (!runner) return fail_null(error, "runner");
  if (runner->phase == Phase::running) return runtime::check_idle(runner, error);
  if (runner->phase == Phase::idle) return fail(error, JINK_ERROR_ORDER, {"the runner has no run to resume"});

  // Where the data decide the work, only the slices themselves can tell when the grants have added up to it.
  const bool is_estimate = runner->request.model->info.data_decide_work && runner->request.rows != 0;
  if (work >= (is_estimate ? runtime::most_granted : runner->work_left)) return runtime::finish(*runner, {}, error);
  runner->work_left -= std::min(work, runner->work_left - 1);
  runner->credit += work;
  const bool ended = runtime::run_slice(*runner);
  return ended && is_estimate ? runtime::finish(*runner, {}, error) : JINK_PAUSED;
}

uint64_t jink_runner_work_left(const jink_runner* runner) {
  return runner && (runner->phase == Phase::begun || runner->phase == Phase::paused) ? runner->work_left : 0;
}

void jink_runner_cancel(jink_runner* runner) {
  if (runner && runner->phase != Phase::running) runner->phase = Phase::idle;
}
