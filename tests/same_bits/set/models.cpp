// Forests, recurrent cells and selections, which each run as one step.
#include <array>

#include "engine/cook/compose/forest.hpp"
#include "tests/same_bits/set/draft.hpp"

namespace jink::test {
namespace {

void forests(Draft& draft) {
  using graph::Forest;
  constexpr std::int64_t branches = 60;
  Forest forest{.targets = 3};
  for (std::int64_t i = 0; i < branches; ++i) {
    const auto ahead = [&](std::int64_t steps) {
      return Forest::Link{.is_leaf = i + steps >= branches || i % 7 == steps, .index = (i + steps) % branches};
    };
    const auto number = static_cast<double>(i % 9 - 4);
    forest.branches.push_back({.feature = i % 5,
                               .test = static_cast<Forest::Test>(i % 6),
                               .numbers = {number / 4},
                               .missing_is_true = i % 4 == 0,
                               .if_true = ahead(1),
                               .if_false = ahead(3)});
    forest.leaves.push_back({{.target = i % 3, .weight = number / 7}, {.target = 1, .weight = number / 3}});
    if (i % 5 == 0) forest.roots.push_back({.index = i});
  }
  for (const graph::Type type : {graph::Type::f32, graph::Type::f64}) {
    const graph::Operand x(draft, draft.feed({4, 5}, type));
    for (const auto reduction : {graph::Reduction::sum, graph::Reduction::min, graph::Reduction::max}) {
      draft.keep(apply_forest(forest, x, reduction));
    }
  }
}

void cells(Draft& draft) {
  for (const linalg::Cell cell : {linalg::Cell::lstm, linalg::Cell::gru}) {
    graph::Recurrent op{.cell = cell, .gate_columns = {32, 0, 64, 96}};
    op.gate_columns.resize(static_cast<std::size_t>(gate_count(cell)));
    const graph::Value inputs = draft.feed({5, 2, 128});
    const graph::Value initial = draft.feed({2, 32 * state_count(cell)});
    const graph::Value weights = draft.weights({2, 21, gate_count(cell), 16});
    draft.keep(draft.add(op, {inputs, initial, weights}));
  }
}

void selections(Draft& draft) {
  const graph::Value flags = draft.feed({3, 7}, graph::Type::boolean);
  const graph::Values positions = draft.add(graph::TruePositions{}, {flags});
  draft.keep(positions);
  const graph::Extent found = draft.new_length(positions[1], "the count", 21);
  draft.keep(iota(draft, found).reduce(graph::Reduction::sum, {0}));

  const graph::Value boxes = draft.feed({1, 40, 4});
  const graph::Value scores = draft.feed({1, 2, 40});
  const graph::Value most = draft.constant(graph::Tensor::scalar(graph::Type::i64, 12));
  const graph::Value overlap = draft.constant(graph::Tensor::scalar(graph::Type::f32, 0.25));
  const graph::Value least_score = draft.constant(graph::Tensor::scalar(graph::Type::f32, -0.5));
  for (const bool centered : {false, true}) {
    draft.keep(
        draft.add(graph::Suppress{.most = 24, .centered = centered}, {boxes, scores, most, overlap, least_score}));
  }
}

constexpr std::array model_table = {Recipe{"forests", forests}, Recipe{"cells", cells},
                                    Recipe{"selections", selections}};

}  // namespace

std::span<const Recipe> model_recipes() { return model_table; }

}  // namespace jink::test
