#include "tools/program/files.hpp"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "engine/text/path.hpp"
#include "jink/cook.h"
#include "tools/arrays/npy.hpp"
#include "tools/text/escape.hpp"
#include "tools/text/failure.hpp"
#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

constexpr std::uint64_t max_file_bytes = std::uint64_t{2} << 30;

std::error_code last_error() { return {errno != 0 ? errno : EIO, std::generic_category()}; }

void write_in_place(const std::string& path, std::string_view contents) {
  std::ofstream file(to_path(path), std::ios::binary);
  file.write(contents.data(), static_cast<std::streamsize>(contents.size()));
  file.close();
  if (!file) fail("cannot write {}: {}", quote(path), last_error().message());
}

}  // namespace

std::string read_file(const std::string& path) {
  std::ifstream file(to_path(path), std::ios::binary);
  std::string contents;
  std::array<char, 1 << 16> block{};
  while (file.read(block.data(), block.size()).gcount() > 0) {
    contents.append(block.data(), static_cast<std::size_t>(file.gcount()));
    if (contents.size() > max_file_bytes) fail("{} is past the limit of {}", quote(path), format_bytes(max_file_bytes));
  }
  if (!file.eof()) fail("cannot read {}: {}", quote(path), last_error().message());
  return contents;
}

void make_parent_folders(const std::string& path) {
  const fs::path parent = to_path(path).parent_path();
  std::error_code error;
  if (!parent.empty()) fs::create_directories(parent, error);
  if (error) fail("cannot make the folder for {}: {}", quote(path), error.message());
}

bool is_stream(const std::string& path) {
  std::error_code missing;
  return fs::is_other(to_path(path), missing) || path.starts_with("/dev/fd/") || path.starts_with("/dev/std");
}

void write_file(const std::string& path, std::string_view contents) {
  if (is_stream(path)) return write_in_place(path, contents);
  make_parent_folders(path);
  jink_error error;
  if (jink_replace_file(path.c_str(), contents.data(), contents.size(), &error) != JINK_OK)
    throw Failure(error.message);
}

Arrays read_arrays(const std::string& path) {
  const std::string contents = read_file(path);
  return in_context(path, [&] { return parse_arrays(contents); });
}

void refuse_to_replace(const std::string& output, std::span<const std::string> inputs) {
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (fs::equivalent(to_path(output), to_path(input), missing)) {
      fail("writing {} would replace {}, which is being read", quote(output), quote(input));
    }
  }
}

}  // namespace jink::tools
