// From a checked file's steps to prepared ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/format/file.hpp"
#include "engine/runtime/plan/step.hpp"

namespace jink::plan {

// The room for all the steps.
std::uint64_t prepared_bytes(const format::File& file);

// Of one row.
struct Totals {
  std::uint64_t operations = 0;
  std::uint64_t work = 0;
};

// Prepares the steps in `room`, and lists them in `steps`.
[[nodiscard]] jink_status prepare_steps(const format::File& file, const linalg::Isa& isa, std::uint64_t work_limit,
                                        std::byte* room, std::span<const Step*> steps, Totals& totals,
                                        jink_error* error);

std::uint64_t element_count(const kernels::Layout& layout);

}  // namespace jink::plan
