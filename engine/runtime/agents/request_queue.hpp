// The agents that have asked to run.
//
// A request is *unfinished* from the agent's first observation until it has written them all. Then it joins the back of
// the queue, which is a doubly linked list through the slots. Only the queue is ever run, so an agent that leaves a
// request unfinished holds nobody up.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "engine/runtime/agents/agent_index.hpp"

namespace jink::agents {

// Counts the scheduler's frames that a crowd has been through. It may wrap, since only differences are used.
using FrameNumber = std::uint32_t;

class RequestQueue {
 public:
  void lay_out(std::uint32_t capacity, std::uint32_t observations, Carver& carver) {
    observations_ = observations;
    requests_ = carver.take<Request>(capacity);
    written_ = carver.take<bool>(std::size_t{capacity} * observations);
  }

  std::size_t size() const { return size_; }
  Slot front() const { return front_; }  // These two give `no_slot` at the end.
  Slot next(Slot slot) const { return requests_[slot].next; }
  bool holds(Slot slot) const { return requests_[slot].queued; }
  FrameNumber asked_in(Slot slot) const { return requests_[slot].asked_in; }

  std::size_t unfinished_count() const { return unfinished_count_; }
  bool is_unfinished(Slot slot) const { return requests_[slot].unwritten != 0; }

  bool has_request(Slot slot) const { return holds(slot) || is_unfinished(slot); }
  bool has_written(Slot slot, std::uint32_t observation) const {
    return holds(slot) || (is_unfinished(slot) && written_of(slot)[observation]);
  }

  // Starts a request, unless the agent has one.
  void ask(Slot slot, FrameNumber now) {
    if (has_request(slot)) return;
    if (observations_ == 0) return push_back(slot, now);
    requests_[slot].unwritten = observations_;
    std::ranges::fill(written_of(slot), false);
    ++unfinished_count_;
  }

  // Notes that the agent has written an observation. If it is already in the queue, it keeps its place.
  void note_written(Slot slot, std::uint32_t observation, FrameNumber now) {
    if (holds(slot)) return;
    if (observations_ == 1 && !is_unfinished(slot)) return push_back(slot, now);
    ask(slot, now);
    if (std::exchange(written_of(slot)[observation], true) || --requests_[slot].unwritten != 0) return;
    --unfinished_count_;
    push_back(slot, now);
  }

  // These two are for an agent that has no request, and whose observations are all in its row.
  void push_back(Slot slot, FrameNumber asked_in) { insert(slot, back_, no_slot, asked_in); }
  void push_front(Slot slot, FrameNumber asked_in) { insert(slot, no_slot, front_, asked_in); }

  // Drops the agent's request, finished or not, if it has one.
  void remove(Slot slot) {
    Request& request = requests_[slot];
    if (std::exchange(request.unwritten, 0) != 0) --unfinished_count_;
    if (!std::exchange(request.queued, false)) return;
    (request.previous == no_slot ? front_ : requests_[request.previous].next) = request.next;
    (request.next == no_slot ? back_ : requests_[request.next].previous) = request.previous;
    --size_;
  }

  // Orders the queue by slot, so that neighbours can run in place. Use it only when the whole queue is about to run,
  // and so the order does not matter. It looks at every slot, so it leaves a short queue alone.
  void sort_if_long() {
    if (!shuffled_ || size_ < requests_.size() / 8) return;
    front_ = back_ = no_slot;
    size_ = 0;
    for (Slot slot = 0; slot < requests_.size(); ++slot) {
      if (holds(slot)) push_back(slot, asked_in(slot));
    }
  }

 private:
  struct Request {
    Slot previous;
    Slot next;
    FrameNumber asked_in;
    std::uint32_t unwritten;  // How many observations an unfinished request lacks. Otherwise 0.
    bool queued;
  };

  std::span<bool> written_of(Slot slot) const {
    return written_.subspan(std::size_t{slot} * observations_, observations_);
  }

  void insert(Slot slot, Slot previous, Slot next, FrameNumber asked_in) {
    shuffled_ = size_ != 0 && (shuffled_ || previous > slot);
    requests_[slot] = {.previous = previous, .next = next, .asked_in = asked_in, .unwritten = 0, .queued = true};
    (previous == no_slot ? front_ : requests_[previous].next) = slot;
    (next == no_slot ? back_ : requests_[next].previous) = slot;
    ++size_;
  }

  std::size_t size_ = 0;
  std::size_t unfinished_count_ = 0;
  Slot front_ = no_slot;
  Slot back_ = no_slot;
  std::span<Request> requests_;
  std::span<bool> written_;  // For each slot and observation. It has a meaning only while the request is unfinished.
  std::uint32_t observations_ = 0;
  bool shuffled_ = false;  // The queue's slots may not be ascending.
};

}  // namespace jink::agents
