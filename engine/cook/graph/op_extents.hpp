// The extents and lengths in an op's own fields.
#pragma once

#include <algorithm>
#include <type_traits>
#include <variant>

#include "engine/cook/graph/ops.hpp"

namespace jink::graph {

// Calls `visit` with each extent of an Op, which may be const.
template <class AnyOp, class Visit>
void for_each_extent(AnyOp& op, Visit visit) {
  const auto each = [&](auto& extents) {
    for (auto& extent : extents) visit(extent);
  };
  std::visit(
      [&](auto& kind) {
        using Kind = std::remove_cvref_t<decltype(kind)>;
        if constexpr (requires { kind.shape.is_fixed(); }) each(kind.shape);
        if constexpr (requires { kind.count.is_fixed(); }) visit(kind.count);
        if constexpr (std::is_same_v<Kind, Slice>) each(kind.starts);
        if constexpr (std::is_same_v<Kind, Pad>) each(kind.before), each(kind.after);
        if constexpr (std::is_same_v<Kind, TopK>) visit(kind.k);
        if constexpr (std::is_same_v<Kind, ValidIndices>) visit(kind.extent);
        if constexpr (std::is_same_v<Kind, Measure>) each(kind.values);
        if constexpr (std::is_same_v<Kind, Suppress>) visit(kind.most);
        if constexpr (std::is_same_v<Kind, Append>) visit(kind.first), visit(kind.kept);
        if constexpr (std::is_same_v<Kind, Choose>) std::ranges::for_each(kind.shapes, each);
      },
      op);
}

inline bool is_fixed(const Op& op) {
  bool fixed = true;
  for_each_extent(op, [&](const Extent& extent) { fixed &= extent.is_fixed(); });
  return fixed;
}

// The length that is known once the op has run, if any.
inline const Length* defined_length(const Op& op) {
  if (const auto* definition = std::get_if<NewLength>(&op)) return &definition->length;
  const auto* end = std::get_if<RepeatEnd>(&op);
  return end && end->exit ? &end->exit->passes : nullptr;
}

}  // namespace jink::graph
