#include "engine/runtime/run/batch.hpp"

#include <cstring>
#include <new>

#include "engine/runtime/run/executor.hpp"

namespace jink::runtime {
namespace {

std::size_t table_bytes(const jink_model& model) {
  return static_cast<std::size_t>(
      round_up((plan::first_port_place + model.ports.size()) * sizeof(Place), JINK_ALIGNMENT));
}

std::ptrdiff_t signed_size(std::size_t size) { return static_cast<std::ptrdiff_t>(size); }

}  // namespace

std::uint64_t workspace_bytes(const jink_model& model, std::uint32_t rows) {
  return table_bytes(model) + std::uint64_t{rows} * (model.catalog.row_arena_bytes + model.spare_row_bytes);
}

std::byte* spare_rows(const jink_model& model, std::uint32_t rows, std::byte* workspace) {
  return workspace + table_bytes(model) + rows * model.catalog.row_arena_bytes;
}

void Batch::open(const Request& request, plan::Choice choice, std::size_t first_row, std::byte* workspace) {
  const jink_model& model = *request.model;
  request_ = &request;
  plan_ = choice.plan;
  first_row_ = first_row;
  unit_ = 0;
  walk_.start(*choice.plan);

  draws_ = request.draws;
  draws_.first_key = first_row;
  if (draws_.keys) draws_.keys += first_row;
  if (draws_.ticks) draws_.ticks += first_row;
  call_.rows = choice.rows;
  call_.draws = &draws_;
  call_.weights_end = model.weights.data() + model.weights.size();

  places_ = reinterpret_cast<Place*>(workspace);
  places_[plan::weights_place] = {const_cast<std::byte*>(model.weights.data()), 0};
  places_[plan::arena_place] = {workspace + table_bytes(model), signed_size(model.catalog.row_arena_bytes)};
  std::byte* spare = spare_rows(model, choice.rows, workspace);
  for (std::size_t port = 0; port < model.ports.size(); ++port) {
    const Place buffer = request.buffers ? request.buffers[port] : Place{};
    const bool direct = buffer.base && (buffer.row_stride != 0 || port < model.input_count);
    places_[plan::first_port_place + port] =
        direct ? Place{buffer.base + signed_size(first_row) * buffer.row_stride, buffer.row_stride}
               : Place{spare + model.ports[port].spare_offset, signed_size(model.spare_row_bytes)};
  }
  if (request.draws_inputs) draw_inputs();
}

void Batch::draw_inputs() {
  const jink_model& model = *request_->model;
  for (std::size_t input = 0; input < model.input_count; ++input) {
    const Port& port = model.ports[input];
    if (!port.noise || request_->buffers[input].base) continue;
    const Place place = places_[plan::first_port_place + input];
    for (std::uint32_t row = 0; row < call_.rows; ++row) {
      const std::span out(reinterpret_cast<float*>(place.base + row * place.row_stride),
                          port.row_bytes / sizeof(float));
      kernels::draw(*model.isa, port.distribution, port.noise_ordinal, draws_, row, out);
    }
  }
}

// Points the call at the current step's operands.
inline void Batch::aim() {
  const std::span<const plan::Operand> operands = step().step->operands();
  const Place* places = places_;
  const std::int64_t iteration = walk_.iteration();
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const plan::Operand operand = operands[index];
    const Place place = places[operand.place];
    call_.data[index] = place.base + (operand.offset + iteration * operand.iteration_stride);
    call_.row_stride[index] = place.row_stride;
  }
  draws_.iteration = walk_.flat_iteration();
}

void Batch::finish(linalg::FloatMode& mode) {
  const jink_executor* executor = request_->executor;
  const bool plain =
      unit_ == 0 && !request_->on_step && !(executor && plan_->largest_step_cycles >= executor->spread_cycles);
  if (plain) [[likely]] {
    for (; !done(); walk_.advance()) {
      const plan::BoundStep& bound = step();
      aim();
      bound.binding.run(bound.step->prepared(), bound.binding.variant, call_, 0, bound.binding.units);
    }
  }
  while (!done()) run_units(units_left(), mode);
  if (request_->shares_outputs && end_row() == request_->rows) deliver_shared_outputs();
}

void Batch::run_units(std::uint32_t count, linalg::FloatMode& mode) {
  if (unit_ == 0) {
    aim();
    notify(false, mode);
  }
  spread_units(count, mode);
  unit_ += count;
  if (units_left() == 0) {
    notify(true, mode);
    unit_ = 0;
    walk_.advance();
  }
}

void Batch::rehearse_step(std::uint32_t count) {
  aim();
  step().binding.run(step().step->prepared(), step().binding.variant, call_, 0, count);
  walk_.skip();
}

void Batch::spread_units(std::uint32_t count, linalg::FloatMode& mode) {
  const plan::BoundStep& bound = step();
  const float cycles = bound.binding.cycles * static_cast<float>(count) / static_cast<float>(bound.binding.units);
  jink_executor* executor = request_->executor;
  if (!executor || count < 2 || cycles < executor->spread_cycles) {
    return bound.binding.run(bound.step->prepared(), bound.binding.variant, call_, unit_, unit_ + count);
  }

  const auto run = [](void* context, std::uint32_t begin, std::uint32_t end, std::byte*) {
    const Batch& batch = *static_cast<const Batch*>(context);
    const plan::BoundStep& current = batch.step();
    const linalg::FloatMode helper_mode;
    current.binding.run(current.step->prepared(), current.binding.variant, batch.call_, batch.unit_ + begin,
                        batch.unit_ + end);
  };
  mode.outside([&] { executor->spread(*executor, {.run = run, .context = this, .count = count, .cycles = cycles}); });
}

void Batch::notify(bool done, linalg::FloatMode& mode) const {
  if (!request_->on_step || !step().step->kernel) return;
  const jink_step_event front{.step = step_index(),
                              .done = done,
                              .plan_rows = plan_->rows,
                              .first_row = first_row_,
                              .rows = call_.rows,
                              .iteration = walk_.flat_iteration()};
  const StepEvent event{front, request_->model, &call_};
  mode.outside([&] { request_->on_step(request_->on_step_context, &event); });
}

// From the run's last row, which is the same row under every strategy.
void Batch::deliver_shared_outputs() const {
  const jink_model& model = *request_->model;
  for (std::size_t port = model.input_count; port < model.ports.size(); ++port) {
    const Place buffer = request_->buffers[port];
    if (!buffer.base || buffer.row_stride != 0) continue;
    const Place place = places_[plan::first_port_place + port];
    std::memcpy(buffer.base, place.base + (call_.rows - 1) * place.row_stride, model.ports[port].row_bytes);
  }
}

}  // namespace jink::runtime
