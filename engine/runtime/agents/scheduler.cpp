#include "engine/runtime/agents/scheduler.hpp"

#include <array>
#include <tuple>

#include "engine/runtime/agents/crowd.hpp"
#include "engine/runtime/run/executor.hpp"

struct jink_scheduler {
  ~jink_scheduler() {
    while (first) jink_scheduler_remove(this, first, nullptr);
  }

  jink_crowd* first = nullptr;
  jink_crowd* last = nullptr;
  jink_scheduler_options options{};
  jink::Block block;
};

namespace jink::agents {
namespace {

// The crowds that want a turn, with the one that goes next on top. It is a pairing heap, which needs no array, and adds
// a crowd in constant time: a frame with thousands of crowds pays little for those that it never reaches.
class CrowdHeap {
 public:
  SchedulerEntry* top() const { return top_; }

  void push(SchedulerEntry& entry) {
    entry.first_child = nullptr;
    top_ = join(top_, &entry);
  }

  // Joins the top's children in pairs, and then the pairs from last to first.
  void pop() {
    SchedulerEntry* pairs = nullptr;
    for (SchedulerEntry* child = top_->first_child; child;) {
      SchedulerEntry* second = child->next_sibling;
      SchedulerEntry* rest = second ? second->next_sibling : nullptr;
      SchedulerEntry* pair = join(second, child);
      pair->next_sibling = std::exchange(pairs, pair);
      child = rest;
    }
    for (top_ = nullptr; pairs;) top_ = join(top_, std::exchange(pairs, pairs->next_sibling));
  }

 private:
  static bool goes_before(const SchedulerEntry& left, const SchedulerEntry& right) {
    if (left.priority != right.priority) return left.priority > right.priority;
    return std::tie(left.spent, left.position) < std::tie(right.spent, right.position);
  }

  // Makes one heap of two. Only `first` may be null.
  static SchedulerEntry* join(SchedulerEntry* first, SchedulerEntry* second) {
    if (!first) return second;
    if (goes_before(*second, *first)) std::swap(first, second);
    second->next_sibling = std::exchange(first->first_child, second);
    return first;
  }

  SchedulerEntry* top_ = nullptr;
};

// One call of run_for or run_work.
class Frame {
 public:
  Frame(Budget& budget, jink_executor* executor) : budget_(budget), executor_(executor) {}

  jink_status run(jink_scheduler& scheduler, jink_frame_report* report, jink_error* error) {
    // This is the only pass over all the crowds.
    std::uint32_t position = 0;
    for (jink_crowd* crowd = scheduler.first; crowd; crowd = crowd->entry.next) enter(*crowd, position++);
    budget_.measure();

    while (collect_wave()) {
      run_wave();
      budget_.measure();
    }

    // A paused run that has had most of this frame lets the next frame's requests go first.
    if (most_sliced_ && most_sliced_->spent_on_slices > spent_ / 2) {
      most_sliced_->paused = {.waits_since = most_sliced_->crowd->frame, .goes_last = true};
    }

    if (report) *report = report_;
    if (reported_) return fail_unanswered(*reported_->crowd, error);
    return report_.waiting == 0 ? JINK_OK : JINK_PAUSED;
  }

 private:
  void enter(jink_crowd& crowd, std::uint32_t position) {
    ++crowd.frame;
    const std::size_t waiting = crowd.waiting();
    if (waiting == 0) return;
    SchedulerEntry& entry = crowd.entry;
    entry.crowd = &crowd;
    entry.position = position;
    entry.spent = entry.spent_on_slices = 0;
    entry.counted_waiting = waiting;
    entry.counted_failures = crowd.failures.count = 0;
    report_.waiting += waiting;
    report_.failed += crowd.queue.unfinished_count();
    if (!reported_ && crowd.queue.unfinished_count() != 0) reported_ = &entry;
    offer_turn(crowd, crowd.group.active());
  }

  // Adds the requests that the crowd has answered or failed since the last call to the report.
  void count_results(jink_crowd& crowd) {
    SchedulerEntry& entry = crowd.entry;
    const std::size_t ended = std::exchange(entry.counted_waiting, crowd.waiting()) - crowd.waiting();
    const std::size_t failed = crowd.failures.count - std::exchange(entry.counted_failures, crowd.failures.count);
    report_.waiting -= ended;
    report_.answered += ended - failed;
    report_.failed += failed;
    if (failed != 0 && (!reported_ || reported_->counted_failures == 0)) reported_ = &entry;
  }

  // Puts the crowd into the heap if it has more to do.
  void offer_turn(jink_crowd& crowd, bool is_paused) {
    if (!is_paused && crowd.queue.size() == 0) return;
    SchedulerEntry& entry = crowd.entry;
    const FrameNumber since = is_paused ? entry.paused.waits_since : crowd.queue.asked_in(crowd.queue.front());
    const FrameNumber frames_waited = crowd.frame - since;
    entry.priority = 2 * std::uint64_t{frames_waited} + (is_paused && entry.paused.goes_last ? 0 : 1);
    heap_.push(entry);
  }

  // False if the frame is over.
  bool collect_wave() {
    wave_size_ = 0;
    wave_cycles_ = 0;
    while (heap_.top() && !heap_.top()->in_wave && wave_size_ < wave_.size() && !budget_.is_used_up()) {
      jink_crowd& crowd = *heap_.top()->crowd;
      const std::optional<Turn> turn = budget_.grant(crowd);
      count_results(crowd);
      if (!turn && wave_size_ != 0) break;  // It may fit after all, once the wave's real cost is known.
      heap_.pop();
      if (turn) {
        add_to_wave(crowd, *turn);
        if (crowd.model().info.data_decide_work) break;
        offer_turn(crowd, turn->work < crowd.group.work_left());
      } else {
        budget_.measure();  // The crowd is done for this frame, and others may use what is left.
      }
    }
    return wave_size_ != 0;
  }

  void add_to_wave(jink_crowd& crowd, const Turn& turn) {
    SchedulerEntry& entry = crowd.entry;
    Group& group = crowd.group;
    if (turn.new_rows != 0) {
      group.take(crowd, turn.new_rows);
      entry.paused = {.waits_since = group.asked_in()};
      crowd.times.current_group = 0;
    }
    entry.in_wave = true;
    entry.turn = turn;
    wave_[wave_size_++] = &crowd;
    const auto group_work = static_cast<float>(group.rows() * runtime::row_work(*crowd.runner));
    wave_cycles_ += crowd.runner->planner.cycles(group.rows()) * static_cast<float>(turn.work) / group_work;
    entry.unused_work = 0;
    entry.spent += turn.cost;
  }

  void end_turn(jink_crowd& crowd) {
    SchedulerEntry& entry = crowd.entry;
    const std::uint64_t refunded = budget_.refund(entry.unused_work);
    const std::uint64_t cost = entry.turn.cost - refunded;
    entry.in_wave = false;
    entry.spent -= refunded;
    spent_ += cost;
    if (entry.turn.sliced) {
      entry.spent_on_slices += cost;
      if (!most_sliced_ || entry.spent_on_slices > most_sliced_->spent_on_slices) most_sliced_ = &entry;
    }
    report_.work += entry.turn.work - entry.unused_work;
    count_results(crowd);
    if (crowd.model().info.data_decide_work) offer_turn(crowd, crowd.group.active());
  }

  void run_wave() {
    const auto run_turns = [](void* context, std::uint32_t begin, std::uint32_t end, std::byte*) {
      const Frame& frame = *static_cast<const Frame*>(context);
      for (std::uint32_t index = begin; index < end; ++index) frame.run_and_time_turn(*frame.wave_[index]);
    };
    side_by_side_ = executor_ && wave_size_ > 1 && wave_cycles_ >= executor_->spread_cycles;
    if (side_by_side_) {
      executor_->spread(*executor_, {.run = run_turns, .context = this, .count = wave_size_, .cycles = wave_cycles_});
    } else {
      run_turns(this, 0, wave_size_, nullptr);
    }
    for (jink_crowd* crowd : std::span(wave_).first(wave_size_)) end_turn(*crowd);
  }

  void run_turn(jink_crowd& crowd) const {
    const Turn& turn = crowd.entry.turn;
    if (turn.sliced) {
      if (turn.new_rows != 0) crowd.group.begin(crowd, crowd.noise);
      crowd.entry.unused_work = crowd.group.resume(crowd, turn.work, executor_);
    } else if (crowd.model().info.data_decide_work) {
      crowd.entry.unused_work = crowd.group.run_and_count(crowd, executor_);
    } else if (side_by_side_) {
      crowd.group.run_on_this_thread(crowd, executor_);
    } else {
      crowd.group.run_whole(crowd, executor_);
    }
  }

  // Under a budget of time, each turn also improves the crowd's estimates.
  void run_and_time_turn(jink_crowd& crowd) const {
    const jink_scheduler_options* clock = budget_.clock();
    if (!clock) return run_turn(crowd);

    const Turn& turn = crowd.entry.turn;
    const std::uint32_t rows = crowd.group.rows();
    const std::uint64_t credit = turn.work + (turn.new_rows == 0 ? crowd.runner->credit : 0);
    const std::size_t step = runtime::position_of(*crowd.runner).step;
    const std::uint64_t start = read_clock(*clock);
    run_turn(crowd);
    const auto time = static_cast<double>(read_clock(*clock) - start);

    MeasuredTimes& times = crowd.times;
    times.current_group += time;
    if (crowd.group.active()) {
      times.per_step_work[step].learn(static_cast<double>(credit - crowd.runner->credit), time);
    } else {
      times.per_group_cycle.learn(crowd.runner->planner.cycles(rows), times.current_group);
    }
  }

  Budget& budget_;
  jink_executor* executor_;
  CrowdHeap heap_;
  jink_frame_report report_{};
  std::uint64_t spent_ = 0;
  SchedulerEntry* most_sliced_ = nullptr;     // The crowd that has spent most on slices.
  const SchedulerEntry* reported_ = nullptr;  // The first with a failure, or else with an unfinished request.

  std::array<jink_crowd*, 64> wave_{};
  std::uint32_t wave_size_ = 0;
  float wave_cycles_ = 0;
  bool side_by_side_ = false;
};

}  // namespace
}  // namespace jink::agents

using namespace jink;

jink_status jink_scheduler_create(const jink_scheduler_options* given, jink_scheduler** scheduler, jink_error* error) {
  const jink_scheduler_options options = given ? *given : jink_scheduler_options{};
  if (!scheduler) return fail_null(error, "scheduler");
  *scheduler = nullptr;
  if (const jink_status status = check_reserved(options.reserved, "jink_scheduler_options", error)) return status;

  InBlock<jink_scheduler> made;
  const auto lay_out = [&](jink_scheduler& object, Carver&) { object.options = options; };
  if (const jink_status status = create_in_block(options.allocator, "a scheduler", lay_out, made, error)) return status;
  *scheduler = made.release();
  return JINK_OK;
}

void jink_scheduler_destroy(jink_scheduler* scheduler) { DestroyInBlock()(scheduler); }

jink_status jink_scheduler_add(jink_scheduler* scheduler, jink_crowd* crowd, jink_error* error) {
  if (!scheduler || !crowd) return fail_null(error, scheduler ? "crowd" : "scheduler");
  if (crowd->entry.scheduler) return fail(error, JINK_ERROR_ORDER, {"the crowd already belongs to a scheduler"});

  crowd->entry.scheduler = scheduler;
  crowd->entry.previous = std::exchange(scheduler->last, crowd);
  (crowd->entry.previous ? crowd->entry.previous->entry.next : scheduler->first) = crowd;
  return JINK_OK;
}

jink_status jink_scheduler_remove(jink_scheduler* scheduler, jink_crowd* crowd, jink_error* error) {
  if (!scheduler || !crowd) return fail_null(error, scheduler ? "crowd" : "scheduler");
  agents::SchedulerEntry& entry = crowd->entry;
  if (entry.scheduler != scheduler)
    return fail(error, JINK_ERROR_ORDER, {"the crowd does not belong to this scheduler"});

  (entry.previous ? entry.previous->entry.next : scheduler->first) = entry.next;
  (entry.next ? entry.next->entry.previous : scheduler->last) = entry.previous;
  entry = {};
  crowd->group.recall_all(*crowd);
  return JINK_OK;
}

jink_status jink_scheduler_run_for(jink_scheduler* scheduler, uint64_t nanoseconds, jink_executor* executor,
                                   jink_frame_report* report, jink_error* error) {
  if (!scheduler) return fail_null(error, "scheduler");
  agents::TimeBudget budget(scheduler->options, nanoseconds);
  return agents::Frame(budget, executor).run(*scheduler, report, error);
}

jink_status jink_scheduler_run_work(jink_scheduler* scheduler, uint64_t work, jink_executor* executor,
                                    jink_frame_report* report, jink_error* error) {
  if (!scheduler) return fail_null(error, "scheduler");
  agents::WorkBudget budget(work);
  return agents::Frame(budget, executor).run(*scheduler, report, error);
}
