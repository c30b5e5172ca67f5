// The parts of scaled dot-product attention, on tensors of [batch, heads, sequence, head size].
#pragma once

#include "loaders/onnx/call.hpp"

namespace jink::onnx {

// From and to [batch, sequence, heads * head size].
Operand split_heads(const Operand& x, std::int64_t heads);
Operand merge_heads(const Operand& x);

// Turns pairs of the first elements of each head. The cosines and sines are [batch, sequence, pairs].
Operand rotate_heads(const Operand& x, const Operand& cosines, const Operand& sines, bool interleaved);

// [batch, query heads, queries, keys]. Consecutive query heads share a key head. The usual scale is 1 / sqrt(head
// size).
Operand attention_scores(const Operand& queries, const Operand& keys, std::optional<float> scale);
Operand weigh_values(const Operand& weights, const Operand& values);

// The positions in the sequence of the queries, as [queries, 1], and of the keys. Both are i64, and count from 0.
Operand query_positions(const Operand& scores);
Operand key_positions(const Operand& scores);

}  // namespace jink::onnx
