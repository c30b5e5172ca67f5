// Walks the two graphs side by side, and follows the row index from the inputs through every node.
#include "engine/cook/import/rows.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "engine/cook/graph/graphviz.hpp"
#include "engine/cook/import/row_axes.hpp"
#include "engine/cook/import/row_tensor.hpp"

namespace jink::cook {
namespace {

using graph::Graph;
using graph::Node;
using graph::Value;
using Tensors = std::vector<RowTensor>;

constexpr const char* mixes = "lets the rows of a batch affect each other";
constexpr const char* counts = "depends on the number of rows, or on a row's place among them";

// A graph with its reshapes seen through, since which of them are needed depends on the batch size.
struct Outline {
  explicit Outline(const Graph& whole) : graph(whole), roots(whole.values.size()) {
    std::iota(roots.begin(), roots.end(), std::size_t{0});
    for (const Node& node : whole.nodes) {
      if (std::holds_alternative<graph::Reshape>(node.op)) {
        roots[index_of(node.outputs[0])] = root(node.inputs[0]);
      } else {
        nodes.push_back(&node);
      }
    }
  }

  std::size_t root(Value value) const { return roots[index_of(value)]; }

  const Graph& graph;
  std::vector<std::size_t> roots;
  std::vector<const Node*> nodes;
};

// Whether the ops are equal, apart from what their outputs' shapes and the check of a Slice cover.
bool same_op(const graph::Op& a, const graph::Op& b) {
  if (a.index() != b.index()) return false;
  if (std::holds_alternative<graph::Slice>(a) || std::holds_alternative<graph::Broadcast>(a)) return true;
  if (const auto* draw = std::get_if<graph::Random>(&a))
    return draw->distribution == std::get<graph::Random>(b).distribution;
  if (const auto* pad = std::get_if<graph::Pad>(&a)) {
    const auto& other = std::get<graph::Pad>(b);
    return pad->before == other.before && pad->after == other.after &&
           std::bit_cast<std::uint64_t>(pad->value) == std::bit_cast<std::uint64_t>(other.value);
  }
  return a == b;
}

std::optional<int> indexed_axis(const graph::Op& op) {
  if (const auto* gather = std::get_if<graph::Gather>(&op)) return gather->axis;
  if (const auto* gather = std::get_if<graph::GatherElements>(&op)) return gather->axis;
  if (const auto* scatter = std::get_if<graph::Scatter>(&op)) return scatter->axis;
  return std::nullopt;
}

class Finder {
 public:
  Finder(const Graph& one, const Graph& many, std::int64_t rows)
      : one_(one), many_(many), rows_(rows), facts_(many.values.size()) {}

  std::vector<Slot> run() {
    for (std::size_t i = 0; i < many_.graph.inputs.size(); ++i) {
      record_whole_rows(one_.graph.inputs[i].value, many_.graph.inputs[i].value);
    }
    for (std::size_t i = 0; i < std::max(one_.nodes.size(), many_.nodes.size()); ++i) {
      node_ = i < many_.nodes.size() ? many_.nodes[i] : one_.nodes[i];
      expect(i < one_.nodes.size() && i < many_.nodes.size(), counts);
      visit(*one_.nodes[i], *many_.nodes[i]);
    }
    node_ = nullptr;
    std::vector<Slot> slots;
    for (std::size_t i = 0; i < many_.graph.outputs.size(); ++i) {
      output_ = many_.graph.outputs[i].name;
      slots.push_back(slot_of(read(one_.graph.outputs.at(i).value, many_.graph.outputs[i].value)));
    }
    return slots;
  }

 private:
  struct Fact {
    std::size_t partner = static_cast<std::size_t>(-1);
    std::int64_t stride = 0;
  };

  // Where a node's outputs have their rows.
  struct Place {
    int axis;
    std::int64_t run;
  };

  void expect(bool holds, const char* problem) const {
    if (holds) return;
    throw RowsMayMix(node_ ? fmt::format("node '{}' ({}) {}", node_->name, describe(node_->op), problem)
                           : fmt::format("output '{}' {}", output_, problem));
  }

  RowTensor pair(Value one, Value many) const { return {&one_.graph[one], &many_.graph[many], rows_}; }

  RowTensor read(Value one, Value many) const {
    RowTensor tensor = pair(one, many);
    expect(tensor.one->type == tensor.many->type, counts);
    if (tensor.one->constant && tensor.many->constant) return tensor;
    const Fact& fact = facts_[many_.root(many)];
    expect(fact.partner == one_.root(one), counts);
    tensor.stride = fact.stride;
    return tensor;
  }

  void record(Value one, Value many, std::int64_t stride) { facts_[index_of(many)] = {index_of(one), stride}; }

  // For a value that may be cut anywhere, as an input, noise or a broadcast may: each row is one run.
  void record_whole_rows(Value one, Value many) {
    const RowTensor tensor = pair(one, many);
    if (tensor.shared()) return record(one, many, 0);
    expect(tensor.axis().has_value(), counts);
    record(one, many, *tensor.stride_for(*tensor.run()));
  }

  // The stride of a value on its own, or 0 if it is shared.
  std::int64_t stride_of(const RowTensor& tensor) const {
    if (tensor.stride > 0 || tensor.shared()) return tensor.stride;
    expect(tensor.axis() && tensor.has_runs(*tensor.run()), counts);
    return *tensor.stride_for(*tensor.run());
  }

  void visit(const Node& one, const Node& many) {
    expect(same_op(one.op, many.op) && one.inputs.size() == many.inputs.size(), counts);
    Tensors inputs;
    for (std::size_t i = 0; i < many.inputs.size(); ++i) inputs.push_back(read(one.inputs[i], many.inputs[i]));
    if (std::holds_alternative<graph::RepeatBegin>(many.op) || std::holds_alternative<graph::RepeatEnd>(many.op)) {
      return visit_repeat(one, many, inputs);
    }

    const std::optional<Place> place = place_of(many, inputs);
    if (const auto* slice = std::get_if<graph::Slice>(&one.op))
      check_slice(*slice, std::get<graph::Slice>(many.op), place);
    for (std::size_t i = 0; i < many.outputs.size(); ++i) {
      const RowTensor output = pair(one.outputs[i], many.outputs[i]);
      if (place) {
        expect(output.axis() == place->axis && output.stride_for(place->run), mixes);
        record(one.outputs[i], many.outputs[i], *output.stride_for(place->run));
      } else {
        expect(output.shared() || inputs.empty() || std::holds_alternative<graph::Broadcast>(many.op), counts);
        record_whole_rows(one.outputs[i], many.outputs[i]);
      }
    }
  }

  // Nothing if all the inputs are shared.
  std::optional<Place> place_of(const Node& node, const Tensors& inputs) const {
    std::vector<std::size_t> split;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].shared()) continue;
      expect(inputs[i].axis().has_value(), counts);
      expect(inputs[i].run().has_value(), mixes);
      split.push_back(i);
    }
    if (split.empty()) return std::nullopt;
    const std::optional<int> indexed = indexed_axis(node.op);
    if (indexed && inputs[0].axis() == indexed) return place_of_indexed_rows(node, inputs);

    // Constants follow the other inputs.
    const std::size_t leader = std::ranges::max(split, {}, [&](std::size_t i) { return inputs[i].stride; });
    const auto axis_of = [&](std::size_t i) { return output_axis(many_.graph, node, i, *inputs[i].axis()); };
    expect(axis_of(leader).has_value(), mixes);
    const Place place{*axis_of(leader), *inputs[leader].run()};
    for (const std::size_t i : split) {
      expect(axis_of(i) == place.axis, mixes);
      expect(inputs[i].has_runs(place.run), inputs[i].stride > 0 ? mixes : counts);
    }

    // Elsewhere a shared input broadcasts along the rows. In these ops it would meet only some of them.
    const bool pairs_elements = indexed && !std::holds_alternative<graph::Gather>(node.op) && indexed != place.axis;
    if (pairs_elements || std::holds_alternative<graph::Concat>(node.op)) expect(split.size() == inputs.size(), counts);
    return place;
  }

  // A gather or a scatter along the rows themselves, which is how exporters write indexing by several axes.
  Place place_of_indexed_rows(const Node& node, const Tensors& inputs) const {
    const RowTensor &data = inputs[0], &indices = inputs[1];
    const bool scatters = std::holds_alternative<graph::Scatter>(node.op);
    expect(data.has_runs(*data.run()) && indices.axis(), mixes);
    expect(std::holds_alternative<graph::Gather>(node.op) || indices.axis() == data.axis(), mixes);
    const std::int64_t run = *(scatters ? inputs[2] : indices).run();
    expect(indices.indexes_own_rows(run, data) && (!scatters || inputs[2].has_runs(run)), mixes);
    return scatters ? Place{*data.axis(), *data.run()}
                    : Place{*output_axis(many_.graph, node, 1, *indices.axis()), run};
  }

  // Along the rows, a slice takes the same whole runs of each.
  void check_slice(graph::Slice one, const graph::Slice& many, std::optional<Place> place) const {
    if (place) {
      expect(one.starts[place->axis] % place->run == 0 && many.steps[place->axis] == 1, mixes);
      one.starts[place->axis] *= rows_;
    }
    expect(one.starts == many.starts && one.steps == many.steps, counts);
  }

  // Slicing and stacking along axis 0 leave a stride as it is, and what is carried must come back as it went in.
  void visit_repeat(const Node& one, const Node& many, const Tensors& inputs) {
    std::vector<std::int64_t> strides;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      strides.push_back(stride_of(inputs[i]));
      const RowTensor output = pair(one.outputs[i], many.outputs[i]);
      expect(strides[i] == 0 ? output.shared() : graph::element_count(output.one->shape) % strides[i] == 0, mixes);
      record(one.outputs[i], many.outputs[i], strides[i]);
    }
    if (const auto* begin = std::get_if<graph::RepeatBegin>(&many.op)) {
      carried_.emplace_back(strides.begin(), strides.begin() + begin->carried);
    } else {
      expect(std::equal(carried_.back().begin(), carried_.back().end(), strides.begin()), mixes);
      carried_.pop_back();
    }
  }

  // Goes by the larger batch's shape, since a batch of 1 may have had its axis squeezed away.
  Slot slot_of(const RowTensor& tensor) const {
    Slot slot{output_, tensor.one->type, tensor.many->shape, Batching::axis};
    if (graph::element_count(slot.shape) == 0 && tensor.axis()) {
      return {output_, slot.type, tensor.one->shape, Batching::axis, static_cast<std::size_t>(*tensor.axis())};
    }
    const std::int64_t stride = stride_of(tensor);
    if (stride == 0) return {output_, slot.type, slot.shape, Batching::none};
    for (std::int64_t elements = 1, axis = std::ssize(slot.shape); axis-- > 0;) {
      elements *= slot.shape[axis];
      if (elements != stride * rows_ || slot.shape[axis] % rows_ != 0) continue;
      slot.shape[axis] /= rows_;
      slot.batch_axis = axis;
      return slot;
    }
    expect(false, "interleaves the rows of a batch");
    return slot;
  }

  Outline one_, many_;
  std::int64_t rows_;
  std::vector<Fact> facts_;                         // For each value of the larger batch.
  std::vector<std::vector<std::int64_t>> carried_;  // The strides that each open repeat carries.
  const Node* node_ = nullptr;
  std::string output_;
};

}  // namespace

std::vector<Slot> find_rows(const Graph& one, const Graph& many, std::int64_t rows) {
  return Finder(one, many, rows).run();
}

}  // namespace jink::cook
