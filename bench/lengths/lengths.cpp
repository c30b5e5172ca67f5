// What a length costs: a model with one, beside the same model cooked for exactly that size, and when the length
// differs from the last run's.
#include <algorithm>

#include "tools/lab/clocks.hpp"
#include "tools/lab/statistics.hpp"
#include "tools/models/model_file.hpp"
#include "tools/program/choices.hpp"
#include "tools/text/escape.hpp"
#include "tools/text/table.hpp"
#include "tools/text/units.hpp"

namespace jink::bench {
namespace {

using namespace tools;

struct Options {
  std::string model;
  Recipe recipe;
  LengthValues length;
  double seconds = 1;
};

// One row of random inputs, ready to run.
struct OneRow {
  OneRow(const Model& model, const NamedLengths& lengths) : request(model, 1) {
    request.fill(random_rows(model, 1, 0, lengths));
  }

  Request request;
};

// The time of `timed`, right after `before` on the same runner.
double time_after(Runner& runner, const OneRow& before, const OneRow& timed) {
  before.request.run(runner);
  return time_us([&] { timed.request.run(runner); });
}

Recipe with_length_fixed(Recipe recipe, const std::string& name, std::int64_t value) {
  const auto dim = std::ranges::find(recipe.dims, name, &Recipe::Dim::name);
  if (dim == recipe.dims.end()) fail("no --dim is named {}", quote(name));
  dim->least = dim->most = value;
  return recipe;
}

std::vector<std::string> measure_at(const Options& options, const Model& model, std::int64_t value) {
  const std::string& name = options.length.name;
  const OneRow row(model, {{name, value}});
  const std::int64_t neighbour = value < model.length(model.find_length(name.c_str())).max ? value + 1 : value - 1;
  const OneRow other_row(model, {{name, neighbour}});
  Runner runner = create_runner(model);

  const ModelFile exact_file(options.model, with_length_fixed(options.recipe, name, value));
  const Model exact_model = exact_file.load();
  const OneRow exact_row(exact_model, {});
  Runner exact_runner = create_runner(exact_model);

  // In turns, so that a change in the machine's speed reaches all three.
  std::vector<double> exact_us, same_us, changed_us;
  for (const auto start = Clock::now(); same_us.size() < 5 || seconds_since(start) < options.seconds;) {
    exact_us.push_back(time_after(exact_runner, exact_row, exact_row));
    same_us.push_back(time_after(runner, row, row));
    changed_us.push_back(time_after(runner, other_row, row));
  }
  const double exact = median(exact_us), same = median(same_us), changed = median(changed_us);
  const auto steps = static_cast<double>(model.info().step_count);
  return {std::to_string(value),
          format_number(exact),
          format_number(same),
          fmt::format("{:+.1f}%", 100 * (same / exact - 1)),
          format_number(changed),
          fmt::format("{:+.1f}%", 100 * (changed / same - 1)),
          fmt::format("{:.3f}", (changed - same) / steps)};
}

void measure(const Options& options) {
  if (options.length.values.empty()) fail("name a length and its values with --length");
  const ModelFile file(options.model, options.recipe);
  const Model model = file.load();
  Table table(
      {{options.length.name}, {"exact µs"}, {"same µs"}, {"over exact"}, {"changed µs"}, {"over same"}, {"µs a step"}});
  for (const std::int64_t value : options.length.values) table.add(measure_at(options, model, value));
  print(table.text());
}

}  // namespace
}  // namespace jink::bench

int main(int argc, char** argv) {
  using namespace jink::tools;
  jink::bench::Options options;
  return run_program("bench_lengths", "Measures what a length costs, at one row.", argc, argv, [&](Command command) {
    command.argument("MODEL", "An ONNX or NNEF model", options.model);
    command.option("--length", "NAME=8,128", "The length, and where to measure it",
                   into(options.length, parse_length_values));
    command.option("--time", "SECONDS", "For each value (1)", into(options.seconds, number_in(0, 86'400)));
    define_recipe_flags(command.group("Cooking"), options.recipe);
    command.action([&] { jink::bench::measure(options); });
  });
}
