// One way of calling a model, and what it costs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "jink/pool.hpp"
#include "tools/lab/caller.hpp"
#include "tools/lab/statistics.hpp"
#include "tools/models/model_file.hpp"

namespace jink::tools {

// Which threads serve a request.
struct Threading {
  std::uint32_t threads = 1;  // Counting the caller. With 1 there is no pool, and 0 is a pool's default.
  jink_wait_options wait{};
  bool warm = false;  // The caller warms the model just before each run.
};

struct Scenario {
  std::size_t rows = 1;
  Pause pause;
  Threading threading;
  jink_strategy strategy = JINK_STRATEGY_SPLIT;
  jink_isa isa = JINK_ISA_BEST;
  NamedLengths lengths;  // Of random inputs.
};

// "none" without a pool.
const char* wait_name(const Threading& threading);

// For people: "2 threads, paced"; "after 16.7 ms, evicted"; "8 rows, hot, 1 thread".
std::string describe(const Threading& threading);
std::string describe(const Pause& pause);
std::string describe(const NamedLengths& lengths);  // "tokens=8 frames=40"
std::string describe(const Scenario& scenario);

// A runner and its pool, set up for a scenario. Each run takes the next rows of the inputs. The model and the inputs
// must outlive it.
class Rig {
 public:
  Rig(const Model& model, const InputRows& inputs, const Scenario& scenario);

  [[nodiscard]] Subject subject();
  [[nodiscard]] Request& request() { return request_; }
  [[nodiscard]] std::uint32_t threads() const { return pool_ ? pool_.stats().threads : 1; }

 private:
  const InputRows& inputs_;
  bool warm_;
  Pool pool_;
  Runner runner_;
  Request request_;
  std::size_t next_row_ = 0;
};

// Times going from a file's bytes in memory to a ready runner.
std::vector<double> time_loads_us(const ModelFile& file, const Scenario& scenario, const Budget& budget);

// Enough random rows that inputs vary from run to run, and few enough to stay out of the model's way in the caches.
InputRows varied_rows(const Model& model, std::uint64_t seed, const NamedLengths& lengths = {});

}  // namespace jink::tools
