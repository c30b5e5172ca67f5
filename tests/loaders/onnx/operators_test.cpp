// Meanings that differ by opset, and cases that ONNX's own node tests leave out.
#include <doctest/doctest.h>

#include <cmath>
#include <complex>
#include <limits>
#include <numbers>

#include "tests/loaders/onnx/text_model.hpp"

namespace jink::test {
namespace {

TEST_CASE("Softmax and its kin merge the trailing axes before opset 13") {
  const Tensors x{{"x", floats({1, 2, 2}, {0, std::log(3), std::log(2), std::log(4)})}};
  for (const int opset : {7, 11}) {
    check_model({opset, "y = Softmax(x)", x}, {1, 2, 2}, {0.1, 0.3, 0.2, 0.4});
    check_model({opset, "l = LogSoftmax(x) y = Exp(l)", x}, {1, 2, 2}, {0.1, 0.3, 0.2, 0.4});
    check_model({opset, "y = Hardmax(x)", x}, {1, 2, 2}, {0, 0, 0, 1});
    check_model({opset, "y = Softmax<axis = 2>(x)", x}, {1, 2, 2}, {0.25, 0.75, 1 / 3.0, 2 / 3.0});
  }
  check_model({13, "y = Softmax(x)", x}, {1, 2, 2}, {0.25, 0.75, 1 / 3.0, 2 / 3.0});
  check_model({13, "y = Softmax<axis = 1>(x)", x}, {1, 2, 2}, {1 / 3.0, 3 / 7.0, 2 / 3.0, 4 / 7.0});
  check_model({13, "y = Hardmax<axis = 1>(x)", x}, {1, 2, 2}, {0, 0, 1, 1});
}

TEST_CASE("Slice clamps any bounds, in either direction") {
  constexpr std::int64_t low = std::numeric_limits<std::int64_t>::min();
  constexpr std::int64_t high = std::numeric_limits<std::int64_t>::max();
  const auto check = [](std::int64_t start, std::int64_t end, std::int64_t step, const Numbers& want) {
    INFO(start << ":" << end << ":" << step);
    check_model({13,
                 "y = Slice(x, a, b, _, s)",
                 {{"x", counting({5})}},
                 {{"a", ints({start})}, {"b", ints({end})}, {"s", ints({step})}}},
                {std::ssize(want)}, want);
  };
  check(-1, low, -1, {4, 3, 2, 1, 0});
  check(high, -6, -2, {4, 2, 0});
  check(3, 0, -1, {3, 2, 1});
  check(3, -5, -1, {3, 2, 1});
  check(low, high, 3, {0, 3});
  check(1, high, high, {1});
  check(3, low, low, {3});
  check(3, 3, -1, {});
  check(4, 1, 1, {});
  check_model({9, "y = Slice<starts = [-3], ends = [100]>(x)", {{"x", counting({5})}}}, {3}, {2, 3, 4});
}

TEST_CASE("a sum may be wider than the product in it") {
  const auto check = [](const char* nodes, const Tensor& addend, const Shape& shape, const Numbers& want) {
    check_model({13, nodes, {{"x", floats({1, 2}, {1, 2})}}, {{"w", floats({2, 1}, {10, 100})}, {"b", addend}}}, shape,
                want);
  };
  check("p = MatMul(x, w) y = Add(p, b)", counting({1, 3}), {1, 3}, {210, 211, 212});
  check("p = MatMul(x, w) y = Add(b, p)", counting({3, 1}), {3, 1}, {210, 211, 212});
  check("p = Gemm(x, w) y = Sub(b, p)", counting({2, 1, 1}), {2, 1, 1}, {-210, -209});
  check("p = MatMul(x, w) y = Mul(p, b)", counting({3}), {1, 3}, {0, 210, 420});
}

TEST_CASE("logarithms of small activations keep their tails") {
  const Tensors x{{"x", floats({3}, {-80, -30, 0})}};
  check_model({13, "s = Sigmoid(x) y = Log(s)", x}, {3}, {-80, -30, -std::numbers::ln2});
  check_model({13, "s = Softplus(x) y = Log(s)", x}, {3}, {-80, -30, std::log(std::numbers::ln2)});
  check_model({13, "s = Softmax(x) y = Log(s)", x}, {3}, {-80, -30, 0});
  check_model({29, "y = LogCumSumExp(x)", x}, {3}, {-80, -30, 0});
}

TEST_CASE("regular constant indices need no gather or scatter") {
  const auto check = [](const TextModel& model, const Shape& shape, const Numbers& want) {
    check_model(model, shape, want);
    for (const graph::Node& node : import(model).nodes) {
      CHECK_FALSE((std::holds_alternative<graph::Gather>(node.op) || std::holds_alternative<graph::Scatter>(node.op)));
    }
  };
  check({13, "y = Gather(x, i)", {{"x", counting({6})}}, {{"i", ints({-1, 3, 1})}}}, {3}, {5, 3, 1});
  const Tensors inputs{{"u", floats({2}, {-1, -2})}, {"x", counting({2, 4})}};
  check({13, "y = ScatterND(x, i, u)", inputs, {{"i", ints({1, 1, 1, 2}).reshaped({2, 2})}}}, {2, 4},
        {0, 1, 2, 3, 4, -1, -2, 7});
  check_model({13, "y = ScatterND(x, i, u)", inputs, {{"i", ints({1, 2, 0, -1}).reshaped({2, 2})}}}, {2, 4},
              {0, 1, 2, -2, 4, 5, -1, 7});
  check_mentions(error_of({13, "y = Gather(x, i)", {{"x", counting({6})}}, {{"i", ints({6})}}}), {"index 6"});
}

TEST_CASE("Einsum takes diagonals, ellipses and chains") {
  const Tensors inputs{{"a", floats({2, 2}, {1, 2, 3, 4})}, {"v", floats({2}, {1, 10})}};
  const auto check = [&](const char* equation, const char* operands, const Shape& shape, const Numbers& want) {
    check_model({12, fmt::format(R"(y = Einsum<equation = "{}">({}))", equation, operands), inputs}, shape, want);
  };
  check("ii", "a", {}, {5});
  check("ji", "a", {2, 2}, {1, 3, 2, 4});
  check("...j, j", "a, v", {2}, {21, 43});
  check("i,j->ji", "v, v", {2, 2}, {1, 10, 10, 100});
  check("i,ij,j->", "v, a, v", {}, {451});
  check("ii,ij->j", "a, a", {2}, {13, 18});
}

TEST_CASE("a real bin that is negative has the phase +pi, as PyTorch exports it") {
  const std::string upper_half = "f = DFT<onesided = 1>(x) i = Gather<axis = 2>(f, one) g = Greater(i, zero) ";
  check_model({17,
               upper_half + "y = Cast<to = 1>(g)",
               {{"x", floats({1, 4, 1}, {-3, 1, -2, 0})}},
               {{"one", integer(1)}, {"zero", floats({}, {0})}}},
              {1, 3}, {1, 0, 1});
}

TEST_CASE("a long DFT, which is factorized, agrees with the definition and inverts") {
  for (const int n : {12, 131, 210, 512}) {
    const Tensor x = noise({1, n, 1}, 7);
    Numbers spectrum;
    for (int k = 0; k <= n / 2; ++k) {
      std::complex<double> sum;
      for (int j = 0; const double sample : x.floats())
        sum += sample * std::polar(1.0, -2 * std::numbers::pi * k * j++ / n);
      spectrum.insert(spectrum.end(), {sum.real(), sum.imag()});
    }
    check_model({17, "y = DFT<onesided = 1>(x)", {{"x", x}}}, {1, n / 2 + 1, 2}, spectrum);
    check_model(
        {20, "f = DFT<onesided = 1>(x) y = DFT<onesided = 1, inverse = 1>(f, n)", {{"x", x}}, {{"n", integer(n)}}},
        x.shape(), x.to_doubles());
  }
}

TEST_CASE("integer products are exact beyond the range in which f32 is") {
  constexpr std::int64_t depth = 1001;
  const Tensor full = Tensor::from_ints({depth}, Ints(depth, 255), Type::u8);
  const Ints want{depth * 255 * 255};
  CHECK(run({10, "y = MatMulInteger(x, w)", {{"x", full.reshaped({1, depth})}}, {{"w", full.reshaped({depth, 1})}}})
            .at(0)
            .to_ints() == want);
  const Tensor image = full.reshaped({1, 143, 7});
  CHECK(run({10, "y = ConvInteger(x, w)", {{"x", image}}, {{"w", image}}}).at(0).to_ints() == want);
}

TEST_CASE("quantized weights reach the graph in 8 bits") {
  const TextModel model{13,
                        "q = QuantizeLinear(x, s) r = QLinearMatMul(q, s, z, w, s, z, s, z) y = DequantizeLinear(r, s)",
                        {{"x", floats({1, 2}, {1, 2})}},
                        {{"w", Tensor::from_ints({2, 1}, Ints{2, 6}, Type::u8)},
                         {"s", floats({}, {0.5})},
                         {"z", Tensor::scalar(Type::u8, 0)}}};
  check_model(model, {1, 1}, {7});
  for (const graph::ValueInfo& value : import(model).values) {
    if (value.constant && value.shape == Shape{2, 1}) CHECK(value.type == Type::u8);
  }
}

TEST_CASE("BatchNormalization uses its own statistics, however the opset asks for that") {
  const Tensors x{{"x", floats({1, 2, 2}, {0, 2, 10, 30})}}, p{{"p", floats({2}, {1, 2})}};
  check_model({9, "y, mean = BatchNormalization<epsilon = 0.0>(x, p, p, p, p)", x, p}, {1, 2, 2}, {0, 2, 0, 4});
  check_model({15, "y = BatchNormalization<epsilon = 0.0, training_mode = 1>(x, p, p, p, p)", x, p}, {1, 2, 2},
              {0, 2, 0, 4});
  check_model({15, "n, y = BatchNormalization<momentum = 0.5, training_mode = 1>(x, p, p, p, p)", x, p}, {2}, {1, 11});
}

TEST_CASE("what tf2onnx writes beyond the specification") {
  const Numbers x{-3, -0.5, 0, 1, 4, 9};
  const Numbers got = run_cooked({15, "y = Erfc(x)", {{"x", floats({6}, x)}}}, 6);
  for (std::size_t i = 0; i < x.size(); ++i) CHECK(got[i] / std::erfc(x[i]) == doctest::Approx(1).epsilon(1e-5));
  check_model({15,
               "y = ConvTranspose<pads = [0, -1], strides = [2]>(x, w, b)",
               {{"x", floats({1, 1, 2}, {1, 2})}},
               {{"w", floats({1, 1, 1}, {10})}, {"b", floats({1}, {1})}}},
              {1, 1, 4}, {11, 1, 21, 1});
}

TEST_CASE("an Attention whose scale is 0 weighs all keys alike") {
  const Tensors inputs{{"k", floats({1, 1, 3, 1}, {0, 10, 20})}, {"q", floats({1, 1, 1, 1}, {1})}};
  check_model({23, "y = Attention<scale = 0.0>(q, k, k)", inputs}, {1, 1, 1, 1}, {10});
}

TEST_CASE("OneHot has the type of its values") {
  const Tensor values = Tensor::from_doubles({2}, Numbers{0, 1}, Type::f16);
  const Tensor y =
      run({11, "y = OneHot(x, n, v)", {{"x", floats({1}, {1})}}, {{"n", integer(2)}, {"v", values}}}).at(0);
  CHECK(y == values.reshaped({1, 2}));
}

TEST_CASE("a recurrent state must have the batch of its input") {
  const TextModel model{17,
                        "_, y = RNN<hidden_size = 1>(x, w, w, _, _, h)",
                        {{"x", counting({4, 1, 1})}},
                        {{"w", counting({1, 1, 1})}, {"h", counting({1, 8, 1})}}};
  check_mentions(error_of(model), {"initial state", "[1, 8, 1]", "batch of 1"});
}

TEST_CASE("operators that the packaged node tests leave out") {
  const Tensors x{{"x", floats({1, 2, 1}, {2, 3})}};
  check_model({7, "y = ImageScaler<scale = 2.0, bias = [1.0, -1.0]>(x)", x}, {1, 2, 1}, {5, 5});
  check_model({27, R"(y = LinearAttention<update_rule = "linear", q_num_heads = 1, kv_num_heads = 1>(x, x, x))", x},
              {1, 2, 1}, {8, 39});
  check_model({29,
               "y = GroupedMatMul(x, w, i)",
               {{"x", floats({2, 1}, {2, 3})}},
               {{"w", counting({3, 1, 2})}, {"i", ints({2, 1}).reshaped({2, 1})}}},
              {2, 1, 2}, {8, 10, 6, 9});
  // Sixteen weights of 4 bits, each 1 or 2 above the default zero point.
  check_model({13,
               "y = com.microsoft.MatMulNBits<K = 2, N = 1, block_size = 16>(x, w, s)",
               {{"x", floats({1, 2}, {2, 3})}},
               {{"w", Tensor::from_ints({1, 1, 8}, Ints(8, 0xA9), Type::u8)}, {"s", floats({1}, {0.5})}}},
              {1, 1}, {4});
}

TEST_CASE("GroupNormalization's parameters are per group before opset 21") {
  const Tensors x{{"x", floats({1, 4, 1}, {0, 2, 10, 30})}};
  const char* nodes = "y = GroupNormalization<num_groups = 2, epsilon = 0.0>(x, s, s)";
  check_model({18, nodes, x, {{"s", floats({2}, {1, 2})}}}, {1, 4, 1}, {0, 2, 0, 4});
  check_model({21, nodes, x, {{"s", floats({4}, {1, 2, 3, 4})}}}, {1, 4, 1}, {0, 4, 0, 8});
}

TEST_CASE("BitCast keeps every bit, of subnormal numbers and NaNs too") {
  const Ints bits{1, 0x3f800000, 0x7f800001, -1};
  const Tensors inputs{{"x", Tensor::from_ints({4}, bits, Type::i32)}};
  CHECK(run({26, "f = BitCast<to = 1>(x) y = BitCast<to = 6>(f)", inputs})[0].to_ints() == bits);
  check_model({26,
               "i = BitCast<to = 6>(x) n = Add(i, twice) y = BitCast<to = 1>(n)",
               {{"x", floats({2}, {1.5, -3})}},
               {{"twice", Tensor::scalar(Type::i32, 1 << 23)}}},
              {2}, {3, -6});
}

TEST_CASE("reductions of integers and of f64 take each element of a long line once") {
  for (const std::int64_t length : {2, 64, 65, 66, 200}) {
    const auto n = static_cast<double>(length);
    for (const char* type : {"6", "7", "11"}) {  // int32, int64 and double.
      const auto check = [&](const std::string& reduce, const Shape& shape, const Numbers& want) {
        INFO(reduce, " of ", length, " elements of type ", type);
        check_model({12,
                     std::string("i = Cast<to = ") + type + ">(x) r = " + reduce + "(i) y = Cast<to = 1>(r)",
                     {{"x", counting(shape)}}},
                    {2}, want);
      };
      check("ReduceSum<axes = [1], keepdims = 0>", {2, length}, {n * (n - 1) / 2, n * (3 * n - 1) / 2});
      check("ReduceSum<axes = [0], keepdims = 0>", {length, 2}, {n * (n - 1), n * n});
      check("ReduceMax<axes = [1], keepdims = 0>", {2, length}, {n - 1, 2 * n - 1});
      check("ReduceMin<axes = [1], keepdims = 0>", {2, length}, {0, n});
    }
  }
}

TEST_CASE("a scatter between transposes works on the data as they lie") {
  const TextModel model{
      18,
      "a = Transpose<perm = [1, 2, 0]>(x) s = ScatterND(a, at, line) y = Transpose<perm = [2, 0, 1]>(s)",
      {{"at", Tensor::from_ints({1, 1}, Ints{1})}, {"x", counting({2, 3, 2})}},
      {{"line", floats({1, 2, 2}, {20, 21, 22, 23})}}};
  check_model(model, {2, 3, 2}, {0, 1, 20, 22, 4, 5, 6, 7, 21, 23, 10, 11});
  const graph::Graph graph = import(model);
  const auto scatter = std::ranges::find_if(
      graph.nodes, [](const graph::Node& node) { return std::holds_alternative<graph::Scatter>(node.op); });
  CHECK(scatter->inputs[0] == graph.inputs[1].value);
}

}  // namespace
}  // namespace jink::test
