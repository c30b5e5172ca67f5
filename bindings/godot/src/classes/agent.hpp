// JinkAgent: a node that stands for one id in a crowd.
#pragma once

#include "bindings/godot/src/classes/crowd.hpp"

namespace jink::godot {

class Agent : public CrowdNode {
 public:
  static constexpr const char* class_name = "JinkAgent";
  static void add_to_engine();

  ~Agent() { leave(); }
  void notify(std::int32_t notification);

 private:
  void set_crowd(const Variant& value);
  Crowd* chosen_crowd() const { return chosen_crowd_.get(); }
  void set_chosen_id(std::int64_t id);
  std::int64_t chosen_id() const { return chosen_id_; }

  std::int64_t id();
  void observe(const Variant& data, const std::string& input, const PackedIntegers& shape);
  Variant read(const std::string& output);
  bool is_waiting();
  bool has_actions();
  void reset();
  PackedBytes save();
  void restore(const PackedBytes& snapshot, std::int64_t saved_id);

  Crowd* find_crowd() const;

  // The agent's crowd, which it joins now if it has not yet. That sets `id_`.
  Crowd& joined();
  void leave();

  Weak<Crowd> chosen_crowd_;
  std::int64_t chosen_id_ = -1;
  Weak<Crowd> joined_crowd_;
  std::int64_t id_ = -1;
};

}  // namespace jink::godot
