#pragma once

#include <cstdint>

namespace jink::platform {

// Why the operating system did not do what it was asked.
enum class Failure : std::uint8_t { none, not_found, not_a_file, changed, refused, exhausted, unsupported, other };

// A phrase to follow a colon in a message.
constexpr const char* describe(Failure failure) {
  switch (failure) {
    case Failure::none: return "no error";
    case Failure::not_found: return "no such file";
    case Failure::not_a_file: return "not a regular file";
    case Failure::changed: return "it changed while it was being read";
    case Failure::refused: return "permission denied";
    case Failure::exhausted: return "out of memory, or over a limit of the system";
    case Failure::unsupported: return "not supported on this system";
    case Failure::other: break;
  }
  return "the system reported an error";
}

}  // namespace jink::platform
