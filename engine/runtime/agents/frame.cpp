// What a game calls for each agent in each frame: observe, run, read.
#include <algorithm>
#include <cstring>

#include "engine/runtime/agents/crowd.hpp"

namespace jink::agents {
namespace {

// `first_port` is where the model's list of tensors has these fields.
jink_status fail_field(const jink_crowd& crowd, std::span<const Field> fields, std::size_t first_port, const char* kind,
                       std::size_t index, std::size_t size, jink_error* error) {
  if (index >= fields.size()) {
    return fail(error, JINK_ERROR_ARGUMENT, {"there is no such ", kind, ": the model has ", fields.size()});
  }
  const jink_tensor_info& tensor = crowd.model().tensors[first_port + index];
  if (size != tensor.row_bytes) {
    return fail(error, JINK_ERROR_ARGUMENT,
                {kind, " '", tensor.name, "' is ", tensor.row_elements, " ", jink_type_name(tensor.type), ", or ",
                 tensor.row_bytes, " bytes, and not ", size});
  }
  return fail(error, JINK_ERROR_ARGUMENT,
              {kind, " '", tensor.name, "' is ", tensor.noise ? "noise" : "state", ", which the crowd supplies"});
}

inline jink_status observe(jink_crowd* crowd, std::uint64_t id, std::size_t input, std::size_t size, void*& place,
                           jink_error* error) {
  Slot slot = no_slot;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  const std::span<const Field> fields = crowd->layout.inputs;
  if (input >= fields.size() || fields[input].bytes != size || fields[input].role != Role::observation) [[unlikely]] {
    return fail_field(*crowd, fields, 0, "input", input, size, error);
  }
  crowd->queue.ask(slot, crowd->now);
  crowd->queue.mark_written(slot, fields[input].observation);
  place = crowd->row(slot) + fields[input].offset;
  return JINK_OK;
}

inline jink_status read(const jink_crowd* crowd, std::uint64_t id, std::size_t output, std::size_t size,
                        const void*& place, jink_error* error) {
  Slot slot = no_slot;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  const std::span<const Field> fields = crowd->layout.outputs;
  if (output >= fields.size() || fields[output].bytes != size) [[unlikely]] {
    return fail_field(*crowd, fields, crowd->layout.inputs.size(), "output", output, size, error);
  }
  if (!crowd->has_actions[slot] && fields[output].role != Role::state) {
    return fail(error, JINK_ERROR_ORDER, {"agent ", id, " has not run since it was added, reset or restored"});
  }
  place = crowd->row(slot) + fields[output].offset;
  return JINK_OK;
}

}  // namespace

jink_status check_written(const jink_crowd& crowd, jink_error* error) {
  if (crowd.queue.complete()) return JINK_OK;
  for (Slot slot = crowd.queue.front(); slot != no_slot; slot = crowd.queue.next(slot)) {
    for (std::size_t input = 0; input < crowd.layout.inputs.size(); ++input) {
      const Field& field = crowd.layout.inputs[input];
      if (field.role != Role::observation || crowd.queue.has_written(slot, field.observation)) continue;
      return fail(error, JINK_ERROR_UNWRITTEN,
                  {"agent ", crowd.roster.ids()[slot], " has asked to run, and has not written '",
                   crowd.model().tensors[input].name, "'"});
    }
  }
  return JINK_OK;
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
  crowd->queue.ask(slot, crowd->now);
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
  if (const jink_status status = check_written(*crowd, error)) return status;

  Group& group = crowd->group;
  if (group.paused()) group.resume(*crowd, UINT64_MAX, executor);
  crowd->queue.sort_if_long();
  while (crowd->queue.size() != 0) {
    group.take(*crowd, group.most_rows(*crowd));
    if (const jink_status status = group.run_whole(*crowd, executor, error)) return status;
  }
  return JINK_OK;
}

jink_status jink_crowd_warm(jink_crowd* crowd, jink_error* error) {
  if (!crowd) return fail_null(error, "crowd");
  return crowd->group.paused() ? JINK_OK : jink_runner_warm(&crowd->runner(), error);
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
