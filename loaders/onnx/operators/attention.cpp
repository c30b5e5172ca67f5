#include "loaders/onnx/operators/attention.hpp"

#include <cmath>
#include <limits>

#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

constexpr double never = -std::numeric_limits<double>::infinity();

// Multiplies each head of `a` by the head of `b` that it shares with its neighbours.
Operand grouped_product(const Operand& a, const Operand& b, bool transposed) {
  const std::int64_t groups = checked_size(b.extent(1), "the number of heads");
  if (a.extent(1) % groups != 0) invalid("{} query heads cannot share {} key heads", a.extent(1), groups);
  const Operand product = matmul(a.reshape_axes(1, 3, {groups, a.count(1, 3) / groups}), b, transposed);
  return product.reshape_axes(1, 3, a.extents(1, 3));
}

Operand read_heads(Call& call, std::size_t index, std::string_view count_name) {
  const Operand x = call.input(index);
  if (x.rank() == 3) return split_heads(x, call.integer(count_name));
  const std::int64_t heads = with_rank(x, 4, "each of Q, K and V").extent(1);
  if (call.integer(count_name, heads) != heads)
    invalid("{} does not fit shape {}", count_name, graph::to_string(x.shape()));
  return x;
}

Operand after_past(Call& call, std::size_t past_index, const Operand& present) {
  const std::optional<Operand> past = call.optional_input(past_index);
  return past ? concat({*past, present}, 2) : present;
}

// What the mask, the causal frontier, the window and the padding add to the scores.
std::optional<Operand> read_bias(Call& call, const Operand& scores) {
  std::optional<Operand> bias;
  const auto allow_only = [&](const Operand& allowed) {
    bias = select(allowed, bias.value_or(scores.scalar(0)), never);
  };
  if (const std::optional<Operand> mask = call.optional_input(3)) {
    const Operand additive =
        mask->type() == Type::boolean ? select(*mask, scores.scalar(0), never) : mask->cast(scores.type());
    // From opset 24, a mask that is too short shuts out the last keys.
    const bool is_short = call.opset() >= 24 && mask->rank() > 0 && mask->extent(-1) != scores.extent(3) &&
                          always_at_most(mask->extent(-1), scores.extent(3));
    bias = is_short ? additive.pad_axis(-1, 0, scores.extent(3) - mask->extent(-1), never) : additive;
  }
  const std::optional<Operand> past = call.optional_input(4);
  const std::optional<Operand> lengths = call.optional_input(6);
  if (lengths) {
    const Operand ends = lengths->along(0, 4);
    allow_only(less(key_positions(scores), ends));
  }

  const std::int64_t behind = checked_size(call.integer("left_window_size", -1), "left_window_size", -1);
  std::int64_t ahead = checked_size(call.integer("right_window_size", -1), "right_window_size", -1);
  if (call.flag("is_causal")) ahead = 0;
  if (behind < 0 && ahead < 0) return bias;
  Operand queries = query_positions(scores);
  if (past) queries = queries + past->extent(2);
  if (lengths && !past) queries = queries + (lengths->along(0, 4) - scores.extent(2));
  const Operand keys = key_positions(scores);
  if (behind >= 0) allow_only(less_equal(queries - static_cast<double>(behind), keys));
  if (ahead >= 0) allow_only(less_equal(keys, queries + static_cast<double>(ahead)));
  return bias;
}

Results attention(Call& call) {
  const bool softmax_in_f64 = call.element("softmax_precision", Element::f32) == Element::f64;
  const Operand queries = read_heads(call, 0, "q_num_heads");
  const Operand keys = after_past(call, 4, read_heads(call, 1, "kv_num_heads"));
  const Operand values = after_past(call, 5, read_heads(call, 2, "kv_num_heads"));
  const auto* scale = call.find<float>("scale");
  const float cap = call.number("softcap", 0);

  const Operand scores = attention_scores(queries, keys, scale ? std::optional(*scale) : std::nullopt);
  const Operand capped = cap > 0 ? apply(Function::tanh, scores / cap) * cap : scores;
  const std::optional<Operand> bias = read_bias(call, scores);
  const Operand masked = biased(capped, bias);
  Operand weights = (softmax_in_f64 ? masked.cast(Type::f64) : masked).softmax(3).cast(masked.type());
  if (bias && (call.optional_input(3) || call.optional_input(6) || call.integer("left_window_size", -1) >= 0)) {
    // A query that may see no key gives zeros.
    weights = select(equal(bias->broadcast({1}).reduce(Reduction::max, {-1}), never), 0, weights);
  }
  const Operand y = weigh_values(weights, values);

  const Operands stages{scores, capped, masked, weights};
  const std::int64_t stage = call.integer("qk_matmul_output_mode", 0);
  if (stage < 0 || stage >= std::ssize(stages)) invalid("qk_matmul_output_mode cannot be {}", stage);
  return {call.input(0).rank() == 3 ? merge_heads(y) : y, keys, declared(values, element_of(call.input(2))),
          stages[static_cast<std::size_t>(stage)]};
}

Operand rotate(Call& call, const Operand& cosines, const Operand& sines) {
  const Operand input = call.input(0);
  const std::int64_t pairs = cosines.extent(-1);
  if (const std::int64_t rotated = call.integer("rotary_embedding_dim", 0); rotated != 0 && rotated != 2 * pairs) {
    invalid("rotary_embedding_dim {} does not fit caches of {} pairs", rotated, pairs);
  }
  std::int64_t heads = call.integer("num_heads", 0);
  if (heads == 0) heads = input.extent(-1) / (2 * checked_size(pairs, "the width of the caches"));
  const Operand x = input.rank() == 3 ? split_heads(input, heads) : with_rank(input, 4, "the input");
  const Operand y = rotate_heads(x, cosines, sines, call.flag("interleaved"));
  return input.rank() == 3 ? merge_heads(y) : y;
}

Operand rotate_by_position(Call& call, const Operand& positions, std::size_t first_cache) {
  const Operand cosines = call.checked_gather(call.input(first_cache), positions, 0);
  return rotate(call, cosines, call.checked_gather(call.input(first_cache + 1), positions, 0));
}

Results rotary_embedding(Call& call) {
  const std::optional<Operand> positions = call.optional_input(3);
  return positions ? rotate_by_position(call, *positions, 1) : rotate(call, call.input(1), call.input(2));
}

// A single position is that of the first token.
Results microsoft_rotary_embedding(Call& call) {
  if (call.number("scale", 1) != 1) unsupported("scale is not supported");
  if (call.flag("is_packed_batching")) unsupported("is_packed_batching is not supported");
  const Operand given = call.input(1);
  return rotate_by_position(call, given.rank() < 2 ? given + iota(call.builder(), call.input(0).extent(-2)) : given, 2);
}

constexpr Operator attention_table[] = {
    {"Attention", 23, attention},
    {"RotaryEmbedding", 23, rotary_embedding},
    {"RotaryEmbedding", 1, microsoft_rotary_embedding, "", microsoft},
};

}  // namespace

Operand split_heads(const Operand& x, std::int64_t heads) {
  const std::int64_t size =
      with_rank(x, 3, "a tensor of joined heads").extent(2) / checked_size(heads, "the number of heads");
  return x.reshape_axes(2, 3, {heads, size}).move_axis(2, 1);
}

Operand merge_heads(const Operand& x) { return x.move_axis(1, 2).reshape_axes(2, 4, {x.extent(1) * x.extent(3)}); }

Operand rotate_heads(const Operand& x, const Operand& cosines, const Operand& sines, bool interleaved) {
  const std::int64_t pairs = cosines.extent(-1);
  const Operand first = x.slice(3, 0, pairs, interleaved ? 2 : 1);
  const Operand second = interleaved ? x.slice(3, 1, pairs, 2) : x.slice(3, pairs, pairs);
  const Operand cosine = cosines.unsqueeze({-3});
  const Operand sine = sines.unsqueeze({-3});
  const Operands terms{first * cosine, second * sine, first * sine, second * cosine};
  const Operand turned =
      stack({terms[0] - terms[1], terms[2] + terms[3]}, interleaved ? 4 : 3).reshape_axes(3, 5, {2 * pairs});
  return concat({turned, x.slice(3, 2 * pairs, x.extent(3) - 2 * pairs)}, 3);
}

Operand attention_scores(const Operand& queries, const Operand& keys, std::optional<float> scale) {
  const double factor = scale ? *scale : 1 / std::sqrt(static_cast<double>(queries.extent(3)));
  return scaled(grouped_product(queries, keys, true), factor);
}

Operand weigh_values(const Operand& weights, const Operand& values) { return grouped_product(weights, values, false); }

Operand query_positions(const Operand& scores) { return iota(scores.builder(), scores.extent(2)).unsqueeze({1}); }
Operand key_positions(const Operand& scores) { return iota(scores.builder(), scores.extent(3)); }

Family attention_operators() { return attention_table; }

}  // namespace jink::onnx
