#include "tools/models/model_search.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "engine/text/path.hpp"
#include "tools/text/parse.hpp"

namespace jink::tools {
namespace {

constexpr const char* nnef_graph = "graph.nnef";

// An archive counts as a model only where its name says that it holds NNEF.
constexpr std::array<std::string_view, 6> model_endings = {".onnx",     ".onnx.gz",  ".crvo",
                                                           ".nnef.tar", ".nnef.tgz", ".nnef.tar.gz"};

bool is_nnef_folder(const fs::path& path) {
  std::error_code missing;
  return fs::exists(path / nnef_graph, missing);
}

bool has_model_ending(const fs::path& path) {
  const std::string name = to_lower(to_utf8(path.filename()));
  return std::ranges::any_of(model_endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

fs::path without_extensions(fs::path path) {
  for (const char* extension : {".gz", ".tgz", ".tar", ".nnef", ".crvo", ".onnx"}) {
    if (to_lower(to_utf8(path.extension())) == extension) path.replace_extension();
  }
  return path;
}

FoundModel named_model(const std::string& path) {
  fs::path model = to_path(path).lexically_normal();
  if (model.filename() == nnef_graph || model.filename() == "." || model.filename() == "..") {
    model = fs::absolute(model).lexically_normal();
  }
  if (model.filename() == nnef_graph || !model.has_filename()) model = model.parent_path();
  return {path, to_utf8(model.parent_path()), to_utf8(without_extensions(model.filename()))};
}

// Follows links to folders, except those that lead back up to one that it is inside. `above` holds their real paths.
void search_folder(const fs::path& root, const fs::path& folder, std::vector<fs::path> above,
                   std::vector<FoundModel>& models) {
  const fs::path real = fs::canonical(folder);
  const auto is_within = [&](const fs::path& inner) { return is_inside(inner, real); };
  if (std::ranges::any_of(above, is_within)) return;
  above.push_back(real);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    if (to_utf8(path.filename()).starts_with('.')) continue;
    if (is_folder_of_models(to_utf8(path))) {
      search_folder(root, path, above, models);
    } else if (is_nnef_folder(path) || has_model_ending(path)) {
      models.push_back({to_utf8(path), to_utf8(folder), to_utf8(without_extensions(path.lexically_relative(root)))});
    }
  }
}

}  // namespace

bool is_folder_of_models(const std::string& path) {
  std::error_code missing;
  return fs::is_directory(to_path(path), missing) && !is_nnef_folder(to_path(path));
}

std::vector<FoundModel> find_models(const std::string& path) {
  if (!is_folder_of_models(path)) return {named_model(path)};
  std::vector<FoundModel> models;
  search_folder(to_path(path), to_path(path), {}, models);
  std::ranges::sort(models, {}, &FoundModel::path);
  return models;
}

}  // namespace jink::tools
