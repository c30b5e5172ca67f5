#include "loaders/nnef/files/archive.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "engine/cook/files/gzip.hpp"
#include "engine/cook/files/replace.hpp"
#include "engine/cook/files/tar.hpp"
#include "loaders/nnef/files/path.hpp"
#include "loaders/nnef/nnef.hpp"

namespace jink::nnef {
namespace {

using graph::fail;
using graph::Fault;

// Empty, or ending in a slash.
std::string find_model_folder(const cook::TarEntries& entries) {
  std::multimap<std::ptrdiff_t, std::string> by_depth;
  for (const auto& [path, contents] : entries) {
    const std::size_t name = path.rfind('/') + 1;
    if (path.substr(name) == graph_file) by_depth.emplace(std::ranges::count(path, '/'), path.substr(0, name));
  }
  if (by_depth.empty())
    fail(Fault::invalid_model, "the archive holds no {}; if it holds an ONNX model, unpack it first", graph_file);
  const auto outermost = by_depth.begin();
  if (by_depth.count(outermost->first) > 1) {
    fail(Fault::invalid_model, "the archive holds several models, such as '{}' and '{}': pack one at a time",
         outermost->second, std::next(outermost)->second);
  }
  return outermost->second;
}

bool has_ending(std::string_view path, std::string_view ending) {
  return path.size() >= ending.size() && std::ranges::equal(path.substr(path.size() - ending.size()), ending, {},
                                                            [](unsigned char letter) { return std::tolower(letter); });
}

}  // namespace

cook::Resolver open_tar(const cook::Bytes& tar, const graph::Limits& limits) {
  const auto entries = std::make_shared<const cook::TarEntries>(cook::read_tar(tar.data, limits));
  return [entries, folder = find_model_folder(*entries),
          owner = tar.owner](const std::string& path) -> std::optional<cook::Bytes> {
    const auto entry = entries->find(folder + path);
    if (entry == entries->end()) return std::nullopt;
    return cook::Bytes{owner, entry->second};
  };
}

void save(std::span<const File> files, std::span<const std::byte> tar, const std::string& path) {
  if (has_ending(path, ".tar")) return cook::replace_file(path, tar);
  if (has_ending(path, ".tgz") || has_ending(path, ".gz")) return cook::replace_file(path, cook::gzip(tar));
  cook::replace_folder(path, files, graph_file,
                       [](std::string_view name) { return name == quantization_file || name.ends_with(".dat"); });
}

}  // namespace jink::nnef
