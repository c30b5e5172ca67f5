#include "engine/runtime/agents/budget.hpp"

#include <algorithm>
#include <bit>

#include "engine/platform/clock.hpp"

namespace jink::agents {
namespace {

// The most that a turn is expected to take, as shares of the whole budget and of what is left of it.
constexpr double group_share_of_total = 1.0 / 4;
constexpr double group_share_of_left = 1.0 / 3;
constexpr double slice_share_of_total = 1.0 / 8;
constexpr double slice_share_of_left = 1.0 / 4;

// A slice ends with its step, since the next has another pace, except for this much work, which is brief in any step.
constexpr std::uint64_t spill_work = 8192;

// A frame ends with this share unused, or where a request that is no larger than the second share does not fit.
constexpr double negligible_share = 1.0 / 50;
constexpr double unsliced_share = 1.0 / 20;

double group_time(jink_crowd& crowd, std::uint32_t rows) {
  return crowd.driver.group_pace.time_for(crowd.runner().planner.cycles(rows));
}

std::uint64_t to_count(double value) { return static_cast<std::uint64_t>(std::clamp(value, 1.0, 1e18)); }

}  // namespace

std::uint64_t read_clock(const jink_scheduler_options& options) {
  return options.clock ? options.clock(options.clock_context) : static_cast<std::uint64_t>(platform::now());
}

std::optional<Turn> WorkBudget::grant(jink_crowd& crowd) {
  if (left_ == 0) return {};
  const std::uint64_t row_work = crowd.model().info.work;
  Turn turn;
  if (crowd.group.paused()) {
    turn = {.sliced = true, .work = std::min(left_, crowd.seat.work_left)};
  } else if (left_ < row_work) {
    turn = {.new_rows = 1, .sliced = true, .work = left_};
  } else {
    turn.new_rows = static_cast<std::uint32_t>(std::min<std::uint64_t>(crowd.group.most_rows(crowd), left_ / row_work));
    turn.work = turn.new_rows * row_work;
  }
  turn.cost = turn.work;
  left_ -= turn.work;
  return turn;
}

TimeBudget::TimeBudget(const jink_scheduler_options& options, std::uint64_t nanoseconds)
    : options_(options), start_(read_clock(options)), total_(static_cast<double>(nanoseconds)), left_(total_) {}

void TimeBudget::settle() { left_ = total_ - static_cast<double>(read_clock(options_) - start_); }

std::optional<Turn> TimeBudget::whole_group(jink_crowd& crowd) const {
  const double allowed = std::min(total_ * group_share_of_total, left_ * group_share_of_left);
  for (std::uint32_t rows = crowd.group.most_rows(crowd); rows != 0; rows = std::bit_ceil(rows) / 2) {
    const double time = group_time(crowd, rows);
    if (time <= allowed) return Turn{.new_rows = rows, .work = rows * crowd.model().info.work, .cost = to_count(time)};
  }
  return {};
}

std::optional<Turn> TimeBudget::first_slice(jink_crowd& crowd) const {
  if (served_ && group_time(crowd, 1) <= total_ * unsliced_share) return {};
  const std::uint32_t rows = std::min(crowd.group.most_rows(crowd), crowd.runner().planner.bulk().rows);
  return Turn{.new_rows = rows, .sliced = true, .work = 1};
}

std::optional<Turn> TimeBudget::next_slice(const jink_crowd& crowd) const {
  const runtime::Position position = runtime::position_of(crowd.runner());
  const Pace& pace = crowd.driver.step_paces[position.step];
  const double unit_time = pace.time_for(static_cast<double>(position.unit_work));
  if (served_ && unit_time > left_) return {};

  const double allowed = std::min(total_ * slice_share_of_total, left_ * slice_share_of_left);
  const std::uint64_t units = std::min<std::uint64_t>(to_count(allowed / (unit_time + 1)), position.units_left);
  const std::uint64_t spill = units == position.units_left ? std::min(spill_work, to_count(pace.units_in(allowed))) : 0;
  const std::uint64_t needed = units * position.unit_work + spill;
  return Turn{.sliced = true,
              .work = std::min(needed - std::min(crowd.runner().credit, needed - 1), crowd.seat.work_left),
              .cost = to_count(static_cast<double>(units) * unit_time)};
}

std::optional<Turn> TimeBudget::grant(jink_crowd& crowd) {
  if (total_ == 0 || (served_ && left_ <= total_ * negligible_share)) return {};
  std::optional<Turn> turn = crowd.group.paused() ? next_slice(crowd) : whole_group(crowd);
  if (!turn && !crowd.group.paused()) turn = first_slice(crowd);
  if (turn && turn->cost != 0) {
    left_ -= static_cast<double>(turn->cost);
    served_ = true;
  }
  return turn;
}

}  // namespace jink::agents
