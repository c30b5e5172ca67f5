// The tree ensembles of the ai.onnx.ml domain. Each lists its nodes in columns: one attribute for each field.
#include <algorithm>
#include <cmath>
#include <map>

#include "engine/cook/compose/forest.hpp"
#include "loaders/onnx/operators/classifier.hpp"

namespace jink::onnx {
namespace {

using graph::Forest;
using Doubles = std::vector<double>;

// By their numbers in TreeEnsemble. The older operators spell them out, and lack the last.
constexpr std::pair<std::string_view, Forest::Test> branch_modes[] = {
    {"BRANCH_LEQ", Forest::Test::at_most}, {"BRANCH_LT", Forest::Test::below}, {"BRANCH_GTE", Forest::Test::at_least},
    {"BRANCH_GT", Forest::Test::above},    {"BRANCH_EQ", Forest::Test::among}, {"BRANCH_NEQ", Forest::Test::unequal},
    {"BRANCH_MEMBER", Forest::Test::among}};
constexpr std::int64_t member_mode = 6;

template <class List>
List with_entries(List list, std::size_t count, std::string_view name) {
  if (list.size() != count) invalid("{} must have {} entries, but has {}", name, count, list.size());
  return list;
}

Ints integer_column(Call& call, const std::string& name, std::size_t count) {
  return with_entries(call.integers(name, {}), count, name);
}

Doubles tensor_numbers(Call& call, const std::string& name) {
  const auto* weight = call.find<std::shared_ptr<Weight>>(name);
  return weight != nullptr ? (*weight)->tensor().to_doubles() : Doubles{};
}

// An attribute of floats, or its twin that holds doubles.
Doubles listed_numbers(Call& call, const std::string& name) {
  const auto floats = call.get<Floats>(name, Floats{});
  const Doubles doubles = tensor_numbers(call, name + "_as_tensor");
  return floats.empty() ? doubles : Doubles(floats.begin(), floats.end());
}

Ints missing_value_column(Call& call, std::size_t count) {
  const Ints flags = call.integers("nodes_missing_value_tracks_true", {});
  return flags.empty() ? Ints(count) : with_entries(flags, count, "nodes_missing_value_tracks_true");
}

// Integers are compared as f32, as ONNX Runtime does.
Operand tree_features(Call& call) {
  const Operand x = ml_features(call);
  return x.type() == Type::f64 ? x : x.cast(Type::f32);
}

// The two older operators, which name each node by its tree's id and its own. `voter` is "class" or "target".
Forest read_forest_by_ids(Call& call, const std::string& voter, std::int64_t targets) {
  for (const std::string_view hint : {"nodes_hitrates", "nodes_hitrates_as_tensor"}) call.ignore(hint);
  const auto modes = call.get<Names>("nodes_modes");
  const std::size_t count = modes.size();
  const Ints trees = integer_column(call, "nodes_treeids", count), ids = integer_column(call, "nodes_nodeids", count);

  Forest forest{.targets = targets};
  std::map<std::pair<std::int64_t, std::int64_t>, Forest::Link> links;
  std::map<std::int64_t, bool> has_root;
  for (std::size_t i = 0, branches = 0; i < count; ++i) {
    const bool is_leaf = modes[i] == "LEAF";
    const Forest::Link link{.is_leaf = is_leaf,
                            .index = static_cast<std::int64_t>(is_leaf ? i - branches : branches++)};
    if (!links.try_emplace({trees[i], ids[i]}, link).second) invalid("tree {} has two nodes {}", trees[i], ids[i]);
    if (!std::exchange(has_root[trees[i]], true)) forest.roots.push_back(link);
    if (is_leaf) forest.leaves.emplace_back();
  }
  const auto link_to = [&](std::int64_t tree, std::int64_t id) {
    const auto found = links.find({tree, id});
    if (found == links.end()) invalid("tree {} has no node {}", tree, id);
    return found->second;
  };

  const Ints features = integer_column(call, "nodes_featureids", count), missing = missing_value_column(call, count);
  const Ints if_true = integer_column(call, "nodes_truenodeids", count);
  const Ints if_false = integer_column(call, "nodes_falsenodeids", count);
  const Doubles thresholds = with_entries(listed_numbers(call, "nodes_values"), count, "nodes_values");
  for (std::size_t i = 0; i < count; ++i) {
    if (modes[i] == "LEAF") continue;
    const auto* mode = std::find_if(branch_modes, branch_modes + member_mode,
                                    [&](const auto& entry) { return entry.first == modes[i]; });
    if (mode == branch_modes + member_mode) invalid("nodes_modes holds the unknown '{}'", modes[i]);
    forest.branches.push_back({.feature = features[i],
                               .test = mode->second,
                               .numbers = {thresholds[i]},
                               .missing_is_true = missing[i] != 0,
                               .if_true = link_to(trees[i], if_true[i]),
                               .if_false = link_to(trees[i], if_false[i])});
  }

  const Doubles weights = listed_numbers(call, voter + "_weights");
  const Ints vote_trees = integer_column(call, voter + "_treeids", weights.size());
  const Ints vote_nodes = integer_column(call, voter + "_nodeids", weights.size());
  const Ints vote_targets = integer_column(call, voter + "_ids", weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const Forest::Link link = link_to(vote_trees[i], vote_nodes[i]);
    // Old converters also give weights to branches, where they mean nothing.
    if (link.is_leaf) forest.leaves[link.index].push_back({.target = vote_targets[i], .weight = weights[i]});
  }
  return forest;
}

Operand with_base_values(Call& call, const Operand& scores) {
  const Doubles base = listed_numbers(call, "base_values");
  if (base.empty()) return scores;
  const std::int64_t targets = scores.extent(1);
  if (std::ssize(base) != targets) unsupported("it has {} base_values for {} scores", base.size(), targets);
  return scores + call.constant(Tensor::from_doubles({targets}, base, scores.type()));
}

Results tree_ensemble_regressor(Call& call) {
  const Forest forest = read_forest_by_ids(call, "target", checked_size(call.integer("n_targets", 1), "n_targets"));
  const auto reduction = call.choice<Reduction>(
      "aggregate_function",
      {{"SUM", Reduction::sum}, {"AVERAGE", Reduction::mean}, {"MIN", Reduction::min}, {"MAX", Reduction::max}});
  const Operand totals = with_base_values(call, apply_forest(forest, tree_features(call), reduction));
  return post_transform(call, totals.cast(Type::f32));
}

// For two classes, converters write one score, as votes for class 0, and it speaks for class 1. The specification is
// silent on this. As in ONNX Runtime, the score is a probability if no vote is negative, and otherwise a margin.
Results classify_by_one_score(Call& call, const Operand& score, bool is_probability) {
  const bool is_logit = call.choice<bool>("post_transform", {{"NONE", false}, {"LOGISTIC", true}});
  const Operand is_second = less(is_probability ? 0.5 : 0, score).squeeze({1});
  const Operand other = is_probability && !is_logit ? 1 - score : -score;
  const Operand scores = concat({other, score}, 1).cast(Type::f32);
  return Items{class_label(call, is_second.cast(Type::i64)), post_transform(call, scores)};
}

Results tree_ensemble_classifier(Call& call) {
  Forest forest = read_forest_by_ids(call, "class", class_count(call));
  bool has_one_score = forest.targets == 2, has_negative_vote = false;
  for (const auto& votes : forest.leaves) {
    for (const Forest::Vote& vote : votes) {
      has_one_score &= vote.target == 0;
      has_negative_vote |= vote.weight < 0;
    }
  }
  if (has_one_score) forest.targets = 1;
  const Operand scores = with_base_values(call, apply_forest(forest, tree_features(call), Reduction::sum));
  return has_one_score ? classify_by_one_score(call, scores, !has_negative_vote)
                       : classify(call, scores.cast(Type::f32));
}

// The newer operator, which lists branches and leaves apart, and names them by their positions.
Forest read_forest_by_positions(Call& call) {
  call.ignore("nodes_hitrates");
  const Doubles splits = tensor_numbers(call, "nodes_splits"), members = tensor_numbers(call, "membership_values");
  const std::size_t count = splits.size();
  const Doubles modes = with_entries(tensor_numbers(call, "nodes_modes"), count, "nodes_modes");
  const Ints features = integer_column(call, "nodes_featureids", count), missing = missing_value_column(call, count);
  const auto read_links = [&](const std::string& side) {
    const Ints are_leaves = integer_column(call, "nodes_" + side + "leafs", count);
    std::vector<Forest::Link> links;
    for (const std::int64_t index : integer_column(call, "nodes_" + side + "nodeids", count)) {
      links.push_back({.is_leaf = are_leaves[links.size()] != 0, .index = index});
    }
    return links;
  };
  const std::vector<Forest::Link> if_true = read_links("true"), if_false = read_links("false");

  Forest forest{.targets = checked_size(call.integer("n_targets", 1), "n_targets")};
  auto next_member = members.begin();
  for (std::size_t i = 0; i < count; ++i) {
    if (!(modes[i] >= 0 && modes[i] <= member_mode)) invalid("nodes_modes holds the unknown {}", modes[i]);
    Doubles numbers{splits[i]};
    if (modes[i] == member_mode) {
      const auto end = std::find_if(next_member, members.end(), [](double number) { return std::isnan(number); });
      if (end == members.end()) invalid("membership_values has too few sets, each of which ends in NaN");
      numbers.assign(next_member, end);
      next_member = end + 1;
    }
    forest.branches.push_back({.feature = features[i],
                               .test = branch_modes[static_cast<int>(modes[i])].second,
                               .numbers = std::move(numbers),
                               .missing_is_true = missing[i] != 0,
                               .if_true = if_true[i],
                               .if_false = if_false[i]});
  }
  for (const std::int64_t root : call.get<Ints>("tree_roots")) forest.roots.push_back({.index = root});
  const Doubles weights = tensor_numbers(call, "leaf_weights");
  for (const std::int64_t target : integer_column(call, "leaf_targetids", weights.size())) {
    forest.leaves.push_back({{.target = target, .weight = weights[forest.leaves.size()]}});
  }
  return forest;
}

// What an attribute's number stands for.
template <class Meaning>
Meaning numbered_choice(Call& call, std::string_view name, std::int64_t usual, std::initializer_list<Meaning> all) {
  const std::int64_t number = call.integer(name, usual);
  if (number < 0 || number >= std::ssize(all)) unsupported("{} {} is not supported", name, number);
  return all.begin()[number];
}

Results tree_ensemble(Call& call) {
  const auto reduction =
      numbered_choice(call, "aggregate_function", 1, {Reduction::mean, Reduction::sum, Reduction::min, Reduction::max});
  const auto transform = numbered_choice(call, "post_transform", 0,
                                         {ScoreTransform::none, ScoreTransform::softmax, ScoreTransform::logistic,
                                          ScoreTransform::softmax_of_nonzero, ScoreTransform::probit});
  const Forest forest = read_forest_by_positions(call);
  return transform_scores(transform, apply_forest(forest, tree_features(call), reduction));
}

constexpr Operator ml_tree_table[] = {
    {"TreeEnsemble", 5, tree_ensemble, "", ml},
    {"TreeEnsembleClassifier", 1, tree_ensemble_classifier,
     "One score for two classes takes one base value, and no transform but LOGISTIC.", ml},
    {"TreeEnsembleRegressor", 1, tree_ensemble_regressor, "", ml},
};

}  // namespace

Family ml_tree_operators() { return ml_tree_table; }

}  // namespace jink::onnx
