#include <memory>
#include <random>
#include <set>

#include "tests/engine/runtime/agents/players.hpp"
#include "tests/support/samples/refusal.hpp"
#include "tests/support/sources.hpp"

namespace jink::test {
namespace {

constexpr jink_status argument = JINK_ERROR_ARGUMENT;

TEST_CASE("a crowd keeps track of any ids through any churn") {
  Crowd crowd = Crowd::create(policy_model(), 64);
  std::set<std::uint64_t> present;
  std::minstd_rand engine(1);
  for (int round = 0; round < 20'000; ++round) {
    const std::uint64_t number = engine() % 50;
    const std::uint64_t id = std::array{number, number << 32, UINT64_MAX - number}[engine() % 3];
    if (engine() % 2 == 0) {
      CHECK(crowd.remove(id) == (present.erase(id) != 0 ? JINK_OK : JINK_ERROR_UNKNOWN_AGENT));
    } else if (present.contains(id) || present.size() == 64) {
      CHECK(crowd.add(id) == (present.contains(id) ? JINK_ERROR_DUPLICATE_AGENT : JINK_ERROR_FULL));
    } else {
      CHECK(crowd.add(*present.insert(id).first) == JINK_OK);
    }
  }
  std::vector<std::uint64_t> ids(present.size());
  CHECK(crowd.list(ids) == present.size());
  CHECK(ids == std::vector(present.begin(), present.end()));
}

TEST_CASE("only the agents that asked are run") {
  Crowd crowd = make_crowd(4);
  for (const std::uint64_t id : {1U, 2U, 3U}) observe(crowd, id);
  REQUIRE(crowd.withdraw(2) == JINK_OK);
  CHECK(crowd.info().waiting == 2);
  REQUIRE(crowd.run() == JINK_OK);
  REQUIRE(crowd.run() == JINK_OK);
  for (std::uint64_t id = 0; id < 4; ++id) {
    CHECK(agent_info(crowd, id).tick == id % 2);
    CHECK(agent_info(crowd, id).has_actions == (id % 2 == 1));
  }
}

TEST_CASE("an agent with no observations asks outright") {
  const Build count = [](graph::Builder& builder, const graph::Values& inputs) {
    return std::vector<graph::Port>{{"next", builder.apply(graph::Function::add, inputs[0], 1.0)}};
  };
  const Loaded counter(cook_function({{"count", {-1, 1}}}, count, {.states = {{"next", "count"}}}));
  Crowd crowd = make_crowd(2, counter.model);
  for (int tick = 0; tick < 5; ++tick) {
    REQUIRE(crowd.ask(1) == JINK_OK);
    REQUIRE(crowd.run() == JINK_OK);
  }
  CHECK(*crowd.read_in_place(0, 0, 1) == 0);
  CHECK(*crowd.read_in_place(1, 0, 1) == 5);

  REQUIRE(crowd.reset_all() == JINK_OK);
  CHECK(*crowd.read_in_place(1, 0, 1) == 0);
  CHECK(agent_info(crowd, 1).tick == 5);
  CHECK_FALSE(agent_info(crowd, 1).has_actions);
}

TEST_CASE("bad calls give a clear status and change nothing") {
  Crowd crowd = make_crowd(2);
  play(crowd, 0);
  const ByteVector before = snapshot_of(crowd);
  Triple triple{};
  std::array<float, 24> memory{};

  CHECK_REFUSED(crowd.add(1, &error), JINK_ERROR_DUPLICATE_AGENT, "already has an agent 1");
  CHECK_REFUSED(crowd.add(2, &error), JINK_ERROR_FULL, "capacity of 2");
  CHECK_REFUSED(crowd.remove(5, &error), JINK_ERROR_UNKNOWN_AGENT, "no agent 5");
  CHECK_REFUSED(crowd.reset(5, &error), JINK_ERROR_UNKNOWN_AGENT, "no agent 5");
  CHECK_REFUSED(crowd.observe(5, Policy::mask, triple, &error), JINK_ERROR_UNKNOWN_AGENT, "no agent 5");
  CHECK_REFUSED(crowd.observe(0, Policy::senses, triple, &error), argument,
                "'senses' is 11 f32, or 44 bytes, and not 12");
  CHECK_REFUSED(crowd.observe(0, JINK_NONE, triple, &error), argument, "no such input");
  CHECK_REFUSED(crowd.observe(0, Policy::memory, memory, &error), argument, "'memory' is state");
  CHECK_REFUSED(crowd.observe(0, Policy::epsilon, triple, &error), argument, "'epsilon' is noise");
  CHECK_REFUSED(crowd.read(0, Policy::choice, ByteVector(4), &error), argument, "'choice' is 1 i64");
  CHECK_REFUSED(crowd.read(1, Policy::action, triple, &error), JINK_ERROR_ORDER, "agent 1 has not run");
  CHECK(crowd.info().waiting == 0);
  CHECK(snapshot_of(crowd) == before);
}

TEST_CASE("typed reads and writes check the type, even at the right size") {
  Crowd crowd = make_crowd(1);
  play(crowd, 0);
  CHECK_REFUSED(crowd.read(0, Policy::choice, std::array<float, 2>{}, &error), argument,
                "'choice' is i64, and not f32");
  CHECK_REFUSED(crowd.read(0, Policy::choice, std::array<double, 1>{}, &error), argument, "not f64");
  CHECK_REFUSED(crowd.observe(0, Policy::mask, std::array{1, 1, 1}, &error), argument, "'mask' is f32, and not i32");
  CHECK(crowd.read_in_place<float>(0, Policy::choice, 2) == nullptr);
  CHECK(crowd.observe_in_place<std::uint32_t>(0, Policy::mask, 3) == nullptr);
  CHECK(crowd.info().waiting == 0);

  struct Vector {
    float x, y, z;
  };
  CHECK(crowd.read_in_place<Vector>(0, Policy::action, 1) != nullptr);
  CHECK(crowd.read_in_place<std::uint8_t>(0, Policy::action, 12) != nullptr);
  CHECK(crowd.read_in_place<std::int64_t>(0, Policy::choice, 1) != nullptr);
}

TEST_CASE("a small crowd reserves no more rows than it has agents") {
  const Loaded vision(cook_upscaler());
  jink_runner_sizes eight_rows;
  REQUIRE(jink_runner_measure(vision.model.get(), nullptr, &eight_rows, nullptr) == JINK_OK);
  CountingAllocator heap;
  const Crowd one = Crowd::create(vision.model, 1, {.allocator = heap.allocator()});
  CHECK(one.info().heap_bytes == heap.live_bytes);
  CHECK(heap.live_bytes < eight_rows.arena_bytes / 2);
}

TEST_CASE("an agent that leaves an observation unwritten is reported, and the others are answered") {
  Crowd crowd = make_crowd(2);
  play(crowd, 0);
  observe(crowd, 0);
  REQUIRE(crowd.observe(1, Policy::senses, senses_of(1, 0)) == JINK_OK);
  REQUIRE(crowd.observe(1, Policy::senses, senses_of(1, 0)) == JINK_OK);
  CHECK_REFUSED(crowd.run(nullptr, &error), JINK_ERROR_UNWRITTEN,
                "agent 1 has asked to run, and has not written 'mask'");
  CHECK(actions_of(crowd, 0) == bare_actions(0, 2)[1]);
  CHECK(agent_info(crowd, 0).status == JINK_OK);
  CHECK(agent_info(crowd, 1).status == JINK_ERROR_UNWRITTEN);
  CHECK(agent_info(crowd, 1).waiting);

  REQUIRE(crowd.observe(1, Policy::mask, open_mask) == JINK_OK);
  REQUIRE(crowd.run() == JINK_OK);
  CHECK(actions_of(crowd, 1) == bare_actions(1, 1)[0]);

  REQUIRE(crowd.observe(1, Policy::mask, open_mask) == JINK_OK);
  CHECK_REFUSED(crowd.run(nullptr, &error), JINK_ERROR_UNWRITTEN, "'senses'");
  REQUIRE(crowd.remove(1) == JINK_OK);
  CHECK(crowd.run() == JINK_OK);
}

TEST_CASE("crowds and schedulers survive null pointers and wrong options") {
  Crowd crowd = make_crowd(1);
  Scheduler scheduler = Scheduler::create();
  jink_crowd* real = crowd.get();
  jink_crowd* made = nullptr;
  jink_agent_info agent;
  jink_crowd_info info;
  const jink_model* model = policy_model().get();
  std::byte bytes[256] = {};
  for (const jink_status status : {jink_crowd_create(nullptr, 1, nullptr, &made, nullptr),
                                   jink_crowd_create(model, 1, nullptr, nullptr, nullptr),
                                   jink_crowd_create(model, 0, nullptr, &made, nullptr),
                                   jink_crowd_create(model, SIZE_MAX, nullptr, &made, nullptr),
                                   jink_crowd_describe(nullptr, &info),
                                   jink_crowd_describe(real, nullptr),
                                   jink_crowd_set_noise(nullptr, 0, false),
                                   jink_crowd_reload(nullptr, model, nullptr),
                                   jink_crowd_reload(real, nullptr, nullptr),
                                   jink_crowd_add(nullptr, 0, nullptr),
                                   jink_crowd_remove(nullptr, 0, nullptr),
                                   jink_crowd_reset(nullptr, 0, nullptr),
                                   jink_crowd_reset_all(nullptr),
                                   jink_crowd_describe_agent(nullptr, 0, &agent, nullptr),
                                   jink_crowd_describe_agent(real, 0, nullptr, nullptr),
                                   jink_crowd_observe(nullptr, 0, 0, bytes, 44, nullptr),
                                   jink_crowd_observe(real, 0, 0, nullptr, 44, nullptr),
                                   jink_crowd_observe_in_place(real, 0, 0, nullptr, 44, nullptr),
                                   jink_crowd_ask(nullptr, 0, nullptr),
                                   jink_crowd_withdraw(nullptr, 0, nullptr),
                                   jink_crowd_run(nullptr, nullptr, nullptr),
                                   jink_crowd_warm(nullptr, nullptr),
                                   jink_crowd_read(nullptr, 0, 0, bytes, 12, nullptr),
                                   jink_crowd_read(real, 0, 0, nullptr, 12, nullptr),
                                   jink_crowd_read_in_place(real, 0, 0, nullptr, 12, nullptr),
                                   jink_crowd_check_input_type(nullptr, 0, JINK_TYPE_F32, nullptr),
                                   jink_crowd_check_output_type(real, 9, JINK_TYPE_F32, nullptr),
                                   jink_crowd_save(nullptr, bytes, 256, nullptr, nullptr),
                                   jink_crowd_save(real, nullptr, 256, nullptr, nullptr),
                                   jink_crowd_save_agent(nullptr, 0, bytes, 256, nullptr, nullptr),
                                   jink_crowd_restore(nullptr, bytes, 256, nullptr),
                                   jink_crowd_restore(real, nullptr, 256, nullptr),
                                   jink_crowd_restore_agent(nullptr, 0, 0, bytes, 256, nullptr),
                                   jink_scheduler_create(nullptr, nullptr, nullptr),
                                   jink_scheduler_add(nullptr, real, nullptr),
                                   jink_scheduler_add(scheduler.get(), nullptr, nullptr),
                                   jink_scheduler_remove(nullptr, real, nullptr),
                                   jink_scheduler_run_for(nullptr, 1, nullptr, nullptr, nullptr),
                                   jink_scheduler_run_work(nullptr, 1, nullptr, nullptr, nullptr)}) {
    CHECK(status == argument);
  }
  jink_crowd_destroy(nullptr);
  jink_scheduler_destroy(nullptr);
  CHECK(jink_crowd_list(nullptr, nullptr, 0) == 0);
  CHECK(jink_crowd_list(real, nullptr, 9) == 1);
  CHECK(jink_crowd_snapshot_bytes(nullptr, 1) == 0);
  CHECK(crowd.snapshot_bytes(SIZE_MAX) == SIZE_MAX);
  CHECK_FALSE(Crowd::create(policy_model(), 1, {.reserved = {1}}));
  CHECK_FALSE(Scheduler::create({.reserved = {1}}));
}

TEST_CASE("a reload keeps state and requests, and lets go of the old model") {
  const Loaded patched(Policy{.weights_seed = 7}.cook());
  auto original = std::make_unique<Loaded>(Policy().cook());
  Crowd crowd = make_crowd(2, original->model);
  Scheduler scheduler = Scheduler::create();
  REQUIRE(scheduler.add(crowd) == JINK_OK);
  const Actions first = play(crowd, 0);

  Crowd expected = make_crowd(2, patched.model);
  REQUIRE(expected.restore(snapshot_of(crowd)) == JINK_OK);

  observe(crowd, 0);
  observe(crowd, 1);
  REQUIRE(scheduler.run_work(policy_model().info().work - 1) == JINK_PAUSED);
  const float* place = crowd.read_in_place(0, Policy::action, 3);
  REQUIRE(crowd.reload(patched.model) == JINK_OK);
  CHECK(crowd.read_in_place(0, Policy::action, 3) == place);
  original.reset();
  CHECK(crowd.info().model == patched.model.get());
  CHECK(actions_of(crowd, 0) == first);

  REQUIRE(scheduler.run_work(UINT64_MAX) == JINK_OK);
  CHECK(actions_of(crowd, 0) == play(expected, 0));
  CHECK(actions_of(crowd, 1) == play(expected, 1));
  CHECK(actions_of(crowd, 0) != bare_actions(0, 2)[1]);
}

TEST_CASE("a model with another signature is refused, and the old one runs on") {
  const Loaded wider(Policy{.memory_width = 32}.cook()), other(cook_dense(4));
  Crowd crowd = make_crowd(1);
  play(crowd, 0);
  CHECK_REFUSED(crowd.reload(wider.model, &error), JINK_ERROR_INCOMPATIBLE,
                "input 'memory' is state of f32 [1, 32] in the new model, and state of f32 [1, 24] in the crowd's");
  CHECK_REFUSED(crowd.reload(other.model, &error), JINK_ERROR_INCOMPATIBLE, "the new model adds input 'x'");
  CHECK(play(crowd, 0) == bare_actions(0, 2)[1]);
}

TEST_CASE("a reload takes other outputs, unless an old index would read the wrong one") {
  const Loaded first(cook_counter({"total", "twice"})), more(cook_counter({"total", "twice", "pair"}));
  const Loaded moved(cook_counter({"pair", "twice", "total"})), swapped(cook_counter({"twice", "total"}));
  Crowd crowd = make_crowd(2, first.model);
  const auto add_five = [&] { REQUIRE(crowd.observe(1, 0, std::array{5.0F}) == JINK_OK); };
  add_five();
  REQUIRE(crowd.run() == JINK_OK);
  CHECK_REFUSED(crowd.reload(swapped.model, &error), JINK_ERROR_INCOMPATIBLE,
                "output 0 is 'twice' in the new model, where the game expects 'total'");

  add_five();
  REQUIRE(crowd.reload(more.model) == JINK_OK);
  CHECK(*crowd.read_in_place(1, 1, 1) == 10);
  CHECK_FALSE(agent_info(crowd, 0).has_actions);
  CHECK_REFUSED(crowd.read(1, 2, std::array<float, 2>{}, &error), JINK_ERROR_ORDER, "reload changed output 'pair'");
  REQUIRE(crowd.run() == JINK_OK);
  CHECK(crowd.read_in_place(1, 2, 2)[1] == 20);

  REQUIRE(crowd.reload(moved.model) == JINK_OK);
  CHECK(crowd.read_in_place(1, 0, 2)[1] == 20);
  add_five();
  REQUIRE(crowd.run() == JINK_OK);
  CHECK(*crowd.read_in_place(1, 2, 1) == 15);
}

}  // namespace
}  // namespace jink::test
