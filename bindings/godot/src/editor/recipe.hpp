// The Import dock's options, which have the names and the spellings of the `cook` program's flags.
#pragma once

#include <list>
#include <string_view>

#include "bindings/godot/src/engine/variant.hpp"
#include "jink/cook.h"

namespace jink::godot {

// Owns all that its jink_cook_options points to.
class Recipe {
 public:
  explicit Recipe(const Dictionary& settings);
  Recipe(const Recipe&) = delete;
  Recipe& operator=(const Recipe&) = delete;

  static bool has_option(std::string_view name);
  jink_cook_options options() const;

 private:
  void apply(const std::string& name, const Variant& value);
  void add_entry(const std::string& name, std::string_view entry);
  void add_shape(std::string_view entry);
  jink_cook_dim parse_dim(std::string_view entry);
  const char* keep(std::string_view text) { return texts_.emplace_back(text).c_str(); }

  jink_cook_options plain_{};  // The options that point to nothing.
  std::list<std::string> texts_;
  std::list<std::vector<std::int64_t>> extents_;
  std::vector<jink_cook_shape> shapes_;
  std::vector<jink_cook_axis_name> axis_names_;
  std::vector<jink_cook_dim> dims_;
  jink_cook_dim stream_{};
  std::vector<jink_cook_value> frozen_;
  std::vector<const char*> outputs_;
  std::vector<jink_cook_state> states_;
  std::vector<const char*> noise_;
};

}  // namespace jink::godot
