#include "engine/runtime/pool/worker.hpp"

#include <utility>

#include "engine/platform/memory.hpp"
#include "engine/platform/status.hpp"
#include "engine/runtime/pool/pool.hpp"

namespace jink::pool {
namespace {

using platform::Failure;
using platform::microsecond;

// How long a caller waits for its request to be taken. A listening worker that takes longer has lost its core.
constexpr Nanoseconds listener_patience = 1 * microsecond;
constexpr Nanoseconds busy_patience = 10 * microsecond;

constexpr std::uint8_t most_skips = 16;

// A run that is handed off is shorter than this, so a caller blocks only if the worker has lost its core.
constexpr Nanoseconds longest_answer = 500 * microsecond;

// A pause shorter than this may lie between two steps of a split run, and is no time to warm.
constexpr Nanoseconds pause_before_warming = 30 * microsecond;

// After this many, a further run makes a cold model no faster.
constexpr int full_warmup_runs = 3;

// A run so short that a request can wait for it.
constexpr float brief_run_cycles = 16'000;

// A worker whose alarm is this near need not be woken to hear of a change.
constexpr Nanoseconds imminent = platform::millisecond;

// For a total that only one thread writes, and so needs no atomic addition.
void count(std::atomic<std::uint64_t>& total, std::uint64_t more = 1) {
  total.store(total.load(relaxed) + more, relaxed);
}

}  // namespace

// ---- The owner's side ----

Worker::Worker(jink_pool& pool, WorkerIndex index, const char* pool_name)
    : pool_(pool), index_(index), pacer_(pool.warm_models, index) {
  compose(name_, {pool_name, "-", index.index + 1});
}

// If the worker has a thread already, the new one replaces it. It is the new thread that waits for the old one to
// finish its work, so the caller is not held up by a long run or a callback.
Failure Worker::start() {
  struct Launch {
    Worker& worker;
    platform::Thread predecessor;
    Countdown unread{1};
  } launch{.worker = *this, .predecessor = std::move(thread_)};
  const Nanoseconds predecessor_time = launch.predecessor.cpu_time();

  const auto enter = [](void* context) {
    auto& given = *static_cast<Launch*>(context);
    Worker& worker = given.worker;
    platform::Thread predecessor = std::move(given.predecessor);
    const std::uint32_t generation = ++worker.generation_;
    given.unread.subtract(1);
    worker.interrupt();
    predecessor.join();
    worker.serve(generation);
  };
  if (const Failure failure = thread_.start(enter, &launch); failure != Failure::none) {
    thread_ = std::move(launch.predecessor);
    return failure;
  }
  launch.unread.wait({}, 0);
  earlier_cpu_time_ += predecessor_time;
  return Failure::none;
}

// Linux lets any thread lower its priority, but only a privileged one raise it again. A new thread starts with its
// creator's priority, so that is the way back.
Failure Worker::set_priority(platform::Priority priority) {
  using platform::Priority;
  Failure failure = thread_.set_priority(priority);
  if (failure == Failure::refused && priority_ == Priority::low && priority == Priority::normal) {
    failure = start();
    if (failure != Failure::none) return failure;
    static_cast<void>(thread_.set_affinity(affinity_));
    failure = thread_.set_priority(priority);
  }
  if (failure == Failure::none) priority_ = priority;
  return failure;
}

Failure Worker::set_affinity(const platform::CpuSet& cpus) {
  affinity_ = cpus;
  return thread_.set_affinity(cpus);
}

void Worker::add_totals(jink_pool_stats& stats) const {
  stats.cpu_ns += static_cast<std::uint64_t>(earlier_cpu_time_ + thread_.cpu_time());
  stats.handed_off += handed_off_;
  stats.chunks += chunks_;
  stats.warmings += warmings_;
  stats.sleeps += sleeps_;
}

// ---- The callers' side ----

void Worker::interrupt() {
  interrupted_ = true;
  if (state() == WorkerState::asleep) alarm_.ring();
}

void Worker::notify(std::size_t slot, HistoryChange change, Nanoseconds now) {
  const RequestHistory& history = pool_.warm_models.history(slot);
  if (!index_.prepares_for(slot, history.cost())) return;
  interrupted_ = true;
  if (state() != WorkerState::asleep) return;

  const Nanoseconds alarm_time = alarm_time_.load(relaxed);
  if (change != HistoryChange::announcement && alarm_time < now + imminent) return;
  if (change != HistoryChange::new_hot_loop) {
    const auto window = history.window({.lead = 0, .allowance = pool_.wait_settings().allowance}, now);
    if (!window || alarm_time < window->open) return;
  }
  alarm_.ring();
}

bool Worker::await_answer(HandoffRequest& request) {
  const auto taken = [&] { return !mailbox_.holds(request); };
  if (!taken()) {
    const Nanoseconds patience = state() == WorkerState::listening ? listener_patience : busy_patience;
    if (!platform::spin_until(taken, patience) && mailbox_.take_back(request)) {
      const std::uint8_t misses = misses_.load(relaxed);
      skips_.store(misses, relaxed);
      if (misses < most_skips) misses_.store(static_cast<std::uint8_t>(misses + 1), relaxed);
      return false;
    }
  }
  request.unanswered.wait({}, longest_answer);
  return true;
}

// ---- Working ----

void Worker::serve(std::uint32_t generation) {
  platform::set_thread_name(name_.data());
  Nanoseconds last_work = 0;
  while (generation_ == generation && (!pool_.stopping || has_work())) {
    const bool worked = has_work() && work();
    const Nanoseconds now = platform::now();
    if (worked) last_work = now;
    if (!has_work()) {
      wait_one_turn(now, now - last_work);
    } else if (now - last_work > blocking_cost && pool_.oversubscribed) {
      platform::yield();  // The thread that holds the last chunks may be waiting for this core.
    }
  }
}

bool Worker::has_work() const {
  return mailbox_.has_request() || pool_.board.has_work() || pool_.submissions.waiting() != 0;
}

// Work that another thread is waiting for comes first.
bool Worker::work() {
  if (mailbox_.has_request()) {
    platform::prefetch(mailbox_.likely_request());
    recent_buffers_[mailbox_.likely_slot()].prefetch();
    if (HandoffRequest* request = mailbox_.close()) answer(*request);
    return true;
  }
  if (const std::uint32_t chunks = pool_.board.help(index_.index)) {
    count(chunks_, chunks);
    return true;
  }
  return pool_.submissions.waiting() != 0 && take_submission();
}

bool Worker::take_submission() {
  if (HandoffRequest* late = mailbox_.close()) answer(*late);
  state_ = WorkerState::leading;
  Submission* submission = pool_.submissions.take();
  if (submission != nullptr) pool_.run_submission(*submission, pool_.board.workspace(index_.index));
  state_ = WorkerState::listening;
  return submission != nullptr;
}

// Whatever can wait is done after the reply. By then the request, the runner and even the model may be gone.
void Worker::answer(HandoffRequest& request) {
  state_.store(WorkerState::leading, relaxed);
  const Nanoseconds start = platform::now();
  const std::size_t slot = request.slot;
  const std::size_t rows = request.run->rows;
  count(handed_off_);
  run_and_reply(request, pool_.board.workspace(index_.index), recent_buffers_[slot]);
  if (misses_.load(relaxed) != 0) misses_.store(0, relaxed);
  pool_.warm_models.with_model(slot, [&](const jink_model& model) { pool_.record(slot, start, cost_of(model, rows)); });
  state_ = WorkerState::listening;
}

void Worker::run_and_reply(HandoffRequest& request, std::span<std::byte> workspace, RecentBuffers& buffers) {
  const jink_status status = run_here(*request.runner, *request.run, request.error, workspace);
  if (status == JINK_OK) buffers.remember(*request.runner, *request.run);
  if (pacer_.expects_request() && pool_.submissions.waiting() == 0) mailbox_.open();  // For the caller's next run.
  request.status = status;
  request.unanswered.subtract(1);
}

// ---- Waiting ----

void Worker::wait_one_turn(Nanoseconds now, Nanoseconds idle) {
  if (interrupted_.load(relaxed) || now >= pacer_.next_review()) {
    interrupted_.exchange(false);
    return pacer_.review(pool_.wait_settings(), now);
  }

  const WaitSettings settings = pool_.wait_settings();
  if (pacer_.expects_request()) {
    mailbox_.open();
    const std::size_t slot = pacer_.next_to_warm(now);
    if (slot != no_slot && idle >= pause_before_warming) return warm(slot, now);
  } else if (!never_sleeps(settings.policy) && (settings.policy == JINK_WAIT_BLOCK || idle >= settings.spin)) {
    return sleep();
  }
  settings.policy == JINK_WAIT_YIELD || pool_.oversubscribed ? platform::yield() : platform::relax();
}

void Worker::warm(std::size_t slot, Nanoseconds now) {
  state_ = WorkerState::warming;
  if (!has_work()) {
    pool_.warm_models.with_model(slot, [&](const jink_model& model) { warm_model(model, slot, now); });
    if (!interrupted_) {
      recent_buffers_[slot].prefetch();
      pacer_.note_warmed(slot, now, platform::now());
      count(warmings_);
    }
  }
  state_ = WorkerState::listening;
}

// runtime::warm reads the weights and samples each step, and can be interrupted at any moment. That keeps a model warm,
// but does not make a cold one hot. A cache keeps little of what is read only once, and the code around the steps, with
// its branch history, is reached only by a real run. So a cold model also gets a few of those, while there is time.
void Worker::warm_model(const jink_model& model, std::size_t slot, Nanoseconds start) {
  const std::uint32_t rows = pool_.warm_models.history(slot).cost().batch_rows;
  runtime::warm(model, rows, pool_.board.workspace(index_.index), &interrupted_);
  if (!index_.takes_handoffs(slot)) return;

  Nanoseconds last_start = start;
  for (int runs = 0; runs < full_warmup_runs && !interrupted_ && !has_work(); ++runs) {
    const Nanoseconds now = platform::now();
    const Nanoseconds likely_end = now + (now - std::exchange(last_start, now));
    if (!pacer_.wants_full_run(slot, start, likely_end)) return answer_made_up_request(model, rows, brief_run_cycles);
    answer_made_up_request(model, rows, max_handoff_cycles);
  }
}

// This cannot be interrupted, so a run that would take more than `most_cycles` is given no rows.
void Worker::answer_made_up_request(const jink_model& model, std::uint32_t rows, float most_cycles) {
  const std::span<std::byte> workspace = pool_.board.workspace(index_.index);
  const auto half = static_cast<std::size_t>(round_up(workspace.size() / 2, JINK_ALIGNMENT));
  runtime::WarmupRunner made_up = runtime::make_warmup_runner(model, rows, most_cycles, workspace.subspan(half));
  if (made_up.runner == nullptr || interrupted_) return;
  made_up.run.executor = &pool_;
  HandoffRequest request{.runner = made_up.runner, .run = &made_up.run};
  RecentBuffers unused;
  state_ = WorkerState::leading;  // Or the run would ask this very worker for help.
  run_and_reply(request, workspace.first(half), unused);
  state_ = WorkerState::warming;
}

void Worker::sleep() {
  if (HandoffRequest* late = mailbox_.close()) return answer(*late);
  const Nanoseconds alarm_time = pacer_.next_review();
  alarm_time_.store(alarm_time, relaxed);
  state_ = WorkerState::asleep;
  if (!interrupted_ && !has_work() && !pool_.stopping) {
    count(sleeps_);
    alarm_.sleep_until(alarm_time);
    if (const Nanoseconds now = platform::now(); now >= alarm_time) pacer_.note_oversleep(now - alarm_time);
  }
  state_ = WorkerState::listening;
}

}  // namespace jink::pool
