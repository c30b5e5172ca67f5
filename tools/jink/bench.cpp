// jink bench: the latency lab.
#include <map>
#include <memory>

#include "tools/jink/commands.hpp"
#include "tools/jink/input_file.hpp"
#include "tools/lab/sweep.hpp"
#include "tools/program/choices.hpp"
#include "tools/program/files.hpp"
#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

struct BenchOptions {
  std::vector<std::string> models;
  std::string input;
  Recipe recipe;
  Sweep sweep;
  Effort effort;
  std::uint64_t seed = 0;
  std::string trace;
  std::string report;
  std::string baseline;
  double max_regression = 25;  // Percent.
  bool evict = false;
  bool profile = false;
  bool json = false;
  bool csv = false;
};

// A report needs curves, so by itself it tries a few row counts, and a few gaps with each way of waiting.
std::vector<Scenario> choose_scenarios(const BenchOptions& options) {
  Sweep sweep = options.sweep;
  if (options.evict && std::ranges::count(sweep.evict, true) == 0) sweep.evict.push_back(true);
  const bool chosen = !sweep.rows.empty() || !sweep.gaps_ms.empty() || !sweep.threads.empty() ||
                      !sweep.policies.empty() || sweep.real_frame;
  if (chosen || options.report.empty()) return sweep.scenarios();
  Sweep batches = sweep;
  batches.rows = {2, 4, 8, 20};
  sweep.gaps_ms = {0, 1, 16.7, 50};
  sweep.threads = {1, 2};
  sweep.policies = {JINK_WAIT_PACED, JINK_WAIT_SPIN, JINK_WAIT_BLOCK};
  std::vector<Scenario> scenarios = sweep.scenarios();
  for (const Scenario& scenario : batches.scenarios()) scenarios.push_back(scenario);
  return scenarios;
}

std::vector<Result> measure_all(const BenchOptions& options) {
  // Every model is opened first, so that a bad one is found before the wait and not after it.
  const InputFile input(options.input);
  std::vector<ModelFile> files;
  std::vector<std::map<NamedLengths, InputRows>> inputs;
  const std::vector<Scenario> scenarios = choose_scenarios(options);
  for (const std::string& path : options.models) {
    const Model model = files.emplace_back(input.open(path, options.recipe)).load();
    auto& by_lengths = inputs.emplace_back();
    for (const Scenario& scenario : scenarios) {
      if (by_lengths.contains(scenario.lengths)) continue;
      const InputRows& rows = by_lengths[scenario.lengths] =
          input ? input.blocks(model)[0].rows(model) : varied_rows(model, options.seed, scenario.lengths);
      if (rows.count == 0) fail("{} holds no rows", quote(options.input));
    }
  }
  Lab lab(options.effort, files.size() * scenarios.size());
  std::vector<Result> results;
  for (std::size_t i = 0; i < files.size(); ++i) {
    for (const Scenario& scenario : scenarios) {
      results.push_back(lab.measure(options.models[i], files[i], inputs[i].at(scenario.lengths), scenario,
                                    options.profile || !options.trace.empty()));
    }
  }
  return results;
}

std::string write_text(Results results, bool with_profiles) {
  std::string text = tabulate(results).text();
  for (const Result& result : with_profiles ? results : Results()) {
    text += fmt::format("\n{}: {}\n{}", printable(result.model), describe(result.scenario),
                        tabulate(result.profile).text(2));
  }
  return text;
}

void check_baseline(Results results, const Baseline& baseline, double max_regression) {
  Table table({left("model"), left("scenario"), {"baseline p50 µs"}, {"p50 µs"}, {"change"}, left("")});
  std::size_t compared = 0;
  std::size_t slower = 0;
  for (const Result& result : results) {
    const double before = baseline.p50_us(result);
    const double now = result.latency_us.p50;
    if (before <= 0) {
      table.add({result.model, describe(result.scenario), "none", format_number(now)});
      continue;
    }
    const double change = 100 * (now / before - 1);
    ++compared;
    if (change > max_regression) ++slower;
    table.add({result.model, describe(result.scenario), format_number(before), format_number(now),
               fmt::format("{:+.0f}%", change), change > max_regression ? "REGRESSION" : ""});
  }
  note('\n' + table.text());
  if (compared == 0) fail("the baseline has none of these models and scenarios; give the paths and flags that made it");
  if (slower > 0)
    fail("regression: {} of {} medians are over {}% above the baseline", slower, compared, max_regression);
}

void bench(const BenchOptions& options) {
  if (options.json && options.csv) fail("choose either --json or --csv");
  if (!options.sweep.lengths.empty() && !options.input.empty()) {
    fail("--length is for random inputs; the arrays of --input set the lengths");
  }
  if (const Sweep& sweep = options.sweep;
      sweep.real_frame && sweep.gaps_ms.size() + sweep.jitters_ms.size() + sweep.work.size() != 0) {
    fail("--real-frame sets the gap, the jitter and the caller itself; leave out --gap, --jitter and --caller");
  }
  std::vector<std::string> files_read = options.models;
  files_read.insert(files_read.end(), {options.input, options.baseline});
  for (const std::string& path : {options.trace, options.report}) refuse_to_replace(path, files_read);
  std::optional<Baseline> baseline;
  if (!options.baseline.empty()) in_context(options.baseline, [&] { baseline.emplace(read_file(options.baseline)); });

  const std::vector<Result> results = measure_all(options);
  print(options.json ? write_json(results) : options.csv ? write_csv(results) : write_text(results, options.profile));
  if (!options.trace.empty()) write_file(options.trace, write_trace(results));
  if (!options.report.empty()) write_file(options.report, write_report(results));
  if (baseline) check_baseline(results, *baseline, options.max_regression);
}

void define_sweep(Command command, Sweep& sweep) {
  const auto milliseconds = number_in(0, 60'000);
  command.option("--rows", "1,8,20", "Rows in a request (1)", into_list(sweep.rows, parse_rows));
  command.option("--length", "NAME=8,128", "A length of the random inputs (its maximum). Once for each length",
                 [&sweep](const std::string& text) { sweep.lengths.push_back(parse_length_values(text)); });
  command.option("--gap", "MS,...", "Idle time before each request (0). all: 0,1,16.7,50,100,200,1000",
                 into_list(sweep.gaps_ms, milliseconds, {0, 1, 16.7, 50, 100, 200, 1000}));
  command.option("--jitter", "MS,...", "Vary each gap by up to this, either way (0)",
                 into_list(sweep.jitters_ms, milliseconds));
  command.option("--caller", "sleep,work", "Whether the caller sleeps through a gap, or works through memory",
                 into_list(sweep.work, either("sleep", "work"), {false, true}));
  command.option("--caches", "kept,evicted", "Whether caches are emptied before each request",
                 into_list(sweep.evict, either("kept", "evicted"), {false, true}));
  command.option("--threads", "N,...", "Counting the caller (1, or a default pool with --wait)",
                 into_list(sweep.threads, parse_threads));
  command.option("--wait", "POLICY,...", "paced, spin, yield, block or hybrid",
                 into_list(sweep.policies, parse_wait_policy, all_wait_policies()));
  command.option("--strategy", "NAME,...", "split, pad, single or exact",
                 into_list(sweep.strategies, parse_strategy, all_strategies()));
  command.option("--isa", "NAME,...", "portable, avx2, avx512 or neon",
                 into_list(sweep.isas, parse_isa, available_isas()));
}

void define_outputs(Command command, BenchOptions& options) {
  command.flag("--json", "Print JSON", options.json);
  command.flag("--csv", "Print CSV", options.csv);
  command.flag("--profile", "Also time each step", options.profile);
  command.option("--trace", "FILE.json", "Write a run's steps as a trace for Chrome or Perfetto", options.trace);
  command.option("--report", "FILE.html", "Write a page with plots", options.report);
  command.option("--baseline", "FILE.json", "Fail if a median is worse than in this earlier --json", options.baseline);
  command.option("--max-regression", "PERCENT", "How much worse it may be (25)",
                 into(options.max_regression, number_in(0, 1e9)));
}

}  // namespace

void define_bench(Command& program) {
  const auto options = std::make_shared<BenchOptions>();
  Command command = program.subcommand("bench", "Measure latency: hot, after a pause, or with cold caches");
  command.arguments("MODEL", "Cooked, ONNX or NNEF models", options->models);
  command.flag("--evict", "Short for --caches evicted", options->evict);
  command.flag("--real-frame", "60 Hz, with each request after 8 to 14 ms of work through memory",
               options->sweep.real_frame);
  command.flag("--warm", "Warm the model on the caller just before each request", options->sweep.warm);
  command.option("--spin-us", "US", "How long hybrid and paced workers spin after a request",
                 into(options->sweep.wait.spin_us, integer_in<std::uint32_t>(1, 1'000'000)));
  command.option("--allowance", "SHARE", "The share of a core that a paced worker may spend ahead of requests",
                 [options = options.get()](const std::string& text) {
                   options->sweep.wait.cpu_allowance = static_cast<float>(parse_number(text, 0.001, 1));
                 });
  command.option("--input", "IN.npz", "Take rows from these arrays in turn, in place of random ones", options->input);
  command.option("--seed", "N", "For the random rows (0)", into(options->seed, integer_in(0, UINT64_MAX)));
  command.option("--time", "SECONDS", "For each scenario (0.5, or 2 with a gap)",
                 into(options->effort.seconds, number_in(0, 86'400)));
  command.option("--runs", "N", "Measure exactly so many requests instead",
                 into(options->effort.runs, integer_in<std::size_t>(1, 100'000'000)));
  define_sweep(command.group("Scenarios: each combination of these lists is measured, and most take \"all\""),
               options->sweep);
  define_outputs(command.group("Results"), *options);
  define_recipe_flags(command.group("Cooking a source model"), options->recipe);
  command.action([options] { bench(*options); });
}

}  // namespace jink::tools
