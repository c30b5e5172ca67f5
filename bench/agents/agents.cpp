// What the agents layer adds to a bare run, and how well run_for keeps to its budget.
//
//     bench_agents [benchmark flags] [MODEL...]
//
// A model is cooked, or a source that cooks without options. With none, it is the sample policy.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <deque>
#include <filesystem>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "jink/cook.hpp"
#include "jink/jink.hpp"

namespace {

using Bytes = std::vector<std::byte>;

// Crowds that would take more work than this for one frame are left out.
constexpr double most_frame_work = 2e10;

double thread_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

template <class Action>
double nanoseconds_of(Action action) {
  const double start = thread_nanoseconds();
  action();
  return thread_nanoseconds() - start;
}

double percentile(std::vector<double> samples, double share) {
  std::ranges::sort(samples);
  return samples[static_cast<std::size_t>(share * static_cast<double>(samples.size() - 1))];
}

bool is_observation(const jink_tensor_info& input) { return !input.noise && input.state_partner == JINK_NONE; }

// Floats from -1 to 1, and zeros of any other type.
Bytes make_rows(const jink_tensor_info& tensor, std::size_t rows) {
  Bytes bytes(rows * tensor.row_bytes);
  if (tensor.type != JINK_TYPE_F32 || !is_observation(tensor)) return bytes;
  std::minstd_rand engine(1);
  std::generate_n(reinterpret_cast<float*>(bytes.data()), rows * tensor.row_elements,
                  [&] { return std::uniform_real_distribution<float>(-1, 1)(engine); });
  return bytes;
}

// The same rows without the layer: dense buffers, with state updated in place and noise drawn by the run.
class BareRun {
 public:
  BareRun(const jink::Model& model, std::size_t rows) : runner_(jink::Runner::create(model)) {
    for (std::size_t index = 0; index < model.info().input_count; ++index) {
      const jink_tensor_info& tensor = model.input(index);
      const Bytes& bytes = buffers_.emplace_back(make_rows(tensor, rows));
      inputs_.push_back(tensor.noise ? jink_input{} : jink::input(bytes, tensor.row_bytes));
    }
    for (std::size_t index = 0; index < model.info().output_count; ++index) {
      const jink_tensor_info& tensor = model.output(index);
      const bool is_state = tensor.state_partner != JINK_NONE;
      Bytes& bytes = is_state ? buffers_[tensor.state_partner] : buffers_.emplace_back(rows * tensor.row_bytes);
      outputs_.push_back(jink::output(bytes, tensor.row_bytes));
    }
    run_ = jink::make_run(rows, inputs_, outputs_);
  }

  bool run() { return runner_.run(run_) == JINK_OK; }

 private:
  jink::Runner runner_;
  std::deque<Bytes> buffers_;
  std::vector<jink_input> inputs_;
  std::vector<jink_output> outputs_;
  jink_run run_{};
};

// Neither this nor a bare run pays for making observations or for using actions: only for reaching their places.
class Game {
 public:
  Game(const jink::Model& model, std::size_t agents, bool shuffled)
      : crowd(jink::Crowd::create(model, agents)), ids_(agents) {
    std::mt19937_64 engine(2);
    std::ranges::generate(ids_, engine);
    for (std::size_t index = 0; index < model.info().input_count; ++index) {
      if (is_observation(model.input(index))) observations_.push_back({index, model.input(index).row_bytes});
    }
    action_bytes_ = model.output(0).row_bytes;

    for (const std::uint64_t id : ids_) failed |= crowd.add(id) != JINK_OK;
    for (const auto& [index, size] : observations_) {
      const Bytes rows = make_rows(model.input(index), agents);
      for (std::size_t row = 0; row < agents; ++row) {
        failed |= crowd.observe(ids_[row], index, std::span(rows).subspan(row * size, size)) != JINK_OK;
      }
    }
    failed |= crowd.run() != JINK_OK;
    if (shuffled) std::ranges::shuffle(ids_, engine);
  }

  void observe() {
    for (const std::uint64_t id : ids_) {
      for (const auto& [index, size] : observations_) failed |= !crowd.observe_in_place<std::byte>(id, index, size);
    }
  }

  void play() {
    observe();
    failed |= crowd.run() != JINK_OK;
    for (const std::uint64_t id : ids_) failed |= !crowd.read_in_place<std::byte>(id, 0, action_bytes_);
  }

  jink::Crowd crowd;
  bool failed = false;

 private:
  std::vector<std::uint64_t> ids_;
  std::vector<std::pair<std::size_t, std::size_t>> observations_;  // Input and size.
  std::size_t action_bytes_;
};

// The two take turns, so that both meet the same noise. Figures are medians, in nanoseconds of CPU time per agent.
void layer_cost(benchmark::State& state, const jink::Model* model, std::size_t agents, bool shuffled) {
  BareRun bare(*model, agents);
  Game game(*model, agents, shuffled);
  std::vector<double> bare_times, crowd_times, added;
  for ([[maybe_unused]] const auto iteration : state) {
    bare_times.push_back(nanoseconds_of([&] { game.failed |= !bare.run(); }) / static_cast<double>(agents));
    crowd_times.push_back(nanoseconds_of([&] { game.play(); }) / static_cast<double>(agents));
    added.push_back(crowd_times.back() - bare_times.back());
  }
  if (game.failed) return state.SkipWithError("a call failed");
  state.counters["bare_ns"] = percentile(bare_times, 0.5);
  state.counters["crowd_ns"] = percentile(crowd_times, 0.5);
  state.counters["added_ns"] = percentile(added, 0.5);
  state.counters["allowed_ns"] = std::max(50.0, percentile(bare_times, 0.5) * 0.05);
}

// Every agent asks in every frame. Figures are the thread's CPU time over the budget.
void budget_kept(benchmark::State& state, const jink::Model* model, std::size_t crowds, std::size_t agents_each) {
  constexpr std::chrono::nanoseconds budget = std::chrono::milliseconds(1);
  std::deque<Game> games;
  jink::Scheduler scheduler = jink::Scheduler::create();
  bool failed = false;
  while (games.size() < crowds)
    failed |= scheduler.add(games.emplace_back(*model, agents_each, false).crowd) != JINK_OK;

  std::vector<double> shares;
  double answered = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    for (Game& game : games) game.observe();
    jink_frame_report report{};
    const auto run = [&] { failed |= scheduler.run_for(budget, nullptr, &report) > JINK_PAUSED; };
    shares.push_back(nanoseconds_of(run) / static_cast<double>(budget.count()));
    answered += static_cast<double>(report.answered);
  }
  if (failed || std::ranges::any_of(games, &Game::failed)) return state.SkipWithError("a call failed");
  state.counters["p50"] = percentile(shares, 0.5);
  state.counters["p99"] = percentile(shares, 0.99);
  state.counters["max"] = percentile(shares, 1);
  state.counters["answers_per_frame"] = answered / static_cast<double>(shares.size());
}

jink::Model open_model(const char* path, jink_error& error) {
  if (jink::Model model = jink::Model::load_file(path)) return model;
  const jink::Cooked cooked = jink::Cooked::from_file(path, {}, &error);
  return cooked ? cooked.load({.copy = true}, &error) : jink::Model();
}

void register_model(const std::filesystem::path& path, const jink::Model& model) {
  const std::string name = (path.stem() == "model" ? path.parent_path().filename() : path.stem()).string();
  const auto work = static_cast<double>(model.info().work);
  for (const bool shuffled : {false, true}) {
    for (const std::size_t agents : {100U, 1000U, 10000U}) {
      if (static_cast<double>(agents) * work > most_frame_work) continue;
      const std::string title = "layer/" + name + (shuffled ? "/shuffled/" : "/in_order/") + std::to_string(agents);
      benchmark::RegisterBenchmark(title.c_str(), layer_cost, &model, agents, shuffled)->Unit(benchmark::kMicrosecond);
    }
  }
  const auto agents = static_cast<std::size_t>(std::clamp(2e8 / work, 1.0, 20000.0));
  const auto register_budget = [&](const char* kind, std::size_t crowds, std::size_t agents_each) {
    benchmark::RegisterBenchmark(("run_for_1ms/" + name + kind).c_str(), budget_kept, &model, crowds, agents_each)
        ->Iterations(2000)
        ->Unit(benchmark::kMicrosecond);
  };
  register_budget("/one_crowd", 1, agents);
  register_budget("/crowds_of_one", std::min<std::size_t>(agents, 2000), 1);
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  std::vector<const char*> paths(argv + 1, argv + argc);
  if (paths.empty()) paths.push_back(JINK_SAMPLE_POLICY);

  std::deque<jink::Model> models;
  for (const char* path : paths) {
    jink_error error;
    if (!models.emplace_back(open_model(path, error))) {
      std::fprintf(stderr, "%s\n", error.message);
      return 1;
    }
    register_model(path, models.back());
  }
  benchmark::RunSpecifiedBenchmarks();
}
