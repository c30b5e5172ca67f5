#include "loaders/onnx/operators/window.hpp"

#include <algorithm>
#include <limits>

namespace jink::onnx {
namespace {

Ints read_entries(Call& call, std::string_view name, std::size_t count, std::int64_t fallback, std::int64_t least) {
  Ints entries = call.integers(name, {});
  if (entries.empty()) entries.assign(count, fallback);
  if (entries.size() != count) invalid("{} must have {} entries, but has {}", name, count, entries.size());
  for (const std::int64_t entry : entries) checked_size(entry, name, least);
  return entries;
}

}  // namespace

void Sliding::share_padding(std::size_t axis, const Extent& total) {
  const Extent shared = maximum(total, 0);
  window.before[axis] = auto_pad == AutoPad::same_upper ? shared / 2 : shared - shared / 2;
  window.after[axis] = total - window.before[axis];
}

Ints read_sizes(Call& call, std::string_view name, std::size_t count, std::int64_t fallback) {
  return read_entries(call, name, count, fallback, fallback);
}

Sliding read_sliding(Call& call, const Ints& size, bool pads_may_be_negative) {
  for (const std::int64_t extent : size) checked_size(extent, "a window's extent");
  Sliding sliding{.size = size};
  sliding.auto_pad = call.choice<AutoPad>("auto_pad", {{"NOTSET", AutoPad::none},
                                                       {"", AutoPad::none},
                                                       {"VALID", AutoPad::valid},
                                                       {"SAME_UPPER", AutoPad::same_upper},
                                                       {"SAME_LOWER", AutoPad::same_lower}});
  sliding.window.strides = read_sizes(call, "strides", size.size(), 1);
  sliding.window.dilations = read_sizes(call, "dilations", size.size(), 1);
  const std::int64_t least_pad = pads_may_be_negative ? std::numeric_limits<std::int32_t>::min() : 0;
  Ints pads = read_entries(call, "pads", 2 * size.size(), 0, least_pad);
  if (sliding.auto_pad != AutoPad::none) std::ranges::fill(pads, 0);
  const auto middle = pads.begin() + std::ssize(size);
  sliding.window.before.assign(pads.begin(), middle);
  sliding.window.after.assign(middle, pads.end());
  return sliding;
}

Sliding read_sliding_over(Call& call, const Ints& size, const Operand& x) {
  const Shape extents = with_rank(x, static_cast<int>(size.size()) + 2, "the input").extents(2, x.rank());
  Sliding sliding = read_sliding(call, size);
  if (sliding.auto_pad != AutoPad::same_upper && sliding.auto_pad != AutoPad::same_lower) return sliding;
  for (std::size_t i = 0; i < sliding.axes(); ++i) {
    const Extent last_start = (extents[i] - 1) / sliding.window.strides[i] * sliding.window.strides[i];
    sliding.share_padding(i, maximum(last_start + sliding.reach(i) - extents[i], 0));
  }
  return sliding;
}

}  // namespace jink::onnx
