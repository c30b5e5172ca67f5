#include <doctest/doctest.h>

#include <cmath>

#include "engine/cook/schedule/program.hpp"
#include "tests/engine/cook/optimize/fixture.hpp"

namespace jink::test {
namespace {

// The nodes that are left of the outputs, views included.
std::string left(Sketch& s, const Values& outputs) { return all_nodes(simplified(s.done(outputs))); }

float result_for(const Graph& graph, float x) {
  return evaluate(simplified(graph), std::vector{Tensor::from_floats({1}, {x})})[0].floats()[0];
}

TEST_CASE("collapse_views") {
  Sketch s;
  const Value x = s.in({4, 1, 6});
  SUBCASE("cancels transposes through a reshape that moves only ones") {
    CHECK(left(s, {s.reshape(s.transpose(s.reshape(s.transpose(x, {2, 1, 0}), {6, 4}), {1, 0}), {4, 1, 6})}) == "");
  }
  SUBCASE("joins slices through other views") {
    const Value flat = s.reshape(s.slice(x, 0, 1, 3), {18});
    CHECK(left(s, {s.slice(flat, 0, 6, 12)}) == "Slice Reshape");
  }
}

TEST_CASE("simplify_joins") {
  Sketch s;
  const Value x = s.in({2, 5});
  const Value y = s.in({2, 1});
  SUBCASE("reads a part") { CHECK(left(s, {s.slice(s.concat({y, x}, 1), 1, 1, 5)}) == ""); }
  SUBCASE("undoes a split") { CHECK(left(s, {s.concat({s.slice(x, 1, 0, 2), s.slice(x, 1, 2, 3)}, 1)}) == ""); }
  SUBCASE("broadcasts a repeated part") { CHECK(left(s, {s.concat({y, y, y}, 1)}) == "Broadcast"); }
  SUBCASE("flattens") { CHECK(left(s, {s.concat({s.concat({x, y}, 1), x}, 1)}) == "Concat"); }
  SUBCASE("joins pads") { CHECK(left(s, {s.pad(s.pad(x, {0, 1}, {1, 0}), {1, 1}, {0, 2})}) == "Pad"); }
  SUBCASE("keeps unlike pads") { CHECK(left(s, {s.pad(s.pad(x, {0, 1}, {1, 0}, 3), {1, 1}, {0, 2})}) == "Pad Pad"); }
}

TEST_CASE("slice_for_indices") {
  Sketch s;
  const Value x = s.in({3, 8});
  SUBCASE("a regular gather") { CHECK(left(s, {s.gather(x, s.indices({-1, 5, 3}), 1)}) == "Slice"); }
  SUBCASE("an irregular gather") { CHECK(left(s, {s.gather(x, s.indices({0, 5, 3}), 1)}) == "Gather"); }
  SUBCASE("a scatter into a band") {
    const Value places = s.broadcast(s.indices({2, 3}), {3, 2});
    CHECK(left(s, {s.scatter(x, places, s.in({3, 2}), 1)}) == "Slice Slice Concat");
  }
}

TEST_CASE("share_values") {
  Sketch s;
  const Value x = s.in({5});
  SUBCASE("shares nodes with equal constants") {
    CHECK(left(s, {s.apply(max, x, 0.5), s.apply(max, x, 0.5), s.apply(max, x, 0.25)}) == "max max");
  }
  SUBCASE("never shares a draw") {
    const Op draw = Random{Distribution::normal, {5}, 0};
    CHECK(left(s, {s.add(draw, {})[0], s.add(draw, {})[0]}) == "Random Random");
  }
}

TEST_CASE("a repeat emits only what is read") {
  Sketch s;
  const Values results = s.repeat(3, {s.in({4})}, {s.in({3, 4})}, [&](const Values& carried, const Values& slices) {
    return Values{s.apply(tanh, carried[0]), s.apply(sin, slices[0])};
  });
  CHECK(left(s, {results[0]}) == "RepeatBegin tanh RepeatEnd");
}

TEST_CASE("simplify_algebra") {
  Sketch s;
  const Value x = s.in({1});
  SUBCASE("drops identities") {
    const Value same = s.apply(multiply, 1.0, s.apply(add, s.apply(subtract, x, 1.0), 1.0));
    CHECK(left(s, {s.cast(s.cast(s.apply(divide, same, 1.0), Type::f64), Type::f32)}) == "");
  }
  SUBCASE("squares") { CHECK(left(s, {s.apply(power, x, 2.0)}) == "multiply"); }
  SUBCASE("clamps") { CHECK(left(s, {s.apply(max, s.apply(min, x, 1.0), -1.0)}) == "clamp"); }
  SUBCASE("keeps a NaN") { CHECK(std::isnan(result_for(s.done({s.apply(multiply, x, 0.0)}), INFINITY))); }
  SUBCASE("keeps an epsilon") {
    CHECK(result_for(s.done({s.apply(add, s.apply(subtract, x, 1.0), 1e-10)}), 1) == 1e-10F);
  }
  SUBCASE("keeps rounding by a large number") {
    CHECK(result_for(s.done({s.apply(subtract, s.apply(add, x, 0x1.8p23), 0x1.8p23)}), 2.7F) == 3);
  }
  SUBCASE("keeps an exact quotient") { CHECK(result_for(s.done({s.apply(floor, s.apply(divide, x, 41.0))}), 41) == 1); }
  SUBCASE("folds a constant that only borrows a shape") {
    const Value mean = s.dense(s.in({1, 6}), 3);
    const Value spread = s.apply(exp, s.apply(add, s.apply(multiply, mean, 0.0), s.weights({1, 3})));
    CHECK(left(s, {mean, spread}) == "MatMul+bias");
  }
}

TEST_CASE("simplify_reductions") {
  Sketch s;
  const Value pooled = s.pool(Reduction::max, s.in({2, 3, 7}), {1, 1, 7}, {}, 0);
  CHECK(left(s, {s.reduce(Reduction::max, pooled, Ints{1})}) == "Reduce");
}

TEST_CASE("find_normalizations") {
  Sketch s;
  const Value x = s.transpose(s.in({6, 4}), {1, 0});
  const Ints last{1};
  const auto deviation = [&](Value of) {
    return s.apply(sqrt, s.apply(add, s.reduce(Reduction::mean, s.apply(power, of, 2.0), last), 1e-5));
  };
  const auto centred = [&](const Ints& axes) { return s.apply(subtract, x, s.reduce(Reduction::mean, x, axes)); };
  const auto found = [&](Value y) { return work(simplified(s.done({y}))); };
  SUBCASE("layer") { CHECK(found(s.apply(divide, centred(last), deviation(centred(last)))) == "Normalize"); }
  SUBCASE("RMS") { CHECK(found(s.apply(multiply, x, s.apply(divide, 1.0, deviation(x)))) == "Normalize"); }
  SUBCASE("a mean along other axes stays") {
    CHECK(found(s.apply(divide, centred({0}), deviation(centred({0})))) == "Reduce subtract Normalize");
  }
  SUBCASE("TensorFlow's") {
    const Value factor = s.apply(multiply, s.apply(divide, 1.0, deviation(centred(last))), s.weights({6}));
    const Value moved = s.apply(multiply, s.reduce(Reduction::mean, x, last), factor);
    const Value y = s.apply(add, s.apply(multiply, x, factor), s.apply(subtract, s.weights({6}), moved));
    CHECK(found(y) == "Normalize multiply add");
  }
  SUBCASE("a softmax, whose logarithm stays apart since it may be minus infinity") {
    const Value powers = s.apply(exp, s.apply(subtract, x, s.reduce(Reduction::max, x, last)));
    CHECK(found(s.apply(log, s.apply(divide, powers, s.reduce(Reduction::sum, powers, last)))) == "Softmax log");
  }
}

TEST_CASE("find_activations") {
  Sketch s;
  const Value x = s.in({3, 5});
  SUBCASE("swish") { CHECK(left(s, {s.apply(multiply, s.apply(sigmoid, x), x)}) == "swish"); }
  SUBCASE("GELU") {
    const Value gate = s.apply(add, s.apply(erf, s.apply(divide, x, 1.4142135)), 1.0);
    CHECK(left(s, {s.apply(multiply, s.apply(multiply, x, gate), 0.5)}) == "gelu");
  }
  SUBCASE("hard swish") {
    const Value gate = s.apply(clamp, s.apply(add, x, 3.0), s.number(0), s.number(6));
    CHECK(left(s, {s.apply(multiply, x, s.apply(divide, gate, 6.0))}) == "hard_swish");
  }
  SUBCASE("another gate stays") {
    const Value gate = s.apply(clamp, s.apply(add, x, 2.0), s.number(0), s.number(6));
    CHECK(left(s, {s.apply(multiply, x, gate)}) == "add clamp multiply");
  }
  SUBCASE("sigmoid") {
    CHECK(left(s, {s.apply(divide, 1.0, s.apply(add, s.apply(exp, s.apply(negate, x)), 1.0))}) == "sigmoid");
  }
  SUBCASE("leaky ReLU") { CHECK(left(s, {s.apply(max, s.apply(multiply, x, 0.2), x)}) == "leaky_relu"); }
  SUBCASE("ReLU in seven nodes between transposes") {
    const Value turned = s.transpose(x, {1, 0});
    const Value positive = s.apply(less, 0.0, turned);
    const Value rest = s.apply(multiply, 0.0, s.cast(s.apply(equal, positive, 0.0), Type::f32));
    const Value y = s.apply(add, s.apply(multiply, s.cast(positive, Type::f32), turned), rest);
    CHECK(left(s, {s.transpose(y, {1, 0})}) == "max");
  }
}

TEST_CASE("orient_products puts the weights on the right") {
  Sketch s;
  const Value y = s.apply(add, s.matmul(s.weights({7, 4}), s.in({4, 3})), s.weights({7, 1}));
  CHECK(left(s, {y}) == "Transpose MatMul+bias Transpose");
}

TEST_CASE("orient_products scales the queries, and not a cache of keys") {
  Sketch s;
  const Graph graph = simplified(s.done({s.matmul(s.in({1, 16}), s.apply(multiply, s.in({40, 16}), 0.3), true)}));
  REQUIRE(work(graph) == "multiply MatMul");
  CHECK(graph[graph.nodes[0].outputs[0]].shape == Shape{1, 16});
}

TEST_CASE("skip_unused_work") {
  Sketch s;
  SUBCASE("drops outputs") {
    const Value y = s.slice(s.apply(tanh, s.dense(s.in({1, 5}), 24)), 1, 0, 12);
    CHECK(weight_shapes(simplified(s.done({y}))) == std::vector<Shape>{{5, 12}});
  }
  SUBCASE("drops pixels") {
    CHECK(left(s, {s.slice(s.convolve(s.in({1, 2, 30}), 3, {3}), 2, 9, 4, 2)}) == "Slice Conv+bias");
  }
  SUBCASE("drops taps that see only padding") {
    const Graph graph = simplified(s.done({s.convolve(s.in({1, 4, 1}), 6, {3}, {.before = {1}, .after = {1}})}));
    CHECK(all_nodes(graph) == "Conv+bias");
    CHECK(weight_shapes(graph) == std::vector<Shape>{{6, 4, 1}});
  }
}

TEST_CASE("fold_output_scales") {
  Sketch s;
  SUBCASE("a batch norm") {
    const Value sums = s.convolve(s.in({1, 4, 5, 5}), 6, {3, 3}, {}, 2);
    const Value scaled = s.apply(divide, s.apply(subtract, sums, s.weights({6, 1, 1})), s.weights({6, 1, 1}, 1, 2));
    CHECK(left(s, {s.apply(add, scaled, s.weights({6, 1, 1}))}) == "Conv+bias");
  }
  SUBCASE("a hard sigmoid") {
    const Value gate = s.apply(clamp, s.apply(add, s.dense(s.in({2, 5}), 4), 3.0), s.number(0), s.number(6));
    CHECK(left(s, {s.apply(divide, gate, 6.0)}) == "MatMul+bias clamp");
  }
  SUBCASE("the scale of attention") {
    const Value scores = s.matmul(s.dense(s.in({3, 5}), 4), s.in({6, 4}), true);
    CHECK(left(s, {s.apply(divide, scores, 3.0)}) == "MatMul+bias MatMul");
  }
  SUBCASE("not a scale that varies by row") {
    CHECK(left(s, {s.apply(multiply, s.dense(s.in({4, 5}), 4), s.weights({4, 1}))}) == "MatMul+bias multiply");
  }
  SUBCASE("not into weights that are shared") {
    const Value shared = s.weights({40, 40}, -0.2F, 0.2F);
    const Value y = s.matmul(s.apply(tanh, s.matmul(s.in({1, 40}), shared)), shared);
    CHECK(left(s, {s.apply(multiply, y, 3.0)}) == "MatMul tanh MatMul multiply");
  }
}

TEST_CASE("fold_input_scales") {
  Sketch s;
  const Value x = s.in({1, 3, 6});
  const auto normalized = [&](float deviation, const Shape& shape) {
    return s.apply(divide, s.apply(subtract, x, s.weights(shape, 1, 2)), s.weights(shape, deviation, 2 * deviation));
  };
  SUBCASE("a normalizer") { CHECK(left(s, {s.dense(normalized(0.5F, {6}), 4)}) == "Reshape MatMul+bias Reshape"); }
  SUBCASE("not a mean of many deviations") {
    CHECK(left(s, {s.convolve(normalized(1e-3F, {3, 1}), 4, {3})}) == "subtract divide Conv+bias");
  }
  SUBCASE("not a shift before padding") {
    const Value y = s.convolve(normalized(0.5F, {3, 1}), 4, {3}, {.before = {1}, .after = {1}});
    CHECK(left(s, {y}) == "subtract divide Pad Conv+bias");
  }
}

TEST_CASE("join_products undoes a layer split by its inputs") {
  Sketch s;
  const Value x = s.in({1, 9});
  const Value y = s.apply(add, s.dense(s.slice(x, 1, 0, 4), 5), s.dense(s.slice(x, 1, 4, 5), 5));
  CHECK(left(s, {y}) == "MatMul+bias");
}

TEST_CASE("chain_products") {
  Sketch s;
  SUBCASE("joins a wide layer and a narrow one") {
    const Value wide = s.convolve(s.in({1, 4, 5, 5}), 16, {3, 3}, {}, 4);
    CHECK(weight_shapes(simplified(s.done({s.convolve(wide, 2, {1, 1}, {}, 2)}))) == std::vector<Shape>{{2, 4, 3, 3}});
  }
  SUBCASE("keeps a bottleneck") {
    CHECK(left(s, {s.dense(s.dense(s.in({1, 64}), 4), 64)}) == "MatMul+bias MatMul+bias");
  }
}

TEST_CASE("the mean of a large sum does not store the sum") {
  Sketch s;
  const Value a = s.in({64, 64});
  const auto averaged = [&](Value b) {
    return left(s, {a, b, s.reduce(Reduction::mean, s.apply(add, a, b), Ints{0})});
  };
  SUBCASE("after a layer") { CHECK(averaged(s.dense(a, 64)) == "MatMul+bias Reduce Reduce add"); }
  SUBCASE("unless its terms might cancel exactly") { CHECK(averaged(s.in({64, 64})) == "add Reduce"); }
}

}  // namespace
}  // namespace jink::test
