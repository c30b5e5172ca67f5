#include "engine/runtime/agents/group.hpp"

#include <algorithm>
#include <cstring>

#include "engine/platform/memory.hpp"
#include "engine/runtime/agents/crowd.hpp"

namespace jink::agents {
namespace {

// A group is small enough for its copies to stay in the cache, and large enough to give several threads whole batches.
constexpr std::size_t group_bytes = 128 * 1024;
constexpr std::size_t least_group_rows = most_paused_rows;
constexpr std::size_t most_group_rows = 256;

constexpr std::size_t most_prefetched_bytes = 1024;

}  // namespace

void Group::lay_out(const jink_model& model, std::uint32_t capacity, const RowLayout& layout, Carver& carver) {
  const std::size_t row_bytes = layout.input_row_bytes + layout.action_row_bytes;
  const std::size_t fitting = group_bytes / row_bytes / least_group_rows * least_group_rows;
  const std::size_t rows = std::min<std::size_t>(std::clamp(fitting, least_group_rows, most_group_rows), capacity);
  slots_ = carver.take<Slot>(rows);
  keys_ = carver.take<std::uint64_t>(rows);
  ticks_ = carver.take<std::uint64_t>(rows);
  inputs_ = carver.take<jink_input>(model.info.input_count);
  outputs_ = carver.take<jink_output>(model.info.output_count);
  input_copies_ = take_rows(carver, rows, layout.input_row_bytes);
  action_copies_ = take_rows(carver, rows, layout.action_row_bytes);
}

std::uint32_t Group::most_rows(const jink_crowd& crowd) const {
  return static_cast<std::uint32_t>(std::min(crowd.queue.size(), slots_.size()));
}

void Group::take(jink_crowd& crowd, std::uint32_t rows) {
  const Slot first = crowd.queue.front();
  asked_in_ = crowd.queue.asked_in(first);
  rows_ = members_ = rows;
  work_left_ = rows * crowd.model().info.work;
  neighbours_ = true;
  for (std::uint32_t row = 0; row < rows; ++row) {
    const Slot slot = slots_[row] = crowd.queue.front();
    crowd.queue.remove(slot);
    neighbours_ &= slot == first + row;
  }
}

void Group::copy_in(const jink_crowd& crowd) {
  // Scattered rows defeat the CPU's own prefetcher. The action rows are wanted too, for the results.
  const std::size_t row_bytes = crowd.layout.input_row_bytes;
  const std::size_t fetched_bytes = std::min(row_bytes, most_prefetched_bytes);
  for (const Slot slot : slots()) {
    for (std::size_t at = 0; at < fetched_bytes; at += JINK_ALIGNMENT) platform::prefetch(crowd.input_row(slot) + at);
    platform::prefetch(crowd.action_row(slot));
  }
  for (std::uint32_t row = 0; row < rows_; ++row) {
    const Slot slot = slots_[row];
    std::memcpy(input_copies_ + row * row_bytes, crowd.input_row(slot), row_bytes);
    keys_[row] = crowd.index.ids()[slot];
    ticks_[row] = crowd.ticks[slot];
  }
}

jink_run Group::make_run(jink_crowd& crowd, bool may_pause, Noise noise, jink_executor* executor) {
  noise_ = noise;
  copied_ = may_pause || !neighbours_;
  if (copied_) copy_in(crowd);

  const RowLayout& layout = crowd.layout;
  std::byte* first_inputs = copied_ ? input_copies_ : crowd.input_row(slots_[0]);
  std::byte* first_actions = copied_ ? action_copies_ : crowd.action_row(slots_[0]);
  const auto buffer_of = [&](const Field& field) -> jink_output {
    if (field.role == Role::noise) return {};
    const bool is_action = field.role == Role::action;
    const std::size_t stride = is_action ? layout.action_row_bytes : layout.input_row_bytes;
    return {.data = (is_action ? first_actions : first_inputs) + field.offset,
            .size = rows_ * stride - field.offset,
            .row_stride = stride};
  };
  std::ranges::transform(layout.outputs, outputs_.begin(), buffer_of);
  std::ranges::transform(layout.inputs, inputs_.begin(), [&](const Field& field) {
    const jink_output buffer = buffer_of(field);
    return jink_input{.data = buffer.data, .size = buffer.size, .row_stride = buffer.row_stride};
  });
  return {.rows = rows_,
          .inputs = inputs_.data(),
          .input_count = inputs_.size(),
          .outputs = outputs_.data(),
          .output_count = outputs_.size(),
          .seed = noise.seed,
          .keys = copied_ ? keys_.data() : &crowd.index.ids()[slots_[0]],
          .ticks = copied_ ? ticks_.data() : &crowd.ticks[slots_[0]],
          .noise_off = noise.off,
          .executor = executor};
}

void Group::answer(jink_crowd& crowd) {
  const RowLayout& layout = crowd.layout;
  const std::size_t state_bytes = layout.input_row_bytes - layout.state_begin;
  for (std::uint32_t row = 0; row < rows_; ++row) {
    const Slot slot = slots_[row];
    if (slot == no_slot) continue;
    std::byte* actions = crowd.action_row(slot);
    if (copied_) {
      std::memcpy(crowd.input_row(slot) + layout.state_begin, copied_inputs(row, layout) + layout.state_begin,
                  state_bytes);
      std::memcpy(actions, action_copies_ + row * layout.action_row_bytes, layout.flags_begin);
    }
    std::fill(actions + layout.flags_begin, actions + layout.answered_flag + 1, std::byte{1});
    ++crowd.ticks[slot];
  }
  rows_ = members_ = 0;
}

// The runner is idle and the buffers are the crowd's own, so none of these three runs can be refused.
void Group::run_whole(jink_crowd& crowd, jink_executor* executor) {
  const jink_run run = make_run(crowd, false, crowd.noise, executor);
  jink_runner_run(crowd.runner.get(), &run, nullptr);
  answer(crowd);
}

void Group::run_on_this_thread(jink_crowd& crowd, jink_executor* executor) {
  const jink_run run = make_run(crowd, false, crowd.noise, executor);
  jink_runner_begin(crowd.runner.get(), &run, nullptr);
  resume(crowd, UINT64_MAX, executor);
}

void Group::begin(jink_crowd& crowd, Noise noise) {
  const jink_run run = make_run(crowd, true, noise, nullptr);
  jink_runner_begin(crowd.runner.get(), &run, nullptr);
}

void Group::resume(jink_crowd& crowd, std::uint64_t work, jink_executor* executor) {
  jink_runner* runner = crowd.runner.get();
  runner->request.executor = executor;
  if (work >= work_left_) {
    jink_runner_resume(runner, UINT64_MAX, nullptr);
    return answer(crowd);
  }
  const std::uint64_t runner_left = jink_runner_work_left(runner);
  const double share = static_cast<double>(work) / static_cast<double>(work_left_);
  const auto scaled = static_cast<std::uint64_t>(share * static_cast<double>(runner_left));
  jink_runner_resume(runner, runner_left == work_left_ ? work : std::min(scaled, runner_left - 1), nullptr);
  work_left_ -= work;
}

std::uint32_t Group::row_of(Slot slot) const {
  return static_cast<std::uint32_t>(std::find(slots_.data(), slots_.data() + rows_, slot) - slots_.data());
}

void Group::recall(jink_crowd& crowd, Slot slot) {
  const std::uint32_t row = row_of(slot);
  if (row == rows_) return;
  slots_[row] = no_slot;
  if (!crowd.queue.has_request(slot)) crowd.queue.push_front(slot, asked_in_);
  if (--members_ == 0) {
    jink_runner_cancel(crowd.runner.get());
    rows_ = 0;
  }
}

// Last row first, so that the queue has them in their old order.
void Group::recall_all(jink_crowd& crowd) {
  for (std::uint32_t row = rows_; row-- != 0;) {
    if (slots_[row] != no_slot) recall(crowd, slots_[row]);
  }
}

}  // namespace jink::agents
