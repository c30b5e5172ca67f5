// The ops that Builder::add answers with other values, and not with a node of their own.
#pragma once

#include <optional>

#include "engine/cook/graph/builder.hpp"

namespace jink::graph {

// What the reduction of no elements gives.
double identity_of(Reduction reduction, Type type);

// The result of an op that has an empty input and the given output, which is not empty.
Value without_empty_inputs(Builder& builder, const Op& op, const Values& inputs, const ValueInfo& output);

// A Reshape, Transpose or Slice of dequantized constants, as a Dequantize of the rearranged constants. `parts` are the
// quantized tensor, its scale and its zero point. Gives nothing for other ops, or where the scales would multiply.
std::optional<Value> rearrange_quantized(Builder& builder, const Op& op, const Values& parts);

}  // namespace jink::graph
