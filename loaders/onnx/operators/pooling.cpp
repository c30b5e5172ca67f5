#include "loaders/onnx/operators/pooling.hpp"

#include <algorithm>

#include "engine/cook/compose/pooling.hpp"
#include "loaders/onnx/operators/table.hpp"
#include "loaders/onnx/operators/window.hpp"

namespace jink::onnx {
namespace {

// Each list has an entry for every axis of the input.
struct Pooling {
  Ints size;
  graph::Window window;
  Extents overhang;  // What ceil_mode adds after the padding.

  graph::Window window_with_overhang() const {
    graph::Window result = window;
    for (std::size_t i = 0; i < overhang.size(); ++i) result.after[i] += overhang[i];
    return result;
  }
};

// Rounding up adds a window only if that starts inside the input or the padding before it.
Extent overhang(const Sliding& sliding, std::size_t axis, const Extent& extent) {
  const std::int64_t stride = sliding.window.strides[axis];
  const Extent end = sliding.window.before[axis] + extent;
  const Extent slack = end + sliding.window.after[axis] - sliding.reach(axis);
  if (slack.most() <= -stride) return 0;
  const Extent last_start = minimum(divide_up(slack, stride), divide_down(end - 1, stride)) * stride;
  return maximum(last_start - slack, 0);
}

Pooling read_pooling(Call& call, const Operand& x) {
  const Sliding sliding = read_sliding_over(call, call.get<Ints>("kernel_shape"), x);
  const bool rounds_up = call.flag("ceil_mode") && sliding.auto_pad == AutoPad::none;
  Extents overhangs;
  for (std::size_t i = 0; i < sliding.axes(); ++i) {
    overhangs.push_back(rounds_up ? overhang(sliding, i, x.shape()[i + 2]) : Extent(0));
  }
  const auto for_all_axes = [](auto spatial, std::int64_t leading) {
    spatial.insert(spatial.begin(), 2, leading);
    return spatial;
  };
  const graph::Window& window = sliding.window;
  return {for_all_axes(sliding.size, 1),
          {for_all_axes(window.strides, 1), for_all_axes(window.dilations, 1), for_all_axes(window.before, 0),
           for_all_axes(window.after, 0)},
          for_all_axes(overhangs, 0)};
}

// Indices count through the whole tensor, with the spatial axes in reverse for storage_order 1.
Extents index_strides(Call& call, const Operand& x) {
  if (!call.flag("storage_order")) return graph::dense_strides(x.shape());
  Shape reversed = x.shape();
  std::reverse(reversed.begin() + 2, reversed.end());
  Extents strides = graph::dense_strides(reversed);
  std::reverse(strides.begin() + 2, strides.end());
  return strides;
}

Results max_pool_operator(Call& call) {
  const Operand x = call.input(0);
  call.ignore("storage_order");
  if (!call.wants(1)) return max_pool(call, x);
  const Pooling pooling = read_pooling(call, x);
  const auto [values, indices] = graph::max_pool_with_indices(call.builder(), x, pooling.size,
                                                              pooling.window_with_overhang(), index_strides(call, x));
  return {call.operand(values), call.operand(indices)};
}

Results average_pool_operator(Call& call) { return average_pool(call, call.input(0)); }
Results nhwc_max_pool(Call& call) { return max_pool(call, call.input(0).move_axis(-1, 1)).move_axis(1, -1); }

template <Reduction reduction>
Results global_pool(Call& call) {
  return call.input(0).reduce(reduction, call.input(0).axes_from(2));
}

// `sum` adds up the elements of each window.
template <class Sum>
Operand p_norm(Call& call, const Sum& sum) {
  const auto p = static_cast<double>(checked_size(call.integer("p", 2), "p"));
  const Operand x = call.input(0);
  if (p == 2) return apply(Function::sqrt, sum(x * x));
  return apply(Function::power, sum(apply(Function::power, apply(Function::abs, x), p)), 1 / p);
}

Results lp_pool(Call& call) {
  return p_norm(call, [&](const Operand& x) {
    const Pooling pooling = read_pooling(call, x);
    return call.operand(call.builder().pool(Reduction::sum, x, pooling.size, pooling.window_with_overhang(), 0));
  });
}

Results global_lp_pool(Call& call) {
  return p_norm(call, [](const Operand& x) { return x.reduce(Reduction::sum, x.axes_from(2)); });
}

Results max_unpool(Call& call) {
  const Sliding sliding = read_sliding(call, call.get<Ints>("kernel_shape"));
  const Operand x = with_rank(call.input(0), static_cast<int>(sliding.axes()) + 2, "the input");
  Shape shape = x.shape();
  for (std::size_t i = 0; i < sliding.axes(); ++i) {
    const graph::Window& window = sliding.window;
    shape[i + 2] = (shape[i + 2] - 1) * window.strides[i] + sliding.reach(i) - window.before[i] - window.after[i];
  }
  shape = call.optional_extents("output_shape", 2).value_or(shape);
  const Operand zeros = x.scalar(0).broadcast({graph::element_count(shape)});
  const Operand indices =
      call.operand(call.builder().checked_indices(call.input(1).reshape({x.count()}), zeros.count()));
  return call.operand(call.builder().scatter(zeros, indices, x.reshape({x.count()}), 0)).reshape(shape);
}

constexpr Operator pooling_table[] = {
    {"AveragePool", 1, average_pool_operator},
    {"GlobalAveragePool", 1, global_pool<Reduction::mean>},
    {"GlobalLpPool", 2, global_lp_pool},
    {"GlobalMaxPool", 1, global_pool<Reduction::max>},
    {"LpPool", 2, lp_pool},
    {"MaxPool", 1, max_pool_operator},
    {"MaxUnpool", 9, max_unpool, "The indices count through the output, also where `output_shape` is given."},
    {"NhwcMaxPool", 1, nhwc_max_pool, "", microsoft},
};

}  // namespace

Operand average_pool(Call& call, const Operand& x) {
  const Pooling pooling = read_pooling(call, x);
  return call.operand(graph::average_pool(call.builder(), x, pooling.size, pooling.window,
                                          call.flag("count_include_pad"), pooling.overhang));
}

Operand max_pool(Call& call, const Operand& x) {
  const Pooling pooling = read_pooling(call, x);
  return call.operand(graph::max_pool(call.builder(), x, pooling.size, pooling.window_with_overhang()));
}

Family pooling_operators() { return pooling_table; }

}  // namespace jink::onnx
