// Where each of a model's tensors lies in an agent's memory. An agent has two rows:
//
//     input row:    observations | state
//     action row:   actions | for each action, whether it has a value | whether the agent has been answered
//
// A state output lies on its input, so a run updates it in place. Noise lies nowhere, since the run draws it. The rows
// are apart so that a reload can change the outputs without moving any state.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/platform/allocator.hpp"
#include "engine/runtime/model.hpp"

namespace jink::agents {

enum class Role : std::uint8_t { observation, state, action, noise };

// One input or output.
struct Field {
  const jink_tensor_info* tensor;
  std::size_t offset;  // In the action row for an action, and otherwise in the input row.
  std::size_t bytes;
  std::uint32_t number;  // Its index in its FieldList.
  Role role;
};

// The fields of one role, ordered by name, so that the order in which an exporter lists tensors does not matter.
struct FieldList {
  std::span<Field*> fields;
  std::size_t bytes = 0;   // Of them all, without padding.
  std::uint64_t hash = 0;  // Of their names, types and shapes.
};

struct RowLayout {
  // Sets the sizes, and fills the arrays too unless the carver only measures.
  void lay_out(const jink_model& model, Carver& carver);

  std::span<Field> inputs;  // These two are in the model's order.
  std::span<Field> outputs;
  FieldList observations;
  FieldList states;
  FieldList actions;

  std::size_t state_begin = 0;
  std::size_t input_row_bytes = 0;
  std::size_t flags_begin = 0;  // The flags are one byte each.
  std::size_t answered_flag = 0;
  std::size_t action_row_bytes = 0;
};

}  // namespace jink::agents
