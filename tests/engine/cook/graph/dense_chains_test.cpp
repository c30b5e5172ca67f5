#include <doctest/doctest.h>

#include <algorithm>

#include "engine/cook/graph/builder.hpp"
#include "engine/cook/schedule/program.hpp"
#include "tests/linalg/fixtures.hpp"

namespace jink::test {
namespace {

using namespace graph;
using kernels::Primitive;

// Dense layers on random inputs. Where they are kept apart, a step that changes nothing comes before each.
class Layers : public Builder {
 public:
  explicit Layers(bool kept_apart) : kept_apart_(kept_apart) {}

  Value in(std::int64_t width) {
    inputs_.push_back(random({1, width}));
    return input(std::to_string(inputs_.size()), Type::f32, {1, width});
  }

  Value dense(Value x, std::int64_t width, Activation activation = {}, std::optional<Value> residual = {}) {
    Values operands{kept_apart_ ? apply(Function::multiply, x, 1.0) : x};
    operands.push_back(constant(random({shape(x)[1], width})));
    operands.push_back(constant(random({width})));
    if (residual) operands.push_back(*residual);
    const Epilogue epilogue{.bias = true, .residual = residual.has_value(), .activation = activation};
    return add(MatMul{.epilogue = epilogue}, operands)[0];
  }

  const std::vector<Tensor>& inputs() const { return inputs_; }

 private:
  Tensor random(const Shape& shape) {
    std::vector<float> values(static_cast<std::size_t>(element_count(shape)));
    for (float& value : values) value = numbers_.next() / 8;
    return Tensor::from_floats(shape, values);
  }

  bool kept_apart_;
  RandomNumbers numbers_;
  std::vector<Tensor> inputs_;
};

// The steps that give what `build` returns, after checking their bits against those of a step for each layer.
template <class Build>
std::vector<Primitive> steps_of(Build build, const std::vector<StatePorts>& states = {}) {
  std::vector<Tensor> expected;
  std::vector<Primitive> primitives;
  for (const bool kept_apart : {true, false}) {
    Layers layers(kept_apart);
    std::vector<Port> outputs;
    for (const Value value : build(layers)) outputs.push_back({"y" + std::to_string(outputs.size()), value});
    Graph graph = layers.finish(outputs);
    if (kept_apart) expected = evaluate(graph, layers.inputs());
    if (!kept_apart) CHECK(evaluate(graph, layers.inputs()) == expected);
    graph.states = states;
    primitives.clear();
    for (const Step& step : schedule(graph).steps) primitives.push_back(step.primitive);
    if (kept_apart) CHECK(std::ranges::count(primitives, Primitive::dense_chain) == 0);
  }
  return primitives;
}

TEST_CASE("small dense layers run as one step, which reads joined inputs where they lie") {
  const auto policy = [](Layers& layers) {
    const Value joined = layers.concat({layers.in(37), layers.in(3), layers.in(20)}, 1);
    const Value first = layers.dense(joined, 150, {Function::swish});
    const Value second = layers.dense(first, 150, {Function::clamp, 0, 6}, first);
    return Values{layers.dense(second, 21, {Function::tanh})};
  };
  CHECK(steps_of(policy) == std::vector{Primitive::dense_chain});
}

TEST_CASE("a chain ends at its most layers, at a large layer, and at any other step") {
  const auto deep = [](Layers& layers) {
    Value x = layers.in(9);
    for (int layer = 0; layer < 6; ++layer) x = layers.dense(x, 17, {Function::tanh});
    return Values{x};
  };
  CHECK(steps_of(deep) == std::vector{Primitive::dense_chain, Primitive::dense_chain});
  const auto large = [](Layers& layers) { return Values{layers.dense(layers.dense(layers.in(300), 300), 20)}; };
  CHECK(steps_of(large) == std::vector{Primitive::matmul, Primitive::matmul});
  const auto parted = [](Layers& layers) {
    return Values{layers.dense(layers.softmax(layers.dense(layers.in(9), 20), 1), 20)};
  };
  CHECK(steps_of(parted) == std::vector{Primitive::matmul, Primitive::softmax, Primitive::matmul});
}

TEST_CASE("joined inputs that something else reads too are still copied") {
  const auto shared = [](Layers& layers) {
    const Value joined = layers.concat({layers.in(5), layers.in(7)}, 1);
    return Values{layers.dense(layers.dense(joined, 20), 20), layers.softmax(joined, 1)};
  };
  CHECK(std::ranges::count(steps_of(shared), Primitive::copy) == 2);
}

TEST_CASE("a chain does not overwrite a state that it has yet to read") {
  const auto recurrent = [](Layers& layers) {
    const Value state = layers.in(20);
    const Value next = layers.dense(layers.in(9), 20);
    return Values{next, layers.dense(next, 20, {}, state)};
  };
  CHECK(steps_of(recurrent, {{.input = 0, .output = 0}}) == std::vector{Primitive::dense_chain, Primitive::copy});
}

TEST_CASE("chains stay within a repeat") {
  const auto looped = [](Layers& layers) {
    const Values last = layers.repeat(3, {layers.dense(layers.in(9), 20)}, {}, [&](const Values& x, const Values&) {
      return Values{layers.dense(layers.dense(x[0], 30, {Function::tanh}), 20)};
    });
    return Values{layers.dense(last[0], 18)};
  };
  const std::vector<Primitive> steps = steps_of(looped);
  CHECK(std::ranges::count(steps, Primitive::dense_chain) == 1);
  CHECK(std::ranges::count(steps, Primitive::matmul) == 2);
}

}  // namespace
}  // namespace jink::test
