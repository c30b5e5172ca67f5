#pragma once

#include "engine/cook/graph/builder.hpp"

namespace jink::graph {

// How a b c is continued.
enum class Border {
  reflect,    // c b | a b c | b a
  symmetric,  // b a | a b c | c b
  edge,       // a a | a b c | c c
  wrap,       // b c | a b c | a b
};

// `before` and `after` have an entry for every axis, and may exceed its extent. Negative amounts crop, first.
Value pad_border(Builder& builder, Value x, const Extents& before, const Extents& after, Border border);

// Repeats x, `repeats[i]` times along axis i.
Value tile(Builder& builder, Value x, const Extents& repeats);

}  // namespace jink::graph
