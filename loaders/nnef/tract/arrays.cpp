// tract's operations on shapes and indices.
#include <cmath>

#include "engine/cook/compose/indexing.hpp"
#include "engine/cook/graph/infer.hpp"
#include "loaders/nnef/operations/operation.hpp"

namespace jink::nnef {
namespace {

Item shape_of(Call& call) {
  const Operand x = call.tensor("input");
  return call.builder.measure({x.rank()}, x.shape());
}

Item broadcast(Call& call) { return call.tensor("input").broadcast(call.extents("shape")); }

// Every `stride`th element of those from `modulo` on, starting at the last if the stride is negative.
Item downsample(Call& call) {
  const Operand x = call.tensor("input");
  const std::int64_t axis = call.integer("axis"), stride = call.integer("stride"), first = call.integer("modulo", 0);
  graph::check_range(first, 0, "'modulo'");
  graph::check_range(stride, -graph::max_extent, "a stride");
  if (stride == 0) fail(Fault::invalid_model, "a stride cannot be 0");
  const Extent count = divide_up(maximum(x.extent(axis) - first, 0), std::abs(stride));
  return x.slice(axis, stride > 0 ? Extent(first) : x.extent(axis) - 1, count, stride);
}

// `len` is the size of the result. It is known even where the data decide the start.
Item dyn_slice(Call& call) {
  const Operand x = call.tensor("input");
  const std::int64_t axis = call.integer("axis");
  const Operand start = call.indices("start").reshape({});
  if (call.builder.find_extents(start) || !call.find("len")) {
    const Extent first = call.extent("start");
    return x.slice(axis, first, call.extent("end") - first);
  }
  const Operand positions = iota(call.builder, call.extent("len"), start.type()) + start;
  return x.gather(x.sibling(call.builder.checked_indices(positions, x.extent(axis))), axis);
}

Item range(Call& call) {
  const Operands bounds = call.operands({"start", "end", "step"});
  const double step = call.scalar("step");
  if (step == 0) fail(Fault::invalid_model, "a step cannot be 0");
  if (!kernels::is_float(bounds[0].type())) {
    const Extent distance = call.extent("end") - call.extent("start");
    const Extent count = divide_up(maximum(step > 0 ? distance : -distance, 0), std::abs(call.integer("step")));
    const Operand start = bounds[0].reshape({});
    return iota(call.builder, count, bounds[0].type()) * step + start;
  }
  const double start = call.scalar("start");
  const double count = std::max(std::ceil((call.scalar("end") - start) / step), 0.0);
  if (!(count <= static_cast<double>(graph::max_extent))) fail(Fault::limit, "the range has {} elements", count);
  return graph::tabulate(call.builder, bounds[0].type(), {static_cast<std::int64_t>(count)},
                         [&](std::int64_t i) { return start + static_cast<double>(i) * step; });
}

Item gather_elements(Call& call) {
  const Operand x = call.tensor("input");
  const int axis = call.axis(x);
  return x.gather_elements(call.indices("indices", x.extent(axis)), axis);
}

Item gather_nd(Call& call) {
  return graph::gather_nd(call.tensor("input"), call.indices("indices"), call.integer("batch_dims", 0));
}

Function read_combination(const Call& call) {
  return call.choice<Function>("reduction", "none",
                               {{"none", Function::copy},
                                {"add", Function::add},
                                {"mul", Function::multiply},
                                {"min", Function::min},
                                {"max", Function::max}});
}

Item scatter_elements(Call& call) {
  const Operand data = call.tensor("input"), indices = call.indices("indices", data.extent(call.axis(data)));
  const Operand updates = call.tensor("updates").cast(data.type());
  return call.builder.scatter(data, indices, updates, call.integer("axis"), read_combination(call));
}

Item scatter_nd(Call& call) {
  const Operand data = call.tensor("input"), indices = call.indices("indices");
  return graph::scatter_nd(data, indices, call.tensor("updates").cast(data.type()), read_combination(call));
}

Item one_hot(Call& call) {
  const Extent classes = call.extent("dim");
  const Operand indices(call.builder,
                        call.builder.checked_indices(call.indices("input"), classes, /*from_front=*/true));
  const Operand is_on = graph::one_hot(indices, classes, call.integer("axis"));
  const Operand on = is_on.sibling(call.builder.scalar(Type::f32, call.scalar("value_on", 1)));
  return select(is_on, on, call.scalar("value_off", 0));
}

Item trilu(Call& call) {
  const Operand x = call.tensor("input");
  return graph::triangle(x, call.tensor("k").cast(Type::i64).reshape({}), call.logical("upper"));
}

Item topk(Call& call) {
  const Builder::Ranked best =
      call.builder.top_k(call.tensor("input"), call.integer("axis"), call.extent("k"), call.logical("largest"));
  return Values{best.values, best.indices};
}

Item cumsum(Call& call) {
  return graph::accumulate(Reduction::sum, call.tensor("input"), call.integer("axis"), call.logical("exclusive", false),
                           call.logical("reverse", false));
}

constexpr Operation tract_array_table[] = {
    {"tract_core_shape_of", "input", shape_of},
    {"tract_core_broadcast", "input shape", broadcast},
    {"tract_core_downsample", "input axis stride modulo", downsample},
    {"tract_core_dyn_slice", "input start end len axis", dyn_slice},
    {"tract_core_range", "start end step", range},
    {"tract_core_gather_elements", "input indices axis", gather_elements},
    {"tract_core_gather_nd", "input indices batch_dims", gather_nd},
    {"tract_core_scatter_elements", "input indices updates axis reduction", scatter_elements},
    {"tract_core_scatter_nd", "input indices updates reduction", scatter_nd},
    {"tract_core_one_hot", "input axis dim value_off value_on", one_hot},
    {"tract_core_trilu", "input k upper", trilu},
    {"tract_core_topk", "input k axis largest", topk},
    {"tract_core_cumsum", "input axis exclusive reverse", cumsum},
};

}  // namespace

Operations tract_array_operations() { return tract_array_table; }

}  // namespace jink::nnef
