// Reading an operand an element at a time, where no kernel does.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/kernel.hpp"

namespace jink::runtime {

// Calls `visit` with each element's address, in row-major order.
template <class Visitor>
void for_each_element(const std::byte* data, const kernels::Layout& layout, Visitor&& visit) {
  if (layout.axes.empty()) return visit(data);
  const kernels::Axis outer = layout.axes[0];
  const auto stride = std::ptrdiff_t{outer.stride} * static_cast<std::ptrdiff_t>(kernels::size_of(layout.type));
  for (std::ptrdiff_t index = 0; index < outer.extent; ++index) {
    if (layout.axes.size() == 1) {
      visit(data + index * stride);
    } else {
      for_each_element(data + index * stride, {layout.type, layout.axes.subspan(1)}, visit);
    }
  }
}

}  // namespace jink::runtime
