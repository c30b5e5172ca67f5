// Turns a gather or a scatter whose indices are constant and regular into slices and a concat.
#include <algorithm>
#include <vector>

#include "engine/cook/optimize/arithmetic.hpp"
#include "engine/cook/optimize/passes.hpp"
#include "engine/cook/optimize/views.hpp"

namespace jink::optimize {
namespace {

struct Run {
  std::int64_t start, step, count;
};

// Each run becomes a copy, so there must be few, and long enough to pay for their steps.
constexpr std::size_t max_runs = 4;
constexpr std::int64_t min_run_elements = 64;

std::vector<Run> find_runs(const Ints& indices) {
  std::vector<Run> runs;
  for (std::size_t i = 0; i < indices.size() && runs.size() <= max_runs; ++i) {
    if (!runs.empty() && runs.back().count == 1) runs.back().step = indices[i] - indices[i - 1];
    if (!runs.empty() && indices[i] == indices[i - 1] + runs.back().step) {
      ++runs.back().count;
    } else {
      runs.push_back({indices[i], 1, 1});
    }
  }
  return runs;
}

// The run's indices count from `origin`.
Value take(Rewriter& graph, Value data, int axis, const Extent& origin, const Run& run) {
  if (run.step != 0) return slice(graph, data, axis, origin + run.start, run.count, run.step);
  Shape shape = graph.shape(data);
  shape[axis] = run.count;
  return broadcast(graph, slice(graph, data, axis, origin + run.start, 1), shape);
}

Rewrite slice_for_gather(Rewriter& graph, const Node& node) {
  const auto* gather = std::get_if<Gather>(&node.op);
  const Tensor* constant = gather ? graph.find_constant(node.inputs[1]) : nullptr;
  if (!constant) return {};
  const Value data = node.inputs[0];
  const Extent& extent = graph.shape(data)[gather->axis];
  Ints indices = constant->to_ints();
  Extent origin = 0;
  if (extent.is_fixed()) {
    const std::int64_t size = extent;
    for (std::int64_t& index : indices) index = std::clamp<std::int64_t>(index < 0 ? index + size : index, 0, size - 1);
  } else {
    // All must count from one end, and exist at every length.
    const auto [least, most] = std::ranges::minmax(indices);
    if (least < -extent.least() || most >= extent.least() || (least < 0 && most >= 0)) return {};
    if (least < 0) origin = extent;
  }

  const std::vector<Run> runs = find_runs(indices);
  const bool pays =
      runs.size() <= max_runs && graph.typical_count(node.outputs[0]) >= min_run_elements * std::ssize(runs);
  if (runs.size() > 1 && !pays) return {};
  Values parts;
  for (const Run& run : runs) parts.push_back(take(graph, data, gather->axis, origin, run));
  return reshape(graph, concat(graph, parts, gather->axis), graph.shape(node.outputs[0]));
}

// Where each update goes in the flat data. Empty if one falls outside.
Ints find_targets(const Tensor& indices, const Shape& data, int axis) {
  const Ints strides = dense_strides(data);
  Ints targets = indices.to_ints();
  Ints place(data.size(), 0);
  for (std::int64_t& target : targets) {
    const std::int64_t index = target < 0 ? target + std::int64_t{data[axis]} : target;
    if (index < 0 || index >= data[axis]) return {};
    target = 0;
    for (int i = 0; i < std::ssize(data); ++i) target += (i == axis ? index : place[i]) * strides[i];
    for (std::size_t i = place.size(); i-- > 0;) {
      if (++place[i] < indices.shape()[i]) break;
      place[i] = 0;
    }
  }
  return targets;
}

// Sees the data as a matrix, of which the updates replace a band of columns.
Rewrite concat_for_scatter(Rewriter& graph, const Node& node) {
  const auto* scatter = std::get_if<Scatter>(&node.op);
  const Tensor* indices = scatter ? graph.find_constant(node.inputs[1]) : nullptr;
  if (!indices || indices->shape() != graph.shape(node.inputs[2])) return {};
  const Value data = node.inputs[0];
  const Ints targets = find_targets(*indices, graph.shape(data), scatter->axis);
  if (targets.empty()) return {};

  const std::int64_t first = targets[0];
  std::int64_t band = 1;
  while (band < std::ssize(targets) && targets[band] == first + band) ++band;
  const std::int64_t rows = std::ssize(targets) / band;
  const std::int64_t columns = graph.count(data) / rows;
  if (rows * band != std::ssize(targets) || rows * columns != graph.count(data) || first + band > columns) return {};
  for (std::int64_t row = 0, i = 0; row < rows; ++row) {
    for (std::int64_t column = first; column < first + band; ++column) {
      if (targets[i++] != row * columns + column) return {};
    }
  }

  const Value matrix = reshape(graph, data, {rows, columns});
  Values parts{reshape(graph, node.inputs[2], {rows, band})};
  if (scatter->combine != Function::copy) {
    parts[0] = apply(graph, scatter->combine, {slice(graph, matrix, 1, first, band), parts[0]});
  }
  if (first > 0) parts.insert(parts.begin(), slice(graph, matrix, 1, 0, first));
  if (first + band < columns) parts.push_back(slice(graph, matrix, 1, first + band, columns - first - band));
  return reshape(graph, concat(graph, parts, 1), graph.shape(data));
}

}  // namespace

void slice_for_indices(Rewriter& graph) { graph.sweep(first_of<slice_for_gather, concat_for_scatter>); }

}  // namespace jink::optimize
