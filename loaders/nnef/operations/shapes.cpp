// The operations that move elements without computing on them.
#include <algorithm>
#include <numeric>

#include "engine/cook/compose/padding.hpp"
#include "engine/cook/graph/infer.hpp"
#include "loaders/nnef/operations/operation.hpp"
#include "loaders/nnef/operations/window.hpp"

namespace jink::nnef {
namespace {

Item reshape(Call& call) {
  Builder& builder = call.builder;
  const Value x = call.tensor("input");
  const Shape& old = builder.shape(x);
  const std::int64_t rank = builder.rank(x), start = call.integer("axis_start", 0);
  std::int64_t count = call.integer("axis_count", -1);
  if (start < 0 || start > rank || count < -1 || count > rank - start) {
    fail(Fault::invalid_model, "{} has no {} axes from axis {}", graph::to_string(old), count, start);
  }
  if (count == -1) count = rank - start;

  Shape shape(old.begin(), old.begin() + start);
  for (const Extent& extent : call.extents("shape")) {
    shape.push_back(extent == 0 && shape.size() < old.size() ? old[shape.size()] : extent);
  }
  shape.insert(shape.end(), old.begin() + start + count, old.end());
  return builder.reshape(x, std::move(shape));
}

// The axes that are not listed stay where they are.
Item transpose(Call& call) {
  const Value x = call.tensor("input");
  Ints order = call.integers("axes");
  while (std::ssize(order) < call.builder.rank(x)) order.push_back(std::ssize(order));
  return call.builder.transpose(x, std::move(order));
}

Item squeeze(Call& call) { return call.builder.squeeze(call.tensor("input"), call.integers("axes")); }

// One at a time, since torch-to-nnef may list an axis twice.
Item unsqueeze(Call& call) {
  Value x = call.tensor("input");
  Ints axes = call.integers("axes");
  std::ranges::sort(axes);
  for (const std::int64_t axis : axes) x = call.builder.unsqueeze(x, Ints{axis});
  return x;
}

Item concat(Call& call) {
  return graph::concat(in_common_type(call.builder, call.item("values").elements()), call.integer("axis"));
}

Item stack(Call& call) {
  return graph::stack(in_common_type(call.builder, call.item("values").elements()), call.integer("axis"));
}

Item split(Call& call) {
  const Value x = call.tensor("value");
  const int axis = call.axis(x);
  const Ints ratios = call.integers("ratios");
  for (const std::int64_t ratio : ratios) graph::check_range(ratio, 1, "a ratio");
  const Extent extent = call.builder.shape(x)[axis];
  const std::int64_t total = std::accumulate(ratios.begin(), ratios.end(), std::int64_t{0});
  if (total == 0 || never_equal(extent % total, 0)) {
    fail(Fault::invalid_model, "cannot split {} elements in the ratios {}", extent, graph::to_string(ratios));
  }
  call.builder.require_equal(extent / total * total, extent, "a split cuts the axis in whole ratios");
  Values parts;
  Extent start = 0;
  for (const std::int64_t ratio : ratios) {
    parts.push_back(call.builder.slice(x, axis, start, extent / total * ratio));
    start += extent / total * ratio;
  }
  return parts;
}

Item unstack(Call& call) {
  const Operand x = call.tensor("value");
  const int axis = call.axis(x);
  call.context.spend(x.extent(axis));
  Values parts;
  for (std::int64_t i = 0; i < x.extent(axis); ++i) parts.push_back(x.at(axis, i));
  return parts;
}

Value slice_axis(Builder& builder, Value x, int axis, const Extent& begin, const Extent& end, std::int64_t stride) {
  const Extent extent = builder.shape(x)[axis];
  graph::check_range(stride, -graph::max_extent, "a stride");
  if (stride == 0) fail(Fault::invalid_model, "a stride cannot be 0");
  const std::int64_t before_first = stride > 0 ? 0 : -1;
  const auto position = [&](const Extent& index) {
    // tract writes a symbolic bound as counted from the front, and asserts what keeps it there.
    const bool is_from_end = always_less(index, 0);
    if (!is_from_end) builder.require_at_most(0, index, "it is a bound of a slice");
    return minimum(maximum(is_from_end ? index + extent : index, before_first), extent + before_first);
  };
  const Extent first = position(begin);
  const Extent last = end == 0 && stride > 0 ? extent : position(end);
  const Extent distance = maximum(stride > 0 ? last - first : first - last, 0);
  return builder.slice(x, axis, first, divide_up(distance, std::abs(stride)), stride);
}

Item slice(Call& call) {
  Value x = call.tensor("input");
  const Ints axes = call.integers("axes");
  const Extents begins = call.extents("begin"), ends = call.extents("end");
  Ints strides = call.integers("stride", Ints{});
  if (strides.empty()) strides.assign(axes.size(), 1);
  if (begins.size() != axes.size() || ends.size() != axes.size() || strides.size() != axes.size()) {
    fail(Fault::invalid_model, "'begin', 'end' and 'stride' need an entry for each of 'axes'");
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    x = slice_axis(call.builder, x, call.builder.axis(x, axes[i]), begins[i], ends[i], strides[i]);
  }
  return x;
}

Item tile(Call& call) { return graph::tile(call.builder, call.tensor("input"), call.extents("repeats")); }

Item pad(Call& call) {
  const Padding padding = read_padding(call);
  return extend(call.builder, call.tensor("input"), padding, read_border(call), call.scalar("value", 0));
}

Item gather(Call& call) {
  const Operand x = call.tensor("input");
  const std::int64_t axis = call.integer("axis", 0);
  return x.gather(call.indices("indices", x.extent(axis)), axis);
}

constexpr Operation shape_table[] = {
    {"reshape", "input shape axis_start axis_count", reshape},
    {"transpose", "input axes", transpose},
    {"squeeze", "input axes", squeeze},
    {"unsqueeze", "input axes", unsqueeze},
    {"concat", "values axis", concat},
    {"stack", "values axis", stack},
    {"split", "value axis ratios", split},
    {"unstack", "value axis", unstack},
    {"slice", "input axes begin end stride", slice},
    {"tile", "input repeats", tile},
    {"pad", "input padding border value", pad},
    {"gather", "input indices axis", gather},

    {"tract_core_gather", "input indices axis datum_type", gather},
};

}  // namespace

Operations shape_operations() { return shape_table; }

}  // namespace jink::nnef
