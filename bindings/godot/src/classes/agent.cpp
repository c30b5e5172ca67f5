#include "bindings/godot/src/classes/agent.hpp"

#include "bindings/godot/src/engine/class.hpp"

namespace jink::godot {

void Agent::add_to_engine() {
  Class<Agent>()
      .property<&Agent::set_crowd, &Agent::chosen_crowd>({"crowd", Hint::node_type, Crowd::class_name})
      .property<&Agent::set_chosen_id, &Agent::chosen_id>({"fixed_id", Hint::range, "-1,1000,1,or_greater"})
      .method<&Agent::id>("get_id")
      .method<&Agent::observe>("observe", {"data", {"input", ""}, {"shape", PackedIntegers()}})
      .method<&Agent::read>("read", {{"output", ""}})
      .method<&Agent::is_waiting>("is_waiting")
      .method<&Agent::has_actions>("has_actions")
      .method<&Agent::reset>("reset")
      .method<&Agent::save>("save")
      .method<&Agent::restore>("restore", {"snapshot", {"saved_id", std::int64_t{-1}}});
}

// Joining here gives ids in the order of the tree. An agent whose crowd is not ready joins at its first use.
void Agent::notify(std::int32_t notification) {
  if (notification != enter_tree) return;
  if (const Crowd* crowd = find_crowd(); crowd && crowd->has_model()) joined();
}

Crowd* Agent::find_crowd() const { return chosen_crowd_.was_set() ? chosen_crowd_.get() : nearest_ancestor<Crowd>(); }

Crowd& Agent::joined() {
  if (Crowd* crowd = joined_crowd_.get()) return *crowd;
  Crowd* crowd = find_crowd();
  if (!crowd && (chosen_crowd_.was_set() || joined_crowd_.was_set())) fail("the agent's crowd has been freed");
  if (!crowd) fail("the agent has no crowd. Set its `crowd`, or put it below a JinkCrowd");
  id_ = crowd->claim(chosen_id_);
  joined_crowd_ = crowd;
  return *crowd;
}

void Agent::leave() {
  if (Crowd* crowd = joined_crowd_.get()) crowd->release(id_);
  joined_crowd_ = {};
}

void Agent::set_crowd(const Variant& value) {
  Crowd* crowd = expect_instance<Crowd>(value);
  chosen_crowd_ = crowd;
  if (find_crowd() != joined_crowd_.get()) leave();
}

void Agent::set_chosen_id(std::int64_t id) {
  expect_within(id, -1, INT64_MAX);
  chosen_id_ = id;
  if (id != -1 && id != id_) leave();
}

std::int64_t Agent::id() {
  joined();
  return id_;
}

void Agent::observe(const Variant& data, const std::string& input, const PackedIntegers& shape) {
  joined().observe(id_, data, input, shape);
}

Variant Agent::read(const std::string& output) { return joined().read(id_, output); }
bool Agent::is_waiting() { return joined().is_waiting(id_); }
bool Agent::has_actions() { return joined().has_actions(id_); }
void Agent::reset() { joined().reset_agent(id_); }
PackedBytes Agent::save() { return joined().save_agent(id_); }
void Agent::restore(const PackedBytes& snapshot, std::int64_t saved_id) {
  joined().restore_agent(id_, snapshot, saved_id);
}

}  // namespace jink::godot
