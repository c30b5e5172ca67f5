// The models whose outputs are hashed. They skip the optimizer, so each node here is a step that runs as written.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/cook/graph/builder.hpp"

namespace jink::test {

// A model under construction. Give each of these calls a statement of its own: compilers differ in the order in which
// they evaluate arguments.
class Draft : public graph::Builder {
 public:
  graph::Value feed(graph::Shape shape, graph::Type type = graph::Type::f32);

  // Made-up numbers that depend on the arguments alone. Floats have exponents from `exponent` - 3 to `exponent`.
  graph::Value weights(graph::Shape shape, graph::Type type = graph::Type::f32, int exponent = -2);

  void keep(graph::Value value) { outputs_.push_back({"y" + std::to_string(outputs_.size()), value}); }
  void keep(const graph::Values& values) {
    for (const graph::Value value : values) keep(value);
  }

  graph::Graph complete() { return finish(std::move(outputs_)); }

 private:
  int inputs_ = 0;
  std::vector<graph::Port> outputs_;
};

struct Recipe {
  const char* name;
  void (*build)(Draft& draft);
};

std::span<const Recipe> elementwise_recipes();
std::span<const Recipe> product_recipes();
std::span<const Recipe> axis_recipes();
std::span<const Recipe> model_recipes();

}  // namespace jink::test
