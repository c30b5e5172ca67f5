// Runs a graph in double precision, and bounds the error that an honest f32 run may have in each element.
#pragma once

#include <span>
#include <vector>

#include "engine/cook/graph/graph.hpp"

namespace jink::test {

struct Estimate {
  double value = 0;

  // What any order of summation may add, with a margin. It is 0 where every order gives `value` exactly, and infinite
  // where nothing is known, as after a floor whose argument is within its own error of a whole number.
  double error = 0;

  bool allows(double result) const;
};

// For each output. The graph is one that no pass has touched, and has no loops, draws or indexing.
std::vector<std::vector<Estimate>> estimate(const graph::Graph& graph, std::span<const graph::Tensor> inputs);

}  // namespace jink::test
