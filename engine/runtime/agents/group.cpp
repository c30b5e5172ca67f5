#include "engine/runtime/agents/group.hpp"

#include <algorithm>
#include <cstring>

#include "engine/platform/memory.hpp"
#include "engine/runtime/agents/crowd.hpp"

namespace jink::agents {
namespace {

// A group is small enough for its copies to stay in the cache, and large enough to give several threads whole batches.
constexpr std::size_t group_bytes = 128 * 1024;
constexpr std::size_t least_group_rows = 16;
constexpr std::size_t most_group_rows = 256;

constexpr std::size_t most_prefetched_bytes = 1024;

}  // namespace

void Group::lay_out(const jink_model& model, std::uint32_t capacity, std::size_t row_bytes, Carver& carver) {
  const std::size_t fitting = group_bytes / (row_bytes + 1) / least_group_rows * least_group_rows;
  const std::size_t rows = std::min<std::size_t>(std::clamp(fitting, least_group_rows, most_group_rows), capacity);
  slots_ = carver.take<Slot>(rows);
  keys_ = carver.take<std::uint64_t>(rows);
  ticks_ = carver.take<std::uint64_t>(rows);
  inputs_ = carver.take<jink_input>(model.info.input_count);
  outputs_ = carver.take<jink_output>(model.info.output_count);
  carver.take_bytes(0, JINK_ALIGNMENT);
  copies_ = carver.take<std::byte>(rows * row_bytes).data();
}

std::uint32_t Group::most_rows(const jink_crowd& crowd) const {
  return static_cast<std::uint32_t>(std::min(crowd.queue.size(), slots_.size()));
}

void Group::take(jink_crowd& crowd, std::uint32_t rows) {
  const Slot first = crowd.queue.front();
  since_ = crowd.queue.since(first);
  rows_ = members_ = rows;
  neighbours_ = true;
  for (std::uint32_t row = 0; row < rows; ++row) {
    const Slot slot = slots_[row] = crowd.queue.front();
    crowd.queue.remove(slot);
    neighbours_ &= slot == first + row;
  }
}

void Group::copy_in(const jink_crowd& crowd) {
  // Scattered rows defeat the CPU's own prefetcher. The end of each is wanted too, for the results.
  const std::size_t fetched_bytes = std::min(crowd.layout.row_bytes, most_prefetched_bytes);
  for (const Slot slot : slots_.first(rows_)) {
    for (std::size_t at = 0; at < fetched_bytes; at += JINK_ALIGNMENT) platform::prefetch(crowd.row(slot) + at);
    platform::prefetch(crowd.row(slot + 1) - 1);
  }
  for (std::uint32_t row = 0; row < rows_; ++row) {
    const Slot slot = slots_[row];
    std::memcpy(copies_ + row * crowd.layout.row_bytes, crowd.row(slot), crowd.layout.state_end);
    keys_[row] = crowd.roster.ids()[slot];
    ticks_[row] = crowd.ticks[slot];
  }
}

jink_run Group::make_run(jink_crowd& crowd, bool may_pause, jink_executor* executor) {
  copied_ = may_pause || !neighbours_;
  if (copied_) copy_in(crowd);

  const Layout& layout = crowd.layout;
  std::byte* first = copied_ ? copies_ : crowd.row(slots_[0]);
  const std::size_t size = rows_ * layout.row_bytes;
  std::ranges::transform(layout.inputs, inputs_.begin(), [&](const Field& field) {
    return field.role == Role::noise ? jink_input{}
                                     : jink_input{first + field.offset, size - field.offset, layout.row_bytes};
  });
  std::ranges::transform(layout.outputs, outputs_.begin(), [&](const Field& field) {
    return jink_output{first + field.offset, size - field.offset, layout.row_bytes};
  });
  return {.rows = rows_,
          .inputs = inputs_.data(),
          .input_count = inputs_.size(),
          .outputs = outputs_.data(),
          .output_count = outputs_.size(),
          .seed = crowd.options.seed,
          .keys = copied_ ? keys_.data() : &crowd.roster.ids()[slots_[0]],
          .ticks = copied_ ? ticks_.data() : &crowd.ticks[slots_[0]],
          .noise_off = crowd.options.noise_off,
          .executor = executor};
}

void Group::deliver(jink_crowd& crowd) {
  const std::size_t row_bytes = crowd.layout.row_bytes;
  const std::size_t begin = crowd.layout.state_begin;
  for (std::uint32_t row = 0; row < rows_; ++row) {
    const Slot slot = slots_[row];
    if (slot == no_slot) continue;
    if (copied_) std::memcpy(crowd.row(slot) + begin, copies_ + row * row_bytes + begin, row_bytes - begin);
    ++crowd.ticks[slot];
    crowd.has_actions[slot] = true;
  }
  rows_ = members_ = 0;
}

jink_status Group::run_whole(jink_crowd& crowd, jink_executor* executor, jink_error* error) {
  const jink_run run = make_run(crowd, false, executor);
  const jink_status status = jink_runner_run(&crowd.runner(), &run, error);
  status == JINK_OK ? deliver(crowd) : recall_all(crowd);
  return status;
}

// Here and in `begin`, the runner is idle and the buffers are the crowd's own, so the run cannot be refused.
void Group::run_here(jink_crowd& crowd, jink_executor* executor) {
  const jink_run run = make_run(crowd, false, executor);
  jink_runner_begin(&crowd.runner(), &run, nullptr);
  resume(crowd, UINT64_MAX, executor);
}

void Group::begin(jink_crowd& crowd) {
  const jink_run run = make_run(crowd, true, nullptr);
  jink_runner_begin(&crowd.runner(), &run, nullptr);
}

void Group::resume(jink_crowd& crowd, std::uint64_t work, jink_executor* executor) {
  crowd.runner().request.executor = executor;
  if (jink_runner_resume(&crowd.runner(), work, nullptr) == JINK_OK) deliver(crowd);
}

std::uint32_t Group::position_of(Slot slot) const {
  const auto taken = slots_.first(rows_);
  return static_cast<std::uint32_t>(std::ranges::find(taken, slot) - taken.begin());
}

void Group::recall(jink_crowd& crowd, Slot slot) {
  const std::uint32_t row = position_of(slot);
  if (row == rows_) return;
  slots_[row] = no_slot;
  if (!crowd.queue.holds(slot)) crowd.queue.put_back(slot, since_);
  if (--members_ == 0) {
    jink_runner_cancel(&crowd.runner());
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
