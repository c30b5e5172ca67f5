// Image resizing, an axis at a time.
#pragma once

#include "engine/cook/compose/operand.hpp"

namespace jink::graph {

enum class Interpolation { nearest, linear, cubic };

struct ResizeMethod {
  // Where output element i lies among the input's.
  enum class Mapping {
    half_pixel,            // (i + 0.5) / scale - 0.5
    half_pixel_symmetric,  // The same, shifted to centre an output whose extent was rounded.
    half_pixel_or_first,   // The same, but an output of one element lies at 0.
    half_pixel_unshifted,  // (i + 0.5) / scale
    asymmetric,            // i / scale
    align_corners,         // The first and last elements lie on the input's.
    crop,                  // They lie on the ends of the crop.
  };
  enum class Rounding { half_down, half_up, floor, ceil };

  Interpolation interpolation = Interpolation::nearest;
  Mapping mapping = Mapping::half_pixel;
  Rounding rounding = Rounding::half_down;  // For `nearest`.
  float cubic_slope = -0.75F;
  bool exclude_outside = false;  // Taps beyond the input get no weight, where otherwise they repeat its edge.
  bool antialias = false;        // The filter widens as the axis shrinks.
  float fill = 0;                // For the part of a crop that is beyond the input.
};

struct ResizedAxis {
  std::int64_t axis;
  Extent extent;
  std::optional<double> scale;          // The ratio of the extents, if empty.
  double crop_start = 0, crop_end = 1;  // As fractions of the input.
};

// `linear` and `cubic` need f32.
Operand resize(const Operand& x, const ResizedAxis& target, const ResizeMethod& method);

}  // namespace jink::graph
