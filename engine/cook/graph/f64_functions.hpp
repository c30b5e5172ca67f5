// The operations that the runtime has for f32 alone, composed for f64.
//
// A result has at least f32's accuracy, and all of f64's range. Whatever would cancel is subtracted in f64 first: for
// example, log(1 + 1e-12) is log1p(1e-12) in f32, where narrowing the argument would give log(1).
#pragma once

#include "engine/cook/graph/builder.hpp"

namespace jink::graph {

Value transcendental_in_f64(Builder& builder, Function function, Value x);  // Of one argument.
Value elu_in_f64(Builder& builder, Value x, Value alpha);
Value softmax_in_f64(Builder& builder, Value x, int axis, bool log);
Value normalize_in_f64(Builder& builder, Value x, const Ints& axes, float epsilon, bool centered);

// x in f32, for an operation that has no other form. Leaves a note that f64's accuracy is not kept.
Value narrow_f64(Builder& builder, Value x);

}  // namespace jink::graph
