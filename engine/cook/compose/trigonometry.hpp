// The circular and hyperbolic functions that linalg lacks, for f32, in forms that keep their accuracy near zero.
#pragma once

#include "engine/cook/graph/builder.hpp"

namespace jink::graph {

Value tan(Builder& builder, Value x);
Value asin(Builder& builder, Value x);
Value acos(Builder& builder, Value x);
Value sinh(Builder& builder, Value x);
Value cosh(Builder& builder, Value x);
Value asinh(Builder& builder, Value x);
Value acosh(Builder& builder, Value x);
Value atanh(Builder& builder, Value x);

}  // namespace jink::graph
