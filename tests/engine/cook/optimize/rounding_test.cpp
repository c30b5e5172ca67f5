// Each way in which an identity of real numbers has given a wrong f32 result.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "engine/cook/compose/conv_transpose.hpp"
#include "engine/cook/optimize/optimize.hpp"
#include "engine/cook/schedule/program.hpp"
#include "tests/engine/cook/optimize/fixture.hpp"

namespace jink::test {
namespace {

using Floats = std::vector<float>;

Floats run_graph(const Graph& graph, Floats x) {
  const Tensor y =
      evaluate(graph, std::vector{Tensor::from_floats(graph[graph.inputs[0].value].shape, std::move(x))})[0];
  return {y.floats().begin(), y.floats().end()};
}

Floats run_optimized(const Graph& graph, Floats x) {
  return run_graph(optimize::lower(optimize::simplify(graph)), std::move(x));
}

Value all_ones(Sketch& s, const Shape& shape) { return s.weights(shape, 1, 1); }
Value tiny_number(Sketch& s, float number) { return s.constant(Tensor::from_floats({}, {number})); }

TEST_CASE("a box sum over its own size is exactly 1") {
  Sketch s;
  const Value mean = s.apply(divide, s.conv(s.in({1, 1, 7, 7}), all_ones(s, {1, 1, 7, 7}), {}, {}), 49.0);
  SUBCASE("as an output") { CHECK(run_optimized(s.done({mean}), Floats(49, 1)) == Floats{1}); }
  SUBCASE("in front of a floor") { CHECK(run_optimized(s.done({s.apply(floor, mean)}), Floats(49, 1)) == Floats{1}); }
}

TEST_CASE("nothing is folded between a jump and the trained layer before it") {
  Sketch s;
  const Value hidden = s.apply(tanh, s.apply(divide, s.dense(s.in({1, 8}), 8), 3.0));
  const Value y = s.apply(floor, s.apply(divide, s.dense(hidden, 8), 3.0));
  CHECK(work(simplified(s.done({y}))) == "MatMul+bias tanh MatMul+bias divide floor");
}

TEST_CASE("a jump is seen around a loop") {
  Sketch s;
  const Values results = s.repeat(2, {s.in({4})}, {}, [&](const Values& carried, const Values&) {
    return Values{s.apply(multiply, s.apply(multiply, s.apply(floor, carried[0]), 0.1), 30.0)};
  });
  CHECK(work(optimize::simplify(s.done(results))) == "RepeatBegin floor multiply multiply RepeatEnd");
}

TEST_CASE("a product is rounded before a sum that a comparison reads") {
  Sketch s;
  const Value x = s.in({1});
  const Value y = s.cast(s.apply(less, 0.0, s.apply(add, s.apply(multiply, x, 0.1), -1.0)), Type::f32);
  CHECK(run_optimized(s.done({y}), {10}) == Floats{0});
}

TEST_CASE("a shift is not folded where its cancellation would show") {
  Sketch s;
  const Value centred = s.apply(subtract, s.in({1, 16}), 10.0);
  SUBCASE("with no scale") { CHECK(work(simplified(s.done({s.dense(centred, 4)}))) == "add MatMul+bias"); }
  SUBCASE("with a small deviation after the next layer") {
    const Value y = s.dense(s.apply(max, s.dense(s.apply(multiply, centred, 0.3), 16), 0.0), 4);
    CHECK(work(simplified(s.done({s.apply(divide, y, 1e-3)}))) == "add multiply MatMul+bias max MatMul+bias");
  }
}

TEST_CASE("a difference that is written as a layer stays exact") {
  Sketch s;
  const Value difference = s.matmul(s.in({1, 2}), s.constant(Tensor::from_floats({2, 1}, {1, -1})));
  const Graph graph = s.done({s.matmul(difference, s.constant(Tensor::from_floats({1, 1}, {0.3F})))});
  CHECK(run_optimized(graph, {100001, 100000}) == Floats{0.3F});
}

TEST_CASE("a constant below the smallest normal number is not lost") {
  Sketch s;
  const Value p = s.in({2});
  const Value guarded = s.apply(add, p, tiny_number(s, 0x1p-130F));
  const auto at_zero_and_one = [&](Value y) { return run_optimized(s.done({y}), {0, 1}); };
  SUBCASE("in an entropy") { CHECK(at_zero_and_one(s.apply(multiply, p, s.apply(log, guarded))) == Floats{0, 0}); }
  SUBCASE("in a logarithm") { CHECK(at_zero_and_one(s.apply(log, guarded))[0] == doctest::Approx(-130 * std::log(2))); }
  SUBCASE("in a root") { CHECK(at_zero_and_one(s.apply(sqrt, guarded)) == Floats{0x1p-65F, 1}); }
  SUBCASE("in a divisor") { CHECK(at_zero_and_one(s.apply(divide, 0x1p-10, guarded)) == Floats{0x1p120F, 0x1p-10F}); }
  SUBCASE("as a factor") {
    CHECK(run_optimized(s.done({s.apply(multiply, p, tiny_number(s, 0x1p-130F))}), {0x1p30F, 0})[0] == 0x1p-100F);
  }
  SUBCASE("in a comparison") {
    CHECK(at_zero_and_one(s.cast(s.apply(less, p, tiny_number(s, 1e-40F)), Type::f32)) == Floats{1, 0});
  }
  SUBCASE("in a normalization") {
    CHECK(run_optimized(s.done({s.normalize(p, Ints{0}, 1e-40F)}), {3, 3}) == Floats{0, 0});
  }
}

TEST_CASE("a half power is pow's at -0 and at minus infinity") {
  Sketch s;
  CHECK(run_optimized(s.done({s.apply(power, s.in({3}), -0.5)}), {-0.0F, -INFINITY, 4}) == Floats{INFINITY, 0, 0.5F});
}

// The outputs that change when one input element takes this value.
std::ptrdiff_t reach_of(const Graph& graph, float value) {
  const Tensor ordinary = seeded_inputs(graph, 3)[0];
  Floats x(ordinary.floats().begin(), ordinary.floats().end());
  const Floats before = run_graph(graph, x);
  const Ints shape = graph[graph.inputs[0].value].shape;
  x[5 * shape.back() + 5] = value;
  const Floats after = run_graph(graph, x);
  std::ptrdiff_t changed = 0;
  for (std::size_t i = 0; i < after.size(); ++i) changed += !(std::abs(after[i] - before[i]) < 1e-4F);
  CHECK(std::isnan(value) == std::ranges::any_of(after, [](float y) { return std::isnan(y); }));
  return changed;
}

TEST_CASE("a large value, an infinity or a NaN reaches only the outputs whose windows hold it") {
  for (const float value : {1e7F, INFINITY, NAN}) {
    CAPTURE(value);
    Sketch s;
    SUBCASE("several pixels as one") {
      const Graph graph = lowered(s.done({s.apply(tanh, s.convolve(s.in({1, 1, 34, 34}), 2, {3, 3}))}));
      CHECK(weight_shapes(graph)[0][0] == 16);
      CHECK(reach_of(graph, value) == 2 * 9);
    }
    SUBCASE("merged groups") {
      const Graph graph = lowered(s.done({s.convolve(s.in({1, 8, 9, 9}), 16, {3, 3}, {}, 4)}));
      CHECK(weight_shapes(graph)[0][1] == 8);
      CHECK(reach_of(graph, value) == 4 * 9);
    }
    SUBCASE("two layers with groups, joined") {
      const Value wide = s.convolve(s.in({1, 4, 9, 9}), 16, {3, 3}, {}, 4);
      const Graph graph = lowered(s.done({s.convolve(wide, 2, {1, 1}, {}, 2)}));
      CHECK(weight_shapes(graph).size() == 1);
      CHECK(reach_of(graph, value) == 9);
    }
    SUBCASE("a transposed convolution, with a negative scale folded in") {
      const Value y = conv_transpose(s, s.in({1, 2, 9, 9}), s.weights({2, 3, 3, 3}), {}, {.strides = {2, 2}}, 1);
      CHECK(reach_of(lowered(s.done({s.apply(multiply, y, -3.0)})), value) == 3 * 9);
    }
    SUBCASE("Winograd's method") {
      const Graph graph = lowered(s.done({s.convolve(s.in({1, 32, 19, 19}), 32, {3, 3})}));
      CHECK(std::get<Conv>(graph.nodes[0].op).winograd == 4);
      CHECK(reach_of(graph, value) == 32 * 9);
    }
  }
}

TEST_CASE("Winograd's method is not used for exact sums, or in front of a jump") {
  Sketch s;
  const Value x = s.in({1, 32, 19, 19});
  const auto patch_size = [&](Value y) { return std::get<Conv>(optimize::lower(s.done({y})).nodes[0].op).winograd; };
  SUBCASE("counts") { CHECK(patch_size(s.conv(x, all_ones(s, {32, 32, 3, 3}), {}, {})) == 0); }
  SUBCASE("a floor") { CHECK(patch_size(s.apply(floor, s.convolve(x, 32, {3, 3}))) == 0); }
  SUBCASE("masked taps") {
    const Value mask = s.constant(Tensor::from_floats({3, 3}, {1, 1, 1, 1, 0, 0, 0, 0, 0}));
    CHECK(patch_size(s.conv(x, s.apply(multiply, s.weights({32, 32, 3, 3}), mask), {}, {})) == 0);
  }
}

TEST_CASE("Winograd's method adds little to the arena of a large image") {
  Sketch s;
  const Window same{.before = {1, 1}, .after = {1, 1}};
  const Graph graph = s.done(
      {s.convolve(s.apply(max, s.convolve(s.in({1, 32, 1080, 1920}), 32, {3, 3}, same), 0.0), 32, {3, 3}, same)});
  const std::int64_t direct = schedule(optimize::lower(graph, {.winograd = false})).arena_bytes;
  CHECK(schedule(optimize::lower(graph)).arena_bytes < direct + direct / 16);
}

}  // namespace
}  // namespace jink::test
