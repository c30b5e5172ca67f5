#include "engine/cook/compose/forest.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/cook/schedule/program.hpp"

namespace jink::test {
namespace {

using graph::Forest;

bool takes_true_side(const Forest::Branch& branch, double x) {
  if (std::isnan(x) && branch.missing_is_true) return true;
  switch (branch.test) {
    case Forest::Test::at_most: return x <= branch.numbers[0];
    case Forest::Test::below: return x < branch.numbers[0];
    case Forest::Test::at_least: return x >= branch.numbers[0];
    case Forest::Test::above: return x > branch.numbers[0];
    case Forest::Test::unequal: return x != branch.numbers[0];
    default: return std::ranges::count(branch.numbers, x) > 0;
  }
}

std::vector<double> walk_forest(const Forest& forest, const double* features, graph::Reduction reduction) {
  std::vector<double> totals(forest.targets);
  std::vector<bool> has_vote(totals.size());
  for (Forest::Link link : forest.roots) {
    while (!link.is_leaf) {
      const Forest::Branch& branch = forest.branches[link.index];
      link = takes_true_side(branch, features[branch.feature]) ? branch.if_true : branch.if_false;
    }
    for (const auto& [target, weight] : forest.leaves[link.index]) {
      double& total = totals[target];
      if (reduction == graph::Reduction::sum || !has_vote[target]) {
        total += weight;
      } else {
        total = reduction == graph::Reduction::min ? std::min(total, weight) : std::max(total, weight);
      }
      has_vote[target] = true;
    }
  }
  return totals;
}

std::vector<double> run_forest(const Forest& forest, const graph::Tensor& x, graph::Reduction reduction) {
  graph::Builder builder;
  const graph::Operand features(builder, builder.input("x", x.type(), x.shape()));
  const graph::Value y = apply_forest(forest, features, reduction);
  return evaluate(builder.finish({{"y", y}}), {&x, 1})[0].to_doubles();
}

TEST_CASE("random forests decide exactly, with missing values, denormals and thresholds between floats") {
  const std::vector<double> awkward{0,   -0.0, 1,     -1,        0.1,      0.1F,      -0.1,     -0.1F,     0x1p-149,
                                    NAN, 1e39, 1e-46, -0x1p-149, INFINITY, -INFINITY, 0x1p-126, 0x1.8p-149};
  std::mt19937 random(3);
  const auto below = [&](std::int64_t count) { return static_cast<std::int64_t>(random() % count); };
  const auto any_number = [&] { return awkward[below(std::ssize(awkward))]; };
  constexpr std::int64_t nodes = 40, rows = 70, features = 3;
  for (int trial = 0; trial < 30; ++trial) {
    Forest forest{.leaves = std::vector<std::vector<Forest::Vote>>(nodes), .targets = 1 + below(6)};
    const auto link_after = [&](std::int64_t branch) {
      const std::int64_t next = branch + 1 + below(nodes / 2);
      return Forest::Link{.is_leaf = next >= nodes, .index = next % nodes};
    };
    for (std::int64_t i = 0; i < nodes; ++i) {
      Forest::Branch branch{.feature = below(features),
                            .test = static_cast<Forest::Test>(below(6)),
                            .numbers = {any_number()},
                            .missing_is_true = below(2) == 0,
                            .if_true = link_after(i),
                            .if_false = link_after(i)};
      while (branch.test == Forest::Test::among && below(2) == 0) branch.numbers.push_back(any_number());
      forest.branches.push_back(branch);
      while (below(3) != 0) forest.leaves[i].push_back({below(forest.targets), static_cast<double>(below(99) - 50)});
    }
    for (int tree = 0; tree <= trial; ++tree) forest.roots.push_back(link_after(below(nodes) - 1));

    std::vector<double> x(rows * features);
    std::ranges::generate(x, any_number);
    const graph::Tensor tensor = trial % 2 == 0 ? graph::Tensor::from_floats({rows, features}, {x.begin(), x.end()})
                                                : graph::Tensor::from_doubles({rows, features}, x, graph::Type::f64);
    if (trial % 2 == 0) x.assign(tensor.floats().begin(), tensor.floats().end());
    const auto reduction = std::array{graph::Reduction::sum, graph::Reduction::min, graph::Reduction::max}[trial % 3];
    std::vector<double> expected;
    for (std::int64_t row = 0; row < rows; ++row) {
      for (const double total : walk_forest(forest, &x[row * features], reduction)) expected.push_back(total);
    }
    CAPTURE(trial);
    CHECK(run_forest(forest, tensor, reduction) == expected);
  }
}

TEST_CASE("a forest that is not made of trees is refused") {
  const graph::Tensor x = graph::Tensor::from_floats({1, 2}, {0, 0});
  Forest forest{.roots = {{.index = 0}}, .branches = {{.numbers = {0}, .if_true = {.is_leaf = true}}}};
  forest.leaves.emplace_back();
  CHECK_THROWS_WITH(run_forest(forest, x, graph::Reduction::sum), "a tree's branches form a cycle");
  forest.branches[0].feature = 2;
  CHECK_THROWS_WITH(run_forest(forest, x, graph::Reduction::sum), "a tree names feature 2, of 2");
}

}  // namespace
}  // namespace jink::test
