// Reductions, which keep their axes, and the normalizations that are made of them.
#include <algorithm>
#include <utility>

#include "loaders/nnef/operations/elementwise.hpp"
#include "loaders/nnef/operations/operation.hpp"

namespace jink::nnef {
namespace {

Operand reduced(const Call& call, Reduction reduction, const Operand& x) {
  return x.reduce(reduction, call.integers("axes"));
}

template <Reduction reduction>
Item reduce(Call& call) {
  return reduced(call, reduction, call.tensor("input"));
}

Item sum_reduce(Call& call) {
  return reduced(call, call.logical("normalize", false) ? Reduction::mean : Reduction::sum, call.tensor("input"));
}

template <Reduction reduction>
Item logical_reduce(Call& call) {
  return reduced(call, reduction, call.tensor("input").cast(Type::boolean));
}

// Makes one axis of several, in row-major order, where the first of them was. The others stay, with extent 1.
std::pair<Value, std::int64_t> merge_axes(Builder& builder, Value x, Ints axes) {
  if (axes.empty()) fail(Fault::invalid_model, "there are no axes to search");
  for (std::int64_t& axis : axes) axis = builder.axis(x, axis);
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  Shape merged = builder.shape(x);
  for (std::int64_t i = 1; i < std::ssize(axes); ++i) {
    x = builder.move_axis(x, axes[i], axes[0] + i);
    merged[axes[0]] *= std::exchange(merged[axes[i]], 1);
  }
  return {builder.reshape(x, merged), axes[0]};
}

enum class Tie { first, last };

template <bool largest, Tie tie>
Item search(Call& call) {
  Builder& builder = call.builder;
  const auto [x, axis] = merge_axes(builder, call.tensor("input"), call.integers("axes"));
  if (tie == Tie::first) return builder.top_k(x, axis, 1, largest).indices;
  const Value from_end = builder.top_k(builder.reverse(x, axis), axis, 1, largest).indices;
  return (builder.shape(x)[axis] - 1) - Operand(builder, from_end);
}

Item moments(Call& call) {
  const Operand x = call.real("input"), mean = reduced(call, Reduction::mean, x);
  return Values{mean, reduced(call, Reduction::mean, square(x - mean))};
}

Item l1_normalization(Call& call) {
  const Operand x = call.real("input");
  return divide_by_norm(call, x, reduced(call, Reduction::sum, apply(Function::abs, x)));
}

Item l2_normalization(Call& call) {
  const Operand x = call.real("input");
  return divide_by_norm(call, x, apply(Function::sqrt, reduced(call, Reduction::sum, square(x))));
}

Item batch_normalization(Call& call) {
  const Operands operands = call.operands({"input", "mean", "variance", "offset", "scale"});
  const Operand &x = operands[0], &mean = operands[1], &variance = operands[2], &offset = operands[3],
                &scale = operands[4];
  const Operand factor = scale / apply(Function::sqrt, variance + call.scalar("epsilon"));
  return (x - mean) * factor + offset;
}

constexpr Operation reduction_table[] = {
    {"sum_reduce", "input axes normalize", sum_reduce},
    {"mean_reduce", "input axes", reduce<Reduction::mean>},
    {"max_reduce", "input axes", reduce<Reduction::max>},
    {"min_reduce", "input axes", reduce<Reduction::min>},
    {"any_reduce", "input axes", logical_reduce<Reduction::max>},
    {"all_reduce", "input axes", logical_reduce<Reduction::min>},
    {"argmax_reduce", "input axes", search<true, Tie::first>},
    {"argmin_reduce", "input axes", search<false, Tie::first>},
    {"moments", "input axes", moments},
    {"l1_normalization", "input axes bias epsilon", l1_normalization},
    {"l2_normalization", "input axes bias epsilon", l2_normalization},
    {"batch_normalization", "input mean variance offset scale epsilon", batch_normalization},

    {"tract_core_product_reduce", "input axes", reduce<Reduction::product>},
    {"tract_core_argmax_reduce_last", "input axes", search<true, Tie::last>},
    {"tract_core_argmin_reduce_last", "input axes", search<false, Tie::last>},
};

}  // namespace

Operations reduction_operations() { return reduction_table; }

}  // namespace jink::nnef
