// A frame is a series of waves. Turns are granted one by one, to whichever crowd has waited longest, until one would be
// a crowd's second. Then the wave is played, side by side where there are threads. So the threads never change a
// choice.
#include <tuple>

#include "engine/runtime/agents/budget.hpp"
#include "engine/runtime/run/executor.hpp"

struct jink_scheduler {
  ~jink_scheduler() {
    while (first) jink_scheduler_remove(this, first, nullptr);
  }

  jink_crowd* first = nullptr;
  jink::agents::Stamp now = 0;  // Even, so that a stamp can also lie between two frames.
  jink_scheduler_options options{};
  jink::Block block;
};

namespace jink::agents {
namespace {

template <class Visitor>
void for_each_crowd(const jink_scheduler& scheduler, Visitor visit) {
  for (jink_crowd* crowd = scheduler.first; crowd; crowd = crowd->seat.next) visit(*crowd);
}

// Among equals, the one that has had least of this frame, and then the first that was added.
jink_crowd* longest_waiting(const jink_scheduler& scheduler) {
  jink_crowd* best = nullptr;
  std::tuple<Stamp, std::uint64_t> best_rank;
  for_each_crowd(scheduler, [&](jink_crowd& crowd) {
    const bool paused = crowd.seat.work_left != 0;
    if (crowd.seat.passed || (!paused && crowd.queue.size() == 0)) return;
    const std::tuple rank(paused ? crowd.seat.paused_since : crowd.queue.since(crowd.queue.front()), crowd.seat.spent);
    if (!best || rank < best_rank) std::tie(best, best_rank) = std::tuple(&crowd, rank);
  });
  return best;
}

void assign(jink_crowd& crowd, const Turn& turn) {
  Seat& seat = crowd.seat;
  if (turn.new_rows != 0) {
    crowd.group.take(crowd, turn.new_rows);
    seat.paused_since = crowd.group.since();
    seat.work_left = turn.new_rows * crowd.model().info.work;
    seat.group_time = 0;
  }
  seat.has_turn = true;
  seat.turn = turn;
  seat.work_left -= turn.work;
  seat.spent += turn.cost;
  if (turn.sliced) seat.spent_on_slices += turn.cost;
}

class Frame {
 public:
  Frame(jink_scheduler& scheduler, Budget& budget, jink_executor* executor)
      : scheduler_(scheduler), budget_(budget), executor_(executor) {}

  // Returns the work that was done.
  std::uint64_t play() {
    while (grant_wave()) {
      play_wave();
      budget_.settle();
    }
    return work_;
  }

 private:
  bool grant_wave() {
    turns_ = 0;
    cycles_ = 0;
    for_each_crowd(scheduler_, [](jink_crowd& crowd) { crowd.seat.has_turn = false; });
    for (jink_crowd* crowd = nullptr; (crowd = longest_waiting(scheduler_)) && !crowd->seat.has_turn;) {
      const std::optional<Turn> turn = budget_.grant(*crowd);
      if (!turn) {
        if (turns_ != 0) break;  // It may fit after all, once the wave's real cost is known.
        crowd->seat.passed = true;
        continue;
      }
      assign(*crowd, *turn);
      ++turns_;
      work_ += turn->work;
      cycles_ += static_cast<float>(turn->work) * cycles_per_work(*crowd);
    }
    return turns_ != 0;
  }

  static float cycles_per_work(jink_crowd& crowd) {
    const std::uint32_t rows = crowd.group.rows();
    return crowd.runner().planner.cycles(rows) / static_cast<float>(rows * crowd.model().info.work);
  }

  void play_wave() {
    // A turn's crowd is found by counting seats, whose `has_turn` no thread changes during the wave.
    const auto run = [](void* context, std::uint32_t begin, std::uint32_t end, std::byte*) {
      const Frame& frame = *static_cast<const Frame*>(context);
      std::uint32_t index = 0;
      for_each_crowd(frame.scheduler_, [&](jink_crowd& crowd) {
        if (!crowd.seat.has_turn) return;
        if (index >= begin && index < end) frame.play_timed(crowd);
        ++index;
      });
    };
    side_by_side_ = executor_ && turns_ > 1 && cycles_ >= executor_->spread_cycles;
    if (!side_by_side_) return run(this, 0, turns_, nullptr);
    executor_->spread(*executor_, {.run = run, .context = this, .count = turns_, .cycles = cycles_});
  }

  void play_turn(jink_crowd& crowd) const {
    const Turn& turn = crowd.seat.turn;
    if (turn.sliced) {
      if (turn.new_rows != 0) crowd.group.begin(crowd);
      crowd.group.resume(crowd, turn.work, executor_);
    } else if (side_by_side_) {
      crowd.group.run_here(crowd, executor_);
    } else {
      // A crowd's own run fits its model, and an executor refuses nothing else.
      std::ignore = crowd.group.run_whole(crowd, executor_, nullptr);
    }
  }

  void play_timed(jink_crowd& crowd) const {
    const jink_scheduler_options* clock = budget_.clock();
    if (!clock) return play_turn(crowd);

    Seat& seat = crowd.seat;
    const std::uint32_t rows = crowd.group.rows();
    const std::uint64_t credit = seat.turn.work + (seat.turn.new_rows == 0 ? crowd.runner().credit : 0);
    const std::size_t step = runtime::position_of(crowd.runner()).step;
    const std::uint64_t start = read_clock(*clock);
    play_turn(crowd);
    const auto time = static_cast<double>(read_clock(*clock) - start);

    seat.group_time += time;
    if (crowd.group.paused()) {
      crowd.driver.step_paces[step].learn(static_cast<double>(credit - crowd.runner().credit), time);
    } else {
      crowd.driver.group_pace.learn(crowd.runner().planner.cycles(rows), seat.group_time);
    }
  }

  jink_scheduler& scheduler_;
  Budget& budget_;
  jink_executor* executor_;
  std::uint64_t work_ = 0;

  // Of the current wave.
  std::uint32_t turns_ = 0;
  float cycles_ = 0;
  bool side_by_side_ = false;
};

std::size_t count_waiting(const jink_scheduler& scheduler) {
  std::size_t waiting = 0;
  for_each_crowd(scheduler, [&](const jink_crowd& crowd) { waiting += crowd.waiting(); });
  return waiting;
}

jink_status run_frame(jink_scheduler& scheduler, Budget& budget, jink_executor* executor, jink_frame_report* report,
                      jink_error* error) {
  for (jink_crowd* crowd = scheduler.first; crowd; crowd = crowd->seat.next) {
    if (const jink_status status = check_written(*crowd, error)) return status;
    crowd->seat.spent = crowd->seat.spent_on_slices = 0;
    crowd->seat.passed = false;
    crowd->seat.work_left = jink_runner_work_left(&crowd->runner());
  }
  const std::size_t asked = count_waiting(scheduler);
  const std::uint64_t work = Frame(scheduler, budget, executor).play();

  // A paused run that has had most of this frame lets the next frame's requests go first. If those use that frame up,
  // it is the oldest in the one after.
  std::uint64_t spent = 0;
  for_each_crowd(scheduler, [&](const jink_crowd& crowd) { spent += crowd.seat.spent; });
  scheduler.now += 2;
  for_each_crowd(scheduler, [&](jink_crowd& crowd) {
    crowd.now = scheduler.now;
    if (crowd.seat.spent_on_slices > spent / 2) crowd.seat.paused_since = scheduler.now + 1;
  });

  const std::size_t waiting = count_waiting(scheduler);
  if (report) *report = {.answered = asked - waiting, .waiting = waiting, .work = work};
  return waiting == 0 ? JINK_OK : JINK_PAUSED;
}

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
  if (crowd->seat.scheduler) return fail(error, JINK_ERROR_ORDER, {"the crowd already belongs to a scheduler"});

  jink_crowd** link = &scheduler->first;
  while (*link) link = &(*link)->seat.next;
  *link = crowd;
  crowd->seat.scheduler = scheduler;
  crowd->now = scheduler->now;
  crowd->queue.restamp(scheduler->now);
  return JINK_OK;
}

jink_status jink_scheduler_remove(jink_scheduler* scheduler, jink_crowd* crowd, jink_error* error) {
  if (!scheduler || !crowd) return fail_null(error, scheduler ? "crowd" : "scheduler");
  if (crowd->seat.scheduler != scheduler) {
    return fail(error, JINK_ERROR_ORDER, {"the crowd does not belong to this scheduler"});
  }

  jink_crowd** link = &scheduler->first;
  while (*link != crowd) link = &(*link)->seat.next;
  *link = std::exchange(crowd->seat.next, nullptr);
  crowd->seat.scheduler = nullptr;
  crowd->group.recall_all(*crowd);
  return JINK_OK;
}

jink_status jink_scheduler_run_for(jink_scheduler* scheduler, uint64_t nanoseconds, jink_executor* executor,
                                   jink_frame_report* report, jink_error* error) {
  if (!scheduler) return fail_null(error, "scheduler");
  agents::TimeBudget budget(scheduler->options, nanoseconds);
  return agents::run_frame(*scheduler, budget, executor, report, error);
}

jink_status jink_scheduler_run_work(jink_scheduler* scheduler, uint64_t work, jink_executor* executor,
                                    jink_frame_report* report, jink_error* error) {
  if (!scheduler) return fail_null(error, "scheduler");
  agents::WorkBudget budget(work);
  return agents::run_frame(*scheduler, budget, executor, report, error);
}
