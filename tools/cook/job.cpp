#include "tools/cook/job.hpp"

#include "engine/text/path.hpp"
#include "tools/models/model_search.hpp"
#include "tools/models/signature.hpp"
#include "tools/program/files.hpp"
#include "tools/text/escape.hpp"
#include "tools/text/failure.hpp"
#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

Model load(const Cooked& cooked, const Recipe& recipe) {
  jink_error error;
  Model model = cooked.load({.limits = load_limits(recipe, true)}, &error);
  if (!model) fail_loading(error);
  return model;
}

std::string indented(std::string_view lines) {
  std::string text;
  for (std::size_t end = 0; (end = lines.find('\n')) != lines.npos; lines.remove_prefix(end + 1)) {
    text += fmt::format("  {}\n", printable(lines.substr(0, end)));
  }
  return text;
}

// Loading the result also proves that it loads.
std::string describe_result(const Order& order, const Cooked& cooked) {
  const jink_cooked_info& info = cooked.info();
  const std::string nodes = format_count(info.source_nodes, "node");
  if (order.recipe.plain.target == JINK_TARGET_NNEF) return fmt::format("  {} in, {} out\n", nodes, info.steps);
  const Model model = load(cooked, order.recipe);
  std::string text = describe_signature(model);
  text += fmt::format("  {} in, {} out\n  {}\n", nodes, format_count(info.steps, "step"), describe_sizes(model));
  return text + indented(info.accuracy);
}

void save(const Cooked& cooked, const std::string& path) {
  if (is_stream(path)) return write_file(path, {static_cast<const char*>(cooked.info().bytes), cooked.info().size});
  make_parent_folders(path);
  jink_error error;
  if (cooked.save(path.c_str(), &error) != JINK_OK) throw Failure(error.message);
}

}  // namespace

std::vector<Job> plan_jobs(std::span<const std::string> paths, const std::string& destination, jink_target target) {
  const bool several = paths.size() > 1 || is_folder_of_models(paths[0]);
  const bool names_folder =
      target == JINK_TARGET_JINK && (destination.ends_with('/') || is_folder_of_models(destination));
  if (!several && !names_folder && !destination.empty()) return {{paths[0], destination}};
  if (destination.ends_with(".jink") && !names_folder) {
    fail("-o {} names one file; for several models, or a folder without graph.nnef, give a folder", quote(destination));
  }
  std::vector<Job> jobs;
  for (const std::string& path : paths) {
    const std::vector<FoundModel> models = find_models(path);
    if (models.empty()) fail("{} holds no graph.nnef, and no .onnx, .crvo, .nnef.tar or .nnef.tgz file", quote(path));
    for (const FoundModel& model : models) {
      const fs::path name = to_path(model.name + (target == JINK_TARGET_JINK ? ".jink" : ".nnef"));
      const fs::path result =
          destination.empty() ? to_path(model.folder) / name.filename() : to_path(destination) / name;
      jobs.push_back({model.path, to_utf8(result.lexically_normal())});
    }
  }
  return jobs;
}

Outcome do_job(const Job& job, const Order& order) {
  const Cooked cooked = cook_file(job.source, order.recipe);
  const jink_cooked_info& info = cooked.info();
  Outcome outcome{.notes = {info.notes, info.notes + info.note_count},
                  .files_read = {info.files, info.files + info.file_count}};
  if (!order.samples_path.empty()) outcome.files_read.push_back(order.samples_path);
  refuse_to_replace(job.destination, {&job.source, 1});
  refuse_to_replace(job.destination, outcome.files_read);
  outcome.report =
      fmt::format("{} -> {}\n{}", printable(job.source), printable(job.destination), describe_result(order, cooked));
  save(cooked, job.destination);
  return outcome;
}

}  // namespace jink::tools
