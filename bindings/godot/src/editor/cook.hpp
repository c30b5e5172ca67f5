// JinkCook, which the importer calls.
#pragma once

#include "bindings/godot/src/classes/model.hpp"

namespace jink::godot {

class Cook : public Instance {
 public:
  static constexpr const char* class_name = "JinkCook";
  static constexpr const char* base_name = "RefCounted";
  static inline std::recursive_mutex mutex;
  static void add_to_engine();

 private:
  Ref<Model> cook(const std::string& path, const Dictionary& options);
  std::string notes() const { return notes_; }

  std::string notes_;
};

}  // namespace jink::godot
