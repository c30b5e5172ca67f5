#include "engine/runtime/agents/budget.hpp"

#include <algorithm>
#include <bit>

#include "engine/platform/clock.hpp"
#include "engine/runtime/agents/crowd.hpp"

namespace jink::agents {
namespace {

// The most that a turn is expected to take, as shares of the whole budget and of what is left of it.
constexpr double group_share_of_total = 1.0 / 4;
constexpr double group_share_of_left = 1.0 / 3;
constexpr double slice_share_of_total = 1.0 / 8;
constexpr double slice_share_of_left = 1.0 / 4;

// A wave ends once it is expected to take this share of what was left before it.
constexpr double wave_share_of_left = 1.0 / 2;

// A slice stops at the end of its step, since the next step has another speed. It may go on by this much work, which is
// brief in any step, so that a series of tiny steps does not need a turn each.
constexpr std::uint64_t spill_work = 8192;

// A frame ends when only this share of the budget is left.
constexpr double negligible_share = 1.0 / 50;

// A request that takes at most this share of the budget is never sliced. If it does not fit, it waits.
constexpr double unsliced_share = 1.0 / 20;

double group_time(jink_crowd& crowd, std::uint32_t rows) {
  return crowd.times.per_group_cycle.time_for(crowd.runner->planner.cycles(rows));
}

// Where the data decide the work, what is left is an estimate that may have run out. A row's worth then still fits.
std::uint64_t most_slice_work(const jink_crowd& crowd, std::uint64_t wanted) {
  const bool data_decide = crowd.model().info.data_decide_work;
  return std::min(wanted, std::max(crowd.group.work_left(), data_decide ? runtime::row_work(*crowd.runner) : 0));
}

std::uint64_t to_count(double value) { return static_cast<std::uint64_t>(std::clamp(value, 1.0, 1e18)); }

}  // namespace

std::uint64_t read_clock(const jink_scheduler_options& options) {
  return options.clock ? options.clock(options.clock_context) : static_cast<std::uint64_t>(platform::now());
}

std::optional<Turn> WorkBudget::grant(jink_crowd& crowd) {
  Turn turn;
  if (crowd.group.active()) {
    turn = {.sliced = true, .work = most_slice_work(crowd, left_)};
  } else {
    const std::uint32_t most_rows = crowd.group.choose(crowd);
    if (most_rows == 0) return {};
    const std::uint64_t row_work = runtime::row_work(*crowd.runner);
    const auto rows = static_cast<std::uint32_t>(std::min<std::uint64_t>(most_rows, left_ / row_work));
    turn = rows != 0 ? Turn{.new_rows = rows, .work = rows * row_work}
                     : Turn{.new_rows = 1, .sliced = true, .work = left_};
  }
  turn.cost = turn.work;
  left_ -= turn.work;
  return turn;
}

TimeBudget::TimeBudget(const jink_scheduler_options& options, std::uint64_t nanoseconds)
    : options_(options),
      start_(read_clock(options)),
      total_(static_cast<double>(nanoseconds)),
      measured_left_(total_),
      left_(total_) {}

bool TimeBudget::is_used_up() const { return total_ == 0 || (made_progress_ && left_ <= total_ * negligible_share); }

void TimeBudget::measure() { left_ = measured_left_ = total_ - static_cast<double>(read_clock(options_) - start_); }

std::optional<Turn> TimeBudget::whole_group(jink_crowd& crowd, std::uint32_t most_rows) const {
  const double allowed = std::min(total_ * group_share_of_total, left_ * group_share_of_left);
  for (std::uint32_t rows = most_rows; rows != 0; rows = std::bit_ceil(rows) / 2) {
    const double time = group_time(crowd, rows);
    if (time <= allowed)
      return Turn{.new_rows = rows, .work = rows * runtime::row_work(*crowd.runner), .cost = to_count(time)};
  }
  return {};
}

std::optional<Turn> TimeBudget::first_slice(jink_crowd& crowd, std::uint32_t most_rows) const {
  if (made_progress_ && group_time(crowd, 1) <= total_ * unsliced_share) return {};
  const std::uint32_t rows = std::min({most_rows, crowd.runner->planner.bulk().rows, most_paused_rows});
  return Turn{.new_rows = rows, .sliced = true, .work = 1};
}

std::optional<Turn> TimeBudget::next_slice(jink_crowd& crowd) const {
  crowd.group.stop_catching_up(crowd);  // That would break the budget, and time does not replay exactly anyway.
  const runtime::Position position = runtime::position_of(*crowd.runner);
  const TimePerUnit& per_work = crowd.times.per_step_work[position.step];
  const double unit_time = per_work.time_for(static_cast<double>(position.unit_work));
  if (made_progress_ && unit_time > left_) return {};

  const double allowed = std::min(total_ * slice_share_of_total, left_ * slice_share_of_left);
  const std::uint64_t units = std::min<std::uint64_t>(to_count(allowed / (unit_time + 1)), position.units_left);
  const std::uint64_t spill =
      units == position.units_left ? std::min(spill_work, to_count(per_work.units_in(allowed))) : 0;
  const std::uint64_t needed = units * position.unit_work + spill;
  return Turn{.sliced = true,
              .work = most_slice_work(crowd, needed - std::min(crowd.runner->credit, needed - 1)),
              .cost = to_count(static_cast<double>(units) * unit_time)};
}

std::optional<Turn> TimeBudget::grant(jink_crowd& crowd) {
  if (made_progress_ && measured_left_ - left_ > measured_left_ * wave_share_of_left) return {};
  std::optional<Turn> turn;
  if (crowd.group.active()) {
    turn = next_slice(crowd);
  } else if (const std::uint32_t most_rows = crowd.group.choose(crowd)) {
    turn = whole_group(crowd, most_rows);
    if (!turn) turn = first_slice(crowd, most_rows);
  }
  if (turn && turn->cost != 0) {
    left_ -= static_cast<double>(turn->cost);
    made_progress_ = true;
  }
  return turn;
}

}  // namespace jink::agents
