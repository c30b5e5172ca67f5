// Checking a run's arguments. Each check is a comparison on the common path, and the words come only after a failure.
#include <algorithm>

#include "engine/platform/status.hpp"
#include "engine/runtime/run/executor.hpp"
#include "engine/runtime/run/runner.hpp"

namespace jink::runtime {
namespace {

// With these, no buffer's size can overflow.
constexpr std::uint64_t max_rows = INT32_MAX;
constexpr std::uint64_t max_row_stride = UINT32_MAX;

enum class Misfit : std::uint8_t { none, missing, misaligned, stride, size, shared_state };

// A buffer, and what the run asks of it.
struct Fit {
  const Port& port;
  jink_input buffer;
  std::size_t rows;
  std::size_t row_bytes;

  std::uint64_t stride() const {
    if (buffer.row_stride != 0) return buffer.row_stride;
    return port.shared && rows > 1 ? 0 : row_bytes;
  }
  std::uint64_t bytes_needed() const { return (rows - 1) * stride() + row_bytes; }
};

// Sets `place`, which has no base if the port needs no buffer or has none.
inline Misfit place_buffer(const Fit& fit, Place& place) {
  place = {};
  if (fit.row_bytes == 0) return Misfit::none;
  if (!fit.buffer.data) return Misfit::missing;

  const std::uint64_t stride = fit.stride();
  const auto address = reinterpret_cast<std::uintptr_t>(fit.buffer.data);
  if (((address | stride) & fit.port.misalignment) != 0) return Misfit::misaligned;
  if (stride > max_row_stride || (stride != 0 && stride < fit.row_bytes)) return Misfit::stride;
  if (fit.buffer.size < fit.bytes_needed()) return Misfit::size;
  place = {static_cast<std::byte*>(const_cast<void*>(fit.buffer.data)), static_cast<std::ptrdiff_t>(stride)};
  return Misfit::none;
}

jink_status fail_buffer(const jink_model& model, std::size_t index, const Fit& fit, Misfit misfit, jink_error* error) {
  const jink_tensor_info& tensor = model.tensors[index];
  char what[192] = "has no data";
  if (misfit == Misfit::misaligned) {
    compose(what, {"needs an address and a row stride that are multiples of ", fit.port.misalignment + 1});
  } else if (misfit == Misfit::stride) {
    compose(what, {"has a row stride of ", fit.buffer.row_stride, " bytes, which must be from ", fit.row_bytes, " to ",
                   max_row_stride});
  } else if (misfit == Misfit::size) {
    compose(what, {"has ", fit.buffer.size, " bytes, and needs ", fit.bytes_needed(), " for ", fit.rows, " x ",
                   fit.row_bytes / jink_type_size(tensor.type), " ", jink_type_name(tensor.type),
                   tensor.computed ? ", the most that the model can give" : ""});
  } else if (misfit == Misfit::shared_state) {
    compose(what, {"is state, so each row needs its own: give it a row stride"});
  }
  return fail(error, JINK_ERROR_ARGUMENT,
              {index < model.input_count ? "input '" : "output '", tensor.name, "' ", what});
}

// A step may write an output before another has read an input, so only a state pair may share memory. Rows may
// interleave, as fields of one struct do, so this looks at the first of each. State outputs, which may be hundreds, are
// left out to keep it cheap.
jink_status check_apart(const jink_runner& runner, jink_error* error) {
  const Request& request = runner.request;
  const jink_model& model = *request.model;
  const auto address = [&](std::size_t port) { return reinterpret_cast<std::uintptr_t>(runner.buffers[port].base); };
  for (std::size_t output = model.input_count; output < model.ports.size(); ++output) {
    if (address(output) == 0 || model.ports[output].is_state) continue;
    for (std::size_t input = 0; input < model.input_count; ++input) {
      if (address(input) == 0 || address(input) >= address(output) + request.port_bytes(output) ||
          address(output) >= address(input) + request.port_bytes(input)) {
        continue;
      }
      return fail(error, JINK_ERROR_ARGUMENT,
                  {"output '", model.tensors[output].name, "' overlaps input '", model.tensors[input].name,
                   "', and only state may share a buffer: cook with --state, or give each its own"});
    }
  }
  return JINK_OK;
}

jink_status place_buffers(jink_runner& runner, const jink_run& run, jink_error* error) {
  Request& request = runner.request;
  const jink_model& model = *request.model;
  request.draws_inputs = request.shares_outputs = false;
  const auto fit_of = [&](std::size_t port, jink_input buffer) {
    const bool is_elsewhere = request.kept_rows && model.ports[port].kept;
    return Fit{model.ports[port], buffer, run.rows, is_elsewhere ? 0 : request.port_bytes(port)};
  };

  for (std::size_t port = 0; port < run.input_count; ++port) {
    const Fit fit = fit_of(port, run.inputs[port]);
    runner.buffers_are_apart &= fit.buffer.data == runner.buffers[port].base;
    const Misfit misfit = place_buffer(fit, runner.buffers[port]);
    if (misfit == Misfit::none) [[likely]]
      continue;
    if (misfit != Misfit::missing || !fit.port.noise) return fail_buffer(model, port, fit, misfit, error);
    request.draws_inputs = true;
  }

  for (std::size_t output = 0, port = run.input_count; output < run.output_count; ++output, ++port) {
    const Fit fit = fit_of(port, {run.outputs[output].data, run.outputs[output].size, run.outputs[output].row_stride});
    Place& place = runner.buffers[port];
    runner.buffers_are_apart &= fit.buffer.data == place.base;
    Misfit misfit = place_buffer(fit, place);
    if (place.base && place.row_stride == 0) [[unlikely]] {
      request.shares_outputs = true;
      if (fit.port.is_state) misfit = Misfit::shared_state;
    }
    if (misfit == Misfit::none || (misfit == Misfit::missing && !fit.port.kept)) continue;
    return fail_buffer(model, port, fit, misfit, error);
  }

  if (runner.buffers_are_apart) return JINK_OK;
  if (const jink_status status = check_apart(runner, error)) return status;
  runner.buffers_are_apart = !model.has_lengths;
  return JINK_OK;
}

jink_status take_lengths(jink_runner& runner, const jink_run& run, jink_error* error) {
  const jink_model& model = *runner.request.model;
  if ((run.lengths || run.row_lengths) && run.length_count != model.lengths.size()) {
    return fail(error, JINK_ERROR_ARGUMENT,
                {"the model has ", model.lengths.size(), " lengths, and the run's length_count is ", run.length_count});
  }
  return model.has_lengths ? runner.lengths.set(model, run.lengths, runner.planner, error) : JINK_OK;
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

jink_status begin(jink_runner& runner, const jink_run& run, jink_error* error, std::byte* const* kept_rows) {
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
  request.kept_rows = kept_rows;
  if (run.rows != 0) {
    if (const jink_status status = take_lengths(runner, run, error)) return status;
    if (const jink_status status = place_buffers(runner, run, error)) return status;
  }

  request.rows = run.rows;
  request.draws = {
      .seed = run.seed, .keys = run.keys, .ticks = run.ticks, .tick = runner.runs, .enabled = !run.noise_off};
  request.executor = run.executor;
  request.on_step = run.on_step;
  request.on_step_context = run.on_step_context;
  request.row_lengths = run.row_lengths;
  request.row_statuses = run.row_statuses;
  if (run.row_statuses) std::fill_n(run.row_statuses, run.rows, JINK_OK);
  if (model.tracks_rows) runner.outcome.failed_row = Outcome::no_row;
  runner.phase = Phase::begun;
  return JINK_OK;
}

}  // namespace jink::runtime
