#include "tools/models/model_file.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <utility>

#include "engine/text/path.hpp"
#include "tools/program/files.hpp"
#include "tools/text/failure.hpp"

namespace jink::tools {
namespace {

// What cannot be read is left to the cook, which says why.
bool is_cooked_file(const std::string& path) {
  if (is_stream(path)) return false;
  std::array<char, 8> start{};
  std::ifstream file(to_path(path), std::ios::binary);
  return jink_is_cooked(start.data(), static_cast<std::size_t>(file.read(start.data(), start.size()).gcount()));
}

}  // namespace

ModelFile::ModelFile(std::string path, Recipe recipe) : path_(std::move(path)), recipe_(std::move(recipe)) {
  if (!is_cooked_file(path_)) {
    cooked_ = in_context(path_, [&] { return cook_file(path_, recipe_); });
  } else if (recipe_.needs_source()) {
    fail("{} is already cooked, and the flags for cooking need its source", quote(path_));
  }
}

Model ModelFile::load(jink_isa isa) const {
  return in_context(path_, [&] {
    jink_error error;
    const jink_load_options options = load_options(isa);
    Model model = cooked_ ? cooked_.load(options, &error) : Model::load_file(path_.c_str(), options, &error);
    if (!model) fail_loading(error);
    return model;
  });
}

LoadedModel ModelFile::load_from(const std::optional<AlignedBytes>& bytes, jink_isa isa) const {
  LoadedModel loaded;
  if (cooked_) loaded.cooked = bytes ? cook_bytes(bytes->span(), recipe_) : cook_file(path_, recipe_);
  jink_error error;
  const jink_load_options options = load_options(isa);
  loaded.model = cooked_ ? loaded.cooked.load(options, &error)
                         : Model::load(bytes->span().data(), bytes->span().size(), options, &error);
  if (!loaded.model) fail_loading(error);
  return loaded;
}

std::optional<AlignedBytes> ModelFile::read() const {
  if (cooked_ && (cooked_.info().file_count != 1 || fs::is_directory(to_path(path_)))) return std::nullopt;
  const std::string contents = read_file(path_);
  return AlignedBytes(std::as_bytes(std::span(contents)));
}

jink_load_options ModelFile::load_options(jink_isa isa) const {
  return {.plan_rows = recipe_.plan_rows.data(),
          .plan_count = recipe_.plan_rows.size(),
          .isa = isa,
          .limits = load_limits(recipe_, static_cast<bool>(cooked_))};
}

}  // namespace jink::tools
