#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/text/escape.hpp"

namespace jink::tools {

// A flag that would get past a failure: `flag name=value`, or `flag value` where there is no name.
struct Remedy {
  std::string flag, name, value;
};

// Something that the user can mend. The message names the cause.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  std::vector<Remedy> remedies;
};

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Failure(fmt::format(format, std::forward<Arguments>(arguments)...));
}

// Does the work, and puts `context`, such as a file's path, before the message of any Failure that lacks it.
template <class Work>
auto in_context(std::string_view context, Work&& work) {
  try {
    return work();
  } catch (const Failure& failure) {
    if (std::string_view(failure.what()).find(context) != std::string_view::npos) throw;
    Failure outer(fmt::format("{}: {}", printable(context), failure.what()));
    outer.remedies = failure.remedies;
    throw std::move(outer);
  }
}

}  // namespace jink::tools
