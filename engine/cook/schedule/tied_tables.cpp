// A table that a product also multiplies by, as a language model's embeddings, is stored only in the product's panels.
// Line i of the table is then a column of them: it starts at lane i % 16 of panel i / 16, and steps by 16.
#include "engine/cook/schedule/scheduler.hpp"
#include "linalg/isa.hpp"

namespace jink::graph {

bool Scheduler::is_tied_table(const Gather& op, const Node& node) const {
  constexpr std::size_t least_bytes = 1 << 16;  // Reading a column is slower, so a small table keeps its own copy.
  const std::optional<Tensor>& table = graph_[node.inputs[0]].constant;
  if (!table || op.axis != 0 || table->type() != Type::f32 || table->shape().size() != 2) return false;
  if (table->bytes().size() < least_bytes || table->shape()[0] < linalg::panel_width) return false;
  const double positions =
      static_cast<double>(most_elements(graph_[node.outputs[0]].shape)) * static_cast<double>(table->bytes().size());
  return positions < static_cast<double>(kernels::max_positions) &&
         transposed_weights_.contains({table->bytes().data(), table->shape()[1]});
}

void Scheduler::gather_from_panels(const Node& node) {
  constexpr std::int64_t lanes = linalg::panel_width;
  const Value table = node.inputs[0];
  const std::int64_t lines = graph_[table].shape[0], width = graph_[table].shape[1];
  const View packed = panels(table, unpacked(table).pick({1, 0}), 0);
  const std::int64_t panel_stride = packed.stride(0);
  Ints offsets;
  for (std::int64_t line = 0; line < lines; ++line) offsets.push_back(line / lanes * panel_stride + line % lanes);

  // Looking the offsets up treats negative indices as any gather does.
  const View indices = view(node.inputs[1]);
  const Order order = natural_order(indices.rank());
  const View starts = draft_.allocate(Type::i32, indices.shape, order);
  const auto for_each_index = [&](const View& data) {
    View spread = data.pick({});
    for (const Extent& extent : indices.shape) spread.append(extent, 0);
    return spread;
  };
  const View stored_offsets = draft_.weights(Tensor::from_ints({lines}, offsets, Type::i32));
  draft_.emit(kernels::Primitive::gather, 1, {starts, for_each_index(stored_offsets).append(lines, 1), indices});
  draft_.emit(
      kernels::Primitive::gather, 1,
      {place(node.outputs[0], natural_order(indices.rank() + 1)),
       for_each_index(packed).append(width, lanes).append(offsets.back() + 1, 1), View(starts).append(width, 0)});
}

}  // namespace jink::graph
