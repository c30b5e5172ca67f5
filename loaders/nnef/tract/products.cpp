// tract's einsums, its products of quantized tensors, and attention.
#include <cmath>
#include <limits>

#include "engine/cook/compose/einsum.hpp"
#include "loaders/nnef/operations/linear.hpp"
#include "loaders/nnef/operations/operation.hpp"
#include "loaders/nnef/operations/quantization.hpp"
#include "loaders/nnef/operations/window.hpp"
#include "loaders/nnef/tract/datum_type.hpp"

namespace jink::nnef {
namespace {

// "mk,kn->mn": a label for each axis of each input, and of the result.
struct Equation {
  std::vector<Ints> inputs{1};
  Ints result;
};

Equation read_equation(const Call& call) {
  const std::string text = call.string("expr");
  const std::size_t arrow = text.find("->");
  if (arrow == std::string::npos) fail(Fault::invalid_model, "the equation '{}' has no '->'", text);
  const auto add_label = [&](Ints& labels, char label) {
    if (label != ' ') labels.push_back(label);
    if (std::ssize(labels) > call.builder.limits().rank) {
      fail(graph::Limit::rank, "the equation passes the limit of {} axes", call.builder.limits().rank);
    }
  };
  Equation equation;
  for (const char c : text.substr(0, arrow)) {
    if (c == ',') {
      equation.inputs.emplace_back();
    } else {
      add_label(equation.inputs.back(), c);
    }
  }
  for (const char c : text.substr(arrow + 2)) add_label(equation.result, c);
  return equation;
}

Item einsum(Call& call) {
  const Equation equation = read_equation(call);
  const Operands inputs = in_common_type(call.builder, call.item("inputs").elements());
  if (inputs.size() != equation.inputs.size()) fail(Fault::invalid_model, "the equation needs a term for each input");
  const Type sum_type = parse_datum_type(call.string("acc", "f32")).type;
  std::vector<graph::Labelled> factors;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    factors.push_back({inputs[i].cast(sum_type == Type::f16 ? Type::f32 : sum_type), equation.inputs[i]});
  }
  return graph::einsum(std::move(factors), equation.result);
}

// These products bring their own scales and zero points, and so read a quantized tensor's codes.
Operand codes_of(Builder& builder, const Item& item) {
  const auto* tensor = item.find<TensorItem>();
  return {builder, tensor && tensor->quantized ? tensor->quantized->codes : to_tensor(builder, item)};
}

Operand dequantized(const Operand& codes, const Operand& scale, const Operand& zero) {
  return codes.sibling(codes.builder().dequantize(codes, scale, zero.cast(codes.type())));
}

Operand requantized(const Operand& x, const Operand& scale, const Operand& zero, Type type) {
  return x.sibling(x.builder().quantize(x, scale, zero.cast(type)));
}

Item einsum_q(Call& call) {
  enum Term { a, b, bias, a0, a_scale, b0, b_scale, c0, c_scale, term_count };
  const Equation equation = read_equation(call);
  const std::span<const Item> inputs = call.item("inputs").elements();
  if (inputs.size() != 2 || equation.inputs.size() != term_count) {
    fail(Fault::invalid_model, "it takes two inputs, and an equation of nine terms");
  }
  // An argument, with its axes lined up with the labels.
  const auto lined_up = [&](std::string_view name, Term term, const Ints& labels) {
    return graph::einsum({{codes_of(call.builder, call.item(name)), equation.inputs[term]}}, labels);
  };
  const auto factor = [&](Term term, std::string_view scale_name, Term scale, std::string_view zero_name, Term zero) {
    const Ints& labels = equation.inputs[term];
    const Operand codes = codes_of(call.builder, inputs[term]), unit = lined_up(scale_name, scale, labels);
    return graph::Labelled{dequantized(codes, unit, lined_up(zero_name, zero, labels)), labels};
  };
  const auto of_result = [&](std::string_view name, Term term) { return lined_up(name, term, equation.result); };

  const Operand product = graph::einsum(
      {factor(a, "a_scale", a_scale, "a0", a0), factor(b, "b_scale", b_scale, "b0", b0)}, equation.result);
  const Operands parts{of_result("bias", bias), of_result("a_scale", a_scale), of_result("b_scale", b_scale),
                       of_result("c_scale", c_scale), of_result("c0", c0)};
  const Operand sum = product + parts[0].cast(Type::f32) * parts[1] * parts[2];
  const DatumType output = parse_datum_type(call.string("output"));
  return cast_to(call.builder, requantized(sum, parts[3], parts[4], output.type), output);
}

// `a` is the filter, and `b` the input.
Item qconv(Call& call) {
  const Operand codes = codes_of(call.builder, call.item("input")),
                weights = codes_of(call.builder, call.item("filter"));
  const Operand input_scale = call.real("b_scale"), filter_scale = call.real("a_scale");
  const Operand x = dequantized(codes, input_scale, call.tensor("b0"));
  const Operand filter_zero = call.tensor("a0").along(0, weights.rank());
  const Operand filter = dequantized(weights, filter_scale.along(0, weights.rank()), filter_zero);
  std::optional<Value> bias;
  if (call.find("bias")) {
    const Operand counts = codes_of(call.builder, call.item("bias")).cast(Type::f32).reshape({-1});
    bias = (counts * input_scale.reshape({-1}) * filter_scale.reshape({-1})).broadcast({filter.extent(0)});
  }
  const Operand sum = convolve(call, x, filter, bias);
  const Operand scale = call.real("c_scale"),
                zero = call.tensor("c0").cast(parse_datum_type(call.string("output_dt", name_of(codes.type()))).type);
  return quantized(sum, scale, zero);
}

// A mask of bool keeps what is true. Any other is added.
Operand masked(const Operand& scores, const Operand& mask) {
  if (mask.type() != Type::boolean) return scores + mask.cast(scores.type());
  return select(mask, scores, -std::numeric_limits<double>::infinity());
}

Item scaled_masked_softmax(Call& call) {
  const Operand scores = scaled(call.real("input"), call.scalar("scale")), mask = call.tensor("mask");
  const Operand weights = masked(scores, mask).softmax(-1);
  return call.logical("post_softmax_mask", false) ? select(mask.cast(Type::boolean), weights, 0.0) : weights;
}

// Consecutive heads of the queries share a head of the keys and values.
Operand shared_among_heads(const Operand& x, const Operand& queries) {
  if (x.rank() != 4 || queries.rank() != 4 || x.extent(1) == 0 || x.extent(1) >= queries.extent(1)) return x;
  return repeat_elements(x, {1, queries.extent(1) / x.extent(1), 1, 1});
}

Item sdpa(Call& call) {
  const Operand queries = call.real("q");
  const Operand keys = shared_among_heads(call.real("k"), queries),
                values = shared_among_heads(call.real("v"), queries);
  const double scale = call.scalar("scale", 1 / std::sqrt(static_cast<double>(queries.extent(-1))));
  Operand scores = scaled(matmul(queries, keys, true), scale);
  if (call.find("mask")) scores = masked(scores, call.tensor("mask"));
  if (call.logical("is_causal", false)) {
    // The last query is level with the last key, unlike in ONNX.
    const Operand key_positions = graph::iota(call.builder, scores.extent(-1));
    const Extent earlier_keys = scores.extent(-1) - scores.extent(-2);
    const Operand query_positions = graph::iota(call.builder, scores.extent(-2)).unsqueeze({1}) + earlier_keys;
    scores = masked(scores, less_equal(key_positions, query_positions));
  }
  return matmul(scores.softmax(-1), values);
}

Item apply_rope(Call& call) {
  const Operand x = call.real("input"), cosines = call.real("cos"), sines = call.real("sin");
  const std::int64_t half = x.extent(-1) / 2;
  const Operand turned = graph::concat({-x.slice(-1, half, half), x.slice(-1, 0, half)}, -1) * sines;
  return x * cosines + turned;
}

constexpr Operation tract_product_table[] = {
    {"tract_core_einsum", "inputs expr acc output", einsum},
    {"tract_core_einsum_q", "inputs expr acc output bias a0 a_scale b0 b_scale c0 c_scale", einsum_q},
    {"tract_core_qconv",
     "input filter bias groups dilation stride padding border a0 a_scale b0 b_scale c0 c_scale output_dt", qconv},
    {"tract_transformers_sdpa", "q k v mask scale datum_type acc_datum_type is_causal", sdpa},
    {"tract_transformers_scaled_masked_softmax", "input mask scale post_softmax_mask", scaled_masked_softmax},
    {"tract_transformers_apply_rope", "input cos sin", apply_rope},
};

}  // namespace

Operations tract_product_operations() { return tract_product_table; }

}  // namespace jink::nnef
