// Operators that cut a tensor down or pad it out.
#include <algorithm>

#include "engine/cook/compose/padding.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

using graph::Border;

// Python's x[start:end:step], except that a start before the beginning still takes the first element going backwards.
Operand slice_axis(const Operand& x, std::int64_t axis, std::int64_t start, std::int64_t end, std::int64_t step) {
  if (step == 0) invalid("a step cannot be 0");
  const std::int64_t extent = x.extent(axis);
  if (extent == 0) return x;
  const std::int64_t last = step > 0 ? extent : extent - 1;
  start = std::clamp<std::int64_t>(start < 0 ? start + extent : start, 0, last);
  end = std::clamp<std::int64_t>(end < 0 ? end + extent : end, step > 0 ? 0 : -1, last);
  const std::int64_t distance = step > 0 ? end - start : start - end;
  if (distance <= 0) return x.slice(axis, 0, 0);
  step = std::clamp(step, -extent, extent);
  return x.slice(axis, start, (distance - 1) / std::abs(step) + 1, step);
}

Results slice(Call& call) {
  Operand x = call.input(0);
  const Ints starts = call.list("starts", 1);
  const Ints ends = call.list("ends", 2);
  Ints leading_axes = x.axes_from(0);
  leading_axes.resize(std::min(leading_axes.size(), starts.size()));
  const Ints axes = call.optional_list("axes", 3).value_or(leading_axes);
  const Ints steps = call.optional_list("steps", 4).value_or(Ints(starts.size(), 1));
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
    invalid("starts, ends, axes and steps differ in length");
  }
  for (std::size_t i = 0; i < starts.size(); ++i) x = slice_axis(x, axes[i], starts[i], ends[i], steps[i]);
  return x;
}

// Equal parts, of which the last may be smaller.
Ints even_sizes(std::int64_t extent, std::int64_t parts) {
  const std::int64_t size = (extent + parts - 1) / parts;
  Ints sizes;
  for (std::int64_t i = 0; i < parts; ++i) sizes.push_back(std::clamp<std::int64_t>(extent - i * size, 0, size));
  return sizes;
}

Results split(Call& call) {
  const Operand x = call.input(0);
  const std::int64_t axis = call.integer("axis", 0);
  const std::int64_t outputs = std::ssize(call.node().outputs);
  if (call.integer("num_outputs", outputs) != outputs) invalid("num_outputs is not the number of outputs");
  Ints sizes = call.optional_list("split", 1).value_or(Ints{});
  if (sizes.empty()) sizes = even_sizes(x.extent(axis), outputs);
  Operands parts;
  std::int64_t start = 0;
  for (const std::int64_t size : sizes) {
    parts.push_back(x.slice(axis, start, size));
    start += size;
  }
  if (start != x.extent(axis) || std::ssize(sizes) != outputs) {
    invalid("sizes {} do not split {} elements among {} outputs", graph::to_string(sizes), x.extent(axis), outputs);
  }
  return parts;
}

Operand pad_with_value(Call& call, const Operand& x, const Ints& before, const Ints& after) {
  const auto padded = [&](const Operand& inside, double value) {
    return call.operand(call.builder().pad(inside, before, after, value));
  };
  const std::optional<Operand> value = call.optional_input(2);
  if (!value || value->count() == 0) return padded(x, call.number("value", 0));
  if (value->find_constant() && size_of(x.type()) < 8) return padded(x, call.number_input(2, "the value"));
  const Operand is_inside = padded(call.constant(Tensor::scalar(Type::boolean, 1)).broadcast(x.shape()), 0);
  return select(is_inside, padded(x, 0), value->reshape({}));
}

Results pad(Call& call) {
  const Operand x = call.input(0);
  const Ints amounts = call.list("pads", 1);
  const Ints axes = call.optional_list("axes", 3).value_or(x.axes_from(0));
  if (amounts.size() != 2 * axes.size()) invalid("{} pads do not fit {} axes", amounts.size(), axes.size());
  Ints before(x.shape().size());
  Ints after(x.shape().size());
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
  const Shape shape = call.list("shape", 1);
  const Ints axes = call.integers("axes", x.axes_from(0));
  if (shape.size() != axes.size()) invalid("{} extents do not fit {} axes", shape.size(), axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t growth = checked_size(shape[i], "an extent", 0) - x.extent(axes[i]);
    x = x.pad_axis(axes[i], growth / 2, growth - growth / 2);
  }
  return x;
}

constexpr Operator slicing_table[] = {
    {"CenterCropPad", 18, center_crop_pad},
    {"DynamicSlice", 1, slice, withdrawn},
    {"Pad", 2, pad},
    {"Slice", 1, slice, "The bounds must be known while cooking."},
    {"Split", 2, split},
};

}  // namespace

Family slicing_operators() { return slicing_table; }

}  // namespace jink::onnx
