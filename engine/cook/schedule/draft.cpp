#include "engine/cook/schedule/draft.hpp"

#include <limits>
#include <utility>

#include "engine/cook/graph/error.hpp"

namespace jink::graph {
namespace {

std::int64_t byte_count(Type type, const Shape& shape) {
  return most_elements(shape) * static_cast<std::int64_t>(size_of(type));
}

}  // namespace

View Draft::allocate(Type type, const Shape& shape, const Order& order) {
  if (byte_count(type, shape) > std::numeric_limits<std::int32_t>::max()) {
    fail(Fault::limit, "node '{}' needs a tensor of shape {}, which is over 2 GiB{}", name, to_string(shape),
         shape.is_fixed() ? "" : " at the longest; lower --dim or --bound");
  }
  buffers.push_back({Space::arena, 0, type, element_count(shape), byte_count(type, shape), depth});
  return View::dense(buffers.size() - 1, type, shape, order);
}

View Draft::port(Space space, std::size_t index, Type type, const Shape& shape) {
  buffers.push_back({space, static_cast<std::uint32_t>(index), type, element_count(shape), byte_count(type, shape), 0});
  return View::dense(buffers.size() - 1, type, shape, natural_order(shape.size()));
}

View Draft::keep(Type type, const Shape& shape, const Order& order) {
  View view = allocate(type, shape, order);
  buffers.back().space = Space::output;
  buffers.back().index = UINT32_MAX;
  buffers.back().is_kept = true;
  return view;
}

View Draft::weights(Tensor tensor, BlobLayout layout) {
  View view = port(Space::weights, 0, tensor.type(), tensor.shape());
  buffers.back().blob = {std::move(tensor), layout};
  return view;
}

std::vector<StepOperand> Draft::operands_of(const std::vector<View>& views) const {
  std::vector<StepOperand> operands;
  operands.reserve(views.size());
  for (const View& view : views) {
    const std::size_t size = size_of(view.type);
    StepOperand operand{.index = static_cast<std::uint32_t>(view.buffer),
                        .offset = view.offset * size,
                        .iteration_stride = view.iteration_stride * size,
                        .type = view.type};
    std::vector<kernels::Axis> longest;
    bool fits = true;
    for (std::size_t axis = 0; axis < view.rank(); ++axis) {
      const std::int64_t extent = std::max<std::int64_t>(view.shape[axis].most(), 1),
                         stride = distance_of(view.strides[axis]);
      fits &= std::in_range<std::int32_t>(extent) && std::in_range<std::int32_t>(stride);
      operand.axes.push_back({view.shape[axis], view.strides[axis]});
      longest.push_back({static_cast<std::int32_t>(extent), static_cast<std::int32_t>(stride)});
    }
    if (!fits || !kernels::footprint({operand.type, longest})) {
      fail(Fault::limit, "node '{}' works on {} elements, which is too large or has too many axes", name,
           to_string(view.shape));
    }
    operands.push_back(std::move(operand));
  }
  return operands;
}

void Draft::emit(kernels::Primitive primitive, int outputs, const std::vector<View>& operands, Words parameters) {
  steps.push_back({primitive, outputs, operands_of(operands), std::move(parameters), name});
}

void Draft::emit(Control control, const std::vector<View>& operands) {
  steps.push_back(control_step(std::move(control), operands_of(operands), name));
}

void Draft::end_region(std::size_t step) {
  const auto count = static_cast<std::uint32_t>(steps.size() - step - 1);
  steps[step].set_region_steps(count);
  const auto* repeat = std::get_if<Repeat>(&steps[step].control);
  if (count == 0 && !(repeat && repeat->passes)) steps.pop_back();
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
