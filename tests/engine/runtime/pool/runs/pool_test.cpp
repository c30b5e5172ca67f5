#include <atomic>
#include <deque>
#include <vector>

#include "tests/engine/runtime/pool/runs/subject.hpp"

using namespace jink;
using namespace jink::test;

TEST_CASE("every policy and size of pool gives a single thread's bits") {
  const Model model = load_cooked("wide_policy");
  Subject one_row(model, 1);
  Subject many_rows(model, 19);
  for (const std::uint32_t threads : {1U, 2U, 5U}) {
    Pool pool = Pool::create({.threads = threads});
    for (const jink_wait_policy policy : all_policies) {
      REQUIRE(pool.set_wait({.policy = policy}) == JINK_OK);
      CHECK(one_row.runs_right(pool.executor()));
      CHECK(many_rows.runs_right(pool.executor()));
    }
  }
}

TEST_CASE("workers share large runs, also where a batch outgrows their workspace" * doctest::skip(!has_two_cores())) {
  const Model model = load_cooked("wide_policy");
  Subject subject(model, 27);
  for (const std::size_t workspace_bytes : {0, 64}) {
    // Steps add up to a reason to wake a worker only if they come within its spin, however slow the build is.
    const jink_wait_options wait{.policy = JINK_WAIT_HYBRID, .spin_us = 100'000};
    const Pool pool = Pool::create({.threads = 2, .wait = wait, .workspace_bytes = workspace_bytes});
    CHECK(eventually([&] {
      REQUIRE(subject.runs_right(pool.executor()));
      return pool.stats().chunks > 0;
    }));
  }
}

TEST_CASE("a warm worker takes over a small run, and reports its errors" * doctest::skip(!has_two_cores())) {
  const Model model = load_cooked("small_policy");
  Subject subject(model, 1);
  const Pool pool = Pool::create({.threads = 2, .wait = {.policy = JINK_WAIT_SPIN}});
  REQUIRE(eventually([&] {
    REQUIRE(subject.runs_right(pool.executor()));
    return pool.stats().handed_off > 0;
  }));
  CHECK(pool.stats().warmings > 0);
  CHECK(pool.stats().chunks == 0);

  jink_run bad = subject.sample.run(pool.executor());
  bad.input_count = 0;
  CHECK(eventually([&] {
    jink_error error{};
    REQUIRE(subject.runner.run(bad, &error) == JINK_ERROR_ARGUMENT);
    REQUIRE(std::string(error.message).starts_with("the model has 1 inputs"));
    return pool.stats().handed_off == 2;
  }));
}

TEST_CASE("a step callback stays on the calling thread") {
  const Model model = load_cooked("small_policy");
  Subject subject(model, 1);
  Pool pool = Pool::create({.threads = 2, .wait = {.policy = JINK_WAIT_YIELD}});
  REQUIRE(pool.expect(model, 1, 0) == JINK_OK);
  REQUIRE(eventually([&] { return pool.stats().warmings > 0; }));

  std::thread::id seen;
  jink_run run = subject.sample.run(pool.executor());
  run.on_step = [](void* id, const jink_step_event*) {
    *static_cast<std::thread::id*>(id) = std::this_thread::get_id();
  };
  run.on_step_context = &seen;
  CHECK(subject.runner.run(run) == JINK_OK);
  CHECK((seen == std::this_thread::get_id()));
}

TEST_CASE("a paced pool parks, and wakes for an announced request") {
  const Model model = load_cooked("small_policy");
  Pool pool = Pool::create({.threads = 2});
  REQUIRE(eventually([&] { return pool.stats().sleeps > 0; }));
  CHECK(pool.stats().warmings == 0);
  CHECK(eventually([&] { return pool.expect(model, 1, 500) == JINK_OK && pool.stats().warmings > 0; }));
}

TEST_CASE("models and the pool that warms them are destroyed in either order") {
  Pool pool = Pool::create({.threads = 3, .wait = {.policy = JINK_WAIT_YIELD}});
  std::deque<Model> models;
  for (int round = 0; round < 80; ++round) {  // More at once than the pool has room to warm.
    CHECK(Subject(models.emplace_back(load_cooked("small_policy")), 1).runs_right(pool.executor()));
    if (round % 2 == 0) models.pop_front();
  }
  std::thread other([&] { models.resize(10); });
  pool = {};
  other.join();
  CHECK(Subject(models.front(), 1).runs_right(nullptr));
}

TEST_CASE("a refused pin or priority gives a status, and the pool works on") {
  const Model model = load_cooked("wide_policy");
  Pool pool = Pool::create({.threads = 2, .wait = {.policy = JINK_WAIT_BLOCK}});
  jink_error error{};
  CHECK(pool.pin(std::array{5000U}, &error) != JINK_OK);
  CHECK(std::string(error.message).starts_with("cannot pin a worker to processor 5000: "));
  CHECK(pool.set_priority(static_cast<jink_priority>(9)) == JINK_ERROR_ARGUMENT);

  // Whether this is refused depends on who runs the test.
  if (pool.set_priority(JINK_PRIORITY_HIGH, &error) != JINK_OK) {
    CHECK(std::string(error.message) == "cannot set the workers' priority: permission denied");
  }
  CHECK(Subject(model, 9).runs_right(pool.executor()));
}

TEST_CASE("runs and submissions take nothing from the allocator") {
  static constexpr std::align_val_t alignment{JINK_ALIGNMENT};
  std::atomic<int> allocations{0};
  const auto allocate = [](void* count, std::size_t size, std::size_t) {
    ++*static_cast<std::atomic<int>*>(count);
    return operator new(size, alignment);
  };
  const auto deallocate = [](void*, void* memory, std::size_t, std::size_t) { operator delete(memory, alignment); };
  const Model model = load_cooked("wide_policy");
  Subject subject(model, 9);
  Pool pool = Pool::create({.allocator = {allocate, deallocate, &allocations}, .threads = 3});
  CHECK(subject.runs_right(pool.executor()));
  CHECK(pool.submit(subject.runner, subject.sample.run()) == JINK_OK);
  CHECK(pool.wait(subject.runner) == JINK_OK);
  CHECK(subject.has_right_outputs());
  CHECK(allocations == 1);
}

TEST_CASE("host threads run and submit while the policy changes, and pools come and go") {
  const Model small = load_cooked("small_policy");
  const Model wide = load_cooked("wide_policy");
  std::deque<Subject> subjects;
  subjects.emplace_back(small, 1);
  subjects.emplace_back(small, 100);
  subjects.emplace_back(wide, 1);
  std::atomic<int> wrong{0};
  for (std::uint32_t life = 0; life < 6; ++life) {
    Pool pool = Pool::create({.threads = 2 + life % 3});
    const auto host = [&](Subject& subject) {
      for (std::size_t round = 0; round < 20; ++round) {
        wrong += pool.set_wait({.policy = all_policies[(round / 2 + life) % 5], .spin_us = 20}) != JINK_OK;
        wrong += pool.expect(small, 1, 100) != JINK_OK;
        if (round % 3 == 0) pause_briefly();
        if (round == 7) static_cast<void>(pool.set_priority(JINK_PRIORITY_NORMAL));
        wrong += pool.stats().threads != 2 + life % 3;
        wrong += !subject.runs_right(pool.executor());
        wrong += pool.submit(subject.runner, subject.sample.run()) != JINK_OK;
        wrong += pool.wait(subject.runner) != JINK_OK || !subject.has_right_outputs();
      }
      wrong += pool.submit(subject.runner, subject.sample.run()) != JINK_OK;
    };
    std::vector<std::thread> hosts;
    for (Subject& subject : subjects) hosts.emplace_back(host, std::ref(subject));
    for (std::thread& thread : hosts) thread.join();
    pool = {};
    for (Subject& subject : subjects) CHECK(subject.has_right_outputs());
  }
  CHECK(wrong == 0);
}
