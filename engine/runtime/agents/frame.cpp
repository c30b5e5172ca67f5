// What a game calls for each agent in each frame: observe, run, read.
#include <algorithm>
#include <cstring>

#include "engine/runtime/agents/crowd.hpp"

namespace jink::agents {
namespace {

jink_status fail_index(std::span<const Field> fields, const char* kind, jink_error* error) {
  return fail(error, JINK_ERROR_ARGUMENT, {"there is no such ", kind, ": the model has ", fields.size()});
}

// Says why `fields[index]` cannot be written or read with `size` bytes. `kind` is "input" or "output".
jink_status fail_field(std::span<const Field> fields, const char* kind, std::size_t index, std::size_t size,
                       jink_error* error) {
  if (index >= fields.size()) return fail_index(fields, kind, error);
  const jink_tensor_info& tensor = *fields[index].tensor;
  if (size != tensor.row_bytes) {
    return fail(error, JINK_ERROR_ARGUMENT,
                {kind, " '", tensor.name, "' is ", tensor.row_elements, " ", jink_type_name(tensor.type), ", or ",
                 tensor.row_bytes, " bytes, and not ", size});
  }
  return fail(error, JINK_ERROR_ARGUMENT,
              {kind, " '", tensor.name, "' is ", tensor.noise ? "noise" : "state", ", which the crowd supplies"});
}

inline jink_status check_type(std::span<const Field> fields, const char* kind, std::size_t index, jink_type type,
                              jink_error* error) {
  if (index >= fields.size()) return fail_index(fields, kind, error);
  const jink_tensor_info& tensor = *fields[index].tensor;
  if (tensor.type == type || (tensor.type == JINK_TYPE_F16 && type == JINK_TYPE_U16)) return JINK_OK;
  return fail(error, JINK_ERROR_ARGUMENT,
              {kind, " '", tensor.name, "' is ", jink_type_name(tensor.type), ", and not ", jink_type_name(type)});
}

inline jink_status observe(jink_crowd* crowd, std::uint64_t id, std::size_t input, std::size_t size, void*& place,
                           jink_error* error) {
  Slot slot = no_slot;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  const std::span<const Field> fields = crowd->layout.inputs;
  if (input >= fields.size() || fields[input].bytes != size || fields[input].role != Role::observation) [[unlikely]] {
    return fail_field(fields, "input", input, size, error);
  }
  crowd->queue.note_written(slot, fields[input].number, crowd->frame);
  place = crowd->input_row(slot) + fields[input].offset;
  return JINK_OK;
}

inline jink_status read(const jink_crowd* crowd, std::uint64_t id, std::size_t output, std::size_t size,
                        const void*& place, jink_error* error) {
  Slot slot = no_slot;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  const std::span<const Field> fields = crowd->layout.outputs;
  if (output >= fields.size() || fields[output].bytes != size) [[unlikely]] {
    return fail_field(fields, "output", output, size, error);
  }
  const Field& field = fields[output];
  const bool is_action = field.role == Role::action;
  const std::byte* row = is_action ? crowd->action_row(slot) : crowd->input_row(slot);
  if (is_action && row[crowd->layout.flags_begin + field.number] == std::byte{0}) [[unlikely]] {
    if (!crowd->has_actions(slot)) {
      return fail(error, JINK_ERROR_ORDER, {"agent ", id, " has not run since it was added or reset"});
    }
    return fail(error, JINK_ERROR_ORDER,
                {"agent ", id, " has not run since a reload changed output '", field.tensor->name, "'"});
  }
  place = row + field.offset;
  return JINK_OK;
}

}  // namespace

jink_status fail_unfinished(const jink_crowd& crowd, jink_error* error) {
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
  if (!data && size != 0) return fail_null(error, "data");
  void* place = nullptr;
  if (const jink_status status = observe(crowd, id, input, size, place, error)) return status;
  if (place && size != 0) std::memmove(place, data, size);
  return JINK_OK;
}

jink_status jink_crowd_observe_in_place(jink_crowd* crowd, uint64_t id, size_t input, void** data, size_t size,
                                        jink_error* error) {
  if (!data) return fail_null(error, "data");
  *data = nullptr;
  return observe(crowd, id, input, size, *data, error);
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
  if (group.active()) group.resume(*crowd, UINT64_MAX, executor);
  crowd->queue.sort_if_long();
  while (crowd->queue.size() != 0) {
    group.take(*crowd, group.most_rows(*crowd));
    group.run_whole(*crowd, executor);
  }
  return crowd->queue.unfinished_count() == 0 ? JINK_OK : fail_unfinished(*crowd, error);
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

jink_status jink_crowd_check_input_type(const jink_crowd* crowd, size_t input, jink_type type, jink_error* error) {
  return crowd ? check_type(crowd->layout.inputs, "input", input, type, error) : fail_null(error, "crowd");
}

jink_status jink_crowd_check_output_type(const jink_crowd* crowd, size_t output, jink_type type, jink_error* error) {
  return crowd ? check_type(crowd->layout.outputs, "output", output, type, error) : fail_null(error, "crowd");
}
