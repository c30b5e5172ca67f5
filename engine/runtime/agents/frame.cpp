// What a game calls for each agent in each frame: observe, run, read.
#include <algorithm>
#include <cstring>
#include <tuple>

#include "engine/runtime/agents/crowd.hpp"

namespace jink::agents {
namespace {

jink_status fail_index(std::span<const Field> fields, const char* kind, jink_error* error) {
  return fail(error, JINK_ERROR_ARGUMENT, {"there is no such ", kind, ": the model has ", fields.size()});
}

// `kind` is "input" or "output".
jink_status fail_size(const Field& field, const char* kind, std::size_t right, std::size_t given, jink_error* error) {
  const jink_tensor_info& tensor = *field.tensor;
  return fail(error, JINK_ERROR_ARGUMENT,
              {kind, " '", tensor.name, "' is ", right / jink_type_size(tensor.type), " ", jink_type_name(tensor.type),
               ", or ", right, " bytes, and not ", given});
}

inline jink_status check_type(std::span<const Field> fields, const char* kind, std::size_t index, jink_type type,
                              jink_error* error) {
  if (index >= fields.size()) return fail_index(fields, kind, error);
  const jink_tensor_info& tensor = *fields[index].tensor;
  if (tensor.type == type || (tensor.type == JINK_TYPE_F16 && type == JINK_TYPE_U16)) return JINK_OK;
  return fail(error, JINK_ERROR_ARGUMENT,
              {kind, " '", tensor.name, "' is ", jink_type_name(tensor.type), ", and not ", jink_type_name(type)});
}

// The extent that gives the field `size` bytes, rounded down, if no other axis varies.
std::int64_t extent_for(const Field& field, std::size_t axis, std::size_t size) {
  if (field.bytes == 0) return 0;
  return static_cast<std::int64_t>(size / (field.bytes / static_cast<std::size_t>(field.tensor->shape[axis])));
}

// Checks an observation's shape and size. Without a shape, the size decides the one axis that varies.
jink_status check_observation(const Field& field, const std::int64_t* shape, std::size_t size, jink_error* error) {
  const jink_tensor_info& tensor = *field.tensor;
  if (field.role != Role::observation) {
    return fail(error, JINK_ERROR_ARGUMENT,
                {"input '", tensor.name, "' is ", tensor.noise ? "noise" : "state", ", which the crowd supplies"});
  }
  std::size_t bytes = jink_type_size(tensor.type);
  std::size_t varying_axes = 0;
  for (std::size_t axis = 0; axis < tensor.rank; ++axis) {
    const char* formula = tensor.varies ? tensor.dimensions[axis] : nullptr;
    const std::int64_t most = tensor.shape[axis];
    const std::int64_t extent = shape ? shape[axis] : formula ? extent_for(field, axis, size) : most;
    if (!shape && formula && ++varying_axes > 1) {
      return fail(error, JINK_ERROR_ARGUMENT,
                  {"several axes of input '", tensor.name, "' vary, so observing it needs its shape"});
    }
    if (!formula && extent != most) {
      return fail(error, JINK_ERROR_ARGUMENT,
                  {"axis ", axis, " of input '", tensor.name, "' is ", extent, ", and must be ", most});
    }
    if (extent < 0 || extent > most) {
      return fail(
          error, JINK_ERROR_LENGTH,
          {"input '", tensor.name, "' has ", formula, " = ", extent, ", and the model is cooked for at most ", most});
    }
    bytes *= static_cast<std::size_t>(extent);
  }
  return bytes == size ? JINK_OK : fail_size(field, "input", bytes, size, error);
}

// `shape` may be null.
inline jink_status observe(jink_crowd* crowd, std::uint64_t id, std::size_t input, const std::int64_t* shape,
                           std::size_t size, void*& place, jink_error* error) {
  Slot slot = no_slot;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  if (input >= crowd->layout.inputs.size()) return fail_index(crowd->layout.inputs, "input", error);
  const Field& field = crowd->layout.inputs[input];
  std::byte* row = crowd->input_row(slot);
  if (field.bytes != size || field.role != Role::observation || field.varies || shape) [[unlikely]] {
    if (const jink_status status = check_observation(field, shape, size, error)) return status;
    for (std::size_t axis = 0; field.varies && axis < field.tensor->rank; ++axis) {
      const bool is_fixed = field.tensor->dimensions[axis] == nullptr;
      field.shape_in(row)[axis] = shape      ? shape[axis]
                                  : is_fixed ? field.tensor->shape[axis]
                                             : extent_for(field, axis, size);
    }
  }
  crowd->queue.note_written(slot, field.number, crowd->frame);
  place = row + field.offset;
  return JINK_OK;
}

jink_status observe_copy(jink_crowd* crowd, std::uint64_t id, std::size_t input, const std::int64_t* shape,
                         const void* data, std::size_t size, jink_error* error) {
  if (!data && size != 0) return fail_null(error, "data");
  void* place = nullptr;
  if (const jink_status status = observe(crowd, id, input, shape, size, place, error)) return status;
  if (place && size != 0) std::memmove(place, data, size);
  return JINK_OK;
}

// Finds the row that has a value for the output.
inline jink_status find_output(const jink_crowd* crowd, std::uint64_t id, std::size_t output, const std::byte*& row,
                               jink_error* error) {
  Slot slot = no_slot;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  if (output >= crowd->layout.outputs.size()) return fail_index(crowd->layout.outputs, "output", error);
  const Field& field = crowd->layout.outputs[output];
  if (field.role == Role::state) {
    row = crowd->input_row(slot);
    if (!field.tensor->kept || !crowd->group.holds(slot)) return JINK_OK;
    return fail(error, JINK_ERROR_ORDER, {"a paused run is updating the kept state of agent ", id});
  }
  row = crowd->action_row(slot);
  if (row[crowd->layout.flags_begin + field.number] != std::byte{0}) [[likely]]
    return JINK_OK;
  if (!crowd->has_actions(slot))
    return fail(error, JINK_ERROR_ORDER, {"agent ", id, " has not run since it was added or reset"});
  return fail(error, JINK_ERROR_ORDER,
              {"agent ", id, " has not run since a reload changed output '", field.tensor->name, "'"});
}

inline jink_status read(const jink_crowd* crowd, std::uint64_t id, std::size_t output, std::size_t size,
                        const void*& place, jink_error* error) {
  const std::byte* row = nullptr;
  if (const jink_status status = find_output(crowd, id, output, row, error)) return status;
  const Field& field = crowd->layout.outputs[output];
  const std::size_t bytes = field.varies ? field.actual_bytes(row) : field.bytes;
  if (bytes != size) return fail_size(field, "output", bytes, size, error);
  place = row + field.offset;
  return JINK_OK;
}

}  // namespace

void note_failure(jink_crowd& crowd, Slot slot, jink_status status, const char* cause) {
  crowd.action_row(slot)[crowd.layout.status_byte] = static_cast<std::byte>(status);
  if (crowd.failures.count++ != 0) return;
  std::ignore = fail(&crowd.failures.first, status, {"agent ", crowd.index.ids()[slot], ": ", cause});
}

jink_status fail_unanswered(const jink_crowd& crowd, jink_error* error) {
  if (crowd.failures.count != 0) {
    if (error) *error = crowd.failures.first;
    return crowd.failures.first.status;
  }
  // The lowest id, since slots differ after a restore.
  Slot first = no_slot;
  crowd.index.for_each([&](std::uint64_t id, Slot slot) {
    if (crowd.queue.is_unfinished(slot) && (first == no_slot || id < crowd.index.ids()[first])) first = slot;
  });
  const Field* unwritten = *std::ranges::find_if(crowd.layout.observations.fields, [&](const Field* field) {
    return !crowd.queue.has_written(first, field->number);
  });
  return fail(
      error, JINK_ERROR_UNWRITTEN,
      {"agent ", crowd.index.ids()[first], " has asked to run, and has not written '", unwritten->tensor->name, "'"});
}

}  // namespace jink::agents

using namespace jink;
using namespace jink::agents;

jink_status jink_crowd_observe(jink_crowd* crowd, uint64_t id, size_t input, const void* data, size_t size,
                               jink_error* error) {
  return observe_copy(crowd, id, input, nullptr, data, size, error);
}

jink_status jink_crowd_observe_in_place(jink_crowd* crowd, uint64_t id, size_t input, void** data, size_t size,
                                        jink_error* error) {
  if (!data) return fail_null(error, "data");
  *data = nullptr;
  return observe(crowd, id, input, nullptr, size, *data, error);
}

jink_status jink_crowd_observe_shaped(jink_crowd* crowd, uint64_t id, size_t input, const int64_t* shape, size_t rank,
                                      const void* data, size_t size, jink_error* error) {
  if (!shape && rank != 0) return fail_null(error, "shape");
  const jink_tensor_info* tensor = crowd ? jink_model_input(&crowd->model(), input) : nullptr;
  if (tensor && tensor->rank != rank) {
    return fail(error, JINK_ERROR_ARGUMENT, {"input '", tensor->name, "' has ", tensor->rank, " axes, and not ", rank});
  }
  return observe_copy(crowd, id, input, shape, data, size, error);
}

jink_status jink_crowd_ask(jink_crowd* crowd, uint64_t id, jink_error* error) {
  Slot slot = no_slot;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  crowd->queue.ask(slot, crowd->frame);
  return JINK_OK;
}

jink_status jink_crowd_withdraw(jink_crowd* crowd, uint64_t id, jink_error* error) {
  Slot slot = no_slot;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  crowd->group.recall(*crowd, slot);
  crowd->queue.remove(slot);
  return JINK_OK;
}

jink_status jink_crowd_run(jink_crowd* crowd, jink_executor* executor, jink_error* error) {
  if (!crowd) return fail_null(error, "crowd");
  Group& group = crowd->group;
  crowd->failures.count = 0;
  if (group.active()) group.resume(*crowd, UINT64_MAX, executor);
  crowd->queue.sort_if_long();
  while (const std::uint32_t rows = group.choose(*crowd)) {
    group.take(*crowd, rows);
    group.run_whole(*crowd, executor);
  }
  return crowd->failures.count + crowd->queue.unfinished_count() == 0 ? JINK_OK : fail_unanswered(*crowd, error);
}

jink_status jink_crowd_warm(jink_crowd* crowd, jink_error* error) {
  if (!crowd) return fail_null(error, "crowd");
  return crowd->group.active() ? JINK_OK : jink_runner_warm(crowd->runner.get(), error);
}

jink_status jink_crowd_read(const jink_crowd* crowd, uint64_t id, size_t output, void* data, size_t size,
                            jink_error* error) {
  if (!data && size != 0) return fail_null(error, "data");
  const void* place = nullptr;
  if (const jink_status status = read(crowd, id, output, size, place, error)) return status;
  if (place && size != 0) std::memmove(data, place, size);
  return JINK_OK;
}

jink_status jink_crowd_read_in_place(const jink_crowd* crowd, uint64_t id, size_t output, const void** data,
                                     size_t size, jink_error* error) {
  if (!data) return fail_null(error, "data");
  *data = nullptr;
  return read(crowd, id, output, size, *data, error);
}

size_t jink_crowd_output_size(const jink_crowd* crowd, uint64_t id, size_t output, int64_t* shape) {
  const std::byte* row = nullptr;
  if (find_output(crowd, id, output, row, nullptr) != JINK_OK) return JINK_NONE;
  const Field& field = crowd->layout.outputs[output];
  if (shape) std::copy_n(field.varies ? field.shape_in(row).data() : field.tensor->shape, field.tensor->rank, shape);
  return field.actual_bytes(row);
}

jink_status jink_crowd_check_input_type(const jink_crowd* crowd, size_t input, jink_type type, jink_error* error) {
  return crowd ? check_type(crowd->layout.inputs, "input", input, type, error) : fail_null(error, "crowd");
}

jink_status jink_crowd_check_output_type(const jink_crowd* crowd, size_t output, jink_type type, jink_error* error) {
  return crowd ? check_type(crowd->layout.outputs, "output", output, type, error) : fail_null(error, "crowd");
}
