// tract's operations on shapes and indices.
#include <cmath>

#include "engine/cook/compose/indexing.hpp"
#include "engine/cook/graph/infer.hpp"
#include "loaders/nnef/operations/operation.hpp"

namespace jink::nnef {
namespace {

Item shape_of(Call& call) {
  const Operand x = call.tensor("input");
  return call.builder.constant(graph::Tensor::from_ints({x.rank()}, graph::Ints(x.shape())));
}

Item broadcast(Call& call) { return call.tensor("input").broadcast(call.integers("shape")); }

// Every `stride`th element of those from `modulo` on, starting at the last if the stride is negative.
Item downsample(Call& call) {
  const Operand x = call.tensor("input");
  const std::int64_t axis = call.integer("axis"), stride = call.integer("stride"), first = call.integer("modulo", 0);
  graph::check_range(first, 0, "'modulo'");
  graph::check_range(stride, -graph::max_extent, "a stride");
  if (stride == 0) fail(Fault::invalid_model, "a stride cannot be 0");
  const std::int64_t available = std::max<std::int64_t>(x.extent(axis) - first, 0);
  const std::int64_t count = (available + std::abs(stride) - 1) / std::abs(stride);
  return x.slice(axis, stride > 0 ? graph::Extent(first) : x.extent(axis) - 1, count, stride);
}

Item dyn_slice(Call& call) {
  const std::int64_t start = call.integer("start"), end = call.integer("end");
  graph::check_range(start, 0, "'start'");
  graph::check_range(end, start, "'end'");
  return call.tensor("input").slice(call.integer("axis"), start, end - start);
}

Item range(Call& call) {
  const double start = call.scalar("start"), step = call.scalar("step");
  const double count = std::max(std::ceil((call.scalar("end") - start) / step), 0.0);
  if (!(count <= static_cast<double>(graph::max_extent))) fail(Fault::limit, "the range has {} elements", count);
  return graph::tabulate(call.builder, call.operands({"start", "end", "step"})[0].type(),
                         {static_cast<std::int64_t>(count)},
                         [&](std::int64_t i) { return start + static_cast<double>(i) * step; });
}

Item gather_elements(Call& call) {
  return call.tensor("input").gather_elements(call.indices("indices"), call.integer("axis"));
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
  const Operand data = call.tensor("input"), indices = call.indices("indices");
  const Operand updates = call.tensor("updates").cast(data.type());
  return call.builder.scatter(data, indices, updates, call.integer("axis"), read_combination(call));
}

Item scatter_nd(Call& call) {
  const Operand data = call.tensor("input"), indices = call.indices("indices");
  return graph::scatter_nd(data, indices, call.tensor("updates").cast(data.type()), read_combination(call));
}

Item one_hot(Call& call) {
  const Operand indices = call.indices("input");
  const std::int64_t classes = call.integer("dim");
  const Operand from_end = indices + static_cast<double>(classes);
  const Operand is_on = graph::one_hot(select(less(indices, 0), from_end, indices), classes, call.integer("axis"));
  const Operand on = is_on.sibling(call.builder.scalar(Type::f32, call.scalar("value_on", 1)));
  return select(is_on, on, call.scalar("value_off", 0));
}

Item trilu(Call& call) {
  const Operand x = call.tensor("input");
  return graph::triangle(x, call.tensor("k").cast(Type::i64).reshape({}), call.logical("upper"));
}

Item topk(Call& call) {
  const Builder::Ranked best =
      call.builder.top_k(call.tensor("input"), call.integer("axis"), call.integer("k"), call.logical("largest"));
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
