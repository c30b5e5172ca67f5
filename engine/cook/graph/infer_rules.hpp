// What the rules of `infer` share. Each check throws unless it holds.
#pragma once

#include <algorithm>

#include "engine/cook/graph/error.hpp"
#include "engine/cook/graph/infer.hpp"

namespace jink::graph::rules {

using Outputs = std::vector<ValueInfo>;
inline constexpr Fault invalid = Fault::invalid_model;

inline void expect_count(Arguments inputs, std::size_t count) {
  if (inputs.size() != count) fail(invalid, "expected {} inputs, and got {}", count, inputs.size());
}

inline const ValueInfo& only(Arguments inputs) {
  expect_count(inputs, 1);
  return *inputs[0];
}

inline void expect_entries(const auto& list, std::size_t count, const char* what) {
  if (list.size() != count) fail(invalid, "expected {} {}, and got {}", count, what, to_string(list));
}

inline void expect_axis(const ValueInfo& x, std::int64_t axis) {
  if (axis < 0 || axis >= std::ssize(x.shape)) fail(invalid, "the shape {} has no axis {}", to_string(x.shape), axis);
}

inline void expect_axes(const ValueInfo& x, const Ints& axes) {
  for (const std::int64_t axis : axes) expect_axis(x, axis);
  if (std::ranges::adjacent_find(axes, std::greater_equal{}) != axes.end()) {
    fail(invalid, "the axes {} repeat or are out of order", to_string(axes));
  }
}

inline void expect_type(const ValueInfo& x, Type type) {
  if (x.type != type) fail(invalid, "the types {} and {} differ", name_of(type), name_of(x.type));
}

inline void expect_f32(const ValueInfo& x, const char* what) {
  if (x.type != Type::f32) fail(Fault::unsupported, "{} is computed in f32 only, not in {}", what, name_of(x.type));
}

inline void expect_rank(const ValueInfo& a, const ValueInfo& b) {
  if (a.shape.size() != b.shape.size()) {
    fail(invalid, "the shapes {} and {} differ in rank", to_string(a.shape), to_string(b.shape));
  }
}

// In infer_products.cpp.
Outputs outputs_of(const MatMul& op, Arguments inputs);
Outputs outputs_of(const Conv& op, Arguments inputs);
Outputs outputs_of(const IntegerProduct& op, Arguments inputs);
Outputs outputs_of(const ScaledProduct& op, Arguments inputs);
Outputs outputs_of(const BlockProduct& op, Arguments inputs);

}  // namespace jink::graph::rules
