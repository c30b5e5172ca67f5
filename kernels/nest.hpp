// Loop nests over the operands of a step: how kernels check that their operands agree, and cut their work into units.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/kernel.hpp"

namespace jink::kernels {

// The loops that several operands share, outermost first, with strides in elements.
class Loops {
 public:
  struct Loop {
    std::int32_t extent = 1;
    std::int32_t strides[max_operands] = {};
  };

  // Takes the axes [first, first + count) of each operand. Drops those of extent 1 and merges neighbours where it can.
  Loops(std::span<const Layout> operands, std::size_t first, std::size_t count);

  // False where an operand lacks those axes, their extents differ, or there are 2^31 positions or more.
  explicit operator bool() const { return valid_; }

  int depth() const { return depth_; }
  const Loop& operator[](int index) const { return loops_[index]; }
  Loop innermost() const { return depth_ > 0 ? loops_[depth_ - 1] : Loop{}; }
  std::int32_t positions() const;

  Loop take_innermost();  // Of extent 1 if none is left.
  void make_innermost(int index);

  // Writes the first operand's offset at every position, in order.
  void list_offsets(std::int32_t* offsets) const;

  int operand_count() const { return operand_count_; }
  std::int32_t element_bytes(int operand) const { return element_bytes_[operand]; }

 private:
  Loop loops_[max_axes];
  std::uint8_t element_bytes_[max_operands] = {};
  int depth_ = 0;
  int operand_count_ = 0;
  bool valid_ = false;
};

// Neighbouring positions of a nest's innermost loop.
template <int Operands>
struct Run {
  std::byte* at[Operands];
  std::ptrdiff_t stride[Operands];  // In bytes.
  int count;

  float* floats(int operand) const { return reinterpret_cast<float*>(at[operand]); }
  std::ptrdiff_t float_stride(int operand) const { return stride[operand] >> 2; }
};

// Writes `count` addresses that are `stride` apart.
template <class Address, class Element>
void list_evenly(Address* list, Element* first, std::ptrdiff_t stride, int count) {
  for (int i = 0; i < count; ++i) list[i] = first + i * stride;
}

// About how long a unit of work takes: short enough to pause after, and long enough to be worth claiming.
inline constexpr float cycles_per_unit = 16384;

// Loops as a prepared step keeps them, for up to `Operands` operands.
template <int Operands>
class Nest {
 public:
  // A unit is a whole number of `multiple` positions.
  void assign(const Loops& loops, float cycles_per_position, std::int32_t multiple = 1) {
    depth_ = loops.depth();
    operand_count_ = loops.operand_count();
    for (int d = 0; d < depth_; ++d) {
      Loop& loop = loops_[depth_ - 1 - d];
      loop.extent = loops[d].extent;
      for (int i = 0; i < operand_count_; ++i) loop.bytes[i] = loops[d].strides[i] * loops.element_bytes(i);
    }
    positions_ = static_cast<std::uint32_t>(loops.positions());
    row_cycles_ = cycles_per_position * static_cast<float>(positions_);
    constexpr std::uint32_t most_units = 1 << 20;
    const auto step = static_cast<std::uint32_t>(multiple);
    const auto wanted = static_cast<std::uint32_t>(std::min(cycles_per_unit / cycles_per_position, 1e6F));
    grain_ = (std::max(wanted, positions_ / most_units) / step + 1) * step;
    units_per_row_ = (positions_ - 1) / grain_ + 1;
  }

  // For work whose positions depend on each other.
  void make_one_unit() {
    grain_ = positions_;
    units_per_row_ = 1;
  }

  std::uint32_t positions() const { return positions_; }

  Binding bind(decltype(Binding::run) run, std::uint32_t rows) const {
    constexpr float call_cycles = 20;
    return {run, 0, rows * units_per_row_, call_cycles + row_cycles_ * static_cast<float>(rows)};
  }

  // Calls `visit(Run)` over the positions of the units [begin, end). With no loops, a run goes across rows.
  template <class Visitor>
  void walk(const Call& call, std::uint32_t begin, std::uint32_t end, Visitor visit) const {
    end = std::min(end, call.rows * units_per_row_);
    while (begin < end) {
      const std::uint32_t row = units_per_row_ == 1 ? begin : begin / units_per_row_;
      const std::uint32_t row_begin = row * units_per_row_;
      const std::uint32_t stop = depth_ == 0 ? end : std::min(end, row_begin + units_per_row_);
      Run<Operands> run;
      for (int i = 0; i < operand_count(); ++i) {
        run.at[i] = call.data[i] + row * call.row_stride[i];
        run.stride[i] = call.row_stride[i];
      }
      run.count = static_cast<int>(stop - begin);
      const std::uint32_t last = stop - row_begin == units_per_row_ ? positions_ : (stop - row_begin) * grain_;
      walk_positions(run, depth_ == 0 ? 0 : (begin - row_begin) * grain_, depth_ == 0 ? 1 : last, visit);
      begin = stop;
    }
  }

  // Calls `visit(Run)` over the positions [first, last), where `run.at` is position 0. It moves `run` along, or with no
  // loops just passes it on.
  template <class Visitor>
  void walk_positions(Run<Operands>& run, std::uint32_t first, std::uint32_t last, Visitor&& visit) const {
    std::int32_t index[max_axes] = {};
    for (std::uint32_t d = 0, rest = first; rest != 0 && d < static_cast<std::uint32_t>(depth_); ++d) {
      const auto extent = static_cast<std::uint32_t>(loops_[d].extent);
      index[d] = static_cast<std::int32_t>(rest % extent);
      rest /= extent;
      move(run, loops_[d], index[d]);
    }
    for (int i = 0; depth_ > 0 && i < operand_count(); ++i) run.stride[i] = loops_[0].bytes[i];
    for (auto left = static_cast<std::int32_t>(last - first);;) {
      if (depth_ > 0) run.count = std::min(left, loops_[0].extent - index[0]);
      visit(run);
      left -= run.count;
      if (left <= 0) return;
      int d = 0;
      do {
        move(run, loops_[d], -index[d]);
        index[d++] = 0;
      } while (index[d] + 1 == loops_[d].extent);
      ++index[d];
      move(run, loops_[d], 1);
    }
  }

 private:
  struct Loop {
    std::int32_t extent;
    std::int32_t bytes[Operands];
  };

  // Only nests with room for every operand have a varying number of them.
  int operand_count() const { return Operands == max_operands ? operand_count_ : Operands; }

  void move(Run<Operands>& run, const Loop& loop, std::ptrdiff_t steps) const {
    for (int i = 0; i < operand_count(); ++i) run.at[i] += steps * loop.bytes[i];
  }

  std::uint32_t positions_;
  std::uint32_t grain_;
  std::uint32_t units_per_row_;
  float row_cycles_;
  int depth_;
  int operand_count_;
  Loop loops_[max_axes];  // Innermost first, so that a shallow nest touches few cache lines.
};

}  // namespace jink::kernels
