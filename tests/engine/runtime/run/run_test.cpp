#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <string>

#include "tests/engine/format/programs.hpp"
#include "tests/support/samples/rows.hpp"

namespace jink::test {
namespace {

using Floats = std::vector<float>;

TEST_CASE("a model describes itself") {
  const Loaded policy(Policy().cook());
  const Model& model = policy.model;
  CHECK(model.info().input_count == 4);
  CHECK(model.info().output_count == 5);
  CHECK(std::vector(model.info().plan_rows, model.info().plan_rows + model.info().plan_count) ==
        std::vector{1U, 2U, 4U, 8U, 48U});
  CHECK(model.info().operations >= 2 * 35 * 24);
  CHECK(model.find_input("memory") == Policy::memory);
  CHECK(model.find_output("memory") == JINK_NONE);

  const jink_tensor_info& memory = model.input(Policy::memory);
  CHECK(std::vector(memory.shape, memory.shape + memory.rank) == std::vector<std::int64_t>{1, 24});
  CHECK(memory.batch_axis == 0);
  CHECK(memory.row_bytes == 96);
  CHECK(memory.state_partner == Policy::next_memory);
  CHECK(model.output(Policy::next_memory).state_partner == Policy::memory);
  CHECK(model.input(Policy::epsilon).noise);
  CHECK(model.output(Policy::choice).type == JINK_TYPE_I64);
  CHECK(model.output(Policy::version).batching == JINK_BATCHING_NONE);

  const Loaded made(HandMade().write());
  CHECK(std::string(made.model.metadata_key(0)) == "author");
  CHECK(std::string(made.model.metadata("author")) == "a test");
  CHECK(made.model.metadata_key(1) == nullptr);
  CHECK(made.model.metadata("title") == nullptr);

  jink_step_info step;
  REQUIRE(made.model.describe_step(HandMade::loop, 4, step) == JINK_OK);
  CHECK(std::string(step.text) == "the next 1 steps, 3 times");
  REQUIRE(made.model.describe_step(HandMade::line, 4, step) == JINK_OK);
  CHECK(std::string(step.name) + " " + step.primitive == "line copy");
  CHECK(step.repeats == 3);
  REQUIRE(made.model.describe_step(HandMade::constant, 4, step) == JINK_OK);
  CHECK(step.weight_bytes == 16);
}

TEST_CASE("rows live in the host's structs, and state is updated in place") {
  struct Agent {
    std::int64_t choice;
    std::array<float, 11> senses;
    float health;
    std::array<float, 3> mask, action;
    std::array<float, 24> memory;
  };
  const Loaded policy(Policy().cook());
  Rows dense(policy.model, 11);
  std::vector<Agent> agents(11, Agent{.health = 77});
  for (std::size_t row = 0; row < agents.size(); ++row) {
    std::copy_n(&dense.input<float>(Policy::senses)[row * 11], 11, agents[row].senses.begin());
    std::copy_n(&dense.input<float>(Policy::mask)[row * 3], 3, agents[row].mask.begin());
    std::copy_n(&dense.input<float>(Policy::memory)[row * 24], 24, agents[row].memory.begin());
  }
  const auto field = [](auto& member) {
    return jink_output{&member, 10 * sizeof(Agent) + sizeof member, sizeof(Agent)};
  };
  const auto read = [&](auto& member) { return jink_input{&member, field(member).size, sizeof(Agent)}; };

  std::array<float, 2> version = {0, -1};
  Agent& first = agents[0];
  REQUIRE(Runner::create(policy.model).run(dense.run) == JINK_OK);
  REQUIRE(Runner::create(policy.model)
              .run(11, {read(first.senses), read(first.mask), read(first.memory), {}},
                   {field(first.action), field(first.choice), field(first.memory), {}, output(version)}) == JINK_OK);

  Floats actions, memories;
  std::vector<std::int64_t> choices;
  for (const Agent& agent : agents) {
    actions.insert(actions.end(), agent.action.begin(), agent.action.end());
    memories.insert(memories.end(), agent.memory.begin(), agent.memory.end());
    choices.push_back(agent.choice);
    CHECK(agent.health == 77);
  }
  CHECK(actions == dense.output<float>(Policy::action));
  CHECK(memories == dense.output<float>(Policy::next_memory));
  CHECK(choices == dense.output<std::int64_t>(Policy::choice));
  CHECK(version == std::array<float, 2>{3, -1});
}

TEST_CASE("an input with no batch axis serves all rows") {
  HandMade made;
  made.signature.inputs[0].batching = cook::Batching::none;
  const Loaded loaded(made.write());
  Floats x(12, 4), y(12 * 10);
  REQUIRE(Runner::create(loaded.model).run(10, {input(x)}, {output(y), {}}) == JINK_OK);
  CHECK(y == Floats(120, 4));
}

TEST_CASE("draws follow the seed, the key and the tick, and can be switched off") {
  const Loaded policy(Policy().cook());
  Runner runner = Runner::create(policy.model);
  Rows rows(policy.model, 2);
  const auto drawn = [&] {
    REQUIRE(runner.run(rows.run) == JINK_OK);
    return rows.output<float>(Policy::drawn);
  };

  const Floats first = drawn();
  CHECK(first[0] != first[3]);
  CHECK(drawn() == first);
  rows.run.keys = nullptr;
  CHECK(drawn() == first);

  const std::uint64_t ticks[] = {3, 3};
  rows.run.ticks = nullptr;
  REQUIRE(runner.warm() == JINK_OK);
  const Floats fourth = drawn();
  CHECK(fourth != first);
  rows.run.ticks = ticks;
  CHECK(drawn() == fourth);

  rows.run.seed = 1;
  CHECK(drawn() != fourth);
  rows.run.noise_off = true;
  CHECK(drawn() == Floats(6, 0));

  const Floats given = {1, 2, 3, 4, 5, 6};
  rows.inputs[Policy::epsilon] = input(given);
  CHECK(drawn() == given);
}

TEST_CASE("warming changes no result, with a workspace of any size") {
  for (const cook::Bytes& file : {Policy().cook(), cook_indexing(), cook_sequence(), cook_dense(512)}) {
    const Loaded loaded(file);
    Runner runner = Runner::create(loaded.model);
    Rows cold(loaded.model, 5), warm(loaded.model, 5);
    REQUIRE(runner.warm() == JINK_OK);
    REQUIRE(runner.run(cold.run) == JINK_OK);
    REQUIRE(runner.warm() == JINK_OK);
    for (const std::size_t size : {std::size_t{1}, runtime::summarize(*loaded.model.get(), 5).workspace_bytes}) {
      Block workspace;
      REQUIRE(workspace.allocate({}, size, "a test", nullptr) == JINK_OK);
      runtime::warm(*loaded.model.get(), 5, workspace.bytes());
    }
    REQUIRE(runner.run(warm.run) == JINK_OK);
    CHECK(warm.results() == cold.results());
  }
}

TEST_CASE("a step callback sees each step, and can read what it wrote") {
  const Loaded loaded(HandMade().write());
  Rows rows(loaded.model, 2);
  std::iota(rows.input<float>(0).begin(), rows.input<float>(0).end(), 0.0F);
  std::string log;
  rows.run.on_step_context = &log;
  rows.run.on_step = [](void* context, const jink_step_event* event) {
    std::string& text = *static_cast<std::string*>(context);
    std::array<float, 12> values{};
    const std::size_t size = jink_step_read(event, 0, 1, values.data(), sizeof values);
    text += event->done ? std::to_string(size) + ":" + std::to_string(std::lround(values[0])) + ") "
                        : "(" + std::to_string(event->step) + "." + std::to_string(event->iteration) + " ";
    CHECK(jink_step_read(event, 0, 0, nullptr, 0) == size);
    CHECK(jink_step_read(event, 1, 0, values.data(), sizeof values) == 0);
    CHECK(jink_step_read(event, 0, 2, values.data(), sizeof values) == 0);
  };
  REQUIRE(Runner::create(loaded.model, {.strategy = JINK_STRATEGY_PAD}).run(rows.run) == JINK_OK);
  CHECK(log == "(0.0 48:12) (2.0 16:20) (2.1 16:16) (2.2 16:12) (3.0 16:5) ");
}

TEST_CASE("wild indices, division by zero and non-finite inputs have defined results") {
  const Loaded indexing(cook_indexing());
  Rows rows(indexing.model, 1);
  std::iota(rows.input<float>(0).begin(), rows.input<float>(0).end(), 1.0F);
  std::ranges::copy(std::array{INT32_MAX, INT32_MIN, 0, -1, 5, -6}, rows.input<std::int32_t>(1).begin());
  REQUIRE(Runner::create(indexing.model).run(rows.run) == JINK_OK);
  CHECK(rows.output<float>(0) == Floats{5, 1, 1, 10, 10, 6});
  CHECK(rows.output<float>(1) == Floats{2, 2, 3, 4, 5, 6, 7, 8, 9, 20});
  CHECK(rows.output<std::int32_t>(4) == std::vector{0, 0, 0, -12, 2, -2});

  const Loaded policy(Policy().cook());
  Rows clean(policy.model, 3), poisoned(policy.model, 3);
  poisoned.input<float>(Policy::senses)[11] = std::numeric_limits<float>::quiet_NaN();
  poisoned.input<float>(Policy::senses)[12] = std::numeric_limits<float>::infinity();
  REQUIRE(Runner::create(policy.model).run(clean.run) == JINK_OK);
  REQUIRE(Runner::create(policy.model).run(poisoned.run) == JINK_OK);
  CHECK(std::isnan(poisoned.output<float>(Policy::action)[3]));
  CHECK(poisoned.output<std::int64_t>(Policy::choice)[1] == 0);
  CHECK(poisoned.result(0) == clean.result(0));
  CHECK(poisoned.result(2) == clean.result(2));
}

}  // namespace
}  // namespace jink::test
