#include "engine/platform/waiting.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>

namespace jink::platform {
namespace {

// Unlike the plain wait, the bitset wait takes an absolute time on the monotonic clock.
void wait(const std::atomic<std::uint32_t>& word, std::uint32_t value, const timespec* deadline) {
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, value, deadline, nullptr, FUTEX_BITSET_MATCH_ANY);
}

}  // namespace

void wait_while(const std::atomic<std::uint32_t>& word, std::uint32_t value) { wait(word, value, nullptr); }

void wake_all(const std::atomic<std::uint32_t>* word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX); }

Alarm::Alarm() = default;
Alarm::~Alarm() = default;

void Alarm::sleep_until(Nanoseconds deadline) {
  const timespec time = {.tv_sec = deadline / second, .tv_nsec = deadline % second};
  wait(rung_, 0, deadline == never ? nullptr : &time);
  rung_.exchange(0);
}

void Alarm::ring() {
  if (rung_.exchange(1) == 0) wake_all(&rung_);
}

}  // namespace jink::platform
