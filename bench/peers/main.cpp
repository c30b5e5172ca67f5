// Measures Jink beside other engines. bench/compare installs them, builds this and runs it.
#include <algorithm>
#include <array>
#include <tuple>

#include "bench/peers/contest.hpp"
#include "tools/lab/sweep.hpp"
#include "tools/program/choices.hpp"
#include "tools/program/files.hpp"

namespace jink::bench {
namespace {

struct Options {
  std::vector<std::string> paths;
  std::vector<std::string> filters;
  std::vector<std::string> peers;
  std::vector<Event> events;
  Rules rules;
  std::string json;
  std::string plots;
  double max_error = 0;
  bool quick = false;
};

Event parse_event(std::string_view text) {
  const std::array<std::string, 7> names = {"hot", "evicted", "load", "idle", "jitter", "work", "frame"};
  return static_cast<Event>(parse_choice(text, names));
}

std::vector<Case> choose_cases(const Options& options) {
  std::vector<Case> cases;
  for (const std::string& path : options.paths) {
    for (const Case& model : find_cases(path)) {
      const std::string label = model.group + '/' + model.name;
      const auto matches = [&](const std::string& filter) { return label.find(filter) != std::string::npos; };
      if (options.filters.empty() || std::ranges::any_of(options.filters, matches)) cases.push_back(model);
    }
  }
  if (cases.empty()) fail("found no models to measure");
  for (Case& model : cases) {
    model.recipe.plain.max_error = options.max_error;
    if (options.max_error > 0) model.recipe.plain.precision = JINK_PRECISION_AUTO;
  }
  std::ranges::sort(cases, {},
                    [](const Case& model) { return std::tuple(model.group != "policy", model.group, model.name); });
  return cases;
}

void compare_engines(Options& options) {
  if (options.events.empty()) options.events = {Event::hot, Event::evicted, Event::load};
  if (options.peers.empty()) options.peers = {"ort", "tract", "openvino"};
  if (options.rules.hot_rows.empty()) options.rules.hot_rows = {1, 8, 20};
  if (options.quick) options.rules.effort /= 5;
  options.rules.events = {options.events.begin(), options.events.end()};
  const std::vector<Case> cases = choose_cases(options);

  Standings standings{.machine = measure_machine()};
  for (const std::string& name : options.peers) standings.peers.push_back(find_peer(name));
  Contest contest(options.rules, standings);
  Progress progress(cases.size());
  for (const Case& model : cases) {
    progress.begin(model.name);
    try {
      in_context(model.name, [&] { contest.hold(model); });
    } catch (const Failure& failure) {
      standings.failures.emplace_back(failure.what());
    }
  }

  print(write_markdown(standings));
  if (!options.json.empty()) write_file(options.json, write_json(standings));
  if (!options.plots.empty()) write_plots(standings, options.plots);
  if (!standings.failures.empty()) fail("Jink could not run {} of the models", standings.failures.size());
}

void define(Command command, Options& options) {
  Rules& rules = options.rules;
  command.arguments("PATH", "Models, or folders to search for them", options.paths);
  command.option("--filter", "TEXT,...", "Only models whose GROUP/NAME holds one of these",
                 into_list(options.filters, [](const std::string& text) { return text; }));
  command.option(
      "--peers", "NAME,...",
      "Of ort, tract and openvino (the default); for single layers also openblas, onednn, libxsmm and xnnpack",
      into_list(options.peers, to_lower));
  command.option("--rows", "N,...", "For the hot scenario (1,8,20)", into_list(rules.hot_rows, parse_rows));
  command.option("--scenarios", "NAME,...", "Of hot, evicted and load (the default), and idle, jitter, work and frame",
                 into_list(options.events, parse_event));
  command.flag("--every-model", "Give all models the scenarios that are meant for policies", rules.every_model);
  command.option("--gap", "MS", "For idle, jitter and work (16.7)", into(rules.gap_ms, number_in(1, 60'000)));
  command.option("--isa", "NAME", "Jink's instruction set", into(rules.isa, parse_isa));
  command.option("--max-error", "ERROR", "Cook with --precision auto. Peers stay f32, and must agree to twice this",
                 into(options.max_error, number_in(1e-9, 1)));
  command.option("--effort", "FACTOR", "Measure for so many times as long (1)",
                 into(rules.effort, number_in(0.01, 1000)));
  command.flag("--quick", "A fifth of the effort", options.quick);
  command.option("--json", "FILE", "Also write the results as JSON", options.json);
  command.option("--plots", "FOLDER", "Also draw each scenario as SVG", options.plots);
  command.action([&] { compare_engines(options); });
}

}  // namespace
}  // namespace jink::bench

int main(int argc, char** argv) {
  jink::bench::Options options;
  return jink::tools::run_program(
      "compare", "Measures Jink beside ONNX Runtime, tract and OpenVINO, and prints Markdown.", argc, argv,
      [&](jink::tools::Command command) { jink::bench::define(std::move(command), options); });
}
