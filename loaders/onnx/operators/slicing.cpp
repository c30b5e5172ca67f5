// Operators that cut a tensor down or pad it out.
#include <algorithm>

#include "engine/cook/compose/padding.hpp"
#include "engine/cook/graph/infer.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

using graph::Border;

// Counts a negative position from the end. Exporters write "the end" as the largest integer.
Extent from_front(const Extent& position, const Extent& extent) {
  constexpr std::int64_t beyond_any_axis = std::int64_t{1} << 40;
  const Extent near = maximum(minimum(position, beyond_any_axis), -beyond_any_axis);
  return near + extent * minimum(maximum(-near, 0), 1);
}

// Python's x[start:end:step], except that a start before the beginning still takes the first element going backwards.
Operand slice_axis(const Operand& x, std::int64_t axis, Extent start, Extent end, std::int64_t step) {
  const Extent extent = x.extent(axis);
  const Extent last = step > 0 ? extent : extent - 1;
  start = minimum(maximum(from_front(start, extent), 0), last);
  end = minimum(maximum(from_front(end, extent), step > 0 ? 0 : -1), last);
  const Extent count = maximum(divide_up(step > 0 ? end - start : start - end, std::abs(step)), 0);
  return x.slice(axis, count == 0 ? count : start, count, step);
}

// The same, where the run gives the ends. They are brought within the axis as data, and only then become lengths.
Operand slice_in_the_run(const Operand& x, std::int64_t axis, const Operand& start, const Operand& end,
                         std::int64_t step) {
  const Extent extent = x.extent(axis);
  const auto within = [&](const Operand& position, std::int64_t least) {
    const Operand from_end = minimum(position, 0) + extent;
    const Operand counted = select(less(position, 0), from_end, position);
    return minimum(maximum(counted, static_cast<double>(least)), step > 0 ? extent : extent - 1);
  };
  const Operand first = within(start, 0), stop = within(end, step > 0 ? 0 : -1);
  const auto stride = static_cast<double>(std::abs(step));
  const Operand count = (maximum(step > 0 ? stop - first : first - stop, 0) + (stride - 1)) / stride;
  const Extent offset = x.builder().new_length(maximum(first, 0), "the start", extent.most());
  return x.slice(axis, offset, x.builder().new_length(count, "the count", divide_up(extent, std::abs(step)).most()),
                 step);
}

// The starts or the ends: extents if they follow from the lengths, and in any case a list of i64.
struct Ends {
  Operand list;
  std::optional<Extents> known;
};

Ends read_ends(Call& call, std::string_view name, std::size_t index) {
  const std::optional<Operand> given = call.optional_input(index);
  if (given) return {given->reshape({-1}).cast(Type::i64), call.builder().find_extents(*given)};
  const Ints listed = call.list(name, index);
  return {call.constant(Tensor::from_ints({std::ssize(listed)}, listed)), listed};
}

Results slice(Call& call) {
  Operand x = call.input(0);
  const Ends starts = read_ends(call, "starts", 1), ends = read_ends(call, "ends", 2);
  const std::size_t count = starts.list.count();
  Ints leading_axes = x.axes_from(0);
  leading_axes.resize(std::min(leading_axes.size(), count));
  const Ints axes = call.optional_list("axes", 3).value_or(leading_axes);
  const Ints steps = call.optional_list("steps", 4).value_or(Ints(count, 1));
  if (ends.list.count() != count || axes.size() != count || steps.size() != count) {
    invalid("starts, ends, axes and steps differ in length");
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (steps[i] == 0) invalid("a step cannot be 0");
    if (x.extent(axes[i]) == 0) continue;
    const std::int64_t longest = x.extent(axes[i]).most(), step = std::clamp(steps[i], -longest, longest);
    if (starts.known && ends.known) {
      x = slice_axis(x, axes[i], (*starts.known)[i], (*ends.known)[i], step);
    } else {
      const Operand end = ends.list.at(0, i);
      x = slice_in_the_run(x, axes[i], starts.list.at(0, i), end, step);
    }
  }
  return x;
}

// Equal parts, of which the last may be smaller.
Extents even_sizes(const Extent& extent, std::int64_t parts) {
  const Extent size = divide_up(extent, parts);
  Extents sizes;
  for (std::int64_t i = 0; i < parts; ++i) sizes.push_back(minimum(maximum(extent - i * size, 0), size));
  return sizes;
}

Results split(Call& call) {
  const Operand x = call.input(0);
  const std::int64_t axis = call.integer("axis", 0);
  const std::int64_t outputs = std::ssize(call.node().outputs);
  if (call.integer("num_outputs", outputs) != outputs) invalid("num_outputs is not the number of outputs");
  Extents sizes = call.optional_extents("split", 1).value_or(Extents{});
  if (sizes.empty()) sizes = even_sizes(x.extent(axis), outputs);
  Operands parts;
  Extent start = 0;
  for (const Extent& size : sizes) {
    parts.push_back(x.slice(axis, start, size));
    start += size;
  }
  if (never_equal(start, x.extent(axis)) || std::ssize(sizes) != outputs) {
    invalid("sizes {} do not split {} elements among {} outputs", graph::to_string(sizes), x.extent(axis), outputs);
  }
  call.builder().require_equal(start, x.extent(axis), "the parts must make up the axis");
  return parts;
}

Operand pad_with_value(Call& call, const Operand& x, const Extents& before, const Extents& after) {
  const auto padded = [&](const Operand& inside, double value) {
    return call.operand(call.builder().pad(inside, before, after, value));
  };
  const std::optional<Operand> value = call.optional_input(2);
  if (!value || value->count() == 0) return padded(x, call.number("value", 0));
  if (value->find_constant() && size_of(x.type()) < 8) return padded(x, call.number_input(2, "the value"));
  const Operand is_inside = padded(call.constant(Tensor::scalar(Type::boolean, 1)).broadcast(x.shape()), 0);
  const Operand fill = value->reshape({});
  return select(is_inside, padded(x, 0), fill);
}

Results pad(Call& call) {
  const Operand x = call.input(0);
  const Extents amounts = call.extents("pads", 1);
  const Ints axes = call.optional_list("axes", 3).value_or(x.axes_from(0));
  if (amounts.size() != 2 * axes.size()) invalid("{} pads do not fit {} axes", amounts.size(), axes.size());
  Extents before(x.shape().size());
  Extents after(x.shape().size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto axis = static_cast<std::size_t>(x.axis(axes[i]));
    before[axis] = amounts[i];
    after[axis] = amounts[axes.size() + i];
  }
  const auto border = call.choice<std::optional<Border>>(
      "mode",
      {{"constant", std::nullopt}, {"reflect", Border::reflect}, {"edge", Border::edge}, {"wrap", Border::wrap}});
  if (!border) return pad_with_value(call, x, before, after);
  call.ignore("value");
  call.ignore_input(2);
  return call.operand(graph::pad_border(call.builder(), x, before, after, *border));
}

Results center_crop_pad(Call& call) {
  Operand x = call.input(0);
  const Shape shape = call.extents("shape", 1);
  const Ints axes = call.integers("axes", x.axes_from(0));
  if (shape.size() != axes.size()) invalid("{} extents do not fit {} axes", shape.size(), axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    graph::check_range(shape[i], 0, "an extent");
    const Extent growth = shape[i] - x.extent(axes[i]);
    x = x.pad_axis(axes[i], growth / 2, growth - growth / 2);
  }
  return x;
}

constexpr Operator slicing_table[] = {
    {"CenterCropPad", 18, center_crop_pad},
    {"DynamicSlice", 1, slice, withdrawn},
    {"Pad", 2, pad},
    {"Slice", 1, slice, "The axes and the steps must be known while cooking."},
    {"Split", 2, split},
};

}  // namespace

Family slicing_operators() { return slicing_table; }

}  // namespace jink::onnx
