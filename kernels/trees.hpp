// The `trees` primitive: an ensemble of decision trees, and the form in which it is stored.
//
// Each feature is first turned into a *key*, an unsigned integer that sorts as the numbers do, with NaN last. Every
// kind of test is then one question: is the key within an interval, which may wrap around from the last key to the
// first?
//
//     x <= 2                   from key(-infinity) to key(2)
//     x <= 2, or x is missing  from key(NaN) around to key(2)
//     x != 2                   from key(2) + 1 around to key(2) - 1
//
// So a walk has no branch to mispredict, and is exact even for denormals, which float comparisons would flush.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "kernels/kernel.hpp"
#include "kernels/parameters.hpp"

namespace jink::kernels {

// y[M, targets] and the scratch keys[M, features] are written. x[M, features], nodes[count, 4] and
// leaves[count, votes] are read, and all rows share the last two. y, x and the leaves are f32 or f64, and the keys and
// the nodes are unsigned integers of the same size. Each target combines its votes in the order of the trees, starting
// from 0 for a sum and from an infinity for a minimum or a maximum.
extern const Kernel trees_kernel;

struct TreesParameters {
  static constexpr Primitive primitive = Primitive::trees;
  std::int32_t trees = 1;                                // The first so many nodes are their roots.
  std::int32_t depth = 0;                                // The most branches on the way to any leaf.
  linalg::Reduction reduction = linalg::Reduction::sum;  // Or min or max.
  void fields(auto& words) { words(trees, depth, reduction); }
};

template <class Number>
using KeyOf = std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint64_t>;

// The two zeros have one key, and so have all NaNs. No number has the key 0.
template <class Number>
constexpr KeyOf<Number> key_of(Number number) {
  using Key = KeyOf<Number>;
  constexpr Key sign = Key{1} << (8 * sizeof(Key) - 1);
  constexpr auto infinity = static_cast<Key>(sizeof(Key) == 4 ? 0x7F800000 : 0x7FF0000000000000);
  const auto bits = std::bit_cast<Key>(number);
  const Key size = bits & ~sign;
  if (size > infinity) return ~Key{0};
  return bits == size ? sign + size : sign - size;
}

// A branch goes on to the node `next` if its feature's key is from `first` to `first + span`, and otherwise to the node
// after that. A leaf's span is every key, and it leads to itself. Its `first` is then its line of `leaves`, and its
// `feature` is the target that the line's first vote is for.
template <class Key>
struct TreeNode {
  Key first;
  Key span;
  Key feature;
  Key next;
};

}  // namespace jink::kernels
