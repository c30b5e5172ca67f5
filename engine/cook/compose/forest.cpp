// Turns a forest into the tables that kernels/trees.hpp describes.
#include "engine/cook/compose/forest.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/trees.hpp"

namespace jink::graph {
namespace {

constexpr double infinite_vote = std::numeric_limits<double>::infinity();

void check_forest(const Forest& forest, std::int64_t features) {
  const auto check_index = [](std::int64_t index, std::int64_t count, const char* what) {
    if (index < 0 || index >= count) fail(Fault::invalid_model, "a tree names {} {}, of {}", what, index, count);
  };
  const auto check_link = [&](const Forest::Link& link) {
    check_index(link.index, link.is_leaf ? std::ssize(forest.leaves) : std::ssize(forest.branches),
                link.is_leaf ? "leaf" : "branch");
  };
  if (forest.roots.empty()) fail(Fault::invalid_model, "it has no trees");
  std::ranges::for_each(forest.roots, check_link);
  for (const Forest::Branch& branch : forest.branches) {
    check_index(branch.feature, features, "feature");
    check_link(branch.if_true);
    check_link(branch.if_false);
  }
  for (const auto& votes : forest.leaves) {
    for (const Forest::Vote& vote : votes) check_index(vote.target, forest.targets, "target");
  }
}

// The most tests on the way to any leaf, where branch i takes tests[i] of them.
std::int64_t forest_depth(const Forest& forest, const Ints& tests) {
  Ints parents_left(forest.branches.size()), above(forest.branches.size()), ready;
  for (const Forest::Branch& branch : forest.branches) {
    for (const Forest::Link& link : {branch.if_true, branch.if_false}) {
      if (!link.is_leaf) ++parents_left[link.index];
    }
  }
  for (std::int64_t i = 0; i < std::ssize(parents_left); ++i) {
    if (parents_left[i] == 0) ready.push_back(i);
  }
  std::int64_t deepest = 0;
  for (std::size_t next = 0; next < ready.size(); ++next) {
    const Forest::Branch& branch = forest.branches[ready[next]];
    const std::int64_t depth = above[ready[next]] + tests[ready[next]];
    deepest = std::max(deepest, depth);
    for (const Forest::Link& link : {branch.if_true, branch.if_false}) {
      if (link.is_leaf) continue;
      above[link.index] = std::max(above[link.index], depth);
      if (--parents_left[link.index] == 0) ready.push_back(link.index);
    }
  }
  if (ready.size() != forest.branches.size()) fail(Fault::invalid_model, "a tree's branches form a cycle");
  return deepest;
}

// Each leaf's votes as a line of one width, which starts at a target of the leaf's own. The trees of a boosted
// classifier each vote for one class, so their lines have one element.
struct VoteTable {
  std::int64_t width = 1;
  Ints first_targets;
  std::vector<double> weights;

  VoteTable(const Builder& builder, const Forest& forest, Reduction reduction, double no_vote) {
    for (const auto& votes : forest.leaves) {
      first_targets.push_back(forest.targets);
      for (const Forest::Vote& vote : votes) first_targets.back() = std::min(first_targets.back(), vote.target);
      for (const Forest::Vote& vote : votes) width = std::max(width, vote.target - first_targets.back() + 1);
    }
    weights.resize(table_size(builder, {std::ssize(forest.leaves), width}), no_vote);
    for (std::int64_t leaf = 0; leaf < std::ssize(forest.leaves); ++leaf) {
      first_targets[leaf] = std::min(first_targets[leaf], forest.targets - width);
      for (const Forest::Vote& vote : forest.leaves[leaf]) {
        double& weight = weights[leaf * width + vote.target - first_targets[leaf]];
        if (reduction == Reduction::sum) weight += vote.weight;
        if (reduction == Reduction::min) weight = std::min(weight, vote.weight);
        if (reduction == Reduction::max) weight = std::max(weight, vote.weight);
      }
    }
  }
};

// The nodes, for features of one type. A branch whose test is several intervals becomes a chain of nodes. Each node
// that tests has a pair of places for its two children, and a child with two parents is written in both their pairs.
template <class Number>
class NodeTable {
 public:
  NodeTable(const Forest& forest, const Ints& first_targets)
      : first_targets_(first_targets), nodes_(forest.roots.size()) {
    for (const Forest::Branch& branch : forest.branches) add_tests(branch);
    for (std::size_t i = 0; i < forest.roots.size(); ++i) put(i, forest.roots[i]);
    for (std::size_t i = 0; i < forest.branches.size(); ++i) {
      const std::size_t first = first_nodes_[i].next, end = first + 2 * static_cast<std::size_t>(tests[i]);
      for (std::size_t pair = first; pair < end; pair += 2) put(pair, forest.branches[i].if_true);
      put(end - 1, forest.branches[i].if_false);
    }
  }

  Tensor tensor() const {
    return Tensor::from_bytes(sizeof(Key) == 4 ? Type::u32 : Type::u64, {std::ssize(nodes_), 4},
                              std::as_bytes(std::span(nodes_)));
  }

  Ints tests;  // How many nodes each branch takes.

 private:
  using Key = kernels::KeyOf<Number>;
  using PackedNode = kernels::TreeNode<Key>;
  static constexpr Key missing = ~Key{0};

  struct Interval {
    Key first, last;  // It may wrap around.
  };
  static constexpr Interval nothing{.first = 0, .last = 0};
  static constexpr Interval everything{.first = 1, .last = missing};  // Only a leaf spans the unused key too.

  // The key of the largest number that is at most `bound`, or below it. This compares keys, as the cook too flushes
  // denormals.
  static Key last_key(double bound, bool inclusive) {
    if constexpr (sizeof(Number) == 8) return kernels::key_of(bound) - (inclusive ? 0 : 1);
    constexpr double least_normal = std::numeric_limits<float>::min();
    if (std::abs(bound) < least_normal) {
      const double steps = std::ldexp(bound, 149);  // Of the smallest denormal.
      const auto whole = static_cast<std::int32_t>(inclusive ? std::floor(steps) : std::ceil(steps) - 1);
      return kernels::key_of(Number{0}) + static_cast<Key>(whole);
    }
    const auto nearest = static_cast<Number>(bound);
    return kernels::key_of(nearest) - (nearest > bound || (nearest == bound && !inclusive) ? 1 : 0);
  }

  // The keys for which the test is true.
  static std::vector<Interval> intervals_of(const Forest::Branch& branch) {
    const Key lowest = branch.missing_is_true ? missing : 0, highest = branch.missing_is_true ? missing : missing - 1;
    std::vector<Interval> intervals;
    for (const double number : branch.numbers) {
      if (std::isnan(number)) continue;
      const Key at_most = last_key(number, true), below = last_key(number, false);
      switch (branch.test) {
        case Forest::Test::at_most: return {{.first = lowest, .last = at_most}};
        case Forest::Test::below: return {{.first = lowest, .last = below}};
        case Forest::Test::at_least: return {{.first = below + 1, .last = highest}};
        case Forest::Test::above: return {{.first = at_most + 1, .last = highest}};
        case Forest::Test::unequal:
          return {at_most == below ? everything : Interval{.first = at_most + 1, .last = below}};
        case Forest::Test::among:
          if (at_most != below) intervals.push_back({.first = at_most, .last = at_most});
      }
    }
    if (branch.test == Forest::Test::unequal) return {everything};
    if (branch.missing_is_true) intervals.push_back({.first = missing, .last = missing});
    return intervals.empty() ? std::vector{nothing} : intervals;
  }

  void add_tests(const Forest::Branch& branch) {
    tests.push_back(0);
    for (const Interval& interval : intervals_of(branch)) {
      const PackedNode node{.first = interval.first,
                            .span = interval.last - interval.first,
                            .feature = static_cast<Key>(branch.feature),
                            .next = static_cast<Key>(nodes_.size())};
      if (tests.back()++ == 0) {
        first_nodes_.push_back(node);
      } else {
        nodes_.back() = node;  // Where the test before it fails.
      }
      nodes_.resize(nodes_.size() + 2);
    }
  }

  void put(std::size_t place, const Forest::Link& link) {
    nodes_[place] = !link.is_leaf ? first_nodes_[link.index]
                                  : PackedNode{.first = static_cast<Key>(link.index),
                                               .span = ~Key{0},
                                               .feature = static_cast<Key>(first_targets_[link.index]),
                                               .next = static_cast<Key>(place)};
  }

  const Ints& first_targets_;
  std::vector<PackedNode> nodes_;
  std::vector<PackedNode> first_nodes_;  // Of each branch.
};

template <class Number>
Operand add_trees(const Forest& forest, const Operand& features, Reduction reduction, double no_vote) {
  Builder& builder = features.builder();
  const VoteTable votes(builder, forest, reduction, no_vote);
  const NodeTable<Number> nodes(forest, votes.first_targets);
  const Trees op{.trees = std::ssize(forest.roots),
                 .depth = forest_depth(forest, nodes.tests),
                 .targets = forest.targets,
                 .reduction = reduction};
  const Tensor leaves = Tensor::from_doubles({std::ssize(forest.leaves), votes.width}, votes.weights, features.type());
  return features.sibling(builder.add(op, {features, builder.constant(nodes.tensor()), builder.constant(leaves)})[0]);
}

}  // namespace

Operand apply_forest(const Forest& forest, const Operand& features, Reduction reduction) {
  if (reduction == Reduction::mean) {
    return apply_forest(forest, features, Reduction::sum) / static_cast<double>(forest.roots.size());
  }
  check_forest(forest, features.extent(1));
  const double no_vote =
      reduction == Reduction::sum ? 0 : (reduction == Reduction::min ? infinite_vote : -infinite_vote);
  const Operand totals = features.type() == Type::f64 ? add_trees<double>(forest, features, reduction, no_vote)
                                                      : add_trees<float>(forest, features, reduction, no_vote);
  return reduction == Reduction::sum ? totals : select(equal(totals, no_vote), 0, totals);
}

}  // namespace jink::graph
