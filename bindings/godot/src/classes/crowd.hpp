// JinkCrowd.
#pragma once

#include <unordered_set>

#include "bindings/godot/src/classes/model.hpp"
#include "bindings/godot/src/classes/scheduler.hpp"

namespace jink::godot {

class Crowd : public CrowdNode {
 public:
  static constexpr const char* class_name = "JinkCrowd";
  static void add_to_engine();

  void notify(std::int32_t notification);
  bool has_model() const { return static_cast<bool>(model_); }

  // Gives a JinkAgent the agent with this id, which may be there already, as after a rollback. -1 takes a new id.
  std::int64_t claim(std::int64_t id);
  void release(std::int64_t id);

  void observe(std::int64_t id, const Variant& data, const std::string& input, const PackedIntegers& shape);
  Variant read(std::int64_t id, const std::string& output);
  bool is_waiting(std::int64_t id) { return describe_agent(id).waiting; }
  bool has_actions(std::int64_t id) { return describe_agent(id).has_actions; }
  void reset_agent(std::int64_t id) { checked(jink_crowd_reset, current(), id); }
  PackedBytes save_agent(std::int64_t id);
  void restore_agent(std::int64_t id, const PackedBytes& snapshot, std::int64_t saved_id);

 private:
  void set_model(const Variant& value);
  Ref<Model> model() const { return model_; }
  void set_capacity(std::int64_t capacity);
  std::int64_t capacity() const { return capacity_; }
  void set_seed(std::int64_t seed);
  std::int64_t seed() const { return seed_; }
  void set_noise(bool enabled);
  bool noise() const { return noise_; }
  void set_auto_run(bool enabled) { auto_run_ = enabled; }
  bool auto_run() const { return auto_run_; }

  void add_agent(std::int64_t id);
  void remove_agent(std::int64_t id);
  bool has_agent(std::int64_t id) const;
  PackedIntegers agents();
  void ask(std::int64_t id) { checked(jink_crowd_ask, current(), id); }
  void withdraw(std::int64_t id) { checked(jink_crowd_withdraw, current(), id); }
  void observe_all(const Variant& data, const std::string& input);
  void run();
  Variant read_all(const std::string& output);
  PackedBytes save();
  void restore(const PackedBytes& snapshot);

  // The crowd, on the latest version of the model that fits it. It is made at its first use, so that a scene's
  // properties may come in any order.
  jink_crowd* current();
  void create(const SharedModel& version);
  void switch_to(const SharedModel& version);
  void join_scheduler(Scheduler* scheduler);

  std::size_t agent_count() const { return crowd_.info().agents; }
  const std::vector<std::uint64_t>& ascending_ids();
  jink_agent_info describe_agent(std::int64_t id);

  Ref<Model> model_;
  SharedModel version_;                       // What the crowd runs on.
  std::weak_ptr<const LoadedModel> refused_;  // A later version that does not fit, and has been reported.
  jink::Crowd crowd_;
  Weak<Scheduler> scheduler_;

  std::vector<std::uint64_t> ids_;  // Emptied whenever the agents change, and listed again on demand.
  std::unordered_set<std::int64_t> claimed_ids_;
  std::int64_t next_id_ = 0;

  std::int64_t capacity_ = 1024;
  std::int64_t seed_ = 0;
  bool noise_ = true;
  bool auto_run_ = true;
};

}  // namespace jink::godot
