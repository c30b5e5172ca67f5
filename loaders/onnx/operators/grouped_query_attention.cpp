// ONNX Runtime's fused attention for decoders: causal, with rotary positions and a cache of keys and values.
#include <limits>

#include "loaders/onnx/operators/attention.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

// The operator's inputs.
namespace grouped {
enum : std::uint8_t {
  query,
  key,
  value,
  past_key,
  past_value,
  last_position,  // For each row, the position of its last token.
  total_length,
  cosines,
  sines,
  position_ids,
  bias,
  sinks,
};
}  // namespace grouped

// Each is [batch, heads, new tokens, head size].
struct Heads {
  Operand queries, keys, values;
};

// Without a key, the query holds all three, one after the other.
Heads read_grouped_heads(Call& call) {
  const std::int64_t query_heads = checked_size(call.integer("num_heads"), "num_heads");
  const std::int64_t key_heads = checked_size(call.integer("kv_num_heads"), "kv_num_heads");
  if (const std::optional<Operand> keys = call.optional_input(grouped::key)) {
    return {.queries = split_heads(call.input(grouped::query), query_heads),
            .keys = split_heads(*keys, key_heads),
            .values = split_heads(call.input(grouped::value), key_heads)};
  }
  const Operand all = split_heads(call.input(grouped::query), query_heads + 2 * key_heads);
  return {.queries = all.slice(1, 0, query_heads),
          .keys = all.slice(1, query_heads, key_heads),
          .values = all.slice(1, query_heads + key_heads, key_heads)};
}

// A cache of a fixed size is written in place, unless the total length is known to be past its end.
bool is_fixed_cache(Call& call, const Operand& past) {
  const Tensor* total = call.input(grouped::total_length).find_constant();
  return past.extent(2).is_fixed() && past.extent(2) != 0 &&
         (!total || call.integer_input(grouped::total_length, "the total length") <= past.extent(2));
}

// The positions of the new tokens, as [batch, new tokens]. A first prompt may be padded at its end, and starts at 0.
Operand new_positions(Call& call, const Extent& tokens) {
  const Operand last = call.input(grouped::last_position).cast(Type::i64).along(0, 2);
  const Operand offsets = iota(call.builder(), tokens);
  return maximum(last + 1 - tokens, 0) + offsets;
}

// The positions at the end of a cache that grows, behind a check that fails the run if the given ones differ.
Operand checked_to_follow(Call& call, const Operand& positions, const Extent& past) {
  const Operand expected = iota(call.builder(), positions.extent(1)) + past;
  return expected + call.checked_indices(apply(Function::abs, positions - expected), 1);
}

// Exporters take the total length from the attention mask's shape, which ties that dimension to the others.
void require_total(Call& call, const Extent& total) {
  const std::optional<Extents> given = call.builder().find_extents(call.input(grouped::total_length));
  if (given && given->size() == 1 && !given->is_fixed())
    call.builder().require_equal(given->front(), total, "the total length counts the cache and the new tokens");
}

// A sink is a score with no value, which takes a share of each head's attention.
Operand softmax_with_sinks(Call& call, const Operand& scores) {
  std::optional<Operand> sinks = call.optional_input(grouped::sinks);
  if (call.integer("smooth_softmax", 0) == 1 && !sinks) sinks = scores.scalar(0);
  if (!sinks) return scores.softmax(3);
  const Operand column = sinks->along(1, 4).broadcast({scores.extent(0), scores.extent(1), scores.extent(2), 1});
  return concat({scores, column}, 3).softmax(3).slice(3, 0, scores.extent(3));
}

Operand attend_causally(Call& call, const Heads& heads, const Operand& positions) {
  const float scale = call.number("scale", 0);  // In this domain, 0 asks for the usual one.
  const float cap = call.number("softcap", 0);
  Operand scores = attention_scores(heads.queries, heads.keys, scale != 0 ? std::optional(scale) : std::nullopt);
  if (cap > 0) scores = apply(Function::tanh, scores / cap) * cap;
  scores = biased(scores, call.optional_input(grouped::bias));

  const Operand queries = positions.unsqueeze({1, 3}), keys = key_positions(scores);
  Operand visible = less_equal(keys, queries);
  if (const std::int64_t window = checked_size(call.integer("local_window_size", -1), "the window", -1); window >= 0) {
    visible = both(visible, less(queries - static_cast<double>(window), keys));
  }
  scores = select(visible, scores, -std::numeric_limits<double>::infinity());
  return merge_heads(weigh_values(softmax_with_sinks(call, scores), heads.values));
}

Results grouped_query_attention(Call& call) {
  if (call.integer("qk_output", 0) != 0) unsupported("qk_output is not supported");
  for (const char* name : {"k_quant_type", "v_quant_type"}) call.choice<bool>(name, {{"NONE", false}});
  for (const char* name : {"kv_cache_bit_width", "qk_norm_epsilon"}) call.ignore(name);  // For inputs that are refused.
  call.ignore_input(grouped::total_length);

  Heads heads = read_grouped_heads(call);
  const std::optional<Operand> past_keys = call.optional_input(grouped::past_key);
  const bool in_place = past_keys && is_fixed_cache(call, with_rank(*past_keys, 4, "past_key"));
  if (past_keys && !in_place) require_total(call, past_keys->extent(2) + heads.queries.extent(2));
  Operand positions = new_positions(call, heads.queries.extent(2));
  positions = in_place ? call.checked_indices(positions, past_keys->extent(2))
                       : checked_to_follow(call, positions, past_keys ? past_keys->extent(2) : Extent(0));

  const bool interleaved = call.flag("rotary_interleaved");
  const std::optional<Operand> position_ids = call.optional_input(grouped::position_ids);
  if (call.flag("do_rotary")) {
    const Operand cosines = call.checked_gather(call.input(grouped::cosines), position_ids.value_or(positions), 0);
    const Operand sines = call.checked_gather(call.input(grouped::sines), position_ids.value_or(positions), 0);
    heads.queries = rotate_heads(heads.queries, cosines, sines, interleaved);
    heads.keys = rotate_heads(heads.keys, cosines, sines, interleaved);
  } else {
    call.ignore_input(grouped::cosines);
    call.ignore_input(grouped::sines);
  }

  const auto remember = [&](const Operand& past, const Operand& added) {
    if (!in_place) return concat({past, added}, 2);
    return call.operand(call.builder().scatter(past, positions.unsqueeze({1, 3}).broadcast(added.shape()), added, 2));
  };
  if (past_keys) {
    heads.keys = remember(*past_keys, heads.keys);
    heads.values = remember(call.input(grouped::past_value), heads.values);
  }
  return {attend_causally(call, heads, positions), heads.keys, heads.values};
}

constexpr Operator grouped_query_table[] = {
    {"GroupQueryAttention", 1, grouped_query_attention, "With a cache of floats.", microsoft},
};

}  // namespace

Family grouped_query_operators() { return grouped_query_table; }

}  // namespace jink::onnx
