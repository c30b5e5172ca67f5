#include "tests/engine/cook/optimize/fixture.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>

#include "engine/cook/graph/check.hpp"
#include "engine/cook/graph/copier.hpp"
#include "engine/cook/optimize/optimize.hpp"
#include "engine/cook/optimize/views.hpp"
#include "engine/cook/schedule/program.hpp"

namespace jink::test {
namespace {

const Epilogue* epilogue_of(const Op& op) {
  if (const auto* matmul = std::get_if<MatMul>(&op)) return &matmul->epilogue;
  const auto* conv = std::get_if<Conv>(&op);
  return conv ? &conv->epilogue : nullptr;
}

std::string label_of(const Op& op) {
  if (const auto* elementwise = std::get_if<Elementwise>(&op)) return name_of(elementwise->function);
  constexpr const char* kinds[] = {
      "Reshape",        "Transpose",    "Slice",         "Broadcast",   "Concat",      "Pad",          "Elementwise",
      "Cast",           "Quantize",     "Dequantize",    "Expression",  "MatMul",      "Conv",         "Pool",
      "Reduce",         "Softmax",      "Normalize",     "Accumulate",  "Resample",    "TopK",         "Gather",
      "GatherElements", "Scatter",      "Random",        "RepeatBegin", "RepeatEnd",   "ValidIndices", "Measure",
      "Iota",           "NewLength",    "TruePositions", "Suppress",    "Choose",      "Append",       "IntegerProduct",
      "ScaledProduct",  "BlockProduct", "Trees",         "Recurrent",   "Reinterpret", "Sample"};
  static_assert(std::size(kinds) == std::variant_size_v<Op>);
  std::string label = kinds[op.index()];
  if (const Epilogue* epilogue = epilogue_of(op)) {
    if (epilogue->bias) label += "+bias";
    if (epilogue->residual) label += "+residual";
    if (epilogue->activation.function != copy) label += std::string("+") + name_of(epilogue->activation.function);
  }
  return label;
}

std::string list_nodes(const Graph& graph, bool with_views) {
  std::string text;
  for (const Node& node : graph.nodes) {
    if (with_views || !optimize::is_view(node.op)) text += (text.empty() ? "" : " ") + label_of(node.op);
  }
  return text;
}

// The largest difference, as a share of one more than the largest finite magnitude.
double error_of(const Tensor& actual, const Tensor& expected) {
  const std::vector<double> ours = actual.to_doubles();
  const std::vector<double> theirs = expected.to_doubles();
  double error = 0;
  double magnitude = 0;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    if (ours[i] == theirs[i] || (std::isnan(ours[i]) && std::isnan(theirs[i]))) continue;
    if (!std::isfinite(ours[i] - theirs[i])) return INFINITY;
    error = std::max(error, std::abs(ours[i] - theirs[i]));
  }
  for (const double value : theirs) magnitude = std::max(magnitude, std::isfinite(value) ? std::abs(value) : 0);
  return error / (1 + magnitude);
}

void compare(const Graph& result, const Graph& graph) {
  const std::vector<Tensor> inputs = seeded_inputs(graph, 7);
  const std::vector<Tensor> expected = evaluate(graph, inputs);
  const std::vector<Tensor> actual = evaluate(result, inputs);
  REQUIRE(actual.size() == expected.size());
  for (std::size_t output = 0; output < actual.size(); ++output) {
    CAPTURE(output);
    REQUIRE(actual[output].type() == expected[output].type());
    REQUIRE(actual[output].shape() == expected[output].shape());
    CHECK(error_of(actual[output], expected[output]) < 1e-4);
  }
}

Graph optimized(const Graph& graph, bool lowers) {
  optimize::Options options;
  options.observer = [](std::string_view pass, const Graph& after) {
    INFO("after ", std::string(pass));
    REQUIRE_NOTHROW(check(after));
  };
  Graph result = optimize::simplify(graph, options);
  if (lowers) result = optimize::lower(std::move(result), options);

  INFO(all_nodes(graph), "\nbecame ", all_nodes(result));
  if (graph.lengths.empty()) {
    compare(result, graph);
    return result;
  }
  // At the least lengths, at the most, and in between.
  for (const std::int64_t thirds : {0, 1, 3}) {
    CAPTURE(thirds);
    std::map<std::size_t, std::int64_t> sizes;
    for (const Length& length : graph.lengths) {
      if (!length.from_data) sizes[length.index] = length.least + (length.most - length.least) * thirds / 3;
    }
    compare(result, fix_lengths(graph, sizes, {}));
  }
  return result;
}

}  // namespace

std::int64_t Sketch::between(std::int64_t least, std::int64_t most) {
  return least + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(most - least + 1));
}

Tensor Sketch::noise(const Shape& shape, float least, float most) {
  std::vector<float> values(static_cast<std::size_t>(element_count(shape)));
  for (float& value : values) value = least + (most - least) * static_cast<float>(engine_() >> 8) * 0x1p-24F;
  return Tensor::from_floats(shape, std::move(values));
}

Value Sketch::in(Shape shape) { return input("x" + std::to_string(inputs_++), Type::f32, std::move(shape)); }

Value Sketch::dense(Value x, std::int64_t outputs, bool transposed) {
  const std::int64_t inputs = shape(x).back();
  const float size = 1.5F / std::sqrt(static_cast<float>(inputs));
  const Value matrix = weights(transposed ? Shape{outputs, inputs} : Shape{inputs, outputs}, -size, size);
  return apply(Function::add, matmul(x, matrix, transposed), weights({outputs}));
}

Value Sketch::convolve(Value x, std::int64_t outputs, const Ints& taps, const Window& window, std::int64_t groups) {
  Shape extents{outputs, shape(x)[1] / groups};
  extents.insert(extents.end(), taps.begin(), taps.end());
  const float size = 1.5F / std::sqrt(static_cast<float>(extents[1] * element_count(taps)));
  const Value filters = weights(extents, -size, size);
  return conv(x, filters, weights({outputs}), window, groups);
}

Graph Sketch::done(const Values& outputs) {
  std::vector<Port> ports;
  for (const Value output : outputs) ports.push_back({"y" + std::to_string(ports.size()), output});
  return finish(std::move(ports));
}

std::vector<Tensor> seeded_inputs(const Graph& graph, std::uint32_t seed) {
  Sketch source(seed);
  std::vector<Tensor> inputs;
  for (const Port& input : graph.inputs) inputs.push_back(source.noise(graph[input.value].shape, -2, 2));
  return inputs;
}

std::uint32_t graph_count(std::uint32_t usual) {
  const char* wanted = std::getenv("JINK_RANDOM_GRAPHS");
  return wanted ? static_cast<std::uint32_t>(std::stoul(wanted)) : usual;
}

Graph simplified(const Graph& graph) { return optimized(graph, false); }
Graph lowered(const Graph& graph) { return optimized(graph, true); }

std::string all_nodes(const Graph& graph) { return list_nodes(graph, true); }
std::string work(const Graph& graph) { return list_nodes(graph, false); }

std::vector<Shape> weight_shapes(const Graph& graph) {
  std::vector<Shape> shapes;
  for (const Node& node : graph.nodes) {
    if (epilogue_of(node.op)) shapes.push_back(graph[node.inputs[1]].shape);
  }
  return shapes;
}

}  // namespace jink::test
