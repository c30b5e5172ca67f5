// A runner's side of lengths: what the formulas come to, and its own copies of the steps that depend on them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/runtime/model.hpp"

namespace jink::runtime {

// All the numbers that follow from the given lengths.
class LengthTables {
 public:
  void lay_out(const jink_model& model, Carver& carver);

  // Checks the lengths against their bounds and conditions. `given` has an entry for each of the model's.
  [[nodiscard]] jink_status fill(const jink_model& model, const std::int64_t* given, jink_error* error);

  // Computed lengths are at their minimum.
  std::span<const std::int64_t> lengths() const { return lengths_; }
  const format::Sizes& sizes() const { return sizes_; }

 private:
  std::span<std::int64_t> lengths_;
  std::span<std::int64_t> values_;
  std::span<std::size_t> port_bytes_;
  format::Sizes sizes_;
};

// It takes no memory in the runner of a model that has no formulas and no lengths.
class RunLengths {
 public:
  void lay_out(const jink_model& model, Carver& carver);

  // Builds the planner on this runner's own plans. The model's steps stand in until the first `set`.
  void build(const jink_model& model, plan::Planner& planner);

  // Prepares the steps for these lengths and tells the planner, unless they are the last run's. `given` may be null if
  // the model has no given length.
  [[nodiscard]] jink_status set(const jink_model& model, const std::int64_t* given, plan::Planner& planner,
                                jink_error* error);

  bool is_set() const { return is_set_; }
  const LengthTables& tables() const { return tables_; }
  std::uint64_t row_work() const { return row_work_; }

 private:
  bool has_lengths(const jink_model& model, const std::int64_t* given) const;

  LengthTables tables_;
  plan::Catalog catalog_;
  std::byte* records_ = nullptr;
  std::uint64_t row_work_ = 0;
  bool is_set_ = false;
};

// The work of one row at these lengths, without a runner. It is the same on every machine, and an estimate where the
// data decide the work. `scratch` has `row_work_scratch_bytes`, and is aligned to JINK_ALIGNMENT. It costs about as
// much as a change of lengths does in a runner.
[[nodiscard]] jink_status find_row_work(const jink_model& model, const std::int64_t* given, std::byte* scratch,
                                        std::uint64_t& work, jink_error* error);
std::size_t row_work_scratch_bytes(const jink_model& model);

}  // namespace jink::runtime
