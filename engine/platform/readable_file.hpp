#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/platform/failure.hpp"

namespace jink::platform {

// A regular file, read from its start. Unlike a mapping, it is safe while another program overwrites the file.
class ReadableFile {
 public:
  ReadableFile() = default;
  ReadableFile(const ReadableFile&) = delete;
  ReadableFile& operator=(const ReadableFile&) = delete;
  ~ReadableFile();  // NOLINT(performance-trivially-destructible): it is trivial only on the web.

  // Call it once. `path` is UTF-8 on every system.
  [[nodiscard]] Failure open(const char* path);

  std::uint64_t size() const { return size_; }  // When it was opened.

  // Fills `bytes` with the next ones. Gives Failure::changed if the file ends first.
  [[nodiscard]] Failure read(std::span<std::byte> bytes);

  std::intptr_t handle() const { return handle_; }  // The system's own.

 private:
  std::intptr_t handle_ = -1;
  std::uint64_t size_ = 0;
};

}  // namespace jink::platform
