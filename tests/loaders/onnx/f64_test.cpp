// Models in f64 get at least f32's accuracy, over all of f64's range.
#include <doctest/doctest.h>

#include <cmath>

#include "tests/loaders/onnx/text_model.hpp"

namespace jink::test {
namespace {

Tensor doubles(const Numbers& values) { return Tensor::from_doubles({std::ssize(values)}, values, Type::f64); }

void check_relative(const char* nodes, const Numbers& x, const Numbers& want) {
  const Numbers got = run({29, nodes, {{"x", doubles(x)}}}).at(0).to_doubles();
  REQUIRE(got.size() == want.size());
  for (std::size_t i = 0; i < got.size(); ++i) {
    INFO(std::string(nodes) << " at " << x[i] << " is " << got[i] << ", not " << want[i]);
    CHECK((got[i] == want[i] || std::abs(got[i] / want[i] - 1) < 1e-6));
  }
}

void check_function(const char* nodes, double (*function)(double), const Numbers& x) {
  Numbers want;
  for (const double each : x) want.push_back(function(each));
  check_relative(nodes, x, want);
}

TEST_CASE("f64 functions keep their range, and subtract before they narrow") {
  const Numbers moderate{-600, -20, -0.7, -1e-9, 0, 1e-100, 0.3, 2, 600};
  check_function("y = Exp(x)", [](double x) { return std::exp(x); }, moderate);
  check_function("y = Expm1(x)", [](double x) { return std::expm1(x); }, moderate);
  check_function("y = Tanh(x)", [](double x) { return std::tanh(x); }, moderate);
  check_function("y = Erf(x)", [](double x) { return std::erf(x); }, moderate);
  check_function("y = Sigmoid(x)", [](double x) { return 1 / (1 + std::exp(-x)); }, moderate);
  check_function("y = Softplus(x)", [](double x) { return std::log1p(std::exp(x)); }, moderate);
  check_function("y = Elu(x)", [](double x) { return x < 0 ? std::expm1(x) : x; }, moderate);
  check_function("y = Gelu(x)", [](double x) { return x * std::erfc(-x / std::sqrt(2)) / 2; }, {-0.7, 0, 2, 1e100});
  check_function("y = Log(x)", [](double x) { return std::log(x); }, {0, 1e-300, 0.4, 1, 1 + 1e-12, 1.6, 1e300});
  check_function("y = Log1p(x)", [](double x) { return std::log1p(x); }, {-1 + 1e-12, 1e-100, 0.6, 1e300});
  check_function("y = Sin(x)", [](double x) { return std::sin(x); }, {1e-100, 1, 123456789.5});
  check_function("y = Cos(x)", [](double x) { return std::cos(x); }, {0, 1, 123456789});

  const Numbers far{1e12, 1e12 + std::log(3)};
  const double odds = std::exp(far[1] - far[0]);
  check_relative("y = Softmax(x)", far, {1 / (1 + odds), odds / (1 + odds)});
  check_relative("one = Div(x, x) y = LayerNormalization<epsilon = 0.0>(x, one)", {1e12, 1e12 + 1}, {-1, 1});
}

TEST_CASE("a note says when f64 is computed with the accuracy of f32") {
  const Tensors x{{"x", doubles({1, 2, 3}).reshaped({1, 1, 3})}};
  CHECK(import({18, "y = Mul(x, x)", x}).notes.empty());
  check_mentions(import({18, "y = Tanh(x)", x}).notes.at(0), {"f64", "accuracy of f32"});
  const TextModel convolution{18, "y = Conv(x, x)", x};
  CHECK(import(convolution).notes.size() == 1);
  CHECK(run(convolution).at(0) == doubles({14}).reshaped({1, 1, 1}));
}

}  // namespace
}  // namespace jink::test
