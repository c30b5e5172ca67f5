// The ai.onnx.ml domain, other than trees. exports/ compares it with ONNX Runtime on what scikit-learn writes.
#include <doctest/doctest.h>

#include <cmath>

#include "engine/cook/cook.hpp"
#include "jink/model.hpp"
#include "loaders/onnx/onnx.hpp"
#include "tests/loaders/onnx/text_model.hpp"

namespace jink::test {
namespace {

void check_ml(const std::string& node, const Tensor& x, const Shape& shape, const Numbers& want) {
  check_model({17, "y = ai.onnx.ml." + node, {{"x", x}}}, shape, want);
}

// The label and the scores.
std::vector<Tensor> classify_with(const std::string& node, const Tensor& x) {
  return run({17, "y, z = ai.onnx.ml." + node, {{"x", x}}, {}, {"y", "z"}});
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

TEST_CASE("features are scaled, imputed, normalized and encoded") {
  const Tensor x = floats({2, 2}, {3, -4, 0, 0});
  check_ml("Scaler<offset = [1.0, 2.0], scale = [2.0]>(x)", x, {2, 2}, {4, -12, -2, -4});
  check_ml("Imputer<imputed_value_floats = [7.0, 8.0], replaced_value_float = 0.0>(x)", x, {2, 2}, {3, -4, 7, 8});
  check_ml("Binarizer<threshold = 0.0>(x)", x, {2, 2}, {1, 0, 0, 0});
  check_ml(R"(Normalizer<norm = "L2">(x))", x, {2, 2}, {0.6, -0.8, 0, 0});
  check_ml(R"(Normalizer<norm = "L1">(x))", x, {2, 2}, {3 / 7.0, -4 / 7.0, 0, 0});
  check_ml(R"(Normalizer<norm = "MAX">(x))", x, {2, 2}, {1, -4 / 3.0, 0, 0});
  check_ml("FeatureVectorizer<inputdimensions = [1, 3]>(x, x)", x, {2, 4}, {3, 3, -4, 0, 0, 0, 0, 0});
  check_ml("OneHotEncoder<cats_int64s = [0, 3]>(x)", x, {2, 2, 2}, {0, 1, 0, 0, 1, 0, 1, 0});
  check_ml("OneHotEncoder<cats_int64s = [0, 3], zeros = 0>(x)", floats({2}, {3, 0}), {2, 2}, {0, 1, 1, 0});
  check_ml("LabelEncoder<keys_floats = [0.0, 3.0], values_floats = [5.0, 6.0], default_float = 9.0>(x)", x, {2, 2},
           {6, 9, 5, 5});
  check_model({17, "y = ai.onnx.ml.ArrayFeatureExtractor(x, i)", {{"x", x}}, {{"i", ints({1, 1, 0})}}}, {2, 3},
              {-4, -4, 3, 0, 0, 0});
}

TEST_CASE("a Scaler subtracts from f64 before it narrows") {
  const Tensor x = Tensor::from_doubles({1, 1}, Numbers{1e9 + 0.25}, Type::f64);
  check_ml("Scaler<offset = [1000000000.0], scale = [4.0]>(x)", x, {1, 1}, {1});
}

TEST_CASE("linear models transform their scores") {
  const Tensor x = floats({1, 2}, {1, 2});
  const auto check = [&](const char* transform, const Numbers& want) {
    check_ml(
        fmt::format(R"(LinearRegressor<coefficients = [0.0, 0.0, 0.25, 0.0, 0.0, 0.25], intercepts = [0.0, 0.25, 0.475],
                                            targets = 3, post_transform = "{}">(x))",
                    transform),
        x, {1, 3}, want);
  };
  check("NONE", {0, 0.5, 0.975});
  check("LOGISTIC", {0.5, logistic(0.5), logistic(0.975)});
  check("SOFTMAX_ZERO", {0, logistic(-0.475), logistic(0.475)});
  const Tensor probit =
      run({17,
           R"(y = ai.onnx.ml.LinearRegressor<coefficients = [0.975, 0.0], post_transform = "PROBIT">(x))",
           {{"x", x}}})
          .at(0);
  CHECK(probit.floats()[0] == doctest::Approx(1.96).epsilon(2e-3));

  const std::vector<Tensor> binary = classify_with(
      R"(LinearClassifier<classlabels_ints = [7, 3], coefficients = [1.0, 1.0], intercepts = [-1.0], post_transform = "LOGISTIC">(x))",
      x);
  check_close(binary.at(0), {1}, {3});
  check_close(binary.at(1), {1, 2}, {logistic(-2), logistic(2)});
}

TEST_CASE("support-vector models apply their kernels, and classes win by votes") {
  const Tensor x = floats({1, 2}, {1, 2});
  const auto check = [&](const char* kernel, double want) {
    check_ml(fmt::format(R"(SVMRegressor<kernel_type = "{}", kernel_params = [0.5, 1.0, 2.0], n_supports = 1,
                                         support_vectors = [2.0, 1.0], coefficients = [3.0], rho = [1.0]>(x))",
                         kernel),
             x, {1, 1}, {3 * want + 1});
  };
  check("LINEAR", 4);
  check("POLY", 9);
  check("RBF", std::exp(-1));
  check("SIGMOID", std::tanh(3));

  const std::string three_classes =
      "SVMClassifier<classlabels_ints = [4, 5, 6], vectors_per_class = [1, 1, 1], rho = [0.0, 0.0, 0.0], "
      "support_vectors = [1.0, 0.0, 0.0, 1.0, 0.5, 0.5], coefficients = [1.0, -1.0, -1.0, 1.0, 1.0, -1.0]";
  const std::vector<Tensor> votes = classify_with(three_classes + ">(x)", x);
  check_close(votes.at(0), {1}, {5});
  check_close(votes.at(1), {1, 3}, {-1, -0.5, 0.5});

  // These contests agree exactly with probabilities in the ratio e^1 : e^2 : e^1.5, which the iteration approaches.
  const Numbers chances =
      classify_with(three_classes + ", prob_a = [-1.0, -1.0, -1.0], prob_b = [0.0, 0.0, 0.0]>(x)", x)
          .at(1)
          .to_doubles();
  const double total = std::exp(1) + std::exp(2) + std::exp(1.5);
  CHECK(chances.at(0) == doctest::Approx(std::exp(1) / total).epsilon(5e-3));
  CHECK(chances.at(1) == doctest::Approx(std::exp(2) / total).epsilon(5e-3));
}

TEST_CASE("text labels become indices, and the metadata holds the texts") {
  const TextModel model{17,
                        R"(label, scores = ai.onnx.ml.LinearClassifier<classlabels_strings = ["cat", "a, b"],
                                                                       coefficients = [-1.0, 1.0]>(x)
                           text = Cast<to = 8>(label)
                           y = Reshape(text, flat)
                           z = ai.onnx.ml.ZipMap<classlabels_int64s = [7, 3]>(scores)
                           n = ai.onnx.ml.LabelEncoder<keys_strings = ["cat"], values_int64s = [40]>(label))",
                        {{"x", floats({2, 1}, {2, -3})}},
                        {{"flat", ints({-1})}},
                        {"y", "z", "n"}};
  const std::vector<Tensor> results = run(model);
  CHECK(results.at(0).to_ints() == Ints{1, 0});
  check_close(results.at(1), {2, 2}, {-2, 2, 3, -3});
  CHECK(results.at(2).to_ints() == Ints{-1, 40});

  const cook::Bytes file = cook::cook(onnx::open(serialize(model), {}, {}), {}).file;
  const Model cooked = Model::load(file.data.data(), file.data.size());
  const auto label = [&](const char* key) { return std::string(cooked.metadata(key) ? cooked.metadata(key) : "none"); };
  CHECK(label("labels.y.0") == "cat");
  CHECK(label("labels.y.1") == "a, b");
  CHECK(label("labels.y.2") == "none");
  CHECK(label("labels.z.1") == "3");

  check_mentions(error_of({17,
                           R"(t = ai.onnx.ml.CategoryMapper<cats_int64s = [1], cats_strings = ["a"]>(x) y = Add(t, t))",
                           {{"x", ints({1})}}}),
                 {"texts"});
}

}  // namespace
}  // namespace jink::test
