#include <doctest/doctest.h>

#include <functional>

#include "tests/engine/format/programs.hpp"
#include "tests/support/samples/refusal.hpp"
#include "tests/support/samples/rows.hpp"
#include "tests/support/samples/samples.hpp"

namespace jink::test {
namespace {

constexpr jink_status argument = JINK_ERROR_ARGUMENT;

TEST_CASE("null pointers give a status or a neutral value") {
  const Loaded loaded(Policy().cook());
  Runner runner = Runner::create(loaded.model);
  const Rows rows(loaded.model, 1);
  jink_model* model = loaded.model.get();
  jink_runner* made = runner.get();
  jink_runner_sizes sizes;
  jink_step_info step;

  CHECK_REFUSED(jink_model_load(nullptr, 8, nullptr, &model, &error), argument, "bytes is null");
  CHECK(model == nullptr);
  CHECK_REFUSED(jink_model_load("", 0, nullptr, nullptr, &error), argument, "model is null");
  CHECK_REFUSED(jink_model_load_file(nullptr, nullptr, &model, &error), argument, "path is null");
  CHECK_REFUSED(jink_runner_create(nullptr, nullptr, &made, &error), argument, "model is null");
  CHECK(made == nullptr);

  for (const jink_status status :
       {jink_model_load_file("", nullptr, nullptr, nullptr), jink_model_lock(nullptr, nullptr),
        jink_model_describe_step(nullptr, 0, 1, &step, nullptr),
        jink_model_describe_step(loaded.model.get(), 0, 1, nullptr, nullptr),
        jink_runner_measure(nullptr, nullptr, &sizes, nullptr),
        jink_runner_measure(loaded.model.get(), nullptr, nullptr, nullptr),
        jink_runner_create(loaded.model.get(), nullptr, nullptr, nullptr), jink_runner_run(nullptr, &rows.run, nullptr),
        jink_runner_run(runner.get(), nullptr, nullptr), jink_runner_begin(nullptr, &rows.run, nullptr),
        jink_runner_begin(runner.get(), nullptr, nullptr), jink_runner_resume(nullptr, 1, nullptr),
        jink_runner_warm(nullptr, nullptr)}) {
    CHECK(status == argument);
  }

  jink_model_destroy(nullptr);
  jink_runner_destroy(nullptr);
  jink_runner_cancel(nullptr);
  CHECK_FALSE(jink_is_cooked(nullptr, 8));
  CHECK(jink_model_describe(nullptr) == nullptr);
  CHECK(jink_model_input(nullptr, 0) == nullptr);
  CHECK(jink_model_output(loaded.model.get(), JINK_NONE) == nullptr);
  CHECK(jink_model_find_input(nullptr, "senses") == JINK_NONE);
  CHECK(jink_model_find_output(loaded.model.get(), nullptr) == JINK_NONE);
  CHECK(jink_model_metadata(nullptr, "key") == nullptr);
  CHECK(jink_model_metadata_key(nullptr, 0) == nullptr);
  CHECK(jink_runner_work_left(nullptr) == 0);
  CHECK(jink_step_read(nullptr, 0, 0, nullptr, 0) == 0);
  CHECK(jink_step_hash(nullptr, 0) == 0);
}

TEST_CASE("wrong options are named") {
  const Loaded loaded(Policy().cook());
  const auto load = [&](const jink_load_options& options, jink_error* error) {
    return Model::load(loaded.bytes.data.data(), loaded.bytes.data.size(), options, error) ? JINK_OK : error->status;
  };
  const auto create = [&](const jink_runner_options& options, jink_error* error) {
    return Runner::create(loaded.model, options, error) ? JINK_OK : error->status;
  };
  const std::uint32_t plans[] = {4, 0};
  const jink_isa absent = jink_isa_available(JINK_ISA_NEON) ? JINK_ISA_AVX2 : JINK_ISA_NEON;
  jink_step_info step;

  CHECK_REFUSED(load({.plan_rows = plans, .plan_count = 2}, &error), argument, "plan_rows");
  CHECK_REFUSED(load({.plan_count = 2}, &error), argument, "plan_rows");
  CHECK_REFUSED(load({.isa = absent}, &error), JINK_ERROR_UNSUPPORTED, jink_isa_name(absent));
  CHECK_REFUSED(load({.isa = jink_isa{99}}, &error), argument, "instruction set");
  CHECK_REFUSED(load({.allocator = {.deallocate = CountingAllocator().allocator().deallocate}}, &error), argument,
                "both");
  CHECK_REFUSED(load({.reserved = {0, 1}}, &error), JINK_ERROR_VERSION, "jink_load_options");
  CHECK_REFUSED(create({.strategy = jink_strategy{-1}}, &error), argument, "strategy");
  CHECK_REFUSED(create({.max_batch_rows = 1025}, &error), argument, "1024");
  CHECK_REFUSED(create({.arena_bytes = 1 << 20}, &error), argument, "arena is null");
  CHECK_REFUSED(create({.reserved = {1}}, &error), JINK_ERROR_VERSION, "jink_runner_options");
  CHECK_REFUSED(loaded.model.describe_step(999, 1, step, &error), argument, "no step 999");
  CHECK_REFUSED(loaded.model.describe_step(0, 0, step, &error), argument, "rows");
  CHECK(jink_type_name(jink_type{12}) == nullptr);
  CHECK(jink_type_size(jink_type{-1}) == 0);
  CHECK(jink_isa_name(jink_isa{6}) == nullptr);
  CHECK(std::string(jink_status_text(jink_status{99})) == "unknown status");
}

TEST_CASE("an output that is not state may lie beside an input, but not in it") {
  const Loaded loaded(HandMade().write());
  Runner runner = Runner::create(loaded.model);
  std::vector<float> memory(24), z(4);
  const auto run_with_y_at = [&](std::size_t first, jink_error* error) {
    const std::span all(memory);
    return runner.run(1, {input(all.first(12))}, {output(all.subspan(first, 12)), output(z)}, error);
  };
  CHECK(run_with_y_at(12, nullptr) == JINK_OK);
  CHECK_REFUSED(run_with_y_at(11, &error), JINK_ERROR_ARGUMENT, "output 'y' overlaps input 'x'");
  CHECK_REFUSED(run_with_y_at(11, &error), JINK_ERROR_ARGUMENT, "overlaps");
  CHECK_REFUSED(run_with_y_at(0, &error), JINK_ERROR_ARGUMENT, "overlaps");
}

TEST_CASE("a run with wrong buffers says what was expected, and writes nothing") {
  const Loaded loaded(Policy().cook());
  Runner runner = Runner::create(loaded.model);
  const auto check = [&](const char* words, const std::function<void(Rows&)>& spoil, jink_status status = argument) {
    Rows rows(loaded.model, 3);
    const std::vector<ByteVector> untouched = rows.results();
    spoil(rows);
    CHECK_REFUSED(runner.run(rows.run, &error), status, words);
    CHECK_REFUSED(runner.begin(rows.run, &error), status, words);
    CHECK(rows.results() == untouched);
  };
  check("has 4 inputs and 5 outputs, and the run 3 and 5", [](Rows& rows) { --rows.run.input_count; });
  check("outputs is null", [](Rows& rows) { rows.run.outputs = nullptr; });
  check("input 'senses' has no data", [](Rows& rows) { rows.inputs[0].data = nullptr; });
  check("input 'senses' has 131 bytes, and needs 132 for 3 x 11 f32", [](Rows& rows) { --rows.inputs[0].size; });
  check("output 'choice' has 24 bytes, and needs 40", [](Rows& rows) { rows.outputs[1].row_stride = 16; });
  check("output 'choice' needs an address and a row stride that are multiples of 8",
        [](Rows& rows) { rows.outputs[1].row_stride = 12; });
  check("multiples of 4", [](Rows& rows) { rows.inputs[1].data = static_cast<const char*>(rows.inputs[1].data) + 1; });
  check("row stride of 8 bytes", [](Rows& rows) { rows.inputs[0].row_stride = 8; });
  check("row stride of", [](Rows& rows) { rows.inputs[0].row_stride = SIZE_MAX - 3; });
  check("needs 176", [](Rows& rows) { ++rows.run.rows; });
  check("the run", [](Rows& rows) { rows.run.output_count = SIZE_MAX; });
  check("run has", [](Rows& rows) { rows.run.rows = SIZE_MAX; }, JINK_ERROR_LIMIT);
  check("jink_run was not zeroed", [](Rows& rows) { rows.run.reserved[0] = 1; }, JINK_ERROR_VERSION);

  CHECK(runner.run(Rows(loaded.model, 3).run) == JINK_OK);
  CHECK(runner.run(Rows(loaded.model, 0).run) == JINK_OK);
}

TEST_CASE("calls out of order leave a paused run as it was") {
  const Loaded loaded(cook_vision());
  Runner runner = Runner::create(loaded.model);
  Rows whole(loaded.model, 3), paused(loaded.model, 3);
  REQUIRE(runner.run(whole.run) == JINK_OK);
  CHECK_REFUSED(runner.resume(1, &error), JINK_ERROR_ORDER, "no run to resume");

  REQUIRE(runner.begin(whole.run) == JINK_OK);
  REQUIRE(runner.resume(runner.work_left() / 2) == JINK_PAUSED);
  runner.cancel();
  CHECK(runner.work_left() == 0);
  REQUIRE(runner.run(whole.run) == JINK_OK);

  REQUIRE(runner.begin(paused.run) == JINK_OK);
  REQUIRE(runner.resume(runner.work_left() / 2) == JINK_PAUSED);
  CHECK_REFUSED(runner.run(whole.run, &error), JINK_ERROR_ORDER, "resume or cancel");
  CHECK_REFUSED(runner.begin(whole.run, &error), JINK_ERROR_ORDER, "resume or cancel");
  CHECK_REFUSED(runner.warm(&error), JINK_ERROR_ORDER, "resume or cancel");
  CHECK(runner.resume(UINT64_MAX) == JINK_OK);
  CHECK(paused.results() == whole.results());
}

TEST_CASE("a step callback cannot enter its own runner") {
  const Loaded loaded(cook_vision());
  struct Context {
    Runner runner;
    Rows rows;
    std::size_t refusals = 0;
  } context{Runner::create(loaded.model), Rows(loaded.model, 1)};
  context.rows.run.on_step_context = &context;
  context.rows.run.on_step = [](void* pointer, const jink_step_event*) {
    auto& [runner, rows, refusals] = *static_cast<Context*>(pointer);
    runner.cancel();
    refusals += runner.run(rows.run) == JINK_ERROR_ORDER && runner.resume(1) == JINK_ERROR_ORDER;
  };
  CHECK(context.runner.run(context.rows.run) == JINK_OK);
  CHECK(context.refusals == 2 * loaded.model.info().step_count);
}

}  // namespace
}  // namespace jink::test
