#include "bench/peers/case.hpp"

#include <algorithm>
#include <string_view>

#include "engine/text/path.hpp"
#include "tools/models/model_search.hpp"
#include "tools/program/files.hpp"
#include "tools/text/escape.hpp"
#include "tools/text/failure.hpp"
#include "tools/text/json.hpp"
#include "tools/text/parse.hpp"

namespace jink::bench {
namespace {

using namespace tools;

// False if the peers have nothing like one of the flags.
bool read_flags(const std::vector<std::string>& words, Recipe& recipe) {
  for (std::size_t i = 0; i + 1 < words.size(); i += 2) {
    if (words[i] == "--shape") {
      recipe.add_shape(words[i + 1]);
    } else if (words[i] == "--freeze") {
      recipe.add_frozen(words[i + 1]);
    } else if (words[i] == "--dim") {
      recipe.add_dim(words[i + 1]);
    } else if (words[i] == "--bound") {
      recipe.plain.bound = static_cast<std::int64_t>(parse_integer(words[i + 1], 1, INT32_MAX));
    } else {
      return false;
    }
  }
  return true;
}

bool read_description(const fs::path& folder, Case& model) {
  const Json description = Json::parse(read_file(to_utf8(folder / "case.json")));
  if (!read_flags(description.value("cook", std::vector<std::string>()), model.recipe)) return false;
  model.sampled = description.value("sampled", model.sampled);
  model.tolerance = description.value("tolerance", model.tolerance);
  model.name = to_utf8(folder.filename());
  model.group = to_utf8(folder.parent_path().filename());
  model.has_lengths = model.recipe.plain.bound != 0 ||
                      std::ranges::any_of(model.recipe.dims, [](const auto& dim) { return dim.least != dim.most; });
  if (fs::exists(folder / "inputs.npz")) model.inputs_path = to_utf8(folder / "inputs.npz");
  return true;
}

bool is_among(std::string_view group, std::initializer_list<std::string_view> groups) {
  return std::ranges::count(groups, group) != 0;
}

// A streaming model takes its state as further inputs.
void regroup(Case& model) {
  const bool audio = model.group == "audio";
  if (audio && !model.inputs_path.empty() && read_arrays(model.inputs_path).size() > 1) {
    model.group = "streaming audio";
  } else if (audio || model.group == "vision" || model.group == "large") {
    model.group = "vision, other audio, large";
  } else if (!is_among(model.group, {"quantized", "other", "generated", "lengths", "published"})) {
    return;
  }
  model.like_a_policy = false;
}

// These test what an engine computes, and say nothing about its speed.
bool is_conformance_case(const Case& model) {
  return is_among(model.group, {"edge", "defaults", "reported", "not_a_batch"}) || model.name.starts_with("khronos_");
}

}  // namespace

std::vector<Case> find_cases(const std::string& path) {
  if (!fs::exists(to_path(path))) fail("there is no {}", quote(path));
  std::vector<Case> cases;
  for (const FoundModel& found : find_models(path)) {
    const fs::path folder = (fs::current_path() / to_path(found.folder) / "").lexically_normal().parent_path();
    Case model{.name = found.name, .group = to_utf8(folder.filename()), .path = found.path};
    model.nnef = !to_lower(found.path).ends_with(".onnx");
    if (fs::exists(folder / "case.json") && !read_description(folder, model)) {
      note(fmt::format("Leaving out {}, as the peers have nothing like its flags.", printable(found.path)));
      continue;
    }
    if (model.nnef) model.name += " (NNEF)";
    regroup(model);
    if (is_conformance_case(model)) continue;
    cases.push_back(model);
    for (int number = 1; model.has_lengths; ++number) {
      model.inputs_path = to_utf8(folder / fmt::format("inputs_{}.npz", number));
      if (!fs::exists(to_path(model.inputs_path))) break;
      cases.push_back(model);
    }
  }
  return cases;
}

}  // namespace jink::bench
