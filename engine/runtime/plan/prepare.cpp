#include "engine/runtime/plan/prepare.hpp"

#include <algorithm>
#include <new>

#include "engine/format/steps.hpp"

namespace jink::plan {
namespace {

// Work is arithmetic plus these charges, so that a step which only moves data costs something too. Lockstep games
// budget by it, so a change here raises the arithmetic version.
constexpr std::uint64_t work_per_step = 256;
constexpr std::uint64_t work_per_written_element = 8;

std::size_t record_bytes(const kernels::StepSpec& spec, const kernels::Kernel* kernel) {
  return sizeof(Step) + spec.operands.size() * sizeof(Operand) + (kernel ? kernel->prepared_bytes(spec) : 0);
}

Operand resolve(const schema::Operand& operand, const schema::Model& model) {
  Operand resolved{operand.offset(), static_cast<std::int32_t>(operand.iteration_stride()), arena_place};
  switch (operand.space()) {
    case schema::Space::arena: break;
    case schema::Space::weights:
      resolved.place = weights_place;
      resolved.offset += static_cast<std::int64_t>(model.blobs()->Get(operand.index())->offset());
      break;
    case schema::Space::input: resolved.place = first_port_place + operand.index(); break;
    case schema::Space::output: resolved.place = first_port_place + model.inputs()->size() + operand.index(); break;
  }
  return resolved;
}

// Returns null, or what is wrong with the step.
const char* prepare_kernel(const schema::Step& source, const schema::Model& model, const kernels::StepSpec& spec,
                           const linalg::Isa& isa, Step& step) {
  auto* operands = reinterpret_cast<Operand*>(&step + 1);
  for (std::uint32_t index = 0; index < step.operand_count; ++index) {
    new (operands + index) Operand(resolve(*source.operands()->Get(index), model));
  }
  return step.kernel->prepare(spec, isa, operands + step.operand_count);
}

}  // namespace

std::uint64_t element_count(const kernels::Layout& layout) {
  std::uint64_t count = 1;
  for (const kernels::Axis& axis : layout.axes) count *= static_cast<std::uint64_t>(axis.extent);
  return count;
}

std::uint64_t prepared_bytes(const format::File& file) {
  std::uint64_t bytes = 0;
  for (const schema::Step* source : *file.model->steps()) {
    const format::StepView view(*source);
    bytes += record_bytes(view.spec(), kernels::find_kernel(view.spec().primitive));
  }
  return bytes;
}

jink_status prepare_steps(const format::File& file, const linalg::Isa& isa, std::uint64_t work_limit, std::byte* room,
                          std::span<const Step*> steps, Totals& totals, jink_error* error) {
  format::Nesting nesting(file.model->steps()->size());
  for (std::uint32_t index = 0; index < steps.size(); ++index) {
    const schema::Step& source = *file.model->steps()->Get(index);
    const format::StepView view(source);
    const kernels::StepSpec& spec = view.spec();
    nesting.reach(index);

    Step& step = *new (room) Step{.kernel = kernels::find_kernel(spec.primitive),
                                  .work = work_per_step,
                                  .times = static_cast<std::uint32_t>(nesting.times()),
                                  .operand_count = static_cast<std::uint32_t>(spec.operands.size())};
    steps[index] = &step;
    room += record_bytes(spec, step.kernel);

    std::uint64_t operations = 0;
    if (step.kernel) {
      if (const char* fault = prepare_kernel(source, *file.model, spec, isa, step)) {
        return format::fail_step(error, *file.model, index, fault);
      }
      operations = std::min(step.kernel->operations(step.prepared()), work_limit);
      step.work += operations;
      for (const kernels::Layout& output : spec.operands.first(static_cast<std::size_t>(spec.outputs)))
        step.work += work_per_written_element * std::min(element_count(output), work_limit);
    } else {
      step.repeat_count = static_cast<std::uint32_t>(spec.parameters[0]);
      step.repeat_length = static_cast<std::uint32_t>(spec.parameters[1]);
      nesting.enter(index + 1 + step.repeat_length, step.repeat_count);
    }

    if (step.work > (work_limit - totals.work) / step.times) {
      return format::fail_limit(error, "the work of one row", std::max(totals.work + step.work, work_limit + 1), "work",
                                work_limit);
    }
    totals.operations += operations * step.times;
    totals.work += step.work * step.times;
  }
  return JINK_OK;
}

}  // namespace jink::plan
