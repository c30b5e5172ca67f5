#include "engine/cook/schedule/constants.hpp"

#include <bit>
#include <cstring>

#include "linalg/isa.hpp"
#include "linalg/pack.hpp"

namespace jink::graph {
namespace {

// The offset of every position along the axes [first, last), in order.
Ints offsets_along(const View& view, std::size_t first, std::size_t last) {
  Ints offsets{0};
  for (std::size_t axis = last; axis-- > first;) {
    const std::size_t inner = offsets.size();
    offsets.resize(inner * static_cast<std::size_t>(view.shape[axis]));
    for (std::size_t i = inner; i < offsets.size(); ++i) offsets[i] = offsets[i - inner] + view.strides[axis];
  }
  return offsets;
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
  for (const std::int64_t line : offsets_along(view, 0, view.rank() - 1)) {
    for (std::int64_t i = 0; i < view.shape.back(); ++i, next += size) {
      std::memcpy(next, source + static_cast<std::size_t>(line + i * view.strides.back()) * size, size);
    }
  }
  return {tensor.type(), view.shape, data};
}

Tensor packed_panels(const Tensor& tensor, const View& matrix, std::size_t group_axes) {
  const std::size_t size = size_of(tensor.type());
  const Ints k_offsets = offsets_along(matrix, group_axes, matrix.rank() - 1);
  const std::int64_t panels = linalg::divide_up<std::int64_t>(matrix.shape.back(), linalg::panel_width);
  const std::int64_t stride = linalg::panel_stride(std::ssize(k_offsets), size);
  Shape shape(matrix.shape.begin(), matrix.shape.begin() + static_cast<std::ptrdiff_t>(group_axes));
  shape.insert(shape.end(), {panels, stride});
  const auto data = allocate_bytes(static_cast<std::size_t>(element_count(shape)) * size);
  std::byte* next = data.get();
  for (const std::int64_t group : offsets_along(matrix, 0, group_axes)) {
    linalg::pack_panels(next, tensor.bytes().data() + static_cast<std::size_t>(matrix.offset + group) * size, size,
                        k_offsets, matrix.shape.back(), matrix.strides.back());
    next += static_cast<std::size_t>(panels * stride) * size;
  }
  return {tensor.type(), std::move(shape), data};
}

Tensor packed_columns(const Tensor& tensor, const View& matrix, std::size_t group_axes) {
  const Ints k_offsets = offsets_along(matrix, group_axes, matrix.rank() - 1);
  const auto rows = linalg::divide_up<std::int64_t>(std::ssize(k_offsets), linalg::panel_width);
  const float* weights = tensor.floats().data() + matrix.offset;
  std::vector<float> packed;
  for (const std::int64_t group : offsets_along(matrix, 0, group_axes)) {
    for (std::int64_t column = 0; column < matrix.shape.back(); ++column) {
      for (const std::int64_t offset : k_offsets)
        packed.push_back(weights[group + column * matrix.strides.back() + offset]);
      packed.resize(linalg::divide_up<std::size_t>(packed.size(), linalg::panel_width) * linalg::panel_width);
    }
  }
  Shape shape(matrix.shape.begin(), matrix.shape.begin() + static_cast<std::ptrdiff_t>(group_axes));
  shape.insert(shape.end(), {matrix.shape.back(), rows, linalg::panel_width});
  return Tensor::from_floats(std::move(shape), std::move(packed));
}

}  // namespace jink::graph
