// The part of a batch that treats each row by itself: its lengths, its kept state, its own pieces and its failure.
#include <algorithm>
#include <cstring>
#include <tuple>

#include "engine/platform/status.hpp"
#include "engine/runtime/run/batch.hpp"

namespace jink::runtime {

// The wait is for one message to be written, and only where rows fail on two threads at once.
void Outcome::report(std::size_t row, const jink_error& cause) {
  while (busy.exchange(true, std::memory_order_acquire)) continue;
  if (row < failed_row) {
    failed_row = row;
    std::ignore = fail(&error, cause.status, {"row ", row, ": ", cause.message});
  }
  busy.store(false, std::memory_order_release);
}

void Batch::track_rows(std::byte* memory) {
  const jink_model& model = *request_->model;
  row_room_ = memory;
  tracked_ = reinterpret_cast<Row*>(memory + model.largest_varying_record);
  lengths_ = reinterpret_cast<std::int64_t*>(tracked_ + rows_);
  std::fill_n(tracked_, rows_, Row{});

  const std::size_t count = model.lengths.size();
  for (std::uint32_t row = 0; row < rows_; ++row) std::copy_n(request_->lengths, count, lengths_of(row));
  if (request_->row_lengths) std::copy_n(lengths_, rows_ * count, request_->row_lengths + first_row_ * count);
  if (!request_->kept_rows) take_in_kept_state();
}

// Steps update the output, so it must start as the input.
void Batch::take_in_kept_state() {
  const jink_model& model = *request_->model;
  for (const std::uint32_t output : model.kept_ports) {
    const Place from = places_[plan::first_port_place + model.tensors[output].state_partner];
    const Place to = places_[plan::first_port_place + output];
    for (std::uint32_t row = 0; row < rows_; ++row) {
      const std::byte* source = from.base + row * from.row_stride;
      std::byte* target = to.base + row * to.row_stride;
      if (target != source) std::memmove(target, source, model.ports[output].row_bytes);
    }
  }
}

void Batch::locate_kept_state(std::uint32_t row) {
  const std::span<const std::uint32_t> ports = request_->model->kept_ports;
  std::byte* const* addresses = request_->kept_rows + (first_row_ + row) * ports.size();
  for (std::size_t index = 0; index < ports.size(); ++index) {
    places_[plan::first_port_place + ports[index]] = {addresses[index], 0};
  }
}

format::Sizes Batch::sizes_of(std::uint32_t row) const {
  format::Sizes sizes = request_->sizes;
  sizes.row_lengths = lengths_of(row);
  return sizes;
}

const schema::Step& Batch::source_of(const plan::BoundStep& bound) const {
  return *request_->model->structure->steps()->Get(static_cast<std::uint32_t>(&bound - plan_->steps.data()));
}

// These three point the call at one row's operands, after the check that a load makes of a fixed step. They return
// false if the row has failed it.
bool Batch::aim_at_row(const plan::BoundStep& bound, std::uint32_t row) {
  if (bound.step->shapes != plan::Dependence::computed) return aim_by_reaches(bound, row);
  return aim_by_view(bound, format::StepView(source_of(bound), sizes_of(row)), row);
}

bool Batch::aim_by_reaches(const plan::BoundStep& bound, std::uint32_t row) {
  const plan::Step& current = *bound.step;
  if (current.touches_kept_state && request_->kept_rows) locate_kept_state(row);
  for (std::uint32_t index = 0; index < current.operand_count; ++index) {
    const plan::Operand& operand = current.operands()[index];
    const plan::Reach& reach = current.reaches()[index];
    std::int64_t offset = operand.offset + std::int64_t{walk_.iteration()} * operand.iteration_stride;
    if (reach.offset != format::no_formula) {
      offset += std::min(request_->model->formulas.evaluate(reach.offset, lengths_of(row)), format::max_formula_value);
    }
    const auto misalignment = static_cast<std::int64_t>(kernels::size_of(reach.type) - 1);
    if (offset < reach.lowest || offset > reach.highest || (offset & misalignment) != 0) [[unlikely]] {
      fail_step(row, bound, format::reaches_outside);
      return false;
    }
    const Place place = places_[operand.place];
    call_.data[index] = place.base + (offset + std::int64_t{row} * place.row_stride);
    call_.row_stride[index] = place.row_stride;
  }
  draws_.iteration = walk_.flat_iteration();
  return true;
}

bool Batch::aim_by_view(const plan::BoundStep& bound, const format::StepView& view, std::uint32_t row) {
  const schema::Model& structure = *request_->model->structure;
  const format::Iterations iterations{walk_.iteration(), walk_.iteration()};
  if (const char* fault = view.check_reach(structure, iterations, request_->sizes.port_bytes)) {
    fail_step(row, bound, fault);
    return false;
  }
  plan::Operand operands[kernels::max_operands];
  const std::uint32_t count = bound.step->operand_count;
  for (std::uint32_t index = 0; index < count; ++index) operands[index] = plan::locate(structure, view, index);
  if (bound.step->touches_kept_state && request_->kept_rows) locate_kept_state(row);
  aim({operands, count}, row);
  return true;
}

// Holds a row to the load's limit on work. False if it has failed by that.
bool Batch::charge(std::uint32_t row, std::uint64_t work) {
  jink_error cause;
  tracked_[row].work += work;
  if (request_->model->preparer.check_work(tracked_[row].work, &cause) == JINK_OK) return true;
  fail_row(row, cause);
  return false;
}

void Batch::open_row_piece() {
  if (step().step->shapes == plan::Dependence::computed) return prepare_row_piece();
  piece_.prepared = step().step->prepared();
  piece_.rows = aim_by_reaches(step(), piece_.first_row) ? 1 : 0;
}

void Batch::prepare_row_piece() {
  const plan::BoundStep& bound = step();
  const std::uint32_t row = piece_.first_row;
  const format::StepView view(source_of(bound), sizes_of(row));
  if (view.is_empty()) {
    piece_.work_left = plan::work_per_step;
    piece_.binding = plan::idle_binding();
    return;
  }

  piece_.rows = 0;
  if (!aim_by_view(bound, view, row)) return;
  if (const char* fault = request_->model->preparer.prepare_kernel(*bound.step, view, row_room_, piece_.work_left)) {
    return fail_step(row, bound, fault);
  }
  if (!charge(row, piece_.work_left)) return;
  piece_.prepared = row_room_;
  piece_.binding = bound.step->kernel->bind(row_room_, 1);
  piece_.rows = 1;
}

// The row is active.
void Batch::fail_row(std::uint32_t row, const jink_error& cause) {
  tracked_[row].waits_at = Row::failed;
  --active_;
  if (request_->row_statuses) request_->row_statuses[first_row_ + row] = cause.status;
  request_->outcome->report(first_row_ + row, cause);
}

// A sound cook has a condition for whatever could bring this about.
void Batch::fail_step(std::uint32_t row, const plan::BoundStep& bound, const char* fault) {
  jink_error cause;
  std::ignore = fail(&cause, JINK_ERROR_LENGTH,
                     {"step ", &bound - plan_->steps.data(), " (", format::name_of(source_of(bound)),
                      ") cannot run at these lengths: ", fault});
  fail_row(row, cause);
}

}  // namespace jink::runtime
