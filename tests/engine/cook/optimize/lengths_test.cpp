// The optimizer's gains where sizes vary, and weights that are used twice.
#include <doctest/doctest.h>

#include <functional>

#include "engine/cook/optimize/optimize.hpp"
#include "engine/cook/schedule/program.hpp"
#include "tests/engine/cook/optimize/fixture.hpp"

namespace jink::test {
namespace {

// The work that is left of a model for a length between the bounds, which must be the same as for the fixed size.
std::string work_at_any_length(std::int64_t least, std::int64_t fixed, std::int64_t most,
                               const std::function<Value(Sketch&, const Extent&)>& model) {
  Sketch varying, plain;
  const Graph graph = lowered(varying.done({model(varying, varying.length(least, most))}));
  const Graph expected = lowered(plain.done({model(plain, fixed)}));
  CHECK(work(graph) == work(expected));
  CHECK(weight_shapes(graph).size() == weight_shapes(expected).size());
  return work(graph);
}

std::size_t stored_bytes(const Graph& graph) {
  std::size_t bytes = 0;
  for (const Blob& blob : schedule(graph).blobs) bytes += blob.data.bytes().size();
  return bytes;
}

TEST_CASE("attention over a length is fused as at a fixed size") {
  const auto attention = [](Sketch& s, const Extent& tokens) {
    const Value x = s.in({1, tokens, 32});
    const auto heads = [&] { return s.transpose(s.reshape(s.dense(x, 32), {1, tokens, 4, 8}), {0, 2, 1, 3}); };
    const Value queries = heads(), keys = heads(), values = heads();
    const Value shares = s.softmax(s.apply(divide, s.matmul(queries, keys, true), 3.0), -1);
    const Value mixed = s.reshape(s.transpose(s.matmul(shares, values), {0, 2, 1, 3}), {1, tokens, 32});
    return s.apply(add, s.dense(mixed, 32), x);
  };
  CHECK(work_at_any_length(1, 6, 32, attention) == "MatMul+bias MatMul Softmax MatMul MatMul+bias+residual");
}

TEST_CASE("only the last of a varying number of positions is computed") {
  const auto last = [](Sketch& s, const Extent& tokens) {
    return s.gather(s.apply(tanh, s.dense(s.in({1, tokens, 8}), 8)), s.indices({-1}), 1);
  };
  CHECK(work_at_any_length(1, 6, 32, last) == "MatMul+bias+tanh");
}

TEST_CASE("a convolution with few outputs is widened along a length") {
  Sketch s;
  const Graph graph =
      lowered(s.done({s.convolve(s.in({1, 8, s.length(70, 4001)}), 1, {7}, {.before = {3}, .after = {3}})}));
  CHECK(weight_shapes(graph)[0][0] > 1);
}

TEST_CASE("Winograd's method takes an image of any size, in bands") {
  Sketch s;
  const Extent height = s.length(3, 150), width = s.length(3, 123);
  const Graph graph = lowered(s.done({s.convolve(s.in({1, 32, height, width}), 32, {3, 3})}));
  CHECK(std::get<Conv>(graph.nodes[0].op).winograd == 4);
  CHECK(std::ranges::count(schedule(graph).steps, kernels::Primitive::winograd_input, &Step::primitive) > 1);
}

TEST_CASE("the sides of a branch are not joined") {
  Sketch s;
  const Value x = s.in({1, 32});
  const auto side = [&] { return Values{s.apply(sin, s.apply(abs, s.dense(x, 3)))}; };
  const Value y = s.branch(s.apply(less, s.in({}), 0.0), side, side)[0];
  CHECK(work(lowered(s.done({y}))) == "MatMul+bias MatMul+bias less Expression Expression Choose");
}

TEST_CASE("a mask that only selects what to update needs no length") {
  Sketch s;
  const Value x = s.in({20, 8});
  const Value mask = s.apply(less, 0.0, s.slice(x, 1, 0, 1));
  const Value positions = s.true_positions(mask);
  const Value chosen = s.gather(x, positions, 0);
  const auto has_length = [&](Value updates) {
    const Value places = s.true_positions(s.broadcast(mask, {20, 8}));
    const Value flat = s.with_extent(s.reshape(updates, {-1}), 0, s.shape(places)[0]);
    return work(lowered(s.done({s.scatter(s.reshape(x, {160}), places, flat, 0)}))).find("NewLength") !=
           std::string::npos;
  };
  SUBCASE("for a layer") { CHECK_FALSE(has_length(s.apply(tanh, s.dense(chosen, 8)))); }
  SUBCASE("unless the items affect each other") { CHECK(has_length(s.softmax(chosen, 0))); }
  SUBCASE("or change places") { CHECK(has_length(s.reverse(chosen, 0))); }
}

TEST_CASE("tied embeddings are stored once") {
  Sketch s;
  const Value table = s.weights({1001, 32});
  const Value tokens = s.cast(s.apply(multiply, s.in({1, s.length(1, 9)}), 500.0), Type::i64);
  const auto decode = [&] {
    const Value hidden = s.apply(multiply, s.apply(tanh, s.gather(table, tokens, 0)), s.weights({32}));
    return Values{s.matmul(hidden, s.transpose(table, {1, 0}))};
  };
  const std::size_t limit = 1001 * 32 * sizeof(float) * 11 / 10;
  SUBCASE("in one graph") { CHECK(stored_bytes(lowered(s.done(decode()))) < limit); }
  SUBCASE("in both sides of a branch") {
    CHECK(stored_bytes(lowered(s.done(s.branch(s.apply(less, s.in({}), 0.0), decode, decode)))) < limit);
  }
}

}  // namespace
}  // namespace jink::test
