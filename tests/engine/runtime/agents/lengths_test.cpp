// Crowds whose models have lengths, rows that can fail, and kept state.
#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <tuple>

#include "tests/engine/format/length_programs.hpp"
#include "tests/engine/runtime/agents/players.hpp"
#include "tests/support/heap/heap.hpp"
#include "tests/support/samples/refusal.hpp"

namespace jink::test {
namespace {

using Made = HandMadeLengths;
using Floats = std::vector<float>;
using Tokens = std::vector<std::int64_t>;

template <class Element>
std::vector<Element> read_all(const Crowd& crowd, std::uint64_t id, std::size_t output) {
  const std::size_t size = crowd.output_size(id, output);
  if (size == JINK_NONE) return {-1};
  std::vector<Element> values(size / sizeof(Element));
  REQUIRE(crowd.read(id, output, values) == JINK_OK);
  return values;
}

// A request to HandMadeLengths. Its x counts up from `first`.
struct Lines {
  std::size_t lines = 0;
  std::int32_t keep = 0;
  std::size_t passes = 0;
  float first = 0;
  std::int64_t index = -1;

  Floats x() const {
    Floats values(2 * lines);
    std::iota(values.begin(), values.end(), first);
    return values;
  }

  void ask(Crowd& crowd, std::uint64_t id) const {
    std::array<bool, 5> flags{};
    std::fill_n(flags.begin(), passes, true);
    REQUIRE(crowd.observe(id, Made::x, x()) == JINK_OK);
    REQUIRE(crowd.observe(id, Made::keep, std::array{keep}) == JINK_OK);
    REQUIRE(crowd.observe(id, Made::flags, flags) == JINK_OK);
    REQUIRE(crowd.observe(id, Made::ids, Tokens(lines, index)) == JINK_OK);
  }

  bool is_answered(const Crowd& crowd, std::uint64_t id) const {
    Floats head = x(), counted = {5, 6, 7, 8};
    head.resize(2 * static_cast<std::size_t>(keep));
    counted.resize(passes);
    const Floats reversed = read_all<float>(crowd, id, Made::reversed);
    return read_all<float>(crowd, id, Made::head) == head && read_all<float>(crowd, id, Made::counted) == counted &&
           reversed.size() == 2 * lines && (lines == 0 || reversed.back() == first + 1);
  }
};

Lines lines_of(std::uint64_t number) {
  const std::size_t lines = number * 5 % 9;
  return {.lines = lines,
          .keep = static_cast<std::int32_t>(number % (lines + 1)),
          .passes = number % 5,
          .first = static_cast<float>(number)};
}

const Model& lines_model() {
  static const Loaded loaded(Made().write());
  return loaded.model;
}

TEST_CASE("each agent has lengths of its own, however the crowd is run") {
  Crowd crowd = make_crowd(40, lines_model());
  Scheduler scheduler = schedule({&crowd});
  BackwardExecutor executor;
  const std::uint64_t work = lines_model().info().work;
  const std::function<jink_status()> ways[] = {[&] { return crowd.run(); }, [&] { return crowd.run(&executor); },
                                               [&] { return scheduler.run_work(work * 7 / 2, &executor); },
                                               [&] { return scheduler.run_work(work / 5); },
                                               [&] { return scheduler.run_for(std::chrono::nanoseconds(1)); }};
  for (std::uint64_t round = 0; const auto& run : ways) {
    for (std::uint64_t id = 0; id < 40; ++id) lines_of(id + round).ask(crowd, id);
    jink_status status = JINK_PAUSED;
    const auto finish = [&] {
      for (int frame = 0; frame < 100'000 && status == JINK_PAUSED; ++frame) status = run();
    };
    CHECK(allocations_during(finish) == 0);
    CHECK(status == JINK_OK);
    for (std::uint64_t id = 0; id < 40; ++id) CHECK(lines_of(id + round).is_answered(crowd, id));
    ++round;
  }
}

TEST_CASE("an observation's size or shape is checked, and an action tells its own") {
  Crowd crowd = make_crowd(1, lines_model());
  CHECK_REFUSED(crowd.observe(0, Made::x, Floats(18), &error), JINK_ERROR_LENGTH,
                "input 'x' has lines = 9, and the model is cooked for at most 8");
  CHECK_REFUSED(crowd.observe(0, Made::x, Floats(7), &error), JINK_ERROR_ARGUMENT, "24 bytes, and not 28");
  CHECK_REFUSED(crowd.observe_shaped(0, Made::x, Tokens{2, 3}, Floats(6), &error), JINK_ERROR_ARGUMENT,
                "axis 1 of input 'x' is 3, and must be 2");
  CHECK_REFUSED(crowd.observe_shaped(0, Made::x, Tokens{6}, Floats(6), &error), JINK_ERROR_ARGUMENT, "has 2 axes");
  CHECK_REFUSED(crowd.observe_shaped(0, Made::x, Tokens{-1, 2}, Floats(), &error), JINK_ERROR_LENGTH, "lines = -1");
  CHECK(crowd.info().waiting == 0);
  CHECK(crowd.output_size(0, Made::head) == JINK_NONE);

  Lines{.lines = 3, .keep = 2}.ask(crowd, 0);
  REQUIRE(crowd.observe_shaped(0, Made::x, Tokens{3, 2}, Floats{1, 2, 3, 4, 5, 6}) == JINK_OK);
  REQUIRE(crowd.run() == JINK_OK);
  Tokens shape(2);
  CHECK(crowd.output_size(0, Made::columns, shape.data()) == 24);
  CHECK(shape == Tokens{2, 3});
  CHECK(read_all<float>(crowd, 0, Made::columns) == Floats{1, 3, 5, 2, 4, 6});
  CHECK_REFUSED(crowd.read(0, Made::head, Floats(16), &error), JINK_ERROR_ARGUMENT,
                "is 4 f32, or 16 bytes, and not 64");
}

TEST_CASE("an agent whose run fails is reported and unchanged, and the others are answered") {
  Crowd crowd = make_crowd(6, lines_model());
  Scheduler scheduler = schedule({&crowd});
  const Lines before{.lines = 2, .keep = 1}, good{.lines = 4, .keep = 3, .passes = 2, .first = 9};
  for (std::uint64_t id = 0; id < 6; ++id) before.ask(crowd, id);
  REQUIRE(crowd.run() == JINK_OK);

  for (std::uint64_t id = 0; id < 6; ++id) good.ask(crowd, id);
  Lines{.lines = 4, .index = 4}.ask(crowd, 1);
  Lines{.lines = 4, .keep = 9}.ask(crowd, 3);
  REQUIRE(crowd.observe(4, Made::ids, Tokens(3)) == JINK_OK);
  const char* const message = "agent 1: the index 4 from input 'ids' is outside";
  SUBCASE("in a run") { CHECK_REFUSED(crowd.run(nullptr, &error), JINK_ERROR_INDEX, message); }
  SUBCASE("in a frame") {
    jink_frame_report report;
    CHECK_REFUSED(scheduler.run_work(UINT64_MAX, nullptr, &report, &error), JINK_ERROR_INDEX, message);
    CHECK((report.answered == 3 && report.failed == 3 && report.waiting == 0));
  }

  REQUIRE(crowd.restore(snapshot_of(crowd)) == JINK_OK);
  const std::array statuses = {JINK_OK, JINK_ERROR_INDEX, JINK_OK, JINK_ERROR_LENGTH, JINK_ERROR_LENGTH, JINK_OK};
  for (std::uint64_t id = 0; id < 6; ++id) {
    CHECK(agent_info(crowd, id).status == statuses[id]);
    CHECK(agent_info(crowd, id).tick == (statuses[id] == JINK_OK ? 2 : 1));
    CHECK((statuses[id] == JINK_OK ? good : before).is_answered(crowd, id));
  }
  good.ask(crowd, 1);
  CHECK(crowd.run() == JINK_OK);
  CHECK(agent_info(crowd, 1).status == JINK_OK);

  good.ask(crowd, 4);
  REQUIRE(crowd.observe(4, Made::ids, Tokens(3)) == JINK_OK);
  CHECK_REFUSED(crowd.run(nullptr, &error), JINK_ERROR_LENGTH,
                "agent 4: axis 0 of input 'ids' is 3, and must be lines = 4");
}

TEST_CASE("a budget pays for the work that the lengths and the data need") {
  Crowd crowd = make_crowd(1, lines_model());
  Scheduler scheduler = schedule({&crowd});
  const auto work_of = [&](const Lines& request, std::uint64_t budget) {
    request.ask(crowd, 0);
    std::uint64_t total = 0;
    for (jink_frame_report report{.waiting = 1}; report.waiting != 0; total += report.work) {
      REQUIRE(scheduler.run_work(budget, nullptr, &report) <= JINK_PAUSED);
    }
    return total;
  };
  const std::uint64_t least = work_of({.lines = 1}, UINT64_MAX);
  CHECK(least == work_of({.lines = 1}, 7));
  CHECK(least < work_of({.lines = 1, .passes = 4}, UINT64_MAX));
  CHECK(least < work_of({.lines = 8}, UINT64_MAX));
}

TEST_CASE("with lengths and failures, frames are the same under any batching, after a rollback, and across a reload") {
  const auto play_frame = [](Crowd& crowd, Scheduler& scheduler, std::uint32_t frame, jink_executor* executor) {
    std::minstd_rand engine(frame * 7919 + 1);
    for (int ask = 0; ask < 4; ++ask) {
      Lines request = lines_of(engine() % 3 * 9 + frame % 2 * (engine() % 9));
      if (engine() % 9 == 0) request.index = 99;
      request.ask(crowd, engine() % 12);
    }
    jink_frame_report report;
    const jink_status status = scheduler.run_work(engine() % (3 * lines_model().info().work), executor, &report);
    return std::tuple(status, report.answered, report.failed, report.work, snapshot_of(crowd));
  };
  Crowd crowd = make_crowd(12, lines_model()), single = Crowd::create(lines_model(), 12, {.max_batch_rows = 1});
  Scheduler scheduler = schedule({&crowd}), other = schedule({&single});
  BackwardExecutor executor;
  std::size_t answered = 0;
  for (std::uint32_t frame = 0; frame < 300; ++frame) {
    REQUIRE(single.restore(snapshot_of(crowd)) == JINK_OK);
    const auto seen = play_frame(crowd, scheduler, frame, nullptr);
    REQUIRE(play_frame(single, other, frame, &executor) == seen);
    answered += std::get<1>(seen);
  }
  CHECK(answered > 300);

  const Loaded again(Made().write());
  lines_of(7).ask(crowd, 0);
  REQUIRE(crowd.run() != JINK_PAUSED);
  lines_of(8).ask(crowd, 1);
  REQUIRE(crowd.reload(again.model) == JINK_OK);
  REQUIRE(crowd.run() == JINK_OK);
  CHECK((lines_of(7).is_answered(crowd, 0) && lines_of(8).is_answered(crowd, 1)));
}

// The tokens in an agent of hand_made_cache().
Tokens cached(const Crowd& crowd, std::uint64_t id) {
  const Tokens cache = read_all<std::int64_t>(crowd, id, 0);
  REQUIRE(cache.size() == 7);
  return {cache.begin() + 1, cache.begin() + 1 + cache[0]};
}

TEST_CASE("kept state is updated where it lies, and a full cache changes nothing") {
  const Loaded loaded(hand_made_cache());
  Crowd crowd = make_crowd(5, loaded.model);
  for (const std::uint64_t id : {4U, 0U, 2U}) REQUIRE(crowd.observe(id, 0, Tokens(4, 10 + id)) == JINK_OK);
  REQUIRE(crowd.run() == JINK_OK);
  for (std::uint64_t id = 0; id < 5; ++id) REQUIRE(crowd.observe(id, 0, Tokens(id == 2 ? 3 : 2, 20 + id)) == JINK_OK);
  CHECK_REFUSED(crowd.run(nullptr, &error), JINK_ERROR_FULL, "agent 2: the cache is full");
  CHECK(cached(crowd, 0) == Tokens{10, 10, 10, 10, 20, 20});
  CHECK(cached(crowd, 1) == Tokens{21, 21});
  CHECK(cached(crowd, 2) == Tokens{12, 12, 12, 12});

  REQUIRE(crowd.reset(0) == JINK_OK);
  for (std::uint64_t id = 0; id < 4; ++id) REQUIRE(crowd.observe(id, 0, Tokens{7}) == JINK_OK);
  REQUIRE(crowd.run() == JINK_OK);
  CHECK(cached(crowd, 0) == Tokens{7});
  CHECK(cached(crowd, 3) == Tokens{23, 23, 7});
}

TEST_CASE("a paused run's changes to kept state count only once it ends") {
  const Loaded loaded(hand_made_cache()), again(hand_made_cache());
  for (std::uint64_t paid = 1; paid < loaded.model.info().work; paid += 7) {
    Crowd crowd = make_crowd(1, loaded.model), restored = make_crowd(1, loaded.model);
    Scheduler scheduler = schedule({&crowd});
    REQUIRE(crowd.observe(0, 0, Tokens{1, 2}) == JINK_OK);
    REQUIRE(crowd.run() == JINK_OK);
    REQUIRE(crowd.observe(0, 0, Tokens{3, 4, 5}) == JINK_OK);
    if (scheduler.run_work(paid) == JINK_OK) {
      CHECK(paid > 100);
      break;
    }
    CHECK_REFUSED(crowd.read(0, 0, Tokens(7), &error), JINK_ERROR_ORDER, "a paused run");

    REQUIRE(restored.restore(snapshot_of(crowd)) == JINK_OK);
    REQUIRE(restored.run() == JINK_OK);
    CHECK(cached(restored, 0) == Tokens{1, 2, 3, 4, 5});

    REQUIRE(crowd.reload(again.model) == JINK_OK);
    CHECK(cached(crowd, 0) == Tokens{1, 2});
    REQUIRE(crowd.run() == JINK_OK);
    CHECK(cached(crowd, 0) == Tokens{1, 2, 3, 4, 5});
  }
}

}  // namespace
}  // namespace jink::test
