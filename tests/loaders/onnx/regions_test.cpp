// Operators that read a region which the run gives.
#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "tests/loaders/onnx/text_model.hpp"

namespace jink::test {
namespace {

TextModel roi_align_of(const Tensor& image, const Numbers& box, int samples) {
  return {17,
          fmt::format("y = RoiAlign<output_height = 2, output_width = 2, sampling_ratio = {}>(x, box, first)", samples),
          {{"box", floats({1, 4}, box)}, {"x", image}},
          {{"first", ints({0})}}};
}

TEST_CASE("RoiAlign's default sampling takes as many samples as a bin is wide") {
  const Tensor image = noise({1, 2, 7, 9}, 3);
  // Square boxes: tiny, ordinary, just past a whole width, and far beyond the image.
  for (const double side : {0.25, 3.0, 4.125, 7.5, 41.0}) {
    for (const double corner : {-12.25, -1.5, 0.75, 5.0}) {
      const Numbers box{corner, corner + 0.5, corner + side, corner + 0.5 + side};
      const Tensor want = run(roi_align_of(image, box, static_cast<int>(std::ceil(side / 2)))).at(0);
      check_model(roi_align_of(image, box, 0), want.shape(), want.to_doubles());
    }
  }
  check_model(roi_align_of(image, {3, 3, 3, 3}, 0), {1, 2, 2, 2}, Numbers(8, 0));
}

TEST_CASE("RoiAlign keeps an infinite pixel from the bins that do not read it") {
  Numbers pixels(36, 1);
  pixels[0] = std::numeric_limits<double>::infinity();
  const Numbers got = run_cooked(roi_align_of(floats({1, 1, 6, 6}, pixels), {0, 0, 6, 6}, 0), 4);
  CHECK(!std::isfinite(got[0]));
  check_close(Numbers(got.begin() + 1, got.end()), {1, 1, 1});
}

TEST_CASE("Resize crops a region from the run as it does a constant one") {
  const Tensor image = noise({1, 2, 5, 6}, 4);
  for (const char* method : {R"(mode = "nearest")", R"(mode = "linear")", R"(mode = "cubic", exclude_outside = 1)"}) {
    const std::string node = fmt::format(
        R"(y = Resize<coordinate_transformation_mode = "tf_crop_and_resize", extrapolation_value = 9.0, {}>(x, roi, _, sizes))",
        method);
    const Tensor roi = floats({8}, {0, 0, 0.2, -0.3, 1, 1, 0.9, 0.8});
    const Tensor sizes = ints({1, 2, 3, 4});
    const Tensor want = run({18, node, {{"x", image}}, {{"roi", roi}, {"sizes", sizes}}}).at(0);
    check_model({18, node, {{"roi", roi}, {"x", image}}, {{"sizes", sizes}}}, want.shape(), want.to_doubles());
  }
}

}  // namespace
}  // namespace jink::test
