// JinkScheduler.
#pragma once

#include <mutex>

#include "bindings/godot/src/engine/instance.hpp"
#include "jink/agents.hpp"
#include "jink/pool.hpp"

namespace jink::godot {

// Schedulers, crowds and agents reach into each other, so one thread at a time uses any of them.
struct CrowdNode : NodeInstance {
  static inline std::recursive_mutex mutex;

  // Godot makes these calls once every node's _physics_process has returned. No lock is held when `ran` is emitted, so
  // its handlers may use threads.
  void run_later() const { self().call("call_deferred", {"run"}); }
  void emit_ran_later() const { self().call("call_deferred", {"emit_signal", "ran"}); }
};

class Scheduler : public CrowdNode {
 public:
  static constexpr const char* class_name = "JinkScheduler";
  static void add_to_engine();

  void notify(std::int32_t notification) const;
  jink_scheduler* get() const { return scheduler_.get(); }
  bool auto_run() const { return auto_run_; }

 private:
  void set_auto_run(bool enabled) { auto_run_ = enabled; }
  void set_budget_usec(std::int64_t microseconds);
  std::int64_t budget_usec() const { return budget_usec_; }
  void set_budget_work(std::int64_t work);
  std::int64_t budget_work() const { return budget_work_; }
  void set_threads(std::int64_t threads);
  std::int64_t threads() const { return threads_; }

  void run();
  Dictionary last_frame() const;

  jink::Scheduler scheduler_ = jink::Scheduler::create();
  Pool pool_;  // Empty with one thread.
  jink_frame_report last_frame_{};
  std::int64_t budget_usec_ = 1000;
  std::int64_t budget_work_ = 0;
  std::int64_t threads_ = 1;
  bool auto_run_ = true;
};

}  // namespace jink::godot
