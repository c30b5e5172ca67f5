#include "engine/platform/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "engine/platform/mapped_file.hpp"
#include "engine/platform/posix/errors.hpp"
#include "engine/platform/readable_file.hpp"

namespace jink::platform {

Failure ReadableFile::open(const char* path) {
  handle_ = ::open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);  // Opening a pipe would otherwise wait.
  struct stat status = {};
  if (handle_ < 0 || fstat(static_cast<int>(handle_), &status) != 0) return failure_of(errno);
  size_ = static_cast<std::uint64_t>(status.st_size);
  return S_ISREG(status.st_mode) ? Failure::none : Failure::not_a_file;
}

ReadableFile::~ReadableFile() {
  if (handle_ >= 0) ::close(static_cast<int>(handle_));
}

Failure ReadableFile::read(std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::read(static_cast<int>(handle_), bytes.data(), std::min<std::size_t>(bytes.size(), 1 << 30));
    if (count == 0) return Failure::changed;
    if (count < 0 && errno != EINTR) return failure_of(errno);
    if (count > 0) bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
  return Failure::none;
}

Failure MappedFile::open(const char* path) {
  close();
  ReadableFile file;
  if (const Failure failure = file.open(path); failure != Failure::none || file.size() == 0) return failure;

  int flags = MAP_PRIVATE;
#if defined(MAP_POPULATE)
  flags |= MAP_POPULATE;  // One call instead of a fault for every few pages, some of them in the first run.
#endif
  const auto size = static_cast<std::size_t>(file.size());
  const void* address = mmap(nullptr, size, PROT_READ, flags, static_cast<int>(file.handle()), 0);
  if (address == MAP_FAILED) return failure_of(errno);
  bytes_ = {static_cast<const std::byte*>(address), size};
  return Failure::none;
}

void MappedFile::close() {
  if (!bytes_.empty()) munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
  bytes_ = {};
}

Failure lock_pages(std::span<const std::byte> bytes) {
  return mlock(bytes.data(), bytes.size()) == 0 ? Failure::none : failure_of(errno);
}

void unlock_pages(std::span<const std::byte> bytes) { munlock(bytes.data(), bytes.size()); }

}  // namespace jink::platform
