#include <doctest/doctest.h>

#include <cmath>

#include "tests/loaders/nnef/folder.hpp"

namespace jink::test {
namespace {

using graph::Fault;

const Tensor two_by_three = numbers({2, 3}, {1, 2, 3, 4, 5, 6});

void check_tract(const std::string& body, const Tensor& x, const Tensor& y) { check_body(body, x, y, tract_dialect); }

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

TEST_CASE("symbols, quoted identifiers, assertions and properties") {
  const Folder folder{{"graph.nnef", R"(version 1.0;
    extension tract_symbol N;
    extension tract_assert N >= 1 % 'odd;
    fragment tract_core_properties() -> (properties: (string, tensor<scalar>)[]) {
      properties = [("maker", "me"), ("level", tract_core_cast(8, to = "i64"))];
    }
    graph network(i"in:0") -> (y) {
      i"in:0" = tract_core_external(shape = [N, 3], datum_type = "F32");
      y = reshape(i"in:0", shape = [(3 * N)], axis_start = 0, axis_count = 2);
      y = reshape(y + y, shape = [N, 3, 1]);
    })"}};
  const auto source = open_folder(folder);
  const cook::DeclaredInput input = source->inputs().at(0);
  CHECK(input.name == "in:0");
  CHECK(input.shape.value()[0].name == "N");
  CHECK(input.shape.value()[1].extent == 3);
  CHECK(source->metadata() == cook::Metadata{{"maker", "me"}, {"level", "8"}});
  check_folder(folder, two_by_three, numbers({2, 3, 1}, {2, 4, 6, 8, 10, 12}));
}

TEST_CASE("shapes are computed with tensors") {
  check_tract(R"(width = squeeze(slice(tract_core_shape_of(x), axes = [0], begin = [1], end = [2]), axes = [0]);
                 y = slice(x, axes = [1], begin = [div(width, 2)], end = [width]);)",
              two_by_three, numbers({2, 2}, {2, 3, 5, 6}));
  check_tract("y = tract_core_broadcast(tract_core_range(1, 6, step = 2), shape = [2, 3]) * x;", two_by_three,
              numbers({2, 3}, {1, 6, 15, 4, 15, 30}));
  check_refusal(model_of("y = reshape(x, shape = [unk__1]);", {2}, tract_dialect), Fault::invalid_model,
                {"unk__1", "symbol"});
}

TEST_CASE("types") {
  check_tract("y = softmax(x * tract_core_cast(0.0, to = 'f64'), axes = 0);", two_by_three,
              numbers({2, 3}, Numbers(6, 0.5)));
  check_tract("y = tract_core_cast(x, to = 'i32') * 2;", two_by_three,
              numbers({2, 3}, {2, 4, 6, 8, 10, 12}, Type::i32));
  check_tract("y = tract_core_cast(x, to = 'F16') * 2.0;", two_by_three,
              numbers({2, 3}, {2, 4, 6, 8, 10, 12}, Type::f16));
  check_tract("y = tract_core_cast(x, to = 'QU8(Z:3 S:0.5)');", two_by_three,
              numbers({2, 3}, {5, 7, 9, 11, 13, 15}, Type::u8));
  check_refusal(model_of("y = tract_core_cast(x, to = 'String');", {2}), Fault::unsupported, {"string"});
}

TEST_CASE("where tract departs from the standard, its files follow tract") {
  const std::string deconv = "y = deconv(x, [[[1.0], [2.0]], [[3.0], [4.0]]]);";
  const Tensor channels = numbers({1, 2, 1}, {1, 10});
  check_body(deconv, channels, numbers({1, 2, 1}, {31, 42}));
  check_tract(deconv, channels, numbers({1, 2, 1}, {21, 43}));
  check_tract("y = max_pool(x, size = [2], border = 'constant');", numbers({2}, {-1, -2}), numbers({2}, {-1, -2}));
  check_tract("y = square(recip(x), stray = 1);", numbers({1}, {2}), numbers({1}, {0.25}));
  check_refusal(model_of("y = tract_core_erf(x, novel = 1);", {2}, tract_dialect), Fault::invalid_model, {"'novel'"});
}

TEST_CASE("tract's indices and causal mask differ from ONNX's and the standard's") {
  check_tract("y = tract_core_one_hot([-1, 0], axis = 1, dim = 3) * x;", two_by_three,
              numbers({2, 3}, {0, 0, 3, 4, 0, 0}));
  check_tract("top, y = max_pool_with_index(x, size = [1, 1, 2, 1], padding = [(0, 0)] * 4);",
              numbers({1, 2, 2, 2}, {1, 4, 3, 2, 8, 5, 6, 7}), numbers({1, 2, 1, 2}, {2, 1, 0, 3}, Type::i64));
  check_tract("y = tract_transformers_sdpa([[[0.0]]], x, x, is_causal = true);", numbers({1, 3, 1}, {0, 10, 20}),
              numbers({1, 1, 1}, {10}));
}

TEST_CASE("arrays") {
  check_tract("y = tract_core_downsample(x, axis = 1, stride = -2);", two_by_three, numbers({2, 2}, {3, 1, 6, 4}));
  check_tract("y = tract_core_gather_nd(x, [[1, 2]], batch_dims = 0);", two_by_three, numbers({1}, {6}));
  check_tract("y = tract_core_scatter_elements(x, [[1]], [[9.0]], axis = 0, reduction = 'add');", two_by_three,
              numbers({2, 3}, {1, 2, 3, 13, 5, 6}));
  check_tract("y = tract_core_trilu(tract_core_cumsum(x, axis = 1), 1, upper = true);", two_by_three,
              numbers({2, 3}, {0, 3, 6, 0, 0, 15}));
  check_tract(
      "best, at = tract_core_topk(x, 1, axis = 0, largest = true); y = tract_core_one_hot(at, axis = 0, dim = 2);",
      two_by_three, numbers({2, 1, 3}, {0, 0, 0, 1, 1, 1}));
  check_tract("y = tract_core_argmax_reduce_last(min(x, 2.0), axes = [1]);", two_by_three,
              numbers({2, 1}, {2, 2}, Type::i64));
  check_tract("y = tract_core_resize(x, sizes = [1, 5], interpolator = 'linear', coord_transformer = 'align_corners');",
              two_by_three, numbers({1, 5}, {1, 1.5, 2, 2.5, 3}));
  check_tract("y = tract_core_fft(x, axis = 0, inverse = false);", numbers({2, 2}, {1, 2, 3, 5}),
              numbers({2, 2}, {4, 7, -2, -3}));
}

TEST_CASE("products") {
  check_tract("y = tract_core_einsum([[[[1.0, 0.0, 2.0]]], x], expr = 'ank,mk->bmn', acc = 'f32', output = '');",
              two_by_three, numbers({1, 2, 1}, {7, 16}));
  const std::string scales = "a0 = 1, a_scale = 0.5, b0 = 1, b_scale = 2.0, c0 = 100, c_scale = 0.5";
  const std::string codes = "q = tract_core_cast(x, to = 'u8'); w = tract_core_cast([[[2, 3, 4]]], to = 'u8');";
  check_tract(fmt::format("{} y = tract_core_einsum_q([q, w], expr = 'mk,abk,,,,,,,->m', acc = 'i32', output = 'u8', "
                          "bias = 1, {});",
                          codes, scales),
              two_by_three, numbers({2}, {118, 154}, Type::u8));
  check_tract(fmt::format("{} y = tract_core_qconv(q, w, 1, padding = [(0, 0)], {});", codes, scales),
              two_by_three.reshaped({2, 1, 3}), numbers({2, 1, 1}, {118, 154}, Type::u8));
  check_tract("y = tract_transformers_sdpa(x * 0.0, x, x, is_causal = true);", two_by_three.reshaped({1, 2, 3}),
              numbers({1, 2, 3}, {1, 2, 3, 2.5, 3.5, 4.5}));
}

TEST_CASE("a scan carries state, in either direction, under the names that tract quotes") {
  const std::string body = tract_dialect + R"(
    fragment body(_0_in: tensor<scalar>, sum: tensor<scalar>, gain: tensor<scalar>)
        -> (a_next: tensor<scalar>, seen: tensor<scalar>) {
      a_next = sum + _0_in * gain;
      seen = _0_in;
    })";
  const auto scan = [](int chunk, const char* output) {
    return fmt::format(
        "y = tract_core_scan(body = 'body', scan = [('0/in', x, 1, {})], full = [('gain', 2.0)], "
        "state = [('sum', [[0.0], [100.0]], 'a.next')], output = [{}]);",
        chunk, output);
  };
  check_body(scan(1, "('a.next', 'full', 1, 1)"), two_by_three, numbers({2, 3}, {2, 6, 12, 108, 118, 130}), body);
  check_body(scan(-1, "('a.next', 'full', 1, -1)"), two_by_three, numbers({2, 3}, {12, 10, 6, 130, 122, 112}), body);
  check_body(scan(1, "('a.next', 'last', 0, 1)"), two_by_three, numbers({2, 1}, {12, 130}), body);
  check_body(scan(-1, "('seen', 'last', 0, 1)"), two_by_three, numbers({2, 1}, {1, 4}), body);
  check_refusal(model_of(scan(2, ""), {2, 3}, body), Fault::unsupported, {"chunks of 2"});
}

TEST_CASE("fused cells take their gates in ONNX's order") {
  const Tensor sums = numbers({1, 1, 4}, {0.1, 0.2, 0.3, 0.4});
  const double cell = sigmoid(0.3) * 2 + sigmoid(0.1) * std::tanh(0.4);
  const Tensor hidden = numbers({1, 1, 1}, {sigmoid(0.2) * std::tanh(cell)});
  check_tract("y, c = tract_core_lstm_epilogue(x, [[[2.0]]], hidden = 1);", sums, hidden);
  check_tract(
      "y, h, c = tract_core_lstm_seq(x = x, r = [[1.0]] * 4, initial_h = [0.0], initial_c = [2.0], hidden = 1, "
      "chunk = 1, projected = 1);",
      sums, hidden);

  const auto step = [](double x, double h) {
    const double update = sigmoid(x + 0.5 * h), reset = sigmoid(2 * x + 0.5 * h);
    return (1 - update) * std::tanh(3 * x + 0.25 + reset * (0.5 * h + 1)) + update * h;
  };
  check_tract(
      "y, h = tract_core_gru_seq(x = x, w = [[1.0], [2.0], [3.0]], r = [[0.5]] * 3, has_bias = 1, "
      "b = [0.0, 0.0, 0.25, 0.0, 0.0, 1.0], initial_h = [0.3], hidden = 1, chunk = -1);",
      numbers({1, 2, 1}, {0.1, -0.2}), numbers({1, 2, 1}, {step(0.1, step(-0.2, 0.3)), step(-0.2, 0.3)}));
}

}  // namespace
}  // namespace jink::test
