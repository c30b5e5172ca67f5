#include "engine/cook/files/read.hpp"

#include "engine/cook/files/paths.hpp"
#include "engine/platform/mapped_file.hpp"
#include "engine/text/path.hpp"

namespace jink::cook {

Bytes read_file(const std::string& path, std::int64_t most_bytes) {
  std::error_code unreadable;  // Opening the file then says why.
  const std::uintmax_t size = fs::file_size(to_path(path), unreadable);
  if (!unreadable) check_file_size(path, size, most_bytes);

  const auto file = std::make_shared<platform::MappedFile>();
  if (const platform::Failure failure = file->open(path.c_str()); failure != platform::Failure::none) {
    fail(graph::Fault::io, "cannot read '{}': {}", path, describe(failure));
  }
  return {file, file->bytes()};
}

void check_file_size(const std::string& name, std::uint64_t size, std::int64_t most_bytes) {
  if (size > static_cast<std::uint64_t>(most_bytes)) {
    fail(graph::Limit::file_bytes, "'{}' has {} bytes, past the limit of {}", name, size, most_bytes);
  }
}

Resolver folder_resolver(const std::string& model, std::int64_t most_bytes,
                         std::function<void(const std::string&)> opened) {
  return [model = to_path(model), most_bytes,
          opened = std::move(opened)](const std::string& path) -> std::optional<Bytes> {
    const fs::path folder = model.has_parent_path() ? model.parent_path() : ".";
    const fs::path named = folder / to_path(confined_path(path));
    std::error_code no_file, no_folder, no_model;
    const fs::path real = fs::canonical(named, no_file);
    const fs::path real_folder = fs::canonical(folder, no_folder), real_model = fs::canonical(model, no_model);
    if (no_file || no_folder || no_model) return std::nullopt;
    if (!is_inside(real, real_folder) && real.parent_path() != real_model.parent_path()) {
      fail(graph::Fault::invalid_model, "the path '{}' leaves the model's folder by a link; copy the file there", path);
    }
    Bytes bytes = read_file(to_utf8(named), most_bytes);
    opened(to_utf8(named));
    return bytes;
  };
}

}  // namespace jink::cook
