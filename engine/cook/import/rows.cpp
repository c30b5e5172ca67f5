// Which row each element belongs to. row_prover.hpp explains the proof.
#include "engine/cook/import/rows.hpp"

#include "engine/cook/graph/graphviz.hpp"
#include "engine/cook/graph/op_extents.hpp"
#include "engine/cook/import/row_axes.hpp"
#include "engine/cook/import/row_prover.hpp"

namespace jink::cook {

using graph::Extent;

std::vector<RowPlace> RowProver::run() {
  for (const graph::Port& input : graph_.inputs) fact(input.value) = whole_rows(input.value);
  for (const Node& node : graph_.nodes) {
    blamed_ = [&] { return fmt::format("node '{}' ({})", node.name, describe(node.op)); };
    visit(node);
    for (const Value output : node.outputs) producers_[index_of(output)] = &node;
  }
  for (const graph::Condition& condition : graph_.conditions) {
    blamed_ = [&] { return fmt::format("the model ({})", condition.reason); };
    const Extent difference = condition.left - condition.right;
    expect(!has_batch(exact_quotient(difference, Extent(batch_)).value_or(difference)), counts);
  }
  std::vector<RowPlace> places;
  for (const graph::Port& output : graph_.outputs) {
    blamed_ = [&] { return fmt::format("output '{}'", output.name); };
    places.push_back(place_of_output(output.value));
  }
  return places;
}

void RowProver::expect(bool holds, const char* problem) const {
  if (!holds) throw RowsMayMix(fmt::format("{} {}", blamed_(), problem));
}

Extent RowProver::per_row(const Extent& extent) const {
  const std::optional<Extent> quotient = exact_quotient(extent, Extent(batch_));
  expect(quotient && !has_batch(*quotient), counts);
  return *quotient;
}

RowProver::RowAxis RowProver::row_axis(Value value) const {
  const Shape& extents = shape(value);
  const auto is_rows = [&](const Extent& extent) { return has_batch(extent); };
  expect(std::ranges::count_if(extents, is_rows) == 1, mixes);
  const auto axis = std::ranges::find_if(extents, is_rows) - extents.begin();
  return {static_cast<int>(axis), per_row(extents[axis]), graph::element_count(std::span(extents).subspan(axis + 1))};
}

// For a value that may be cut anywhere, as an input or noise may: each row is one run.
RowProver::Fact RowProver::whole_rows(Value value) const {
  if (!has_batch(shape(value))) return {};
  const RowAxis rows = row_axis(value);
  return {.kind = Fact::Kind::split, .stride = rows.per_row * rows.after};
}

Extent RowProver::run_of(Value value) {
  const RowAxis rows = row_axis(value);
  const std::optional<Extent> run = exact_quotient(fact(value).stride, rows.after);
  expect(run && exact_quotient(rows.per_row, *run), mixes);
  return *run;
}

bool RowProver::has_runs(Value value, const Extent& run) {
  return fact(value).is_uniform ? exact_quotient(row_axis(value).per_row, run).has_value() : run_of(value) == run;
}

void RowProver::visit(const Node& node) {
  const graph::Op& op = node.op;
  if (!is_one_of<graph::Reshape, graph::Broadcast, graph::Slice, graph::Random, graph::Iota, graph::ValidIndices,
                 graph::Choose>(op)) {
    for_each_extent(op, [&](const Extent& extent) { expect(!has_batch(extent), counts); });
  }
  if (is_one_of<graph::RepeatBegin, graph::RepeatEnd>(op)) return visit_repeat(node);
  if (is_one_of<graph::Choose>(op)) return visit_choice(node);

  const Extents row_terms = row_terms_of(node);
  const bool any_split = std::ranges::any_of(node.inputs, [&](Value x) { return fact(x).is_split(); });
  const bool any_per_row =
      std::ranges::any_of(node.inputs, [&](Value x) { return fact(x).kind == Fact::Kind::per_row; });
  const auto* reduce = std::get_if<graph::Reduce>(&op);
  for (const Value output : node.outputs) {
    Fact& result = fact(output);
    if (any_split && is_one_of<graph::Reshape>(op)) {
      result = {.kind = Fact::Kind::split, .stride = stride_after_reshape(node)};
    } else if (any_split && reduce && reduce->within_row && !has_batch(shape(output))) {
      result.kind = Fact::Kind::per_row;
    } else if (any_split) {
      expect(!any_per_row || is_one_of<graph::Elementwise, graph::Quantize, graph::Dequantize>(op), mixes);
      const Place place = place_of(node);
      const RowAxis rows = row_axis(output);
      expect(rows.axis == place.axis && exact_quotient(rows.per_row, place.run), mixes);
      result = {.kind = Fact::Kind::split, .stride = place.run * rows.after};
    } else if (has_batch(shape(output))) {
      expect(is_one_of<graph::Broadcast, graph::Random, graph::Iota>(op), counts);
      result = whole_rows(output);
      result.is_uniform = is_one_of<graph::Broadcast>(op) && !any_per_row;
    } else {
      for_each_extent(op, [&](const Extent& extent) { expect(!has_batch(extent), counts); });
      expect(!any_per_row || !defined_length(op), mixes);
      result.kind = any_per_row ? Fact::Kind::per_row : Fact::Kind::shared;
    }
    result.row_terms = row_terms;
  }
}

// [N, T] may become [N, T / 4, 4], where a condition makes T a multiple of 4. The stride is then spelled as the
// result's extents are, since only their forms can be compared.
Extent RowProver::stride_after_reshape(const Node& node) {
  const Extent& stride = fact(node.inputs[0]).stride;
  const Extent from = graph::element_count(shape(node.inputs[0])), to = graph::element_count(shape(node.outputs[0]));
  const std::optional<Extent> outer = from == to ? std::nullopt : exact_quotient(from, Extent(batch_) * stride);
  return outer ? exact_quotient(to, Extent(batch_) * *outer).value_or(stride) : stride;
}

RowProver::Place RowProver::place_of(const Node& node) {
  std::vector<std::size_t> split;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (fact(node.inputs[i]).is_split()) split.push_back(i);
  }
  if (indexes_rows(node)) return place_of_indexed_rows(node);

  const auto axis_of = [&](std::size_t i) { return output_axis(graph_, node, i, row_axis(node.inputs[i]).axis); };
  const std::size_t leader =
      std::ranges::min(split, {}, [&](std::size_t i) { return fact(node.inputs[i]).is_uniform; });
  expect(axis_of(leader).has_value(), mixes);
  const Place place{*axis_of(leader), run_of(node.inputs[leader])};
  for (const std::size_t i : split) expect(axis_of(i) == place.axis && has_runs(node.inputs[i], place.run), mixes);

  // Elsewhere a shared input broadcasts along the rows. In these ops it would meet only some of them.
  const bool pairs_elements =
      is_one_of<graph::GatherElements, graph::Scatter>(node.op) && indexed_axis(node.op) != place.axis;
  if (pairs_elements || is_one_of<graph::Concat>(node.op)) expect(split.size() == node.inputs.size(), counts);
  if (const auto* slice = std::get_if<graph::Slice>(&node.op)) {
    // Along the rows, a slice takes the same whole runs of each.
    for (int axis = 0; axis < std::ssize(slice->starts); ++axis) {
      const Extent& start = slice->starts[axis];
      expect(
          axis == place.axis ? slice->steps[axis] == 1 && exact_quotient(per_row(start), place.run) : !has_batch(start),
          counts);
    }
  }
  return place;
}

bool RowProver::indexes_rows(const Node& node) {
  const std::optional<int> axis = indexed_axis(node.op);
  return axis && has_batch(shape(node.inputs[0])[*axis]);
}

// A gather or a scatter along the rows themselves, whose indices keep each row to its own part.
RowProver::Place RowProver::place_of_indexed_rows(const Node& node) {
  const Value data = node.inputs[0], indices = node.inputs[1];
  const RowAxis rows = row_axis(data);
  expect(has_runs(data, rows.per_row) && fact(indices).is_split() && fact(indices).row_terms == Extents{rows.per_row},
         mixes);
  const int axis = row_axis(indices).axis;
  expect(is_one_of<graph::Gather>(node.op) || axis == rows.axis, mixes);
  if (!is_one_of<graph::Scatter>(node.op)) return {*output_axis(graph_, node, 1, axis), run_of(indices)};
  expect(fact(node.inputs[2]).is_split() && has_runs(node.inputs[2], run_of(indices)), mixes);
  return {rows.axis, rows.per_row};
}

// Slicing and stacking along axis 0 leave a stride as it is, and what is carried must come back as it went in.
void RowProver::visit_repeat(const Node& node) {
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const Fact& input = fact(node.inputs[i]);
    expect(!input.has_row_terms(), counts);
    fact(node.outputs[i]) = {.kind = input.kind, .stride = input.stride};
  }
  if (is_one_of<graph::RepeatBegin>(node.op)) return open_repeats_.push_back(&node);
  const auto& end = std::get<graph::RepeatEnd>(node.op);
  for (int i = 0; i < end.carried; ++i) {
    const Fact &first = fact(open_repeats_.back()->inputs[i]), &next = fact(node.inputs[i]);
    expect(first.kind == next.kind && first.stride == next.stride, mixes);
  }
  open_repeats_.pop_back();
}

void RowProver::visit_choice(const Node& node) {
  const std::size_t count = node.outputs.size();
  expect(fact(node.inputs[0]).kind == Fact::Kind::shared, mixes);
  for (std::size_t i = 0; i < count; ++i) {
    const Value output = node.outputs[i];
    fact(output) = whole_rows(output);
    for (const Value side : {node.inputs[1 + i], node.inputs[1 + count + i]}) {
      expect(!fact(side).has_row_terms(), counts);
      if (fact(side).is_split()) {
        expect(row_axis(side).axis == row_axis(output).axis && has_runs(side, row_axis(side).per_row), mixes);
      } else {
        expect(fact(side).kind == Fact::Kind::shared, mixes);
      }
    }
  }
}

RowPlace RowProver::place_of_output(Value value) {
  expect(!fact(value).has_row_terms(), counts);
  if (!has_batch(shape(value))) return {fact(value).kind == Fact::Kind::shared ? Batching::none : Batching::stacked};
  const RowAxis rows = row_axis(value);
  expect(graph::element_count(shape(value)) == 0 || fact(value).is_uniform ||
             fact(value).stride == rows.per_row * rows.after,
         "interleaves the rows of a batch");
  return {Batching::axis, static_cast<std::size_t>(rows.axis)};
}

std::vector<RowPlace> find_rows(const graph::Graph& graph, const graph::Length& batch) {
  return RowProver(graph, batch).run();
}

}  // namespace jink::cook
