#include "engine/cook/files.hpp"

#include <algorithm>

#include "engine/cook/utf8_path.hpp"
#include "engine/platform/mapped_file.hpp"

namespace jink::cook {

using graph::Fault;
namespace fs = std::filesystem;

Bytes read_file(const std::string& path, std::int64_t most_bytes) {
  const auto file = std::make_shared<platform::MappedFile>();
  if (const platform::Failure failure = file->open(path.c_str()); failure != platform::Failure::none) {
    fail(Fault::io, "cannot read '{}': {}", path, describe(failure));
  }
  check_file_size(file->bytes().size(), most_bytes);
  return {file, file->bytes()};
}

void check_file_size(std::size_t size, std::int64_t most_bytes) {
  if (size > static_cast<std::uint64_t>(most_bytes)) {
    fail(graph::Limit::file_bytes, "a file has {} bytes, past the limit of {}", size, most_bytes);
  }
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(native_path(path), ignored);
}

std::string folder_of(const std::string& path) {
  const fs::path folder = native_path(path).parent_path();
  return folder.empty() ? "." : utf8_of(folder);
}

std::string confined_path(const std::string& path) {
  const bool has_drive = path.size() > 2 && path[1] == ':' && (path[2] == '/' || path[2] == '\\');
  bool leaves = path.starts_with('/') || path.starts_with('\\') || has_drive || path.find('\0') != std::string::npos;
  std::string confined;
  for (std::size_t start = 0; start < path.size();) {
    const std::size_t end = std::min(path.find_first_of("/\\", start), path.size());
    const std::string part = path.substr(start, end - start);
    leaves |= part == "..";
    if (!part.empty() && part != ".") confined += (confined.empty() ? "" : "/") + part;
    start = end + 1;
  }
  if (leaves) fail(Fault::invalid_model, "the path '{}' leaves the model's folder", path);
  return confined;
}

Resolver folder_resolver(const std::string& folder, std::int64_t most_bytes,
                         std::function<void(const std::string&)> opened) {
  return [folder, most_bytes, opened = std::move(opened)](const std::string& path) -> std::optional<Bytes> {
    const fs::path named = native_path(folder) / native_path(confined_path(path));
    std::error_code missing, no_folder;
    const fs::path real = fs::canonical(named, missing), root = fs::canonical(native_path(folder), no_folder);
    if (missing || no_folder) return std::nullopt;
    if (std::mismatch(root.begin(), root.end(), real.begin(), real.end()).first != root.end()) {
      fail(Fault::invalid_model, "the path '{}' leaves the model's folder by a link; copy the file there", path);
    }
    Bytes bytes = read_file(utf8_of(real), most_bytes);
    opened(utf8_of(named));
    return bytes;
  };
}

}  // namespace jink::cook
