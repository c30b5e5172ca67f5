#include "tools/lab/profile.hpp"

#include <algorithm>

#include "tools/models/signature.hpp"
#include "tools/text/failure.hpp"
#include "tools/text/units.hpp"

namespace jink::tools {
namespace {

constexpr std::size_t max_runs = 500;
constexpr std::size_t max_spans = 100'000;

class StepTimer {
 public:
  explicit StepTimer(std::size_t steps) : starts_(steps), sums_(steps), operations_(steps), samples_(steps) {}

  static void on_step(void* context, const jink_step_event* event) { static_cast<StepTimer*>(context)->see(*event); }

  void time(const std::function<void()>& run) {
    std::ranges::fill(sums_, 0);
    std::ranges::fill(operations_, 0);
    spans_.clear();
    run_start_ = Clock::now();
    run();
    for (std::size_t step = 0; step < sums_.size(); ++step) samples_[step].push_back(sums_[step]);
  }

  [[nodiscard]] double median_us(std::size_t step) const { return median(samples_[step]); }
  [[nodiscard]] double operations(std::size_t step) const { return operations_[step]; }  // In the last run.
  [[nodiscard]] const std::vector<StepSpan>& spans() const { return spans_; }
  [[nodiscard]] std::uint32_t largest_plan() const { return largest_plan_; }

 private:
  void see(const jink_step_event& event) {
    Clock::time_point& start = starts_[event.step];
    if (!event.done) {
      start = Clock::now();
      return;
    }
    const double us = microseconds(Clock::now() - start);
    sums_[event.step] += us;
    operations_[event.step] += static_cast<double>(event.operations * event.rows);
    largest_plan_ = std::max(largest_plan_, event.plan_rows);
    if (spans_.size() == max_spans) return;
    spans_.push_back({event.step, event.first_row, event.rows, microseconds(start - run_start_), us});
  }

  Clock::time_point run_start_;
  std::vector<Clock::time_point> starts_;
  std::vector<double> sums_;
  std::vector<double> operations_;
  std::vector<std::vector<double>> samples_;
  std::vector<StepSpan> spans_;
  std::uint32_t largest_plan_ = 1;
};

}  // namespace

Profile take_profile(const Model& model, Rig& rig, Caller& caller, const Pause& pause, Budget budget) {
  StepTimer timer(model.info().step_count);
  jink_run& settings = rig.request().settings;
  settings.on_step = StepTimer::on_step;
  settings.on_step_context = &timer;
  Subject subject = rig.subject();
  subject.run = [&timer, run = subject.run] { timer.time(run); };
  budget.max_runs = std::min(budget.max_runs, max_runs);
  caller.measure(subject, pause, budget);
  settings.on_step = nullptr;

  Profile profile{.last_run = timer.spans()};
  for (const jink_step_info& step : steps_of(model, timer.largest_plan())) {
    const std::size_t index = profile.steps.size();
    profile.steps.push_back(
        {step.name, step.primitive, step.text, timer.median_us(index), timer.operations(index), step.weight_bytes});
  }
  return profile;
}

Table tabulate(const Profile& profile) {
  double total_us = 0;
  for (const StepProfile& step : profile.steps) total_us += step.us;
  Table table({{"step"}, {"µs"}, {"share"}, {"GFLOP/s"}, {"weights"}, left("primitive"), left("detail"), left("node")});
  std::size_t index = 0;
  for (const StepProfile& step : profile.steps) {
    table.add({std::to_string(index++), format_number(step.us),
               total_us > 0 ? fmt::format("{:.1f}%", 100 * step.us / total_us) : "",
               step.operations > 0 ? format_number(step.gflops()) : "",
               step.weight_bytes > 0 ? format_bytes(step.weight_bytes) : "", step.primitive, step.text, step.name});
  }
  table.add({"all", format_number(total_us)});
  return table;
}

}  // namespace jink::tools
