// tar archives in memory. Everything here throws graph::Error.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/cook/graph/limits.hpp"

namespace jink::cook {

// A file to write into an archive or a folder.
struct File {
  std::string path;
  std::vector<std::byte> contents;
};

// Each file's contents, in place in the archive, by its `normal_path`.
using TarEntries = std::map<std::string, std::span<const std::byte>>;

bool is_tar(std::span<const std::byte> bytes);

// Reads the ustar, GNU and pax formats. Gives the regular files and the hard links to them.
TarEntries read_tar(std::span<const std::byte> tar, const graph::Limits& limits);

// Writes the GNU format. The same files give the same bytes.
std::vector<std::byte> write_tar(std::span<const File> files);

}  // namespace jink::cook
