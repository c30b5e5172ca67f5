// Quantized models keep their narrow weights and their integer sums through the optimizer, and their results.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "engine/cook/optimize/optimize.hpp"
#include "engine/cook/schedule/program.hpp"
#include "tests/loaders/onnx/text_model.hpp"

namespace jink::test {
namespace {

Tensor wholes(const Shape& shape, unsigned seed, double least, double most, Type type) {
  Numbers values = noise(shape, seed).to_doubles();
  for (double& value : values) value = std::round(least + (value + 1) / 2 * (most - least));
  return Tensor::from_doubles(shape, values, type);
}

// Checks the optimized model against the unoptimized one, and gives the names of its steps.
std::string checked_steps(const TextModel& model, double tolerance = 1e-5) {
  const graph::Graph graph = optimize::lower(optimize::simplify(import(model)));
  std::vector<Tensor> inputs;
  for (const graph::Port& port : graph.inputs) inputs.push_back(model.inputs.at(port.name));
  const Numbers want = run(model).at(0).to_doubles(), got = graph::evaluate(graph, inputs).at(0).to_doubles();
  REQUIRE(got.size() == want.size());
  const double size = std::max(std::ranges::max(want), -std::ranges::min(want));
  for (std::size_t i = 0; i < want.size(); ++i) REQUIRE(std::abs(got[i] - want[i]) < tolerance * size);

  std::string names;
  const graph::Program program = schedule(graph);
  for (const graph::Step& step : program.steps) {
    if (const kernels::Kernel* kernel = find_kernel(step.primitive)) names += std::string(kernel->name) + ' ';
  }
  for (const graph::Blob& blob : program.blobs) CHECK((blob.data.type() != Type::f32 || blob.data.count() < 200));
  return names;
}

TEST_CASE("MatMulNBits runs on blocks, whatever their bits and their size") {
  for (const std::int64_t bits : {2, 4, 8}) {
    for (const std::int64_t block : {16, 512}) {
      const std::int64_t depth = 3 * block;
      const auto model = [&](std::int64_t terms, const std::string& attributes) -> TextModel {
        return {21,
                "p = com.microsoft.MatMulNBits<N = 21, K = " + std::to_string(terms) +
                    ", bits = " + std::to_string(bits) + ", block_size = " + std::to_string(block) + attributes +
                    ">(x, w, s, z, _, b) y = Relu(p)",
                {{"x", noise({2, 5, terms}, 1)}},
                {{"w", wholes({21, 3, block * bits / 8}, 2, 0, 255, Type::u8)},
                 {"s", noise({21, 3}, 3)},
                 {"z", wholes({21, (3 * bits + 7) / 8}, 4, 0, 255, Type::u8)},
                 {"b", noise({21}, 5)}}};
      };
      const std::string products = bits == 8 ? "block_matmul block_matmul " : "block_matmul ";
      CHECK(checked_steps(model(depth, "")) == products);
      CHECK(checked_steps(model(depth, ", accuracy_level = 4"), 0.02) == "quantize " + products);
      CHECK(checked_steps(model(depth - 5, "")).ends_with(products));
    }
  }
}

TEST_CASE("a blocked DequantizeLinear stays in blocks along either axis, with a short last block too") {
  for (const std::int64_t depth : {64, 72}) {
    const std::int64_t blocks = (depth + 31) / 32;
    CHECK(checked_steps({21,
                         "r = DequantizeLinear<axis = 0, block_size = 32>(w, s) y = MatMul(x, r)",
                         {{"x", noise({3, depth}, 1)}},
                         {{"w", wholes({depth, 20}, 2, -8, 7, Type::i8)}, {"s", noise({blocks, 20}, 3)}}})
              .ends_with("block_matmul "));
    CHECK(checked_steps({21,
                         "r = DequantizeLinear<axis = 1, block_size = 32>(w, s, z) y = Gemm<transB = 1>(x, r)",
                         {{"x", noise({3, depth}, 1)}},
                         {{"w", wholes({20, depth}, 2, 0, 15, Type::u8)},
                          {"s", noise({20, blocks}, 3)},
                          {"z", wholes({20, blocks}, 4, 0, 15, Type::u8)}}})
              .ends_with("block_matmul "));
  }
}

TEST_CASE("GatherBlockQuantized widens only the lines that it looks up") {
  for (const std::int64_t bits : {4, 8}) {
    const TextModel model{
        21,
        "y = com.microsoft.GatherBlockQuantized<block_size = 16, bits = " + std::to_string(bits) + ">(w, ids, s, z)",
        {{"ids", ints({7, 0, -1, 7})}},
        {{"w", wholes({50, 48 * bits / 8}, 2, 0, 255, Type::u8)},
         {"s", noise({50, 3}, 3)},
         {"z", wholes({50, (3 * bits + 7) / 8}, 4, 0, 255, Type::u8)}}};
    CHECK(checked_steps(model).starts_with("gather"));
  }
}

TEST_CASE("dynamic quantization is one step, and its product one more") {
  const std::string rescale = " f = Cast<to = 1>(i) both = Mul(step, s) m = Mul(f, both) p = Add(m, b) y = Tanh(p)";
  for (const std::int64_t depth : {40, 1200}) {
    CHECK(checked_steps({13,
                         "q, step, zero = DynamicQuantizeLinear(x) i = MatMulInteger(q, w, zero)" + rescale,
                         {{"x", noise({1, 6, depth}, 1)}},
                         {{"w", wholes({depth, 20}, 2, -128, 127, Type::i8)},
                          {"s", Tensor::from_doubles({20}, Numbers(20, 5e-4), Type::f32)},
                          {"b", noise({20}, 3)}}}) == "quantize scaled_matmul ");
  }
  CHECK(checked_steps(
            {13,
             "q, step, zero = DynamicQuantizeLinear(x) i = ConvInteger<pads = [1, 1, 1, 1]>(q, w, zero)" + rescale,
             {{"x", noise({1, 70, 4, 5}, 1)}},
             {{"w", wholes({20, 70, 3, 3}, 2, -128, 127, Type::i8)},
              {"s", floats({}, {5e-4})},
              {"b", noise({1, 20, 1, 1}, 3)}}})
            .find("quantize scaled_matmul ") != std::string::npos);
}

TEST_CASE("a slice of dynamically quantized values keeps the grid of the whole") {
  CHECK(checked_steps({13,
                       "q, step, zero = DynamicQuantizeLinear(x) r = DequantizeLinear(q, step, zero) "
                       "first = Slice(r, start, end) real = DequantizeLinear(w, s) y = MatMul(first, real)",
                       {{"x", counting({6, 40})}},
                       {{"w", wholes({40, 20}, 2, -128, 127, Type::i8)},
                        {"s", floats({}, {0.01})},
                        {"start", ints({0})},
                        {"end", ints({1})}}})
            .ends_with("integer_matmul expression "));
}

}  // namespace
}  // namespace jink::test
