#include "engine/cook/optimize/integer_layers.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "engine/cook/accuracy/measure.hpp"
#include "engine/cook/graph/check.hpp"
#include "engine/cook/optimize/optimize.hpp"
#include "engine/cook/schedule/program.hpp"
#include "tests/engine/cook/optimize/fixture.hpp"

namespace jink::test {
namespace {

using optimize::LayerPrecision;

Graph in_precision(const Graph& graph, LayerPrecision precision) {
  optimize::IntegerLayers layers(graph, {});
  Graph result = layers.with(std::vector(layers.layers().size(), precision));
  check(result);
  return result;
}

double error_against(const Graph& narrow, const Graph& exact, const std::vector<Tensor>& inputs) {
  return cook::deviation_of(evaluate(narrow, inputs)[0].floats(), evaluate(exact, inputs)[0].floats()).worst;
}

double error_against(const Graph& narrow, const Graph& exact) {
  return error_against(narrow, exact, seeded_inputs(exact, 3));
}

std::ptrdiff_t count_steps(const Graph& graph, kernels::Primitive primitive) {
  return std::ranges::count(schedule(graph).steps, primitive, &Step::primitive);
}

TEST_CASE("dense layers run on integers, and each quantizes its rows for the next") {
  Sketch b;
  const Value first = b.apply(tanh, b.dense(b.in({5, 67}), 50));
  const Value second = b.apply(leaky_relu, b.apply(Function::add, b.dense(first, 50, true), first), 0.1);
  const Graph exact = lowered(b.done({b.dense(b.apply(max, b.dense(second, 33), 0.0), 2)}));
  const Graph shorts = in_precision(exact, LayerPrecision::int16), bytes = in_precision(exact, LayerPrecision::int8);
  CHECK(work(shorts) == "ScaledProduct ScaledProduct ScaledProduct MatMul+bias");
  CHECK(count_steps(shorts, kernels::Primitive::quantize) == 1);
  CHECK(error_against(shorts, exact) < 3e-4);
  CHECK(error_against(bytes, exact) < 3e-2);
}

TEST_CASE("convolutions run on integers in any layout") {
  for (const std::int64_t channels : {3, 18}) {
    Sketch b;
    Value x = b.convolve(b.in({2, channels, 9, 8}), 21, {3, 3}, {{2, 1}, {}, {1, 1}, {1, 0}});
    x = b.convolve(b.apply(swish, x), 17, {1, 1});
    const Graph exact = lowered(b.done({b.convolve(b.apply(max, x, 0.0), 19, {2, 3}, {{}, {2, 1}})}));
    CHECK(count_steps(in_precision(exact, LayerPrecision::int8), kernels::Primitive::scaled_matmul) == 3);
    CHECK(error_against(in_precision(exact, LayerPrecision::int16), exact) < 1e-3);
    CHECK(error_against(in_precision(exact, LayerPrecision::int8), exact) < 5e-2);
  }
}

TEST_CASE("no integer sum overflows where every weight and input is at its largest") {
  for (const std::int64_t terms : {std::int64_t{16}, std::int64_t{1000}, optimize::most_integer_terms}) {
    Sketch b;
    const Graph exact = b.done({b.matmul(b.in({1, terms}), b.weights({terms, 8}, 0.999F, 1))});
    const std::vector inputs{b.noise({1, terms}, -3, -2.999F)};
    CHECK(error_against(in_precision(exact, LayerPrecision::int16), exact, inputs) < 5e-3);
    CHECK(error_against(in_precision(exact, LayerPrecision::int8), exact, inputs) < 5e-3);
  }
}

TEST_CASE("a position's bits do not depend on the others, and its NaN stays with it") {
  const auto run = [](std::int64_t positions, LayerPrecision precision) {
    Sketch b;
    const Graph graph = lowered(b.done({b.dense(b.apply(max, b.dense(b.in({positions, 40}), 48), 0.0), 20)}));
    const Tensor noise = Sketch(5).noise({positions, 40});
    std::vector<float> x(noise.floats().begin(), noise.floats().end());
    if (positions > 1) x[45] = NAN;
    if (positions > 2) x[90] = 1e30F;
    return evaluate(in_precision(graph, precision), std::vector{Tensor::from_floats({positions, 40}, x)})[0];
  };
  for (const LayerPrecision precision : {LayerPrecision::int16, LayerPrecision::int8}) {
    const Tensor alone = run(1, precision), many = run(100, precision);
    CHECK(std::ranges::equal(alone.floats(), many.floats().first(20)));
    CHECK(std::ranges::count_if(many.floats(), [](float y) { return std::isnan(y); }) == 20);
  }
}

TEST_CASE("integer arithmetic fuses as far as it may wrap late") {
  Sketch b;
  const Value x = b.cast(b.apply(multiply, b.in({3, 50}), 1e9), Type::i32);
  const Value wrapped = b.apply(bit_xor, b.apply(Function::add, b.apply(multiply, x, 7.0), x), 5.0);
  const Value positive = b.apply(bit_and, b.cast(b.apply(max, wrapped, 3.0), Type::i64), 1023.0);
  CHECK(work(lowered(b.done({b.apply(subtract, positive, 9.0)}))) == "Expression Expression Expression");
}

TEST_CASE("4-bit weights serve products of any depth, and embedding tables") {
  Sketch b;
  const Value ids = b.cast(b.apply(multiply, b.in({7}), 40.0), Type::i32);
  const Graph exact = lowered(b.done({b.dense(b.apply(tanh, b.gather(b.weights({100, 203}), ids, 0)), 40)}));
  const Graph blocks = optimize::narrow_weights(exact, optimize::WeightFormat::int4);
  check(blocks);
  const auto weight_bytes = [](const Graph& graph) {
    std::size_t bytes = 0;
    for (const Blob& blob : schedule(graph).blobs) bytes += blob.data.bytes().size();
    return static_cast<double>(bytes);
  };
  CHECK(weight_bytes(blocks) < weight_bytes(exact) / 5);
  CHECK(error_against(blocks, exact) < 0.3);
  CHECK(error_against(in_precision(blocks, LayerPrecision::int8), blocks) < 0.02);
  for (const auto format : {optimize::WeightFormat::f16, optimize::WeightFormat::int8}) {
    const Graph narrow = optimize::narrow_weights(exact, format);
    CHECK(weight_bytes(narrow) < weight_bytes(exact) / (format == optimize::WeightFormat::f16 ? 1.9 : 3.5));
    CHECK(error_against(narrow, exact) < 0.02);
  }
}

}  // namespace
}  // namespace jink::test
