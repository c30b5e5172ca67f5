// jink tune: which threads and wait policy suit a model at a frame rate.
#include <algorithm>
#include <cctype>
#include <memory>

#include "tools/jink/commands.hpp"
#include "tools/jink/input_file.hpp"
#include "tools/lab/sweep.hpp"
#include "tools/lab/tuning.hpp"
#include "tools/program/choices.hpp"
#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

struct TuneOptions {
  std::string model;
  std::string input;
  Recipe recipe;
  Scenario scenario;
  Effort effort;
  double fps = 60;
  double allowance = 0.1;
  bool json = false;
};

std::string name_with_allowance(const Threading& threading) {
  const float allowance = threading.wait.cpu_allowance;
  return describe(threading) + (allowance > 0 ? fmt::format(" at {:g}", allowance) : "");
}

std::string list_candidates(Results results, const Result& best, double allowance) {
  Table table({left("settings"), {"p50 µs"}, {"p90 µs"}, {"p99 µs"}, {"CPU share"}, left("")});
  for (const Result& result : results) {
    const char* remark = result.cpu_share > allowance ? "over the allowance" : &result == &best ? "best" : "";
    table.add({name_with_allowance(result.scenario.threading), format_number(result.latency_us.p50),
               format_number(result.latency_us.p90), format_number(result.latency_us.p99),
               format_number(result.cpu_share), remark});
  }
  return table.text();
}

std::string write_settings(const Threading& threading) {
  if (threading.threads == 1) return "Use no pool: leave jink_run.executor null.\n";
  std::string policy = wait_name(threading);
  std::ranges::transform(policy, policy.begin(), [](char letter) { return static_cast<char>(std::toupper(letter)); });
  std::string text = fmt::format(
      "Use a pool with these settings:\n\n    jink_pool_options options = {{0}};\n"
      "    options.threads = {};\n    options.wait.policy = JINK_WAIT_{};\n",
      threading.threads, policy);
  const float allowance = threading.wait.cpu_allowance;
  return allowance > 0 ? text + fmt::format("    options.wait.cpu_allowance = {:.3f}f;\n", allowance) : text;
}

void tune(TuneOptions& options) {
  const InputFile input(options.input);
  const ModelFile file = input.open(options.model, options.recipe);
  const Model model = file.load();
  const InputRows inputs = input ? input.blocks(model)[0].rows(model) : varied_rows(model, 0);
  if (inputs.count == 0) fail("{} holds no rows", quote(options.input));

  jink_cpu_info cpu{};
  jink_cpu_describe(&cpu);
  const std::vector<Threading> candidates = tuning_candidates(cpu.usable_cores, options.allowance);
  options.scenario.pause.gap_ms = 1000 / options.fps;
  Lab lab(options.effort, candidates.size());
  std::vector<Result> results;
  for (const Threading& candidate : candidates) {
    options.scenario.threading = candidate;
    results.push_back(lab.measure(options.model, file, inputs, options.scenario));
  }

  const Result& best = choose_best(results, options.allowance);
  if (best.cpu_share > options.allowance) {
    note(fmt::format("note: nothing fits in {:g} of a core; the least is {}", options.allowance,
                     format_number(best.cpu_share)));
  }
  if (options.json) return print(write_json({&best, 1}));
  print(list_candidates(results, best, options.allowance) + '\n' + write_settings(best.scenario.threading));
}

}  // namespace

void define_tune(Command& program) {
  const auto options = std::make_shared<TuneOptions>();
  Scenario& scenario = options->scenario;
  Command command = program.subcommand("tune", "Find the threads and wait policy for a frame rate and a CPU allowance");
  command.argument("MODEL", "A cooked, ONNX or NNEF model", options->model);
  command.option("--fps", "RATE", "Requests per second (60)", into(options->fps, number_in(0.1, 100'000)));
  command.option("--cpu", "SHARE", "The CPU time to allow, where 1 is a whole core (0.1)",
                 into(options->allowance, number_in(0.001, JINK_MAX_THREADS)));
  command.option("--rows", "N", "Rows in a request (1)", into(scenario.rows, parse_rows));
  command.option("--jitter", "MS", "How much frame times vary, either way (0)",
                 into(scenario.pause.jitter_ms, number_in(0, 60'000)));
  command.option("--caller", "sleep|work", "Whether the caller sleeps between requests, or works through memory",
                 into(scenario.pause.work, either("sleep", "work")));
  command.option("--input", "IN.npz", "Take rows from these arrays, in place of random ones", options->input);
  command.option("--time", "SECONDS", "For each candidate (2)", into(options->effort.seconds, number_in(0, 86'400)));
  command.flag("--json", "Print the best result as `jink bench --json` would", options->json);
  define_recipe_flags(command.group("Cooking a source model"), options->recipe);
  command.action([options] { tune(*options); });
}

}  // namespace jink::tools
