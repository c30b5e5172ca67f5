#include <doctest/doctest.h>

#include <limits>

#include "engine/cook/cook.hpp"
#include "engine/cook/schedule/program.hpp"
#include "loaders/nnef/nnef.hpp"
#include "tests/loaders/nnef/folder.hpp"

namespace jink::test {
namespace {

using graph::Builder;
using graph::Function;
using graph::Ints;
using graph::Reduction;
using graph::Value;
using graph::Values;
using Layer = std::function<Value(Builder&, Value)>;

const Tensor image = numbers({1, 2, 2, 3}, {0.5, -1.5, 2.5, 3, -4, 0.25, 1.5, -0.5, 7, -2.5, 0.75, 1});

graph::Graph graph_of(const Layer& layer) {
  Builder builder;
  builder.set_name("layer/1");
  return builder.finish({{"out", layer(builder, builder.input("in", Type::f32, image.shape()))}});
}

std::string graph_text(const graph::Graph& graph) { return text_of(nnef::write(graph).at(0).contents); }

void check_round_trip(const Layer& layer) {
  const graph::Graph graph = graph_of(layer);
  INFO(graph_text(graph));
  const auto source = nnef::open(file_of(text_of(cook::write_tar(nnef::write(graph)))), {}, {});
  check_tensor(outputs_of(*source, {image}).at(0), graph::evaluate(graph, {&image, 1}).at(0));
}

TEST_CASE("element-wise functions read back the same") {
  for (const Function function : {Function::negate, Function::sign, Function::round, Function::trunc, Function::expm1,
                                  Function::sigmoid, Function::softplus, Function::swish, Function::hard_swish}) {
    check_round_trip([&](Builder& builder, Value x) { return builder.apply(function, x); });
  }
  for (const Function function :
       {Function::subtract, Function::min, Function::less_equal, Function::leaky_relu, Function::elu}) {
    check_round_trip([&](Builder& builder, Value x) { return builder.apply(function, x, 1.5); });
  }
  for (const Function function : {Function::min, Function::max, Function::equal, Function::not_equal}) {
    check_round_trip([&](Builder& builder, Value x) {
      const Value small = builder.apply(Function::less, x, 2.0), positive = builder.apply(Function::less, 0.0, x);
      return builder.cast(builder.apply(function, small, positive), Type::f32);
    });
  }
  check_round_trip([](Builder& builder, Value x) { return builder.apply(Function::multiply, x, 1e20); });
  check_round_trip([](Builder& builder, Value x) { return builder.cast(x, Type::i64); });
  check_round_trip([](Builder& builder, Value x) {
    const Value scale = builder.scalar(Type::f32, 1), zero = builder.scalar(Type::u8, 2);
    return builder.dequantize(builder.quantize(x, scale, zero), scale, zero);
  });
}

TEST_CASE("views, windows, reductions and loops read back the same") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Layer layers[] = {
      [](Builder& b, Value x) { return b.transpose(b.reverse(b.slice(x, 3, 0, 2, 2), 1), {3, 0, 2, 1}); },
      [](Builder& b, Value x) { return b.broadcast(b.concat({x, x}, 2), {2, 2, 4, 3}); },
      [](Builder& b, Value x) { return b.pad(x, {0, 1, 0, 0}, {0, 0, 0, 2}, -infinity); },
      [](Builder& b, Value x) { return b.gather(x, b.constant(numbers({2, 2}, {1, 2, -3, 0}, Type::i64)), 3); },
      [](Builder& b, Value x) { return b.matmul(x, x, true); },
      [](Builder& b, Value x) {
        return b.conv(x, b.constant(image), b.constant(numbers({1}, {2})), {{1, 2}, {}, {1, 0}, {0, 2}});
      },
      [](Builder& b, Value x) { return b.pool(Reduction::max, x, {1, 2, 1, 2}, {.after = {0, 1, 0, 1}}, -infinity); },
      [](Builder& b, Value x) { return b.pool(Reduction::mean, x, {1, 1, 2, 2}, {.before = {0, 0, 1, 0}}, 0); },
      [](Builder& b, Value x) { return b.reduce(Reduction::min, b.softmax(x, 3, true), Ints{1}); },
      [](Builder& b, Value x) { return b.normalize(x, Ints{2, 3}, 1e-5F); },
      [](Builder& b, Value x) {
        return b.add(graph::Resample{2, 2, {0, 0, 0, 1, 1, 0}, {0.5, 0.5, 0.25, 0.75, 2, -1}}, {x})[0];
      },
      [](Builder& b, Value x) { return b.top_k(x, 3, 1, false).indices; },
      [](Builder& b, Value x) {
        return b.repeat(
            6, {b.constant(numbers({2}, {1, 2}))}, {b.reshape(x, {6, 2})},
            [&](const Values& sum, const Values& row) { return Values(2, b.apply(Function::add, sum[0], row[0])); })[1];
      },
  };
  for (const Layer& layer : layers) check_round_trip(layer);
}

TEST_CASE("names become distinct identifiers") {
  Builder builder;
  const Value x = builder.input("obs:0", Type::f32, {1});
  CHECK(graph_text(builder.finish({{"obs/0", x}, {"graph", x}, {"1); evil(", x}}))
            .starts_with("version 1.0;\n\ngraph network(obs_0) -> (obs_0_1, _graph, _1___evil_)\n"));
}

TEST_CASE("what NNEF cannot express is named") {
  CHECK_THROWS_WITH(graph_text(graph_of([](Builder& b, Value) { return b.random(graph::Distribution::normal, {2}); })),
                    "NNEF cannot express node 'layer/1': it has no random draws");
  CHECK_THROWS_WITH(graph_text(graph_of([](Builder& b, Value x) { return b.apply(Function::erf, x); })),
                    "NNEF cannot express node 'layer/1': it has no exact erf");
}

TEST_CASE("a model with a batch of 1 is written for more rows only if they are independent") {
  const auto for_three = [](const std::string& body) {
    return cook::simplify(open_folder(model_of(body, {1, 2})), {}, 3).graph;
  };
  CHECK(graph_text(for_three("y = relu(x);")).find("shape = [3, 2]") != std::string::npos);
  CHECK_THROWS_AS(for_three("y = softmax(x, axes = [0]);"), graph::Error);
  CHECK_THROWS_AS(for_three("y = reshape(x, shape = [2, 1]);"), graph::Error);
}

}  // namespace
}  // namespace jink::test
