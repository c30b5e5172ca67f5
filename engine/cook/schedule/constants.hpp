// Lays constants out as the steps read them.
#pragma once

#include "engine/cook/schedule/view.hpp"

namespace jink::graph {

bool is_finite(const Tensor& floats);

// The same elements with the axes in `order`.
Tensor rearranged(const Tensor& tensor, const Order& order);

// Packs `matrix`, a view [G..., K..., N] of the tensor with `group_axes` G axes, into [G..., panels, panel stride].
Tensor packed_panels(const Tensor& tensor, const View& matrix, std::size_t group_axes);

// Packs the same kind of view of f32 for dot products, into [G..., N, K / 16 rounded up, 16].
Tensor packed_columns(const Tensor& tensor, const View& matrix, std::size_t group_axes);

}  // namespace jink::graph
