// One tensor, as the imports at a batch of 1 and of several rows have it.
//
// It is either the same in both, and *shared* by all rows, or it is *split*: seen as [outer, rows, stride], each row
// holds what the batch of 1 has as [outer, stride]. A Reshape changes none of that, so it may merge the batch with
// other axes. Within the one axis that grows with the batch, each row holds runs of `stride / the later axes'
// elements`.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/cook/graph/graph.hpp"

namespace jink::cook {

struct RowTensor {
  const graph::ValueInfo* one;
  const graph::ValueInfo* many;
  std::int64_t rows;
  std::int64_t stride = 0;  // 0 if it is shared, or a constant, which takes the stride that its reader needs.

  bool shared() const;

  // The one axis that is `rows` times as long, if the others are equal.
  std::optional<int> axis() const;

  // These need an axis. Without a stride, the run is a row's whole extent.
  std::optional<std::int64_t> run() const;
  std::optional<std::int64_t> stride_for(std::int64_t run) const;

  // Whether it is split in such runs. A constant is, if all its rows are alike.
  bool has_runs(std::int64_t run) const;

  // Whether it is a constant in such runs, and as indices along the row axis of `data` keeps each row to its own part.
  bool indexes_own_rows(std::int64_t run, const RowTensor& data) const;
};

}  // namespace jink::cook
