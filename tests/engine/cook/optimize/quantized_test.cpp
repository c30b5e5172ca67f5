#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/cook/graph/builder.hpp"
#include "engine/cook/graph/check.hpp"
#include "engine/cook/optimize/optimize.hpp"
#include "engine/cook/schedule/program.hpp"

namespace jink::test {
namespace {

using namespace graph;

// Scales are powers of two, so that floats compute these models exactly too, and the results must be equal.
class QuantizedModel : public Builder {
 public:
  std::int64_t pick(std::int64_t least, std::int64_t most) { return least + random_() % (most - least + 1); }

  Tensor draw(Type element, const Shape& extents, std::int64_t least, std::int64_t most, double unit = 1) {
    std::vector<double> numbers(element_count(extents));
    for (double& number : numbers) number = static_cast<double>(pick(least, most)) * unit;
    return Tensor::from_doubles(extents, numbers, element);
  }

  Value real_input(const Shape& extents) {
    inputs_.push_back(draw(Type::f32, extents, -600, 600, 0.125));
    return input("x", Type::f32, extents);
  }

  Value rounded(Value x, double scale, Type element, double zero) {
    const Value step = scalar(Type::f32, scale), origin = scalar(element, zero);
    return dequantize(quantize(x, step, origin), step, origin);
  }

  Value weights(const Shape& extents, int channel_axis, Type element = Type::i8, double zero = 0) {
    Shape line(extents.size(), 1);
    line[channel_axis] = extents[channel_axis];
    const std::int64_t least = element == Type::i8 ? -128 : 0;
    const Value stored = constant(draw(element, extents, least, least + 255));
    return dequantize(stored, constant(draw(Type::f32, line, 1, 2, 0x1p-7)), scalar(element, zero));
  }

  Graph optimized(Value y) {
    plain_ = finish({{"y", y}});
    const optimize::Options options{.observer = [](std::string_view, const Graph& graph) { check(graph); }};
    return optimize::lower(optimize::simplify(plain_, options), options);
  }

  double largest_error(const Graph& graph) const {
    const std::vector<double> want = evaluate(plain_, inputs_)[0].to_doubles(),
                              got = evaluate(graph, inputs_)[0].to_doubles();
    REQUIRE(got.size() == want.size());
    REQUIRE(std::ranges::count(want, want[0]) < std::ssize(want));
    double largest = 0;
    for (std::size_t i = 0; i < want.size(); ++i)
      largest = std::max(largest, std::isnan(got[i]) ? 1e9 : std::abs(got[i] - want[i]));
    return largest;
  }

 private:
  std::mt19937 random_{7};
  std::vector<Tensor> inputs_;
  Graph plain_;
};

template <class Kind>
std::ptrdiff_t count(const Graph& graph) {
  return std::ranges::count_if(graph.nodes, [](const Node& node) { return std::holds_alternative<Kind>(node.op); });
}

std::size_t largest_constant(const Graph& graph, Type type) {
  std::size_t largest = 0;
  for (const ValueInfo& value : graph.values) {
    if (value.constant && value.type == type) largest = std::max<std::size_t>(largest, value.constant->count());
  }
  return largest;
}

TEST_CASE("quantized convolutions pass bytes to each other") {
  for (const Type type : {Type::u8, Type::i8}) {
    for (const std::int64_t channels : {1, 6, 33, 70}) {
      QuantizedModel b;
      Value x = b.rounded(b.real_input({1, 3, 9, 8}), 0.5, type, 101);
      x = b.conv(x, b.weights({channels, 3, 3, 3}, 0), b.constant(b.draw(Type::f32, {channels}, -99, 99)),
                 {{2, 1}, {}, {1, 1}, {1, 0}});
      x = b.rounded(b.apply(Function::max, x, 0.0), 2, type, 7);
      x = b.conv(x, b.weights({19, channels, 2, 1}, 0), {}, {{}, {2, 1}, {0, 1}, {1, 0}});
      const Graph graph = b.optimized(b.quantize(x, b.scalar(Type::f32, 16), b.scalar(type, 55)));
      CHECK(count<IntegerProduct>(graph) == 2);
      CHECK(count<Quantize>(graph) + count<Dequantize>(graph) + count<Expression>(graph) == 1);
      CHECK(b.largest_error(graph) == 0);
    }
  }
}

TEST_CASE("weights stay 8-bit whatever their zero point, and whatever they multiply") {
  for (const double zero : {128, 97}) {
    for (const bool bytes : {false, true}) {
      for (const bool convolves : {false, true}) {
        QuantizedModel b;
        Value x = b.real_input({2, 21, 21});
        if (bytes) x = b.rounded(x, 1, Type::u8, 120);
        x = convolves ? b.conv(x, b.weights({40, 21, 2}, 0, Type::u8, zero), {}, {})
                      : b.matmul(x, b.weights({21, 40}, 1, Type::u8, zero));
        const Graph graph = b.optimized(b.apply(Function::leaky_relu, x, 0.5));
        CHECK(count<IntegerProduct>(graph) == (bytes ? 1 : 0));
        CHECK(largest_constant(graph, Type::i8) == (convolves ? 40 * 21 * 2 : 21 * 40));
        CHECK(b.largest_error(graph) == 0);
      }
    }
  }
}

TEST_CASE("a scale and a zero point may come from the run") {
  QuantizedModel b;
  const Value x = b.real_input({5, 30}), largest = b.reduce(Reduction::max, x, Ints{0, 1});
  const Value scale = b.apply(Function::sign, largest), zero = b.cast(largest, Type::u8);
  const Graph graph =
      b.optimized(b.matmul(b.dequantize(b.quantize(x, scale, zero), scale, zero), b.weights({9, 30}, 0), true));
  CHECK(count<IntegerProduct>(graph) == 1);
  CHECK(b.largest_error(graph) == 0);
}

TEST_CASE("weights stay 8-bit inside a loop, and in an embedding table") {
  QuantizedModel b;
  const Value rows = b.gather(b.weights({1000, 20}, 0), b.cast(b.real_input({3, 1}), Type::i32), 0);
  const Value weights = b.weights({20, 20}, 1);
  const Values results = b.repeat(3, {}, {rows}, [&](const Values&, const Values& row) {
    return Values{b.matmul(b.rounded(row[0], 0x1p-6, Type::i8, 0), weights)};
  });
  const Graph graph = b.optimized(results[0]);
  CHECK(count<IntegerProduct>(graph) == 1);
  CHECK(largest_constant(graph, Type::f32) == 1000);
  CHECK(b.largest_error(graph) == 0);
}

TEST_CASE("narrow weights are as close as their type allows") {
  for (const bool convolves : {false, true}) {
    QuantizedModel b;
    // The channels' sizes differ, which one scale for all could not serve.
    const Value sizes = b.constant(Tensor::from_floats({2, 1}, {1, 0.001F}));
    const Value weights = b.apply(Function::multiply, b.constant(b.draw(Type::f32, {2, 64}, -9999, 9999, 1e-4)), sizes);
    const Value x = b.real_input({4, 64});
    const Value y = convolves ? b.conv(b.reshape(x, {4, 16, 4}), b.reshape(weights, {2, 16, 4}), {}, {})
                              : b.matmul(x, weights, true);
    const Graph graph =
        b.optimized(b.apply(Function::max, b.slice(y, 1, 1, 1), b.slice(b.apply(Function::min, y, -1e3), 1, 0, 1)));

    // Each of 64 inputs of at most 75 meets an error of at most half a step.
    const Graph halves = optimize::narrow_weights(graph, optimize::WeightFormat::f16),
                bytes = optimize::narrow_weights(graph, optimize::WeightFormat::int8);
    check(halves);
    check(bytes);
    CHECK(largest_constant(halves, Type::f16) >= 64);
    CHECK(largest_constant(bytes, Type::i8) >= 64);
    CHECK(b.largest_error(halves) < 64 * 75 * 0.001 / 2048);
    CHECK(b.largest_error(bytes) < 64 * 75 * 0.001 / 254);
  }
}

TEST_CASE("weights too large for f16 stay f32") {
  QuantizedModel b;
  const Graph graph = b.optimized(b.matmul(b.real_input({2, 4}), b.constant(b.draw(Type::f32, {4, 3}, 1, 9, 1e5))));
  CHECK(largest_constant(optimize::narrow_weights(graph, optimize::WeightFormat::f16), Type::f16) == 0);
}

}  // namespace
}  // namespace jink::test
