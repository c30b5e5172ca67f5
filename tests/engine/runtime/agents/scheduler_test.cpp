#include <algorithm>

#include "engine/runtime/agents/crowd.hpp"
#include "tests/engine/runtime/agents/players.hpp"
#include "tests/support/samples/refusal.hpp"

namespace jink::test {
namespace {

using std::chrono::nanoseconds;

constexpr std::size_t giant_width = 1024;

const cook::Bytes& giant_file() {
  static const cook::Bytes file = cook_dense(giant_width);
  return file;
}

void ask_giant(Crowd& crowd) {
  if (!agent_info(crowd, 0).waiting) REQUIRE(crowd.observe(0, 0, std::vector<float>(giant_width, 0.01F)) == JINK_OK);
}

void ask_all(Crowd& crowd) {
  for (std::uint64_t id = 0; id < crowd.info().agents; ++id) {
    if (!agent_info(crowd, id).waiting) observe(crowd, id);
  }
}

std::vector<std::uint64_t> ticks_of(const Crowd& crowd) {
  std::vector<std::uint64_t> ticks(crowd.info().agents);
  for (std::uint64_t id = 0; id < ticks.size(); ++id) ticks[id] = agent_info(crowd, id).tick;
  return ticks;
}

// A machine on which each unit of work takes the same time, and nothing else takes any.
struct SimulatedClock {
  jink_scheduler_options options() {
    return {.clock = [](void* self) { return static_cast<SimulatedClock*>(self)->now(); }, .clock_context = this};
  }

  std::uint64_t now() const {
    std::uint64_t work = 0;
    for (const Crowd* crowd : crowds) {
      const jink_crowd& inside = *crowd->get();
      for (const std::uint64_t ticks : inside.ticks) work += ticks * inside.model().info.work;
      if (inside.runner->phase != runtime::Phase::paused) continue;
      work += inside.group.rows() * inside.model().info.work - inside.runner->work_left - inside.runner->credit;
    }
    return static_cast<std::uint64_t>(static_cast<double>(work) * nanoseconds_per_work);
  }

  std::vector<const Crowd*> crowds;
  double nanoseconds_per_work;
};

TEST_CASE("run_work answers the longest-waiting requests first, across crowds") {
  Crowd first = make_crowd(4), second = make_crowd(4);
  Scheduler scheduler = schedule({&first, &second});
  const std::uint64_t work = policy_model().info().work;
  jink_frame_report report;

  for (const std::uint64_t id : {3U, 1U, 2U}) observe(second, id);
  CHECK(scheduler.run_work(work, nullptr, &report) == JINK_PAUSED);
  CHECK(ticks_of(second) == std::vector<std::uint64_t>{0, 0, 0, 1});
  CHECK((report.answered == 1 && report.waiting == 2 && report.work == work));

  observe(first, 0);
  observe(second, 1);
  CHECK(scheduler.run_work(2 * work + work / 2) == JINK_PAUSED);
  CHECK(ticks_of(second) == std::vector<std::uint64_t>{0, 1, 1, 1});
  CHECK(agent_info(first, 0).waiting);

  CHECK(scheduler.run_work(0) == JINK_PAUSED);
  CHECK(scheduler.run_work(work - work / 2 - 1) == JINK_PAUSED);
  CHECK(scheduler.run_work(99 * work, nullptr, &report) == JINK_OK);
  CHECK((report.answered == 1 && report.waiting == 0 && report.work == 1));
  CHECK(actions_of(first, 0) == bare_actions(0, 1)[0]);
}

TEST_CASE("run_work answers the same requests in each frame on every machine and executor") {
  const auto history = [](jink_isa isa, jink_strategy strategy, jink_executor* executor) {
    const Loaded policy(Policy().cook(), {.isa = isa}), large(giant_file(), {.isa = isa});
    Crowd small = Crowd::create(policy.model, 300, {.strategy = strategy});
    for (std::uint64_t id = 0; id < 300; ++id) REQUIRE(small.add(id) == JINK_OK);
    Crowd giant = make_crowd(1, large.model);
    Scheduler scheduler = schedule({&giant, &small});
    std::vector<std::vector<std::uint64_t>> frames;
    for (int frame = 0; frame < 25; ++frame) {
      ask_all(small);
      ask_giant(giant);
      REQUIRE(scheduler.run_work(large.model.info().work / 3, executor) <= JINK_PAUSED);
      frames.push_back(ticks_of(small));
      frames.push_back(ticks_of(giant));
    }
    REQUIRE(frames.back()[0] > 1);
    return std::pair(frames, snapshot_of(small));
  };
  BackwardExecutor backward;
  const Pool pool = Pool::create({.threads = 3, .wait = {.policy = JINK_WAIT_HYBRID}});
  const auto expected = history(JINK_ISA_BEST, JINK_STRATEGY_SPLIT, nullptr);
  CHECK(history(JINK_ISA_PORTABLE, JINK_STRATEGY_SINGLE, &backward) == expected);
  CHECK(history(JINK_ISA_BEST, JINK_STRATEGY_EXACT, pool.executor()) == expected);
}

TEST_CASE("a model too large for a frame neither starves nor is starved") {
  const Loaded large(giant_file());
  Crowd small = make_crowd(10), giant = make_crowd(1, large.model);
  Scheduler scheduler = schedule({&giant, &small});
  const auto play_frames = [&](int frames, std::uint64_t budget) {
    for (int frame = 0; frame < frames; ++frame) {
      ask_all(small);
      ask_giant(giant);
      REQUIRE(scheduler.run_work(budget) <= JINK_PAUSED);
    }
  };
  const std::uint64_t share = large.model.info().work / 20;
  const std::uint64_t all_small = 10 * policy_model().info().work;
  REQUIRE(share > all_small);

  SUBCASE("with room for both, the small crowd runs in nearly every frame") {
    play_frames(45, share + all_small);
    CHECK(agent_info(giant, 0).tick == 2);
    CHECK(std::ranges::min(ticks_of(small)) >= 42);
  }
  SUBCASE("where the small crowd could use every frame up, they take turns") {
    const auto frames_alone = static_cast<int>(large.model.info().work / all_small + 1);
    play_frames(4 * frames_alone, all_small);
    CHECK(agent_info(giant, 0).tick >= 1);
    CHECK(std::ranges::min(ticks_of(small)) >= static_cast<std::uint64_t>(frames_alone));
  }
}

TEST_CASE("run_for learns its costs, fills its budget and keeps to it") {
  const Loaded large(giant_file());
  for (const double pace : {0.02, 0.5}) {
    Crowd small = make_crowd(400), giant = make_crowd(1, large.model);
    SimulatedClock clock{{&small, &giant}, pace};
    Scheduler scheduler = schedule({&small, &giant}, clock.options());
    const double budget = static_cast<double>(large.model.info().work) * pace / 2.5;
    for (int frame = 0; frame < 60; ++frame) {
      ask_all(small);
      ask_giant(giant);
      const std::uint64_t start = clock.now();
      const jink_status status = scheduler.run_for(nanoseconds(static_cast<std::int64_t>(budget)));
      const double share = static_cast<double>(clock.now() - start) / budget;
      if (frame < 5) continue;
      CHECK(share <= 1.1);
      if (status != JINK_OK) CHECK(share >= 0.6);
    }
    CHECK(agent_info(giant, 0).tick >= 3);
    CHECK(std::ranges::min(ticks_of(small)) >= 3);
  }
}

TEST_CASE("the example in scheduler.hpp holds") {
  const Loaded large(giant_file());
  Crowd fish = make_crowd(3), boss = make_crowd(1, large.model);
  Scheduler scheduler = schedule({&fish, &boss});
  const std::uint64_t budget = 3 * policy_model().info().work + large.model.info().work * 70 / 250;
  ask_giant(boss);
  for (std::uint64_t frame = 1; frame <= 4; ++frame) {
    ask_all(fish);
    CHECK(scheduler.run_work(budget) == (frame < 4 ? JINK_PAUSED : JINK_OK));
    CHECK(ticks_of(fish) == std::vector(3, frame));
  }
}

TEST_CASE("many crowds are served in turn, also where only the scheduler's own bookkeeping takes time") {
  std::vector<Crowd> crowds(500);
  std::uint64_t now = 0;
  const auto tick = [](void* time) { return *static_cast<std::uint64_t*>(time) += 1000; };
  Scheduler scheduler = Scheduler::create({.clock = tick, .clock_context = &now});
  for (Crowd& crowd : crowds) REQUIRE(scheduler.add(crowd = make_crowd(1)) == JINK_OK);

  for (std::size_t frame = 0; frame < 6; ++frame) {
    for (Crowd& crowd : crowds) ask_all(crowd);
    REQUIRE(scheduler.run_work(125 * policy_model().info().work) == JINK_PAUSED);
    for (std::size_t index = 0; index < crowds.size(); ++index) {
      // Those answered in frame 0 ask again in frame 1, so they follow all who have waited since frame 0.
      REQUIRE(agent_info(crowds[index], 0).tick == (frame + 4 - index / 125) / 4);
    }
  }
  for (int frame = 0; frame < 30; ++frame) {
    for (Crowd& crowd : crowds) ask_all(crowd);
    const std::uint64_t start = now;
    jink_frame_report report;
    REQUIRE(scheduler.run_for(nanoseconds(200'000), nullptr, &report) == JINK_PAUSED);
    CHECK(now - start <= 220'000);
    CHECK(report.answered >= 40);
  }
}

TEST_CASE("run_for makes progress on any budget but none") {
  Crowd crowd = make_crowd(3);
  SimulatedClock clock{{&crowd}, 1000};
  Scheduler scheduler = schedule({&crowd}, clock.options());
  ask_all(crowd);
  CHECK(scheduler.run_for(nanoseconds(0)) == JINK_PAUSED);
  CHECK(clock.now() == 0);
  int frames = 0;
  while (frames < 1000 && scheduler.run_for(nanoseconds(1)) == JINK_PAUSED) ++frames;
  CHECK((frames > 1 && frames < 1000));
  CHECK(actions_of(crowd, 2) == bare_actions(2, 1)[0]);
}

TEST_CASE("an agent in a paused run is still whole") {
  Crowd crowd = make_crowd(2);
  Scheduler scheduler = schedule({&crowd});
  play(crowd, 0);
  ByteVector before(crowd.snapshot_bytes(1)), during(before.size());
  REQUIRE(crowd.save_agent(0, before) == JINK_OK);
  observe(crowd, 0);
  REQUIRE(scheduler.run_work(policy_model().info().work - 1) == JINK_PAUSED);
  REQUIRE(crowd.save_agent(0, during) == JINK_OK);
  CHECK(during == before);
  CHECK(actions_of(crowd, 0) == bare_actions(0, 1)[0]);

  SUBCASE("it can ask again") {
    REQUIRE(crowd.observe(0, Policy::senses, senses_of(0, 2)) == JINK_OK);
    REQUIRE(crowd.observe(0, Policy::mask, open_mask) == JINK_OK);
    REQUIRE(crowd.run() == JINK_OK);
    CHECK(actions_of(crowd, 0) == bare_actions(0, 3)[2]);
  }
  SUBCASE("it can leave, and its place be taken") {
    REQUIRE(crowd.remove(0) == JINK_OK);
    REQUIRE(crowd.add(5) == JINK_OK);
    CHECK(scheduler.run_work(UINT64_MAX) == JINK_OK);
    CHECK(play(crowd, 5) == bare_actions(5, 1)[0]);
  }
  SUBCASE("it can be reset, and is then answered from the new state") {
    Crowd expected = make_crowd(2);
    play(expected, 0);
    REQUIRE(expected.reset(0) == JINK_OK);
    REQUIRE(crowd.reset(0) == JINK_OK);
    CHECK(scheduler.run_work(UINT64_MAX) == JINK_OK);
    CHECK(actions_of(crowd, 0) == play(expected, 0));
  }
  SUBCASE("its scheduler can go") {
    scheduler = {};
    REQUIRE(crowd.run() == JINK_OK);
    CHECK(actions_of(crowd, 0) == bare_actions(0, 2)[1]);
  }
}

TEST_CASE("a scheduler refuses what is out of order, and an unfinished request stops no other crowd") {
  Crowd first = make_crowd(1), second = make_crowd(1);
  Scheduler scheduler = schedule({&first, &second}), other = Scheduler::create();
  CHECK_REFUSED(other.add(first, &error), JINK_ERROR_ORDER, "already belongs");
  CHECK_REFUSED(other.remove(first, &error), JINK_ERROR_ORDER, "does not belong");

  observe(first, 0);
  REQUIRE(second.ask(0) == JINK_OK);
  jink_frame_report report;
  CHECK_REFUSED(scheduler.run_work(UINT64_MAX, nullptr, &report, &error), JINK_ERROR_UNWRITTEN, "'mask'");
  CHECK((report.answered == 1 && report.waiting == 1 && report.failed == 1));
  CHECK(agent_info(first, 0).tick == 1);

  second = {};
  observe(first, 0);
  CHECK(scheduler.run_for(std::chrono::hours(1)) == JINK_OK);
  CHECK(agent_info(first, 0).tick == 2);
}

}  // namespace
}  // namespace jink::test
