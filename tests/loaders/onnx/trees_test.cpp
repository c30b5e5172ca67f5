// How the three tree operators are read. The graph's own tests check the walk itself.
#include <doctest/doctest.h>

#include <cmath>

#include "tests/loaders/onnx/text_model.hpp"

namespace jink::test {
namespace {

// Two stumps: x[0] <= 0, and x[1] > 1. Each has its true side first.
std::string two_stumps(const std::string& op, const std::string& voter, const std::string& rest) {
  return "ai.onnx.ml." + op + R"(<nodes_treeids = [7, 7, 7, 2, 2, 2], nodes_nodeids = [0, 1, 2, 0, 5, 4],
      nodes_modes = ["BRANCH_LEQ", "LEAF", "LEAF", "BRANCH_GT", "LEAF", "LEAF"], nodes_featureids = [0, 0, 0, 1, 0, 0],
      nodes_values = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0], nodes_truenodeids = [1, 0, 0, 5, 0, 0],
      nodes_falsenodeids = [2, 0, 0, 4, 0, 0], nodes_missing_value_tracks_true = [0, 0, 0, 1, 0, 0], )" +
         voter + "_treeids = [7, 7, 2, 2], " + voter + "_nodeids = [1, 2, 5, 4], " + rest + ">(x)";
}

const Tensor stump_features = floats({3, 2}, {0, 1, 1, 2, NAN, NAN});

TEST_CASE("TreeEnsembleRegressor") {
  const auto regressor = [](const std::string& rest) {
    const std::string votes = "target_weights = [1.0, 2.0, 10.0, 20.0], " + rest;
    return TextModel{17, "y = " + two_stumps("TreeEnsembleRegressor", "target", votes), {{"x", stump_features}}};
  };
  check_model(regressor("target_ids = [0, 0, 0, 0], n_targets = 1, base_values = [0.5]"), {3, 1}, {21.5, 12.5, 12.5});
  check_model(regressor(R"(target_ids = [0, 1, 1, 0], n_targets = 2, aggregate_function = "AVERAGE")"), {3, 2},
              {10.5, 0, 0, 6, 0, 6});
  check_model(regressor(R"(target_ids = [0, 1, 1, 0], n_targets = 2, aggregate_function = "MIN")"), {3, 2},
              {1, 0, 0, 2, 0, 2});
  check_mentions(error_of(regressor("target_ids = [0, 0, 0], n_targets = 1")), {"target_ids must have 4 entries"});
  check_mentions(error_of(regressor("target_ids = [0, 0, 0, 1], n_targets = 1")), {"target 1, of 1"});
}

TEST_CASE("TreeEnsembleClassifier") {
  const auto check = [](const std::string& rest, const Ints& labels, const Numbers& scores) {
    const std::string node = "y, z = " + two_stumps("TreeEnsembleClassifier", "class", rest);
    const std::vector<Tensor> outputs = run({17, node, {{"x", stump_features}}, {}, {"y", "z"}});
    CHECK(outputs[0].to_ints() == labels);
    check_close(outputs[1].to_doubles(), scores);
  };
  check("classlabels_int64s = [4, 5, 6], class_ids = [0, 1, 2, 0], class_weights = [1.0, 2.0, 3.0, 4.0]", {4, 6, 6},
        {5, 0, 0, 0, 2, 3, 0, 2, 3});
  const std::string one_score = "classlabels_int64s = [4, 5], class_ids = [0, 0, 0, 0], ";
  check(one_score + "class_weights = [0.1, 0.2, 0.4, 0.3]", {4, 5, 5}, {0.6, 0.4, 0.4, 0.6, 0.4, 0.6});
  check(one_score + R"(class_weights = [-1.0, 0.0, 0.1, 0.0], post_transform = "LOGISTIC")", {4, 5, 5},
        {0.7310586, 0.2689414, 0.4750208, 0.5249792, 0.4750208, 0.5249792});
}

TEST_CASE("TreeEnsemble, with a set of categories") {
  const std::string node = R"(y = ai.onnx.ml.TreeEnsemble<n_targets = 2, tree_roots = [0],
      nodes_modes = uint8[2] {6, 1}, nodes_featureids = [0, 0], nodes_splits = float[2] {0.0, 3.0},
      membership_values = float[3] {2.0, 5.0, -0.0}, nodes_trueleafs = [1, 1], nodes_truenodeids = [0, 1],
      nodes_falseleafs = [0, 1], nodes_falsenodeids = [1, 2], leaf_targetids = [0, 1, 1],
      leaf_weights = float[3] {1.0, 10.0, 100.0}>(x))";
  check_model({.opset = 17, .nodes = node, .inputs = {{"x", floats({4, 1}, {2, 5, 1, 3})}}, .ml_opset = 5}, {4, 2},
              {1, 0, 1, 0, 0, 10, 0, 100});
}

}  // namespace
}  // namespace jink::test
