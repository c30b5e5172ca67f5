// Random graphs and inputs of the kinds that algebra gets wrong in f32, against double precision.
#include <doctest/doctest.h>

#include <cmath>
#include <functional>

#include "engine/cook/optimize/optimize.hpp"
#include "engine/cook/schedule/program.hpp"
#include "tests/engine/cook/optimize/fixture.hpp"
#include "tests/engine/cook/optimize/float64.hpp"

namespace jink::test {
namespace {

class HardGraph : Sketch {
 public:
  explicit HardGraph(std::uint32_t seed) : Sketch(seed) {
    const bool is_wide = chance(12);  // Enough for Winograd's method.
    Value x = feed(is_wide ? Shape{1, 16, between(8, 13), between(8, 13)}
                           : Shape{1, one_of({1, 2, 4, 6}), between(1, 9), between(3, 20)});
    if (is_wide) x = convolution(x, 16, 3, 1);
    Values seen{x};
    for (auto count = between(1, 6); count > 0; --count) seen.push_back(x = grow(x, seen));
    graph = done(chance(20) ? Values{x, seen[between(0, std::ssize(seen) - 1)]} : Values{x});
  }

  Graph graph;
  std::vector<Tensor> inputs;

 private:
  template <class Item>
  Item one_of(std::initializer_list<Item> items) {
    return items.begin()[between(0, std::ssize(items) - 1)];
  }

  Tensor filled(const Shape& extents, const std::function<float(float uniform)>& element) {
    const Tensor uniform = noise(extents);
    std::vector<float> numbers;
    for (const float number : uniform.floats()) numbers.push_back(element(number));
    return Tensor::from_floats(extents, std::move(numbers));
  }

  Value feed(const Shape& extents) {
    const float origin = one_of({3.0F, 25.0F, 1e3F, 1e5F}), spread = one_of({1.0F, 1e-3F});
    const float outlier = one_of({6e4F, -1e9F, INFINITY, INFINITY, -INFINITY, NAN});
    const float rarity = 1 - 4.0F / static_cast<float>(element_count(extents));
    const auto kind = between(0, 4);
    inputs.push_back(filled(extents, [&](float x) -> float {
      switch (kind) {
        case 0: return origin + spread * x;
        case 1: return x > rarity ? outlier : x;
        case 2: return std::round(4 * x);
        case 3: return x > -0.9F ? 1 : 0;
        default: return x;
      }
    }));
    const Value x = in(extents);
    if (kind != 0 || chance(30)) return x;
    const Value centred = apply(subtract, x, origin);
    return chance(50) ? centred : apply(divide, centred, spread);
  }

  // Trained, or else written by hand.
  Value coefficients(const Shape& extents, std::int64_t terms) {
    const auto kind = between(0, 5);
    return constant(filled(extents, [&](float x) -> float {
      switch (kind) {
        case 0: return 1;
        case 1: return std::round(x);
        case 2: return std::round(8 * x) / 4;
        default: return 1.5F * x / std::sqrt(static_cast<float>(terms));
      }
    }));
  }

  Value convolution(Value x, std::int64_t outputs, std::int64_t size, std::int64_t groups) {
    const std::int64_t inputs_each = shape(x)[1] / groups;
    const Value filters = coefficients({outputs, inputs_each, size, size}, inputs_each * size * size);
    const Ints margin(2, size / 2);
    const auto bias = chance(40) ? std::optional(coefficients({outputs}, 1)) : std::nullopt;
    return conv(x, filters, bias, {.before = margin, .after = margin}, groups);
  }

  Value layer(Value x) {
    const std::int64_t terms = shape(x).back(), groups = shape(x)[1] % 2 == 0 && chance(40) ? 2 : 1;
    if (chance(50)) return matmul(x, coefficients({terms, chance(60) ? terms : between(1, 20)}, terms));
    return convolution(x, groups * between(1, 3), one_of({1, 1, 3}), groups);
  }

  Value with_constant(Value x) {
    const Function function = one_of({Function::add, subtract, multiply, divide});
    if (chance(25)) return apply(function, x, weights({shape(x)[1], 1, 1}, 0.5F, 2));
    if (function == Function::add && chance(15)) return apply(subtract, apply(function, x, 0x1p20), 0x1p20);
    return apply(function, x, one_of({3.0, 9.0, 49.0, 0.5, 0.1, 1e-3, 1e4, -1.0}));
  }

  Value jump(Value x) {
    if (chance(20)) return cast(cast(x, Type::i32), Type::f32);
    if (chance(50)) return apply(one_of({floor, ceil}), x);
    return cast(apply(one_of({equal, less, less_equal}), x, one_of({0.0, 1.0, 2.0})), Type::f32);
  }

  Value grow(Value x, const Values& seen) {
    const Value other = seen[between(0, std::ssize(seen) - 1)];
    switch (between(0, 12)) {
      case 0:
      case 1:
      case 2: return layer(x);
      case 3:
      case 4:
      case 5: return with_constant(x);
      case 6:
      case 7: return jump(x);
      case 8: return shape(other) == shape(x) ? apply(one_of({Function::add, subtract}), x, other) : apply(tanh, x);
      case 9: return reduce(one_of({Reduction::sum, Reduction::mean}), x, Ints{between(1, 3)});
      case 10: return apply(power, x, one_of({0.5, 2.0, 3.0}));
      case 11: return chance(50) ? apply(max, x, 0.0) : apply(clamp, x, number(0), number(6));
      default: return transpose(x, {0, 1, 3, 2});
    }
  }
};

TEST_CASE("random graphs on hard data stay within the error of another order of summation") {
  std::int64_t elements = 0, judged = 0;
  for (std::uint32_t seed = 0; seed < graph_count(1500); ++seed) {
    const HardGraph hard(seed);
    const Graph optimized = optimize::lower(optimize::simplify(hard.graph));
    const std::vector<Tensor> results = evaluate(optimized, hard.inputs);
    const auto expected = estimate(hard.graph, hard.inputs);
    for (std::size_t output = 0; output < results.size(); ++output) {
      const std::vector<double> actual = results[output].to_doubles();
      for (std::size_t i = 0; i < actual.size(); ++i, ++elements) {
        const Estimate& truth = expected[output][i];
        judged += std::isfinite(truth.error);
        const bool is_flushed = actual[i] == 0 && std::abs(truth.value) < std::numeric_limits<float>::min();
        if (is_flushed || truth.allows(actual[i])) continue;
        FAIL_CHECK("seed ", seed, ": ", actual[i], " for ", truth.value, ", off by ", actual[i] - truth.value,
                   " where ", truth.error, " is allowed; ", all_nodes(hard.graph), " became ", all_nodes(optimized));
        break;
      }
    }
  }
  CHECK(judged > elements * 9 / 10);
}

}  // namespace
}  // namespace jink::test
