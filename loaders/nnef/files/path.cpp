#include "loaders/nnef/files/path.hpp"

#include <algorithm>

#include "engine/cook/graph/error.hpp"

namespace jink::nnef {

std::string normalize_path(std::string_view path) {
  std::string normal;
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    if (part.empty() || part == ".") continue;
    if (!normal.empty()) normal += '/';
    normal += part;
  }
  return normal;
}

std::string path_of_label(std::string_view label) {
  std::string path = normalize_path(std::string(label) + ".dat");
  if (path.starts_with("../") || path.find("/../") != std::string::npos) {
    graph::fail(graph::Fault::invalid_model, "the label '{}' leaves the model's folder", label);
  }
  return path;
}

}  // namespace jink::nnef
