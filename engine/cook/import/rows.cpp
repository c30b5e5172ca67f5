// The model has been imported with its batch as a length, N. The proof walks its nodes, and learns for each value which
// row every element belongs to.
//
// A value is *shared* by all rows, or it is *split*: seen as [outer, N, stride], each row holds what a batch of 1 holds
// as [outer, stride]. A reshape changes none of that, so it may merge the batch with other axes. Any other node needs N
// in exactly one axis, and must treat the positions along that axis alike and apart. For x of [N, 4, 3]:
//
//     x                      [N, 4, 3]    split, with stride 12
//     reshape                [4 * N, 3]   split, with stride 12: each row is a run of 4 along axis 0
//     softmax along axis 1   [4 * N, 3]   the same, as it does not work along axis 0
//     mean along axis 0      [1, 3]       refused
//
// N must not become data, with one exception. x[arange(N), i] is exported as a gather at 4 * arange(N) + i, so the
// proof also follows *row terms*: a value may be what a batch of 1 has, plus a multiple of the row's number. A gather
// along the rows is safe where that multiple is one row's extent.
#include "engine/cook/import/rows.hpp"

#include <algorithm>

#include "engine/cook/graph/graphviz.hpp"
#include "engine/cook/graph/op_extents.hpp"
#include "engine/cook/import/row_axes.hpp"

namespace jink::cook {
namespace {

using graph::Extent;
using graph::Extents;
using graph::Function;
using graph::Node;
using graph::Shape;
using graph::Value;

constexpr const char* mixes = "lets the rows of a batch affect each other";
constexpr const char* counts = "depends on the number of rows, or on a row's place among them";

template <class... Kinds>
bool is_one_of(const graph::Op& op) {
  return (std::holds_alternative<Kinds>(op) || ...);
}

struct Fact {
  enum class Kind : std::uint8_t {
    shared,
    split,
    per_row,  // Each row has its own, though the shape has no N. Only a reduction within the row makes one.
  };

  Kind kind = Kind::shared;
  Extent stride;
  bool is_uniform = false;  // It is the same all along its row axis, so any stride describes it.
  Extents row_terms{0};     // One for all its elements, or one for each position along its last axis.

  bool is_split() const { return kind == Kind::split; }
  bool has_row_terms() const { return std::ranges::count(row_terms, Extent(0)) < std::ssize(row_terms); }
};

// The axis of a shape whose extent is N * per_row.
struct RowAxis {
  int axis;
  Extent per_row;
  Extent after;  // The elements of the later axes.
};

// Where a node's outputs have their rows: along that axis, in runs of this extent.
struct Place {
  int axis;
  Extent run;
};

class Prover {
 public:
  Prover(const graph::Graph& graph, const graph::Length& batch)
      : graph_(graph), batch_(batch), facts_(graph.values.size()), producers_(graph.values.size()) {}

  std::vector<RowPlace> run() {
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

 private:
  void expect(bool holds, const char* problem) const {
    if (!holds) throw RowsMayMix(fmt::format("{} {}", blamed_(), problem));
  }

  Fact& fact(Value value) { return facts_[index_of(value)]; }
  const Shape& shape(Value value) const { return graph_[value].shape; }
  bool has_batch(const Extent& extent) const { return mentions(extent, batch_.index); }
  bool has_batch(const Shape& extents) const {
    return std::ranges::any_of(extents, [&](const Extent& extent) { return has_batch(extent); });
  }

  Extent per_row(const Extent& extent) const {
    const std::optional<Extent> quotient = exact_quotient(extent, Extent(batch_));
    expect(quotient && !has_batch(*quotient), counts);
    return *quotient;
  }

  RowAxis row_axis(Value value) const {
    const Shape& extents = shape(value);
    const auto is_rows = [&](const Extent& extent) { return has_batch(extent); };
    expect(std::ranges::count_if(extents, is_rows) == 1, mixes);
    const auto axis = std::ranges::find_if(extents, is_rows) - extents.begin();
    return {static_cast<int>(axis), per_row(extents[axis]), graph::element_count(std::span(extents).subspan(axis + 1))};
  }

  // For a value that may be cut anywhere, as an input or noise may: each row is one run.
  Fact whole_rows(Value value) const {
    if (!has_batch(shape(value))) return {};
    const RowAxis rows = row_axis(value);
    return {.kind = Fact::Kind::split, .stride = rows.per_row * rows.after};
  }

  Extent run_of(Value value) {
    const RowAxis rows = row_axis(value);
    const std::optional<Extent> run = exact_quotient(fact(value).stride, rows.after);
    expect(run && exact_quotient(rows.per_row, *run), mixes);
    return *run;
  }

  bool has_runs(Value value, const Extent& run) {
    return fact(value).is_uniform ? exact_quotient(row_axis(value).per_row, run).has_value() : run_of(value) == run;
  }

  void visit(const Node& node) {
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
        result = {.kind = Fact::Kind::split, .stride = fact(node.inputs[0]).stride};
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

  Place place_of(const Node& node) {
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
        expect(axis == place.axis ? slice->steps[axis] == 1 && exact_quotient(per_row(start), place.run)
                                  : !has_batch(start),
               counts);
      }
    }
    return place;
  }

  bool indexes_rows(const Node& node) {
    const std::optional<int> axis = indexed_axis(node.op);
    return axis && has_batch(shape(node.inputs[0])[*axis]);
  }

  // A gather or a scatter along the rows themselves, whose indices keep each row to its own part.
  Place place_of_indexed_rows(const Node& node) {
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

  // The number that all of a value's elements are, if that is plain.
  std::optional<Extent> scalar_of(Value value) const {
    if (graph::element_count(shape(value)) != 1) return std::nullopt;
    if (const auto& constant = graph_[value].constant) {
      const std::int64_t number = constant->to_ints()[0];
      return static_cast<double>(number) == constant->to_doubles()[0] ? std::optional<Extent>(number) : std::nullopt;
    }
    const Node* node = producers_[index_of(value)];
    if (node && is_one_of<graph::Cast>(node->op) && size_of(graph_[value].type) >= 4) return scalar_of(node->inputs[0]);
    const auto* measure = node ? std::get_if<graph::Measure>(&node->op) : nullptr;
    return measure ? std::optional(measure->values[0]) : std::nullopt;
  }

  // A value's row term at each position of a last axis of that extent.
  Extents spread_terms(Value value, const Extent& extent) {
    const Extents& terms = fact(value).row_terms;
    constexpr std::int64_t longest_tuple = 16;
    expect(extent.is_fixed() && extent <= longest_tuple, counts);
    return terms.size() > 1 ? terms : Extents(extent, terms[0]);
  }

  Extents row_terms_of(const Node& node) {
    const graph::Op& op = node.op;
    if (const auto* iota = std::get_if<graph::Iota>(&op); iota && has_batch(iota->count)) return {per_row(iota->count)};
    const auto has_terms = [&](Value input) { return fact(input).has_row_terms(); };
    if (std::ranges::none_of(node.inputs, has_terms)) return {0};
    if (indexes_rows(node)) {
      expect(std::ranges::count_if(node.inputs, has_terms) == 1 && has_terms(node.inputs[1]), counts);
      return {0};
    }
    Extents terms = terms_through(node);
    if (std::ranges::count(terms, terms[0]) == std::ssize(terms)) terms.resize(1);
    return terms;
  }

  Extents terms_through(const Node& node) {
    const graph::Op& op = node.op;
    const Shape &from = shape(node.inputs[0]), &to = shape(node.outputs[0]);
    const int last = static_cast<int>(from.size()) - 1;
    Extents terms = fact(node.inputs[0]).row_terms;
    if (const auto* each = std::get_if<graph::Elementwise>(&op)) return terms_of_arithmetic(each->function, node);
    if (const auto* concat = std::get_if<graph::Concat>(&op)) {
      if (std::ranges::all_of(node.inputs, [&](Value x) { return fact(x).row_terms == terms; }) &&
          (terms.size() == 1 || concat->axis != last)) {
        return terms;
      }
      expect(concat->axis == last, counts);
      terms.clear();
      for (const Value part : node.inputs)
        std::ranges::copy(spread_terms(part, shape(part).back()), std::back_inserter(terms));
    } else if (const auto* slice = std::get_if<graph::Slice>(&op)) {
      if (terms.size() == 1) return terms;
      expect(slice->starts[last].is_fixed() && to[last].is_fixed() && slice->steps[last] == 1, counts);
      return {terms.begin() + slice->starts[last].constant(),
              terms.begin() + (slice->starts[last] + to[last]).constant()};
    } else if (const auto* transpose = std::get_if<graph::Transpose>(&op)) {
      expect(terms.size() == 1 || transpose->order.back() == last, counts);
    } else if (const auto* check = std::get_if<graph::ValidIndices>(&op)) {
      expect(terms == Extents{per_row(check->extent)}, counts);
    } else if (const auto* cast = std::get_if<graph::Cast>(&op)) {
      expect(size_of(cast->type) >= 4, counts);
    } else {
      expect(is_one_of<graph::Reshape, graph::Broadcast>(op) && (terms.size() == 1 || from.back() == to.back()),
             counts);
    }
    return terms;
  }

  Extents terms_of_arithmetic(Function function, const Node& node) {
    expect(function == Function::add || function == Function::subtract || function == Function::multiply, counts);
    Value a = node.inputs[0], b = node.inputs[1];
    if (function == Function::multiply) {
      if (fact(b).has_row_terms()) std::swap(a, b);
      const std::optional<Extent> factor = scalar_of(b);
      expect(factor.has_value(), counts);
      Extents terms = fact(a).row_terms;
      for (Extent& term : terms) term *= *factor;
      return terms;
    }
    const std::size_t count = std::max(fact(a).row_terms.size(), fact(b).row_terms.size());
    Extents terms = spread_terms(a, count);
    const Extents others = spread_terms(b, count);
    for (std::size_t i = 0; i < count; ++i) terms[i] += function == Function::add ? others[i] : -others[i];
    return terms;
  }

  // Slicing and stacking along axis 0 leave a stride as it is, and what is carried must come back as it went in.
  void visit_repeat(const Node& node) {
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

  void visit_choice(const Node& node) {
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

  RowPlace place_of_output(Value value) {
    expect(!fact(value).has_row_terms(), counts);
    if (!has_batch(shape(value))) return {fact(value).kind == Fact::Kind::shared ? Batching::none : Batching::stacked};
    const RowAxis rows = row_axis(value);
    expect(graph::element_count(shape(value)) == 0 || fact(value).is_uniform ||
               fact(value).stride == rows.per_row * rows.after,
           "interleaves the rows of a batch");
    return {Batching::axis, static_cast<std::size_t>(rows.axis)};
  }

  const graph::Graph& graph_;
  const graph::Length& batch_;
  std::vector<Fact> facts_;
  std::vector<const Node*> producers_;
  std::vector<const Node*> open_repeats_;
  std::function<std::string()> blamed_ = [] { return std::string("an input"); };
};

}  // namespace

std::vector<RowPlace> find_rows(const graph::Graph& graph, const graph::Length& batch) {
  return Prover(graph, batch).run();
}

}  // namespace jink::cook
