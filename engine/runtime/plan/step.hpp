// A step that has been checked and prepared. All plans share it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/format/control.hpp"
#include "kernels/kernel.hpp"

namespace jink::plan {

using format::Dependence;

// A batch keeps a table of the places that operands start from: the weights, the arena, the inputs, then the outputs.
inline constexpr std::uint32_t weights_place = 0;
inline constexpr std::uint32_t arena_place = 1;
inline constexpr std::uint32_t first_port_place = 2;

struct Operand {
  std::int64_t offset;
  std::int32_t iteration_stride;
  std::uint32_t place;
};

// Lets a run check an operand's place with two comparisons, where its shape is known sooner than its place.
struct alignas(kernels::prepared_alignment) Reach {
  std::int64_t lowest;  // The offsets at which it fits, both included, counted as Operand::offset is.
  std::int64_t highest;
  format::Formula offset;  // None, or a formula of computed lengths that is added to Operand::offset.
  kernels::Type type;
};

// How a batch runs a step.
enum class Route : std::uint8_t {
  batched,  // One call for all its rows, with the operands as they are recorded.
  kept,     // The same, but it touches kept state, whose rows may be scattered.
  by_row,   // A call for each row, after its operands have been worked out and checked for that row.
  control,  // It has no kernel.
  skipped,  // An operand is empty at the run's lengths.
};

// The operands follow it in memory, then the kernel's prepared block or the Control, then any reaches, then the next
// step, so that a cold run reads one stream.
struct alignas(kernels::prepared_alignment) Step {
  const kernels::Kernel* kernel;  // Null for a control step.
  std::uint64_t work;             // For one row, each time. The same on every machine.
  std::uint32_t room;             // For the prepared block, at any lengths.
  std::uint8_t operand_count;
  Route route;

  // As in format::StepDependence. A step that could not be prepared ahead is marked as if its shapes were computed.
  Dependence shapes;
  Dependence addresses;

  bool touches_kept_state;
  bool is_prepared;

  // Whether each runner has its own copy, which it prepares again when the given lengths change.
  bool follows_lengths() const { return addresses != Dependence::fixed && shapes != Dependence::computed; }

  // Whether it checks its operands' places in each row. The reaches are valid unless its shapes are computed.
  bool has_reaches() const { return !kernel || addresses == Dependence::computed; }

  std::size_t record_bytes() const {
    return sizeof(Step) + operand_count * (sizeof(Operand) + (has_reaches() ? sizeof(Reach) : 0)) + room;
  }
  std::span<const Operand> operands() const { return {reinterpret_cast<const Operand*>(this + 1), operand_count}; }
  const void* prepared() const { return operands().data() + operand_count; }
  const format::Control& control() const { return *static_cast<const format::Control*>(prepared()); }
  const Reach* reaches() const {
    return reinterpret_cast<const Reach*>(static_cast<const std::byte*>(prepared()) + room);
  }
};
static_assert(sizeof(Operand) % kernels::prepared_alignment == 0);

// A step, and how often a row runs it at the most.
struct ListedStep {
  const Step* step;
  std::uint32_t times;
};

}  // namespace jink::plan
