#include "engine/platform/memory.hpp"

#include <array>

#include "engine/platform/mapped_file.hpp"
#include "engine/platform/readable_file.hpp"
#include "engine/platform/windows/system.hpp"

namespace jink::platform {
namespace {

HANDLE handle_of(const ReadableFile& file) { return reinterpret_cast<HANDLE>(file.handle()); }

// A process can lock little more than its minimum working set, which starts out under a megabyte.
bool grow_working_set(std::size_t bytes) {
  SIZE_T least = 0;
  SIZE_T most = 0;
  return GetProcessWorkingSetSize(GetCurrentProcess(), &least, &most) &&
         SetProcessWorkingSetSize(GetCurrentProcess(), least + bytes, most + bytes);
}

}  // namespace

Failure ReadableFile::open(const char* path) {
  std::array<wchar_t, 4096> wide{};
  if (!to_utf16(path, wide)) return Failure::not_found;
  // With backup semantics a folder opens too, and can then be told from a file that may not be read.
  HANDLE file = CreateFileW(wide.data(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING,
                            FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (file == INVALID_HANDLE_VALUE) return last_failure();
  handle_ = reinterpret_cast<std::intptr_t>(file);

  BY_HANDLE_FILE_INFORMATION info = {};
  if (GetFileType(file) != FILE_TYPE_DISK) return Failure::not_a_file;
  if (!GetFileInformationByHandle(file, &info)) return last_failure();
  size_ = (std::uint64_t{info.nFileSizeHigh} << 32) | info.nFileSizeLow;
  return (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? Failure::not_a_file : Failure::none;
}

ReadableFile::~ReadableFile() {
  if (handle_of(*this) != INVALID_HANDLE_VALUE) CloseHandle(handle_of(*this));
}

Failure ReadableFile::read(std::span<std::byte> bytes) {
  constexpr std::size_t most_at_once = 1 << 30;
  while (!bytes.empty()) {
    const auto wanted = static_cast<DWORD>(bytes.size() < most_at_once ? bytes.size() : most_at_once);
    DWORD count = 0;
    if (!ReadFile(handle_of(*this), bytes.data(), wanted, &count, nullptr)) return last_failure();
    if (count == 0) return Failure::changed;
    bytes = bytes.subspan(count);
  }
  return Failure::none;
}

Failure MappedFile::open(const char* path) {
  close();
  ReadableFile file;
  if (const Failure failure = file.open(path); failure != Failure::none || file.size() == 0) return failure;

  HANDLE mapping = CreateFileMappingW(handle_of(file), nullptr, PAGE_READONLY, 0, 0, nullptr);
  if (mapping == nullptr) return last_failure();
  const auto size = static_cast<std::size_t>(file.size());
  const void* address = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, size);
  const Failure failure = address != nullptr ? Failure::none : last_failure();
  CloseHandle(mapping);
  if (address != nullptr) bytes_ = {static_cast<const std::byte*>(address), size};
  return failure;
}

void MappedFile::close() {
  if (!bytes_.empty()) UnmapViewOfFile(bytes_.data());
  bytes_ = {};
}

Failure lock_pages(std::span<const std::byte> bytes) {
  const auto lock = [&] { return VirtualLock(const_cast<std::byte*>(bytes.data()), bytes.size()) != 0; };
  if (bytes.empty() || lock()) return Failure::none;
  const bool over_quota = GetLastError() == ERROR_WORKING_SET_QUOTA;
  return over_quota && grow_working_set(bytes.size()) && lock() ? Failure::none : last_failure();
}

void unlock_pages(std::span<const std::byte> bytes) {
  VirtualUnlock(const_cast<std::byte*>(bytes.data()), bytes.size());
}

}  // namespace jink::platform
