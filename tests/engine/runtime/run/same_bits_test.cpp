#include <doctest/doctest.h>

#include <cfenv>
#include <map>

#include "tests/support/samples/rows.hpp"
#include "tests/support/samples/samples.hpp"

namespace jink::test {
namespace {

constexpr jink_strategy strategies[] = {JINK_STRATEGY_SPLIT, JINK_STRATEGY_PAD, JINK_STRATEGY_SINGLE,
                                        JINK_STRATEGY_EXACT};

const std::vector<cook::Bytes>& files() {
  static const std::vector<cook::Bytes> all = {Policy().cook(), cook_vision(),    cook_indexing(), cook_sequence(),
                                               cook_upscaler(), cook_quantized(), cook_dense(200)};
  return all;
}

// Each of the keys 0, 1, 2... run on its own, on the portable path.
std::vector<ByteVector> alone(const cook::Bytes& file, std::size_t count) {
  const Loaded loaded(file, {.isa = JINK_ISA_PORTABLE});
  Runner runner = Runner::create(loaded.model);
  std::vector<ByteVector> results;
  for (std::uint64_t key = 0; key < count; ++key) {
    Rows rows(loaded.model, std::vector{key});
    REQUIRE(runner.run(rows.run) == JINK_OK);
    results.push_back(rows.result(0));
  }
  REQUIRE(results[0] != results[1]);
  return results;
}

TEST_CASE("a row has the same bits alone and in every position of every plan and strategy") {
  constexpr std::size_t most = 21;
  const std::uint32_t odd_plans[] = {13, 3};
  for (const cook::Bytes& file : files()) {
    const std::vector<ByteVector> expected = alone(file, most);
    for (const jink_load_options& options : {jink_load_options{}, {.plan_rows = odd_plans, .plan_count = 2}}) {
      const Loaded loaded(file, options);
      for (const jink_strategy strategy : strategies) {
        Runner runner = Runner::create(loaded.model, {.strategy = strategy});
        for (std::size_t count = 1; count <= most; ++count) {
          Rows rows(loaded.model, count);
          REQUIRE(runner.run(rows.run) == JINK_OK);
          CHECK(rows.results() == std::vector(expected.data(), expected.data() + count));
        }
      }
    }
  }
}

TEST_CASE("every instruction set gives the same bits and fingerprint") {
  for (const cook::Bytes& file : files()) {
    const std::vector<ByteVector> expected = alone(file, 11);
    for (const jink_isa isa : {JINK_ISA_PORTABLE, JINK_ISA_AVX2, JINK_ISA_AVX512, JINK_ISA_NEON}) {
      if (!jink_isa_available(isa)) continue;
      const Loaded loaded(file, {.isa = isa});
      Rows rows(loaded.model, 11);
      REQUIRE(Runner::create(loaded.model).run(rows.run) == JINK_OK);
      CHECK(loaded.model.info().isa == isa);
      CHECK(rows.results() == expected);
      CHECK(loaded.model.info().fingerprint == Loaded(file).model.info().fingerprint);
      CHECK(loaded.model.info().work == Loaded(file).model.info().work);
    }
  }
  CHECK(Loaded(files()[0]).model.info().fingerprint !=
        Loaded(Policy{.weights_seed = 2}.cook()).model.info().fingerprint);
}

TEST_CASE("a sliced run has the same bits, and ends when its work has been granted") {
  for (const cook::Bytes& file : files()) {
    const Loaded loaded(file);
    const std::uint64_t total = 11 * loaded.model.info().work;
    const std::vector<ByteVector> expected = alone(file, 11);
    for (const jink_strategy strategy : strategies) {
      Runner runner = Runner::create(loaded.model, {.strategy = strategy});
      for (const std::uint64_t grant : {total / 1000 + 1, total / 7, total - 1, total}) {
        Rows rows(loaded.model, 11);
        REQUIRE(runner.begin(rows.run) == JINK_OK);
        CHECK(runner.work_left() == total);
        std::uint64_t calls = 1;
        while (runner.resume(grant) == JINK_PAUSED) ++calls;
        CHECK(calls == (total + grant - 1) / grant);
        CHECK(rows.results() == expected);
      }
    }
  }
}

TEST_CASE("a run pauses inside a step, with its work done as it is granted") {
  const Loaded loaded(cook_dense(1024));
  Runner runner = Runner::create(loaded.model);
  Rows rows(loaded.model, 1);
  std::vector<bool> events;
  rows.run.on_step = [](void* context, const jink_step_event* event) {
    static_cast<std::vector<bool>*>(context)->push_back(event->done);
  };
  rows.run.on_step_context = &events;

  const std::uint64_t quarter = loaded.model.info().work / 4;
  REQUIRE(runner.begin(rows.run) == JINK_OK);
  CHECK(runner.resume(quarter) == JINK_PAUSED);
  CHECK(events == std::vector{false});
  CHECK(runner.resume(2 * quarter) == JINK_PAUSED);
  CHECK(events == std::vector{false, true, false});
  CHECK(runner.resume(UINT64_MAX) == JINK_OK);
  CHECK(events == std::vector{false, true, false, true});
}

TEST_CASE("pieces of steps and of rows may run in any order and in any workspace") {
  BackwardExecutor executor;
  for (const cook::Bytes& file : files()) {
    const Loaded loaded(file);
    const std::vector<ByteVector> expected = alone(file, 27);
    for (const jink_strategy strategy : strategies) {
      Runner runner = Runner::create(loaded.model, {.strategy = strategy});
      Rows whole(loaded.model, 27), sliced(loaded.model, 27);
      whole.run.executor = sliced.run.executor = &executor;
      REQUIRE(runner.run(whole.run) == JINK_OK);
      REQUIRE(runner.begin(sliced.run) == JINK_OK);
      REQUIRE(runner.resume(runner.work_left() / 5) == JINK_PAUSED);
      REQUIRE(runner.resume(UINT64_MAX) == JINK_OK);
      CHECK(whole.results() == expected);
      CHECK(sliced.results() == expected);
    }
  }
  CHECK(executor.step_pieces > 0);
  CHECK(executor.row_pieces > 0);
}

TEST_CASE("step hashes agree between plans, and show where two runs part") {
  using Hashes = std::map<std::pair<std::size_t, std::uint64_t>, std::uint64_t>;  // By step and iteration, for row 2.
  const auto hashes_of = [](const Model& model, jink_strategy strategy, std::uint64_t seed) {
    Hashes hashes;
    Rows rows(model, 5);
    rows.run.seed = seed;
    rows.run.on_step_context = &hashes;
    rows.run.on_step = [](void* context, const jink_step_event* event) {
      if (!event->done || event->first_row > 2 || event->first_row + event->rows <= 2) return;
      (*static_cast<Hashes*>(context))[{event->step, event->iteration}] = jink_step_hash(event, 2 - event->first_row);
    };
    REQUIRE(Runner::create(model, {.strategy = strategy}).run(rows.run) == JINK_OK);
    return hashes;
  };
  for (const cook::Bytes& file : files()) {
    CountingAllocator dirty;
    const Loaded loaded(file, {.allocator = dirty.allocator()});
    CHECK(hashes_of(loaded.model, JINK_STRATEGY_PAD, 0) == hashes_of(loaded.model, JINK_STRATEGY_SINGLE, 0));
  }

  const Loaded sequence(cook_sequence());
  const Hashes first = hashes_of(sequence.model, JINK_STRATEGY_SPLIT, 0);
  const Hashes second = hashes_of(sequence.model, JINK_STRATEGY_SPLIT, 1);
  CHECK(first.begin()->second == second.begin()->second);
  CHECK(first.rbegin()->second != second.rbegin()->second);
}

TEST_CASE("the caller's rounding mode neither reaches a run nor is changed by it") {
  const Loaded loaded(files()[0]);
  const std::vector<ByteVector> expected = alone(files()[0], 4);
  Rows rows(loaded.model, 4);
  Runner runner = Runner::create(loaded.model);
  std::fesetround(FE_UPWARD);
  const jink_status status = runner.run(rows.run);
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK(status == JINK_OK);
  CHECK(mode == FE_UPWARD);
  CHECK(rows.results() == expected);
}

}  // namespace
}  // namespace jink::test
