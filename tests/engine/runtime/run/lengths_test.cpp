#include <doctest/doctest.h>

#include <array>
#include <numeric>
#include <string>

#include "engine/runtime/run/runner.hpp"
#include "tests/engine/format/length_programs.hpp"
#include "tests/support/heap/heap.hpp"
#include "tests/support/samples/refusal.hpp"
#include "tests/support/samples/rows.hpp"

namespace jink::test {
namespace {

using Numbers = std::vector<std::int64_t>;
using Made = HandMadeLengths;

// Buffers for HandMadeLengths that are exactly as large as they must be. Row r keeps r % (lines + 1) lines, and has
// r % 5 true flags.
struct LengthRows {
  LengthRows(std::size_t row_count, std::size_t line_count)
      : rows(row_count), lines(line_count), given{static_cast<std::int64_t>(lines), -1, -1} {
    std::iota(x.begin(), x.end(), 0.0F);
    for (std::size_t row = 0; row < rows; ++row) {
      keep[row] = static_cast<std::int32_t>(row % (lines + 1));
      std::fill_n(&flags[5 * row], row % 5, 1);
    }
    run.length_count = 3;
    run.lengths = given.data();
    run.row_lengths = found.data();
    run.row_statuses = statuses.data();
  }

  void check_row(std::size_t row) const {
    const std::size_t kept = row % (lines + 1), passes = row % 5, at = 2 * lines * row;
    bool right = statuses[row] == JINK_OK && total[row] == static_cast<std::int64_t>(2 * lines + kept) &&
                 picked[row] == (passes > 0 ? 8 : 5);
    for (std::size_t line = 0; line < lines; ++line) {
      for (std::size_t column = 0; column < 2; ++column) {
        const float value = x[at + 2 * line + column];
        right &=
            columns[at + column * lines + line] == value && reversed[at + 2 * (lines - 1 - line) + column] == value;
        right &= head[16 * row + 2 * line + column] == (line < kept ? value : -1);
      }
    }
    for (std::size_t pass = 0; pass < 4; ++pass) {
      right &= counted[4 * row + pass] == (pass < passes ? static_cast<float>(5 + pass) : -1);
    }
    CHECK_MESSAGE(right, "row ", row, " of ", rows, " with ", lines, " lines");
    CHECK(Numbers(&found[3 * row], &found[3 * row] + 3) ==
          Numbers{given[0], static_cast<std::int64_t>(kept), static_cast<std::int64_t>(passes)});
  }

  void check() const {
    for (std::size_t row = 0; row < rows; ++row) check_row(row);
  }

  std::size_t rows, lines;
  Numbers given;
  std::vector<float> x = std::vector<float>(rows * lines * 2), columns = x, reversed = x;
  std::vector<float> head = std::vector<float>(rows * 16, -1), counted = std::vector<float>(rows * 4, -1);
  std::vector<float> picked = std::vector<float>(rows);
  std::vector<std::int32_t> keep = std::vector<std::int32_t>(rows);
  std::vector<std::uint8_t> flags = std::vector<std::uint8_t>(rows * 5);
  Numbers ids = Numbers(rows * lines, -3), total = Numbers(rows), found = Numbers(rows * 3);
  std::vector<jink_status> statuses = std::vector<jink_status>(rows, JINK_PAUSED);
  std::array<jink_input, 4> inputs{input(x), input(keep), input(flags), input(ids)};
  std::array<jink_output, 6> outputs{output(columns), output(head),   output(total),
                                     output(counted), output(picked), output(reversed)};
  jink_run run = make_run(rows, inputs, outputs);
};

// How many grants of this size the run takes.
int count_slices(Runner& runner, const jink_run& run, std::uint64_t grant, jink_status last = JINK_OK) {
  REQUIRE(runner.begin(run) == JINK_OK);
  int slices = 1;
  jink_status status = JINK_OK;
  while ((status = runner.resume(grant)) == JINK_PAUSED) ++slices;
  CHECK(status == last);
  return slices;
}

TEST_CASE("a model describes its lengths, and the shapes that follow from them") {
  const Loaded loaded(Made().write());
  const Model& model = loaded.model;
  CHECK(model.info().format_version == 2);
  CHECK(Loaded(HandMade().write()).model.info().format_version == 1);
  CHECK(model.info().length_count == 3);
  CHECK(model.info().data_decide_work);
  CHECK(model.find_length("kept") == 1);
  CHECK(model.length(1).computed);
  CHECK(model.length(0).max == 8);
  CHECK(std::string(model.output(Made::columns).dimensions[1]) == "lines");
  CHECK(model.output(Made::columns).dimensions[0] == nullptr);
  CHECK(model.output(Made::head).computed);
  CHECK(model.output(Made::head).row_bytes == 64);

  Numbers lengths{5, 3, 0}, shape(2);
  CHECK(model.output_size(Made::head, lengths.data(), shape.data()) == 24);
  CHECK(shape == Numbers{3, 2});
  CHECK(model.input_size(Made::keep, nullptr) == 4);
  CHECK(model.input_size(Made::x, nullptr) == JINK_NONE);
  CHECK(model.input_size(Made::x, Numbers{9, 0, 0}.data()) == JINK_NONE);

  const auto infer = [&](const Numbers& x, const Numbers& ids, jink_error* error) {
    const std::int64_t* shapes[] = {x.data(), nullptr, nullptr, ids.data()};
    return model.infer_lengths(shapes, lengths.data(), error);
  };
  CHECK(infer({7, 2}, {7}, nullptr) == JINK_OK);
  CHECK(lengths[0] == 7);
  CHECK_REFUSED(infer({7, 2}, {6}, &error), JINK_ERROR_LENGTH, "axis 0 of input 'ids' is 6, and must be lines = 7");
  CHECK_REFUSED(infer({7, 3}, {7}, &error), JINK_ERROR_ARGUMENT, "axis 1 of input 'x' is 3, and must be 2");
  CHECK_REFUSED(infer({9, 2}, {9}, &error), JINK_ERROR_LENGTH, "'lines' is 9, and the model is cooked for 0 to 8");
  CHECK_REFUSED(infer({}, {}, &error), JINK_ERROR_LENGTH, "no input's shape gives the length 'lines'");
}

TEST_CASE("one runner takes every length without allocating, under every strategy") {
  const Loaded loaded(Made().write());
  BackwardExecutor executor;
  for (const auto strategy : {JINK_STRATEGY_SPLIT, JINK_STRATEGY_PAD, JINK_STRATEGY_SINGLE, JINK_STRATEGY_EXACT}) {
    Runner runner = Runner::create(loaded.model, {.strategy = strategy});
    CHECK(runner.warm() == JINK_OK);
    for (const std::size_t lines : {3, 8, 0, 1, 1, 5}) {
      for (const std::size_t rows : {1, 7, 19}) {
        LengthRows buffers(rows, lines);
        if (rows == 19 && lines % 2 == 1) buffers.run.executor = &executor;
        jink_status status = JINK_PAUSED;
        CHECK(allocations_during([&] { status = runner.run(buffers.run); }) == 0);
        CHECK(status == JINK_OK);
        CHECK(runner.warm() == JINK_OK);
        buffers.check();
      }
    }
  }
}

TEST_CASE("a sliced run with lengths equals a whole one, and ends at the same call however it is batched") {
  const Loaded loaded(Made().write());
  for (const std::uint64_t grant : {1, 97, 5000}) {
    std::vector<int> slices;
    for (const std::uint32_t batch_rows : {1, 3, 8}) {
      Runner runner = Runner::create(loaded.model, {.max_batch_rows = batch_rows});
      LengthRows buffers(9, 4);
      buffers.ids[4 * 6] = 4;
      slices.push_back(count_slices(runner, buffers.run, grant, JINK_ERROR_INDEX));
      for (const std::size_t row : {0, 1, 2, 3, 4, 5, 7, 8}) buffers.check_row(row);
    }
    CHECK(slices == std::vector(3, slices[0]));
  }
  Runner runner = Runner::create(loaded.model);
  CHECK(count_slices(runner, LengthRows(2, 1).run, 100) < count_slices(runner, LengthRows(2, 8).run, 100));
}

TEST_CASE("wrong lengths are refused, and leave the runner usable") {
  Made made;
  const graph::Extent lines(made.program.lengths[0]);
  made.program.conditions.push_back({divide_down(lines + 1, 2), graph::Condition::Relation::at_most, 3, "by a test"});
  const Loaded loaded(made.write());
  Runner runner = Runner::create(loaded.model);
  LengthRows buffers(3, 4);
  const auto run_with = [&](std::int64_t length, jink_error* error) {
    buffers.given[0] = length;
    return runner.run(buffers.run, error);
  };
  CHECK_REFUSED(run_with(9, &error), JINK_ERROR_LENGTH, "the length 'lines' is 9, and the model is cooked for 0 to 8");
  CHECK_REFUSED(run_with(-1, &error), JINK_ERROR_LENGTH, "'lines' is -1");
  CHECK_REFUSED(run_with(7, &error), JINK_ERROR_LENGTH, " = 4 must be at most 3: by a test");
  CHECK_REFUSED(run_with(5, &error), JINK_ERROR_ARGUMENT, "input 'x' has 96 bytes, and needs 120");
  buffers.run.length_count = 2;
  CHECK_REFUSED(run_with(4, &error), JINK_ERROR_ARGUMENT, "the model has 3 lengths");
  CHECK_REFUSED(runner.run(make_run(3, buffers.inputs, buffers.outputs), &error), JINK_ERROR_ARGUMENT, "needs 'lines'");
  buffers.run.length_count = 3;
  CHECK(run_with(4, nullptr) == JINK_OK);
  buffers.check();
}

TEST_CASE("a row that fails stops alone, and the first one is named") {
  const Loaded loaded(Made().write());
  Runner runner = Runner::create(loaded.model);
  BackwardExecutor executor;
  const auto check_failure = [&](auto spoil, jink_status status, const char* words) {
    for (jink_executor* threads : std::array<jink_executor*, 2>{nullptr, &executor}) {
      LengthRows buffers(20, 4);
      buffers.run.executor = threads;
      spoil(buffers, 2);
      spoil(buffers, 17);
      CHECK_REFUSED(runner.run(buffers.run, &error), status, words);
      for (std::size_t row = 0; row < 20; ++row) {
        if (row == 2 || row == 17) {
          CHECK(buffers.statuses[row] == status);
        } else {
          buffers.check_row(row);
        }
      }
    }
  };
  check_failure([](LengthRows& rows, std::size_t row) { rows.ids[4 * row + 3] = -4; }, JINK_ERROR_INDEX,
                "row 2: the index -4 from input 'ids' is outside the range -3 to 3");
  check_failure([](LengthRows& rows, std::size_t row) { rows.keep[row] = 9; }, JINK_ERROR_LENGTH,
                "row 2: the length 'kept' is 9, and the model is cooked for 0 to 8");
  check_failure([](LengthRows& rows, std::size_t row) { rows.keep[row] = 5; }, JINK_ERROR_LENGTH,
                "row 2: kept = 5 must be at most lines = 4: a test says so");
  check_failure([](LengthRows& rows, std::size_t row) { std::fill_n(&rows.flags[5 * row], 5, 1); }, JINK_ERROR_LENGTH,
                "row 2: the loop 'until' goes on after the 4 passes");
  CHECK(runner.run(LengthRows(20, 4).run) == JINK_OK);
}

TEST_CASE("a step that would stray at some lengths fails only the rows that reach it there") {
  Made made;
  made.program.conditions.clear();
  made.program.steps[Made::pick].operands[1].offset = 4 * graph::Extent(made.program.lengths[0]);
  const Loaded loaded(made.write());
  Runner runner = Runner::create(loaded.model);
  LengthRows fitting(3, 3);
  CHECK(runner.run(fitting.run) == JINK_OK);
  fitting.keep[2] = 4;
  CHECK_REFUSED(runner.run(fitting.run, &error), JINK_ERROR_LENGTH, "row 2: step 3 (cut) cannot run");
  CHECK(runner.run(LengthRows(1, 4).run) == JINK_OK);
  CHECK_REFUSED(runner.run(LengthRows(2, 4).run, &error), JINK_ERROR_LENGTH, "row 1: step 9 (pick) cannot run");
}

TEST_CASE("a submitted run's failed row reaches its callback, poll and wait") {
  const Loaded loaded(Made().write());
  Runner runner = Runner::create(loaded.model);
  LengthRows bad(2, 3);
  std::ranges::fill(bad.ids, 99);
  const auto note_status = [](void* status, jink_runner* finished) {
    *static_cast<jink_status*>(status) = jink_runner_result(finished, nullptr);
  };
  for (const std::uint32_t threads : {1U, 2U}) {
    Pool pool = Pool::create({.threads = threads});
    jink_status seen = JINK_OK;
    REQUIRE(pool.submit(runner, bad.run, note_status, &seen) == JINK_OK);
    CHECK_REFUSED(pool.wait(runner, &error), JINK_ERROR_INDEX, "row 0");
    CHECK(pool.poll(runner) == JINK_ERROR_INDEX);
    CHECK(seen == JINK_ERROR_INDEX);

    LengthRows good(2, 3);
    REQUIRE(pool.submit(runner, good.run) == JINK_OK);
    CHECK(pool.wait(runner) == JINK_OK);
  }
}

TEST_CASE("an index check can be switched off for a row") {
  Made made;
  made.program.steps[Made::check].operands.push_back(Elements{graph::Space::input, Made::flags, graph::Type::boolean});
  const Loaded loaded(made.write());
  LengthRows buffers(2, 3);
  std::ranges::fill(buffers.ids, 99);
  CHECK_REFUSED(Runner::create(loaded.model).run(buffers.run, &error), JINK_ERROR_INDEX, "row 1");
  buffers.check_row(0);
}

TEST_CASE("kept state is updated in place, and a full cache changes nothing") {
  const Loaded loaded(hand_made_cache());
  CHECK(loaded.model.input(1).kept);
  Runner runner = Runner::create(loaded.model);
  Numbers lengths{2, 0, 0}, tokens{1, 2, 3, 4}, cache(14), other(14, -1);
  cache[7] = 3;
  const std::array inputs{input(tokens), input(cache)};
  std::array outputs{output(cache)};
  jink_run run = make_run(2, inputs, outputs);
  run.length_count = 3;
  run.lengths = lengths.data();

  CHECK(runner.run(run) == JINK_OK);
  CHECK(cache == Numbers{2, 1, 2, 0, 0, 0, 0, 5, 0, 0, 0, 3, 4, 0});
  outputs[0] = output(other);
  CHECK_REFUSED(runner.run(run, &error), JINK_ERROR_FULL, "row 1: the cache is full: the length 'total' is 7");
  CHECK(other == Numbers{4, 1, 2, 1, 2, 0, 0, 5, 0, 0, 0, 3, 4, 0});
  CHECK(cache[0] == 2);
  outputs[0] = {};
  CHECK_REFUSED(runner.run(run, &error), JINK_ERROR_ARGUMENT, "output 'next_cache' has no data");

  Numbers first(7), second{1, 9, 0, 0, 0, 0, 0};
  const std::array scattered{reinterpret_cast<std::byte*>(first.data()), reinterpret_cast<std::byte*>(second.data())};
  REQUIRE(runtime::begin(*runner.get(), run, nullptr, scattered.data()) == JINK_OK);
  CHECK(runtime::finish(*runner.get()) == JINK_OK);
  CHECK(first == Numbers{2, 1, 2, 0, 0, 0, 0});
  CHECK(second == Numbers{3, 9, 3, 4, 0, 0, 0});
}

TEST_CASE("a row's work follows from the lengths, with or without a runner") {
  const Loaded loaded(hand_made_cache());
  CHECK_FALSE(loaded.model.info().data_decide_work);
  Block scratch;
  REQUIRE(scratch.allocate({}, runtime::row_work_scratch_bytes(*loaded.model.get()), "a test", nullptr) == JINK_OK);
  Runner runner = Runner::create(loaded.model);
  for (const std::int64_t added : {1, 4}) {
    Numbers lengths{added, 0, 0}, tokens(4), cache(7);
    std::uint64_t work = 0;
    REQUIRE(runtime::find_row_work(*loaded.model.get(), lengths.data(), scratch.data(), work, nullptr) == JINK_OK);
    CHECK(work == loaded.model.info().work - static_cast<std::uint64_t>(8 * (4 - added)));

    const std::array inputs{input(tokens), input(cache)};
    const std::array outputs{output(cache)};
    jink_run run = make_run(1, inputs, outputs);
    run.length_count = 3;
    run.lengths = lengths.data();
    CHECK(count_slices(runner, run, 1) == work);
    CHECK(cache[0] == added);
  }
}

TEST_CASE("a step callback sees each piece at its own size") {
  const Loaded loaded(Made().write());
  LengthRows buffers(3, 4);
  std::vector<std::array<std::size_t, 2>> pieces;  // The first row, and the bytes written.
  buffers.run.on_step_context = &pieces;
  buffers.run.on_step = [](void* context, const jink_step_event* event) {
    if (!event->done || event->step != Made::cut) return;
    static_cast<decltype(pieces)*>(context)->push_back({event->first_row, jink_step_read(event, 0, 0, nullptr, 0)});
  };
  CHECK(Runner::create(loaded.model).run(buffers.run) == JINK_OK);
  CHECK(pieces == decltype(pieces){{1, 8}, {2, 16}});
}

TEST_CASE("a run goes around nested and empty repeats") {
  HandMade made;
  const graph::Step copy = made.program.steps[HandMade::constant];
  const auto repeat = [](std::uint32_t steps, int count) { return graph::control_step(graph::Repeat{steps, count}); };
  made.program.steps = {repeat(3, 2), copy, repeat(1, 3), copy, repeat(0, 9), copy};
  const Loaded loaded(made.write());
  Rows rows(loaded.model, 1);
  std::vector<std::array<std::uint64_t, 2>> visits;
  rows.run.on_step_context = &visits;
  rows.run.on_step = [](void* context, const jink_step_event* event) {
    if (event->done) static_cast<decltype(visits)*>(context)->push_back({event->step, event->iteration});
  };
  CHECK(Runner::create(loaded.model).run(rows.run) == JINK_OK);
  CHECK(visits == decltype(visits){{1, 0}, {3, 0}, {3, 1}, {3, 2}, {1, 1}, {3, 3}, {3, 4}, {3, 5}, {5, 0}});
}

}  // namespace
}  // namespace jink::test
