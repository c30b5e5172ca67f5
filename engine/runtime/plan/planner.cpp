#include "engine/runtime/plan/planner.hpp"

#include <limits>

namespace jink::plan {
namespace {

// A kernel's estimate takes its operands to be in the cache. Where the arenas of a batch outgrow it,
// several rows at once must gain this much over one at a time.
constexpr float spill_factor = 1.15F;

}  // namespace

const Plan& Catalog::holding(std::size_t rows) const {
  const auto found = std::ranges::find_if(plans, [rows](const Plan& plan) { return plan.rows >= rows; });
  return found != plans.end() ? *found : plans.back();
}

void Planner::lay_out(const Catalog& catalog, jink_strategy strategy, std::uint32_t max_rows, Carver& carver) {
  catalog_ = &catalog;
  const std::uint32_t largest = catalog.plans.back().rows;
  strategy_ = strategy;
  max_rows_ = max_rows;
  if (strategy != JINK_STRATEGY_EXACT) max_rows_ = strategy == JINK_STRATEGY_SINGLE ? 1 : std::min(max_rows_, largest);

  const bool split = strategy == JINK_STRATEGY_SPLIT;
  table_ = carver.take<Choice>(split ? 2 * max_rows_ + 1 : max_rows_);
  if (split) costs_ = carver.take<float>(2 * max_rows_ + 1);
  if (strategy != JINK_STRATEGY_EXACT) return;

  exact_ = carver.take<Plan>(max_rows_);
  for (std::uint32_t index = 0; index < max_rows_; ++index) {
    const auto room = carver.take<BoundStep>(catalog.steps.size());
    if (!exact_.empty()) exact_[index] = {.steps = room, .rows = index + 1};
  }
}

void Planner::build() {
  if (strategy_ == JINK_STRATEGY_SPLIT) return build_split();
  for (std::uint32_t rows = 1; rows <= max_rows_; ++rows) {
    table_[rows - 1] = {exact_.empty() ? &catalog_->holding(max_rows_) : &exact_[rows - 1], rows};
  }
}

void Planner::build_on(const Catalog& own) {
  catalog_ = &own;
  if (strategy_ != JINK_STRATEGY_SPLIT) build();
}

void Planner::follow_steps(std::uint32_t worthwhile_rows) {
  for (Plan& plan : exact_.empty() ? catalog_->plans : exact_) plan.cycles = 0;
  if (strategy_ != JINK_STRATEGY_SPLIT) return;
  for (std::uint32_t rows_left = 1; rows_left <= table_.size(); ++rows_left) {
    const std::uint32_t rows = std::min({rows_left, max_rows_, worthwhile_rows});
    table_[rows_left - 1] = {&catalog_->holding(rows), rows};
  }
}

float Planner::cost(const Choice& choice) const {
  const bool spills = choice.rows > 1 && choice.rows * catalog_->row_arena_bytes > cache_bytes;
  // Kernels skip the rows that a batch lacks, but for a ragged tile.
  const float share = std::min(1.0F, static_cast<float>(choice.rows + 1) / static_cast<float>(choice.plan->rows));
  return (choice.plan->cycles * share + catalog_->weight_cycles) * (spills ? spill_factor : 1);
}

// Finds the cheapest cover of each row count up to two full batches. Longer runs start with the cheapest batch per
// row. Ties go to the larger plan, so that a cover reads 8 + 8 + 4.
void Planner::build_split() {
  const auto cheapest = [this](std::uint32_t rows, auto total_of) {
    Choice best{};
    float least = std::numeric_limits<float>::infinity();
    for (const Plan& plan : catalog_->plans) {
      const Choice choice{&plan, std::min({plan.rows, max_rows_, rows})};
      const float total = total_of(choice);
      if (!best.plan || total <= least * 1.0001F) {
        best = choice;
        least = total;
      }
      if (choice.rows == std::min(max_rows_, rows)) break;
    }
    return best;
  };

  for (std::uint32_t rows = 1; rows <= 2 * max_rows_; ++rows) {
    const auto total_of = [&](const Choice& choice) { return cost(choice) + costs_[rows - choice.rows]; };
    table_[rows - 1] = cheapest(rows, total_of);
    costs_[rows] = total_of(table_[rows - 1]);
  }
  table_.back() = cheapest(max_rows_, [this](const Choice& choice) { return cost(choice) / float(choice.rows); });
}

float Planner::cycles(std::size_t rows) {
  float total = 0;
  if (rows > table_.size()) {
    const Choice choice = bulk();
    const std::size_t batches = (rows - table_.size()) / choice.rows;
    total = choice.plan->cycles * static_cast<float>(batches);
    rows -= batches * choice.rows;
  }
  while (rows != 0) {
    const Choice choice = next(rows);
    total += choice.plan->cycles;
    rows -= choice.rows;
  }
  return total;
}

}  // namespace jink::plan
