// Each operator of the com.microsoft domain, against the standard operators that it stands for. The cases spell out
// attributes at their default values, as ONNX Runtime does when it saves a model.
#include <doctest/doctest.h>

#include <algorithm>
#include <sstream>

#include "loaders/onnx/operators/table.hpp"
#include "tests/loaders/onnx/text_model.hpp"

namespace jink::test {
namespace {

struct Equivalence {
  std::string fused;     // One node, without its domain. It gives y.
  std::string standard;  // Nodes of opset 23 that give y too.
};

Tensor codes(const Shape& shape, unsigned seed, Type type = Type::u8) {
  Numbers values = noise(shape, seed).to_doubles();
  for (double& value : values) value = std::round(value * 60) + (type == Type::u8 ? 64 : 0);
  return Tensor::from_doubles(shape, values, type);
}

Tensor int32s(const Shape& shape, const Numbers& values) { return Tensor::from_doubles(shape, values, Type::i32); }

// The cases take what they name from these.
const Tensors microsoft_inputs{
    {"x", noise({1, 3, 4}, 1)},        {"other", noise({1, 3, 4}, 2)},     {"rows", noise({3, 4}, 3)},
    {"image", noise({1, 2, 4, 4}, 4)}, {"grid", noise({1, 2, 2, 2}, 5)},   {"q", codes({1, 3, 4}, 6)},
    {"q2", codes({1, 3, 4}, 7)},       {"qrows", codes({3, 4}, 8)},        {"qimage", codes({1, 2, 4, 4}, 9)},
    {"wide", noise({1, 16}, 10)},      {"ids", int32s({1, 3}, {2, 0, 1})}, {"past", noise({2, 1, 2, 2, 2}, 11)},
    {"gain", floats({}, {0.25})},      {"cache", noise({1, 2, 2, 2}, 12)}, {"roomy", noise({1, 2, 6, 2}, 13)},
};

const Tensors microsoft_weights{
    {"b", noise({4}, 20)},
    {"g", noise({4}, 21)},
    {"w", noise({4, 4}, 22)},
    {"w3", noise({4, 12}, 23)},
    {"b3", noise({12}, 24)},
    {"filter", noise({2, 2, 3, 3}, 25)},
    {"angles", noise({3, 1}, 26)},
    {"qw", codes({4, 4}, 27)},
    {"qw3", codes({4, 12}, 28)},
    {"qfilter", codes({2, 2, 3, 3}, 29)},
    {"lstm_w", codes({1, 4, 8}, 30)},
    {"lstm_r", codes({1, 2, 8}, 31)},
    {"s", floats({}, {0.03125})},
    {"s1", floats({1}, {0.03125})},
    {"t", floats({}, {0.0437})},
    {"fine", floats({}, {1.0 / 256})},
    {"columns", floats({4}, {1, 2, 0.5, 4})},
    {"z", Tensor::scalar(Type::u8, 64)},
    {"z1", Tensor::scalar(Type::u8, 64).reshaped({1})},
    {"z0", Tensor::scalar(Type::u8, 0)},
    {"positions", ints({0, 1, 2}).reshaped({1, 3})},
    {"first", ints({0})},
    {"two", int32s({1}, {2})},
    {"three", int32s({}, {3})},
    {"four", int32s({1}, {4})},
    {"five", int32s({}, {5})},
    {"second", ints({1})},
    {"spatial", ints({2, 3})},
    {"flags", Tensor::from_ints({4}, Ints{1, 0, 0, 1}, Type::boolean)},
    {"nibbles", Tensor::from_ints({1, 1, 8}, Ints{0x98, 0xBA, 0x88, 0x88, 0x88, 0x88, 0x88, 0x07}, Type::u8)},
    {"s111", floats({1, 1, 1}, {0.25})},
    {"unpacked", floats({16, 1}, {0, 1, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -1, -8})},
};

// Dequantizes `input` to r, and quantizes the result u of `nodes` to y.
std::string between_quantizers(const std::string& input, const std::string& nodes) {
  return fmt::format("r = DequantizeLinear({}, s, z) {} y = QuantizeLinear(u, t, z)", input, nodes);
}

std::vector<Equivalence> float_cases() {
  const std::string project = "m = MatMul(x, w3) p = Add(m, b3) a, k, v = Split<axis = 2, num_outputs = 3>(p) ";
  const std::string attend = "y = Attention<q_num_heads = 2, kv_num_heads = 2";
  const std::string attention_defaults =
      "num_heads = 2, do_rotary = 0, rotary_embedding_dim = 0, past_present_share_buffer = 0, scale = 0.0, "
      "mask_filter_value = -10000.0";
  return {
      {"Gelu(x)", "y = Gelu(x)"},
      {"BiasGelu(x, b)", "a = Add(x, b) y = Gelu(a)"},
      {"FastGelu(x, b)", R"(a = Add(x, b) y = Gelu<approximate = "tanh">(a))"},
      {"QuickGelu<alpha = 1.702>(x)", "k = Constant<value_float = 1.702>() a = Mul(x, k) c = Sigmoid(a) y = Mul(x, c)"},
      {"Trilu<upper = 1>(x)", "y = Trilu(x)"},
      {R"(GridSample<align_corners = 0, mode = "bilinear", padding_mode = "zeros">(image, grid))",
       "y = GridSample(image, grid)"},
      {R"(FusedConv<activation = "LeakyRelu", activation_params = [0.5], auto_pad = "NOTSET", group = 1>(image, filter))",
       "c = Conv(image, filter) y = LeakyRelu<alpha = 0.5>(c)"},
      {R"(FusedGemm<activation = "Selu", activation_alpha = 1.5, activation_gamma = 2.0, alpha = 1.0, beta = 1.0,
                    transA = 0, transB = 0>(rows, w, b))",
       "m = Gemm(rows, w, b) y = Selu<alpha = 1.5, gamma = 2.0>(m)"},
      {"FusedMatMul<alpha = 0.03125, transA = 0, transB = 1, transBatchA = 0, transBatchB = 0>(x, w)",
       "wt = Transpose(w) m = MatMul(x, wt) y = Mul(m, s)"},
      {"TransposeMatMul<alpha = 1.0, transA = 0, transB = 1>(x, w)", "wt = Transpose(w) y = MatMul(x, wt)"},
      {"SkipLayerNormalization<epsilon = 0.001>(x, other, g, b, g)",
       "a = Sum(x, other, g) y = LayerNormalization<epsilon = 0.001>(a, g, b)"},
      {"SkipSimplifiedLayerNormalization<epsilon = 0.001>(x, other, g)",
       "a = Add(x, other) y = RMSNormalization<epsilon = 0.001>(a, g)"},
      {"EmbedLayerNormalization<epsilon = 0.001, mask_index_type = 0>(ids, _, w, w, _, g, b)",
       "e = Gather(w, ids) p = Gather(w, positions) a = Add(e, p) y = LayerNormalization<epsilon = 0.001>(a, g, b)"},
      {"RotaryEmbedding<interleaved = 0, is_packed_batching = 0, num_heads = 0, rotary_embedding_dim = 0, scale = 1.0>"
       "(x, first, angles, angles)",
       "y = RotaryEmbedding<num_heads = 2>(x, angles, angles, positions)"},
      {"Attention<unidirectional = 0, " + attention_defaults + ">(x, w3, b3)", project + attend + ">(a, k, v)"},
      {"Attention<unidirectional = 1, num_heads = 2>(x, w3, b3, _, past)",
       project + "k0 = Gather(past, first) v0 = Gather(past, second) pk = Squeeze(k0, first) pv = Squeeze(v0, first) " +
           attend + ", is_causal = 1>(a, k, v, _, pk, pv)"},
      {"MultiHeadAttention<mask_filter_value = -10000.0, num_heads = 2, scale = 0.0, unidirectional = 1>(x, other, x)",
       attend + ", is_causal = 1>(x, other, x)"},
      {"GroupQueryAttention<do_rotary = 1, kv_num_heads = 2, local_window_size = -1, num_heads = 2, qk_output = 0, "
       "rotary_interleaved = 0, scale = 0.0, smooth_softmax = -1, softcap = 0.0>"
       "(x, other, x, _, _, two, three, angles, angles)",
       "a = RotaryEmbedding<num_heads = 2>(x, angles, angles, positions) "
       "k = RotaryEmbedding<num_heads = 2>(other, angles, angles, positions) " +
           attend + ", is_causal = 1>(a, k, x)"},
      {"GroupQueryAttention<kv_num_heads = 2, num_heads = 2, softcap = 0.5>(x, other, x, cache, cache, four, five)",
       attend + ", is_causal = 1, softcap = 0.5>(x, other, x, _, cache, cache)"},
      // The prompt overwrites the start of a fixed cache.
      {"GroupQueryAttention<kv_num_heads = 2, num_heads = 2>(x, other, x, roomy, roomy, two, three)",
       attend + ", is_causal = 1>(x, other, x)"},
  };
}

std::vector<Equivalence> quantized_cases() {
  const std::string second = "r2 = DequantizeLinear(q2, s, z) ";
  const std::string weights = "rw = DequantizeLinear(qw, s, z) ";
  const std::string unit_product = "i = MatMulInteger(qrows, qw, z, z) f = Cast<to = 1>(i) m = Mul(f, columns) ";
  return {
      {"QuantizeLinear(x, t, z)", "y = QuantizeLinear(x, t, z)"},
      {"DequantizeLinear(q, s, z)", "y = DequantizeLinear(q, s, z)"},
      {"QLinearAdd(q, s, z, q2, s, z, t, z)", between_quantizers("q", second + "u = Add(r, r2)")},
      {"QLinearMul(q, s, z, q2, s, z, t, z)", between_quantizers("q", second + "u = Mul(r, r2)")},
      {"QLinearWhere(flags, q, s, z, q2, s, z, t, z)", between_quantizers("q", second + "u = Where(flags, r, r2)")},
      {"QLinearConcat<axis = 1>(t, z, q, s, z, q2, s, z)",
       between_quantizers("q", second + "u = Concat<axis = 1>(r, r2)")},
      {"QLinearSigmoid(q, s, z, t, z)", between_quantizers("q", "u = Sigmoid(r)")},
      {"QLinearLeakyRelu<alpha = 0.01>(q, s, z, t, z)", between_quantizers("q", "u = LeakyRelu(r)")},
      {"QLinearSoftmax<axis = -1, opset = 13>(q, s, z, fine, z0)",
       "r = DequantizeLinear(q, s, z) u = Softmax(r) y = QuantizeLinear(u, fine, z0)"},
      {"QLinearReduceMean<axes = [2, 3], keepdims = 1>(qimage, s, z, t, z)",
       between_quantizers("qimage", "u = ReduceMean(r, spatial)")},
      {"QLinearGlobalAveragePool<channels_last = 0>(qimage, s, z, t, z)",
       between_quantizers("qimage", "u = GlobalAveragePool(r)")},
      {R"(QLinearAveragePool<auto_pad = "NOTSET", ceil_mode = 0, channels_last = 0, count_include_pad = 0,
                             kernel_shape = [2, 2]>(qimage, s, z, t, z))",
       between_quantizers("qimage", "u = AveragePool<kernel_shape = [2, 2]>(r)")},
      {R"(NhwcMaxPool<auto_pad = "NOTSET", ceil_mode = 0, kernel_shape = [2, 2]>(qimage))",
       "a = Transpose<perm = [0, 3, 1, 2]>(qimage) p = MaxPool<kernel_shape = [2, 2]>(a) "
       "y = Transpose<perm = [0, 2, 3, 1]>(p)"},
      {R"(QLinearConv<auto_pad = "NOTSET", channels_last = 0, group = 1>(qimage, s, z, qfilter, s, z, t, z))",
       between_quantizers("qimage", "rw = DequantizeLinear(qfilter, s, z) u = Conv(r, rw)")},
      {"QGemm<alpha = 1.0, transA = 0, transB = 0>(qrows, s, z, qw, s, z, _, t, z)",
       between_quantizers("qrows", weights + "u = Gemm(r, rw)")},
      {"DynamicQuantizeMatMul(x, qw, s, z, b)",
       "d, ds, dz = DynamicQuantizeLinear(x) r = DequantizeLinear(d, ds, dz) " + weights +
           "m = MatMul(r, rw) y = Add(m, b)"},
      {"MatMulIntegerToFloat(qrows, qw, gain, columns, z, z)", unit_product + "y = Mul(m, gain)"},
      {"MatMulIntegerToFloat(qrows, qw, columns, gain, z, z)", unit_product + "y = Mul(m, gain)"},
      {"MatMulIntegerToFloat(qrows, qw, columns, columns, z, z)", unit_product + "y = Mul(m, columns)"},
      {"MatMulNBits<K = 16, N = 1, accuracy_level = 0, bits = 4, block_size = 16, weight_prepacked = 0>(wide, nibbles, "
       "s1)",
       "m = MatMul(wide, unpacked) y = Mul(m, s)"},
      {"GatherBlockQuantized<bits = 4, block_size = 16, gather_axis = 0, quantize_axis = 2>(nibbles, first, s111)",
       "a = Transpose(unpacked) u = Unsqueeze(a, first) y = Mul(u, s111)"},
      {"QAttention<do_rotary = 0, mask_filter_value = -10000.0, num_heads = 2, past_present_share_buffer = 0, scale = "
       "0.0, "
       "unidirectional = 0>(q, qw3, b3, s, s, _, z, z)",
       "r = DequantizeLinear(q, s, z) rw = DequantizeLinear(qw3, s, z) m = MatMul(r, rw) p = Add(m, b3) "
       "a, k, v = Split<axis = 2, num_outputs = 3>(p) y = Attention<q_num_heads = 2, kv_num_heads = 2>(a, k, v)"},
      // One step, from a state of zeros, so only the input is quantized.
      {R"(DynamicQuantizeLSTM<direction = "forward", hidden_size = 2, input_forget = 0>
          (x, lstm_w, lstm_r, _, _, _, _, _, s1, z1, s1, z1))",
       "d, ds, dz = DynamicQuantizeLinear(x) r = DequantizeLinear(d, ds, dz) "
       "w0 = DequantizeLinear(lstm_w, s, z) w1 = Transpose<perm = [0, 2, 1]>(w0) "
       "r0 = DequantizeLinear(lstm_r, s, z) r1 = Transpose<perm = [0, 2, 1]>(r0) y = LSTM<hidden_size = 2>(r, w1, r1)"},
  };
}

TextModel model_naming_tensors(std::string nodes) {
  std::string spaced = nodes;
  std::ranges::replace_if(spaced, [](char c) { return c == '(' || c == ')' || c == ','; }, ' ');
  TextModel model{23, std::move(nodes)};
  std::istringstream words(spaced);
  for (std::string word; words >> word;) {
    if (microsoft_inputs.contains(word)) model.inputs[word] = microsoft_inputs.at(word);
    if (microsoft_weights.contains(word)) model.weights[word] = microsoft_weights.at(word);
  }
  return model;
}

TEST_CASE("every com.microsoft operator computes what the standard operators do") {
  std::vector<std::string> tested;
  for (const std::vector<Equivalence>& cases : {float_cases(), quantized_cases()}) {
    for (const auto& [fused, standard] : cases) {
      const std::string node = "y = com.microsoft." + fused;
      INFO(node);
      const Tensor want = run(model_naming_tensors(standard)).at(0);
      const Tensor got = run(model_naming_tensors(node)).at(0);
      CHECK(got.type() == want.type());
      check_close(got, want.shape(), want.to_doubles());
      tested.push_back(fused.substr(0, fused.find_first_of("<(")));
    }
  }
  for (const onnx::Operator* op : onnx::all_operators()) {
    if (op->domain != onnx::microsoft || !op->import) continue;
    CHECK_MESSAGE(std::ranges::count(tested, op->name) > 0, std::string(op->name) << " has no case");
  }
}

TEST_CASE("a causal MultiHeadAttention needs as many new keys as queries") {
  const TextModel model{17,
                        "y = com.microsoft.MultiHeadAttention<num_heads = 1, unidirectional = 1>(a, k, k)",
                        {{"a", noise({1, 1, 2}, 1)}, {"k", noise({1, 3, 2}, 2)}}};
  check_mentions(error_of(model), {"unidirectional", "3 new keys for 1 queries"});
}

}  // namespace
}  // namespace jink::test
