// Lists of positions: all of them, or those of the true flags.
#include <algorithm>
#include <numeric>

#include "kernels/define.hpp"
#include "kernels/nest.hpp"
#include "kernels/primitives.hpp"

namespace jink::kernels {
namespace {

bool is_position_list(const Layout& layout) {
  return layout.type == Type::i64 && layout.axes.size() == 1 && is_contiguous(layout.axes[0]);
}

std::int64_t* integers_of(const Call& call, int operand, std::uint32_t row) {
  return reinterpret_cast<std::int64_t*>(call.data[operand] + row * call.row_stride[operand]);
}

struct Range {
  std::int32_t count;

  const char* prepare(const StepSpec& spec, const linalg::Isa& /*isa*/) {
    if (!has_counts(spec, 1, 0)) return wrong_counts;
    if (!is_position_list(spec.operands[0])) return wrong_shapes;
    count = spec.operands[0].axes[0].extent;
    return nullptr;
  }

  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    for (std::uint32_t row = begin; row < std::min(end, call.rows); ++row) {
      std::iota(integers_of(call, 0, row), integers_of(call, 0, row) + count, std::int64_t{0});
    }
  }

  Binding bind(std::uint32_t rows) const {
    return {run_step<Range>, 0, rows, static_cast<float>(rows) * static_cast<float>(count)};
  }
  std::uint64_t operations() const { return static_cast<std::uint64_t>(count); }
  void describe(std::uint32_t /*variant*/, std::span<char> text) const { print(text, "%d", count); }
};

struct NonZero {
  Nest<1> flags;

  const char* prepare(const StepSpec& spec, const linalg::Isa& /*isa*/) {
    if (!has_counts(spec, 2, 1)) return wrong_counts;
    if (spec.operands[1].type != Type::i64 || spec.operands[2].type != Type::boolean) return wrong_types;
    const Loops loops(spec.operands.subspan(2), 0, spec.operands[2].axes.size());
    if (!loops || !is_position_list(spec.operands[0]) || spec.operands[0].axes[0].extent != loops.positions())
      return wrong_shapes;
    flags.assign(loops, 1);
    return nullptr;
  }

  // Every position is stored, and kept only if its flag is true, so there is no branch to mispredict.
  void run(const Call& call, std::uint32_t begin, std::uint32_t end) const {
    for (std::uint32_t row = begin; row < std::min(end, call.rows); ++row) {
      std::int64_t* positions = integers_of(call, 0, row);
      std::int64_t position = 0, found = 0;
      Run<1> first{.at = {call.data[2] + row * call.row_stride[2]}, .stride = {0}, .count = 1};
      flags.walk_positions(first, 0, flags.positions(), [&](const Run<1>& line) {
        for (int i = 0; i < line.count; ++i) {
          positions[found] = position++;
          found += line.at[0][i * line.stride[0]] != std::byte{0} ? 1 : 0;
        }
      });
      std::fill(positions + found, positions + flags.positions(), 0);
      *integers_of(call, 1, row) = found;
    }
  }

  Binding bind(std::uint32_t rows) const {
    return {run_step<NonZero>, 0, rows, static_cast<float>(rows) * static_cast<float>(flags.positions())};
  }
  std::uint64_t operations() const { return flags.positions(); }
  void describe(std::uint32_t /*variant*/, std::span<char> text) const { print(text, "of %u", flags.positions()); }
};

}  // namespace

constinit const Kernel range_kernel = define_kernel<Range>("range");
constinit const Kernel nonzero_kernel = define_kernel<NonZero>("nonzero");

}  // namespace jink::kernels
