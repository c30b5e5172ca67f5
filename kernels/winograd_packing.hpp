// Takes the weights of a 3x3 convolution to the points at which Winograd's method multiplies. For the cook alone.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "linalg/isa.hpp"

namespace jink::kernels {

using WinogradTaps = std::array<double, 3>;

// What each point takes from three taps. These go with the transforms in linalg/generic/winograd.hpp.
inline std::vector<WinogradTaps> winograd_tap_factors(int size) {
  if (size == 2) return {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
  constexpr double a = linalg::winograd_near_point;
  constexpr double b = linalg::winograd_far_point;
  const auto at = [](double point, double other) {
    const double scale = 1 / (2 * point * point * (point * point - other * other));
    return WinogradTaps{scale, scale * point, scale * point * point};
  };
  return {{1 / (a * a * b * b), 0, 0}, at(a, b), at(-a, b), at(b, a), at(-b, a), {0, 0, 1}};
}

// [windows, 3, 3] -> [points, windows], for patches of `size` outputs a side.
inline std::vector<float> weights_at_points(std::span<const float> taps, int size) {
  const std::vector<WinogradTaps> factors = winograd_tap_factors(size);
  const auto combine = [](const WinogradTaps& by, const auto* three) {
    return by[0] * three[0] + by[1] * three[1] + by[2] * three[2];
  };
  const std::size_t windows = taps.size() / 9;
  std::vector<float> points(windows * factors.size() * factors.size());
  std::vector<WinogradTaps> rows(windows);
  for (std::size_t x = 0; x < factors.size(); ++x) {
    for (std::size_t window = 0; window < windows; ++window) {
      for (std::size_t y = 0; y < 3; ++y) rows[window][y] = combine(factors[x], &taps[window * 9 + y * 3]);
    }
    for (std::size_t y = 0; y < factors.size(); ++y) {
      float* plane = &points[(y * factors.size() + x) * windows];
      for (std::size_t window = 0; window < windows; ++window)
        plane[window] = static_cast<float>(combine(factors[y], rows[window].data()));
    }
  }
  return points;
}

}  // namespace jink::kernels
