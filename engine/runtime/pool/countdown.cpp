#include "engine/runtime/pool/countdown.hpp"

#include "engine/platform/waiting.hpp"

namespace jink::pool {

void Countdown::subtract(std::uint32_t count) {
  const auto* address = &word_;
  if (word_.fetch_sub(count, std::memory_order_acq_rel) == (blocked | count)) platform::wake_all(address);
}

void Countdown::wait(const WaitHook& hook, platform::Nanoseconds spin) {
  if (platform::spin_until([this] { return done(); }, spin)) return;
  while (!done()) {
    if (hook.function != nullptr) {
      hook.function(hook.context);
    } else if (const std::uint32_t word = word_.fetch_or(blocked) | blocked; word != blocked) {
      platform::wait_while(word_, word);
    }
  }
}

}  // namespace jink::pool
