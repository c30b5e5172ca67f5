// Runs one row of a program straight from its steps, with no cooked file and no plan.
#include <memory>

#include "engine/cook/graph/error.hpp"
#include "engine/cook/schedule/program.hpp"
#include "linalg/cpu.hpp"
#include "linalg/float_mode.hpp"

namespace jink::graph {
namespace {

struct Evaluation {
  const Program& program;
  std::span<const Tensor> inputs;
  std::vector<std::shared_ptr<std::byte>> outputs;
  std::shared_ptr<std::byte> arena;
  const linalg::Isa& isa;

  // Kernels write only to the arena and the outputs.
  std::byte* base(const StepOperand& operand) const {
    switch (operand.space) {
      case Space::arena: return arena.get();
      case Space::output: return outputs[operand.index].get();
      case Space::input: return const_cast<std::byte*>(inputs[operand.index].bytes().data());
      default: return const_cast<std::byte*>(program.blobs[operand.index].data.bytes().data());
    }
  }

  void run_step(const Step& step, std::int64_t iteration, const kernels::Draws& draws) const {
    kernels::Call call{{}, {}, 1, &draws};
    kernels::Layout layouts[kernels::max_operands];
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
      const StepOperand& operand = step.operands[i];
      layouts[i] = {operand.type, operand.axes};
      call.data[i] = base(operand) + operand.offset + iteration * operand.iteration_stride;
    }
    const kernels::StepSpec spec{step.primitive, step.outputs, {layouts, step.operands.size()}, step.parameters};
    const kernels::Kernel& kernel = *kernels::find_kernel(step.primitive);
    const auto prepared = allocate_bytes(kernel.prepared_bytes(spec));
    if (const char* problem = kernel.prepare(spec, isa, prepared.get())) {
      fail(Fault::unsupported, "the {} step of node '{}' cannot run: {}", kernel.name, step.name, problem);
    }
    const kernels::Binding binding = kernel.bind(prepared.get(), 1);
    binding.run(prepared.get(), binding.variant, call, 0, binding.units);
  }

  void run(std::span<const Step> steps, std::int64_t iteration, const kernels::Draws& draws) const {
    for (std::size_t at = 0; at < steps.size(); ++at) {
      if (steps[at].primitive != kernels::Primitive::repeat) {
        run_step(steps[at], iteration, draws);
        continue;
      }
      const auto count = static_cast<std::uint64_t>(steps[at].parameters[0]);
      const auto body = steps.subspan(at + 1, static_cast<std::size_t>(steps[at].parameters[1]));
      kernels::Draws inner = draws;
      for (std::uint64_t i = 0; i < count; ++i) {
        inner.iteration = draws.iteration * count + i;
        run(body, static_cast<std::int64_t>(i), inner);
      }
      at += body.size();
    }
  }
};

}  // namespace

std::vector<Tensor> evaluate(const Graph& graph, std::span<const Tensor> inputs, const kernels::Draws& draws) {
  const linalg::FloatMode mode;
  const Program program = schedule(graph);
  Evaluation evaluation{
      program, inputs, {}, allocate_bytes(static_cast<std::size_t>(program.arena_bytes)), *linalg::choose_isa().isa};
  std::vector<Tensor> results;
  for (const Port& output : graph.outputs) {
    const ValueInfo& info = graph[output.value];
    evaluation.outputs.push_back(
        allocate_bytes(static_cast<std::size_t>(element_count(info.shape)) * size_of(info.type)));
    results.emplace_back(info.type, info.shape, evaluation.outputs.back());
  }
  evaluation.run(program.steps, 0, draws);
  return results;
}

}  // namespace jink::graph
