// Where each of a model's tensors lies in an agent's memory. An agent has two rows:
//
//     input row:    shapes | observations | exposed state | kept state
//     action row:   shapes | actions | for each action, whether it has a value | whether it has been answered | status
//
// A tensor that varies has room for its largest size, and its actual shape is at the start of the row. A state output
// lies on its input, so a run updates it in place. Noise lies nowhere, since the run draws it. The two rows are apart
// so that a reload can change the outputs without moving any state.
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
  // These two are for a field that varies.
  std::span<std::int64_t> shape_in(std::byte* row) const {
    return {reinterpret_cast<std::int64_t*>(row + shape_offset), tensor->rank};
  }
  std::span<const std::int64_t> shape_in(const std::byte* row) const { return shape_in(const_cast<std::byte*>(row)); }

  std::size_t shape_bytes() const { return varies ? tensor->rank * sizeof(std::int64_t) : 0; }
  std::size_t actual_bytes(const std::byte* row) const;

  // Copies the value and the shape, from a row in which `source` has them.
  void copy(const Field& source, const std::byte* from_row, std::byte* to_row) const;

  const jink_tensor_info* tensor;
  std::size_t offset;    // In the action row for an action, and otherwise in the input row.
  std::size_t bytes;     // At its largest.
  std::uint32_t number;  // Its index in its FieldList.
  Role role;
  bool varies;
  std::size_t shape_offset;

  // For kept state: restoring this many bytes at its start takes a run back. The offset is in a row of such backups.
  std::size_t undo_bytes;
  std::size_t undo_offset;
};

// The fields of one role, ordered by name, so that the order in which an exporter lists tensors does not matter.
struct FieldList {
  std::span<Field*> fields;
  std::size_t shape_bytes = 0;  // Of them all.
  std::size_t bytes = 0;        // Of them all and their shapes, without padding.
  std::uint64_t hash = 0;       // Of their names, types and shapes.
};

struct RowLayout {
  [[nodiscard]] jink_status create(const jink_model& model, const jink_allocator& allocator, jink_error* error);

  std::span<Field> inputs;  // These two are in the model's order.
  std::span<Field> outputs;
  FieldList observations;
  FieldList states;  // Exposed and kept.
  FieldList actions;

  std::size_t state_begin = 0;
  std::size_t kept_begin = 0;
  std::size_t input_row_bytes = 0;
  std::size_t undo_row_bytes = 0;

  std::size_t flags_begin = 0;  // The flags are one byte each.
  std::size_t answered_flag = 0;
  std::size_t status_byte = 0;  // A jink_status: how the agent's latest request ended.
  std::size_t action_row_bytes = 0;

  Block block;  // Holds the fields and the lists.
};

}  // namespace jink::agents
