#include <doctest/doctest.h>

#include "engine/cook/compose/recurrent.hpp"
#include "engine/cook/optimize/optimize.hpp"
#include "engine/cook/schedule/program.hpp"
#include "tests/engine/cook/optimize/fixture.hpp"

namespace jink::test {
namespace {

std::string steps(Sketch& s, const Values& outputs) { return work(lowered(s.done(outputs))); }

TEST_CASE("split_broadcast_products computes a shared part once") {
  Sketch s;
  const Value shared = s.concat(Values(20, s.in({1, 1, 30})), 1);
  const Graph graph = lowered(s.done({s.dense(s.concat({shared, s.in({1, 20, 3})}, 2), 16)}));
  CHECK(work(graph) == "MatMul+bias MatMul+residual");
  CHECK(weight_shapes(graph) == std::vector<Shape>{{30, 16}, {3, 16}});
}

TEST_CASE("flatten_in_place leaves no copy between a convolution and a dense layer") {
  for (const bool transposed : {false, true}) {
    Sketch s;
    const Value flat = s.reshape(s.apply(max, s.convolve(s.in({1, 3, 6, 7}), 16, {3, 3}), 0.0), {1, -1});
    const Value joined = s.concat({s.dense(s.in({1, 4}), 5), flat}, 1);
    const Program program = schedule(lowered(s.done({s.dense(joined, 9, transposed)})));
    CHECK(program.steps.size() == 2);  // The convolution, and the dense layers as one chain.
    CHECK(std::ranges::count(program.steps, kernels::Primitive::copy, &Step::primitive) == 0);
  }
}

TEST_CASE("mix_before_enlarging") {
  Sketch s;
  const auto enlarged = [&](float last) {
    const Resample twice{2, 2, {0, 0, 0, 1, 0, 1, 1, 1}, {1, 0, 0.75F, 0.25F, 0.25F, 0.75F, 0, last}};
    return s.add(twice, {s.in({1, 16, 2})})[0];
  };
  SUBCASE("moves a convolution") { CHECK(steps(s, {s.convolve(enlarged(1), 16, {1})}) == "Conv+bias Resample"); }
  SUBCASE("not where the border fades") {
    CHECK(steps(s, {s.convolve(enlarged(0.75F), 16, {1})}) == "Resample Conv+bias");
  }
}

TEST_CASE("merge_groups fills a panel, and leaves a depthwise convolution alone") {
  Sketch s;
  const Value x = s.in({1, 8, 4});
  const Graph graph = lowered(s.done({s.convolve(x, 32, {3}, {}, 4), s.convolve(x, 8, {3}, {}, 8)}));
  CHECK(weight_shapes(graph) == std::vector<Shape>{{32, 4, 3}, {8, 1, 3}});
}

TEST_CASE("fuse_epilogues") {
  Sketch s;
  const Value x = s.in({1, 16, 4, 4});
  const Value sums = s.convolve(x, 16, {1, 1});
  SUBCASE("takes a residual and an activation through views") {
    const Value y = s.apply(add, s.transpose(sums, {0, 2, 3, 1}), s.in({1, 4, 4, 16}));
    CHECK(steps(s, {s.apply(elu, y, 0.5)}) == "Conv+bias+residual+elu");
  }
  SUBCASE("keeps their order") { CHECK(steps(s, {s.apply(add, s.apply(tanh, sums), x)}) == "Conv+bias+tanh add"); }
  SUBCASE("leaves sums that are read elsewhere") { CHECK(steps(s, {sums, s.apply(tanh, sums)}) == "Conv+bias tanh"); }
  SUBCASE("takes a ReLU from behind a max pool") {
    const Value pooled = s.pool(Reduction::max, sums, {1, 1, 2, 2}, {}, 0);
    CHECK(steps(s, {s.apply(max, pooled, 0.0)}) == "Conv+bias+clamp Pool");
  }
}

TEST_CASE("merge_siblings") {
  Sketch s;
  const Value x = s.in({1, 32});
  SUBCASE("joins the heads of a policy") {
    const Value spread = s.apply(exp, s.apply(min, s.dense(x, 3), 2.0));
    const Value action = s.apply(add, s.dense(x, 3), s.apply(multiply, spread, s.in({1, 3})));
    CHECK(steps(s, {s.apply(tanh, action)}) == "MatMul+bias Expression");
  }
  SUBCASE("keeps an activation that they share") {
    const Value y = s.matmul(s.apply(tanh, s.dense(x, 8)), s.apply(tanh, s.dense(x, 8)), true);
    CHECK(steps(s, {y}) == "MatMul+bias+tanh MatMul");
  }
  SUBCASE("adds no copies for little gain") {
    CHECK(steps(s, {s.dense(x, 64), s.dense(x, 64)}) == "MatMul+bias MatMul+bias");
  }
}

TEST_CASE("widen_convolutions fills the panel of a convolution with few outputs") {
  Sketch s;
  SUBCASE("along a strided signal, with a remainder") {
    const Graph graph = lowered(s.done({s.convolve(s.in({1, 1, 696}), 1, {64}, {.strides = {2}})}));
    CHECK(weight_shapes(graph) == std::vector<Shape>{{16, 1, 1, 94}});
  }
  SUBCASE("in two dimensions") {
    const Graph graph = lowered(s.done({s.convolve(s.in({1, 8, 20, 20}), 1, {5, 5})}));
    CHECK(weight_shapes(graph) == std::vector<Shape>{{16, 8, 8, 8}});
  }
}

TEST_CASE("an LSTM cell's update is one expression") {
  Sketch s;
  const Value sums = s.dense(s.in({1, 6}), 32);
  const auto gate = [&](std::int64_t index) { return s.slice(sums, 1, 8 * index, 8); };
  const LstmState state = lstm_update(s, {gate(0), gate(1), gate(2), gate(3)}, s.in({1, 8}));
  CHECK(steps(s, {s.unsqueeze(state.cell, Ints{0}), state.hidden}) == "MatMul+bias Expression");
}

TEST_CASE("lift_views lets gates that are activated together join the expression") {
  Sketch s;
  const Value gates = s.apply(sigmoid, s.apply(add, s.in({3, 8}), s.in({3, 8})));
  CHECK(steps(s, {s.apply(multiply, s.slice(gates, 1, 0, 4), s.slice(gates, 1, 4, 4))}) == "Expression");
}

TEST_CASE("fuse_expressions") {
  Sketch s;
  const Value x = s.in({64, 64});
  SUBCASE("holds casts and quantization") {
    const Value zero = s.scalar(Type::u8, 128);
    const Value steps_of_x = s.quantize(x, s.number(0.01), zero);
    const Value mask = s.cast(s.apply(less, x, 0.0), Type::f32);
    const Value y = s.apply(multiply, s.dequantize(steps_of_x, s.number(0.01), zero), mask);
    CHECK(steps(s, {y, steps_of_x}) == "Expression");
  }
  SUBCASE("lets no term read a value that only the write rounds") {
    CHECK(steps(s, {s.cast(s.cast(s.apply(abs, x), Type::i32), Type::f32)}) == "Expression Cast");
  }
  SUBCASE("does not repeat a costly term at a broadcast shape") {
    CHECK(steps(s, {s.apply(multiply, x, s.apply(tanh, s.in({64, 1})))}) == "tanh multiply");
  }
  SUBCASE("does not close a cycle") {
    const Value y = s.apply(tanh, x);
    CHECK(steps(s, {s.apply(add, y, s.softmax(y, 1))}) == "tanh Softmax add");
  }
  SUBCASE("joins small chains that share nothing") {
    const Value first = s.softmax(s.apply(abs, s.in({5})), 0);
    CHECK(steps(s, {first, s.softmax(s.apply(sin, s.in({5})), 0)}) == "Expression Softmax Softmax");
  }
  SUBCASE("splits what has too many operands") {
    Value sum = s.in({5});
    for (int term = 0; term < 15; ++term) sum = s.apply(add, sum, s.in({5}));
    CHECK(steps(s, {sum}) == "Expression Expression");
  }
}

TEST_CASE("views that never cancel do not pile up") {
  Sketch s;
  Value x = s.in({6, 8});
  for (int layer = 0; layer < 300; ++layer) x = s.apply(tanh, s.reshape(s.transpose(x, {1, 0}), {6, 8}));
  int passes = 0;
  optimize::simplify(s.done({x}),
                     {.observer = [&](std::string_view pass, const Graph&) { passes += pass == "sink_views"; }});
  CHECK(passes == 2);  // The second round finds nothing to do.
}

TEST_CASE("a chain of 20,000 nodes collapses") {
  Sketch s;
  Value x = s.in({2, 3});
  for (int layer = 0; layer < 4000; ++layer) {
    x = s.transpose(s.apply(multiply, s.apply(multiply, x, s.apply(sigmoid, x)), 1.0), {1, 0});
    x = s.concat({x}, 0);
  }
  const Graph graph = optimize::lower(optimize::simplify(s.done({x})));
  CHECK(graph.nodes.size() == (4000 + Expression::max_terms - 1) / Expression::max_terms);
}

}  // namespace
}  // namespace jink::test
