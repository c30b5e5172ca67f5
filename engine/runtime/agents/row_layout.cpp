#include "engine/runtime/agents/row_layout.hpp"

#include <algorithm>
#include <cstring>

#include "engine/platform/status.hpp"
#include "linalg/cpu.hpp"

namespace jink::agents {
namespace {

constexpr std::size_t field_alignment = 16;

std::size_t padded(std::size_t bytes, std::size_t alignment = field_alignment) {
  return static_cast<std::size_t>(round_up(bytes, alignment));
}

Role role_of(const jink_model& model, std::size_t port) {
  const jink_tensor_info& tensor = model.tensors[port];
  if (tensor.state_partner != JINK_NONE) return Role::state;
  if (port >= model.input_count) return Role::action;
  return tensor.noise ? Role::noise : Role::observation;
}

// Snapshots hold the result, so this must never change.
std::uint64_t hash_tensor(const linalg::Isa& isa, std::uint64_t before, const jink_tensor_info& tensor) {
  std::uint64_t varying_axes = 0;
  for (std::size_t axis = 0; tensor.varies && axis < tensor.rank; ++axis) {
    varying_axes = 2 * varying_axes + (tensor.dimensions[axis] != nullptr);
  }
  const std::uint64_t parts[] = {before, linalg::hash_bytes(isa, tensor.name, std::strlen(tensor.name)),
                                 static_cast<std::uint64_t>(tensor.type) | varying_axes << 8,
                                 linalg::hash_bytes(isa, tensor.shape, tensor.rank * sizeof(std::int64_t))};
  return linalg::hash_bytes(isa, parts, sizeof parts);
}

// `room` is where the list goes: the front of it is taken.
FieldList list_fields(const linalg::Isa& isa, std::span<Field> fields, Role role, std::span<Field*>& room) {
  std::size_t count = 0;
  for (Field& field : fields) {
    if (field.role == role) room[count++] = &field;
  }
  FieldList list{.fields = room.first(count)};
  room = room.subspan(count);
  // This sorts them all, in a fraction of the code that std::sort adds to a page's download.
  std::ranges::partial_sort(list.fields, list.fields.end(), [](const Field* left, const Field* right) {
    const int order = std::strcmp(left->tensor->name, right->tensor->name);
    return order != 0 ? order < 0 : left < right;
  });
  for (std::uint32_t number = 0; Field* field : list.fields) {
    field->number = number++;
    field->shape_offset = list.shape_bytes;
    list.shape_bytes += field->shape_bytes();
    list.bytes += field->shape_bytes() + field->bytes;
    list.hash = hash_tensor(isa, list.hash, *field->tensor);
  }
  return list;
}

// Places the fields that are kept state, or those that are not, from `offset` on. Returns where they end.
std::size_t place_fields(const FieldList& list, bool kept, std::size_t offset) {
  const std::size_t alignment = kept ? JINK_ALIGNMENT : field_alignment;
  for (Field* field : list.fields) {
    if (field->tensor->kept != kept) continue;
    field->offset = padded(offset, alignment);
    offset = field->offset + padded(field->bytes, alignment);
  }
  return padded(offset);
}

}  // namespace

std::size_t Field::actual_bytes(const std::byte* row) const {
  if (!varies) return bytes;
  std::size_t size = jink_type_size(tensor->type);
  for (const std::int64_t extent : shape_in(row)) size *= static_cast<std::size_t>(extent);
  return size;
}

void Field::copy(const Field& source, const std::byte* from_row, std::byte* to_row) const {
  std::memcpy(to_row + shape_offset, from_row + source.shape_offset, shape_bytes());
  std::memcpy(to_row + offset, from_row + source.offset, source.actual_bytes(from_row));
}

jink_status RowLayout::create(const jink_model& model, const jink_allocator& allocator, jink_error* error) {
  const std::size_t ports = model.tensors.size();
  if (const jink_status status =
          block.allocate(allocator, (ports + 1) * (sizeof(Field) + sizeof(Field*)), "a crowd", error)) {
    return status;
  }
  Carver carver(block.data());
  const std::span<Field> fields = carver.take<Field>(ports);
  std::span<Field*> room = carver.take<Field*>(ports);
  for (std::size_t port = 0; port < ports; ++port) {
    const jink_tensor_info& tensor = model.tensors[port];
    fields[port] = {
        .tensor = &tensor, .bytes = tensor.row_bytes, .role = role_of(model, port), .varies = tensor.varies};
  }
  inputs = fields.first(model.input_count);
  outputs = fields.subspan(model.input_count);
  observations = list_fields(*model.isa, inputs, Role::observation, room);
  states = list_fields(*model.isa, inputs, Role::state, room);
  actions = list_fields(*model.isa, outputs, Role::action, room);

  state_begin = place_fields(observations, false, observations.shape_bytes);
  kept_begin = place_fields(states, false, state_begin);
  input_row_bytes = place_fields(states, true, kept_begin);
  flags_begin = place_fields(actions, false, actions.shape_bytes);
  answered_flag = flags_begin + actions.fields.size();
  status_byte = answered_flag + 1;
  action_row_bytes = padded(status_byte + 1);

  for (Field* state : states.fields) {
    const std::size_t output = state->tensor->state_partner;
    if (state->varies || outputs[output].varies) {
      return fail(
          error, JINK_ERROR_UNSUPPORTED,
          {"a crowd cannot carry state '", state->tensor->name, "', whose shape varies: fix its sizes with --dim"});
    }
    if (state->tensor->kept) state->undo_bytes = model.ports[model.input_count + output].undo_bytes;
    state->undo_offset = undo_row_bytes;
    undo_row_bytes += state->undo_bytes;
    outputs[output].offset = state->offset;
  }
  return JINK_OK;
}

}  // namespace jink::agents
