// A product with constant weights, taken apart for the passes that give it whole-number weights.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/cook/optimize/product.hpp"

namespace jink::optimize {

// Past this many terms, a sum of bytes' products might not fit i32.
inline constexpr std::int64_t most_integer_terms = 1 << 16;

// The product's weights, or numbers that stand in their place, as [O, C, window...]: a matrix is [O, C].
Tensor by_output(const Product& product, const Tensor& weights);

// For a product in one group, with constant weights that all its positions share, and a constant bias if any.
bool is_plain_layer(const Rewriter& graph, const Product& product);

// weights = values * scale, with a scale for each output.
struct RoundedWeights {
  Tensor values;
  Tensor scale;
};

// These take finite f32 weights [O, C, window...].
//
// No sum of i16 weights can pass i32, for any inputs within `short_input_levels`: each output's step is large enough
// for the total of its weights' sizes. Inputs and weights get about the same number of bits, 13 for 512 terms.
std::int32_t short_input_levels(std::int64_t terms);
RoundedWeights round_to_shorts(const Tensor& weights);

// If `paired`, neighbouring channels also stay within linalg::paired_weight_limit, which costs about half a bit.
RoundedWeights round_to_bytes(const Tensor& weights, bool paired);

// weights = (values - zeros) * scales, for u8 values [O, blocks, size] from 0 to 15, and the others [O, blocks].
struct Blocks {
  Tensor values;
  Tensor scales;
  Tensor zeros;
};

// For a matrix [O, C]. A last block that is not whole is filled with zeros.
Blocks round_to_blocks(const Tensor& weights);

// The product with other weights, which are constants by output. Its bias, residual and activation stay.
Value add_scaled_product(Rewriter& graph, const Product& product, ScaledProduct::Span span, Value weights, Value scale);

struct BlockValues {
  Value values, scales, zeros;
};
BlockValues add_constants(Rewriter& graph, const Blocks& blocks);
Value add_block_product(Rewriter& graph, const Product& product, const BlockValues& weights, bool rounds_inputs);

// The first `width` numbers of the lines at `indices`, in f32. The table is stored with two values in each byte.
Value look_up_blocks(Rewriter& graph, const BlockValues& table, Value indices, std::int64_t width);

}  // namespace jink::optimize
