#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>

#include "jink/cook.h"
#include "tests/engine/format/programs.hpp"
#include "tests/support/heap/heap.hpp"
#include "tests/support/samples/refusal.hpp"
#include "tests/support/samples/rows.hpp"
#include "tests/support/samples/samples.hpp"

namespace jink::test {
namespace {

std::vector<ByteVector> results_of(const Model& model, const jink_runner_options& options = {}) {
  Rows rows(model, 13);
  REQUIRE(Runner::create(model, options).run(rows.run) == JINK_OK);
  return rows.results();
}

TEST_CASE("no run allocates, not even the first, a sliced one or a refused one") {
  for (const cook::Bytes& file : {Policy().cook(), cook_vision(), cook_indexing(), cook_sequence()}) {
    const Loaded loaded(file);
    for (const jink_strategy strategy : {JINK_STRATEGY_SPLIT, JINK_STRATEGY_EXACT}) {
      Runner runner;
      Rows rows(loaded.model, 21);
      CHECK(allocations_during([&] { runner = Runner::create(loaded.model, {.strategy = strategy}); }) == 1);

      bool worked = false;
      CHECK(allocations_during([&] {
              jink_error error;
              worked = runner.run(rows.run) == JINK_OK && runner.warm() == JINK_OK &&
                       runner.begin(rows.run) == JINK_OK && runner.resume(1000) == JINK_PAUSED &&
                       runner.run(rows.run, &error) == JINK_ERROR_ORDER && runner.resume(UINT64_MAX) == JINK_OK;
            }) == 0);
      CHECK(worked);
    }
  }
}

TEST_CASE("all memory comes from the host's allocator, in the sizes announced") {
  CountingAllocator heap;
  const cook::Bytes file = cook_vision();
  {
    const Loaded loaded(file, {.allocator = heap.allocator()});
    CHECK(heap.calls == 1);
    CHECK(heap.live_bytes == loaded.model.info().heap_bytes);

    const jink_runner_options options{
        .allocator = heap.allocator(), .strategy = JINK_STRATEGY_EXACT, .max_batch_rows = 20};
    jink_runner_sizes sizes;
    REQUIRE(jink_runner_measure(loaded.model.get(), &options, &sizes, nullptr) == JINK_OK);
    const Runner runner = Runner::create(loaded.model, options);
    CHECK(heap.live_bytes == loaded.model.info().heap_bytes + sizes.heap_bytes + sizes.arena_bytes);
    CHECK(sizes.arena_bytes >= 20 * loaded.model.info().row_arena_bytes);
    CHECK(results_of(loaded.model, options) == results_of(Loaded(file).model));
  }
  CHECK(heap.live_bytes == 0);
}

TEST_CASE("an allocator that fails at any call leaves nothing behind") {
  const cook::Bytes file = Policy().cook();
  const auto build_all = [&](CountingAllocator& heap, jink_error* error) {
    const jink_allocator allocator = heap.allocator();
    const Model model = Model::load(file.data.data(), file.data.size(), {.allocator = allocator, .copy = true}, error);
    if (!model || !Runner::create(model, {.allocator = allocator}, error)) return error->status;
    Crowd crowd = Crowd::create(model, 5, {.allocator = allocator}, error);
    if (!crowd || !Scheduler::create({.allocator = allocator}, error)) return error->status;
    return crowd.reload(model, error);
  };

  CountingAllocator working;
  jink_error unused;
  REQUIRE(build_all(working, &unused) == JINK_OK);
  CHECK(working.calls == 12);
  for (std::size_t call = 1; call <= working.calls; ++call) {
    CountingAllocator heap{.failing_call = call};
    CHECK_REFUSED(build_all(heap, &error), JINK_ERROR_MEMORY, "cannot allocate");
    CHECK(heap.live_bytes == 0);
  }
}

TEST_CASE("runners of different models share the host's arena, and stay inside it") {
  const Loaded vision(cook_vision()), policy(Policy().cook());
  jink_runner_sizes sizes;
  REQUIRE(jink_runner_measure(vision.model.get(), nullptr, &sizes, nullptr) == JINK_OK);
  Block block;
  REQUIRE(block.allocate({}, sizes.arena_bytes + 128, "a test", nullptr) == JINK_OK);
  std::ranges::fill(block.bytes(), std::byte{0xff});

  jink_runner_options options{.arena = block.data() + 64, .arena_bytes = sizes.arena_bytes};
  CHECK(results_of(vision.model, options) == results_of(vision.model));
  CHECK(results_of(policy.model, options) == results_of(policy.model));
  CHECK(std::ranges::count(block.bytes().first(64), std::byte{0xff}) == 64);
  CHECK(std::ranges::count(block.bytes().last(64), std::byte{0xff}) == 64);
  CHECK(block.data()[64] != std::byte{0xff});

  jink_runner* runner = nullptr;
  options.arena_bytes -= 1;
  CHECK_REFUSED(jink_runner_create(vision.model.get(), &options, &runner, &error), JINK_ERROR_ARGUMENT, "needs");
  options.arena = block.data() + 8;
  CHECK_REFUSED(jink_runner_create(policy.model.get(), &options, &runner, &error), JINK_ERROR_ARGUMENT, "aligned");
}

TEST_CASE("a default runner batches only as many rows as are cheap") {
  const auto batch_rows = [](std::int64_t arena_bytes, std::uint32_t max_batch_rows) {
    HandMade made;
    made.program.arena_bytes = arena_bytes;
    const jink_runner_options options{.max_batch_rows = max_batch_rows};
    jink_runner_sizes sizes{};
    REQUIRE(jink_runner_measure(Loaded(made.write()).model.get(), &options, &sizes, nullptr) == JINK_OK);
    CHECK(sizes.arena_bytes / static_cast<std::size_t>(arena_bytes) == sizes.max_batch_rows);
    return sizes.max_batch_rows;
  };
  CHECK(batch_rows(1 << 20, 0) == 8);
  CHECK(batch_rows(5 << 20, 0) == 3);
  CHECK(batch_rows(120 << 20, 0) == 1);
  CHECK(batch_rows(120 << 20, 4) == 4);
}

TEST_CASE("aligned bytes are used in place, and any others are copied") {
  const Loaded aligned(Policy().cook());
  CHECK(aligned.model.info().in_place);
  CHECK(aligned.model.info().heap_bytes < aligned.bytes.data.size() * 2);

  Block block;
  REQUIRE(block.allocate({}, aligned.bytes.data.size() + 64, "a test", nullptr) == JINK_OK);
  for (const std::size_t offset : {0U, 1U, 8U, 63U}) {
    std::ranges::copy(aligned.bytes.data, block.data() + offset);
    const Model model = Model::load(block.data() + offset, aligned.bytes.data.size(), {.copy = offset == 0});
    REQUIRE(model);
    std::ranges::fill(block.bytes(), std::byte{});
    CHECK_FALSE(model.info().in_place);
    CHECK(results_of(model) == results_of(aligned.model));
  }
}

TEST_CASE("a model loads from a path, and outlives its file's replacement") {
  const Loaded loaded(Policy().cook());
  const std::filesystem::path path = u8"a policy, \u00e9t\u00e9.JINK";
  const std::u8string utf8 = path.u8string();
  const auto* name = reinterpret_cast<const char*>(utf8.c_str());
  REQUIRE(jink_replace_file(name, loaded.bytes.data.data(), loaded.bytes.data.size(), nullptr) == JINK_OK);
  CHECK(Model::load_file(name, {.map = true}).info().in_place);
  CHECK(results_of(Model::load_file(name, {.map = true})) == results_of(loaded.model));

  const Model copied = Model::load_file(name);
  CHECK_FALSE(copied.info().in_place);
  jink_model* model = nullptr;
  std::filesystem::resize_file(path, 100);
  CHECK(results_of(copied) == results_of(loaded.model));
  CHECK_REFUSED(jink_model_load_file(name, nullptr, &model, &error), JINK_ERROR_FORMAT,
                ".JINK: the cooked file is cut short");
  std::filesystem::resize_file(path, 0);
  CHECK_REFUSED(jink_model_load_file(name, nullptr, &model, &error), JINK_ERROR_FORMAT, "empty");
  std::filesystem::remove(path);
  CHECK_REFUSED(jink_model_load_file(name, nullptr, &model, &error), JINK_ERROR_FILE, "no such file");
  CHECK_REFUSED(jink_model_load_file(".", nullptr, &model, &error), JINK_ERROR_FILE, "not a regular file");
}

TEST_CASE("a model works whether or not the system lets it lock its pages") {
  Loaded loaded(Policy().cook());
  const std::vector<ByteVector> expected = results_of(loaded.model);
  const jink_status status = loaded.model.lock();
  CHECK((status == JINK_OK || status == JINK_ERROR_SYSTEM));
  CHECK(results_of(loaded.model) == expected);
}

}  // namespace
}  // namespace jink::test
