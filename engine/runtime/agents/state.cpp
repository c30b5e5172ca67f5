// Changing an agent's state from outside a run: cutting its cache back, and copying it from another agent.
#include <algorithm>
#include <cstring>

#include "engine/runtime/agents/crowd.hpp"

using namespace jink;
using namespace jink::agents;

jink_status jink_crowd_truncate_cache(jink_crowd* crowd, uint64_t id, size_t tokens, jink_error* error) {
  Slot slot = no_slot;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  const std::span<Field*> states = crowd->layout.states.fields;
  const auto cache = std::ranges::find_if(states, [](const Field* field) { return field->tensor->cache; });
  if (cache == states.end()) return fail(error, JINK_ERROR_ARGUMENT, {"the model has no cache that grows"});

  crowd->group.recall(*crowd, slot);
  auto& count = *reinterpret_cast<std::uint64_t*>(crowd->input_row(slot) + (*cache)->offset);
  if (tokens > count) {
    return fail(error, JINK_ERROR_ARGUMENT,
                {"agent ", id, " has ", count, " tokens in its cache, fewer than ", tokens});
  }
  count = tokens;
  return JINK_OK;
}

jink_status jink_crowd_copy_state(jink_crowd* crowd, uint64_t from, uint64_t to, jink_error* error) {
  Slot source = no_slot, target = no_slot;
  if (const jink_status status = find_agent(crowd, from, source, error)) return status;
  if (const jink_status status = find_agent(crowd, to, target, error)) return status;
  if (source == target) return JINK_OK;
  crowd->group.recall(*crowd, target);
  for (const Field* field : crowd->layout.states.fields) {
    crowd->group.copy_settled_state(*crowd, source, *field, crowd->input_row(target) + field->offset);
  }
  return JINK_OK;
}
