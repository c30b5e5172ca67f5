// What a node can be. Axes are never negative, and wherever inputs broadcast they already have the output's rank.
// Shapes are logical: where the elements lie in memory is the scheduler's choice. A value that a node touches is empty
// only where a length makes it so, and a node that reads one then writes nothing.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/cook/graph/tensor.hpp"
#include "kernels/random.hpp"
#include "linalg/cell.hpp"
#include "linalg/function.hpp"

namespace jink::graph {

using kernels::Distribution;
using linalg::Activation;
using linalg::Function;
using linalg::Reduction;

// Views of one input. They cost nothing unless a consumer needs another layout.

struct Reshape {
  Shape shape;
  bool operator==(const Reshape&) const = default;
};

struct Transpose {
  Ints order;  // Output axis i is input axis order[i].
  bool operator==(const Transpose&) const = default;
};

struct Slice {
  Extents starts;  // Per axis.
  Ints steps;      // May be negative.
  Shape shape;
  bool operator==(const Slice&) const = default;
};

struct Broadcast {
  Shape shape;
  bool operator==(const Broadcast&) const = default;
};

// Joins. Where it can, a producer writes straight into the joined tensor.

struct Concat {
  int axis;
  bool operator==(const Concat&) const = default;
};

struct Pad {
  Extents before, after;  // Per axis, never negative.
  double value = 0;       // Saturated to the type.
  bool operator==(const Pad&) const = default;
};

// Element-wise operations, whose inputs broadcast.

// The inputs have one type, which is the output's, except that a comparison gives bool and `select` takes one first.
struct Elementwise {
  Function function;
  bool operator==(const Elementwise&) const = default;
};

// To bool: x != 0. Float to integer: truncates and saturates, and NaN gives 0. Integer to integer: wraps.
struct Cast {
  Type type;
  bool operator==(const Cast&) const = default;
};

// The same bits, as another type of the same size.
struct Reinterpret {
  Type type;
  bool operator==(const Reinterpret&) const = default;
};

// (x, scale, zero) -> saturate(round(x / scale) + zero), in zero's type.
struct Quantize {
  // The scale and the zero are what linalg::Rounding::bytes finds from the min and the max that they are computed from.
  bool is_dynamic = false;
  bool operator==(const Quantize&) const = default;
};

// (q, scale, zero) -> (q - zero) * scale, in f32.
struct Dequantize {
  bool allows_byte_inputs = false;  // The source lets a product with these blocks of weights round its inputs to i8.
  bool operator==(const Dequantize&) const = default;
};

// Fused element-wise operations, computed in f32. Inputs of any type are cast to f32 as they are read, and each result
// is cast to its type as it is written. All results have the shape that the inputs broadcast to.
struct Expression {
  struct Term {
    Function function;
    std::array<int, 3> arguments;  // The node's inputs are numbered first, then the terms. Unused ones are 0.
    bool operator==(const Term&) const = default;
  };
  struct Result {
    int term;  // An index into `terms`. No two results share one.
    Type type;
    bool operator==(const Result&) const = default;
  };
  // Besides these, results and inputs other than single-element constants together fit `kernels::max_operands`.
  static constexpr int max_terms = 48;
  static constexpr int max_inputs = 48;

  std::vector<Term> terms;
  std::vector<Result> results;
  bool of_integers = false;  // Computes in i64 instead. Every input then counts as an operand.
  bool operator==(const Expression&) const = default;
};

// Products, in f32. After x and the weights come the inputs that the epilogue names, in the order of its fields:
// y = activation(scale * (x . weights) + bias + residual).

struct Epilogue {
  bool scale = false;     // A constant with one element per output channel. Goes with i8 weights, and only with them.
  bool bias = false;      // Rank 1, one element per output channel.
  bool residual = false;  // Broadcasts to the output, in all but the channel axis.
  Activation activation;
  bool operator==(const Epilogue&) const = default;
};

// [..., M, K] x [..., K, N] -> [..., M, N], of equal rank, where the leading axes broadcast. Constant weights may also
// be f16 or i8: they stay so in the cooked file and widen inside the tile.
struct MatMul {
  bool transposed = false;  // The weights are [..., N, K].
  Epilogue epilogue;
  bool operator==(const MatMul&) const = default;
};

// [N, C, spatial...] * [O, C / groups, window...] -> [N, O, spatial...], with no padding. Weights as in MatMul.
struct Conv {
  Ints strides, dilations;  // Per spatial axis.
  std::int64_t groups = 1;
  Epilogue epilogue;
  // 2 or 4 to use Winograd's method, on patches of that many outputs a side. That takes a 3x3 window of constant f32
  // weights, no strides, dilations or groups, and whole panels of channels in and out.
  int winograd = 0;
  // Whether a weight of -0 is a gap that the cook has added. An infinity or a NaN in its place then has no effect,
  // where a real weight of 0 would give NaN. It takes constant f32 weights.
  bool has_gaps = false;
  bool operator==(const Conv&) const = default;
};

// (u8 x, then constants: i8 weights [O, C, window...], and i32 offset, f32 scale and f32 bias [O]) ->
// y = clamp((x . weights + offset) * scale + bias, low, high), where the sum is exact. As u8 or i8 it is round(y) +
// zero, which the bounds keep in range. It is a Conv in one group, or with no strides [..., C] x [O, C] -> [..., O].
struct IntegerProduct {
  Ints strides, dilations;
  Type type = Type::f32;
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
  std::int32_t zero = 0;
  bool operator==(const IntegerProduct&) const = default;
};

// (f32 x, then constants: i8 or i16 weights [O, C, window...], and f32 scale and bias [O], then the residual if any) ->
// y = activation((x . weights) * scale + bias + residual), with the geometry of an IntegerProduct. The run first rounds
// x to a grid that just spans it, so that the sum is exact: to u8 for i8 weights, and otherwise to i16.
struct ScaledProduct {
  enum class Span : std::uint8_t {
    position,  // A grid for each output position's inputs.
    image,     // One for each index along axis 0.
    tensor,    // One for all of x, exactly as a source's dynamic quantization has it.
  };
  Ints strides, dilations;
  Span span = Span::position;
  std::int32_t levels = 0;  // The largest size of x as i16. 0 for u8.
  bool residual = false;
  Activation activation;
  bool operator==(const ScaledProduct&) const = default;
};

// (f32 x [..., blocks * size], then constants: u8 weights [O, blocks, size] from 0 to 15, f32 scales and u8 zeros [O,
// blocks], and f32 bias [O], then the residual if any) ->
// y [..., O] = activation(x . ((weights - zeros) * scales) + bias + residual). The size is a multiple of 8, up to 256.
struct BlockProduct {
  bool rounds_inputs = false;  // The run first rounds each block of x to i8, on a grid of its own.
  bool residual = false;
  Activation activation;
  bool operator==(const BlockProduct&) const = default;
};

// Operations along axes.

// Reduces a sliding window, with no padding. The fields have an entry for every axis of the input.
struct Pool {
  Reduction reduction;
  Ints window, strides, dilations;
  bool operator==(const Pool&) const = default;
};

struct Reduce {
  Reduction reduction;
  Ints axes;                // Ascending. They stay in the output, with extent 1.
  bool within_row = false;  // Even where it covers the batch, each row is reduced by itself.
  bool operator==(const Reduce&) const = default;
};

struct Softmax {  // f32
  int axis;
  bool log = false;
  bool operator==(const Softmax&) const = default;
};

// f32: (x - mean) / sqrt(variance + epsilon) over the axes, where the mean counts as 0 unless `centered`.
struct Normalize {
  Ints axes;
  float epsilon;
  bool centered = true;
  bool operator==(const Normalize&) const = default;
};

// The running sum or product, with each element included in its own result.
struct Accumulate {
  Reduction reduction;
  int axis;
  bool operator==(const Accumulate&) const = default;
};

// f32 interpolation: along the axis, y[i] is the sum over t of weights[i * taps + t] * x[indices[i * taps + t]].
struct Resample {
  static constexpr int max_taps = 256;

  int axis;
  int taps;
  Ints indices;
  std::vector<float> weights;
  bool operator==(const Resample&) const = default;
};

// x -> (values, i64 indices), best first. Ties go to the lower index, and NaN counts as the largest number.
struct TopK {
  int axis;
  Extent k;
  bool largest = true;
  bool operator==(const TopK&) const = default;
};

// Indexing, by i32 or i64. A negative index counts from the end. Out of range, a gather takes the nearest element and
// a scatter writes nothing, so indices that a user controls pass through ValidIndices first.

// (indices, and perhaps a bool scalar) -> indices. Fails the run if one is outside [-extent, extent), unless the bool
// is false.
struct ValidIndices {
  Extent extent;
  std::string source;       // For the error: "input 'ids'".
  bool from_front = false;  // Adds the extent to the negative ones.
  bool operator==(const ValidIndices&) const = default;
};

// (data, indices), where the shape of the indices takes the place of the axis.
struct Gather {
  int axis;
  bool operator==(const Gather&) const = default;
};

// (data, indices) of equal rank: y[i, j, k] = data[i, indices[i, j, k], k] for axis 1.
struct GatherElements {
  int axis;
  bool operator==(const GatherElements&) const = default;
};

// (data, indices, updates): the inverse of GatherElements, applied to a copy of the data in row-major order.
struct Scatter {
  int axis;
  Function combine = Function::copy;  // Or add, multiply, min or max.
  bool operator==(const Scatter&) const = default;
};

// f32 noise, with no inputs. Never folded or merged.
struct Random {
  Distribution distribution;
  Shape shape;
  std::uint32_t ordinal;  // Which of the source's draws this is.
  bool operator==(const Random&) const = default;
};

// (f32 logits [N], and perhaps a mask [N]) -> (the i64 scalar index that it draws, and perhaps that of the most
// likely). kernels/sample.hpp has the formula. Made only by lowering.
struct Sample {
  std::uint32_t ordinal;  // As in Random.
  bool normalizes = false;
  bool gives_likeliest = false;
  float penalty = 0;
  bool operator==(const Sample&) const = default;
};

// Lengths and data. A node that defines a length comes before all whose extents mention it.

// Extents as i64 data, with no inputs.
struct Measure {
  Shape shape;
  Extents values;
  bool operator==(const Measure&) const = default;
};

// The i64 numbers from 0 to below the count, with no inputs.
struct Iota {
  Extent count;
  bool operator==(const Iota&) const = default;
};

// An i64 scalar -> itself. Defines the length as that number, and fails the run if it is outside the length's bounds.
struct NewLength {
  Length length;
  bool counts_cache = false;  // To pass its bound means that a cache is full.
  bool operator==(const NewLength&) const = default;
};

// Bool flags -> (i64 [as many as the flags] that begin with the flat positions of the true ones, their i64 count).
struct TruePositions {
  bool operator==(const TruePositions&) const = default;
};

// Non-maximum suppression, as in ONNX. (boxes [B, N, 4], scores [B, C, N], and the scalars i64 most for a class, f32
// IoU threshold, f32 score threshold) -> (i64 [most, 3] that begin with the chosen (batch, class, box), their i64
// count).
struct Suppress {
  Extent most;
  bool centered;  // A box is its centre and size, and not two corners.
  bool operator==(const Suppress&) const = default;
};

// (bool scalar, a value for each shape if it is true, and the same if it is false) -> the chosen values. What only one
// side needs runs only when that side is taken. A side's shape is the result's whenever it is taken, or broadcasts to
// it.
struct Choose {
  std::vector<Shape> shapes;
  bool operator==(const Choose&) const = default;
};

// Kept state that is too large to move: a decoder's cache, or the ring of a stream's history. It is a tensor of its
// own, which is all zeros at the start and has `capacity` places along the axis.
//
// x -> the places [first, first + kept) and then x, which is written right behind them.
struct Append {
  int axis;
  Extent first, kept;
  std::int64_t capacity;

  // For a ring. What is written past this place is also written that many places earlier, where `first` starts again.
  std::int64_t period = 0;
  bool operator==(const Append&) const = default;
};

// How a loop ends early. Its first carried value is a bool scalar, and a pass begins only while that is true.
struct LoopExit {
  Length passes;       // The loop defines it. The stacked outputs have this extent.
  bool must_be_taken;  // The count is only a bound, and to go on past it fails the run.
  bool operator==(const LoopExit&) const = default;
};

// A loop is the nodes between a RepeatBegin and its RepeatEnd. They may read any earlier value, and later nodes see
// only the RepeatEnd's outputs.

// (initial values of the carried..., scanned [count, ...]...) -> (carried..., this iteration's slices [...]...)
struct RepeatBegin {
  Extent count;
  int carried;
  std::optional<LoopExit> exit;
  bool operator==(const RepeatBegin&) const = default;
};

// (next values of the carried..., emitted [...]...) -> (last values of the carried..., stacked [count, ...]...)
struct RepeatEnd {
  Extent count;
  int carried;
  std::optional<LoopExit> exit;
  bool operator==(const RepeatEnd&) const = default;
};

// Small models that run as one step.

// (f32 or f64 x [M, features], then the constant nodes and leaves of kernels/trees.hpp) -> [M, targets]. Made by
// compose/forest.hpp.
struct Trees {
  std::int64_t trees, depth, targets;
  Reduction reduction;
  bool operator==(const Trees&) const = default;
};

// (inputs [T, B, N], the initial state [B, S], then the constant weights of kernels/recurrent.hpp) -> the state after
// each step, [T, B, S]. Made only by lowering.
struct Recurrent {
  linalg::Cell cell;
  Ints gate_columns;
  bool operator==(const Recurrent&) const = default;
};

using Op = std::variant<Reshape, Transpose, Slice, Broadcast, Concat, Pad, Elementwise, Cast, Quantize, Dequantize,
                        Expression, MatMul, Conv, Pool, Reduce, Softmax, Normalize, Accumulate, Resample, TopK, Gather,
                        GatherElements, Scatter, Random, RepeatBegin, RepeatEnd, ValidIndices, Measure, Iota, NewLength,
                        TruePositions, Suppress, Choose, Append, IntegerProduct, ScaledProduct, BlockProduct, Trees,
                        Recurrent, Reinterpret, Sample>;

}  // namespace jink::graph
