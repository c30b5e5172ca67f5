// How the offline half reports what it cannot do. jink::cook turns these exceptions into values at its API.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace jink::graph {

enum class Fault {
  invalid_model,  // The source breaks its own format's rules.
  unsupported,    // The source is valid, and Jink cannot run it.
  bad_option,     // What the caller asked for does not fit the source.
  limit,          // One of `Limits` was passed.
  io,
};

class Error : public std::runtime_error {
 public:
  Error(Fault kind, const std::string& message) : std::runtime_error(message), fault(kind) {}

  // The same error, with the message "place: message".
  Error within(std::string_view place) const {
    Error outer(fault, fmt::format("{}: {}", place, what()));
    outer.inputs_to_freeze = inputs_to_freeze;
    return outer;
  }

  Fault fault;
  std::vector<std::string> inputs_to_freeze;  // The inputs whose values the model needs while cooking, if that is why.
};

template <class... Arguments>
[[noreturn]] void fail(Fault fault, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(fault, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace jink::graph
