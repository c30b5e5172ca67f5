// The names by which the command line knows the runtime's options.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "jink/pool.h"
#include "tools/program/command.hpp"
#include "tools/text/failure.hpp"
#include "tools/text/parse.hpp"

namespace jink::tools {

inline constexpr std::uint64_t max_rows = 1 << 20;

const char* name_of(jink_strategy strategy);

// Fails for one that this CPU lacks.
jink_isa parse_isa(std::string_view text);
jink_strategy parse_strategy(std::string_view text);
jink_wait_policy parse_wait_policy(std::string_view text);
std::uint32_t parse_threads(std::string_view text);
std::size_t parse_rows(std::string_view text);

// "tokens=8,32,128". The name may hold any sign.
struct LengthValues {
  std::string name;
  std::vector<std::int64_t> values;
};
LengthValues parse_length_values(std::string_view text);

std::vector<jink_isa> available_isas();
std::vector<jink_strategy> all_strategies();
std::vector<jink_wait_policy> all_wait_policies();

// Reads an option's value with `parse`.
template <class Value, class Parse>
Command::Reader into(Value& value, Parse parse) {
  return [&value, parse](const std::string& text) { value = parse(text); };
}

// Adds each new item of a list to `values`. Where `all` is not empty, the word "all" stands for it.
template <class Value, class Parse>
Command::Reader into_list(std::vector<Value>& values, Parse parse, const std::vector<Value>& all = {}) {
  return [&values, parse, all](const std::string& text) {
    const std::vector<std::string> items = split_list(text);
    if (items.empty()) fail("the list is empty");
    for (const std::string& item : items) {
      const bool wants_all = !all.empty() && to_lower(item) == "all";
      for (const Value& value : wants_all ? all : std::vector<Value>{parse(item)}) {
        if (std::ranges::find(values, value) == values.end()) values.push_back(value);
      }
    }
  };
}

inline auto number_in(double least, double most) {
  return [=](std::string_view text) { return parse_number(text, least, most); };
}

template <class Integer = std::uint64_t>
auto integer_in(std::uint64_t least, std::uint64_t most) {
  return [=](std::string_view text) { return static_cast<Integer>(parse_integer(text, least, most)); };
}

// False for the first word, and true for the second.
inline auto either(const char* first, const char* second) {
  return [=](std::string_view text) { return parse_choice(text, std::vector<std::string>{first, second}) == 1; };
}

}  // namespace jink::tools
