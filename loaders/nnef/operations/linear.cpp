// Matrix products and convolutions.
#include "loaders/nnef/operations/linear.hpp"

#include <array>

#include "engine/cook/compose/conv_transpose.hpp"
#include "engine/cook/graph/infer.hpp"
#include "loaders/nnef/operations/operation.hpp"
#include "loaders/nnef/operations/window.hpp"

namespace jink::nnef {
namespace {

Item matmul(Call& call) {
  const Operands factors = in_common_type(call.builder, std::array{call.item("A"), call.item("B")});
  const Operand a = call.logical("transposeA", false) ? factors[0].move_axis(-1, -2) : factors[0];
  return graph::matmul(a, factors[1], call.logical("transposeB", false));
}

// tract leaves an integer bias out of graph.quant: its unit is that of the products it is added to.
Operand real_bias(const Call& call) {
  const Operand bias = call.tensor("bias");
  if (!kernels::is_integer(bias.type()) || !call.find("filter")) return as_real(bias);
  const auto* input = call.item("input").find<TensorItem>();
  const auto* filter = call.item("filter").find<TensorItem>();
  if (!input || !filter || !input->quantized || !filter->quantized) return as_real(bias);
  const Operand unit = (bias.sibling(input->quantized->scale) * bias.sibling(filter->quantized->scale)).reshape({-1});
  return as_real(bias).reshape({-1}) * unit;
}

bool has_bias(const Call& call) { return call.find("bias") && call.item("bias").number() != 0.0; }

// With one element for each channel, or nothing where it is absent or zero.
std::optional<Value> read_bias(const Call& call, std::int64_t channels) {
  if (!has_bias(call)) return std::nullopt;
  const Operand bias = real_bias(call).reshape({-1});
  return bias.extent(0) == channels ? bias : bias.broadcast({channels});
}

Item linear(Call& call) {
  const Operand x = call.real("input"), product = graph::matmul(x, call.real("filter"), true);
  if (!has_bias(call)) return product;
  const Operand bias = real_bias(call);
  return product + (bias.rank() == 1 ? bias : extend_rank(bias, product.rank()));
}

void require_convolution_ranks(const Builder& builder, Value x, Value filter) {
  if (builder.rank(x) >= 3 && builder.rank(filter) == builder.rank(x)) return;
  fail(Fault::invalid_model, "an input of {} and a filter of {} need the same rank, of 3 or more",
       graph::to_string(builder.shape(x)), graph::to_string(builder.shape(filter)));
}

Ints window_of(const Shape& filter) { return {filter.begin() + 2, filter.end()}; }

// Zero asks for a group per channel.
std::int64_t read_groups(const Call& call, Value x) {
  const std::int64_t stated = call.integer("groups", 1),
                     groups = stated == 0 ? std::int64_t{call.builder.shape(x)[1]} : stated;
  graph::check_range(groups, 1, "the number of groups");
  return groups;
}

Value slide_filter(const Call& call, Value x, Value filter, std::optional<Value> bias, std::int64_t groups) {
  const Sliding sliding = read_sliding(call, x, window_of(call.builder.shape(filter)));
  return call.builder.conv(sliding.input, filter, bias, sliding.window, groups);
}

Value read_filter(const Call& call, std::string_view name, Value x) {
  const Value filter = call.real(name);
  require_convolution_ranks(call.builder, x, filter);
  return filter;
}

Item conv(Call& call) {
  const Value x = call.real("input"), filter = read_filter(call, "filter", x);
  return convolve(call, x, filter, read_bias(call, call.builder.shape(filter)[0]));
}

Item separable_conv(Call& call) {
  Builder& builder = call.builder;
  const Value x = call.real("input");
  const Value plane_filter = read_filter(call, "plane_filter", x), point_filter = read_filter(call, "point_filter", x);
  const Value planes = slide_filter(call, x, plane_filter, std::nullopt, builder.shape(x)[1]);
  return builder.conv(planes, point_filter, read_bias(call, builder.shape(point_filter)[0]), {},
                      read_groups(call, planes));
}

// The standard's filter is [inputs, outputs / groups, ...], and tract's is [outputs, inputs / groups, ...]. Where the
// shape allows both, the dialect decides.
Value in_standard_layout(const Call& call, Value filter, std::int64_t inputs, std::int64_t groups) {
  Builder& builder = call.builder;
  Shape shape = builder.shape(filter);
  const bool fits_tract = shape[1] * groups == inputs && shape[0] % groups == 0;
  if (!fits_tract || (shape[0] == inputs && !call.context.document().tract_dialect)) return filter;
  const std::int64_t outputs_per_group = shape[0] / groups;
  const Value grouped = builder.reshape(filter, {groups, outputs_per_group, shape[1], -1});
  shape[0] = inputs;
  shape[1] = outputs_per_group;
  return builder.reshape(builder.move_axis(grouped, 1, 2), shape);
}

Value reverse_filter(const Call& call, Value x, Value filter, std::int64_t groups) {
  Builder& builder = call.builder;
  const Sliding sliding = read_reversed_sliding(call, x, window_of(builder.shape(filter)), read_border(call));
  const std::optional<Value> bias = read_bias(call, builder.shape(filter)[1] * groups);
  return graph::conv_transpose(builder, sliding.input, filter, bias, sliding.window, groups);
}

// Reversed, a group per channel means the result's channels.
std::int64_t depthwise_reversed_groups(const Call& call, Value x) {
  const Shape result = call.extents("output_shape", Extents{});
  const std::int64_t groups = std::ssize(result) == call.builder.rank(x) ? result[1] : call.builder.shape(x)[1];
  graph::check_range(groups, 1, "the number of groups");
  return groups;
}

Item deconv(Call& call) {
  const Value x = call.real("input"), filter = read_filter(call, "filter", x);
  const std::int64_t groups =
      call.integer("groups", 1) == 0 ? depthwise_reversed_groups(call, x) : read_groups(call, x);
  return reverse_filter(call, x, in_standard_layout(call, filter, call.builder.shape(x)[1], groups), groups);
}

Item separable_deconv(Call& call) {
  const Value x = call.real("input");
  const Value plane_filter = read_filter(call, "plane_filter", x), point_filter = read_filter(call, "point_filter", x);
  const Value points = graph::conv_transpose(call.builder, x, point_filter, std::nullopt, {}, read_groups(call, x));
  return reverse_filter(call, points, plane_filter, depthwise_reversed_groups(call, points));
}

constexpr Operation linear_table[] = {
    {"matmul", "A B transposeA transposeB", matmul},
    {"linear", "input filter bias", linear},
    {"conv", "input filter bias border padding stride dilation groups", conv},
    {"deconv", "input filter bias border padding stride dilation output_shape groups", deconv},
    {"separable_conv", "input plane_filter point_filter bias border padding stride dilation groups", separable_conv},
    {"separable_deconv", "input plane_filter point_filter bias border padding stride dilation output_shape groups",
     separable_deconv},
};

}  // namespace

Operand convolve(const Call& call, Value x, Value filter, std::optional<Value> bias) {
  require_convolution_ranks(call.builder, x, filter);
  return {call.builder, slide_filter(call, x, filter, bias, read_groups(call, x))};
}

Operations linear_operations() { return linear_table; }

}  // namespace jink::nnef
