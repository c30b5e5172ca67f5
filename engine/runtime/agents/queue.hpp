// The agents that have asked to run, oldest first, and which of their observations each has written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/runtime/agents/roster.hpp"

namespace jink::agents {

// When a request was made, in an order that all of a scheduler's crowds share.
using Stamp = std::uint64_t;

class Queue {
 public:
  void lay_out(std::uint32_t capacity, std::uint32_t observations, Carver& carver) {
    observations_ = observations;
    words_ = (observations + 63) / 64;
    links_ = carver.take<Link>(capacity);
    written_ = carver.take<std::uint64_t>(std::size_t{capacity} * words_);
  }

  std::size_t size() const { return size_; }
  Slot front() const { return front_; }  // These two give `no_slot` at the end.
  Slot next(Slot slot) const { return links_[slot].next; }
  bool holds(Slot slot) const { return links_[slot].queued; }
  Stamp since(Slot slot) const { return links_[slot].since; }

  // Whether every agent in the queue has written all its observations.
  bool complete() const { return incomplete_ == 0; }
  bool has_written(Slot slot, std::uint32_t observation) const {
    return links_[slot].missing == 0 || (written_[slot * words_ + observation / 64] >> observation % 64 & 1) != 0;
  }

  // An agent that is in the queue keeps its place.
  void ask(Slot slot, Stamp now) {
    if (!holds(slot)) insert(slot, back_, no_slot, now, observations_);
  }

  // Gives an agent that has left the queue its place back, with the observations that it had.
  void put_back(Slot slot, Stamp since) { insert(slot, no_slot, front_, since, 0); }

  void mark_written(Slot slot, std::uint32_t observation) {
    if (has_written(slot, observation)) return;
    if (--links_[slot].missing == 0) {
      --incomplete_;
      if (observations_ > 1) forget_written(slot);
    } else {
      written_[slot * words_ + observation / 64] |= std::uint64_t{1} << observation % 64;
    }
  }

  void remove(Slot slot) {
    Link& link = links_[slot];
    if (!link.queued) return;
    (link.previous == no_slot ? front_ : links_[link.previous].next) = link.next;
    (link.next == no_slot ? back_ : links_[link.next].previous) = link.previous;
    link.queued = false;
    --size_;
    if (link.missing != 0) {
      --incomplete_;
      forget_written(slot);
    }
  }

  // For when all will run at once, and so their order is free: by slot, neighbours can run in place. It looks at every
  // slot, so it leaves a short queue alone.
  void sort_if_long() {
    if (!shuffled_ || size_ < links_.size() / 8) return;
    front_ = back_ = no_slot;
    for (Slot slot = 0; slot < links_.size(); ++slot) {
      if (!holds(slot)) continue;
      links_[slot].previous = back_;
      links_[slot].next = no_slot;
      (back_ == no_slot ? front_ : links_[back_].next) = slot;
      back_ = slot;
    }
    shuffled_ = false;
  }

  void restamp(Stamp now) {
    for (Slot slot = front_; slot != no_slot; slot = next(slot)) links_[slot].since = now;
  }

 private:
  struct Link {
    Stamp since;
    Slot previous;
    Slot next;
    std::uint32_t missing;  // Observations.
    bool queued;
  };

  void insert(Slot slot, Slot previous, Slot next, Stamp since, std::uint32_t missing) {
    shuffled_ = size_ != 0 && (shuffled_ || previous > slot);
    links_[slot] = {since, previous, next, missing, true};
    (previous == no_slot ? front_ : links_[previous].next) = slot;
    (next == no_slot ? back_ : links_[next].previous) = slot;
    ++size_;
    incomplete_ += missing != 0;
  }

  void forget_written(Slot slot) { std::ranges::fill(written_.subspan(slot * words_, words_), 0); }

  std::span<Link> links_;
  std::span<std::uint64_t> written_;  // A bit for each observation, while some are missing. Otherwise zero.
  std::size_t words_ = 0;
  std::uint32_t observations_ = 0;
  Slot front_ = no_slot;
  Slot back_ = no_slot;
  std::size_t size_ = 0;
  std::size_t incomplete_ = 0;
  bool shuffled_ = false;  // The slots may not be ascending.
};

}  // namespace jink::agents
