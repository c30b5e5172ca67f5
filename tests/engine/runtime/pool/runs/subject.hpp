// The tests in this folder run models of the hashed set, so they need a cooked set and no cook.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <chrono>
#include <string>
#include <thread>

#include "tests/same_bits/sample.hpp"

namespace jink::test {

inline constexpr std::array all_policies = {JINK_WAIT_PACED, JINK_WAIT_SPIN, JINK_WAIT_YIELD, JINK_WAIT_BLOCK,
                                            JINK_WAIT_HYBRID};

inline Model load_cooked(const std::string& name) {
  jink_error error{};
  Model model = Model::load_file((JINK_COOKED_SET "/" + name + ".jink").c_str(), {}, &error);
  REQUIRE_MESSAGE(model.get() != nullptr, std::string(error.message));
  return model;
}

// A runner, its buffers, and what it gives on a single thread.
struct Subject {
  Subject(const Model& model, std::size_t rows) : runner(Runner::create(model)), sample(model.get(), rows) {
    if (runner.run(sample.run()) == JINK_OK) expected = sample.take_hash();
  }

  bool has_right_outputs() { return sample.take_hash() == expected; }
  bool runs_right(jink_executor* executor) {
    return runner.run(sample.run(executor)) == JINK_OK && has_right_outputs();
  }

  Runner runner;
  Sample sample;
  std::uint64_t expected = 0;
};

inline void pause_briefly() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

// For what must happen sooner or later. The limit only turns a hang into a failure.
template <class Condition>
bool eventually(Condition condition) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > limit) return false;
    pause_briefly();
  }
  return true;
}

// A worker takes work from a caller only while both are running.
inline bool has_two_cores() {
  jink_cpu_info cpu;
  return jink_cpu_describe(&cpu) == JINK_OK && cpu.usable_cores >= 2;
}

}  // namespace jink::test
