// What the sliding-window operations share: the arguments `border`, `padding`, `stride`, `dilation` and `output_shape`.
#pragma once

#include <optional>

#include "engine/cook/compose/padding.hpp"
#include "loaders/nnef/interpreter/call.hpp"

namespace jink::nnef {

// What lies beyond a tensor's edges.
struct Border {
  std::optional<graph::Border> continuation;  // Empty for a constant.
  bool ignored = false;                       // Where it matters, as in a maximum or a mean. Otherwise it is zero.
};

struct Padding {
  Extents before, after;
};

Border read_border(const Call& call, const char* fallback = "constant");
Padding read_padding(const Call& call);

// The padding is for the last axes of x, and may be negative.
Value extend(Builder& builder, Value x, Padding padding, const Border& border, double constant = 0);

// Writes each element `factors[axis]` times in a row, along every axis.
Operand repeat_elements(const Operand& x, const Ints& factors);

// A window of `size` on the last axes of x. Where the border continues x, it is part of `input` already, so the
// padding that is left in `window` is always constant.
struct Sliding {
  Value input;
  Ints size;
  graph::Window window;  // With no field left empty.
  bool ignores_border;

  std::int64_t span(std::size_t axis) const { return (size[axis] - 1) * window.dilations[axis] + 1; }
};

Sliding read_sliding(const Call& call, Value x, const Ints& size);

// For the operations that reverse a sliding window. The window's padding crops the result, as in conv_transpose.
Sliding read_reversed_sliding(const Call& call, Value x, const Ints& size, const Border& border);

}  // namespace jink::nnef
