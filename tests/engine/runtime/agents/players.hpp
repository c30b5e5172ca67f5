// Drives agents of the sample policy, with observations that depend only on the agent and its tick.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cstdint>
#include <span>

#include "tests/support/samples/rows.hpp"
#include "tests/support/samples/samples.hpp"
#include "tests/support/sources.hpp"

namespace jink::test {

using Senses = std::array<float, Policy::sense_count>;
using Triple = std::array<float, Policy::action_count>;

inline constexpr Triple open_mask = {1, 1, 1};

// Compared by bits.
struct Actions {
  std::array<std::uint32_t, Policy::action_count> action{};
  std::array<std::int64_t, 1> choice{};

  bool operator==(const Actions&) const = default;
};

inline const Model& policy_model() {
  static const Loaded loaded(Policy().cook());
  return loaded.model;
}

// Adds its observation to its state. Its outputs are chosen from "total", which is the state, "twice" and "pair".
inline cook::Bytes cook_counter(const std::vector<std::string>& outputs, const std::string& observation = "step") {
  const Build build = [&](graph::Builder& builder, const graph::Values& inputs) {
    const graph::Value total = builder.apply(graph::Function::add, inputs[0], inputs[1]);
    const graph::Value twice = builder.apply(graph::Function::multiply, total, 2.0);
    std::vector<graph::Port> ports;
    for (const std::string& name : outputs) {
      ports.push_back({name, name == "total" ? total : name == "twice" ? twice : builder.concat({total, twice}, 1)});
    }
    return ports;
  };
  return cook_function({{observation, {-1, 1}}, {"sum", {-1, 1}}}, build, {.states = {{"total", "sum"}}});
}

inline jink_agent_info agent_info(const Crowd& crowd, std::uint64_t id) {
  jink_agent_info info{};
  REQUIRE(crowd.describe_agent(id, info) == JINK_OK);
  return info;
}

inline Senses senses_of(std::uint64_t id, std::uint64_t tick) {
  Senses senses{};
  for (std::size_t index = 0; index < senses.size(); ++index) {
    senses[index] = static_cast<float>((id * 31 + tick * 17 + index * index * 7) % 101) / 50 - 1;
  }
  return senses;
}

inline void observe(Crowd& crowd, std::uint64_t id) {
  REQUIRE(crowd.observe(id, Policy::senses, senses_of(id, agent_info(crowd, id).tick)) == JINK_OK);
  REQUIRE(crowd.observe(id, Policy::mask, open_mask) == JINK_OK);
}

inline Actions actions_of(const Crowd& crowd, std::uint64_t id) {
  Actions actions;
  REQUIRE(crowd.read(id, Policy::action, std::as_writable_bytes(std::span(actions.action))) == JINK_OK);
  REQUIRE(crowd.read(id, Policy::choice, actions.choice) == JINK_OK);
  return actions;
}

inline Actions play(Crowd& crowd, std::uint64_t id) {
  observe(crowd, id);
  REQUIRE(crowd.run() == JINK_OK);
  return actions_of(crowd, id);
}

// The agents 0, 1, 2...
inline Crowd make_crowd(std::size_t agents, const Model& model = policy_model(), std::size_t room = 0) {
  Crowd crowd = Crowd::create(model, agents + room);
  for (std::uint64_t id = 0; id < agents; ++id) REQUIRE(crowd.add(id) == JINK_OK);
  return crowd;
}

inline ByteVector snapshot_of(Crowd& crowd) {
  ByteVector bytes(crowd.snapshot_bytes());
  REQUIRE(crowd.save(bytes) == JINK_OK);
  return bytes;
}

inline Scheduler schedule(std::initializer_list<Crowd*> crowds, const jink_scheduler_options& options = {}) {
  Scheduler scheduler = Scheduler::create(options);
  for (Crowd* crowd : crowds) REQUIRE(scheduler.add(*crowd) == JINK_OK);
  return scheduler;
}

// What an agent does in its first ticks, from bare runs that carry its state by hand.
inline std::vector<Actions> bare_actions(std::uint64_t id, std::uint64_t ticks, std::uint64_t seed = 0) {
  Runner runner = Runner::create(policy_model());
  std::array<float, 24> memory{};
  std::vector<Actions> all(ticks);
  for (std::uint64_t tick = 0; tick < ticks; ++tick) {
    const Senses senses = senses_of(id, tick);
    const jink_input inputs[] = {input(senses), input(open_mask), input(memory), {}};
    const jink_output outputs[] = {output(all[tick].action), output(all[tick].choice), output(memory), {}, {}};
    jink_run run = make_run(1, inputs, outputs);
    run.seed = seed;
    run.keys = &id;
    run.ticks = &tick;
    REQUIRE(runner.run(run) == JINK_OK);
  }
  return all;
}

}  // namespace jink::test
