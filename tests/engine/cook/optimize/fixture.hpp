// Builds a graph with seeded weights, optimizes it, and checks that it still computes the same.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "engine/cook/graph/builder.hpp"

namespace jink::test {

using namespace graph;  // NOLINT(google-build-using-namespace)
using enum linalg::Function;

class Sketch : public Builder {
 public:
  explicit Sketch(std::uint32_t seed = 1) : engine_(seed) {}

  std::int64_t between(std::int64_t least, std::int64_t most);
  bool chance(int percent) { return between(0, 99) < percent; }
  Tensor noise(const Shape& shape, float least = -1, float most = 1);

  Value in(Shape shape);
  Extent length(std::int64_t least, std::int64_t most) {
    return Extent(declare_length({.name = "T", .least = least, .most = most}));
  }
  Value weights(const Shape& shape, float least = -1, float most = 1) { return constant(noise(shape, least, most)); }
  Value number(double value) { return scalar(Type::f32, value); }
  Value indices(const Ints& values) { return constant(Tensor::from_ints({std::ssize(values)}, values)); }

  // Layers with a bias, whose results are about as large as their inputs.
  Value dense(Value x, std::int64_t outputs, bool transposed = false);
  Value convolve(Value x, std::int64_t outputs, const Ints& taps, const Window& window = {}, std::int64_t groups = 1);

  Graph done(const Values& outputs);

 private:
  std::mt19937 engine_;
  int inputs_ = 0;
};

std::vector<Tensor> seeded_inputs(const Graph& graph, std::uint32_t seed);

// How many random graphs to try: `usual`, or N with JINK_RANDOM_GRAPHS=N in the environment.
std::uint32_t graph_count(std::uint32_t usual);

// These check the graph after each pass, and the results on seeded inputs against those of `graph`. One with
// lengths is fixed at several sizes for that.
Graph simplified(const Graph& graph);
Graph lowered(const Graph& graph);

// The nodes in order, such as "MatMul+bias+tanh Expression".
std::string all_nodes(const Graph& graph);
std::string work(const Graph& graph);  // Without the views.

// The shape of the weights of each product.
std::vector<Shape> weight_shapes(const Graph& graph);

}  // namespace jink::test
