#include "tools/lab/scenario.hpp"

#include <algorithm>

#include "tools/models/signature.hpp"
#include "tools/program/choices.hpp"
#include "tools/text/failure.hpp"
#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

Pool create_pool(const Threading& threading) {
  if (threading.threads == 1) return {};
  jink_error error;
  Pool pool = Pool::create({.threads = threading.threads, .wait = threading.wait}, &error);
  if (!pool) throw Failure(error.message);
  return pool;
}

jink_runner_options runner_options(const Scenario& scenario) {
  jink_runner_options options{.strategy = scenario.strategy};
  if (scenario.strategy == JINK_STRATEGY_EXACT) {
    options.max_batch_rows = static_cast<std::uint32_t>(std::clamp<std::size_t>(scenario.rows, 1, JINK_MAX_PLAN_ROWS));
  }
  return options;
}

}  // namespace

const char* wait_name(const Threading& threading) {
  return threading.threads == 1 ? "none" : jink_wait_policy_name(threading.wait.policy);
}

std::string describe(const Threading& threading) {
  std::string text = threading.threads == 0 ? "a pool" : format_count(threading.threads, "thread");
  if (threading.threads != 1) text += fmt::format(", {}", wait_name(threading));
  return threading.warm ? text + ", warmed" : text;
}

std::string describe(const Pause& pause) {
  if (pause.none()) return "hot";
  std::vector<std::string> parts;
  if (pause.jitter_ms > 0) {
    parts.push_back(fmt::format("after {:g} ± {:g} ms", pause.gap_ms, pause.jitter_ms));
  } else if (pause.gap_ms > 0) {
    parts.push_back(fmt::format("after {:g} ms", pause.gap_ms));
  }
  if (pause.work && !parts.empty()) parts.back() += " of work";
  if (pause.frame_ms > 0 && !parts.empty()) parts.back() += fmt::format(" at {:g} Hz", 1000 / pause.frame_ms);
  if (pause.evict) parts.emplace_back("evicted");
  return join(parts);
}

std::string describe(const NamedLengths& lengths) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : lengths) parts.push_back(fmt::format("{}={}", name, value));
  return join(parts, " ");
}

std::string describe(const Scenario& scenario) {
  std::vector parts = {format_count(scenario.rows, "row"), describe(scenario.pause), describe(scenario.threading)};
  if (!scenario.lengths.empty()) parts.insert(parts.begin() + 1, describe(scenario.lengths));
  if (scenario.strategy != JINK_STRATEGY_SPLIT) parts.emplace_back(name_of(scenario.strategy));
  if (scenario.isa != JINK_ISA_BEST) parts.emplace_back(jink_isa_name(scenario.isa));
  return join(parts);
}

Rig::Rig(const Model& model, const InputRows& inputs, const Scenario& scenario)
    : inputs_(inputs),
      warm_(scenario.threading.warm),
      pool_(create_pool(scenario.threading)),
      runner_(create_runner(model, runner_options(scenario))),
      request_(model, scenario.rows) {
  if (pool_) request_.settings.executor = pool_.executor();
}

Subject Rig::subject() {
  Subject subject{.write_inputs = [this] { request_.fill(inputs_, next_row_++); },
                  .run = [this] { request_.run(runner_); }};
  if (warm_) subject.warm = [this] { runner_.warm(); };
  return subject;
}

std::vector<double> time_loads_us(const ModelFile& file, const Scenario& scenario, const Budget& budget) {
  const auto bytes = file.read();
  std::vector<double> times;
  for (const auto start = Clock::now(); budget.allows(times.size(), start);) {
    LoadedModel loaded;
    Runner runner;  // Both are freed outside the timing.
    times.push_back(time_us([&] {
      loaded = file.load_from(bytes, scenario.isa);
      runner = create_runner(loaded.model, runner_options(scenario));
    }));
  }
  return times;
}

InputRows varied_rows(const Model& model, std::uint64_t seed, const NamedLengths& lengths) {
  std::size_t row_bytes = 1;
  for (const auto& input : inputs_of(model)) row_bytes += input.row_bytes;
  return random_rows(model, std::clamp<std::size_t>((std::size_t{64} << 10) / row_bytes, 3, 31), seed, lengths);
}

}  // namespace jink::tools
