// Reads UTF-8 text that may be malformed, as names from a model file may be. The runtime uses this too, so nothing here
// allocates or throws.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace jink {

struct Utf8Character {
  char32_t code;      // Where the text is malformed, its first byte.
  std::size_t bytes;  // 1 where the text is malformed.
  bool printable;     // False for malformed text, control characters and those that change the direction of text.
};

constexpr bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

inline std::size_t count_characters(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_character));
}

// The text must not be empty.
constexpr Utf8Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {.code = lead, .bytes = 1, .printable = lead >= 0x20 && lead != 0x7F};

  const Utf8Character malformed{.code = lead, .bytes = 1, .printable = false};
  const std::size_t bytes = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < bytes) return malformed;
  char32_t code = lead & (0x7FU >> bytes);
  for (std::size_t at = 1; at < bytes; ++at) {
    if (!continues_character(text[at])) return malformed;
    code = code << 6 | static_cast<char32_t>(text[at] & 0x3F);
  }
  const char32_t smallest = bytes == 4 ? 0x10000 : bytes == 3 ? 0x800 : 0x80;
  const bool surrogate = code >= 0xD800 && code < 0xE000;
  if (code < smallest || code > 0x10FFFF || surrogate) return malformed;

  const bool changes_direction = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return {.code = code, .bytes = bytes, .printable = code >= 0xA0 && !changes_direction};
}

}  // namespace jink
