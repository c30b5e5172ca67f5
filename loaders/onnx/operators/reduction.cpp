// Reductions, running reductions, rankings and softmax.
#include <limits>

#include "engine/cook/compose/indexing.hpp"
#include "loaders/onnx/operators/table.hpp"

namespace jink::onnx {
namespace {

using Reducer = Operand (*)(const Operand& x, const Ints& axes, bool keep_axes);

template <Reducer reducer>
Results reduce(Call& call) {
  const Operand x = call.input(0);
  Ints axes = call.optional_list("axes", 1).value_or(Ints{});
  if (!call.flag("noop_with_empty_axes") && axes.empty()) axes = x.axes_from(0);
  return reducer(x, axes, call.flag("keepdims", true));
}

template <Reduction reduction>
Operand plain(const Operand& x, const Ints& axes, bool keep_axes) {
  return x.reduce(reduction, axes, keep_axes);
}

Operand l1(const Operand& x, const Ints& axes, bool keep_axes) {
  return apply(Function::abs, x).reduce(Reduction::sum, axes, keep_axes);
}

Operand sum_square(const Operand& x, const Ints& axes, bool keep_axes) {
  return (x * x).reduce(Reduction::sum, axes, keep_axes);
}

Operand l2(const Operand& x, const Ints& axes, bool keep_axes) {
  const Operand real = is_float(x.type()) ? x : x.cast(Type::f64);
  return apply(Function::sqrt, sum_square(real, axes, keep_axes)).cast(x.type());
}

Operand log_sum(const Operand& x, const Ints& axes, bool keep_axes) {
  return apply(Function::log, x.reduce(Reduction::sum, axes, keep_axes));
}

// The peak is taken out so that nothing overflows. It is made finite so that infinities do not cancel.
Operand log_sum_exp(const Operand& x, const Ints& axes, bool keep_axes) {
  const double largest = x.type() == Type::f64 ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
  const Operand peak = clamp(x.reduce(Reduction::max, axes), -largest, largest);
  const Operand result = log_sum(apply(Function::exp, x - peak), axes, true) + peak;
  return keep_axes ? result : result.squeeze(axes);
}

Operand best_index(const Operand& x, std::int64_t axis, bool largest) {
  return x.sibling(x.builder().top_k(x, axis, 1, largest).indices);
}

template <bool largest>
Results arg_extreme(Call& call) {
  const Operand x = call.input(0);
  const std::int64_t axis = call.integer("axis", 0);
  const Operand index = call.flag("select_last_index")
                            ? (x.extent(axis) - 1) - best_index(x.reverse(axis), axis, largest)
                            : best_index(x, axis, largest);
  return call.flag("keepdims", true) ? index : index.squeeze({axis});
}

Results top_k(Call& call) {
  call.ignore("sorted");  // Sorted is one of the orders that unsorted allows.
  const Extents k = call.opset() < 10 ? Extents{call.integer("k")} : call.extents("k", 1);
  if (k.size() != 1) invalid("k must be one number");
  const auto [values, indices] =
      call.builder().top_k(call.input(0), call.integer("axis", -1), k[0], call.flag("largest", true));
  return {call.operand(values), call.operand(indices)};
}

template <Reduction reduction>
Results cumulative(Call& call) {
  const std::int64_t axis = call.integer_input(1, "the axis");
  return accumulate(reduction, call.input(0), axis, call.flag("exclusive"), call.flag("reverse"));
}

Operand log_add_exp(const Operand& a, const Operand& b) {
  const Operand same = equal(a, b);  // Also where both are infinite, and their difference is not a number.
  const Operand gap = select(same, 0, apply(Function::abs, a - b));
  const Operand excess = apply(Function::softplus, -gap);
  return maximum(a, b) + excess;
}

// Each round doubles the length of the prefixes that are summed.
Results log_cum_sum_exp(Call& call) {
  Operand x = call.input(0);
  const std::int64_t axis = call.integer("axis", 0);
  for (std::int64_t shift = 1; shift < x.extent(axis).most() && x.count() != 0; shift *= 2) {
    const Operand padded = x.pad_axis(axis, shift, 0, -std::numeric_limits<double>::infinity());
    x = log_add_exp(x, padded.slice(axis, 0, x.extent(axis)));
  }
  return x;
}

// Before opset 13, the axis and all that follow it count as one.
template <Operand (*function)(const Operand&, int)>
Results along_softmax_axis(Call& call) {
  const Operand x = call.input(0);
  const bool merges = call.opset() < 13;
  const int axis = x.axis(call.integer("axis", merges && x.rank() > 1 ? 1 : -1));
  if (!merges) return function(x, axis);
  return function(x.reshape_axes(axis, x.rank(), {x.count(axis, x.rank())}), axis).reshape(x.shape());
}

Operand softmax(const Operand& x, int axis) { return x.softmax(axis); }
Operand log_softmax(const Operand& x, int axis) { return x.softmax(axis, true); }

Operand hardmax(const Operand& x, int axis) {
  return one_hot(best_index(x, axis, true).squeeze({axis}), x.extent(axis), axis).cast(x.type());
}

constexpr Operator reduction_table[] = {
    {"ArgMax", 1, arg_extreme<true>},
    {"ArgMin", 1, arg_extreme<false>},
    {"CumProd", 26, cumulative<Reduction::product>},
    {"CumSum", 11, cumulative<Reduction::sum>},
    {"Hardmax", 1, along_softmax_axis<hardmax>},
    {"LogCumSumExp", 29, log_cum_sum_exp},
    {"LogSoftmax", 1, along_softmax_axis<log_softmax>},
    {"ReduceL1", 1, reduce<l1>},
    {"ReduceL2", 1, reduce<l2>},
    {"ReduceLogSum", 1, reduce<log_sum>},
    {"ReduceLogSumExp", 1, reduce<log_sum_exp>},
    {"ReduceMax", 1, reduce<plain<Reduction::max>>},
    {"ReduceMean", 1, reduce<plain<Reduction::mean>>},
    {"ReduceMin", 1, reduce<plain<Reduction::min>>},
    {"ReduceProd", 1, reduce<plain<Reduction::product>>},
    {"ReduceSum", 1, reduce<plain<Reduction::sum>>},
    {"ReduceSumSquare", 1, reduce<sum_square>},
    {"Softmax", 1, along_softmax_axis<softmax>},
    {"TopK", 1, top_k, "Always sorted."},
};

}  // namespace

Family reduction_operators() { return reduction_table; }

}  // namespace jink::onnx
