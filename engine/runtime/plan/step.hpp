// A step that its kernel has checked and prepared. All plans share it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/kernel.hpp"

namespace jink::plan {

// A batch keeps a table of the places that operands start from: the weights, the arena, the inputs, then the outputs.
inline constexpr std::uint32_t weights_place = 0;
inline constexpr std::uint32_t arena_place = 1;
inline constexpr std::uint32_t first_port_place = 2;

struct Operand {
  std::int64_t offset;
  std::int32_t iteration_stride;
  std::uint32_t place;
};

// The operands follow it in memory, then the kernel's prepared block, then the next step, so that a cold run reads
// one stream.
struct alignas(kernels::prepared_alignment) Step {
  const kernels::Kernel* kernel;  // Null for a repeat.
  std::uint64_t work;             // For one row, each time. The same on every machine.
  std::uint32_t times;            // How often a row runs the step.
  std::uint32_t operand_count;
  std::uint32_t repeat_count;  // These two are 0 except in a repeat.
  std::uint32_t repeat_length;

  std::span<const Operand> operands() const { return {reinterpret_cast<const Operand*>(this + 1), operand_count}; }
  const void* prepared() const { return operands().data() + operand_count; }
};
static_assert(sizeof(Operand) % kernels::prepared_alignment == 0);

}  // namespace jink::plan
