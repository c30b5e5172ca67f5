#include "engine/runtime/pool/worker.hpp"

#include "engine/platform/memory.hpp"
#include "engine/platform/status.hpp"
#include "engine/runtime/pool/pool.hpp"

namespace jink::pool {
namespace {

using platform::microsecond;

// How long a caller waits for its letter to be taken. A listening worker that takes longer has lost its core.
constexpr Nanoseconds listener_patience = 1 * microsecond;
constexpr Nanoseconds busy_patience = 10 * microsecond;

constexpr std::uint8_t most_skips = 16;

// A run that is handed off is shorter than this, so a caller blocks only if the worker has lost its core.
constexpr Nanoseconds longest_answer = 500 * microsecond;

// A pause shorter than this may lie between two steps of a split run, and is no time to warm.
constexpr Nanoseconds pause_before_warming = 30 * microsecond;

// An alarm this near will do as well as waking the worker now.
constexpr Nanoseconds imminent = platform::millisecond;

void count(std::atomic<std::uint64_t>& total, std::uint64_t more = 1) {
  total.store(total.load(std::memory_order_relaxed) + more, std::memory_order_relaxed);
}

}  // namespace

Worker::Worker(jink_pool& pool, Seat seat, const char* pool_name)
    : pool_(pool), seat_(seat), agenda_(pool.roster, seat) {
  compose(name_, {pool_name, "-", seat.index + 1});
}

platform::Failure Worker::start() {
  return thread_.start([](void* self) { static_cast<Worker*>(self)->serve(); }, this);
}

void Worker::rouse() {
  interrupted_ = true;
  if (activity() == Activity::asleep) alarm_.ring();
}

void Worker::notify(std::size_t place, Demand::News news, Nanoseconds now) {
  const Demand& demand = pool_.roster.demand(place);
  if (!seat_.attends(place, demand.load())) return;
  interrupted_ = true;
  if (activity() != Activity::asleep) return;

  const Nanoseconds alarm_time = alarm_time_.load(std::memory_order_relaxed);
  if (news != Demand::News::announcement && alarm_time < now + imminent) return;
  if (news != Demand::News::stream) {
    const auto window = demand.window({0, pool_.wait_settings().allowance}, now);
    if (!window || alarm_time < window->open) return;
  }
  alarm_.ring();
}

bool Worker::await_answer(Letter& letter) {
  const auto taken = [&] { return !mailbox_.holds(letter); };
  if (!taken()) {
    const Nanoseconds patience = activity() == Activity::listening ? listener_patience : busy_patience;
    if (!platform::spin_until(taken, patience) && mailbox_.take_back(letter)) {
      const std::uint8_t misses = misses_.load(relaxed);
      skips_.store(misses, relaxed);
      if (misses < most_skips) misses_.store(static_cast<std::uint8_t>(misses + 1), relaxed);
      return false;
    }
  }
  letter.unanswered.wait({}, longest_answer);
  return true;
}

void Worker::add_totals(jink_pool_stats& stats) const {
  stats.cpu_ns += static_cast<std::uint64_t>(thread_.cpu_time());
  stats.handed_off += handed_off_;
  stats.chunks += chunks_;
  stats.warmings += warmings_;
  stats.sleeps += sleeps_;
}

void Worker::serve() {
  platform::set_thread_name(name_.data());
  Nanoseconds last_work = 0;
  while (!pool_.stopping || has_work()) {
    const bool worked = has_work() && work();
    const Nanoseconds now = platform::now();
    if (worked) last_work = now;
    if (!has_work()) {
      rest(now, now - last_work);
    } else if (now - last_work > blocking_cost && pool_.crowded) {
      platform::yield();  // The thread that holds the last chunks may be waiting for this core.
    }
  }
}

bool Worker::has_work() const {
  return mailbox_.has_letter() || pool_.team.board.has_work() || pool_.queue.waiting() != 0;
}

// Those come first for whom a thread is waiting.
bool Worker::work() {
  if (mailbox_.has_letter()) {
    platform::prefetch(mailbox_.likely_letter());
    trails_[mailbox_.likely_place()].prefetch();
    if (Letter* letter = mailbox_.close()) answer(*letter);
    return true;
  }
  if (const std::uint32_t chunks = pool_.team.help(seat_.index)) {
    count(chunks_, chunks);
    return true;
  }
  return pool_.queue.waiting() != 0 && take_submission();
}

bool Worker::take_submission() {
  if (Letter* late = mailbox_.close()) answer(*late);
  activity_ = Activity::leading;
  Submission* submission = pool_.queue.take();
  if (submission != nullptr) pool_.carry_out(*submission, pool_.team.workspace(seat_.index));
  activity_ = Activity::listening;
  return submission != nullptr;
}

// Whatever can wait comes after the reply, when the letter, the runner and even the model may be gone.
void Worker::answer(Letter& letter) {
  activity_.store(Activity::leading, std::memory_order_relaxed);
  const Nanoseconds start = platform::now();
  const std::size_t place = letter.place;
  const std::size_t rows = letter.run->rows;
  count(handed_off_);
  reply(letter, pool_.team.workspace(seat_.index), trails_[place]);
  if (misses_.load(relaxed) != 0) misses_.store(0, relaxed);
  pool_.roster.visit(place, [&](const jink_model& model) { pool_.record(place, start, load_of(model, rows)); });
  activity_ = Activity::listening;
}

void Worker::reply(Letter& letter, std::span<std::byte> workspace, Trail& trail) {
  const jink_status status = run_here(*letter.runner, *letter.run, letter.error, workspace);
  if (status == JINK_OK) trail.note(*letter.runner, *letter.run);
  if (agenda_.expects_request() && pool_.queue.waiting() == 0) mailbox_.open();  // For the caller's next run.
  letter.status = status;
  letter.unanswered.subtract(1);
}

// For a small model, the code around the steps costs as much when cold as they do.
void Worker::rehearse_reply(const jink_model& model, std::uint32_t rows) {
  const std::span<std::byte> workspace = pool_.team.workspace(seat_.index);
  const std::size_t half = round_up(workspace.size() / 2, JINK_ALIGNMENT);
  runtime::StandIn stand_in = runtime::make_stand_in(model, rows, workspace.subspan(half));
  if (stand_in.runner == nullptr || interrupted_) return;
  stand_in.run.executor = &pool_;
  Letter letter{stand_in.runner, &stand_in.run};
  Trail unused;
  reply(letter, workspace.first(half), unused);
}

// One turn of waiting.
void Worker::rest(Nanoseconds now, Nanoseconds idle) {
  const WaitSettings settings = pool_.wait_settings();
  if (interrupted_.load(std::memory_order_relaxed) || now >= agenda_.next_review()) {
    interrupted_.exchange(false);
    return agenda_.review(pool_.wait_settings(), now);
  }

  if (agenda_.expects_request()) {
    mailbox_.open();
    const std::size_t place = agenda_.next_to_warm(now);
    if (place != Roster::absent && idle >= pause_before_warming) return warm(place, now);
  } else if (!never_sleeps(settings.policy) && (settings.policy == JINK_WAIT_BLOCK || idle >= settings.spin)) {
    return sleep();
  }
  settings.policy == JINK_WAIT_YIELD || pool_.crowded ? platform::yield() : platform::relax();
}

void Worker::warm(std::size_t place, Nanoseconds now) {
  activity_ = Activity::warming;
  if (!has_work()) {
    pool_.roster.visit(place, [&](const jink_model& model) {
      const std::uint32_t rows = pool_.roster.demand(place).load().batch_rows;
      runtime::warm(model, rows, pool_.team.workspace(seat_.index), &interrupted_);
      if (!interrupted_ && seat_.is_home(place)) rehearse_reply(model, rows);
    });
    if (!interrupted_) {
      trails_[place].prefetch();
      agenda_.note_warmed(place, now, platform::now());
      count(warmings_);
    }
  }
  activity_ = Activity::listening;
}

void Worker::sleep() {
  if (Letter* late = mailbox_.close()) return answer(*late);
  const Nanoseconds alarm_time = agenda_.next_review();
  alarm_time_.store(alarm_time, std::memory_order_relaxed);
  activity_ = Activity::asleep;
  if (!interrupted_ && !has_work() && !pool_.stopping) {
    count(sleeps_);
    alarm_.sleep_until(alarm_time);
    if (const Nanoseconds now = platform::now(); now >= alarm_time) agenda_.note_oversleep(now - alarm_time);
  }
  activity_ = Activity::listening;
}

}  // namespace jink::pool
