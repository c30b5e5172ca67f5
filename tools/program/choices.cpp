#include "tools/program/choices.hpp"

#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

// The API's enumerations count from 0, and have no name past their last value.
template <class Enum>
std::vector<Enum> values_of(const char* (*name)(Enum)) {
  std::vector<Enum> values;
  for (int i = 0; name(static_cast<Enum>(i)) != nullptr; ++i) values.push_back(static_cast<Enum>(i));
  return values;
}

template <class Enum>
Enum parse_named(std::string_view text, const char* (*name)(Enum)) {
  std::vector<std::string> names;
  for (const Enum value : values_of(name)) names.emplace_back(name(value));
  return static_cast<Enum>(parse_choice(text, names));
}

}  // namespace

const char* name_of(jink_strategy strategy) {
  switch (strategy) {
    case JINK_STRATEGY_SPLIT: return "split";
    case JINK_STRATEGY_PAD: return "pad";
    case JINK_STRATEGY_SINGLE: return "single";
    case JINK_STRATEGY_EXACT: return "exact";
  }
  return nullptr;
}

jink_isa parse_isa(std::string_view text) {
  const jink_isa isa = parse_named(text, jink_isa_name);
  if (isa == JINK_ISA_BEST || jink_isa_available(isa)) return isa;
  std::vector<std::string> names;
  for (const jink_isa available : available_isas()) names.emplace_back(jink_isa_name(available));
  fail("this CPU or this build lacks {}; it has {}", jink_isa_name(isa), join(names));
}

jink_strategy parse_strategy(std::string_view text) { return parse_named<jink_strategy>(text, name_of); }

jink_wait_policy parse_wait_policy(std::string_view text) { return parse_named(text, jink_wait_policy_name); }

std::uint32_t parse_threads(std::string_view text) {
  return static_cast<std::uint32_t>(parse_integer(text, 1, JINK_MAX_THREADS));
}

std::size_t parse_rows(std::string_view text) { return static_cast<std::size_t>(parse_integer(text, 1, max_rows)); }

LengthValues parse_length_values(std::string_view text) {
  const std::size_t sign = text.rfind('=');
  if (sign == std::string_view::npos) fail("expected NAME=N");
  LengthValues length{.name = std::string(text.substr(0, sign))};
  into_list(length.values, integer_in<std::int64_t>(0, INT32_MAX))(std::string(text.substr(sign + 1)));
  return length;
}

std::vector<jink_isa> available_isas() {
  std::vector<jink_isa> isas = values_of(jink_isa_name);
  std::erase_if(isas, [](jink_isa isa) { return isa == JINK_ISA_BEST || !jink_isa_available(isa); });
  return isas;
}

std::vector<jink_strategy> all_strategies() { return values_of<jink_strategy>(name_of); }

std::vector<jink_wait_policy> all_wait_policies() { return values_of(jink_wait_policy_name); }

}  // namespace jink::tools
