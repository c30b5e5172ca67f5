// Making a runner.
#include "engine/runtime/run/runner.hpp"

#include "engine/platform/status.hpp"
#include "engine/runtime/run/executor.hpp"

using namespace jink;

namespace {

jink_status check_options(const jink_model* model, const jink_runner_options& options, jink_error* error) {
  if (!model) return fail_null(error, "model");
  if (options.strategy < JINK_STRATEGY_SPLIT || options.strategy > JINK_STRATEGY_EXACT) {
    return fail(error, JINK_ERROR_ARGUMENT, {"there is no such strategy"});
  }
  if (options.max_batch_rows > JINK_MAX_PLAN_ROWS) {
    return fail(error, JINK_ERROR_ARGUMENT, {"max_batch_rows is at most ", JINK_MAX_PLAN_ROWS});
  }
  return check_reserved(options.reserved, "jink_runner_options", error);
}

// Lays out all but the workspace, and returns the size of that.
std::uint64_t lay_out(const jink_model& model, const jink_runner_options& options, jink_runner& runner,
                      Carver& carver) {
  runner.buffers = carver.take<runtime::Place>(model.ports.size());
  const std::uint32_t max_rows = options.max_batch_rows ? options.max_batch_rows : runtime::default_batch_rows(model);
  runner.planner.lay_out(model.catalog, options.strategy, max_rows, carver);
  runner.lengths.lay_out(model, carver);
  runner.made_up_inputs = carver.take<jink_input>(model.info.input_count);
  runner.made_up_outputs = carver.take<jink_output>(model.info.output_count);
  carver.take_bytes(0, JINK_ALIGNMENT);
  return runtime::workspace_bytes(model, runner.planner.max_rows());
}

jink_status check_arena(const jink_model& model, const jink_runner_options& options, jink_error* error) {
  if (!options.arena) return options.arena_bytes == 0 ? JINK_OK : fail_null(error, "arena");
  if (!is_aligned(options.arena)) {
    return fail(error, JINK_ERROR_ARGUMENT, {"the arena is not aligned to ", JINK_ALIGNMENT, " bytes"});
  }
  jink_runner_sizes sizes;
  if (const jink_status status = jink_runner_measure(&model, &options, &sizes, error)) return status;
  if (options.arena_bytes >= sizes.arena_bytes) return JINK_OK;
  return fail(error, JINK_ERROR_ARGUMENT,
              {"the arena has ", options.arena_bytes, " bytes, and this runner needs ", sizes.arena_bytes});
}

}  // namespace

std::uint32_t runtime::default_batch_rows(const jink_model& model) {
  constexpr std::uint64_t cheap_bytes = 16 << 20;
  const std::uint64_t row_bytes = std::uint64_t{model.catalog.row_arena_bytes} + model.spare_row_bytes + 1;
  return static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(cheap_bytes / row_bytes, 1, model.catalog.plans.back().rows));
}

jink_status jink_runner_measure(const jink_model* model, const jink_runner_options* given, jink_runner_sizes* sizes,
                                jink_error* error) {
  const jink_runner_options options = given ? *given : jink_runner_options{};
  if (!sizes) return fail_null(error, "sizes");
  if (const jink_status status = check_options(model, options, error)) return status;

  std::uint64_t arena = 0;
  std::uint32_t max_rows = 0;
  const std::uint64_t heap = measure_in_block<jink_runner>([&](jink_runner& runner, Carver& carver) {
    arena = lay_out(*model, options, runner, carver);
    max_rows = runner.planner.max_rows();
  });
  if (arena + heap > PTRDIFF_MAX) return fail(error, JINK_ERROR_MEMORY, {"the runner outgrows the address space"});
  *sizes = {.arena_bytes = static_cast<std::size_t>(arena),
            .heap_bytes = static_cast<std::size_t>(heap),
            .max_batch_rows = max_rows};
  return JINK_OK;
}

jink_status jink_runner_create(const jink_model* model, const jink_runner_options* given, jink_runner** runner,
                               jink_error* error) {
  const jink_runner_options options = given ? *given : jink_runner_options{};
  if (!runner) return fail_null(error, "runner");
  *runner = nullptr;
  if (const jink_status status = check_options(model, options, error)) return status;
  if (const jink_status status = check_arena(*model, options, error)) return status;

  const auto lay_out_all = [&](jink_runner& made, Carver& carver) {
    const std::uint64_t arena = lay_out(*model, options, made, carver);
    made.workspace = options.arena ? static_cast<std::byte*>(options.arena) : carver.take_bytes(arena, JINK_ALIGNMENT);
  };
  InBlock<jink_runner> made;
  if (const jink_status status = create_in_block(options.allocator, "a runner", lay_out_all, made, error))
    return status;

  made->request.model = model;
  made->request.buffers = made->buffers.data();
  made->request.outcome = &made->outcome;
  if (model->has_lengths) {
    made->lengths.build(*model, made->planner);
    made->request.sizes = made->lengths.tables().sizes();
    made->request.lengths = made->lengths.tables().lengths().data();
  } else {
    made->planner.build();
  }
  *runner = made.release();
  return JINK_OK;
}

void jink_runner_destroy(jink_runner* runner) { DestroyInBlock()(runner); }
