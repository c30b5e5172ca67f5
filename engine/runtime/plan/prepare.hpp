// From a checked file's steps to prepared ones. When that happens depends on what a step's numbers depend on:
//
//     nothing            once, at the load
//     given lengths      in each runner, whenever those change
//     computed lengths   for each row, just before the step runs
//
// A load also prepares the other two kinds, with every length at its maximum, but only to describe them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/format/steps.hpp"
#include "engine/runtime/plan/step.hpp"

namespace jink::plan {

// Work is arithmetic plus these charges, so that a step which only moves data costs something too. Lockstep games
// budget by it, so a change here raises the arithmetic version.
inline constexpr std::uint64_t work_per_step = 256;
inline constexpr std::uint64_t work_per_written_element = 8;

// Of one row. They stop growing just past the limit on work.
struct Totals {
  std::uint64_t operations = 0;
  std::uint64_t work = 0;
};

// Enough room for the records of all the steps.
std::uint64_t records_bytes(const schema::Model& model);

struct Preparer {
  const schema::Model* model;
  const linalg::Isa* isa;
  std::uint64_t work_limit;

  // Prepares all the steps in `records`, and lists them in `steps`. `longest` has every length at its maximum.
  [[nodiscard]] jink_status load(const format::Sizes& longest, std::byte* records, std::span<ListedStep> steps,
                                 Totals& totals, jink_error* error) const;

  // Prepares the `loaded` steps that follow lengths again, in `records`, and lists all the steps in `steps`. If `steps`
  // is empty it only counts, and `records` needs room for just the largest.
  Totals follow(std::span<const ListedStep> loaded, const format::Sizes& sizes, std::byte* records,
                std::span<ListedStep> steps) const;

  // Prepares a step in `room`, which is `step.room` bytes long, and finds its work. The view has footprints. Returns
  // null, or what is wrong.
  const char* prepare_kernel(const Step& step, const format::StepView& view, void* room, std::uint64_t& work) const;

  // Fails where one row's work is past the limit.
  [[nodiscard]] jink_status check_work(std::uint64_t work, jink_error* error) const;
};

// Where an operand of a view lies. Its iteration stride means nothing until the view has passed `check_reach`.
Operand locate(const schema::Model& model, const format::StepView& view, std::uint32_t index);

std::uint64_t element_count(const kernels::Layout& layout);

}  // namespace jink::plan
