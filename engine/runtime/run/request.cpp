// Checking a run's arguments. Each check is a comparison on the common path, and the words come only after a failure.
#include "engine/platform/status.hpp"
#include "engine/runtime/run/executor.hpp"
#include "engine/runtime/run/runner.hpp"

namespace jink::runtime {
namespace {

// With these, no buffer's size can overflow.
constexpr std::uint64_t max_rows = INT32_MAX;
constexpr std::uint64_t max_row_stride = UINT32_MAX;

enum class Misfit : std::uint8_t { none, missing, misaligned, stride, size, shared_state };

std::uint64_t stride_of(const Port& port, const jink_input& buffer, std::size_t rows) {
  if (buffer.row_stride != 0) return buffer.row_stride;
  return port.shared && rows > 1 ? 0 : port.row_bytes;
}

std::uint64_t bytes_needed(const Port& port, const jink_input& buffer, std::size_t rows) {
  return (rows - 1) * stride_of(port, buffer, rows) + port.row_bytes;
}

// Sets `place`, which has no base if the port needs no buffer or has none.
inline Misfit place_buffer(const Port& port, const jink_input& buffer, std::size_t rows, Place& place) {
  place = {};
  if (port.row_bytes == 0) return Misfit::none;
  if (!buffer.data) return Misfit::missing;

  const std::uint64_t stride = stride_of(port, buffer, rows);
  if (((reinterpret_cast<std::uintptr_t>(buffer.data) | stride) & port.misalignment) != 0) return Misfit::misaligned;
  if (stride > max_row_stride || (stride != 0 && stride < port.row_bytes)) return Misfit::stride;
  if (buffer.size < bytes_needed(port, buffer, rows)) return Misfit::size;
  place = {static_cast<std::byte*>(const_cast<void*>(buffer.data)), static_cast<std::ptrdiff_t>(stride)};
  return Misfit::none;
}

jink_status fail_buffer(const jink_model& model, std::size_t index, const jink_input& buffer, std::size_t rows,
                        Misfit misfit, jink_error* error) {
  const Port& port = model.ports[index];
  const jink_tensor_info& tensor = model.tensors[index];
  char what[192] = "has no data";
  if (misfit == Misfit::misaligned) {
    compose(what, {"needs an address and a row stride that are multiples of ", port.misalignment + 1});
  } else if (misfit == Misfit::stride) {
    compose(what, {"has a row stride of ", buffer.row_stride, " bytes, which must be from ", port.row_bytes, " to ",
                   max_row_stride});
  } else if (misfit == Misfit::size) {
    compose(what, {"has ", buffer.size, " bytes, and needs ", bytes_needed(port, buffer, rows), " for ", rows, " x ",
                   tensor.row_elements, " ", jink_type_name(tensor.type)});
  } else if (misfit == Misfit::shared_state) {
    compose(what, {"is state, so each row needs its own: give it a row stride"});
  }
  return fail(error, JINK_ERROR_ARGUMENT,
              {index < model.input_count ? "input '" : "output '", tensor.name, "' ", what});
}

jink_status place_buffers(jink_runner& runner, const jink_run& run, jink_error* error) {
  Request& request = runner.request;
  const jink_model& model = *request.model;
  request.draws_inputs = request.shares_outputs = false;

  for (std::size_t port = 0; port < run.input_count; ++port) {
    const Misfit misfit = place_buffer(model.ports[port], run.inputs[port], run.rows, runner.buffers[port]);
    if (misfit == Misfit::none) [[likely]]
      continue;
    if (misfit != Misfit::missing || !model.ports[port].noise) {
      return fail_buffer(model, port, run.inputs[port], run.rows, misfit, error);
    }
    request.draws_inputs = true;
  }

  for (std::size_t output = 0, port = run.input_count; output < run.output_count; ++output, ++port) {
    const jink_input buffer{run.outputs[output].data, run.outputs[output].size, run.outputs[output].row_stride};
    Place& place = runner.buffers[port];
    Misfit misfit = place_buffer(model.ports[port], buffer, run.rows, place);
    if (place.base && place.row_stride == 0) [[unlikely]] {
      request.shares_outputs = true;
      if (model.tensors[port].state_partner != JINK_NONE) misfit = Misfit::shared_state;
    }
    if (misfit > Misfit::missing) return fail_buffer(model, port, buffer, run.rows, misfit, error);
  }
  return JINK_OK;
}

}  // namespace

jink_status check_idle(const jink_runner* runner, jink_error* error) {
  if (!runner) return fail_null(error, "runner");
  if (runner->phase == Phase::idle) [[likely]]
    return JINK_OK;
  return fail(error, JINK_ERROR_ORDER,
              {runner->phase == Phase::running ? "the runner is in the middle of a run"
                                               : "the runner has a run that has not ended: resume or cancel it"});
}

jink_status begin(jink_runner& runner, const jink_run& run, jink_error* error) {
  if (const jink_status status = check_idle(&runner, error)) return status;
  Request& request = runner.request;
  const jink_model& model = *request.model;
  if (const jink_status status = check_reserved(run.reserved, "jink_run", error)) return status;
  if (run.input_count != model.input_count || run.output_count != model.ports.size() - model.input_count) {
    return fail(error, JINK_ERROR_ARGUMENT,
                {"the model has ", model.input_count, " inputs and ", model.info.output_count, " outputs, and the run ",
                 run.input_count, " and ", run.output_count});
  }
  if (!run.inputs && run.input_count != 0) return fail_null(error, "inputs");
  if (!run.outputs && run.output_count != 0) return fail_null(error, "outputs");
  if (run.rows > max_rows) return fail(error, JINK_ERROR_LIMIT, {"a run has at most ", max_rows, " rows"});
  if (run.rows != 0) {
    if (const jink_status status = place_buffers(runner, run, error)) return status;
  }

  request.rows = run.rows;
  request.draws = {
      .seed = run.seed, .keys = run.keys, .ticks = run.ticks, .tick = runner.runs, .enabled = !run.noise_off};
  request.executor = run.executor;
  request.on_step = run.on_step;
  request.on_step_context = run.on_step_context;
  runner.phase = Phase::begun;
  return JINK_OK;
}

}  // namespace jink::runtime
