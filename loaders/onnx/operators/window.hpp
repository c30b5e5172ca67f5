// The attributes that convolutions and pools share.
#pragma once

#include "loaders/onnx/call.hpp"

namespace jink::onnx {

enum class AutoPad { none, valid, same_upper, same_lower };

// Each list has an entry for every spatial axis.
struct Sliding {
  Ints size;
  graph::Window window;
  AutoPad auto_pad = AutoPad::none;

  std::size_t axes() const { return size.size(); }
  std::int64_t reach(std::size_t axis) const { return (size[axis] - 1) * window.dilations[axis] + 1; }

  // Splits `total` between the two ends of an axis, as `auto_pad` says. A negative total goes after.
  void share_padding(std::size_t axis, const Extent& total);
};

// An attribute with `count` entries, each at least `fallback`, which is also their default.
Ints read_sizes(Call& call, std::string_view name, std::size_t count, std::int64_t fallback);

// Reads strides, dilations, pads and auto_pad, and leaves automatic padding at 0.
Sliding read_sliding(Call& call, const Ints& size, bool pads_may_be_negative = false);

// The same, with automatic padding worked out for a window that slides over x, which is [N, C, spatial...].
Sliding read_sliding_over(Call& call, const Ints& size, const Operand& x);

}  // namespace jink::onnx
