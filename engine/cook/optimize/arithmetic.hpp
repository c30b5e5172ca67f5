// Recognizing and making element-wise nodes.
#pragma once

#include <optional>

#include "engine/cook/optimize/rewriter.hpp"

namespace jink::optimize {

// Whether each output element depends on just the input elements at its place: also true of a cast and of quantization.
bool is_pointwise(const Op& op);

bool applies(const Node& node, Function function);
const Node* find_applied(const Rewriter& graph, Value value, Function function);

// The number that fills an f32 constant, unless it is NaN.
std::optional<float> find_number(const Rewriter& graph, Value value);

// The two arguments of `function(x, number)`, where the result has the shape of x.
struct WithNumber {
  Value x;
  float number;
};
std::optional<WithNumber> find_with_number(const Rewriter& graph, Value value, Function function);

// value = scale * x + shift, found by following the value back through a few operations with constant numbers.
struct Linear {
  Value x;
  double scale = 1;
  double shift = 0;
};
Linear find_linear(const Rewriter& graph, Value value);

// Whether `value` is what an exporter might have rounded `exact` to.
bool is_near(double value, double exact);

// The activation that a node applies to its first input, if it is one. `min` and `max` with a number are clamps.
std::optional<Activation> as_activation(const Rewriter& graph, const Node& node);

Value number_for(Rewriter& graph, Value x, double number);  // An f32 constant with the rank of x.
Value apply(Rewriter& graph, Function function, const Values& arguments);
Value apply(Rewriter& graph, Function function, Value x, double number);
Value apply(Rewriter& graph, const Activation& activation, Value x);
Value scaled(Rewriter& graph, Value x, double factor);  // x itself where the factor is 1 but for rounding.

}  // namespace jink::optimize
