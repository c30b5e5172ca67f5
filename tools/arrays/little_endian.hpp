// The integer fields of a .npy header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tools/text/failure.hpp"

namespace jink::tools {

// Reads forward from an offset, and fails at the end of the bytes.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes, std::uint64_t offset = 0) : rest_(bytes) { take(offset); }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) fail("the file is truncated");
    const std::string_view taken = rest_.substr(0, static_cast<std::size_t>(count));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::uint64_t integer(std::size_t bytes) {
    const std::string_view field = take(bytes);
    std::uint64_t value = 0;
    for (std::size_t i = bytes; i-- > 0;) value = value << 8 | static_cast<unsigned char>(field[i]);
    return value;
  }

  [[nodiscard]] std::size_t remaining() const { return rest_.size(); }

 private:
  std::string_view rest_;
};

inline void append_integer(std::string& to, std::uint64_t value, std::size_t bytes) {
  for (; bytes > 0; --bytes, value >>= 8) to += static_cast<char>(value & 0xFF);
}

}  // namespace jink::tools
