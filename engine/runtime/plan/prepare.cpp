#include "engine/runtime/plan/prepare.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "engine/platform/allocator.hpp"

namespace jink::plan {
namespace {

const kernels::Kernel* kernel_of(const schema::Step& source) {
  return kernels::find_kernel(static_cast<kernels::Primitive>(source.primitive()));
}

// A kernel's tables grow with its extents, and shrink where its axes happen to join into one. The file has each extent
// at its maximum, and no stride that varies. Axes that join at that maximum do not at the next number.
std::uint32_t room_for(const schema::Step& source) {
  const kernels::Kernel* kernel = kernel_of(source);
  if (!kernel) return static_cast<std::uint32_t>(round_up(sizeof(format::Control), kernels::prepared_alignment));
  format::StepView view(source, {});
  const auto room = [&] { return view.has_footprints() ? kernel->prepared_bytes(view.spec()) : 0; };
  const std::size_t at_maximum = room();
  return static_cast<std::uint32_t>(view.widen() ? std::max(at_maximum, room()) : at_maximum);
}

Operand* operands_of(Step& step) { return reinterpret_cast<Operand*>(&step + 1); }
void* room_of(Step& step) { return operands_of(step) + step.operand_count; }

void record_operands(Step& step, const schema::Model& model, const format::StepView& view) {
  for (std::uint32_t index = 0; index < step.operand_count; ++index) {
    new (operands_of(step) + index) Operand(locate(model, view, index));
  }
}

// Comes after `record_operands`. False if some operand needs more than a Reach can check.
bool record_reaches(Step& step, const schema::Model& model, const format::StepView& view, const format::Sizes& sizes) {
  auto* reaches = const_cast<Reach*>(step.reaches());
  const auto is_computed = [&](format::Formula formula) {
    return sizes.formulas->dependence(formula) == Dependence::computed;
  };
  for (std::uint32_t index = 0; index < step.operand_count; ++index) {
    const schema::Operand& source = view.source(index);
    const std::optional<format::OffsetRange> range = view.offset_range(index, model, sizes.port_bytes);
    const std::int64_t offset = view.offset(index);
    if (!range || offset < -format::max_formula_value || offset > format::max_formula_value ||
        is_computed(source.iteration_stride_formula()) || !std::in_range<std::int32_t>(view.iteration_stride(index))) {
      return false;
    }
    Operand& operand = operands_of(step)[index];
    const std::int64_t start = operand.offset - offset;  // Of its memory, within its place.
    const bool moves_by_row = is_computed(source.offset_formula());
    if (moves_by_row) operand.offset = start;
    new (reaches + index) Reach{.lowest = start + range->lowest,
                                .highest = start + range->highest,
                                .offset = moves_by_row ? source.offset_formula() : format::no_formula,
                                .type = view.spec().operands[index].type};
  }
  return true;
}

bool touches_kept_state(const schema::Step& source, const schema::Model& model) {
  for (std::uint32_t index = 0; index < format::count(source.operands()); ++index) {
    const schema::Operand& operand = *source.operands()->Get(index);
    if (operand.space() == schema::Space::output && model.outputs()->Get(operand.index())->kept()) return true;
  }
  return false;
}

// For a step whose operands have been checked.
Route route_for_all_rows(const Step& step) { return step.touches_kept_state ? Route::kept : Route::batched; }

// Checking an index costs about as much as writing it.
std::uint64_t control_work(const format::Control& control, const format::StepView& view) {
  const bool checks = control.action == format::Action::check_index && view.has_footprints();
  return work_per_step + (checks ? work_per_written_element * element_count(view.spec().operands[0]) : 0);
}

void add_to(Totals& totals, const Step& step, std::uint64_t times, std::uint64_t limit) {
  if (totals.work > limit) return;
  if (static_cast<double>(step.work) * static_cast<double>(times) > 0x1p60) {
    totals.work = limit + 1;
    return;
  }
  totals.work += step.work * times;
  if (step.is_prepared) totals.operations += std::min(step.kernel->operations(step.prepared()), limit) * times;
}

// `step` is a copy of the front of `loaded`. A step that fails here may never be reached at these lengths, as in a
// branch that no row takes. So it is left to be prepared by row, and then fails the rows that do reach it.
void prepare_for_run(const Preparer& preparer, Step& step, const Step& loaded, const schema::Step& source,
                     const format::Sizes& sizes, std::uint32_t count) {
  const schema::Model& model = *preparer.model;
  const format::StepView view(source, sizes);
  step.is_prepared = false;
  step.work = work_per_step;
  if (step.kernel && (view.is_empty() || count == 0)) {
    step.route = Route::skipped;
    return;
  }

  record_operands(step, model, view);
  bool is_ready = step.has_reaches() ? record_reaches(step, model, view, sizes)
                                     : !view.check_reach(model, {0, count - 1}, sizes.port_bytes);
  if (step.kernel) {
    step.is_prepared = is_ready = is_ready && !preparer.prepare_kernel(step, view, room_of(step), step.work);
    step.route = is_ready && !step.has_reaches() ? route_for_all_rows(step) : Route::by_row;
  } else {
    step.work = control_work(*new (room_of(step)) format::Control(loaded.control()), view);
  }
  if (!is_ready) step.shapes = Dependence::computed;
}

}  // namespace

std::uint64_t element_count(const kernels::Layout& layout) {
  std::uint64_t count = 1;
  for (const kernels::Axis& axis : layout.axes) count *= static_cast<std::uint64_t>(axis.extent);
  return count;
}

Operand locate(const schema::Model& model, const format::StepView& view, std::uint32_t index) {
  const schema::Operand& operand = view.source(index);
  Operand located{view.offset(index), static_cast<std::int32_t>(view.iteration_stride(index)), arena_place};
  switch (operand.space()) {
    case schema::Space::arena: break;
    case schema::Space::weights:
      located.place = weights_place;
      located.offset = static_cast<std::int64_t>(static_cast<std::uint64_t>(located.offset) +
                                                 model.blobs()->Get(operand.index())->offset());
      break;
    case schema::Space::input: located.place = first_port_place + operand.index(); break;
    case schema::Space::output: located.place = first_port_place + model.inputs()->size() + operand.index(); break;
  }
  return located;
}

std::uint64_t records_bytes(const schema::Model& model) {
  std::uint64_t bytes = 0;
  for (const schema::Step* source : *model.steps()) {
    const bool may_have_reaches = format::is_control(*source) || format::count(model.lengths()) != 0;
    const std::size_t operand_bytes = sizeof(Operand) + (may_have_reaches ? sizeof(Reach) : 0);
    bytes += sizeof(Step) + format::count(source->operands()) * operand_bytes + room_for(*source);
  }
  return bytes;
}

const char* Preparer::prepare_kernel(const Step& step, const format::StepView& view, void* room,
                                     std::uint64_t& work) const {
  const kernels::StepSpec& spec = view.spec();
  if (step.kernel->prepared_bytes(spec) > step.room) return "it outgrows the room that its longest lengths need";
  if (const char* fault = step.kernel->prepare(spec, *isa, room)) return fault;
  work = work_per_step + std::min(step.kernel->operations(room), work_limit);
  for (const kernels::Layout& output : spec.operands.first(static_cast<std::size_t>(spec.outputs))) {
    work += work_per_written_element * std::min(element_count(output), work_limit);
  }
  return nullptr;
}

jink_status Preparer::check_work(std::uint64_t work, jink_error* error) const {
  return work <= work_limit ? JINK_OK : format::fail_limit(error, "the work of one row", work, "work", work_limit);
}

jink_status Preparer::load(const format::Sizes& longest, std::byte* records, std::span<ListedStep> steps,
                           Totals& totals, jink_error* error) const {
  format::Nesting nesting(model->steps()->size());
  for (std::uint32_t index = 0; index < steps.size(); ++index) {
    const schema::Step& source = *model->steps()->Get(index);
    const format::StepView view(source, longest);
    nesting.reach(index);

    const format::StepDependence dependence = format::dependence_of(source, *model, nesting);
    Step& step = *new (records) Step{.kernel = kernel_of(source),
                                     .work = work_per_step,
                                     .room = room_for(source),
                                     .operand_count = static_cast<std::uint8_t>(view.spec().operands.size()),
                                     .route = Route::by_row,
                                     .shapes = dependence.shapes,
                                     .addresses = dependence.addresses,
                                     .touches_kept_state = touches_kept_state(source, *model),
                                     .is_prepared = false};
    records += step.record_bytes();
    steps[index] = {&step, static_cast<std::uint32_t>(nesting.times())};
    record_operands(step, *model, view);

    if (!step.kernel) {
      const format::Control& control = *new (room_of(step)) format::Control(format::control_of(source));
      step.route = Route::control;
      step.work = control_work(control, view);
      if (step.addresses == Dependence::fixed && !record_reaches(step, *model, view, longest)) {
        step.shapes = Dependence::computed;
      }
      if (control.is_region()) nesting.enter(index, control, *longest.formulas);
    } else {
      // Lengths that must agree may not be able to all be at their maximum.
      const char* fault =
          view.has_footprints() ? prepare_kernel(step, view, room_of(step), step.work) : "its shapes are invalid";
      if (fault && step.shapes == Dependence::fixed) return format::fail_step(error, *model, index, fault);
      step.is_prepared = !fault;
      if (step.addresses == Dependence::fixed) step.route = route_for_all_rows(step);
    }
    add_to(totals, step, steps[index].times, work_limit);
  }
  return check_work(totals.work, error);
}

Totals Preparer::follow(std::span<const ListedStep> loaded, const format::Sizes& sizes, std::byte* records,
                        std::span<ListedStep> steps) const {
  Totals totals;
  format::Nesting nesting(model->steps()->size());
  for (std::uint32_t index = 0; index < loaded.size(); ++index) {
    nesting.reach(index);
    const Step* step = loaded[index].step;
    if (step->follows_lengths()) {
      Step& own = *new (records) Step(*step);
      prepare_for_run(*this, own, *step, *model->steps()->Get(index), sizes, nesting.count());
      step = &own;
      if (!steps.empty()) records += own.record_bytes();
    }
    if (!steps.empty()) steps[index] = {step, static_cast<std::uint32_t>(nesting.times())};
    add_to(totals, *step, nesting.times(), work_limit);
    if (!step->kernel && step->control().is_region()) nesting.enter(index, step->control(), *sizes.formulas, sizes);
  }
  return totals;
}

}  // namespace jink::plan
