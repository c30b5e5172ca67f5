// jink run: one request or several in turn, and what the last one gave.
#include <algorithm>
#include <memory>
#include <optional>

#include "tools/arrays/npy.hpp"
#include "tools/jink/commands.hpp"
#include "tools/jink/expect.hpp"
#include "tools/jink/input_file.hpp"
#include "tools/lab/scenario.hpp"
#include "tools/models/blocks.hpp"
#include "tools/models/signature.hpp"
#include "tools/program/choices.hpp"
#include "tools/program/files.hpp"
#include "tools/text/table.hpp"
#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

struct RunOptions {
  std::string model;
  std::vector<std::string> inputs;
  NamedLengths lengths;
  std::string save;
  std::string save_inputs;
  std::string expect;
  Recipe recipe;
  Scenario scenario;
  std::optional<std::size_t> rows;
  std::uint64_t seed = 0;
  double tolerance = 1e-4;
  bool no_noise = false;
  bool hashes = false;
};

// A hash of what each step wrote. Rows are summed, so it is the same however they are batched.
class StepHashes {
 public:
  explicit StepHashes(const Model& model) : model_(model), sums_(model.info().step_count) {}

  static void on_step(void* context, const jink_step_event* event) {
    if (!event->done) return;
    for (std::size_t row = 0; row < event->rows; ++row) {
      const std::uint64_t place = mix(mix(event->first_row + row + 1) + event->iteration);
      static_cast<StepHashes*>(context)->sums_[event->step] += mix(jink_step_hash(event, row) + place);
    }
  }

  // Tiles are left out: they differ between machines that agree.
  [[nodiscard]] std::string text() const {
    Table table({{"step"}, left("hash"), left("primitive"), left("node")});
    const auto steps = steps_of(model_, 1);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      table.add({std::to_string(i), fmt::format("{:016x}", sums_[i]), steps[i].primitive, steps[i].name});
    }
    return fmt::format("fingerprint {:016x}\n{}\n", model_.info().fingerprint, table.text());
  }

 private:
  static std::uint64_t mix(std::uint64_t bits) {
    bits *= 0x9E3779B97F4A7C15;
    return bits ^ bits >> 32;
  }

  const Model& model_;
  std::vector<std::uint64_t> sums_;
};

std::string list_outputs(const Arrays& outputs) {
  constexpr std::size_t shown = 6;
  Table table({left("output"), left("type"), left("shape"), left("values")});
  for (const Array& output : outputs) {
    std::vector<std::string> values;
    for (std::size_t i = 0; i < std::min(output.size(), shown); ++i) values.push_back(output.text(i));
    if (output.size() > shown) values.emplace_back("...");
    table.add({output.name, name_of(output.type), format_shape(output.shape), join(values, " ")});
  }
  return table.text();
}

void save(const std::string& path, const Arrays& arrays) {
  if (!to_lower(path).ends_with(".npy")) return write_file(path, write_npz(arrays));
  if (arrays.size() != 1) fail("a .npy file holds one array, not {}; save to an .npz", list_names(arrays));
  write_file(path, write_npy(arrays[0]));
}

void check_options(const RunOptions& options) {
  if (options.rows && !options.inputs.empty())
    fail("--rows is for random inputs; the arrays of --input set the row count");
  if (!options.lengths.empty() && !options.inputs.empty())
    fail("--length is for random inputs; the arrays of --input set the lengths");
  std::vector<std::string> files_read = options.inputs;
  files_read.insert(files_read.end(), {options.model, options.expect});
  for (const std::string& path : {options.save, options.save_inputs}) refuse_to_replace(path, files_read);
}

void run(RunOptions& options) {
  check_options(options);
  const InputFile first(options.inputs.empty() ? "" : options.inputs[0]);
  const Arrays expected = options.expect.empty() ? Arrays() : read_arrays(options.expect);
  const ModelFile file = first.open(options.model, options.recipe);
  const Model model = file.load(options.scenario.isa);
  const std::vector<InputFile> blocks = first.blocks(model);
  const InputRows rows =
      first ? blocks[0].rows(model) : random_rows(model, options.rows.value_or(1), options.seed, options.lengths);

  options.scenario.rows = rows.count;
  Rig rig(model, rows, options.scenario);
  StepHashes hashes(model);
  jink_run& settings = rig.request().settings;
  settings.seed = options.seed;
  settings.noise_off = options.no_noise;
  settings.on_step = options.hashes ? StepHashes::on_step : nullptr;
  settings.on_step_context = &hashes;
  const Subject subject = rig.subject();
  subject.write_inputs();
  subject.run();
  BlockJoiner joiner(model);
  joiner.add(rig.request().outputs());
  const auto run_next = [&](const InputFile& block, const std::string& path) {
    const InputRows next = block.rows(model, rig.request().next_state());
    if (next.count != rows.count) {
      fail("{} has {}; expected {}, as in {}", quote(path), format_count(next.count, "row"), rows.count,
           quote(options.inputs[0]));
    }
    rig.request().fill(next);
    in_context(path, subject.run);
    joiner.add(rig.request().outputs());
  };
  for (const InputFile& block : std::span(blocks).subspan(1)) run_next(block, options.inputs[0]);
  Arrays outputs = joiner.take();
  for (std::size_t i = 1; i < options.inputs.size(); ++i) {
    for (const InputFile& block : InputFile(options.inputs[i]).blocks(model)) run_next(block, options.inputs[i]);
    outputs = joiner.take();
  }

  if (!options.save.empty()) save(options.save, outputs);
  if (!options.save_inputs.empty()) save(options.save_inputs, rig.request().inputs());
  if (options.hashes) print(hashes.text());
  if (options.expect.empty()) return print(list_outputs(outputs));
  const Verdict verdict =
      in_context(options.expect, [&] { return check_outputs(outputs, expected, options.tolerance); });
  print(verdict.report);
  if (!verdict.faults.empty()) fail("not as {} expects: {}", quote(options.expect), join(verdict.faults));
}

}  // namespace

void define_run(Command& program) {
  const auto options = std::make_shared<RunOptions>();
  Scenario& scenario = options->scenario;
  Command command = program.subcommand("run", "Run a model once, and print, save or check its outputs");
  command.argument("MODEL", "A cooked, ONNX or NNEF model", options->model);
  command.option("--input", "IN.npz",
                 "Arrays named as the inputs, or a lone .npy. By default, random ones. Given several times, the runs "
                 "follow each other with state carried, and the last one's outputs count",
                 [options = options.get()](const std::string& path) { options->inputs.push_back(path); });
  command.option("--length", "NAME=N", "A length of the random inputs (its maximum)",
                 [options = options.get()](const std::string& text) {
                   const auto [name, values] = parse_length_values(text);
                   if (values.size() != 1) fail("a run has one value for each length");
                   options->lengths.emplace_back(name, values[0]);
                 });
  command.option("--rows", "N", "How many random rows to make (1)", into(options->rows, parse_rows));
  command.option("--seed", "N", "For random inputs and the model's own draws (0)",
                 into(options->seed, integer_in(0, UINT64_MAX)));
  command.flag("--no-noise", "Make each draw its distribution's centre, and each choice the likeliest",
               options->no_noise);
  command.option("--save", "OUT.npz", "Save the outputs", options->save);
  command.option("--save-inputs", "IN.npz", "Save the inputs, to try another engine on them", options->save_inputs);
  command.option("--expect", "OUT.npz", "Compare the outputs, and fail if they differ", options->expect);
  command.option("--tolerance", "T", "Allow T * (|expected| + its RMS) of difference (1e-4)",
                 into(options->tolerance, number_in(0, 1e9)));
  command.flag("--hashes", "Print a hash of each step's results, to find where two machines part", options->hashes);
  command.option("--isa", "NAME", "portable, avx2, avx512 or neon", into(scenario.isa, parse_isa));
  command.option("--threads", "N", "Counting the caller (1)", into(scenario.threading.threads, parse_threads));
  command.option("--strategy", "NAME", "split, pad, single or exact", into(scenario.strategy, parse_strategy));
  define_recipe_flags(command.group("Cooking a source model"), options->recipe);
  command.action([options] { run(*options); });
}

}  // namespace jink::tools
