#include "engine/runtime/agents/layout.hpp"

#include <algorithm>
#include <cstring>

#include "engine/platform/status.hpp"

namespace jink::agents {
namespace {

constexpr std::size_t field_alignment = 16;

Role role_of(const jink_model& model, std::size_t port) {
  const jink_tensor_info& tensor = model.tensors[port];
  if (tensor.state_partner != JINK_NONE) return Role::state;
  if (port >= model.input_count) return Role::action;
  return tensor.noise ? Role::noise : Role::observation;
}

// Null if there is none.
const char* difference(const jink_tensor_info& current, const jink_tensor_info& next) {
  if (std::strcmp(current.name, next.name) != 0) return "name or position";
  if (current.type != next.type) return "type";
  if (!std::ranges::equal(std::span(current.shape, current.rank), std::span(next.shape, next.rank))) return "shape";
  if (current.state_partner != next.state_partner) return "state pairing";
  return current.noise != next.noise ? "noise marking" : nullptr;
}

}  // namespace

void Layout::lay_out(const jink_model& model, Carver& carver) {
  const std::span<Field> fields = carver.take<Field>(model.tensors.size());
  const auto place = [&](Role role, std::size_t ports) {
    for (std::size_t port = 0; port < ports; ++port) {
      if (role_of(model, port) != role) continue;
      const std::size_t bytes = model.tensors[port].row_bytes;
      if (!fields.empty()) fields[port] = {row_bytes, bytes, observation_count, role};
      if (role == Role::observation) ++observation_count;
      if (role != Role::noise) row_bytes += static_cast<std::size_t>(round_up(bytes, field_alignment));
    }
    return row_bytes;
  };
  state_begin = place(Role::observation, model.input_count);
  state_end = place(Role::state, model.input_count);
  place(Role::action, model.tensors.size());
  place(Role::noise, model.input_count);
  if (fields.empty()) return;

  inputs = fields.first(model.input_count);
  outputs = fields.subspan(model.input_count);
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    if (inputs[input].role == Role::state) outputs[model.tensors[input].state_partner] = inputs[input];
  }
}

jink_status check_same_signature(const jink_model& current, const jink_model& next, jink_error* error) {
  if (current.input_count != next.input_count || current.tensors.size() != next.tensors.size()) {
    return fail(error, JINK_ERROR_INCOMPATIBLE,
                {"the new model has ", next.input_count, " inputs and ", next.info.output_count,
                 " outputs, and the crowd's has ", current.input_count, " and ", current.info.output_count});
  }
  for (std::size_t port = 0; port < current.tensors.size(); ++port) {
    if (const char* what = difference(current.tensors[port], next.tensors[port])) {
      return fail(error, JINK_ERROR_INCOMPATIBLE,
                  {port < current.input_count ? "input '" : "output '", current.tensors[port].name, "' has another ",
                   what, " in the new model"});
    }
  }
  return JINK_OK;
}

}  // namespace jink::agents
