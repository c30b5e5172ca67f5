#include <cmath>
#include <random>

#include "engine/cook/compose/conv_transpose.hpp"
#include "engine/cook/compose/padding.hpp"
#include "engine/cook/compose/pooling.hpp"
#include "engine/cook/compose/recurrent.hpp"
#include "engine/cook/compose/resample.hpp"
#include "engine/cook/compose/trigonometry.hpp"
#include "tests/engine/cook/graph/values.hpp"
#include "tests/support/errors.hpp"

namespace jink::test {
namespace {

using namespace graph;

Ints coordinates(std::int64_t index, const Shape& shape) {
  Ints at(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) at[axis] = index % shape[axis];
  return at;
}

// By the definition, for tensors that hold their own indices: each input adds its products to the places it reaches.
Numbers scattered(const Shape& x, const Shape& w, const Shape& y, const Window& window, std::int64_t groups) {
  Numbers sums;
  for (std::int64_t i = 0; i < element_count(y); ++i) sums.push_back(static_cast<double>(coordinates(i, y)[1]));
  for (std::int64_t i = 0; i < element_count(x); ++i) {
    for (std::int64_t k = 0; k < element_count(w); ++k) {
      const Ints from = coordinates(i, x), tap = coordinates(k, w);
      bool reaches = from[1] == tap[0];
      std::int64_t to = from[0] * y[1] + from[1] / (x[1] / groups) * w[1] + tap[1];
      for (std::size_t a = 0; a + 2 < x.size(); ++a) {
        const std::int64_t place =
            from[2 + a] * window.strides[a] + tap[2 + a] * window.dilations[a] - window.before[a];
        reaches &= place >= 0 && place < y[2 + a];
        to = to * y[2 + a] + place;
      }
      if (reaches) sums[to] += static_cast<double>(i * k);
    }
  }
  return sums;
}

TEST_CASE("a transposed convolution equals its definition") {
  std::mt19937 random(1);
  const auto pick = [&](int least, int most) {
    return least + static_cast<std::int64_t>(random() % (most - least + 1));
  };
  for (int trial = 0; trial < 90; ++trial) {
    const std::int64_t groups = pick(1, 2);
    Shape x{pick(1, 2), groups * pick(1, 2)}, w{x[1], pick(1, 2)};
    Window window;
    for (int axis = 0; axis <= trial % 3; ++axis) {
      x.push_back(pick(3, 4));
      w.push_back(pick(1, 3));
      window.strides.push_back(pick(1, 3));
      window.dilations.push_back(pick(1, 2));
      window.before.push_back(pick(-3, 1));
      window.after.push_back(pick(-3, 1));
    }
    Folding b;
    const Value y = conv_transpose(b, b.counting(x), b.counting(w), b.counting({groups * w[1]}), window, groups);
    CAPTURE(trial);
    CHECK(b.shape(y)[2] ==
          (x[2] - 1) * window.strides[0] + (w[2] - 1) * window.dilations[0] + 1 - window.before[0] - window.after[0]);
    CHECK(b.read(y) == scattered(x, w, b.shape(y), window, groups));
  }
}

TEST_CASE("borders continue for any distance") {
  Folding b;
  const auto padded = [&](std::int64_t before, std::int64_t after, Border border) {
    return b.read(pad_border(b, b.counting({3}), {before}, {after}, border));
  };
  CHECK(padded(2, 1, Border::reflect) == Numbers{2, 1, 0, 1, 2, 1});
  CHECK(padded(5, 3, Border::reflect) == Numbers{1, 0, 1, 2, 1, 0, 1, 2, 1, 0, 1});
  CHECK(padded(2, 1, Border::symmetric) == Numbers{1, 0, 0, 1, 2, 2});
  CHECK(padded(4, 0, Border::symmetric) == Numbers{2, 2, 1, 0, 0, 1, 2});
  CHECK(padded(-1, 2, Border::edge) == Numbers{1, 2, 2, 2});
  CHECK(padded(1, 2, Border::wrap) == Numbers{2, 0, 1, 2, 0, 1});
  CHECK(padded(4, 0, Border::wrap) == Numbers{2, 0, 1, 2, 0, 1, 2});
  CHECK(b.read(tile(b, b.counting({2, 1}), {2, 2})) == Numbers{0, 0, 1, 1, 0, 0, 1, 1});
}

TEST_CASE("an average counts the padding only when asked, and never the overhang") {
  Folding b;
  const Value x = b.of({1, 4}, {6, 12, 18, 24});
  const Window window{{1, 2}, {}, {0, 1}, {0, 1}};
  CHECK(b.read(average_pool(b, x, {1, 3}, window, true)) == Numbers{6, 18});
  CHECK(b.read(average_pool(b, x, {1, 3}, window, false)) == Numbers{9, 18});
  CHECK(b.read(average_pool(b, x, {1, 3}, window, true, {0, 1})) == Numbers{6, 18, 12});
  CHECK(b.read(average_pool(b, x, {1, 3}, window, false, {0, 1})) == Numbers{9, 18, 24});
}

TEST_CASE("a maximum's index is the first in its window, and never in the padding") {
  Folding b;
  const Value x = b.of({2, 3}, {0, 0, 5, 0, 5, 1}, Type::u8);
  const Builder::Ranked best = max_pool_with_indices(b, x, {2, 2}, {{}, {}, {0, 1}, {}}, {1, 2});
  CHECK(b.read(best.values) == Numbers{0, 5, 5});
  CHECK(b.read(best.indices) == Numbers{0, 3, 4});
}

TEST_CASE("resampling weighs its taps, and regular picks are views") {
  Folding b;
  const Value x = b.of({3}, {10, 20, 40});
  CHECK(b.read(resample(b, x, 0, {2, {0, 1, 1, 2}, {0.5F, 0.5F, 0.25F, 0.75F}})) == Numbers{15, 35});
  CHECK(b.read(resample(b, x, 0, {1, {2, 2, 0}})) == Numbers{40, 40, 10});
  const Taps doubled{1, {0, 0, 1, 1, 2, 2}};
  CHECK(b.read(resample(b, x, 0, doubled)) == Numbers{10, 10, 20, 20, 40, 40});
  for (const Node& node : b.finish({{"y", resample(b, b.input("x", Type::f32, {3}), 0, doubled)}}).nodes) {
    CHECK(!std::holds_alternative<Gather>(node.op));
  }
  check_refused(Fault::invalid_model, "taps", [&] { resample(b, x, 0, {1, {3}}); });
}

TEST_CASE("the composed functions are accurate near zero and far out") {
  const auto compare = [](Value (*function)(Builder&, Value), double (*exact)(double), const Numbers& points) {
    Folding b;
    const Value x = b.of({std::ssize(points)}, points);
    const Numbers rounded = b.read(x), results = b.read(function(b, x));
    for (std::size_t i = 0; i < points.size(); ++i) {
      CAPTURE(points[i]);
      CHECK(std::abs(results[i] - exact(rounded[i])) <= 1e-6 * std::abs(exact(rounded[i])));
    }
  };
  const Numbers inside{-0.9999, -0.3, -1e-20, 0, 1e-5, 0.7, 0.99999}, wide{-80, -2, -1e-20, 0, 1e-4, 0.6, 30};
  compare(graph::tan, [](double x) { return std::tan(x); }, wide);
  compare(graph::asin, [](double x) { return std::asin(x); }, inside);
  compare(graph::acos, [](double x) { return std::acos(x); }, {-1, -0.5, 0, 0.99999, 1});
  compare(graph::sinh, [](double x) { return std::sinh(x); }, wide);
  compare(graph::cosh, [](double x) { return std::cosh(x); }, wide);
  compare(graph::asinh, [](double x) { return std::asinh(x); }, {-1e30, -3, -1e-10, 0, 0.5, 1e8});
  compare(graph::acosh, [](double x) { return std::acosh(x); }, {1, 1.0001, 3, 1e30});
  compare(graph::atanh, [](double x) { return std::atanh(x); }, inside);
}

TEST_CASE("the cells follow their formulas") {
  Folding b;
  const auto number = [&](double value) { return b.scalar(Type::f32, value); };
  const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };

  const LstmGates gates{number(0.1), number(3), number(-4), number(0.2),
                        Peepholes{number(0.1), number(0), number(-0.1)}};
  const LstmState state = lstm_update(b, gates, number(5), {.clip = 1.0F});
  const double cell = sigmoid(1) * 5 + sigmoid(0.6) * std::tanh(-1);
  CHECK(b.read(state.cell)[0] == doctest::Approx(cell));
  CHECK(b.read(state.hidden)[0] == doctest::Approx(sigmoid(0.2 - 0.1 * cell) * std::tanh(cell)));

  const auto twice = [&](Value reset) { return b.apply(Function::multiply, reset, 2.0); };
  const Value hidden = gru_update(b, {number(0.5), number(-1), number(0.3), twice}, number(0.7));
  CHECK(b.read(hidden)[0] ==
        doctest::Approx((1 - sigmoid(0.5)) * std::tanh(0.3 + 2 * sigmoid(-1)) + sigmoid(0.5) * 0.7));
}

}  // namespace
}  // namespace jink::test
