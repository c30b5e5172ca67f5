// The operands and parameters of each primitive, outputs first. `A...` stands for any number of axes, which have the
// same extents wherever the letter appears. A primitive that is not here has a header of its own name.
#pragma once

#include "kernels/convert.hpp"
#include "kernels/kernel.hpp"
#include "kernels/parameters.hpp"
#include "kernels/random.hpp"
#include "linalg/integer_isa.hpp"

namespace jink::kernels {

// y[A...], x[A...], of one type.
extern const Kernel copy_kernel;

// Any number of outputs of one type, all set to one value: the border that padding adds.
extern const Kernel border_kernel;

struct BorderParameters {
  static constexpr Primitive primitive = Primitive::border;
  std::uint64_t value_bits = 0;  // The element is in the low bytes.
  void fields(auto& words) { words(value_bits); }
};

// A register program over any number of outputs and inputs [A...], of any types, converted to and from the domain.
// Registers are numbered: the operands, the temporaries, then the constants.
extern const Kernel expression_kernel;

template <>
inline constexpr int value_count<Domain> = static_cast<int>(Domain::u64) + 1;

// registers[result] = function(registers[arguments[0]], ...). Arguments that the function does not take are ignored.
struct Instruction {
  linalg::Function function;
  std::uint8_t result;
  std::uint8_t arguments[3];
  void fields(auto& words) { words(function, result, arguments[0], arguments[1], arguments[2]); }
};

struct ExpressionParameters {
  static constexpr Primitive primitive = Primitive::expression;
  static constexpr int max_temporaries = 63;
  Domain domain = Domain::f32;
  std::uint8_t temporaries = 0;
  ParameterList<float, 51> constants;  // Only in the domain f32.
  ParameterList<Instruction, 128> instructions;

  void fields(auto& words) {
    words(domain, temporaries);
    words.counted(constants);
    words.rest(instructions);
  }
};

// y[G..., M..., N], x[G..., M..., K...], weights[G..., panels, K, 16], then those of scale[G..., 16 * panels],
// bias[G..., 16 * panels] and residual[G..., M..., N] that exist. With a window view as x it is a convolution.
// matmul_packing.hpp lays out the weights. For `Method::tiles` in f32 their K axis may have any stride from 0 up.
extern const Kernel matmul_kernel;

// How the elements of the weights stand for numbers.
enum class WeightEncoding : std::uint8_t {
  floats,        // f32 or f16, as they are.
  scaled_bytes,  // i8, times the scale operand's entry for their column.
};
template <>
inline constexpr int value_count<WeightEncoding> = static_cast<int>(WeightEncoding::scaled_bytes) + 1;

enum class Method : std::uint8_t {
  tiles,
  skipping_tiles,   // The weights are f32 and finite, so a single row may skip those of its zeros.
  dots,             // With f32 weights[G..., N, K / 16, 16]. Each contiguous run of K is padded to 16.
  tiles_with_gaps,  // The weights are f32, and one of -0 is a gap: it adds nothing even if its input is not finite.
};
template <>
inline constexpr int value_count<Method> = static_cast<int>(Method::tiles_with_gaps) + 1;

struct MatMulParameters {
  static constexpr Primitive primitive = Primitive::matmul;
  std::uint8_t group_axes = 0;  // How many G axes there are.
  bool shared_weights = true;   // Whether all rows have the same weights, scale and bias.
  WeightEncoding encoding = WeightEncoding::floats;
  bool has_bias = false;
  bool has_residual = false;
  Method method = Method::tiles;
  linalg::Activation activation;
  void fields(auto& words) { words(group_axes, shared_weights, encoding, has_bias, has_residual, method, activation); }
};

// y[M..., N] in f32, u8 or i8, u8 x[M..., S..., D], i8 weights[panels, S * words of D * 64], and the i32 offset, f32
// scale and f32 bias [16 * panels]. linalg/integer_isa.hpp has the formula, and integer_matmul_packing.hpp lays out the
// weights.
extern const Kernel integer_matmul_kernel;

struct IntegerMatMulParameters {
  static constexpr Primitive primitive = Primitive::integer_matmul;
  float low = 0;  // The result is clamped to [low, high].
  float high = 0;
  std::int32_t zero = 0;          // Added to a result that is stored as a byte.
  ParameterList<bool, 1> paired;  // Whether the factors are `paired_bytes`. Without it they are `bytes`.

  void fields(auto& words) {
    words(low, high, zero);
    words.rest(paired);
  }
};

// values[M..., K], i32 grids[M..., 2], x[M..., K]: each line of floats as whole numbers, and its linalg::Grid.
extern const Kernel quantize_kernel;

template <>
inline constexpr int value_count<linalg::Rounding> = linalg::rounding_count;

constexpr Type quantized_type(linalg::Rounding rounding) {
  if (rounding == linalg::Rounding::shorts) return Type::i16;
  return rounding == linalg::Rounding::signed_bytes ? Type::i8 : Type::u8;
}

struct QuantizeParameters {
  static constexpr Primitive primitive = Primitive::quantize;
  linalg::Rounding rounding = linalg::Rounding::bytes;
  std::int32_t levels = 0;  // The largest size of a signed result.
  void fields(auto& words) { words(rounding, levels); }
};

// A product of what `quantize` made. The outputs are y[M..., N], and perhaps values[M..., N] and grids[M..., 2], which
// are y quantized in turn. The inputs are x[M..., S..., D], grids[M..., 2], weights as for `integer_matmul`, the scale
// and bias [16 * panels], then for bytes the i32 offsets[16 * panels], and residual[M..., N] if it exists.
extern const Kernel scaled_matmul_kernel;

template <>
inline constexpr int value_count<linalg::Factors> = linalg::factors_count;

struct ScaledMatMulParameters {
  static constexpr Primitive primitive = Primitive::scaled_matmul;
  linalg::Factors factors = linalg::Factors::bytes;
  bool has_residual = false;
  linalg::Activation activation;
  QuantizeParameters next;  // For the two further outputs.
  void fields(auto& words) { words(factors, has_residual, activation, next); }
};

// A product with blocks of 4-bit weights: y[M..., N], x[M..., K], i8 weights[panels, bytes], i8 zeros[panels, blocks,
// 16], bias[16 * panels], then those of grids[M..., 2 * blocks] and residual[M..., N] that exist. With grids, x is what
// `quantize` made of each block as signed bytes, and otherwise it is f32.
extern const Kernel block_matmul_kernel;

struct BlockMatMulParameters {
  static constexpr Primitive primitive = Primitive::block_matmul;
  bool has_grids = false;
  bool has_residual = false;
  linalg::Activation activation;
  void fields(auto& words) { words(has_grids, has_residual, activation); }
};

// y[M..., C], x[M..., T..., C], weights[panels, T, 16], and bias[16 * panels] if it exists.
extern const Kernel depthwise_kernel;

struct DepthwiseParameters {
  static constexpr Primitive primitive = Primitive::depthwise;
  linalg::Activation activation;
  void fields(auto& words) { words(activation); }
};

// y[A...], x[A..., R...], of one type. With a window view as x it is pooling.
extern const Kernel reduce_kernel;

struct ReduceParameters {
  static constexpr Primitive primitive = Primitive::reduce;
  linalg::Reduction reduction = linalg::Reduction::sum;
  void fields(auto& words) { words(reduction); }
};

// y[A..., N], x[A..., N].
extern const Kernel softmax_kernel;

struct SoftmaxParameters {
  static constexpr Primitive primitive = Primitive::softmax;
  bool log = false;
  void fields(auto& words) { words(log); }
};

// y[A..., N], x[A..., N].
extern const Kernel normalize_kernel;

struct NormalizeParameters {
  static constexpr Primitive primitive = Primitive::normalize;
  float epsilon = 0;
  bool centered = true;  // Otherwise the mean counts as 0.
  void fields(auto& words) { words(epsilon, centered); }
};

// y[A...], data[A..., N], indices[A...]: y[a] = data[a, indices[a]].
extern const Kernel gather_kernel;

// y[A..., N], updates[A...], indices[A...]: y[a, indices[a]] = combine(y[a, indices[a]], updates[a]).
extern const Kernel scatter_kernel;

struct ScatterParameters {
  static constexpr Primitive primitive = Primitive::scatter;
  linalg::Function combine = linalg::Function::copy;  // `copy` takes the update.
  void fields(auto& words) { words(combine); }
};

// values[A..., K], i64 indices[A..., K], x[A..., N].
extern const Kernel top_k_kernel;

struct TopKParameters {
  static constexpr Primitive primitive = Primitive::top_k;
  bool largest = true;
  void fields(auto& words) { words(largest); }
};

// y[A..., N], x[A..., N], of one type.
extern const Kernel accumulate_kernel;

struct AccumulateParameters {
  static constexpr Primitive primitive = Primitive::accumulate;
  linalg::Reduction reduction = linalg::Reduction::sum;
  void fields(auto& words) { words(reduction); }
};

// Dense f32 y[N].
extern const Kernel random_kernel;

template <>
inline constexpr int value_count<Distribution> = static_cast<int>(Distribution::gumbel) + 1;

struct RandomParameters {
  static constexpr Primitive primitive = Primitive::random;
  Distribution distribution = Distribution::uniform;
  std::uint32_t ordinal = 0;  // Differs from that of every other draw in the model.
  void fields(auto& words) { words(distribution, ordinal); }
};

// y[A...], x[A..., N], i32 indices[A..., T], weights[A..., T]:
// y[a] = sum over t of weights[a, t] * x[a, indices[a, t]].
extern const Kernel resample_kernel;

// points[16 or 36, N, patches, C], x[N, H + 2, W + 2, C], where C is a multiple of 16. The patches, of 2x2 or 4x4
// outputs, cover H x W line by line. winograd_packing.hpp takes the weights to the same points.
extern const Kernel winograd_input_kernel;

// y[N, H, W, C], points[16 or 36, N, patches, C], then those of bias[C] and residual[N, H, W, C] that exist. Last
// may come the convolution's own x[N, H + 2, W + 2, D] and weights[C / 16, 9 * D, 16], in the order line, column and
// channel. A patch that the method cannot do accurately is then convolved directly.
extern const Kernel winograd_output_kernel;

struct WinogradOutputParameters {
  static constexpr Primitive primitive = Primitive::winograd_output;
  bool has_bias = false;
  bool has_residual = false;
  linalg::Activation activation;
  void fields(auto& words) { words(has_bias, has_residual, activation); }
};

// Dense i64 y[N]: y[i] = i.
extern const Kernel range_kernel;

// Dense i64 positions[N] and i64 count[], from bool flags[A...] with N elements. The positions begin with the flat ones
// of the true flags, in ascending order, and the rest are 0.
extern const Kernel nonzero_kernel;

// Non-maximum suppression. Dense i64 triples[M, 3], i64 count[] and dense f32 scratch[suppress_scratch(N)], from
// boxes[B, N, 4], scores[B, C, N], and the scalars i64 most for a class, f32 IoU threshold and f32 score threshold. The
// triples begin with the chosen (batch, class, box), each class's best first, and the rest are 0.
extern const Kernel suppress_kernel;

struct SuppressParameters {
  static constexpr Primitive primitive = Primitive::suppress;
  bool centered = false;  // A box is its centre and size, and not two corners.
  void fields(auto& words) { words(centered); }
};

// A score and an index for each candidate, and five numbers for each chosen box, in blocks of 8.
constexpr std::int64_t suppress_scratch(std::int64_t boxes) { return 2 * boxes + 5 * (boxes + 8); }

}  // namespace jink::kernels
