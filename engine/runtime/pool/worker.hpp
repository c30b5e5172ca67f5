#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/platform/thread.hpp"
#include "engine/platform/waiting.hpp"
#include "engine/runtime/pool/agenda.hpp"
#include "engine/runtime/pool/mailbox.hpp"
#include "engine/runtime/pool/trail.hpp"

namespace jink::pool {

enum class Activity : std::uint8_t {
  listening,  // Or doing a chunk of another thread's task.
  leading,    // A whole run.
  warming,
  asleep,
};

// No wake-up is lost because both sides write, then read, in one total order. The worker shows its activity and then
// looks for work; whoever brings work publishes it and then looks at the activity.
class alignas(cache_line) Worker {
 public:
  Worker(jink_pool& pool, Seat seat, const char* pool_name);

  [[nodiscard]] platform::Failure start();
  platform::Thread& thread() { return thread_; }

  Activity activity() const { return activity_.load(); }

  // Makes the worker stop warming or sleeping, and look for work.
  void rouse();

  // Tells the worker that a model's demand has changed. It is woken only if it would otherwise be late.
  void notify(std::size_t place, Demand::News news, Nanoseconds now);

  // Has the worker do the letter's run. False, with nothing done, if it does not take the letter soon.
  bool hand_off(Letter& letter) {
    if (const std::uint8_t skips = skips_.load(relaxed); skips != 0) {
      skips_.store(static_cast<std::uint8_t>(skips - 1), relaxed);
      return false;
    }
    if (!mailbox_.post(letter)) return false;
    if (activity() == Activity::warming) interrupted_ = true;
    for (int turn = 0; turn < quick_turns; ++turn) {
      if (letter.unanswered.done()) return true;
      platform::relax();
    }
    return await_answer(letter);
  }

  void add_totals(jink_pool_stats& stats) const;

 private:
  // A few microseconds, in which a cold caller needs no code but this.
  static constexpr int quick_turns = 96;

  bool await_answer(Letter& letter);

  void serve();
  bool has_work() const;
  bool work();
  bool take_submission();
  void answer(Letter& letter);
  void reply(Letter& letter, std::span<std::byte> workspace, Trail& trail);
  void rehearse_reply(const jink_model& model, std::uint32_t rows);
  void rest(Nanoseconds now, Nanoseconds idle);
  void warm(std::size_t place, Nanoseconds now);
  void sleep();

  // Shared with callers.
  Mailbox mailbox_;
  std::atomic<Activity> activity_{Activity::listening};
  std::atomic<bool> interrupted_{false};  // Ends a warming or a sleep, and has the agenda reviewed.
  std::atomic<std::uint8_t> misses_{0};   // Letters in a row that were taken back.
  std::atomic<std::uint8_t> skips_{0};  // Runs that callers will keep, without trying a worker that is short of a core.
  std::atomic<Nanoseconds> alarm_time_{0};
  platform::Alarm alarm_;

  // Written by the worker alone.
  alignas(cache_line) jink_pool& pool_;
  Seat seat_;
  std::atomic<std::uint64_t> handed_off_{0};
  std::atomic<std::uint64_t> chunks_{0};
  std::atomic<std::uint64_t> warmings_{0};
  std::atomic<std::uint64_t> sleeps_{0};
  Agenda agenda_;
  std::array<Trail, Roster::capacity> trails_;
  std::array<char, 48> name_{};
  platform::Thread thread_;
};

}  // namespace jink::pool
