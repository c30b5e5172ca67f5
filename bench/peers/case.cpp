#include "bench/peers/case.hpp"

#include "engine/text/path.hpp"
#include "tools/models/model_search.hpp"
#include "tools/program/files.hpp"
#include "tools/text/failure.hpp"
#include "tools/text/json.hpp"
#include "tools/text/parse.hpp"

namespace jink::bench {
namespace {

using namespace tools;

void read_flags(const std::vector<std::string>& words, Recipe& recipe) {
  for (std::size_t i = 0; i + 1 < words.size(); i += 2) {
    if (words[i] == "--shape") {
      recipe.add_shape(words[i + 1]);
    } else if (words[i] == "--freeze") {
      recipe.add_frozen(words[i + 1]);
    } else {
      fail("the peers have nothing like {}", quote(words[i]));
    }
  }
}

void read_description(const fs::path& folder, Case& model) {
  const Json description = Json::parse(read_file(to_utf8(folder / "case.json")));
  read_flags(description.value("cook", std::vector<std::string>()), model.recipe);
  model.sampled = description.value("sampled", model.sampled);
  model.tolerance = description.value("tolerance", model.tolerance);
  model.name = to_utf8(folder.filename());
  model.group = to_utf8(folder.parent_path().filename());
  if (fs::exists(folder / "inputs.npz")) model.inputs_path = to_utf8(folder / "inputs.npz");
}

// A streaming model takes its state as further inputs.
void regroup(Case& model) {
  const bool audio = model.group == "audio";
  if (audio && !model.inputs_path.empty() && read_arrays(model.inputs_path).size() > 1) {
    model.group = "streaming audio";
  } else if (audio || model.group == "vision" || model.group == "large") {
    model.group = "vision, other audio, large";
  } else if (model.group != "quantized" && model.group != "other" && model.group != "generated") {
    return;
  }
  model.like_a_policy = false;
}

// These test what an engine computes, and say nothing about its speed.
bool is_conformance_case(const Case& model) { return model.group == "edge" || model.name.starts_with("khronos_"); }

}  // namespace

std::vector<Case> find_cases(const std::string& path) {
  if (!fs::exists(to_path(path))) fail("there is no {}", quote(path));
  std::vector<Case> cases;
  for (const FoundModel& found : find_models(path)) {
    const fs::path folder = (fs::current_path() / to_path(found.folder) / "").lexically_normal().parent_path();
    Case model{.name = found.name, .group = to_utf8(folder.filename()), .path = found.path};
    model.nnef = !to_lower(found.path).ends_with(".onnx");
    if (fs::exists(folder / "case.json")) read_description(folder, model);
    if (model.nnef) model.name += " (NNEF)";
    regroup(model);
    if (!is_conformance_case(model)) cases.push_back(model);
  }
  return cases;
}

}  // namespace jink::bench
