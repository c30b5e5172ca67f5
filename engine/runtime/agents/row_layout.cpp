#include "engine/runtime/agents/row_layout.hpp"

#include <algorithm>
#include <cstring>

#include "linalg/cpu.hpp"

namespace jink::agents {
namespace {

constexpr std::size_t field_alignment = 16;

std::size_t padded(std::size_t bytes) { return static_cast<std::size_t>(round_up(bytes, field_alignment)); }

Role role_of(const jink_model& model, std::size_t port) {
  const jink_tensor_info& tensor = model.tensors[port];
  if (tensor.state_partner != JINK_NONE) return Role::state;
  if (port >= model.input_count) return Role::action;
  return tensor.noise ? Role::noise : Role::observation;
}

// Snapshots hold the result, so this must never change.
std::uint64_t hash_tensor(const linalg::Isa& isa, std::uint64_t before, const jink_tensor_info& tensor) {
  const std::uint64_t parts[] = {before, linalg::hash_bytes(isa, tensor.name, std::strlen(tensor.name)),
                                 static_cast<std::uint64_t>(tensor.type),
                                 linalg::hash_bytes(isa, tensor.shape, tensor.rank * sizeof(std::int64_t))};
  return linalg::hash_bytes(isa, parts, sizeof parts);
}

// Lists the fields that have this role, and places them in a row from `offset` on. Returns where they end. `fields` has
// an entry for each of the model's tensors, or is empty while the carver only measures.
std::size_t place_fields(const jink_model& model, std::span<Field> fields, Role role, std::size_t offset,
                         FieldList& list, Carver& carver) {
  const std::size_t ports = role == Role::action ? model.tensors.size() : model.input_count;
  std::size_t count = 0;
  std::size_t end = offset;
  for (std::size_t port = 0; port < ports; ++port) {
    if (role_of(model, port) != role) continue;
    ++count;
    end += padded(model.tensors[port].row_bytes);
  }
  list.fields = carver.take<Field*>(count);
  if (fields.empty()) return end;

  auto next = list.fields.begin();
  for (Field& field : fields.first(ports)) {
    if (field.role == role) *next++ = &field;
  }
  std::ranges::sort(list.fields, [](const Field* left, const Field* right) {
    const int order = std::strcmp(left->tensor->name, right->tensor->name);
    return order != 0 ? order < 0 : left < right;
  });
  for (std::uint32_t number = 0; Field* field : list.fields) {
    field->number = number++;
    field->offset = offset;
    offset += padded(field->bytes);
    list.bytes += field->bytes;
    list.hash = hash_tensor(*model.isa, list.hash, *field->tensor);
  }
  return end;
}

}  // namespace

void RowLayout::lay_out(const jink_model& model, Carver& carver) {
  const std::span<Field> fields = carver.take<Field>(model.tensors.size());
  for (std::size_t port = 0; port < fields.size(); ++port) {
    fields[port] = {
        .tensor = &model.tensors[port], .bytes = model.tensors[port].row_bytes, .role = role_of(model, port)};
  }
  std::size_t action_count = 0;
  for (std::size_t port = 0; port < model.tensors.size(); ++port) action_count += role_of(model, port) == Role::action;

  state_begin = place_fields(model, fields, Role::observation, 0, observations, carver);
  input_row_bytes = place_fields(model, fields, Role::state, state_begin, states, carver);
  flags_begin = place_fields(model, fields, Role::action, 0, actions, carver);
  answered_flag = flags_begin + action_count;
  action_row_bytes = padded(answered_flag + 1);
  if (fields.empty()) return;

  inputs = fields.first(model.input_count);
  outputs = fields.subspan(model.input_count);
  for (const Field* state : states.fields) outputs[state->tensor->state_partner].offset = state->offset;
}

}  // namespace jink::agents
