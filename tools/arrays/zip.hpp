// zip archives in memory, through minizip. An entry's name is a tensor's name, so it passes byte for byte.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jink::tools {

struct ZipEntry {
  std::string name;
  std::string contents;
};

// Stored and deflated entries, with checksums verified. Fails if they would take more than `limit_bytes` in all.
std::vector<ZipEntry> read_zip(std::string_view archive, std::uint64_t limit_bytes);

// Stored entries with a fixed date, so that the same entries give the same bytes.
std::string write_zip(std::span<const ZipEntry> entries);

}  // namespace jink::tools
