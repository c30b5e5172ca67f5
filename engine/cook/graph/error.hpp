// How the offline half reports what it cannot do. jink::cook turns these exceptions into values at its API.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/cook/graph/limits.hpp"

namespace jink::graph {

enum class Fault {
  invalid_model,  // The source breaks its own format's rules.
  unsupported,    // The source is valid, and Jink cannot run it.
  bad_option,     // What the caller asked for does not fit the source.
  limit,          // The source is too large. Where an option raises the limit, fail with its `Limit` instead.
  io,
};

// Why something failed: a Fault, or the Limit that was passed, as in `fail(Limit::nodes, ...)`.
struct Cause {
  Cause(Fault kind) : fault(kind) {}
  Cause(Limit passed) : fault(Fault::limit), limit(passed) {}

  Fault fault;
  std::optional<Limit> limit;
};

// An option that would get past an error, for editors to offer: `--shape obs=N,64` is {"shape", "obs", "N,64"}.
struct Remedy {
  std::string option;  // The flag, without its dashes.
  std::string name;    // The input, dimension or limit that it is about, if any.
  std::string value;   // Empty where only the user knows.
};

class Error : public std::runtime_error {
 public:
  Error(Cause cause, const std::string& message)
      : std::runtime_error(message), fault(cause.fault), limit(cause.limit) {}

  // The same error, with the message "place: message".
  Error within(std::string_view place) const {
    Error outer = *this;
    static_cast<std::runtime_error&>(outer) = std::runtime_error(fmt::format("{}: {}", place, what()));
    return outer;
  }

  // The same error, blamed on a node of the source unless it is already blamed on an inner one.
  Error at_node(std::string_view name) const {
    Error blamed = *this;
    if (node.empty()) blamed.node = name;
    return blamed;
  }

  Fault fault;
  std::optional<Limit> limit;  // The C API adds the flag that raises it to the message and to the remedies.
  std::string node;
  std::vector<Remedy> remedies;               // The message spells these out itself.
  std::vector<std::string> inputs_to_freeze;  // The inputs whose values the model needs while cooking, if that is why.
};

// Code that works on numbers met an extent that varies. An optimization takes it as a reason to give up.
struct NeedsFixedSize : Error {
  explicit NeedsFixedSize(const std::string& message) : Error(Fault::unsupported, message) {}
};

template <class... Arguments>
[[noreturn]] void fail(Cause cause, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(cause, fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace jink::graph
