// The optimizer: two lists of passes, each of which turns a graph into one that computes the same for less.
//
// Inputs and outputs keep their order, names, types and shapes. Every host makes the same graph. Results differ
// only by the rounding that rounding.hpp allows. NaNs and infinities reach the same outputs, except in the two idioms
// that simplify_algebra.cpp names.
#pragma once

#include <functional>
#include <string_view>

#include "engine/cook/graph/graph.hpp"
#include "engine/cook/graph/limits.hpp"

namespace jink::optimize {

struct Options {
  graph::Limits limits;
  bool winograd = true;

  // Called after each pass, with its name and its result.
  std::function<void(std::string_view pass, const graph::Graph& graph)> observer;
};

// Removes what exporters leave behind. Adds no Expression, and nothing to an Epilogue but a bias.
graph::Graph simplify(graph::Graph graph, const Options& options = {});

// Fits a simplified graph to the kernels, so that it takes few steps and few passes over memory.
graph::Graph lower(graph::Graph graph, const Options& options = {});

enum class WeightFormat : std::uint8_t { f16, int8, int4 };

// Stores the f32 weights of products and of embedding tables in fewer bits. This one changes the results by more than
// rounding. What cannot take 4 bits takes 8.
graph::Graph narrow_weights(graph::Graph source, WeightFormat format, const Options& options = {});

}  // namespace jink::optimize
