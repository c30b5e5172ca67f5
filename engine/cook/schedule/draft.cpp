#include "engine/cook/schedule/draft.hpp"

#include <limits>
#include <utility>

#include "engine/cook/graph/error.hpp"

namespace jink::graph {
namespace {

std::int64_t byte_count(Type type, const Shape& shape) {
  return element_count(shape) * static_cast<std::int64_t>(size_of(type));
}

}  // namespace

View Draft::allocate(Type type, const Shape& shape, const Order& order) {
  if (byte_count(type, shape) > std::numeric_limits<std::int32_t>::max()) {
    fail(Fault::limit, "node '{}' needs a tensor of shape {}, which is over 2 GiB", name, to_string(shape));
  }
  buffers.push_back({Space::arena, 0, type, byte_count(type, shape), depth, {}});
  return View::dense(buffers.size() - 1, type, shape, order);
}

View Draft::port(Space space, std::size_t index, Type type, const Shape& shape) {
  buffers.push_back({space, static_cast<std::uint32_t>(index), type, byte_count(type, shape), 0, {}});
  return View::dense(buffers.size() - 1, type, shape, natural_order(shape.size()));
}

View Draft::weights(Tensor tensor, BlobLayout layout) {
  View view = port(Space::weights, 0, tensor.type(), tensor.shape());
  buffers.back().blob = {std::move(tensor), layout};
  return view;
}

void Draft::emit(kernels::Primitive primitive, int outputs, const std::vector<View>& operands, Words parameters) {
  Step step{primitive, outputs, {}, std::move(parameters), name};
  step.operands.reserve(operands.size());
  for (const View& view : operands) {
    const auto size = static_cast<std::int64_t>(size_of(view.type));
    StepOperand operand{Space::arena,       static_cast<std::uint32_t>(view.buffer),
                        view.offset * size, view.iteration_stride * size,
                        view.type,          {}};
    std::vector<kernels::Axis> axes;
    bool fits = true;
    for (std::size_t axis = 0; axis < view.rank(); ++axis) {
      fits &= std::in_range<std::int32_t>(view.extent(axis)) && std::in_range<std::int32_t>(view.strides[axis]);
      operand.axes.push_back({view.shape[axis], view.strides[axis]});
      axes.push_back({static_cast<std::int32_t>(view.shape[axis]), static_cast<std::int32_t>(view.strides[axis])});
    }
    if (!fits || !kernels::footprint({operand.type, axes})) {
      fail(Fault::limit, "node '{}' works on {} elements, which is too large or has too many axes", name,
           to_string(view.shape));
    }
    step.operands.push_back(std::move(operand));
  }
  steps.push_back(std::move(step));
}

void Draft::copy(const View& to, const View& from) {
  if (to == from) return;
  const Order order = without_units(to.order(), to.shape);
  emit(kernels::Primitive::copy, 1, {to.pick(order), from.pick(order)});
}

View Draft::rearrange(const View& from, const Order& order) {
  View to = allocate(from.type, from.shape, order);
  copy(to, from);
  return to;
}

}  // namespace jink::graph
