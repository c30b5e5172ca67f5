#include "engine/cook/files/paths.hpp"

#include <algorithm>

#include "engine/cook/graph/error.hpp"

namespace jink::cook {

std::string normal_path(std::string_view path) {
  std::string normal;
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find_first_of("/\\"));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    if (part.empty() || part == ".") continue;
    if (!normal.empty()) normal += '/';
    normal += part;
  }
  return normal;
}

std::string confined_path(std::string_view path) {
  const std::size_t first_separator = path.find_first_of("/\\");
  const bool absolute = first_separator == 0 || (first_separator == 2 && path[1] == ':');
  std::string normal = normal_path(path);
  const bool climbs = fmt::format("/{}/", normal).find("/../") != std::string::npos;
  if (absolute || climbs || path.find('\0') != std::string_view::npos) {
    fail(graph::Fault::invalid_model, "the path '{}' leaves the model's folder", path);
  }
  return normal;
}

}  // namespace jink::cook
