#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "tests/engine/runtime/agents/players.hpp"
#include "tests/support/heap/heap.hpp"

namespace jink::test {
namespace {

constexpr std::uint64_t hero = 0xfeed'0000'0000'0001;
constexpr std::uint64_t seed = 42;
constexpr std::size_t tick_count = 1000;

using RunFrame = std::function<void(Crowd& crowd, Scheduler& scheduler)>;

// The hero's actions in a crowd whose other agents come, go and ask at random, in a new order each frame.
std::vector<Actions> in_a_changing_crowd(const RunFrame& run_frame, jink_strategy strategy = JINK_STRATEGY_SPLIT) {
  Crowd crowd = Crowd::create(policy_model(), 41, {.seed = seed, .strategy = strategy});
  Scheduler scheduler = Scheduler::create();
  REQUIRE(scheduler.add(crowd) == JINK_OK);
  REQUIRE(crowd.add(hero) == JINK_OK);

  std::minstd_rand engine(3);
  std::vector<Actions> actions;
  while (actions.size() < tick_count) {
    const std::uint64_t other = engine() % 40;
    if (crowd.add(other) == JINK_ERROR_DUPLICATE_AGENT) REQUIRE(crowd.remove(other) == JINK_OK);

    std::vector<std::uint64_t> ids(crowd.info().agents);
    crowd.list(ids);
    std::shuffle(ids.begin(), ids.end(), engine);
    for (const std::uint64_t id : ids) {
      if (engine() % 4 != 0 && !agent_info(crowd, id).waiting) observe(crowd, id);
    }
    run_frame(crowd, scheduler);
    if (agent_info(crowd, hero).tick > actions.size()) actions.push_back(actions_of(crowd, hero));
  }
  return actions;
}

TEST_CASE("an agent's actions over 1,000 ticks have the same bits however it is run") {
  const std::vector<Actions> expected = bare_actions(hero, tick_count, seed);
  REQUIRE(expected[998] != expected[999]);
  const std::uint64_t row_work = policy_model().info().work;

  SUBCASE("alone") {
    Crowd crowd = Crowd::create(policy_model(), 1, {.seed = seed});
    REQUIRE(crowd.add(hero) == JINK_OK);
    std::vector<Actions> actions(tick_count);
    std::ranges::generate(actions, [&] { return play(crowd, hero); });
    CHECK(actions == expected);
  }
  SUBCASE("in a changing crowd, under each strategy") {
    for (const jink_strategy strategy :
         {JINK_STRATEGY_SPLIT, JINK_STRATEGY_PAD, JINK_STRATEGY_SINGLE, JINK_STRATEGY_EXACT}) {
      CHECK(in_a_changing_crowd([](Crowd& crowd, Scheduler&) { REQUIRE(crowd.run() == JINK_OK); }, strategy) ==
            expected);
    }
  }
  SUBCASE("on any number of threads") {
    for (const std::uint32_t threads : {1U, 2U, 5U}) {
      const Pool pool = Pool::create({.threads = threads, .wait = {.policy = JINK_WAIT_BLOCK}});
      REQUIRE(pool);
      CHECK(in_a_changing_crowd([&](Crowd& crowd, Scheduler&) { REQUIRE(crowd.run(pool.executor()) == JINK_OK); }) ==
            expected);
    }
  }
  SUBCASE("sliced by work, with every piece spread") {
    BackwardExecutor executor;
    CHECK(in_a_changing_crowd([&](Crowd&, Scheduler& scheduler) {
            REQUIRE(scheduler.run_work(row_work * 37 / 7, &executor) <= JINK_PAUSED);
          }) == expected);
  }
  SUBCASE("sliced by time") {
    CHECK(in_a_changing_crowd([](Crowd&, Scheduler& scheduler) {
            REQUIRE(scheduler.run_for(std::chrono::microseconds(5)) <= JINK_PAUSED);
          }) == expected);
  }
  SUBCASE("rolled back over other play in every frame") {
    CHECK(in_a_changing_crowd([](Crowd& crowd, Scheduler&) {
            const ByteVector snapshot = snapshot_of(crowd);
            play(crowd, hero);
            play(crowd, hero);
            REQUIRE(crowd.restore(snapshot) == JINK_OK);
            REQUIRE(crowd.run() == JINK_OK);
          }) == expected);
  }
}

TEST_CASE("neighbours that run in place, in several groups, get their own actions") {
  Crowd crowd = make_crowd(600);
  for (std::size_t tick = 0; tick < 3; ++tick) {
    for (std::uint64_t id = 0; id < 600; ++id) observe(crowd, id);
    REQUIRE(crowd.run() == JINK_OK);
  }
  for (std::uint64_t id = 0; id < 600; ++id) CHECK(actions_of(crowd, id) == bare_actions(id, 3)[2]);
}

TEST_CASE("one agent's NaN reaches no other, nor the next to have its place") {
  Crowd crowd = make_crowd(9);
  for (std::size_t tick = 0; tick < 3; ++tick) {
    for (std::uint64_t id = 0; id < 9; ++id) observe(crowd, id);
    crowd.observe_in_place(4, Policy::senses, Policy::sense_count)[0] = std::nanf("");
    REQUIRE(crowd.run() == JINK_OK);
  }
  CHECK(std::isnan(crowd.read_in_place(4, Policy::action, 3)[0]));
  for (const std::uint64_t id : {0U, 3U, 5U, 8U}) CHECK(actions_of(crowd, id) == bare_actions(id, 3)[2]);

  REQUIRE(crowd.remove(4) == JINK_OK);
  REQUIRE(crowd.add(99) == JINK_OK);
  CHECK(play(crowd, 99) == bare_actions(99, 1)[0]);
}

TEST_CASE("a steady frame allocates nothing") {
  Crowd crowd = make_crowd(50, policy_model(), 1);
  Scheduler scheduler = Scheduler::create();
  const Pool pool = Pool::create({.threads = 2});
  ByteVector snapshot(crowd.snapshot_bytes());
  REQUIRE(scheduler.add(crowd) == JINK_OK);

  int failures = 0;
  const auto frame = [&] {
    Triple action;
    failures += crowd.add(50) + crowd.reset(3);
    for (std::uint64_t id = 0; id <= 50; ++id) {
      failures += crowd.observe(id, Policy::senses, senses_of(id, 0)) + crowd.observe(id, Policy::mask, open_mask);
    }
    failures += scheduler.run_work(policy_model().info().work * 5 / 2) != JINK_PAUSED;
    failures += scheduler.run_for(std::chrono::microseconds(2)) > JINK_PAUSED;
    failures += crowd.run(pool.executor());
    failures += crowd.read(7, Policy::action, action) + crowd.remove(50);
    failures += crowd.save(snapshot);
    failures += crowd.restore(snapshot) + crowd.warm();
  };
  CHECK(allocations_during([&] { frame(), frame(); }) == 0);
  CHECK(failures == 0);
}

// A table of draws, by agent and tick.
constexpr std::size_t side = 200;

double correlation(const std::vector<double>& draws, std::size_t distance) {
  double sum = 0;
  for (std::size_t index = distance; index < draws.size(); ++index) sum += draws[index] * draws[index - distance];
  return sum / static_cast<double>(draws.size() - distance);
}

// Kolmogorov and Smirnov's statistic, against the standard normal distribution.
double distance_from_normal(std::vector<double> draws) {
  std::ranges::sort(draws);
  double distance = 0;
  for (std::size_t index = 0; index < draws.size(); ++index) {
    const double share = (static_cast<double>(index) + 0.5) / static_cast<double>(draws.size());
    distance = std::max(distance, std::abs(std::erfc(-draws[index] / std::sqrt(2.0)) / 2 - share));
  }
  return distance;
}

TEST_CASE("noise is standard normal and independent, and sampling is fair") {
  Crowd crowd = make_crowd(side);
  std::vector<double> draws;
  std::array<double, 3> chosen{};
  for (std::size_t tick = 0; tick < side; ++tick) {
    for (std::uint64_t id = 0; id < side; ++id) {
      REQUIRE(crowd.observe(id, Policy::senses, Senses{}) == JINK_OK);
      REQUIRE(crowd.observe(id, Policy::mask, Triple{}) == JINK_OK);  // Makes all the logits 0.
    }
    REQUIRE(crowd.run() == JINK_OK);
    for (std::uint64_t id = 0; id < side; ++id) {
      const float* drawn = crowd.read_in_place(id, Policy::drawn, 3);
      draws.insert(draws.end(), drawn, drawn + 3);
      ++chosen.at(static_cast<std::size_t>(actions_of(crowd, id).choice[0]));
    }
  }

  // Each bound is passed by chance about once in a thousand seeds, or less.
  const double error = 1 / std::sqrt(static_cast<double>(draws.size()));
  CHECK(distance_from_normal(draws) < 1.95 * error);
  CHECK(std::abs(correlation(draws, 0) - 1) < 4 * std::sqrt(2.0) * error);
  for (const std::size_t neighbour : {std::size_t{1}, std::size_t{3}, 3 * side}) {  // Element, agent and tick.
    CHECK(std::abs(correlation(draws, neighbour)) < 4 * error);
  }
  for (const double count : chosen) CHECK(std::abs(count - side * side / 3.0) < 4 * side * std::sqrt(2.0) / 3);
}

TEST_CASE("noise follows the seed, and can be switched off") {
  Crowd crowd = make_crowd(2);
  REQUIRE(crowd.set_noise(9, false) == JINK_OK);
  CHECK(play(crowd, 0) == bare_actions(0, 1, 9)[0]);
  CHECK(actions_of(crowd, 0) != bare_actions(0, 1, 0)[0]);

  REQUIRE(crowd.set_noise(9, true) == JINK_OK);
  for (int tick = 0; tick < 20; ++tick) {
    const Actions actions = play(crowd, 1);
    const float* mean = crowd.read_in_place(1, Policy::action, 3);
    CHECK(crowd.read_in_place(1, Policy::drawn, 3)[0] == 0);
    CHECK(actions.choice[0] == std::max_element(mean, mean + 3) - mean);
  }
}

}  // namespace
}  // namespace jink::test
