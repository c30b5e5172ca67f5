// Caches and rings. Only what is new is written, and the readers take a view of the kept state itself.
#include "engine/cook/schedule/scheduler.hpp"
#include "linalg/isa.hpp"

namespace jink::graph {

void Scheduler::emit(const Append& op, const Node& node) {
  if (const std::optional<bool> transposed = placement_.is_read_as_weights(node))
    return append_to_panels(op, node, *transposed);
  const View x = view(node.inputs[0]);
  const View storage = placement_.place_kept(node, x.order());
  const Extent& count = x.extent(op.axis);
  const Extent end = op.first + op.kept + count;
  draft_.copy(storage.slice(op.axis, end - count, count), x);
  if (op.period > 0) {
    const Extent past_period = minimum(maximum(end - op.period, 0), count);
    draft_.copy(storage.slice(op.axis, end - past_period - op.period, past_period),
                storage.slice(op.axis, end - past_period, past_period));
  }
  placement_.set_view(node.outputs[0], storage.slice(op.axis, op.first, op.kept + count));
}

// A cache of [G..., tokens, width] lies as a product reads its weights: [G..., panels, K, 16]. For keys the tokens are
// the product's columns, 16 to a panel. For values they are its K.
void Scheduler::append_to_panels(const Append& op, const Node& node, bool are_columns) {
  constexpr std::int64_t lanes = linalg::panel_width;
  const View x = view(node.inputs[0]);
  const std::int64_t tokens = op.axis, width = x.extent(tokens + 1);
  const Extent& count = x.extent(tokens);
  const Extent total = op.kept + count;
  Shape shape(x.shape.begin(), x.shape.begin() + tokens);
  shape.insert(shape.end(),
               {divide_up(are_columns ? op.capacity : width, lanes), are_columns ? width : op.capacity, lanes});
  const View storage = draft_.keep(Type::f32, shape, natural_order(shape.size()));
  const std::int64_t panel_axis = tokens, k_axis = tokens + 1, lane_axis = tokens + 2;

  // x as [G..., K, columns], whose column 0 is column `first` of the weights.
  Order swapped = natural_order(x.rank());
  if (are_columns) std::swap(swapped[tokens], swapped[tokens + 1]);
  const View matrix = x.pick(swapped);
  const View lines = are_columns ? storage : storage.slice(k_axis, op.kept, count);
  const Extent first = are_columns ? op.kept : Extent(0), columns = matrix.shape.back();
  const auto copy_panels = [&](const Extent& from, const Extent& panel, const Extent& panels, const Extent& lane,
                               const Extent& used) {
    if (panels == 0 || used == 0) return;
    View source = matrix.slice(tokens + 1, from, used);
    source.shape.insert(source.shape.begin() + panel_axis, panels);
    source.strides.insert(source.strides.begin() + panel_axis, panels == 1 ? Extent(0) : matrix.strides.back() * lanes);
    draft_.copy(lines.slice(panel_axis, panel, panels).slice(lane_axis, lane, used), source);
  };
  // The rest of the panel that has been begun, then whole panels, and then the start of one more.
  const Extent next_panel = divide_up(first, lanes);
  const Extent head = minimum(next_panel * lanes - first, columns), whole = divide_down(columns - head, lanes);
  copy_panels(0, divide_down(first, lanes), 1, first - divide_down(first, lanes) * lanes, head);
  copy_panels(head, next_panel, whole, 0, lanes);
  copy_panels(head + whole * lanes, next_panel + whole, 1, 0, columns - head - whole * lanes);

  cache_panels_[node.outputs[0]] =
      are_columns ? storage.slice(panel_axis, 0, divide_up(total, lanes)) : storage.slice(k_axis, 0, total);
  const Shape& result = graph_[node.outputs[0]].shape;
  placement_.set_view(node.outputs[0], View::dense(storage.buffer, Type::f32, result,
                                                   natural_order(result.size())));  // For its shape alone.
}

}  // namespace jink::graph
