#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>

#include "engine/cook/graph/error.hpp"

namespace jink::test {

inline void check_mentions(const std::string& message, std::string_view words) {
  INFO(message, " should mention ", std::string(words));
  CHECK(message.find(words) != std::string::npos);
}

// Checks that the action throws an Error of this kind, with these words in its message.
template <class Action>
void check_refused(graph::Fault fault, std::string_view words, Action action) {
  try {
    action();
    FAIL_CHECK("nothing was refused with ", std::string(words));
  } catch (const graph::Error& error) {
    INFO(std::string(error.what()));
    CHECK(error.fault == fault);
    check_mentions(error.what(), words);
  }
}

}  // namespace jink::test
