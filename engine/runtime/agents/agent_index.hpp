// Finds an agent's slot from its id. A slot is the agent's index in all of a crowd's arrays. An agent keeps its slot
// until it is removed, so pointers to its observations and actions stay valid.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>

#include "engine/platform/allocator.hpp"

namespace jink::agents {

using Slot = std::uint32_t;
inline constexpr Slot no_slot = UINT32_MAX;

// A hash table of slots, with linear probing, that is never more than half full.
class AgentIndex {
 public:
  void lay_out(std::uint32_t capacity, Carver& carver) {
    const std::uint32_t entries = std::bit_ceil(2 * capacity);
    shift_ = 64 - std::countr_zero(entries);
    table_ = carver.take<Slot>(entries);
    ids_ = carver.take<std::uint64_t>(capacity);
    taken_ = carver.take<bool>(capacity);
    free_ = carver.take<Slot>(capacity);
  }

  // Afterwards slots are handed out in ascending order.
  void clear() {
    std::ranges::fill(table_, no_slot);
    std::ranges::fill(taken_, false);
    std::iota(free_.rbegin(), free_.rend(), Slot{0});
    free_count_ = free_.size();
  }

  std::size_t size() const { return capacity() - free_count_; }
  std::size_t capacity() const { return free_.size(); }
  std::span<const std::uint64_t> ids() const { return ids_; }  // By slot.

  // A game mostly goes through its agents in the order in which it added them, a few calls for each. So the slot
  // that was found last, and the one after it, are tried before the table. In a large crowd that saves a cache miss.
  Slot find(std::uint64_t id) const {
    const Slot last = last_found_.load(std::memory_order_relaxed);
    if (holds(last, id)) return last;
    const Slot slot = last + 1 < capacity() && holds(last + 1, id) ? last + 1 : table_[position_of(id)];
    if (slot != no_slot) last_found_.store(slot, std::memory_order_relaxed);
    return slot;
  }

  // The id must be absent, and there must be room.
  Slot add(std::uint64_t id) {
    const Slot slot = free_[--free_count_];
    table_[position_of(id)] = slot;
    ids_[slot] = id;
    taken_[slot] = true;
    return slot;
  }

  // The id must be present. Later entries move back into the gap, so that no search has to step over a removed one.
  void remove(std::uint64_t id) {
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

  // Calls `visit(id, slot)` for each agent.
  template <class Visitor>
  void for_each(Visitor visit) const {
    for (Slot slot = 0; slot < capacity(); ++slot) {
      if (taken_[slot]) visit(ids_[slot], slot);
    }
  }

 private:
  bool holds(Slot slot, std::uint64_t id) const { return ids_[slot] == id && taken_[slot]; }

  // Multiplying by the golden ratio spreads counters evenly, and the fold does the same for ids that differ only in
  // their high half, such as an entity's generation.
  std::size_t home_of(std::uint64_t id) const {
    return static_cast<std::size_t>((id ^ id >> 32) * 0x9e37'79b9'7f4a'7c15 >> shift_);
  }
  std::size_t after(std::size_t position) const { return (position + 1) & (table_.size() - 1); }

  // Where the id is, or else where it would go.
  std::size_t position_of(std::uint64_t id) const {
    std::size_t position = home_of(id);
    while (table_[position] != no_slot && ids_[table_[position]] != id) position = after(position);
    return position;
  }

  mutable std::atomic<Slot> last_found_ = 0;
  int shift_ = 0;
  std::span<Slot> table_;
  std::span<std::uint64_t> ids_;
  std::span<bool> taken_;
  std::span<Slot> free_;
  std::size_t free_count_ = 0;
};

}  // namespace jink::agents
