// cook: turns source models into the files that a game loads.
#ifdef JINK_HAS_TBB
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#endif

#include <algorithm>
#include <mutex>

#include "tools/cook/job.hpp"
#include "tools/program/choices.hpp"
#include "tools/program/files.hpp"
#include "tools/text/escape.hpp"
#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

struct Options {
  std::vector<std::string> models;
  std::string destination;
  std::string depfile;
  Order order;
  int jobs = 0;  // 0 for one on each core.
  bool quiet = false;
};

// Cooks many models, side by side where the build has oneTBB. One that fails does not stop the others.
class Kitchen {
 public:
  Kitchen(const Options& options, std::vector<Job> jobs)
      : options_(options), jobs_(std::move(jobs)), rules_(jobs_.size()) {}

  void cook_all() {
    if (jobs_.size() == 1) {
      finish(0, in_context(jobs_[0].source, [&] { return do_job(jobs_[0], options_.order); }));
    } else {
#ifdef JINK_HAS_TBB
      tbb::task_arena(options_.jobs > 0 ? options_.jobs : tbb::task_arena::automatic).execute([&] {
        tbb::parallel_for(std::size_t{0}, jobs_.size(), [&](std::size_t i) { cook_one(i); });
      });
#else
      for (std::size_t i = 0; i < jobs_.size(); ++i) cook_one(i);
#endif
    }
    if (!failed_.empty()) fail("{} of {} models failed: {}", failed_.size(), jobs_.size(), join(failed_));
    if (!options_.depfile.empty()) write_file(options_.depfile, join(rules_, ""));
  }

 private:
  void cook_one(std::size_t index) {
    const Job& job = jobs_[index];
    try {
      finish(index, in_context(job.source, [&] {
               refuse_shared_destination(job);
               return do_job(job, options_.order);
             }));
    } catch (const std::exception& error) {
      const std::scoped_lock lock(mutex_);
      note(fmt::format("[{}/{}] failed: {}", ++done_, jobs_.size(), error.what()));
      failed_.push_back(quote(job.source));
    }
  }

  void refuse_shared_destination(const Job& job) const {
    const Job& first = *std::ranges::find(jobs_, job.destination, &Job::destination);
    if (&first == &job) return;
    fail("{} and {} would both be cooked to {}", quote(first.source), quote(job.source), quote(job.destination));
  }

  void finish(std::size_t index, const Outcome& outcome) {
    const Job& job = jobs_[index];
    if (!options_.depfile.empty()) refuse_to_replace(options_.depfile, outcome.files_read);
    rules_[index] = escape_make(job.destination) + ':';
    for (const std::string& file : outcome.files_read) rules_[index] += ' ' + escape_make(file);
    rules_[index] += '\n';

    const std::scoped_lock lock(mutex_);
    ++done_;
    if (options_.quiet) return;
    if (jobs_.size() > 1) note(fmt::format("[{}/{}] {}", done_, jobs_.size(), printable(job.source)));
    for (const std::string& line : outcome.notes) note("note: " + printable(line));
    print(outcome.report);
  }

  const Options& options_;
  std::vector<Job> jobs_;
  std::vector<std::string> rules_;  // For the depfile.
  std::mutex mutex_;                // Guards the terminal, and what follows.
  std::size_t done_ = 0;
  std::vector<std::string> failed_;
};

void cook(Options& options) {
  jink_cook_options& plain = options.order.recipe.plain;
  if (plain.weights == JINK_WEIGHTS_F32 && plain.precision == JINK_PRECISION_F32 &&
      !options.order.samples_path.empty()) {
    fail("--input measures the error of --weights or --precision; to fix a shape, use --shape");
  }
  if (plain.target == JINK_TARGET_NNEF) {
    const auto& rows = options.order.recipe.plan_rows;
    if (rows.size() > 1) fail("NNEF has fixed shapes, so --to nnef takes one --batch size");
    if (plain.weights != JINK_WEIGHTS_F32) fail("--weights applies to cooked files, and not to --to nnef");
    if (!rows.empty()) plain.nnef_rows = rows[0];
  }
  if (!options.order.samples_path.empty()) options.order.recipe.samples = read_arrays(options.order.samples_path);
  plain.measure_error = !options.quiet;
  options.order.recipe.shows_progress = !options.quiet;
  Kitchen(options, plan_jobs(options.models, options.destination, plain.target)).cook_all();
}

void define(Command command, Options& options) {
  Order& order = options.order;
  command.arguments("MODEL", "ONNX or NNEF models, or folders to search for them", options.models);
  command.option("-o", "OUT", "The result, or a folder for several. By default, beside each model",
                 options.destination);
  command.option("--to", "jink|nnef", "What to write. NNEF is a folder, unless OUT ends in .tar or .tgz",
                 [&](const std::string& text) {
                   order.recipe.plain.target = either("jink", "nnef")(text) ? JINK_TARGET_NNEF : JINK_TARGET_JINK;
                 });
  define_recipe_flags(command.group("The model"), order.recipe);

  Command errors = command.group("Measuring the error of --weights and --precision");
  errors.option("--input", "IN.npz", "The inputs to measure it on, in place of random ones", order.samples_path);

  Command builds = command.group("In a build");
  builds.option("--depfile", "FILE", "Write the files that were read, as a Make rule", options.depfile);
  builds.option("-j,--jobs", "N", "How many models to cook at once, in a build with oneTBB. By default, one per core",
                into(options.jobs, integer_in<int>(1, 1024)));
  builds.flag("-q,--quiet", "Print only errors", options.quiet);
  command.action([&] { cook(options); });
}

}  // namespace
}  // namespace jink::tools

int main(int argc, char** argv) {
  using namespace jink::tools;
  Options options;
  return run_program("cook", "Turns ONNX and NNEF models into the .jink files that a game loads.", argc, argv,
                     [&](Command command) { define(std::move(command), options); });
}
