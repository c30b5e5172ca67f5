// Giving a crowd another model. The inputs must be the same, so the input rows stay where they are. The outputs may
// differ, and then the action rows are rebuilt.
#include <algorithm>
#include <cstring>

#include "engine/runtime/agents/crowd.hpp"

namespace jink::agents {
namespace {

bool same_name(const jink_tensor_info& left, const jink_tensor_info& right) {
  return std::strcmp(left.name, right.name) == 0;
}

bool axis_varies(const jink_tensor_info& tensor, std::size_t axis) { return tensor.varies && tensor.dimensions[axis]; }

bool same_type_and_shape(const jink_tensor_info& left, const jink_tensor_info& right) {
  if (left.type != right.type || left.rank != right.rank) return false;
  for (std::size_t axis = 0; axis < left.rank; ++axis) {
    if (left.shape[axis] != right.shape[axis] || axis_varies(left, axis) != axis_varies(right, axis)) return false;
  }
  return true;
}

// Such as "state of f32 [1, 24]" or "an observation of i64 [1, up to 128]".
struct InputText {
  explicit InputText(const jink_tensor_info& input) {
    const char* role = input.state_partner != JINK_NONE ? "state" : input.noise ? "noise" : "an observation";
    append({input.kept ? "kept " : "", role, " of ", jink_type_name(input.type), " ["});
    for (std::size_t axis = 0; axis < input.rank; ++axis) {
      append({axis == 0 ? "" : ", ", axis_varies(input, axis) ? "up to " : "", input.shape[axis]});
    }
    append({"]"});
  }
  void append(std::initializer_list<Phrase> phrases) { compose(std::span(text).subspan(std::strlen(text)), phrases); }

  char text[400] = "";  // Enough for twelve axes of twenty digits.
};

jink_status check_inputs(const jink_model& current, const jink_model& next, jink_error* error) {
  const char* const remedy = ". A reload needs the same inputs: export or cook it with those, or make a new crowd";
  for (const jink_tensor_info& input : next.tensors.first(next.input_count)) {
    if (jink_model_find_input(&current, input.name) != JINK_NONE) continue;
    return fail(error, JINK_ERROR_INCOMPATIBLE, {"the new model adds input '", input.name, "'", remedy});
  }
  for (std::size_t index = 0; index < current.input_count; ++index) {
    const jink_tensor_info& input = current.tensors[index];
    const std::size_t new_index = jink_model_find_input(&next, input.name);
    if (new_index == JINK_NONE) {
      return fail(error, JINK_ERROR_INCOMPATIBLE, {"the new model lacks input '", input.name, "'", remedy});
    }
    if (new_index != index) {
      return fail(error, JINK_ERROR_INCOMPATIBLE,
                  {"input '", input.name, "' has index ", new_index, " in the new model, and ", index,
                   " in the crowd's", remedy});
    }
    const InputText was(input);
    const InputText is(next.tensors[index]);
    if (std::strcmp(was.text, is.text) == 0) continue;
    return fail(
        error, JINK_ERROR_INCOMPATIBLE,
        {"input '", input.name, "' is ", is.text, " in the new model, and ", was.text, " in the crowd's", remedy});
  }
  if (current.input_count == next.input_count) return JINK_OK;
  return fail(error, JINK_ERROR_INCOMPATIBLE, {"the new model has ", next.input_count, " inputs", remedy});
}

// A game holds the indices of outputs. If one now means another output of another size, reading it fails. But at the
// same size it would silently read the wrong numbers, so that is refused. An output that is only renamed is the same.
jink_status check_outputs(const jink_model& current, const jink_model& next, jink_error* error) {
  for (std::size_t index = 0; index < std::min(current.info.output_count, next.info.output_count); ++index) {
    const jink_tensor_info& was = *jink_model_output(&current, index);
    const jink_tensor_info& is = *jink_model_output(&next, index);
    if (was.row_bytes != is.row_bytes && !was.varies && !is.varies) continue;
    if (was.type != is.type && same_name(was, is)) {
      return fail(
          error, JINK_ERROR_INCOMPATIBLE,
          {"output '", is.name, "' is ", jink_type_name(is.type), " in the new model, and the game reads it as ",
           jink_type_name(was.type), ". Export it with that type, or make a new crowd"});
    }
    const bool renamed = was.type == is.type && jink_model_find_output(&next, was.name) == JINK_NONE &&
                         jink_model_find_output(&current, is.name) == JINK_NONE;
    if (same_name(was, is) || renamed) continue;
    return fail(error, JINK_ERROR_INCOMPATIBLE,
                {"output ", index, " is '", is.name, "' in the new model, where the game expects '", was.name,
                 "'. Cook it with --outputs in the old order, and any new outputs last"});
  }
  return JINK_OK;
}

// Agents keep the actions whose name, type and shape stay the same.
void copy_actions(const jink_crowd& crowd, const RowLayout& layout, std::byte* rows) {
  const auto new_row = [&](Slot slot) { return rows + slot * layout.action_row_bytes; };
  crowd.index.for_each([&](std::uint64_t, Slot slot) {
    new_row(slot)[layout.answered_flag] = crowd.action_row(slot)[crowd.layout.answered_flag];
    new_row(slot)[layout.status_byte] = crowd.action_row(slot)[crowd.layout.status_byte];
  });
  for (const Field* to : layout.actions.fields) {
    for (const Field* from : crowd.layout.actions.fields) {
      if (!same_name(*from->tensor, *to->tensor) || !same_type_and_shape(*from->tensor, *to->tensor)) continue;
      crowd.index.for_each([&](std::uint64_t, Slot slot) {
        const std::byte* old_row = crowd.action_row(slot);
        to->copy(*from, old_row, new_row(slot));
        new_row(slot)[layout.flags_begin + to->number] = old_row[crowd.layout.flags_begin + from->number];
      });
    }
  }
}

}  // namespace
}  // namespace jink::agents

using namespace jink;
using namespace jink::agents;

jink_status jink_crowd_reload(jink_crowd* crowd, const jink_model* model, jink_error* error) {
  if (!crowd || !model) return fail_null(error, crowd ? "model" : "crowd");
  if (const jink_status status = check_inputs(crowd->model(), *model, error)) return status;
  if (const jink_status status = check_outputs(crowd->model(), *model, error)) return status;

  const std::size_t capacity = crowd->index.capacity();
  ModelParts parts;
  if (const jink_status status = parts.create(*model, capacity, crowd->options, error)) return status;
  if (parts.layout.actions.hash != crowd->layout.actions.hash) {
    Block rows;
    if (const jink_status status =
            allocate_action_rows(parts.layout, capacity, crowd->options.allocator, rows, error)) {
      return status;
    }
    copy_actions(*crowd, parts.layout, rows.data());
    crowd->action_rows = std::move(rows);
  }

  crowd->group.recall_all(*crowd);
  static_cast<ModelParts&>(*crowd) = std::move(parts);
  return JINK_OK;
}
