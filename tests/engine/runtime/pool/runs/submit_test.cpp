#include <atomic>

#include "tests/engine/runtime/pool/runs/subject.hpp"

using namespace jink;
using namespace jink::test;

namespace {

// A callback that holds its worker until it is let go.
struct Gate {
  static void hold(void* context, jink_runner* /*runner*/) {
    auto& gate = *static_cast<Gate*>(context);
    ++gate.held;
    while (!gate.open) pause_briefly();
  }
  std::atomic<int> held{0};
  std::atomic<bool> open{false};
};

struct Subjects {
  Model model = load_cooked("small_policy");
  Subject first{model, 1};
  Subject second{model, 3};
  Subject third{model, 11};
};

}  // namespace

TEST_CASE_FIXTURE(Subjects, "no wake-up is lost: a submission finishes with nobody waiting for it") {
  for (const jink_wait_policy policy : {JINK_WAIT_BLOCK, JINK_WAIT_HYBRID, JINK_WAIT_PACED}) {
    Pool pool = Pool::create({.threads = 2, .wait = {.policy = policy, .spin_us = 1}});
    for (int round = 0; round < 200; ++round) {
      REQUIRE(pool.submit(first.runner, first.sample.run()) == JINK_OK);
      for (int look = 0; look < 1000 && pool.poll(first.runner) == JINK_PAUSED;) ++look;
      REQUIRE(eventually([&] { return pool.poll(first.runner) == JINK_OK; }));
      REQUIRE(first.has_right_outputs());
    }
  }
}

TEST_CASE_FIXTURE(Subjects, "independent requests run side by side") {
  Gate gate;
  Pool pool = Pool::create({.threads = 3});
  REQUIRE(pool.submit(first.runner, first.sample.run(), Gate::hold, &gate) == JINK_OK);
  REQUIRE(pool.submit(second.runner, second.sample.run(), Gate::hold, &gate) == JINK_OK);
  CHECK(eventually([&] { return gate.held == 2; }));
  gate.open = true;
  CHECK(first.has_right_outputs());
  CHECK(second.has_right_outputs());
}

TEST_CASE_FIXTURE(Subjects, "a stalled worker blocks nobody") {
  Gate gate;
  Pool pool = Pool::create({.threads = 2, .max_submitted = 2, .wait = {.policy = JINK_WAIT_SPIN}});
  REQUIRE(pool.submit(first.runner, first.sample.run(), Gate::hold, &gate) == JINK_OK);
  REQUIRE(eventually([&] { return gate.held == 1; }));
  CHECK(pool.poll(first.runner) == JINK_PAUSED);

  CHECK(second.runs_right(pool.executor()));
  CHECK(Subject(load_cooked("wide_policy"), 20).runs_right(pool.executor()));
  CHECK(pool.submit(second.runner, second.sample.run()) == JINK_OK);
  CHECK(pool.submit(third.runner, third.sample.run()) == JINK_ERROR_FULL);
  CHECK(pool.wait(second.runner) == JINK_OK);
  CHECK(second.has_right_outputs());

  gate.open = true;
  CHECK(pool.wait(first.runner) == JINK_OK);
  CHECK(first.has_right_outputs());
}

TEST_CASE_FIXTURE(Subjects, "a callback may submit again without nesting, and a wait covers the whole chain") {
  static constexpr int length = 1000;  // More than the pool has entries.
  struct Chain {
    static void next(void* context, jink_runner* runner) {
      auto& chain = *static_cast<Chain*>(context);
      thread_local int depth = 0;
      if (++depth > 1) chain.nested = true;
      if (++chain.finished < length) jink_pool_submit(chain.pool, runner, &chain.run, next, context, nullptr);
      --depth;
    }
    jink_pool* pool;
    jink_run run;
    int finished = 0;
    bool nested = false;
  };
  for (const std::uint32_t threads : {1U, 3U}) {
    Pool pool = Pool::create({.threads = threads});
    Chain chain{pool.get(), first.sample.run()};
    REQUIRE(pool.submit(first.runner, chain.run, Chain::next, &chain) == JINK_OK);
    if (threads > 1) CHECK(pool.wait(first.runner) == JINK_OK);
    CHECK(chain.finished == length);
    CHECK_FALSE(chain.nested);
    CHECK(first.has_right_outputs());
  }
}

TEST_CASE_FIXTURE(Subjects, "without workers, a submission is done at once while another thread is in a callback") {
  Gate gate;
  Pool pool = Pool::create({.threads = 1});
  std::thread other([&] { static_cast<void>(pool.submit(first.runner, first.sample.run(), Gate::hold, &gate)); });
  CHECK(eventually([&] { return gate.held == 1; }));
  CHECK(pool.submit(second.runner, second.sample.run()) == JINK_OK);
  CHECK(second.has_right_outputs());
  gate.open = true;
  other.join();
}

TEST_CASE_FIXTURE(Subjects, "a bad submission is refused at once, and leaves nothing behind") {
  Pool pool = Pool::create({.threads = 2, .max_submitted = 1});
  jink_run run = first.sample.run();
  run.rows = 2;
  CHECK(pool.submit(first.runner, run) == JINK_ERROR_ARGUMENT);
  CHECK(pool.poll(first.runner) == JINK_OK);
  CHECK(pool.submit(first.runner, first.sample.run()) == JINK_OK);
}
