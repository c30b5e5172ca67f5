#include "engine/format/steps.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/platform/status.hpp"

namespace jink::format {
namespace {

using schema::Space;

static_assert(sizeof(schema::Axis) == sizeof(kernels::Axis) && alignof(schema::Axis) == alignof(kernels::Axis));

constexpr const char* invalid_layout = "an operand has an invalid type or shape";
constexpr const char* misaligned = "an operand is misaligned";

// The input or output that an operand lies in, or null.
const schema::Tensor* port_of(const schema::Operand& operand, const schema::Model& model) {
  if (operand.space() != Space::input && operand.space() != Space::output) return nullptr;
  const auto* tensors = operand.space() == Space::input ? model.inputs() : model.outputs();
  return operand.index() < tensors->size() ? tensors->Get(operand.index()) : nullptr;
}

// The size of the memory behind an operand.
std::uint64_t memory_bytes(const schema::Operand& operand, const schema::Model& model, const std::size_t* port_bytes) {
  if (operand.space() == Space::arena) return model.arena_bytes();
  if (operand.space() == Space::weights) return model.blobs()->Get(operand.index())->bytes();
  if (!port_bytes) return row_bytes(*port_of(operand, model));
  return port_bytes[(operand.space() == Space::output ? model.inputs()->size() : 0) + operand.index()];
}

// All that can be checked without an operand's numbers. Returns null, or what is wrong.
const char* check_form(const schema::Operand& operand, const schema::Model& model, bool written) {
  const Space space = operand.space();
  const schema::Tensor* port = port_of(operand, model);
  if (!port && space != Space::arena && (space != Space::weights || operand.index() >= model.blobs()->size())) {
    return "an operand names memory that does not exist";
  }
  if (written && space != Space::arena && space != Space::output) return "it writes to the weights or to an input";
  if (space == Space::input && port->kept()) return "it reads kept state from the input";

  const auto axis_formulas = elements(operand.axis_formulas());
  if (operand.type() >= kernels::type_count || count(operand.axes()) > kernels::max_axes ||
      (!axis_formulas.empty() && axis_formulas.size() != count(operand.axes()))) {
    return invalid_layout;
  }
  const auto size_of = [](std::uint8_t type) { return kernels::size_of(static_cast<kernels::Type>(type)); };
  if (port && size_of(operand.type()) > size_of(port->type())) return misaligned;

  Formula highest = std::max(operand.offset_formula(), operand.iteration_stride_formula());
  for (const schema::AxisFormulas& axis : axis_formulas) highest = std::max({highest, axis.extent(), axis.stride()});
  return Formulas(model).has(highest) ? nullptr : "an operand names a formula that does not exist";
}

const char* check_forms(const schema::Step& step, const schema::Model& model) {
  const std::uint32_t operands = count(step.operands());
  if (operands > kernels::max_operands || (!is_control(step) && (step.outputs() < 1 || step.outputs() > operands))) {
    return "it has a wrong number of operands";
  }
  for (std::uint32_t index = 0; index < operands; ++index) {
    if (const char* fault = check_form(*step.operands()->Get(index), model, index < step.outputs())) return fault;
  }
  return nullptr;
}

// Returns null, or what is wrong. It enters the step's region, if there is one.
const char* check_step(std::uint32_t index, const schema::Model& model, Nesting& nesting) {
  const schema::Step& step = *model.steps()->Get(index);
  if (const char* fault = check_forms(step, model)) return fault;
  if (!is_control(step)) {
    if (dependence_of(step, model, nesting).addresses != Dependence::fixed) return nullptr;
    return StepView(step, {}).check_reach(model, {0, nesting.count() - 1});
  }

  if (const char* fault = check_control(step, model)) return fault;
  const Control control = control_of(step);
  if (!control.is_region()) return nullptr;
  if (index + 1 + control.steps > nesting.end()) return "a region outlasts the steps around it";
  if (control.steps == 0 && !control.is_plain_repeat) return "a region is empty";
  if (nesting.depth() == max_nesting) return "regions are nested too deeply";
  nesting.enter(index, control, Formulas(model));
  return nullptr;
}

}  // namespace

StepView::StepView(const schema::Step& step, const Sizes& sizes) {
  const std::uint32_t operands = count(step.operands());
  for (std::uint32_t index = 0; index < operands; ++index) {
    const schema::Operand& operand = *(sources_[index] = step.operands()->Get(index));
    const auto written = elements(operand.axes());
    const auto formulas = elements(operand.axis_formulas());
    for (std::size_t axis = 0; axis < formulas.size(); ++axis) {
      const std::int64_t extent = sizes(formulas[axis].extent(), written[axis].extent());
      const std::int64_t stride = sizes(formulas[axis].stride(), written[axis].stride());
      const bool fits = std::in_range<std::int32_t>(extent) && std::in_range<std::int32_t>(stride);
      axes_[index][axis] = {fits ? static_cast<std::int32_t>(extent) : -1, static_cast<std::int32_t>(stride)};
      is_empty_ |= extent == 0;
    }
    const auto* axes = formulas.empty() ? reinterpret_cast<const kernels::Axis*>(written.data()) : axes_[index];
    layouts_[index] = {static_cast<kernels::Type>(operand.type()), {axes, written.size()}};
    offsets_[index] = sizes(operand.offset_formula(), operand.offset());
    iteration_strides_[index] = sizes(operand.iteration_stride_formula(), operand.iteration_stride());
  }
  spec_ = {static_cast<kernels::Primitive>(step.primitive()), step.outputs(), std::span(layouts_, operands),
           elements(step.parameters())};
}

bool StepView::has_footprints() const {
  return std::ranges::all_of(spec_.operands, [](const auto& layout) { return kernels::footprint(layout).has_value(); });
}

std::optional<OffsetRange> StepView::offset_range(std::size_t operand, const schema::Model& model,
                                                  const std::size_t* port_bytes) const {
  const std::optional<kernels::Footprint> footprint = kernels::footprint(layouts_[operand]);
  if (!footprint) return {};
  const auto size = static_cast<std::int64_t>(memory_bytes(*sources_[operand], model, port_bytes));
  return OffsetRange{-footprint->begin, size - footprint->end};
}

// Each term is bounded before it joins a sum, so nothing overflows.
const char* StepView::check_reach(const schema::Model& model, Iterations iterations,
                                  const std::size_t* port_bytes) const {
  for (std::uint32_t index = 0; index < spec_.operands.size(); ++index) {
    const std::optional<OffsetRange> range = offset_range(index, model, port_bytes);
    if (!range) return invalid_layout;

    const auto element = static_cast<std::int64_t>(kernels::size_of(layouts_[index].type));
    const std::int64_t offset = offsets_[index], stride = iteration_strides_[index];
    if (((offset | stride) & (element - 1)) != 0) return misaligned;
    if (offset < 0 || offset > max_formula_value || !std::in_range<std::int32_t>(stride)) return reaches_outside;

    const std::int64_t first = offset + stride * iterations.first, last = offset + stride * iterations.last;
    if (std::min(first, last) < range->lowest || std::max(first, last) > range->highest) return reaches_outside;
  }
  return nullptr;
}

bool StepView::widen() {
  bool widened = false;
  for (std::uint32_t index = 0; index < spec_.operands.size(); ++index) {
    const auto formulas = elements(sources_[index]->axis_formulas());
    for (std::size_t axis = 0; axis < formulas.size(); ++axis) {
      std::int32_t& extent = axes_[index][axis].extent;
      if (formulas[axis].extent() == no_formula || extent == INT32_MAX) continue;
      ++extent;
      widened = true;
    }
  }
  return widened;
}

StepDependence dependence_of(const schema::Step& step, const schema::Model& model, const Nesting& nesting) {
  const Formulas formulas(model);
  Dependence shapes = Dependence::fixed, addresses = Dependence::fixed;
  if (formulas.size() == 0) return {shapes, addresses};

  bool moves = false;
  for (std::uint32_t index = 0; index < count(step.operands()); ++index) {
    const schema::Operand& operand = *step.operands()->Get(index);
    // A formula is worked out only in a run, even if it is a constant.
    const auto join = [&](Dependence& most, Formula formula) {
      if (formula != no_formula) most = std::max({most, Dependence::given, formulas.dependence(formula)});
    };
    for (const schema::AxisFormulas& axis : elements(operand.axis_formulas())) {
      join(shapes, axis.extent());
      join(shapes, axis.stride());
    }
    join(addresses, operand.offset_formula());
    join(addresses, operand.iteration_stride_formula());
    moves |= operand.iteration_stride() != 0 || operand.iteration_stride_formula() != no_formula;

    // The room in the caller's buffer varies too.
    const schema::Tensor* port = port_of(operand, model);
    if (port && count(port->formulas()) != 0) addresses = std::max(addresses, Dependence::given);
  }
  addresses = std::max(addresses, shapes);

  // The count matters unless the operands fit however many passes there are.
  if (moves && nesting.count_dependence() > addresses &&
      (addresses != Dependence::fixed || StepView(step, {}).check_reach(model, {0, nesting.count() - 1}))) {
    addresses = nesting.count_dependence();
  }
  return {shapes, addresses};
}

jink_status fail_step(jink_error* error, const schema::Model& model, std::uint32_t index, const char* what) {
  return fail(error, JINK_ERROR_FORMAT,
              {"the cooked file is damaged: step ", index, " (", name_of(*model.steps()->Get(index)), "): ", what});
}

jink_status check_steps(const File& file, const jink_load_limits& limits, jink_error* error) {
  const schema::Model& model = *file.model;
  const std::uint32_t steps = count(model.steps());
  if (steps > limits.steps) return fail_limit(error, "the number of steps", steps, "steps", limits.steps);

  Nesting nesting(steps);
  std::uint64_t parameters = 0;
  for (std::uint32_t index = 0; index < steps; ++index) {
    const schema::Step& step = *model.steps()->Get(index);
    if (!is_control(step) && !kernels::find_kernel(static_cast<kernels::Primitive>(step.primitive()))) {
      return fail(error, JINK_ERROR_VERSION,
                  {"step ", index, " uses primitive ", step.primitive(), ", from a newer Jink than this one"});
    }

    nesting.reach(index);
    if (const char* fault = check_step(index, model, nesting)) return fail_step(error, model, index, fault);
    if (nesting.times() > limits.repeat_count) {
      return fail_limit(error, "a repeat count", nesting.times(), "repeat_count", limits.repeat_count);
    }

    // Steps that shared one long vector would make the load quadratic.
    parameters += count(step.parameters());
    if (parameters > file.header.weights_offset) return fail_step(error, model, index, "too many parameters");
  }
  return JINK_OK;
}

}  // namespace jink::format
