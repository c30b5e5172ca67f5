// A sliding tile is for the first layer of most policies that see: a window 8 wide, a stride of 4, and one panel of
// outputs. Where a panel is one vector, an ordinary tile loads an input for every multiply-add, and waits for the
// loads. But each input lies in the windows of two neighbouring pixels, so this tile uses it for both:
//
//     input      0 1 2 3 4 5 6 7 8 9 . . .
//     pixel 0    a b c d e f g h
//     pixel 1            a b c d e f g h
//
// Each pixel still takes its weights from a to h, so the bits are those of any other tile.
#pragma once

namespace jink::linalg::sliding {

inline constexpr int window = 8;  // The job's depth, in elements.
inline constexpr int stride = 4;

// A job has one input address for each stretch of neighbouring pixels, and a row of results for each pixel.
inline constexpr int pixels = 5;
inline constexpr int stretches = 4;
inline constexpr int rows = stretches * pixels;

}  // namespace jink::linalg::sliding
