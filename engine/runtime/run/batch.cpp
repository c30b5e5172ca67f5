#include "engine/runtime/run/batch.hpp"

#include <cstring>
#include <utility>

#include "engine/runtime/run/executor.hpp"

namespace jink::runtime {
namespace {

using plan::Route;

std::size_t table_bytes(const jink_model& model) {
  return static_cast<std::size_t>(
      round_up((plan::first_port_place + model.ports.size()) * sizeof(Place), JINK_ALIGNMENT));
}

std::ptrdiff_t signed_size(std::size_t size) { return static_cast<std::ptrdiff_t>(size); }

}  // namespace

std::uint64_t workspace_bytes(const jink_model& model, std::uint32_t rows) {
  const std::uint64_t plain =
      table_bytes(model) + std::uint64_t{rows} * (model.catalog.row_arena_bytes + model.spare_row_bytes);
  if (!model.tracks_rows) return plain;
  const std::uint64_t per_row = sizeof(Batch::Row) + model.lengths.size() * sizeof(std::int64_t);
  return plain + round_up(model.largest_varying_record + rows * per_row, JINK_ALIGNMENT);
}

std::byte* spare_rows(const jink_model& model, std::uint32_t rows, std::byte* workspace) {
  return workspace + table_bytes(model) + rows * model.catalog.row_arena_bytes;
}

void Batch::open(const Request& request, plan::Choice choice, std::size_t first_row, std::byte* workspace) {
  const jink_model& model = *request.model;
  request_ = &request;
  plan_ = choice.plan;
  first_row_ = first_row;
  rows_ = active_ = choice.rows;
  piece_.first_row = piece_.rows = 0;
  walk_.start(*choice.plan);

  draws_ = request.draws;
  select_rows(0, rows_);
  call_.draws = &draws_;
  call_.backwards = request.draws.tick % 2 != 0;
  call_.weights_end = model.weights.data() + model.weights.size();

  places_ = reinterpret_cast<Place*>(workspace);
  places_[plan::weights_place] = {const_cast<std::byte*>(model.weights.data()), 0};
  places_[plan::arena_place] = {workspace + table_bytes(model), signed_size(model.catalog.row_arena_bytes)};
  std::byte* spare = spare_rows(model, rows_, workspace);
  for (std::size_t port = 0; port < model.ports.size(); ++port) {
    const Place buffer = request.buffers ? request.buffers[port] : Place{};
    const bool direct = buffer.base && (buffer.row_stride != 0 || port < model.input_count);
    places_[plan::first_port_place + port] =
        direct ? Place{buffer.base + signed_size(first_row) * buffer.row_stride, buffer.row_stride}
               : Place{spare + model.ports[port].spare_offset, signed_size(model.spare_row_bytes)};
  }
  if (request.draws_inputs) draw_inputs();
  if (model.tracks_rows && request.buffers) track_rows(spare + rows_ * model.spare_row_bytes);
}

void Batch::draw_inputs() {
  const jink_model& model = *request_->model;
  for (std::size_t input = 0; input < model.input_count; ++input) {
    const Port& port = model.ports[input];
    if (!port.noise || request_->buffers[input].base) continue;
    const Place place = places_[plan::first_port_place + input];
    kernels::draw(*model.isa, port.distribution, port.noise_ordinal, draws_,
                  {.first_row = 0,
                   .rows = rows_,
                   .values = reinterpret_cast<float*>(place.base),
                   .row_stride = place.row_stride / signed_size(sizeof(float)),
                   .count = request_->port_bytes(input) / sizeof(float)});
  }
}

// Makes these the rows of the call, as far as its draws go.
void Batch::select_rows(std::uint32_t first, std::uint32_t count) {
  const kernels::Draws& all = request_->draws;
  const std::size_t row = first_row_ + first;
  draws_.first_key = row;
  if (all.keys) draws_.keys = all.keys + row;
  if (all.ticks) draws_.ticks = all.ticks + row;
  call_.rows = count;
}

// Points the call at the operands.
void Batch::aim(std::span<const plan::Operand> operands, std::uint32_t first_row) {
  const Place* places = places_;
  const std::int64_t iteration = walk_.iteration();
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const plan::Operand operand = operands[index];
    const Place place = places[operand.place];
    const std::int64_t offset = operand.offset + iteration * operand.iteration_stride;
    call_.data[index] = place.base + (offset + std::int64_t{first_row} * place.row_stride);
    call_.row_stride[index] = place.row_stride;
  }
  draws_.iteration = walk_.flat_iteration();
}

// The path of nearly all steps: whole, for all the rows, on this thread.
inline void Batch::run_plain_steps() {
  for (; !done() && step().step->route == Route::batched && active_ == rows_; walk_.advance(*this)) {
    const plan::BoundStep& bound = step();
    aim(bound.step->operands(), 0);
    bound.binding.run(bound.step->prepared(), bound.binding.variant, call_, 0, bound.binding.units);
  }
}

void Batch::finish(linalg::FloatMode& mode) {
  const jink_executor* executor = request_->executor;
  const bool plain = !request_->on_step && !(executor && plan_->largest_step_cycles >= executor->spread_cycles);
  while (!done()) {
    if (plain && piece_.rows == 0 && piece_.first_row == 0) run_plain_steps();
    if (!done() && find_piece()) run_units(units_left(), mode);
  }
  if (request_->shares_outputs && end_row() == request_->rows) deliver_shared_outputs();
}

bool Batch::find_piece() {
  while (piece_.rows == 0 && !done()) {
    while (piece_.first_row < rows_ && !is_active(piece_.first_row)) ++piece_.first_row;
    piece_.first_row < rows_ ? open_piece() : end_step();
  }
  return piece_.rows != 0;
}

// From `piece_.first_row`, which is active. It opens none if that row fails instead.
void Batch::open_piece() {
  const plan::BoundStep& bound = step();
  const plan::Step& current = *bound.step;
  piece_ = {.first_row = piece_.first_row, .rows = 1, .work_left = current.work, .binding = bound.binding};
  if (current.route == Route::by_row) return open_row_piece();
  if (current.route == Route::control || current.route == Route::skipped) {
    piece_.rows = rows_ - piece_.first_row;
    piece_.work_left *= active_;
    return;
  }

  if (current.route == Route::kept && request_->kept_rows) {
    locate_kept_state(piece_.first_row);
  } else {
    while (piece_.first_row + piece_.rows < rows_ && is_active(piece_.first_row + piece_.rows)) ++piece_.rows;
  }
  piece_.work_left *= piece_.rows;
  piece_.prepared = current.prepared();
  aim(current.operands(), piece_.first_row);
}

std::uint64_t Batch::run_units(std::uint32_t count, linalg::FloatMode& mode) {
  const bool ends = count == units_left();
  const std::uint64_t work = ends ? piece_.work_left : std::min(count * unit_work(), piece_.work_left - 1);
  if (piece_.prepared) {
    select_rows(piece_.first_row, piece_.rows);
    if (piece_.next_unit == 0) notify(false, mode);
    spread_units(count, mode);
    if (ends) notify(true, mode);
    select_rows(0, rows_);
  } else if (step().step->route == Route::control) {
    run_control();
  }
  piece_.next_unit += count;
  piece_.work_left -= work;
  if (!ends) return work;

  piece_.first_row += std::exchange(piece_.rows, 0);
  if (piece_.first_row == rows_) end_step();
  return work;
}

void Batch::end_step() {
  piece_.first_row = 0;
  const plan::Step& current = *step().step;
  !current.kernel&& current.control().is_region() ? walk_.enter(*this) : walk_.advance(*this);
}

void Batch::rehearse_step(std::uint32_t count) {
  const plan::BoundStep& bound = step();
  if (bound.step->route == Route::batched) {
    aim(bound.step->operands(), 0);
    bound.binding.run(bound.step->prepared(), bound.binding.variant, call_, 0, count);
  }
  walk_.skip();
}

void Batch::spread_units(std::uint32_t count, linalg::FloatMode& mode) {
  const kernels::Binding& binding = piece_.binding;
  const float cycles = binding.cycles * static_cast<float>(count) / static_cast<float>(binding.units);
  jink_executor* executor = request_->executor;
  if (!executor || count < 2 || cycles < executor->spread_cycles) {
    return binding.run(piece_.prepared, binding.variant, call_, piece_.next_unit, piece_.next_unit + count);
  }

  const auto run = [](void* context, std::uint32_t begin, std::uint32_t end, std::byte*) {
    const Batch& batch = *static_cast<const Batch*>(context);
    const Piece& piece = batch.piece_;
    const linalg::FloatMode helper_mode;
    piece.binding.run(piece.prepared, piece.binding.variant, batch.call_, piece.next_unit + begin,
                      piece.next_unit + end);
  };
  mode.outside([&] { executor->spread(*executor, {.run = run, .context = this, .count = count, .cycles = cycles}); });
}

void Batch::notify(bool done, linalg::FloatMode& mode) const {
  if (!request_->on_step) return;
  const jink_step_event front{.step = step_index(),
                              .done = done,
                              .plan_rows = step().step->route == Route::by_row ? 1 : plan_->rows,
                              .first_row = first_row_ + piece_.first_row,
                              .rows = piece_.rows,
                              .iteration = walk_.flat_iteration(),
                              .operations = step().step->kernel->operations(piece_.prepared)};
  const format::Sizes sizes = request_->model->tracks_rows ? sizes_of(piece_.first_row) : format::Sizes{};
  const StepEvent event{front, &source_of(step()), sizes, &call_};
  mode.outside([&] { request_->on_step(request_->on_step_context, &event); });
}

// From the run's last row, which is the same row under every strategy.
void Batch::deliver_shared_outputs() const {
  const jink_model& model = *request_->model;
  for (std::size_t port = model.input_count; port < model.ports.size(); ++port) {
    const Place buffer = request_->buffers[port];
    if (!buffer.base || buffer.row_stride != 0) continue;
    const Place place = places_[plan::first_port_place + port];
    std::memcpy(buffer.base, place.base + (rows_ - 1) * place.row_stride, request_->port_bytes(port));
  }
}

}  // namespace jink::runtime
