// How to cook a source model: the flags that both programs share.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "jink/cook.hpp"
#include "tools/arrays/array.hpp"
#include "tools/program/command.hpp"

namespace jink::tools {

struct Recipe {
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  using Size = std::variant<std::int64_t, std::string>;  // A number, JINK_BATCH, or a dimension's name.

  struct Dim {
    std::string name;
    std::int64_t least, most;
  };

  std::vector<std::uint32_t> plan_rows;
  std::vector<std::pair<std::string, std::vector<Size>>> shapes;
  std::vector<Dim> dims;
  std::optional<Dim> stream;
  Pairs frozen;  // An input, and its value as text.
  std::vector<std::string> outputs;
  Pairs states;  // An output, and the input that it feeds.
  std::vector<std::string> noise;
  Arrays examples;
  Arrays samples;  // To measure the error on. The examples serve where there are none.
  bool shows_progress = false;

  // The options that hold no pointer: weights, precision, target, bound, limits and switches.
  jink_cook_options plain{};

  // For loading a cooked file. `plain.limits` holds those that cooking has too.
  std::uint64_t most_steps = 0, most_work = 0;

  // These read NAME=1..128, INPUT=N,576 and INPUT=VALUE.
  void add_dim(std::string_view assignment);
  void add_shape(std::string_view assignment);
  void add_frozen(std::string_view assignment);

  // Whether any flag asks for something that only cooking can do.
  [[nodiscard]] bool needs_source() const;
};

void define_recipe_flags(Command command, Recipe& recipe);
void define_precision_flags(Command command, jink_cook_options& options);  // Those are among the recipe's.

// The limits to load with. A limit that was lowered for cooking does not apply to the result again.
jink_load_limits load_limits(const Recipe& recipe, bool just_cooked);

// Fails with the error of a load. If it names a field of jink_load_limits, adds the flag that sets it.
[[noreturn]] void fail_loading(const jink_error& error);

// These fail with the cook's whole message.
Cooked cook_file(const std::string& path, const Recipe& recipe);
Cooked cook_bytes(std::span<const std::byte> bytes, const Recipe& recipe);

}  // namespace jink::tools
