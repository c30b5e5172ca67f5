// Walks several trees in step, so that the loads of one hide the latency of the others'.
#include "kernels/trees.hpp"

#include <limits>

#include "kernels/define.hpp"
#include "kernels/nest.hpp"
#include "kernels/scalar.hpp"
#include "linalg/generic/compiler.hpp"

namespace jink::kernels {
namespace {

using linalg::Reduction;

constexpr int trees_in_step = 8;
constexpr int rows_in_block = 64;  // These take each few trees in turn, while the nodes are in the cache.

// A load does not look at the nodes, so each index that comes from one is clamped.
struct Trees {
  using Parameters = TreesParameters;
  enum Operand : std::uint8_t { output, keys, input, nodes, leaves };

  Parameters forest;
  bool is_f64;
  std::uint32_t targets, features, node_count, leaf_count, votes;
  std::ptrdiff_t feature_stride;
  Nest<3> lines;

  static bool is_dense_matrix(const Layout& layout) {
    return is_contiguous(layout.axes[1]) &&
           (layout.axes[0].extent == 1 || layout.axes[0].stride == layout.axes[1].extent);
  }

  const char* prepare(const StepSpec& spec, const Parameters& parameters, const linalg::Isa& /*isa*/) {
    if (!has_counts(spec, 2, 3)) return wrong_counts;
    is_f64 = spec.operands[input].type == Type::f64;
    for (std::size_t i = 0; i <= leaves; ++i) {
      const Type number = is_f64 ? Type::f64 : Type::f32, key = is_f64 ? Type::u64 : Type::u32;
      if (spec.operands[i].type != (i == keys || i == nodes ? key : number)) return wrong_types;
      if (spec.operands[i].axes.size() != 2) return wrong_shapes;
    }
    const auto extent = [&](Operand operand, std::size_t axis) {
      return static_cast<std::uint32_t>(spec.operands[operand].axes[axis].extent);
    };
    forest = parameters;
    targets = extent(output, 1);
    features = extent(input, 1);
    node_count = extent(nodes, 0);
    leaf_count = extent(leaves, 0);
    votes = extent(leaves, 1);
    feature_stride = spec.operands[input].axes[1].stride;
    const Loops loops(spec.operands.first(3), 0, 1);
    if (!loops || !is_contiguous(spec.operands[output].axes[1]) || !is_contiguous(spec.operands[keys].axes[1]) ||
        !is_dense_matrix(spec.operands[nodes]) || !is_dense_matrix(spec.operands[leaves]) ||
        extent(keys, 1) != features || extent(nodes, 1) != 4 || votes > targets) {
      return wrong_shapes;
    }
    const std::int32_t most = spec.operands[nodes].axes[0].extent;
    if (forest.trees < 1 || forest.trees > most || forest.depth < 0 || forest.depth > most ||
        forest.reduction == Reduction::mean || forest.reduction == Reduction::product) {
      return wrong_parameter;
    }
    if (static_cast<double>(operations_per_line()) * loops.positions() >= 0x1p62) return wrong_shapes;
    lines.assign(loops, static_cast<float>(operations_per_line()), rows_in_block);
    return nullptr;
  }

  template <class Number>
  void start_line(std::byte* const* at) const {
    const auto* numbers = reinterpret_cast<const Number*>(at[input]);
    auto* line = reinterpret_cast<KeyOf<Number>*>(at[keys]);
    for (int i = 0; i < static_cast<int>(features); ++i) line[i] = key_of(numbers[i * feature_stride]);
    constexpr Number infinity = std::numeric_limits<Number>::infinity();
    const Number none = forest.reduction == Reduction::min ? infinity : -infinity;
    std::fill_n(reinterpret_cast<Number*>(at[output]), targets, forest.reduction == Reduction::sum ? 0 : none);
  }

  // Takes each of the nodes down to its leaf.
  template <class Key>
  JINK_NOINLINE void descend(const TreeNode<Key>* table, const Key* line, Key* reached) const {
    const Key last_node = node_count - 1, last_feature = features - 1;
    Key at[trees_in_step];
    JINK_UNROLL for (int i = 0; i < trees_in_step; ++i) at[i] = reached[i];
    for (int level = forest.depth; level > 0; --level) {
      Key spans = ~Key{0};
      JINK_UNROLL for (Key& index : at) {
        const TreeNode<Key>& node = table[index];
        const bool outside = line[std::min(node.feature, last_feature)] - node.first > node.span;
        index = std::min<Key>(node.next + outside, last_node);
        spans &= node.span;
      }
      if (spans == ~Key{0}) break;  // All were leaves already.
    }
    JINK_UNROLL for (int i = 0; i < trees_in_step; ++i) reached[i] = at[i];
  }

  template <class Number>
  void vote(Number* totals, const Number* all_votes, const TreeNode<KeyOf<Number>>& leaf) const {
    using Key = KeyOf<Number>;
    const Number* from = all_votes + std::min<Key>(leaf.first, leaf_count - 1) * votes;
    totals += std::min<Key>(leaf.feature, targets - votes);
    if (forest.reduction == Reduction::sum) {
      for (std::uint32_t i = 0; i < votes; ++i) totals[i] += from[i];
    } else {
      for (std::uint32_t i = 0; i < votes; ++i) totals[i] = compute(combiner_of(forest.reduction), totals[i], from[i]);
    }
  }

  // A regression or a choice between two classes has one sum, which stays in a register.
  template <class Number>
  Number add_votes(Number total, const Number* all_votes, const TreeNode<KeyOf<Number>>* table,
                   std::span<const KeyOf<Number>> reached) const {
    for (const auto leaf : reached) total += all_votes[std::min<KeyOf<Number>>(table[leaf].first, leaf_count - 1)];
    return total;
  }

  template <class Number>
  void run_lines(const Call& call, const Run<3>& run, int first, int last) const {
    using Key = KeyOf<Number>;
    const auto* table = reinterpret_cast<const TreeNode<Key>*>(call.data[nodes]);
    const auto* all_votes = reinterpret_cast<const Number*>(call.data[leaves]);
    const bool is_one_sum = targets == 1 && forest.reduction == Reduction::sum;
    const auto at = [&](Operand operand, int line) { return run.at[operand] + line * run.stride[operand]; };
    for (int line = first; line < last; ++line) {
      std::byte* const operands[] = {at(output, line), at(keys, line), at(input, line)};
      start_line<Number>(operands);
    }
    for (int tree = 0; tree < forest.trees; tree += trees_in_step) {
      const int count = std::min(trees_in_step, forest.trees - tree);
      for (int line = first; line < last; ++line) {
        Key reached[trees_in_step];
        for (int i = 0; i < trees_in_step; ++i) reached[i] = static_cast<Key>(tree + std::min(i, count - 1));
        descend(table, reinterpret_cast<const Key*>(at(keys, line)), reached);
        auto* totals = reinterpret_cast<Number*>(at(output, line));
        if (is_one_sum) {
          *totals = add_votes(*totals, all_votes, table, std::span(reached, reached + count));
        } else {
          for (int i = 0; i < count; ++i) vote(totals, all_votes, table[reached[i]]);
        }
      }
    }
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    lines.walk(call, begin, end, [&](const Run<3>& run) {
      for (int first = 0; first < run.count; first += rows_in_block) {
        const int last = first + std::min(rows_in_block, run.count - first);
        is_f64 ? run_lines<double>(call, run, first, last) : run_lines<float>(call, run, first, last);
      }
    });
  }

  std::uint64_t operations_per_line() const {
    return features + static_cast<std::uint64_t>(forest.trees) * (4 * static_cast<std::uint64_t>(forest.depth) + votes);
  }

  Binding bind(std::uint32_t rows) const { return lines.bind(run_step<Trees>, rows); }
  std::uint64_t operations() const { return lines.positions() * operations_per_line(); }
  void describe(std::uint32_t /*variant*/, std::span<char> text) const {
    print(text, "%ux%u, %d trees of depth %d", lines.positions(), targets, forest.trees, forest.depth);
  }
};

}  // namespace

constinit const Kernel trees_kernel = define_kernel<Trees>("trees");

}  // namespace jink::kernels
