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

// A common level 2 cache.
inline constexpr std::size_t cache_bytes = 512 * 1024;

// A model's steps and plans, or a runner's for its current lengths.
struct Catalog {
  std::span<ListedStep> steps;
  std::span<Plan> plans;  // By ascending rows.
  std::size_t row_arena_bytes = 0;
  float weight_cycles = 0;  // What each batch waits for the weights that do not fit the cache.

  // The smallest plan that holds the rows, or else the largest.
  const Plan& holding(std::size_t rows) const;
};

struct Choice {
  const Plan* plan;
  std::uint32_t rows;  // Fewer than the plan's where it is padded.
};

class Planner {
 public:
  // The catalog must outlive the planner.
  void lay_out(const Catalog& catalog, jink_strategy strategy, std::uint32_t max_rows, Carver& carver);

  // Fills in what was laid out.
  void build();

  // The same with a runner's own catalog, which has plans for the same row counts. `follow_steps` comes next.
  void build_on(const Catalog& own);

  // For when the catalog's steps have been prepared again. Plans are bound again as they are needed. Comparing them
  // would need them all, so the split strategy just takes batches of up to `worthwhile_rows`.
  void follow_steps(std::uint32_t worthwhile_rows);

  // The most rows in one batch.
  std::uint32_t max_rows() const { return max_rows_; }

  // The batch that a long run is mostly made of.
  Choice bulk() { return next(table_.size()); }

  // The next batch, with `rows_left` above 0. It changes the planner only where the plan is not yet bound.
  Choice next(std::size_t rows_left) {
    const Choice choice = table_[std::min(rows_left, table_.size()) - 1];
    if (choice.plan->cycles == 0) [[unlikely]]
      plan::bind(*const_cast<Plan*>(choice.plan), catalog_->steps);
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
  jink_strategy strategy_ = JINK_STRATEGY_SPLIT;
  std::uint32_t max_rows_ = 0;
};

}  // namespace jink::plan
