// The fused layers that ONNX Runtime's optimizer leaves in a transformer.
#include <limits>

#include "loaders/onnx/operators/attention.hpp"
#include "loaders/onnx/operators/normalization.hpp"
#include "loaders/onnx/operators/quantization.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

Operand layer_norm(Call& call, const Operand& x, std::size_t scale, std::optional<Operand> shift, bool centered) {
  return biased(normalize_from(x, -1, call.number("epsilon", 1e-12F), centered) * call.input(scale), shift);
}

// Outputs 1 and 2 are statistics for training.
template <bool centered>
Results skip_layer_normalization(Call& call) {
  if (call.wants(1) || call.wants(2)) unsupported("its mean and variance outputs are not supported");
  const Operand sum = biased(call.input(0), call.optional_input(centered ? 4 : 3)) + call.input(1);
  return {layer_norm(call, sum, 2, centered ? call.optional_input(3) : std::nullopt, centered), sum, sum, sum};
}

Results embed_layer_normalization(Call& call) {
  call.ignore("mask_index_type");  // It says only whether output 1 is used.
  const Operand tokens = with_rank(call.input(0), 2, "input_ids");
  const std::optional<Operand> positions = call.optional_input(8);
  Operand sum = call.checked_gather(call.input(2), tokens, 0);
  sum = sum +
        (positions ? call.checked_gather(call.input(3), *positions, 0) : call.input(3).slice(0, 0, tokens.extent(1)));
  const std::optional<Operand> segments = call.optional_input(1);
  if (call.optional_input(4) && segments) sum = sum + call.checked_gather(call.input(4), *segments, 0);
  const std::optional<Operand> mask = call.optional_input(7);
  const Operand lengths = mask ? equal(*mask, 1).cast(Type::i32).reduce(Reduction::sum, {1}, false)
                               : tokens.scalar(0).broadcast({tokens.extent(0)});
  return {layer_norm(call, sum, 5, call.input(6), true), lengths, sum};
}

// A mask is [batch] of lengths, or [batch, keys] or [batch, queries, keys] of flags.
Operand allowed_keys(const Operand& mask, const Operand& scores) {
  if (mask.rank() == 2 || mask.rank() == 3) return less(0, mask).unsqueeze(mask.rank() == 2 ? Ints{1, 2} : Ints{1});
  if (mask.shape() != Shape{scores.extent(0)}) {
    unsupported("a mask of shape {} is not supported", graph::to_string(mask.shape()));
  }
  const Operand ends = mask.along(0, 4);
  return less(iota(mask.builder(), scores.extent(3), mask.type()), ends);
}

// `heads` holds the queries, keys and values.
Operand attend(Call& call, const Operands& heads, const std::optional<Operand>& mask,
               const std::optional<Operand>& bias) {
  const float filter = call.number("mask_filter_value", -10000);
  const float scale = call.number("scale", 0);  // In this domain, 0 asks for the usual one.
  Operand scores = biased(attention_scores(heads[0], heads[1], scale != 0 ? std::optional(scale) : std::nullopt), bias);
  if (mask) scores = scores + select(allowed_keys(*mask, scores), scores.scalar(0), filter);
  if (call.flag("unidirectional")) {
    const Operand queries = query_positions(scores) + (scores.extent(3) - scores.extent(2));
    const Operand visible = less_equal(key_positions(scores), queries);
    scores = select(visible, scores, std::numeric_limits<float>::lowest());
  }
  return merge_heads(weigh_values(scores.softmax(3), heads[2]));
}

// Splits [batch, sequence, queries + keys + values].
Operands split_projection(Call& call, const Operand& projection) {
  if (call.flag("do_rotary")) unsupported("do_rotary is not supported");
  if (call.flag("past_present_share_buffer")) unsupported("past_present_share_buffer is not supported");
  call.ignore("rotary_embedding_dim");  // Only do_rotary reads it.
  const Ints sizes = call.integers("qkv_hidden_sizes", Ints(3, projection.extent(-1) / 3));
  if (sizes.size() != 3) invalid("qkv_hidden_sizes must have 3 entries");
  Operands heads;
  for (std::int64_t start = 0; const std::int64_t size : sizes) {
    heads.push_back(split_heads(projection.slice(-1, start, size), call.integer("num_heads")));
    start += size;
  }
  return heads;
}

// The past and the present, which is output 1, are the keys stacked on the values.
Results attend_after_past(Call& call, Operands heads, const std::optional<Operand>& past,
                          const std::optional<Operand>& mask, const std::optional<Operand>& bias) {
  if (past) heads = {heads[0], concat({past->at(0, 0), heads[1]}, 2), concat({past->at(0, 1), heads[2]}, 2)};
  const Operand y = attend(call, heads, mask, bias);
  if (!call.wants(1)) return y;
  return {y, stack({heads[1], heads[2]}, 0)};
}

Results fused_attention(Call& call) {
  const Operand projection = biased(matmul(call.input(0), call.input(1)), call.optional_input(2));
  return attend_after_past(call, split_projection(call, projection), call.optional_input(4), call.optional_input(3),
                           call.optional_input(5));
}

Results quantized_attention(Call& call) {
  const Operand x = with_parameters(call.input(0), call.input(3), call.optional_input(6)).dequantized();
  const Operand weights = with_parameters(call.input(1), call.input(4), call.optional_input(7)).dequantized();
  return attend_after_past(call, split_projection(call, matmul(x, weights) + call.input(2)), call.optional_input(8),
                           call.optional_input(5), std::nullopt);
}

// The bias holds that of the queries, the keys and the values in turn. Inputs of rank 4 are already split into heads.
Results multi_head_attention(Call& call) {
  const std::optional<Operand> bias = call.optional_input(3);
  Operands heads;
  std::int64_t start = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    Operand x = call.input(i);
    if (x.rank() != 4) {
      if (bias) x = x + bias->slice(0, start, x.extent(-1));
      x = split_heads(x, call.integer("num_heads"));
    }
    start += x.extent(1) * x.extent(3);
    // Implementations disagree on which key such a query would be level with.
    if (i == 1 && call.flag("unidirectional")) {
      const Extent keys = x.extent(2), queries = heads[0].extent(2);
      if (never_equal(keys, queries))
        unsupported("it is unidirectional, but has {} new keys for {} queries", keys, queries);
      call.builder().require_equal(keys, queries, "unidirectional attention needs a new key for each query");
    }
    const std::optional<Operand> past = i == 0 ? std::nullopt : call.optional_input(5 + i);
    heads.push_back(past ? concat({*past, x}, 2) : x);
  }
  return {attend(call, heads, call.optional_input(4), call.optional_input(5)), heads[1], heads[2]};
}

constexpr std::string_view plain_attention = "Without `do_rotary` or a shared buffer.";

constexpr Operator bert_table[] = {
    {"Attention", 1, fused_attention, plain_attention, microsoft},
    {"EmbedLayerNormalization", 1, embed_layer_normalization, "", microsoft},
    {"MultiHeadAttention", 1, multi_head_attention,
     "With separate query, key and value. If unidirectional, with as many new keys as queries.", microsoft},
    {"QAttention", 1, quantized_attention, plain_attention, microsoft},
    {"SkipLayerNormalization", 1, skip_layer_normalization<true>, "", microsoft},
    {"SkipSimplifiedLayerNormalization", 1, skip_layer_normalization<false>, "", microsoft},
};

}  // namespace

Family bert_operators() { return bert_table; }

}  // namespace jink::onnx
