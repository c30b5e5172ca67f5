// jink inspect and jink cpu: what a model is made of, and what it will run on.
#include <memory>

#include "tools/jink/commands.hpp"
#include "tools/models/model_file.hpp"
#include "tools/models/signature.hpp"
#include "tools/program/choices.hpp"
#include "tools/text/json.hpp"
#include "tools/text/table.hpp"
#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

struct InspectOptions {
  std::string model;
  Recipe recipe;
  jink_isa isa = JINK_ISA_BEST;
  bool json = false;
  bool dot = false;
};

std::span<const std::uint32_t> plans_of(const Model& model) {
  return {model.info().plan_rows, model.info().plan_count};
}

std::string fingerprint_of(const Model& model) { return fmt::format("{:016x}", model.info().fingerprint); }

jink_runner_sizes runner_sizes(const Model& model) {
  jink_runner_sizes sizes{};
  jink_error error;
  if (jink_runner_measure(model.get(), nullptr, &sizes, &error) != JINK_OK) throw Failure(error.message);
  return sizes;
}

std::string list_steps(const Model& model, std::uint32_t rows) {
  Table table({{"step"}, left("primitive"), left("detail"), {"weights"}, {"repeats"}, left("node")});
  std::size_t index = 0;
  for (const jink_step_info& step : steps_of(model, rows)) {
    table.add({std::to_string(index++), step.primitive, step.text,
               step.weight_bytes > 0 ? format_bytes(step.weight_bytes) : "",
               step.repeats != 1 ? std::to_string(step.repeats) : "", step.name});
  }
  return table.text(2);
}

std::string describe_as_text(const std::string& path, const Model& model) {
  const jink_model_info& info = model.info();
  const jink_runner_sizes runner = runner_sizes(model);
  std::string text = fmt::format("{}\n  fingerprint {}, format {}\n  {}\n", printable(path), fingerprint_of(model),
                                 info.format_version, describe_sizes(model));
  text += fmt::format("  {} and {} operations per row{}; a runner takes {}\n", format_count(info.step_count, "step"),
                      info.operations, info.length_count > 0 ? " at the longest" : "",
                      format_bytes(runner.arena_bytes + runner.heap_bytes));
  text += "\nSignature\n" + describe_signature(model);
  if (info.metadata_count > 0) text += "\nMetadata\n";
  for (std::size_t i = 0; i < info.metadata_count; ++i) {
    text +=
        fmt::format("  {}: {}\n", printable(model.metadata_key(i)), printable(model.metadata(model.metadata_key(i))));
  }
  for (const std::uint32_t rows : plans_of(model)) {
    text += fmt::format("\nPlan for {}, on {}\n{}", format_count(rows, "row"), jink_isa_name(info.isa),
                        list_steps(model, rows));
  }
  return text;
}

// A number for each fixed axis, and a formula for each of the others.
Json describe_dimensions(const jink_tensor_info& tensor) {
  Json list = Json::array();
  for (std::size_t axis = 0; axis < tensor.rank; ++axis) {
    const bool varies = tensor.varies && tensor.dimensions[axis] != nullptr;
    list.push_back(varies ? Json(tensor.dimensions[axis]) : Json(tensor.shape[axis]));
  }
  return list;
}

Json list_lengths(const Model& model) {
  Json list = Json::array();
  for (std::size_t i = 0; i < model.info().length_count; ++i) {
    const jink_length_info& length = model.length(i);
    list.push_back({{"name", length.name}, {"min", length.min}, {"max", length.max}, {"computed", length.computed}});
  }
  return list;
}

Json describe_tensors(const std::vector<jink_tensor_info>& tensors, const std::vector<jink_tensor_info>& partners) {
  constexpr const char* batchings[] = {"axis", "stacked", "none"};
  Json list = Json::array();
  for (const jink_tensor_info& tensor : tensors) {
    list.push_back({{"name", tensor.name},
                    {"type", jink_type_name(tensor.type)},
                    {"shape", shape_for_rows(tensor, 1)},
                    {"batching", batchings[tensor.batching]},
                    {"batch_axis", tensor.batch_axis == JINK_NONE ? Json() : Json(tensor.batch_axis)},
                    {"row_bytes", tensor.row_bytes},
                    {"state", tensor.state_partner == JINK_NONE ? Json() : Json(partners[tensor.state_partner].name)},
                    {"noise", tensor.noise},
                    {"kept", tensor.kept},
                    {"stream_axis", tensor.stream_axis == JINK_NONE ? Json() : Json(tensor.stream_axis)},
                    {"delay", tensor.delay},
                    {"dimensions", describe_dimensions(tensor)}});
  }
  return list;
}

Json describe_plan(const Model& model, std::uint32_t rows) {
  Json steps = Json::array();
  for (const jink_step_info& step : steps_of(model, rows)) {
    steps.push_back({{"name", step.name},
                     {"primitive", step.primitive},
                     {"text", std::string(step.text)},
                     {"operations", step.operations},
                     {"repeats", step.repeats},
                     {"weight_bytes", step.weight_bytes}});
  }
  return {{"rows", rows}, {"steps", steps}};
}

Json describe_as_json(const std::string& path, const Model& model) {
  const jink_model_info& info = model.info();
  const jink_runner_sizes runner = runner_sizes(model);
  Json json = {{"model", path},
               {"fingerprint", fingerprint_of(model)},
               {"format_version", info.format_version},
               {"isa", jink_isa_name(info.isa)},
               {"file_bytes", info.file_bytes},
               {"weight_bytes", info.weight_bytes},
               {"row_arena_bytes", info.row_arena_bytes},
               {"arena_bytes", runner.arena_bytes},
               {"heap_bytes", info.heap_bytes + runner.heap_bytes},
               {"operations", info.operations},
               {"step_count", info.step_count},
               {"inputs", describe_tensors(inputs_of(model), outputs_of(model))},
               {"outputs", describe_tensors(outputs_of(model), inputs_of(model))},
               {"lengths", list_lengths(model)},
               {"metadata", Json::object()}};
  for (std::size_t i = 0; i < info.metadata_count; ++i) {
    json["metadata"][model.metadata_key(i)] = model.metadata(model.metadata_key(i));
  }
  for (const std::uint32_t rows : plans_of(model)) json["plans"].push_back(describe_plan(model, rows));
  return json;
}

// A cooked file keeps no graph, so this draws its steps in the order in which they run.
std::string draw_steps(const Model& model) {
  std::string dot = "digraph model {\n  node [shape=box, fontname=\"sans-serif\"];\n";
  std::vector<std::string> order;
  const auto add = [&](const std::vector<std::string>& lines, const char* shape) {
    std::string label;
    for (const std::string& line : lines) label += escape_dot(line) + "\\n";
    order.push_back(fmt::format("n{}", order.size()));
    dot += fmt::format("  {} [label=\"{}\", shape={}];\n", order.back(), label, shape);
  };
  const auto add_tensors = [&](const std::vector<jink_tensor_info>& tensors) {
    std::vector<std::string> lines;
    for (const jink_tensor_info& tensor : tensors) lines.push_back(tensor.name + (' ' + format_batched_shape(tensor)));
    add(lines, "note");
  };
  add_tensors(inputs_of(model));
  for (const jink_step_info& step : steps_of(model, plans_of(model)[0]))
    add({step.primitive, step.text, step.name}, "box");
  add_tensors(outputs_of(model));
  return dot + fmt::format("  {} [style=dashed];\n}}\n", join(order, " -> "));
}

void inspect(InspectOptions& options) {
  if (options.dot && options.json) fail("choose either --dot or --json");
  options.recipe.plain.draw = options.dot;
  const ModelFile file(options.model, options.recipe);
  const Model model = file.load(options.isa);
  if (options.dot) return print(file.source() != nullptr ? file.source()->graphviz : draw_steps(model));
  print(options.json ? to_text(describe_as_json(options.model, model)) : describe_as_text(options.model, model));
}

void describe_cpu(bool as_json) {
  jink_cpu_info cpu{};
  jink_cpu_describe(&cpu);
  std::vector<std::string> isas;
  for (const jink_isa isa : available_isas()) isas.emplace_back(jink_isa_name(isa));
  if (as_json) {
    return print(to_text({{"name", std::string(cpu.name)},
                          {"features", std::string(cpu.features)},
                          {"logical_cores", cpu.logical_cores},
                          {"physical_cores", cpu.physical_cores},
                          {"performance_cores", cpu.performance_cores},
                          {"usable_cores", cpu.usable_cores},
                          {"cache_bytes", cpu.cache_bytes},
                          {"isas", isas},
                          {"isa", jink_isa_name(cpu.isa)},
                          {"isa_reason", cpu.isa_reason},
                          {"arithmetic_version", jink_arithmetic_version()}}));
  }
  const auto cache = [&](int level) {
    return cpu.cache_bytes[level] > 0 ? format_bytes(cpu.cache_bytes[level]) : "unknown";
  };
  Table table({left("CPU"), left(cpu.name)});
  table.add({"Features", cpu.features});
  table.add({"Cores", fmt::format("{} logical, {} physical, {} performance, {} usable by this process",
                                  cpu.logical_cores, cpu.physical_cores, cpu.performance_cores, cpu.usable_cores)});
  table.add({"Caches", fmt::format("L1 data {}, L2 {}, L3 {}", cache(0), cache(1), cache(2))});
  table.add({"Can run", join(isas)});
  table.add({"Choice", fmt::format("{}: {}", jink_isa_name(cpu.isa), cpu.isa_reason)});
  table.add({"Jink", fmt::format("{}, arithmetic version {}", jink_version(), jink_arithmetic_version())});
  print(table.text());
}

}  // namespace

void define_inspect(Command& program) {
  const auto options = std::make_shared<InspectOptions>();
  Command command = program.subcommand("inspect", "Show a model's signature, memory needs, and each plan's steps");
  command.argument("MODEL", "A cooked, ONNX or NNEF model", options->model);
  command.flag("--json", "Print JSON", options->json);
  command.flag("--dot", "Print the optimized graph, for Graphviz", options->dot);
  command.option("--isa", "NAME", "Show the tiles of portable, avx2, avx512 or neon", into(options->isa, parse_isa));
  define_recipe_flags(command.group("Cooking a source model"), options->recipe);
  command.action([options] { inspect(*options); });
}

void define_cpu(Command& program) {
  const auto json = std::make_shared<bool>(false);
  Command command = program.subcommand("cpu", "Show this CPU, and which instruction set Jink chooses on it and why");
  command.flag("--json", "Print JSON", *json);
  command.action([json] { describe_cpu(*json); });
}

}  // namespace jink::tools
