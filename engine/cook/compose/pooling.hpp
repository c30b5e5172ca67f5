// As in Builder::pool, `size` and the window's fields have an entry for every axis of x.
#pragma once

#include "engine/cook/graph/builder.hpp"

namespace jink::graph {

// The padding holds zeros, and is part of the divisor only with `count_padding`. `overhang` is empty, or more padding
// after each axis that is never part of the divisor: what rounding the output's extents up adds.
Value average_pool(Builder& builder, Value x, const Ints& size, const Window& window, bool count_padding,
                   const Extents& overhang = {});

// The padding never wins.
Value max_pool(Builder& builder, Value x, const Ints& size, const Window& window);

// Also gives where each maximum is, in i64: its coordinates in x times `index_strides`, summed. Ties go to the first
// in row-major order.
Builder::Ranked max_pool_with_indices(Builder& builder, Value x, const Ints& size, const Window& window,
                                      const Extents& index_strides);

// The elements of each window in row-major order, along a new axis 0. The padding holds `fill`.
Value stack_windows(Builder& builder, Value x, const Ints& size, const Window& window, double fill);

}  // namespace jink::graph
