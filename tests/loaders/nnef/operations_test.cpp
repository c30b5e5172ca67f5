// Results worked out by hand, above all where NNEF differs from ONNX. packages/ compares every operation with Khronos'.
#include <doctest/doctest.h>

#include <cmath>

#include "tests/loaders/nnef/folder.hpp"

namespace jink::test {
namespace {

const Tensor matrix = numbers({2, 3}, {1, 2, 3, 4, 5, 6});

Tensor line(const Numbers& values, Type type = Type::f32) { return numbers({1, 1, std::ssize(values)}, values, type); }

void check_line(const std::string& expression, const Numbers& x, const Numbers& y) {
  check_body(fmt::format("y = {};", expression), line(x), line(y));
}

TEST_CASE("broadcasting aligns shapes from the left") {
  check_body("y = add(x, [10.0, 20.0]);", matrix, numbers({2, 3}, {11, 12, 13, 24, 25, 26}));
  check_body("y = select([true, false], x, 0.0);", matrix, numbers({2, 3}, {1, 2, 3, 0, 0, 0}));
  check_body("y = prelu(-x, [0.5, 2.0]);", matrix, numbers({2, 3}, {-0.5, -1, -1.5, -8, -10, -12}));
  check_body("y = add_n([x, constant(shape = [1, 3], value = [1.0, 2.0, 3.0]), constant(shape = [2], value = [1.0])]);",
             matrix, numbers({2, 3}, {3, 5, 7, 6, 8, 10}));
}

TEST_CASE("element-wise functions follow the standard") {
  check_line("round(x)", {0.5, 2.5, -1.5, 0.5 - 0x1p-25}, {1, 3, -2, 0});
  check_line("clamp(x, 3.0, 1.0)", {0, 2, 4}, {3, 3, 3});
  check_line("rcp(x) + rsqr(x) + rsqrt(x) + log2(x) + sqr(x)", {4}, {0.25 + 0.0625 + 0.5 + 2 + 16});
  check_line("gelu(x)", {1}, {1 / (1 + std::exp(-1.702))});
  check_line("selu(x)", {1, -100}, {1.05070102, -1.05070102 * 1.67326319});
  check_line("softabs(x, epsilon = 9.0) + elu(x) + leaky_relu(-x, alpha = 0.5)", {4}, {7});
  check_line("asin(sin(x)) + acosh(cosh(x)) + atanh(tanh(x)) + atan(tan(x))", {0.5}, {2});
  check_line("softmax(log(x), axes = [1, 2])", {1, 3}, {0.25, 0.75});
  check_line("linear_quantize(x, 0.0, 3.0, bits = 2)", {-1, 1.4, 9}, {0, 1, 3});
  check_line("zero_point_linear_quantize(x, 1, 0.5, bits = 3, signed = true, symmetric = true)", {-9, 0.3, 9},
             {-2, 0.5, 1});
  check_line("logarithmic_quantize(x, 3.0, bits = 2)", {-3, 0.1, 1.2}, {-4, 0.5, 1});
}

TEST_CASE("shapes") {
  check_body("y = reshape(x, shape = [0, 1, -1]);", matrix, matrix.reshaped({2, 1, 3}));
  check_body("y = reshape(x, shape = [1, 2], axis_count = 1);", matrix, matrix.reshaped({1, 2, 3}));
  check_body("y = transpose(unsqueeze(x, axes = [2]), axes = [1, 0]);", matrix, numbers({3, 2, 1}, {1, 4, 2, 5, 3, 6}));
  check_body("[a, y] = split(x, axis = 1, ratios = [1, 2]);", matrix, numbers({2, 2}, {2, 3, 5, 6}));
  check_body("y = stack(unstack(x, axis = 0), axis = 1);", matrix, numbers({3, 2}, {1, 4, 2, 5, 3, 6}));
  check_body("y = gather(x, [2], axis = 1);", matrix, numbers({2, 1}, {3, 6}));
  check_line("slice(x, axes = [2], begin = [-2], end = [0])", {1, 2, 3}, {2, 3});
  check_line("slice(x, axes = [2], begin = [9], end = [-9], stride = [-2])", {1, 2, 3}, {3, 1});
  check_line("concat(copy_n(tile(x, repeats = [1, 1, 2]), times = 2), axis = 2)", {7}, {7, 7, 7, 7});
}

TEST_CASE("every border mode") {
  const std::map<std::string, Numbers> continued{{"constant", {0, 0, 1, 2, 3, 0}},
                                                 {"replicate", {1, 1, 1, 2, 3, 3}},
                                                 {"reflect", {3, 2, 1, 2, 3, 2}},
                                                 {"reflect-even", {2, 1, 1, 2, 3, 3}}};
  for (const auto& [border, padded] : continued) {
    const std::string all_axes = fmt::format("padding = [(0, 0), (0, 0), (2, 1)], border = '{}'", border);
    check_line(fmt::format("pad(x, {})", all_axes), {1, 2, 3}, padded);
    check_line(fmt::format("max_pool(x, size = [1, 1, 1], {})", all_axes), {1, 2, 3}, padded);
    check_line(fmt::format("conv(x, [[[1.0]]], padding = [(2, 1)], border = '{}')", border), {1, 2, 3}, padded);
    check_line(fmt::format("deconv(x, [[[1.0]]], padding = [(-2, -1)], border = '{}')", border), {1, 2, 3}, padded);
  }
  check_line("max_pool(x, size = [1, 1, 2])", {-1, -2}, {-1, 0});
  check_line("max_pool(x, size = [1, 1, 2], border = 'ignore')", {-1, -2}, {-1, -2});
  check_line("avg_pool(x, size = [1, 1, 2])", {2, 4}, {3, 2});
  check_line("avg_pool(x, size = [1, 1, 2], border = 'ignore')", {2, 4}, {3, 4});
}

TEST_CASE("convolutions pad by themselves, with the odd element at the end") {
  check_line("conv(x, [[[1.0, 10.0]]], 0.5)", {1, 2, 3}, {21.5, 32.5, 3.5});
  check_line("conv(x, [[[1.0, 10.0, 100.0]]], stride = [2])", {1, 2, 3, 4}, {321, 43});
  check_line("deconv(x, [[[1.0, 10.0, 100.0]]], stride = [2])", {1, 2}, {1, 10, 102, 20});
  check_line("deconv(x, [[[1.0, 10.0, 100.0]]], stride = [2], output_shape = [1, 1, 3])", {1, 2}, {10, 102, 20});
  check_line("separable_conv(x, [[[1.0, 1.0]]], [[[2.0]]], 1.0)", {1, 2}, {7, 5});
  check_line("separable_deconv(x, [[[1.0, 3.0]]], [[[2.0]]], stride = [2])", {1, 2}, {2, 6, 4, 12});
  check_body("y = conv(x, [[[2.0]], [[3.0]]], [[0.5, 0.25]], groups = 0);", numbers({1, 2, 1}, {1, 10}),
             numbers({1, 2, 1}, {2.5, 30.25}));
  check_body("y = linear(x, [[1.0, 0.0, 1.0]], [[0.5]]);", matrix, numbers({2, 1}, {4.5, 10.5}));
  check_body("y = matmul(x, [[1.0], [10.0]], transposeA = true);", matrix, numbers({3, 1}, {41, 52, 63}));
}

TEST_CASE("a pool's index counts within its window") {
  const std::string window = "size = [1, 1, 2], stride = [1, 1, 2]";
  check_body(fmt::format("y = argmax_pool(x, {});", window), line({1, 5, 7, 2}), line({1, 0}, Type::i64));
  check_line(fmt::format("sample(x, [[[0, 1]]], {})", window), {1, 5, 7, 2}, {1, 2});
  check_body(fmt::format("best, at = max_pool_with_index(x, {0}); y = desample(best, at, {0});", window),
             line({1, 5, 7, 2}), line({0, 5, 7, 0}));
  check_line("desample(x, [[[1, 0]]], size = [1, 1, 2], padding = [(0, 0), (0, 0), (0, 0)])", {1, 2}, {0, 3, 0});
  check_line("debox(x, size = [1, 1, 3], stride = [1, 1, 2], normalize = true)", {3, 6}, {1, 1, 3, 2});
  check_line("debox(x, size = [1, 1, 3], border = 'replicate')", {1, 2}, {4, 5});
}

TEST_CASE("resampling") {
  check_line("nearest_upsample(x, factor = [2])", {1, 2}, {1, 1, 2, 2});
  check_line("nearest_downsample(x, factor = [2])", {1, 2, 3}, {1, 3});
  check_line("area_downsample(x, factor = [2])", {1, 2, 3, 5}, {1.5, 4});
  check_line("multilinear_upsample(x, factor = [2])", {4, 8}, {4, 5, 7, 8});
  check_line("multilinear_upsample(x, factor = [2], border = 'constant')", {4, 8}, {3, 5, 7, 6});
  check_line("multilinear_upsample(x, factor = [2], border = 'reflect')", {4, 8}, {5, 5, 7, 7});
  check_line("multilinear_upsample(x, factor = [2], method = 'asymmetric')", {4, 8}, {4, 6, 8, 8});
  check_line("multilinear_upsample(x, factor = [2], method = 'aligned')", {3, 6}, {3, 4, 5, 6});
}

TEST_CASE("reductions keep their axes") {
  check_body("y = sum_reduce(x, axes = [1], normalize = true);", matrix, numbers({2, 1}, {2, 5}));
  check_body("y = argmin_reduce(abs(x - 5.0), axes = [0, 1]);", matrix, numbers({1, 1}, {4}, Type::i64));
  check_body("y = all_reduce(x > 1.0, axes = [1]);", matrix, numbers({2, 1}, {0, 1}, Type::boolean));
  check_body("mean, y = moments(x, axes = [0]);", matrix, numbers({1, 3}, {2.25, 2.25, 2.25}));
  check_line("l2_normalization(x, axes = [2], bias = 5.0)", {3, 4}, {0.3, 0.4});
  check_line("l1_normalization(x, axes = [2], epsilon = 10.0)", {3, -4}, {0.3, -0.4});
  check_line("batch_normalization(x, 1.0, 3.0, 10.0, 6.0, epsilon = 1.0)", {3}, {16});
  check_line("local_response_normalization(x, size = [1, 1, 2], alpha = 2.0, bias = 0.0)", {3, 4}, {0.6, 1});
  check_line("local_contrast_normalization(x, size = [1, 1, 2])", {4, 2}, {1, std::sqrt(2.0)});
}

}  // namespace
}  // namespace jink::test
