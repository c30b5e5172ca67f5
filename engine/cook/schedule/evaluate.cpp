// Runs one row of a graph as a game would: cooked, loaded, and on a runner.
#include <algorithm>
#include <memory>
#include <new>

#include "engine/cook/graph/error.hpp"
#include "engine/cook/schedule/write.hpp"
#include "jink/runner.hpp"
#include "linalg/float_mode.hpp"

namespace jink::graph {
namespace {

using Lengths = std::vector<std::int64_t>;

[[noreturn]] void fail_evaluation(const jink_error& error) {
  if (error.status == JINK_ERROR_MEMORY) throw std::bad_alloc();
  std::string_view message = error.message;
  for (const std::string_view opening : {"the cooked file is damaged: ", "row 0: "}) {
    if (message.starts_with(opening)) message.remove_prefix(opening.size());
  }
  const bool is_in_values = error.status == JINK_ERROR_INDEX || error.status == JINK_ERROR_LENGTH;
  fail(is_in_values ? Fault::invalid_model : Fault::unsupported, "{}", message);
}

cook::Bytes cook_one_row(const Graph& graph) {
  cook::Signature signature{.plan_rows = {1}};
  for (const Port& port : graph.inputs) {
    signature.inputs.push_back({port.name, graph[port.value].type, graph[port.value].shape});
  }
  for (const Port& port : graph.outputs) {
    signature.outputs.push_back({port.name, graph[port.value].type, graph[port.value].shape});
  }
  return cook::write(schedule(graph), signature);
}

// The cook's own limits have been applied already.
Model load_without_limits(const cook::Bytes& file) {
  constexpr std::uint64_t none = UINT64_MAX;
  const jink_load_options options{
      .skip_weights_checksum = true,
      .limits = {.file_bytes = none, .arena_bytes = none, .steps = none, .repeat_count = none, .work = none}};
  jink_error error;
  Model model = Model::load(file.data.data(), file.data.size(), options, &error);
  if (!model) fail_evaluation(error);
  return model;
}

Lengths lengths_of(const Model& model, std::span<const Tensor> inputs) {
  Lengths lengths(model.info().length_count);
  std::vector<Lengths> shapes;
  std::vector<const std::int64_t*> listed(inputs.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Shape& shape = inputs[index].shape();
    if (!model.input(index).varies || shape.size() != model.input(index).rank) continue;
    listed[index] = shapes.emplace_back(shape.begin(), shape.end()).data();
  }
  jink_error error;
  if (model.infer_lengths(listed.data(), lengths.data(), &error) != JINK_OK) fail_evaluation(error);
  return lengths;
}

}  // namespace

std::vector<Tensor> evaluate(const Graph& graph, std::span<const Tensor> inputs, const kernels::Draws& draws) {
  const linalg::FloatMode mode;
  if (inputs.size() != graph.inputs.size()) {
    fail(Fault::bad_option, "the graph takes {} inputs, not {}", graph.inputs.size(), inputs.size());
  }
  const cook::Bytes file = cook_one_row(graph);
  const Model model = load_without_limits(file);
  Lengths lengths = lengths_of(model, inputs);

  std::vector<jink_input> input_buffers;
  for (const Tensor& tensor : inputs) input_buffers.push_back(input(tensor.bytes()));
  std::vector<std::shared_ptr<std::byte>> memory;
  std::vector<jink_output> output_buffers;
  for (std::size_t index = 0; index < graph.outputs.size(); ++index) {
    const std::size_t size = model.output(index).row_bytes;
    output_buffers.push_back({memory.emplace_back(allocate_bytes(size)).get(), size, 0});
  }

  jink_run run = make_run(1, input_buffers, output_buffers);
  run.seed = draws.seed;
  run.keys = draws.keys ? draws.keys : &draws.first_key;
  run.ticks = draws.ticks ? draws.ticks : &draws.tick;
  run.noise_off = !draws.enabled;
  run.length_count = static_cast<std::uint32_t>(lengths.size());
  run.lengths = run.row_lengths = lengths.data();
  jink_error error;
  Runner runner = Runner::create(model, {}, &error);
  if (!runner || runner.run(run, &error) != JINK_OK) fail_evaluation(error);

  std::vector<Tensor> results;
  for (std::size_t index = 0; index < graph.outputs.size(); ++index) {
    const ValueInfo& info = graph[graph.outputs[index].value];
    Shape shape;
    for (const Extent& extent : info.shape) shape.push_back(value_at(extent, lengths));
    results.emplace_back(info.type, std::move(shape), memory[index]);
  }
  return results;
}

}  // namespace jink::graph
