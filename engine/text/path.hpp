// Converts between Jink's paths, which are UTF-8 text, and the standard library's. On Windows those would otherwise
// read a std::string in the system's code page.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>

namespace jink {

namespace fs = std::filesystem;

inline fs::path to_path(const std::string& utf8) { return std::u8string(utf8.begin(), utf8.end()); }

inline std::string to_utf8(const fs::path& path) {
  const std::u8string text = path.generic_u8string();
  return {text.begin(), text.end()};
}

// Whether `path` is `folder` or lies below it. Both must be canonical.
inline bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

}  // namespace jink
