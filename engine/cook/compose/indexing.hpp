// Indexing by tuples and by position. A negative index counts from the end.
#pragma once

#include "engine/cook/compose/operand.hpp"

namespace jink::graph {

// The last axis of `indices` holds tuples that index the axes of `data` after the first `batch_axes`, which both share.
Operand gather_nd(const Operand& data, const Operand& indices, std::int64_t batch_axes = 0);

// The inverse of gather_nd, applied to a copy of `data`. Constant indices that fill a box become slices and joins.
Operand scatter_nd(const Operand& data, const Operand& indices, const Operand& updates,
                   Function combine = Function::copy);

// Adds `axis`, of extent `depth`, which is true at the index alone. An index outside [0, depth) leaves it all false.
Operand one_hot(const Operand& indices, const Extent& depth, std::int64_t axis);

// Zeroes what lies below (or, unless `upper`, above) a diagonal of the last two axes. `diagonal` is i64.
Operand triangle(const Operand& x, const Operand& diagonal, bool upper);

// A running sum or product that may leave each element out of its own result, and may run from the end.
Operand accumulate(Reduction reduction, const Operand& x, std::int64_t axis, bool exclusive, bool reverse);

}  // namespace jink::graph
