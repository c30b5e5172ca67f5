// Covers a run's rows with batches, by one of the four strategies.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/platform/allocator.hpp"
#include "engine/runtime/plan/plan.hpp"
#include "jink/runner.h"

namespace jink::plan {

// A model's steps and plans.
struct Catalog {
  std::span<const Step*> steps;
  std::span<Plan> plans;  // By ascending rows.
  std::size_t row_arena_bytes = 0;

  // The smallest plan that holds the rows, or else the largest.
  const Plan& holding(std::size_t rows) const;
};

struct Choice {
  const Plan* plan;
  std::uint32_t rows;  // Fewer than the plan's where it is padded.
};

class Planner {
 public:
  // `max_rows` is 0 for the largest plan's.
  void lay_out(const Catalog& catalog, jink_strategy strategy, std::uint32_t max_rows, Carver& carver);

  // Fills in what was laid out.
  void build(jink_strategy strategy);

  // The most rows in one batch.
  std::uint32_t max_rows() const { return max_rows_; }

  // The batch that a long run is mostly made of.
  Choice bulk() { return next(table_.size()); }

  // The next batch, with `rows_left` above 0. It changes the planner only the first time that it needs an exact plan.
  Choice next(std::size_t rows_left) {
    const Choice choice = table_[std::min(rows_left, table_.size()) - 1];
    if (choice.plan->rows == 0) [[unlikely]]
      bind(exact_[choice.rows - 1], catalog_->steps, choice.rows);
    return choice;
  }

  // An estimate for a whole run.
  float cycles(std::size_t rows);

 private:
  void build_split();
  float cost(const Choice& choice) const;

  std::span<Choice> table_;  // Entry n - 1 starts a run of n rows. The last entry also starts any longer run.
  std::span<float> costs_;   // Of the cheapest cover of n rows.
  std::span<Plan> exact_;
  const Catalog* catalog_ = nullptr;
  std::uint32_t max_rows_ = 0;
};

}  // namespace jink::plan
