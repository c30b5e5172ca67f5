#include "engine/runtime/plan/planner.hpp"

#include <doctest/doctest.h>

#include <utility>
#include <vector>

namespace jink::plan {
namespace {

using Cover = std::vector<std::pair<std::uint32_t, std::uint32_t>>;  // The plan's rows, and the batch's.

Cover cover(std::vector<Plan> plans, jink_strategy strategy, std::size_t rows, std::uint32_t max_rows = 8,
            std::size_t row_arena_bytes = 64) {
  const Catalog catalog{.plans = plans, .row_arena_bytes = row_arena_bytes};
  Block block;
  REQUIRE(block.allocate({}, 1 << 16, "a test", nullptr) == JINK_OK);
  Carver carver(block.data());
  Planner planner;
  planner.lay_out(catalog, strategy, max_rows, carver);
  planner.build();

  Cover batches;
  for (; rows != 0; rows -= batches.back().second) {
    const Choice choice = planner.next(rows);
    batches.emplace_back(choice.plan->rows, choice.rows);
  }
  return batches;
}

std::vector<Plan> usual_plans() { return {{{}, 1, 100}, {{}, 2, 130}, {{}, 4, 200}, {{}, 8, 380}}; }

TEST_CASE("split takes the cheapest cover") {
  const auto split = [](std::size_t rows) { return cover(usual_plans(), JINK_STRATEGY_SPLIT, rows); };
  CHECK(split(1) == Cover{{1, 1}});
  CHECK(split(3) == Cover{{4, 3}});
  CHECK(split(5) == Cover{{8, 5}});
  CHECK(split(7) == Cover{{8, 7}});
  CHECK(split(20) == Cover{{8, 8}, {8, 8}, {4, 4}});
  CHECK(split(800) == Cover(100, {8, 8}));
  CHECK(cover(usual_plans(), JINK_STRATEGY_SPLIT, 5, 3) == Cover{{4, 3}, {2, 2}});
}

TEST_CASE("a crowd's plan takes fewer rows than it has, where that is cheaper") {
  const std::vector<Plan> plans = {{{}, 1, 100}, {{}, 8, 380}, {{}, 48, 1800}};
  CHECK(cover(plans, JINK_STRATEGY_SPLIT, 20, 48) == Cover{{48, 20}});
  CHECK(cover(plans, JINK_STRATEGY_SPLIT, 1, 48) == Cover{{1, 1}});
}

TEST_CASE("split leaves out a plan that does not pay") {
  CHECK(cover({{{}, 1, 100}, {{}, 4, 300}, {{}, 8, 700}}, JINK_STRATEGY_SPLIT, 40) == Cover(10, {4, 4}));
  const std::vector<Plan> nearly_linear = {{{}, 1, 100}, {{}, 8, 790}};
  CHECK(cover(nearly_linear, JINK_STRATEGY_SPLIT, 8) == Cover{{8, 8}});
  CHECK(cover(nearly_linear, JINK_STRATEGY_SPLIT, 8, 8, 1 << 20) == Cover(8, {1, 1}));
}

TEST_CASE("pad, single and exact cover rows as they say") {
  CHECK(cover(usual_plans(), JINK_STRATEGY_PAD, 1) == Cover{{8, 1}});
  CHECK(cover(usual_plans(), JINK_STRATEGY_PAD, 18) == Cover{{8, 8}, {8, 8}, {8, 2}});
  CHECK(cover(usual_plans(), JINK_STRATEGY_PAD, 5, 4) == Cover{{4, 4}, {4, 1}});
  CHECK(cover(usual_plans(), JINK_STRATEGY_SINGLE, 3) == Cover(3, {1, 1}));
  CHECK(cover({{{}, 4, 200}}, JINK_STRATEGY_SINGLE, 2) == Cover(2, {4, 1}));
  CHECK(cover(usual_plans(), JINK_STRATEGY_EXACT, 7) == Cover{{7, 7}});
  CHECK(cover(usual_plans(), JINK_STRATEGY_EXACT, 45, 20) == Cover{{20, 20}, {20, 20}, {5, 5}});
}

}  // namespace
}  // namespace jink::plan
