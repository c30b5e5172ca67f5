#include "engine/cook/compose/einsum.hpp"

#include <algorithm>

namespace jink::graph {
namespace {

int position(const Ints& labels, std::int64_t label) {
  return static_cast<int>(std::ranges::find(labels, label) - labels.begin());
}

bool contains(const Ints& labels, std::int64_t label) { return position(labels, label) < std::ssize(labels); }

Ints shared(Ints labels, const Ints& others) {
  std::erase_if(labels, [&](std::int64_t label) { return !contains(others, label); });
  return labels;
}

Ints without(Ints labels, const Ints& others) {
  std::erase_if(labels, [&](std::int64_t label) { return contains(others, label); });
  return labels;
}

template <class List>
List joined(List first, const List& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Ints positions(const Ints& labels, const Ints& wanted) {
  Ints result;
  for (const std::int64_t label : wanted) result.push_back(position(labels, label));
  return result;
}

// Orders the axes as `order` does, which holds all of the factor's labels. Each other label gets an axis of extent 1.
Operand arrange(const Labelled& factor, const Ints& order) {
  return factor.operand.transpose(positions(factor.labels, shared(order, factor.labels)))
      .unsqueeze(positions(order, without(order, factor.labels)));
}

Labelled take_diagonals(const Labelled& factor) {
  for (int second = 0; second < std::ssize(factor.labels); ++second) {
    const std::int64_t label = factor.labels[static_cast<std::size_t>(second)];
    const int first = position(factor.labels, label);
    if (first == second) continue;
    const std::int64_t extent = factor.operand.extent(first);
    if (extent != factor.operand.extent(second)) fail(Fault::invalid_model, "a diagonal's axes differ in extent");
    const Operand square = factor.operand.move_axis(second, first + 1);
    Labelled diagonal{square.reshape_axes(first, first + 2, {extent * extent}).slice(first, 0, extent, extent + 1),
                      factor.labels};
    diagonal.labels.erase(diagonal.labels.begin() + second);
    return take_diagonals(diagonal);
  }
  return factor;
}

Labelled sum_all_but(const Labelled& factor, const Ints& kept) {
  const Ints axes = positions(factor.labels, without(factor.labels, kept));
  return {factor.operand.reduce(Reduction::sum, axes, false), shared(factor.labels, kept)};
}

// Every label is in both factors, or is kept.
Labelled contract(const Labelled& left, const Labelled& right, const Ints& kept) {
  const Ints batch = shared(shared(left.labels, right.labels), kept);
  const Ints inner = without(left.labels, kept);
  const Ints rows = without(left.labels, right.labels);
  const Ints columns = without(right.labels, left.labels);
  const Ints labels = joined(joined(batch, rows), columns);
  if (inner.empty()) {
    const Operand factor = arrange(right, labels);
    return {arrange(left, labels) * factor, labels};
  }

  const auto first = static_cast<int>(batch.size());
  const int rows_end = first + static_cast<int>(rows.size());
  const int columns_end = first + static_cast<int>(columns.size());
  Operand a = arrange(left, joined(joined(batch, rows), inner));
  Operand b = arrange(right, joined(joined(batch, columns), inner));
  a = a.broadcast(b.extents(columns_end, b.rank()));
  b = b.broadcast(a.extents(rows_end, a.rank()));
  const Extent depth = a.count(rows_end, a.rank());
  const Operand matrices = b.reshape_axes(first, b.rank(), {b.count(first, columns_end), depth});
  const Operand product = matmul(a.reshape_axes(first, a.rank(), {a.count(first, rows_end), depth}), matrices, true);
  const Shape extents = joined(a.extents(first, rows_end), b.extents(first, columns_end));
  return {product.reshape_axes(first, first + 2, extents), labels};
}

}  // namespace

Operand einsum(std::vector<Labelled> factors, const Ints& result_labels) {
  if (factors.empty()) fail(Fault::invalid_model, "an einsum needs an operand");
  for (Labelled& factor : factors) {
    with_rank(factor.operand, static_cast<int>(factor.labels.size()), "an operand of this einsum");
    factor = take_diagonals(factor);
  }
  // What is still needed once factor i has been multiplied in.
  std::vector<Ints> kept(factors.size(), result_labels);
  for (std::size_t i = factors.size() - 1; i > 0; --i) {
    kept[i - 1] = joined(kept[i], without(factors[i].labels, kept[i]));
  }
  Labelled product = sum_all_but(factors.front(), kept.front());
  for (std::size_t i = 1; i < factors.size(); ++i) {
    const Labelled factor = sum_all_but(factors[i], joined(kept[i], product.labels));
    // A constant belongs on the right, where it is packed as weights.
    const bool swap = product.operand.find_constant() && !factor.operand.find_constant();
    product = swap ? contract(factor, product, kept[i]) : contract(product, factor, kept[i]);
  }
  return arrange(product, result_labels);
}

}  // namespace jink::graph
