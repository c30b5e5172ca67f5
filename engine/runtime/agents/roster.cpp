#include "engine/runtime/agents/roster.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace jink::agents {

void Roster::lay_out(std::uint32_t capacity, Carver& carver) {
  const std::uint32_t entries = std::bit_ceil(2 * capacity);
  shift_ = 64 - std::countr_zero(entries);
  table_ = carver.take<Slot>(entries);
  ids_ = carver.take<std::uint64_t>(capacity);
  taken_ = carver.take<bool>(capacity);
  free_ = carver.take<Slot>(capacity);
}

void Roster::clear() {
  std::ranges::fill(table_, no_slot);
  std::ranges::fill(taken_, false);
  std::iota(free_.rbegin(), free_.rend(), Slot{0});
  free_count_ = free_.size();
}

Slot Roster::add(std::uint64_t id) {
  const Slot slot = free_[--free_count_];
  table_[position_of(id)] = slot;
  ids_[slot] = id;
  taken_[slot] = true;
  return slot;
}

// Later entries move back into the gap, so that no search ever has to step over a removed one.
void Roster::remove(std::uint64_t id) {
  std::size_t gap = position_of(id);
  free_[free_count_++] = table_[gap];
  taken_[table_[gap]] = false;
  const std::size_t mask = table_.size() - 1;
  for (std::size_t position = after(gap); table_[position] != no_slot; position = after(position)) {
    const std::size_t from_home = (position - home_of(ids_[table_[position]])) & mask;
    if (from_home >= ((position - gap) & mask)) {
      table_[gap] = table_[position];
      gap = position;
    }
  }
  table_[gap] = no_slot;
}

}  // namespace jink::agents
