#include "bindings/godot/src/classes/scheduler.hpp"

#include "bindings/godot/src/classes/monitors.hpp"
#include "bindings/godot/src/engine/class.hpp"

namespace jink::godot {

void Scheduler::add_to_engine() {
  Class<Scheduler>()
      .property<&Scheduler::set_budget_usec, &Scheduler::budget_usec>(
          {"budget_usec", Hint::range, "0,16000,1,or_greater,suffix:µs"})
      .property<&Scheduler::set_budget_work, &Scheduler::budget_work>({"budget_work", Hint::range, "0,1,1,or_greater"})
      .property<&Scheduler::set_threads, &Scheduler::threads>({"threads", Hint::range, "1,64"})
      .property<&Scheduler::set_auto_run, &Scheduler::auto_run>({"auto_run"})
      .method<&Scheduler::run>("run")
      .method<&Scheduler::last_frame>("get_last_frame")
      .signal("ran");
}

void Scheduler::notify(std::int32_t notification) const {
  if (notification == enter_tree) self().call("set_physics_process_internal", {true});
  if (notification == internal_physics_process && auto_run_) {
    run_later();
    emit_ran_later();
  }
}

void Scheduler::set_budget_usec(std::int64_t microseconds) {
  expect_within(microseconds, 0, INT64_MAX / 1000);
  budget_usec_ = microseconds;
}

void Scheduler::set_budget_work(std::int64_t work) {
  expect_within(work, 0, INT64_MAX);
  budget_work_ = work;
}

void Scheduler::set_threads(std::int64_t threads) {
  expect_within(threads, 1, 64);
  jink_pool* pool = nullptr;
  const jink_pool_options options{.threads = static_cast<std::uint32_t>(threads)};
  if (threads > 1) checked(jink_pool_create, &options, &pool);
  pool_ = Pool(pool);
  threads_ = threads;
}

void Scheduler::run() {
  const Stopwatch stopwatch(run_time);
  jink_error error;
  const Status status = budget_work_ > 0 ? scheduler_.run_work(budget_work_, pool_.executor(), &last_frame_, &error)
                                         : scheduler_.run_for(std::chrono::microseconds(budget_usec_), pool_.executor(),
                                                              &last_frame_, &error);
  rows_run.add(last_frame_.answered);
  agents_waiting.add(last_frame_.waiting);
  if (status != JINK_OK && status != JINK_PAUSED) fail(error.message);
}

Dictionary Scheduler::last_frame() const {
  const Dictionary result;
  result.set("answered", static_cast<std::int64_t>(last_frame_.answered));
  result.set("waiting", static_cast<std::int64_t>(last_frame_.waiting));
  result.set("failed", static_cast<std::int64_t>(last_frame_.failed));
  result.set("work", static_cast<std::int64_t>(last_frame_.work));
  return result;
}

}  // namespace jink::godot
