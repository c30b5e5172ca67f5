#include "loaders/nnef/operations/window.hpp"

#include <algorithm>

#include "engine/cook/graph/infer.hpp"

namespace jink::nnef {
namespace {

// The window as the call states it, and whether its padding is left to be worked out.
std::pair<Sliding, bool> read_stated(const Call& call, Value x, const Ints& size, const Border& border) {
  if (std::ssize(size) > call.builder.rank(x)) {
    fail(Fault::invalid_model, "a window of {} does not fit {}", graph::to_string(size),
         graph::to_string(call.builder.shape(x)));
  }
  const Padding padding = read_padding(call);
  const graph::Window window{call.integers("stride", Ints{}), call.integers("dilation", Ints{}), padding.before,
                             padding.after};
  const Sliding sliding{x, size, window.completed(size.size()), border.ignored};
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    graph::check_range(size[axis], 1, "a window's size");
    graph::check_range(sliding.span(axis), 1, "a dilated window's size");
  }
  return {sliding, padding.before.empty()};
}

// The least that gives the window a place for every stride, with any odd element at the end.
void pad_automatically(Sliding& sliding, std::size_t axis, const Extent& extent) {
  const std::int64_t stride = sliding.window.strides[axis];
  const Extent total = maximum((divide_up(extent, stride) - 1) * stride + sliding.span(axis) - extent, 0);
  sliding.window.before[axis] = total / 2;
  sliding.window.after[axis] = total - total / 2;
}

Extents last_of(const Extents& list, std::size_t count) {
  return {list.end() - static_cast<std::ptrdiff_t>(count), list.end()};
}

// Adds as much of the border as the result's windows can reach, and crops the result by as much again.
void continue_reversed(Builder& builder, Sliding& sliding, const Border& border) {
  graph::Window& window = sliding.window;
  Ints margins;
  for (std::size_t axis = 0; axis < sliding.size.size(); ++axis) {
    const std::int64_t overhang = std::max<std::int64_t>({0, -window.before[axis], -window.after[axis]});
    margins.push_back((sliding.span(axis) - 1 + overhang) / window.strides[axis] + 1);
    window.before[axis] += margins[axis] * window.strides[axis];
    window.after[axis] += margins[axis] * window.strides[axis];
  }
  sliding.input = extend(builder, sliding.input, {margins, margins}, border);
}

}  // namespace

Border read_border(const Call& call, const char* fallback) {
  return call.choice<Border>("border", fallback,
                             {{"constant", {}},
                              {"ignore", {.ignored = true}},
                              {"replicate", {graph::Border::edge}},
                              {"replicated", {graph::Border::edge}},  // As tract spells it.
                              {"reflect", {graph::Border::reflect}},
                              {"reflect-even", {graph::Border::symmetric}}});
}

Padding read_padding(const Call& call) {
  Padding padding;
  if (!call.find("padding")) return padding;
  for (const Item& item : call.item("padding").elements()) {
    const Extents pair = to_extents(call.builder, item);
    if (pair.size() != 2) fail(Fault::invalid_model, "padding comes in pairs, not as {}", graph::to_string(pair));
    padding.before.push_back(pair[0]);
    padding.after.push_back(pair[1]);
  }
  return padding;
}

Value extend(Builder& builder, Value x, Padding padding, const Border& border, double constant) {
  const std::int64_t leading = std::max<std::int64_t>(builder.rank(x) - std::ssize(padding.before), 0);
  padding.before.insert(padding.before.begin(), leading, 0);
  padding.after.insert(padding.after.begin(), leading, 0);
  if (!border.continuation) return builder.pad(x, padding.before, padding.after, constant);
  return graph::pad_border(builder, x, padding.before, padding.after, *border.continuation);
}

Operand repeat_elements(const Operand& x, const Ints& factors) {
  Shape result = x.shape(), split, repeated;
  for (std::size_t axis = 0; axis < result.size(); ++axis) {
    split.push_back(result[axis]);
    repeated.push_back(result[axis]);
    if (factors[axis] == 1) continue;
    split.push_back(1);
    repeated.push_back(factors[axis]);
    result[axis] *= factors[axis];
  }
  return x.reshape(split).broadcast(repeated).reshape(result);
}

Sliding read_sliding(const Call& call, Value x, const Ints& size) {
  const Border border = read_border(call);
  auto [sliding, automatic] = read_stated(call, x, size, border);
  const Shape extents = last_of(call.builder.shape(x), size.size());
  for (std::size_t axis = 0; automatic && axis < size.size(); ++axis) pad_automatically(sliding, axis, extents[axis]);
  if (border.continuation) {
    sliding.input = extend(call.builder, x, {sliding.window.before, sliding.window.after}, border);
    sliding.window.before = sliding.window.after = Ints(size.size(), 0);
  }
  return sliding;
}

Sliding read_reversed_sliding(const Call& call, Value x, const Ints& size, const Border& border) {
  auto [sliding, automatic] = read_stated(call, x, size, border);
  graph::Window& window = sliding.window;
  const Shape extents = last_of(call.builder.shape(x), size.size());
  Shape wanted = call.extents("output_shape", Extents{});
  if (wanted.size() > size.size()) wanted = last_of(wanted, size.size());  // tract gives only these to begin with.
  if (!wanted.empty() && wanted.size() < size.size()) fail(Fault::invalid_model, "'output_shape' has too few axes");

  for (std::size_t axis = 0; axis < size.size() && (automatic || !wanted.empty()); ++axis) {
    const Extent extent = wanted.empty() ? extents[axis] * window.strides[axis] : wanted[axis];
    graph::check_range(extent, 1, "the result's extent");
    if (automatic) pad_automatically(sliding, axis, extent);
    window.after[axis] = (extents[axis] - 1) * window.strides[axis] + sliding.span(axis) - window.before[axis] - extent;
    graph::check_range(window.after[axis], -graph::max_extent, "the padding");
  }
  if (border.continuation) continue_reversed(call.builder, sliding, border);
  return sliding;
}

}  // namespace jink::nnef
