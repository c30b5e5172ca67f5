#pragma once

#include <cstdint>

namespace jink::graph {

// What a source may ask of the cook. Each is checked before the memory or the time is spent.
struct Limits {
  std::int64_t file_bytes = std::int64_t{2} << 30;  // Also bounds what an archive expands to.
  std::int64_t tensor_bytes = std::int64_t{1} << 30;
  std::int64_t arena_bytes = std::int64_t{1} << 30;  // For one row.
  std::int64_t fold_bytes = 64 << 20;  // How much larger than their inputs folded constants may be, in all.
  std::int64_t rank = 10;
  std::int64_t nodes = 200'000;
  std::int64_t nesting = 32;            // Of subgraphs, functions, fragments and expressions.
  std::int64_t repeat_count = 1 << 20;  // Nested repeats multiply.
};

// Names a field of `Limits`, so that an error can say which one to raise.
enum class Limit { file_bytes, tensor_bytes, arena_bytes, fold_bytes, rank, nodes, nesting, repeat_count };

}  // namespace jink::graph
