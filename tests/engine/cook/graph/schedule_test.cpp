#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "engine/cook/graph/builder.hpp"
#include "engine/cook/schedule/program.hpp"
#include "engine/cook/schedule/view.hpp"
#include "tests/linalg/fixtures.hpp"

namespace jink::test {
namespace {

using namespace graph;
using kernels::Primitive;

Tensor random_tensor(RandomNumbers& numbers, const Shape& shape) {
  std::vector<float> values(static_cast<std::size_t>(element_count(shape)));
  for (float& value : values) value = numbers.next();
  return Tensor::from_floats(shape, values);
}

std::vector<Primitive> primitives_of(const Graph& graph) {
  std::vector<Primitive> primitives;
  for (const Step& step : schedule(graph).steps) primitives.push_back(step.primitive);
  return primitives;
}

struct Layer {
  Shape input, weights;
  std::int64_t groups = 1, stride = 1, dilation = 1;
  int winograd = 0;
};

// The largest difference from the plain sum, with a bias, a residual and a leaky ReLU.
double convolution_error(const Layer& layer, bool constant_weights) {
  RandomNumbers numbers;
  const auto extent = [&](std::size_t axis) {
    return (layer.input[axis] - (layer.weights[axis] - 1) * layer.dilation - 1) / layer.stride + 1;
  };
  const Shape shape{layer.input[0], layer.weights[0], extent(2), extent(3)};
  const Tensor inputs[] = {random_tensor(numbers, layer.input), random_tensor(numbers, layer.weights),
                           random_tensor(numbers, {shape[1]}), random_tensor(numbers, shape)};
  Builder builder;
  Values values;
  for (const Tensor& input : inputs)
    values.push_back(builder.input(std::to_string(values.size()), Type::f32, input.shape()));
  for (std::size_t i = 1; constant_weights && i < 3; ++i) values[i] = builder.constant(inputs[i]);
  const Conv conv{Ints(2, layer.stride),
                  Ints(2, layer.dilation),
                  layer.groups,
                  {false, true, true, {Function::leaky_relu, 0.5F}},
                  layer.winograd};
  const Tensor result = evaluate(builder.finish({{"y", builder.add(conv, values)[0]}}), inputs)[0];

  double worst = 0;
  const std::int64_t taps = layer.weights[2] * layer.weights[3], depth = layer.weights[1] * taps;
  for (std::int64_t i = 0; i < result.count(); ++i) {
    const std::int64_t x = i % shape[3], y = i / shape[3] % shape[2], plane = i / shape[3] / shape[2],
                       channel = plane % shape[1];
    const std::int64_t first_plane =
        plane / shape[1] * layer.input[1] + channel / (shape[1] / layer.groups) * layer.weights[1];
    double sum = double{inputs[2].floats()[channel]} + inputs[3].floats()[i];
    for (std::int64_t k = 0; k < depth; ++k) {
      const std::int64_t line =
          (first_plane + k / taps) * layer.input[2] + y * layer.stride + k % taps / layer.weights[3] * layer.dilation;
      sum +=
          double{inputs[0].floats()[line * layer.input[3] + x * layer.stride + k % layer.weights[3] * layer.dilation]} *
          inputs[1].floats()[channel * depth + k];
    }
    worst = std::max(std::fabs(result.floats()[i] - (sum < 0 ? sum / 2 : sum)), worst);
  }
  return worst;
}

TEST_CASE("convolutions equal the plain sum") {
  for (const bool constant_weights : {true, false}) {
    CHECK(convolution_error({{2, 3, 9, 8}, {19, 3, 3, 2}, 1, 2}, constant_weights) < 1e-5);
    CHECK(convolution_error({{1, 40, 7, 7}, {6, 20, 2, 2}, 2, 1, 2}, constant_weights) < 2e-5);
    CHECK(convolution_error({{2, 21, 6, 12}, {21, 1, 3, 3}, 21}, constant_weights) < 1e-5);
    CHECK(convolution_error({{1, 40, 6, 13}, {40, 1, 2, 5}, 40}, constant_weights) < 1e-5);
  }
}

TEST_CASE("Winograd's patches equal the plain sum, whole or cut by the image's edge") {
  for (const int size : {2, 4}) {
    for (std::int64_t width = 3; width <= 10; ++width) {
      // The sums are about 22 in size.
      CHECK(convolution_error({{2, 32, 13 - width, width}, {16, 32, 3, 3}, 1, 1, 1, size}, true) < 2e-4);
    }
  }
}

TEST_CASE("leaving out the lines of padding changes no bit") {
  for (const std::int64_t stride : {1, 2}) {
    RandomNumbers numbers;
    const Tensor image = random_tensor(numbers, {1, 48, 5, 9});
    Builder builder;
    const Value x = builder.input("x", Type::f32, image.shape());
    const Value weights = builder.constant(random_tensor(numbers, {40, 48, 3, 3}));
    const Value padded = builder.pad(x, {0, 0, 2, 1}, {0, 0, 1, 1});
    const Window window{.strides = {stride, 1}};
    const Value disguised = builder.apply(Function::copy, padded);
    const Graph graph = builder.finish({{"banded", builder.conv(padded, weights, {}, window)},
                                        {"whole", builder.conv(disguised, weights, {}, window)}});
    CHECK(std::ranges::count(primitives_of(graph), Primitive::matmul) > 2);
    const std::vector<Tensor> results = evaluate(graph, {&image, 1});
    CHECK(results[0] == results[1]);
  }
}

TEST_CASE("transposes, padding and concatenation between convolutions cost no copy") {
  RandomNumbers numbers;
  Builder builder;
  const auto conv = [&](Value x, const Window& window) {
    const Value weights = builder.constant(random_tensor(numbers, {16, builder.shape(x)[3], 3, 3}));
    return builder.transpose(builder.conv(builder.transpose(x, {0, 3, 1, 2}), weights, {}, window), {0, 2, 3, 1});
  };
  const Value x = builder.input("x", Type::f32, {1, 8, 8, 3});
  const Value first = conv(x, {});
  const Value y = conv(builder.concat({first, conv(x, {})}, 3), {.before = {1, 1}, .after = {1, 1}});
  CHECK(primitives_of(builder.finish({{"y", y}})) ==
        std::vector{Primitive::matmul, Primitive::matmul, Primitive::border, Primitive::matmul});
}

TEST_CASE("a chain of layers reuses two buffers") {
  Builder builder;
  Value x = builder.input("x", Type::f32, {1, 64});
  for (int layer = 0; layer < 20; ++layer) x = builder.softmax(x, 1);
  CHECK(schedule(builder.finish({{"y", x}})).arena_bytes == 2 * 256 + 64);
}

TEST_CASE("an output is staged only where it could overwrite its own state too early") {
  for (const bool is_state : {false, true}) {
    for (const bool reversed : {false, true}) {
      Builder builder;
      const Value x = builder.input("x", Type::f32, {1, 64});
      Graph graph = builder.finish({{"y", builder.apply(Function::exp, reversed ? builder.reverse(x, 1) : x)}});
      if (is_state) graph.states.push_back({.input = 0, .output = 0});
      CHECK(primitives_of(graph).size() == (is_state && reversed ? 2 : 1));
    }
  }
}

TEST_CASE("nested repeats carry, scan and emit, with a history or without") {
  for (const std::int64_t width : {1, 40000}) {
    Builder builder;
    const Value ones = builder.broadcast(builder.input("one", Type::f32, {1}), {width});
    const Value steps = builder.constant(Tensor::from_floats({3, 2, 1}, {1, 2, 3, 4, 5, 6}));
    const Values results = builder.repeat(3, {ones, ones}, {steps}, [&](const Values& outer, const Values& pair) {
      const Values inner = builder.repeat(2, {outer[0]}, {pair[0]}, [&](const Values& sum, const Values& step) {
        return Values{builder.apply(Function::add, sum[0], builder.apply(Function::multiply, outer[1], step[0]))};
      });
      return Values{outer[1], inner[0], builder.slice(inner[0], 0, width - 1, 1)};
    });
    const Tensor one = Tensor::from_floats({1}, {1});
    const auto outputs = evaluate(builder.finish({{"a", results[0]}, {"all", results[2]}}), {&one, 1});
    CHECK(outputs[0].floats().back() == 29);
    CHECK(outputs[1] == Tensor::from_floats({3, 1}, {4, 29, 323}));
  }
}

TEST_CASE("a view is reshaped in place only where its elements stay in order") {
  const View image = View::dense(0, Type::f32, {1, 6, 4, 5}, channels_last(4));
  CHECK(image.reshape({2, 3, 20}).value().strides == Ints{3, 1, 6});
  CHECK(!image.reshape({1, 120}));
  CHECK(!image.slice(3, 0, 4).reshape({6, 16}));
  CHECK(image.slice(3, 0, 4).reshape({6, 4, 2, 2}).value().strides == Ints{1, 30, 12, 6});
}

}  // namespace
}  // namespace jink::test
