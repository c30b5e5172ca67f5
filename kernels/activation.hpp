// The activation of a product, as a prepared step keeps it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "linalg/isa.hpp"

namespace jink::kernels {

struct PreparedActivation {
  linalg::Activation activation;
  linalg::Map map;  // Null where the tile or window applies the activation itself.

  // False if the function cannot be an activation.
  bool prepare(const linalg::Activation& wanted, const linalg::Isa& isa);

  // Applies `map` to outputs in place, while they are still in the cache.
  void finish(float* data, std::ptrdiff_t stride, int lines, int count) const {
    const linalg::Lines outputs{data, stride, 1};
    float first[linalg::panel_width];
    for (float& lane : first) lane = activation.first;
    if (stride == count) count *= std::exchange(lines, 1);
    map(outputs, outputs, {first, 0, 0}, outputs, lines, count);
  }

  float cycles_per_vector() const { return map != nullptr ? 12 : 1; }

  // With a leading space, or empty.
  void describe(std::span<char> text) const;
};

}  // namespace jink::kernels
