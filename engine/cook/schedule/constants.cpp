#include "engine/cook/schedule/constants.hpp"

#include <bit>
#include <cstring>

#include "kernels/matmul_packing.hpp"
#include "linalg/isa.hpp"

namespace jink::graph {
namespace {

// The offset of every position along the axes [first, last), in order.
Ints offsets_along(const View& view, std::size_t first, std::size_t last) {
  Ints offsets{0};
  for (std::size_t axis = last; axis-- > first;) {
    const std::size_t inner = offsets.size();
    const std::int64_t stride = view.strides[axis];
    offsets.resize(inner * static_cast<std::size_t>(view.shape[axis]));
    for (std::size_t i = inner; i < offsets.size(); ++i) offsets[i] = offsets[i - inner] + stride;
  }
  return offsets;
}

// Packs each group of `matrix` into a tensor [G..., group_shape...].
Tensor packed_groups(const Tensor& tensor, const View& matrix, std::size_t group_axes, const Shape& group_shape,
                     void (*pack)(std::byte* to, const kernels::WeightMatrix& matrix)) {
  const auto size = static_cast<std::int64_t>(size_of(tensor.type()));
  const Ints k_offsets = offsets_along(matrix, group_axes, matrix.rank() - 1);
  Shape shape(matrix.shape.begin(), matrix.shape.begin() + static_cast<std::ptrdiff_t>(group_axes));
  shape.insert(shape.end(), group_shape.begin(), group_shape.end());
  const auto data = allocate_bytes(static_cast<std::size_t>(element_count(shape) * size));
  std::byte* next = data.get();
  for (const std::int64_t group : offsets_along(matrix, 0, group_axes)) {
    pack(next, {.data = tensor.bytes().data() + (matrix.offset + group) * size,
                .type = tensor.type(),
                .k_offsets = k_offsets,
                .columns = matrix.shape.back(),
                .column_stride = matrix.strides.back()});
    next += element_count(group_shape) * size;
  }
  return {tensor.type(), std::move(shape), data};
}

std::int64_t depth_of(const View& matrix, std::size_t group_axes) {
  return element_count(std::span(matrix.shape).subspan(group_axes)) / matrix.shape.back();
}

}  // namespace

bool is_finite(const Tensor& floats) {
  std::uint32_t overflow = 0;  // Adding one to an exponent of all ones carries into the sign.
  for (const float number : floats.floats())
    overflow |= (std::bit_cast<std::uint32_t>(number) & 0x7F800000) + 0x00800000;
  return overflow < 0x80000000;
}

Tensor rearranged(const Tensor& tensor, const Order& order) {
  const View view = View::dense(0, tensor.type(), tensor.shape(), natural_order(order.size())).pick(order);
  const std::size_t size = size_of(tensor.type());
  const std::byte* source = tensor.bytes().data();
  const auto data = allocate_bytes(tensor.bytes().size());
  std::byte* next = data.get();
  const std::int64_t count = view.shape.back(), stride = view.strides.back();
  for (const std::int64_t line : offsets_along(view, 0, view.rank() - 1)) {
    for (std::int64_t i = 0; i < count; ++i, next += size) {
      std::memcpy(next, source + static_cast<std::size_t>(line + i * stride) * size, size);
    }
  }
  return {tensor.type(), view.shape, data};
}

Tensor packed_panels(const Tensor& tensor, const View& matrix, std::size_t group_axes) {
  const std::int64_t panels = linalg::divide_up<std::int64_t>(matrix.shape.back(), linalg::panel_width);
  const std::int64_t stride = kernels::panel_stride(depth_of(matrix, group_axes), tensor.type());
  return packed_groups(tensor, matrix, group_axes, {panels, stride}, kernels::pack_panels);
}

Tensor packed_columns(const Tensor& tensor, const View& matrix, std::size_t group_axes) {
  const std::int64_t rows = kernels::column_stride(depth_of(matrix, group_axes)) / linalg::panel_width;
  return packed_groups(tensor, matrix, group_axes, {matrix.shape.back(), rows, linalg::panel_width},
                       kernels::pack_columns);
}

}  // namespace jink::graph
