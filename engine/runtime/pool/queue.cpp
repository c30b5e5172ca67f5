#include "engine/runtime/pool/queue.hpp"

#include <algorithm>

#include "engine/platform/waiting.hpp"

namespace jink::pool {

Submission* Queue::reserve(jink_runner& runner) {
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    Submission& entry = entries_[index];
    jink_runner* vacant = nullptr;
    if (entry.runner.load() != nullptr || !entry.runner.compare_exchange_strong(vacant, &runner)) continue;
    for (std::size_t used = used_; used <= index && !used_.compare_exchange_weak(used, index + 1);) {
    }
    return &entry;
  }
  return nullptr;
}

void Queue::push(Submission& entry) {
  ++waiting_;
  entry.ticket = next_ticket_++;
  announce_change();
}

Submission* Queue::take(const jink_runner* only) {
  while (waiting_ != 0) {
    Submission* oldest = nullptr;
    std::uint64_t ticket = Submission::unqueued;
    for (Submission& entry : used_entries()) {
      const std::uint64_t turn = entry.ticket;
      if (turn >= ticket || (only != nullptr && entry.runner != only)) continue;
      oldest = &entry;
      ticket = turn;
    }
    if (oldest == nullptr) break;
    if (oldest->ticket.compare_exchange_strong(ticket, Submission::unqueued)) {
      --waiting_;
      return oldest;
    }
  }
  return nullptr;
}

void Queue::release(Submission& entry) {
  entry.runner = nullptr;
  announce_change();
}

// A callback that submits again moves its runner to another entry, perhaps one that the search has passed. So a search
// that finds nothing counts only if nothing changed meanwhile.
bool Queue::holds(const jink_runner& runner) const {
  while (true) {
    const std::uint32_t seen = version();
    const auto entries = used_entries();
    const auto has_runner = [&](const Submission& entry) { return entry.runner == &runner; };
    if (std::any_of(entries.begin(), entries.end(), has_runner)) return true;
    if (version() == seen) return false;
  }
}

void Queue::await_change(std::uint32_t seen) {
  if (platform::spin_until([&] { return version() != seen; }, blocking_cost)) return;
  ++blocked_;
  platform::wait_while(version_, seen);
  --blocked_;
}

void Queue::announce_change() {
  ++version_;
  if (blocked_ != 0) platform::wake_all(&version_);
}

}  // namespace jink::pool
