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
#pragma once

#include <algorithm>
#include <functional>

#include "engine/cook/import/rows.hpp"

namespace jink::cook {

class RowProver {
 public:
  RowProver(const graph::Graph& graph, const graph::Length& batch)
      : graph_(graph), batch_(batch), facts_(graph.values.size()), producers_(graph.values.size()) {}

  std::vector<RowPlace> run();

 private:
  using Extent = graph::Extent;
  using Extents = graph::Extents;
  using Node = graph::Node;
  using Shape = graph::Shape;
  using Value = graph::Value;

  static constexpr const char* mixes = "lets the rows of a batch affect each other";
  static constexpr const char* counts = "depends on the number of rows, or on a row's place among them";

  template <class... Kinds>
  static bool is_one_of(const graph::Op& op) {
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

  // rows.cpp
  void visit(const Node& node);
  void visit_repeat(const Node& node);
  void visit_choice(const Node& node);
  Extent stride_after_reshape(const Node& node);
  Place place_of(const Node& node);
  Place place_of_indexed_rows(const Node& node);
  RowPlace place_of_output(Value value);
  bool indexes_rows(const Node& node);
  Extent per_row(const Extent& extent) const;
  RowAxis row_axis(Value value) const;
  Fact whole_rows(Value value) const;
  Extent run_of(Value value);
  bool has_runs(Value value, const Extent& run);
  void expect(bool holds, const char* problem) const;

  // row_terms.cpp
  Extents row_terms_of(const Node& node);
  Extents terms_through(const Node& node);
  Extents terms_of_arithmetic(graph::Function function, const Node& node);
  Extents spread_terms(Value value, const Extent& extent);
  std::optional<Extent> scalar_of(Value value) const;

  Fact& fact(Value value) { return facts_[index_of(value)]; }
  const Shape& shape(Value value) const { return graph_[value].shape; }
  bool has_batch(const Extent& extent) const { return mentions(extent, batch_.index); }
  bool has_batch(const Shape& extents) const {
    return std::ranges::any_of(extents, [&](const Extent& extent) { return has_batch(extent); });
  }

  const graph::Graph& graph_;
  const graph::Length& batch_;
  std::vector<Fact> facts_;
  std::vector<const Node*> producers_;
  std::vector<const Node*> open_repeats_;
  std::function<std::string()> blamed_ = [] { return std::string("an input"); };
};

}  // namespace jink::cook
