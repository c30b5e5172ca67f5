#include "engine/cook/api/job.hpp"

#include <algorithm>
#include <set>

#include "engine/cook/api/c_options.hpp"
#include "engine/cook/api/guard.hpp"
#include "engine/cook/cook.hpp"
#include "engine/cook/files/paths.hpp"
#include "engine/cook/files/read.hpp"
#include "engine/cook/files/replace.hpp"
#include "engine/text/path.hpp"

struct jink_cooked {
  jink::cook::Result result;
  std::vector<jink::cook::File> nnef;  // Empty for a cooked file.
  decltype(jink::cook::Formats::save_nnef) save_nnef;
  std::vector<std::string> files;
  std::vector<const char*> file_texts, note_texts;
  jink_cooked_info info;
};

namespace jink::cook {
namespace {

// One call of jink_cook or jink_cook_file.
class Job {
 public:
  Job(const Formats& formats, const jink_cook_options& given)
      : formats_(formats), given_(given), options_(from_c(given)) {}

  void cook_path(const std::string& path) {
    std::error_code missing;
    const bool is_folder = fs::is_directory(to_path(path), missing);
    const std::string file = is_folder ? to_utf8(to_path(path) / formats_.file_in_folder) : path;
    const std::int64_t most_bytes = options_.limits.file_bytes;
    const auto opened = [this](const std::string& name) {
      if (seen_.insert(name).second) cooked_->files.push_back(name);
    };
    opened(file);
    const Resolver resolver = given_.resolver.fetch ? host_resolver() : folder_resolver(file, most_bytes, opened);
    std::unique_ptr<Source> source = formats_.open(read_file(file, most_bytes), resolver, options_.limits);
    cook_source(std::move(source));
  }

  void cook_bytes(std::span<const std::byte> bytes) {
    check_file_size("the model", bytes.size(), options_.limits.file_bytes);
    cook_source(formats_.open(borrowed(bytes), host_resolver(), options_.limits));
  }

  jink_cooked* finish() {
    const Report& report = cooked_->result.report;
    for (const std::string& file : cooked_->files) cooked_->file_texts.push_back(file.c_str());
    for (const std::string& note : report.notes) cooked_->note_texts.push_back(note.c_str());
    cooked_->info = {.bytes = cooked_->result.file.data.data(),
                     .size = cooked_->result.file.data.size(),
                     .source_nodes = report.source_nodes,
                     .steps = report.steps,
                     .weight_bytes = report.weight_bytes,
                     .row_arena_bytes = report.arena_bytes,
                     .files = cooked_->file_texts.data(),
                     .file_count = cooked_->file_texts.size(),
                     .notes = cooked_->note_texts.data(),
                     .note_count = cooked_->note_texts.size(),
                     .graphviz = report.graphviz.c_str(),
                     .accuracy = report.accuracy.c_str(),
                     .error = report.error};
    return cooked_.release();
  }

 private:
  // The caller's memory outlasts the cook, and no result refers to it.
  static Bytes borrowed(std::span<const std::byte> bytes) { return {nullptr, bytes}; }

  Resolver host_resolver() const {
    return [this](const std::string& path) -> std::optional<Bytes> {
      const std::string confined = confined_path(path);
      const jink_resolver& host = given_.resolver;
      const void* bytes = nullptr;
      std::size_t size = 0;
      if (!host.fetch || !host.fetch(host.context, confined.c_str(), &bytes, &size)) return std::nullopt;
      if (size > 0) require(bytes, "what the resolver fetched");
      check_file_size(path, size, options_.limits.file_bytes);
      return borrowed({static_cast<const std::byte*>(bytes), size});
    };
  }

  void cook_source(std::unique_ptr<Source> source) {
    if (given_.target == JINK_TARGET_JINK) {
      cooked_->result = cook(std::move(source), options_);
      return;
    }
    Simplified simplified = simplify(std::move(source), options_, std::max(given_.nnef_rows, 1U));
    cooked_->nnef = formats_.write_nnef(simplified.graph);
    cooked_->save_nnef = formats_.save_nnef;
    const auto tar = std::make_shared<std::vector<std::byte>>(write_tar(cooked_->nnef));
    cooked_->result = {{tar, *tar}, std::move(simplified.report)};
  }

  const Formats& formats_;
  const jink_cook_options& given_;
  Options options_;
  std::unique_ptr<jink_cooked> cooked_ = std::make_unique<jink_cooked>();
  std::set<std::string> seen_;
};

template <class Work>
jink_status run_job(const Formats& formats, const jink_cook_options* options, jink_cooked** cooked, jink_error* error,
                    Work work) {
  if (cooked) *cooked = nullptr;
  const jink_cook_options given = options ? *options : jink_cook_options{};
  if (const jink_status status = check_version(given, error)) return status;
  return guard(&given, error, [&] {
    require(cooked, "cooked");
    Job job(formats, given);
    work(job);
    *cooked = job.finish();
  });
}

}  // namespace

jink_status cook_path(const Formats& formats, const char* path, const jink_cook_options* options, jink_cooked** cooked,
                      jink_error* error) {
  return run_job(formats, options, cooked, error, [&](Job& job) {
    require(path, "path");
    job.cook_path(path);
  });
}

jink_status cook_bytes(const Formats& formats, const void* bytes, std::size_t size, const jink_cook_options* options,
                       jink_cooked** cooked, jink_error* error) {
  return run_job(formats, options, cooked, error, [&](Job& job) {
    if (size > 0) require(bytes, "bytes");
    job.cook_bytes({static_cast<const std::byte*>(bytes), size});
  });
}

}  // namespace jink::cook

using jink::cook::guard;
using jink::cook::require;

void jink_cooked_destroy(jink_cooked* cooked) { delete cooked; }

const jink_cooked_info* jink_cooked_describe(const jink_cooked* cooked) { return cooked ? &cooked->info : nullptr; }

jink_status jink_cooked_save(const jink_cooked* cooked, const char* path, jink_error* error) {
  return guard(nullptr, error, [&] {
    require(cooked, "cooked");
    require(path, "path");
    const std::span<const std::byte> bytes = cooked->result.file.data;
    cooked->nnef.empty() ? jink::cook::replace_file(path, bytes) : cooked->save_nnef(cooked->nnef, bytes, path);
  });
}

jink_status jink_replace_file(const char* path, const void* bytes, size_t size, jink_error* error) {
  return guard(nullptr, error, [&] {
    require(path, "path");
    if (size > 0) require(bytes, "bytes");
    jink::cook::replace_file(path, {static_cast<const std::byte*>(bytes), size});
  });
}
