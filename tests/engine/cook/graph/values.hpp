// Builds on constants, so that each result is folded by the real kernels and can be read at once.
#pragma once

#include <numeric>
#include <vector>

#include "engine/cook/graph/builder.hpp"

namespace jink::test {

using Numbers = std::vector<double>;

struct Folding : graph::Builder {
  using Builder::Builder;

  graph::Value of(graph::Shape extents, const Numbers& numbers, graph::Type element = graph::Type::f32) {
    return constant(graph::Tensor::from_doubles(std::move(extents), numbers, element));
  }

  // 0, 1, 2 and so on.
  graph::Value counting(const graph::Shape& extents, graph::Type element = graph::Type::f32) {
    Numbers numbers(graph::element_count(extents));
    std::iota(numbers.begin(), numbers.end(), 0.0);
    return of(extents, numbers, element);
  }

  Numbers read(graph::Value value) { return require_constant(value, "the result").to_doubles(); }
};

}  // namespace jink::test
