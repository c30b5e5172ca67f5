#include "engine/cook/graph/builder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/cook/graph/check.hpp"
#include "engine/cook/graph/fold.hpp"
#include "engine/cook/graph/graphviz.hpp"
#include "engine/cook/schedule/program.hpp"
#include "tests/engine/cook/graph/values.hpp"
#include "tests/support/errors.hpp"

namespace jink::test {
namespace {

using namespace graph;
constexpr std::int64_t huge = std::numeric_limits<std::int64_t>::max();

TEST_CASE("a chain of shape arithmetic never reaches the graph") {
  Folding b;
  const Value x = b.input("x", Type::f32, {2, 6});
  const Value rows = b.gather(b.of({2}, {2, 6}, Type::i64), b.of({1}, {-2}, Type::i64), 0);
  const Value shape = b.concat({b.apply(Function::multiply, rows, 2.0), b.of({1}, {-1}, Type::i64)}, 0);
  b.apply(Function::exp, x);
  const Graph graph = b.finish({{"y", b.reshape(x, b.require_constant(shape, "the shape").to_ints())}});
  check(graph);
  CHECK(graph.nodes.size() == 1);
  CHECK(graph[graph.outputs[0].value].shape == Shape{4, 3});
}

TEST_CASE("matmul follows NumPy for vectors, batches and integers") {
  Folding b;
  for (const Type type : {Type::f32, Type::i32, Type::f64}) {
    const Value matrix = b.counting({2, 3}, type), vector = b.counting({3}, type);
    CHECK(b.read(b.matmul(matrix, vector)) == Numbers{5, 14});
    CHECK(b.read(b.matmul(vector, matrix, true)) == Numbers{5, 14});
    CHECK(b.rank(b.matmul(vector, vector)) == 0);
    const Value batched = b.matmul(b.counting({2, 1, 2}, type), matrix);
    CHECK(b.shape(batched) == Shape{2, 1, 3});
    CHECK(b.read(batched) == Numbers{3, 4, 5, 9, 14, 19});
  }
}

TEST_CASE("negative padding crops, even past the other end") {
  Folding b;
  CHECK(b.read(b.pad(b.counting({4}), {-1}, {2}, 9)) == Numbers{1, 2, 3, 9, 9});
  CHECK(b.read(b.pad(b.counting({2}), {-3}, {3}, 9)) == Numbers{9, 9});
}

TEST_CASE("empty tensors never reach a node") {
  Folding b;
  const Value x = b.input("x", Type::f32, {2, 3}), none = b.slice(x, 1, 0, 0);
  CHECK(b.concat({none, x, none}, 1) == x);
  CHECK(b.read(b.reduce(Reduction::product, none, Ints{1})) == Numbers{1, 1});
  CHECK(b.read(b.reduce(Reduction::max, b.cast(none, Type::i8), Ints{1})) == Numbers{-128, -128});
  CHECK(std::isnan(b.read(b.reduce(Reduction::mean, none, Ints{1}))[0]));
  CHECK(b.read(b.matmul(none, b.of({0, 1}, {}))) == Numbers{0, 0});
  CHECK(b.read(b.pad(none, {0, 1}, {0, 0}, 7)) == Numbers{7, 7});
  CHECK(b.finish({{"y", b.softmax(none, 1)}}).nodes.empty());
}

TEST_CASE("hostile numbers are refused") {
  Folding b;
  const Value x = b.input("x", Type::f32, {1, 2, 4}), w = b.counting({2, 2, 3});
  check_refused(Fault::invalid_model, "no axis", [&] { b.softmax(x, -huge - 1); });
  check_refused(Fault::invalid_model, "has no slice", [&] { b.slice(x, 2, huge, 2); });
  check_refused(Fault::limit, "step", [&] { b.slice(x, 2, 0, 2, huge); });
  check_refused(Fault::limit, "too large", [&] { b.reshape(x, {huge, huge, -1}); });
  check_refused(Fault::invalid_model, "negative", [&] { b.reshape(x, {-1, -1}); });
  check_refused(Fault::invalid_model, "repeats an axis", [&] { b.transpose(x, {0, 1, 1}); });
  check_refused(Fault::invalid_model, "cannot insert", [&] { b.unsqueeze(x, Ints{1, 1}); });
  check_refused(Fault::limit, "padding", [&] { b.pad(x, {0, 0, huge}, {0, 0, huge}); });
  check_refused(Fault::invalid_model, "stride", [&] { b.conv(x, w, {}, {.strides = {0}}); });
  check_refused(Fault::invalid_model, "does not fit", [&] { b.conv(x, w, {}, {.dilations = {2}}); });
  check_refused(Fault::invalid_model, "2 groups", [&] { b.conv(x, w, {}, {}, 2); });
  check_refused(Fault::invalid_model, "top 5", [&] { b.top_k(x, 2, 5); });
  check_refused(Fault::invalid_model, "do not broadcast", [&] { b.apply(Function::add, x, w); });
  check_refused(Fault::unsupported, "i32", [&] { b.apply(Function::exp, b.cast(x, Type::i32)); });
  check_refused(Fault::limit, "past the limit", [&] { b.broadcast(x, {1 << 30, 1, 1}); });
  check_refused(Fault::limit, "rank 11", [&] { b.with_rank(x, 11); });
}

TEST_CASE("the number of nodes and of iterations is limited") {
  Folding b({.nodes = 3, .repeat_count = 10});
  Value x = b.input("x", Type::f32, {1});
  const auto nested = [&](const Values& outer, const Values&) {
    return b.repeat(4, outer, {}, [](const Values& inner, const Values&) { return inner; });
  };
  check_refused(Fault::limit, "limit of 10", [&] { b.repeat(3, {x}, {}, nested); });
  check_refused(Fault::limit, "limit of 3", [&] {
    for (int i = 0; i < 4; ++i) x = b.apply(Function::abs, x);
  });
}

TEST_CASE("folding stops at its budget, and builders with one cache share results") {
  Folding tight({.fold_bytes = 5000});
  const Value one = tight.scalar(Type::f32, 1);
  CHECK(tight.find_constant(tight.broadcast(one, {1000})));
  const Value unfolded = tight.broadcast(one, {1000});
  CHECK(!tight.find_constant(unfolded));
  check_refused(Fault::limit, "5000 folded bytes", [&] { tight.read(unfolded); });

  const auto cache = std::make_shared<FoldCache>();
  const Tensor weights = Tensor::from_floats({32, 32}, std::vector<float>(1024, 1));
  const auto fold = [&] {
    Builder b({}, cache);
    return *b.find_constant(b.transpose(b.constant(weights), {1, 0}));
  };
  const Tensor first = fold();
  CHECK(first.bytes().data() == fold().bytes().data());
}

TEST_CASE("a value that a shape needs names the inputs to freeze") {
  Folding b;
  b.input("other", Type::f32, {1});
  const Value sum = b.apply(Function::add, b.input("size", Type::i64, {1}), 1.0);
  check_refused(Fault::unsupported, "with --freeze size=", [&] { b.read(sum); });
  check_refused(Fault::unsupported, "random", [&] { b.read(b.random(Distribution::normal, {1})); });
}

TEST_CASE("views of quantized weights stay a Dequantize of constants") {
  Folding b;
  const Value scale = b.of({4, 1}, {1, 2, 3, 4}), zero = b.of({}, {1}, Type::i8);
  const Value weights = b.dequantize(b.counting({4, 8}, Type::i8), scale, zero);
  const Value plain = b.constant(b.require_constant(weights, "the weights"));
  const auto view = [&](Value x) {
    return b.transpose(b.reshape(b.slice(x, 0, 3, 2, -2), {2, 1, 2, 4}), {3, 0, 1, 2});
  };
  CHECK(b.read(view(weights)) == b.read(view(plain)));
  const Graph graph = b.finish({{"y", view(weights)}});
  REQUIRE(graph.nodes.size() == 1);
  CHECK(graph[graph.nodes[0].inputs[0]].type == Type::i8);
  CHECK(graph[graph.nodes[0].inputs[1]].shape == Shape{1, 2, 1, 1});
}

TEST_CASE("a repeat carries, scans and emits, for any count") {
  for (const std::int64_t count : {0, 1, 4}) {
    Folding b;
    const Value x = b.input("x", Type::f32, {1});
    const auto body = [&](const Values& carried, const Values& slices) {
      const Value term = b.apply(Function::multiply, slices[0], b.apply(Function::abs, x));
      return Values{b.apply(Function::add, carried[0], term), carried[1], carried[0]};
    };
    const Values results = b.repeat(count, {x, b.of({0}, {})}, {b.counting({count, 1})}, body);
    const Graph graph = b.finish({{"last", results[0]}, {"all", results[2]}});
    check(graph);
    if (count == 4) CHECK(describe(graph.nodes[0].op) == "abs");  // Moved out of the loop.

    const Tensor input = Tensor::from_floats({1}, {-2});
    const std::vector<Tensor> outputs = evaluate(graph, {&input, 1});
    CHECK(outputs[0].to_doubles() == Numbers{count == 4 ? 10.0 : -2.0});
    Numbers emitted{-2, -2, 0, 4};
    emitted.resize(count);
    CHECK(outputs[1].to_doubles() == emitted);
  }
}

TEST_CASE("check finds a broken graph, and a drawing keeps names as text") {
  Folding b;
  b.set_name("a\"]; <b>\n");
  Graph graph = b.finish({{"y", b.apply(Function::exp, b.apply(Function::abs, b.input("x", Type::f32, {2})))}});
  check_mentions(to_graphviz(graph), R"("exp\na\"]; <b>\\x0a")");
  SUBCASE("order") {
    std::swap(graph.nodes[0], graph.nodes[1]);
    check_refused(Fault::invalid_model, "before it is made", [&] { check(graph); });
  }
  SUBCASE("shape") {
    graph.values.back().shape = {3};
    check_refused(Fault::invalid_model, "wrong type or shape", [&] { check(graph); });
  }
}

}  // namespace
}  // namespace jink::test
