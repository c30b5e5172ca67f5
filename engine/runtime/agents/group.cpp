#include "engine/runtime/agents/group.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

#include "engine/platform/memory.hpp"
#include "engine/runtime/agents/crowd.hpp"
#include "engine/runtime/run/executor.hpp"

namespace jink::agents {
namespace {

// A group is small enough for its copies to stay in the cache, and large enough to give several threads whole batches.
constexpr std::size_t group_bytes = 128 * 1024;
constexpr std::size_t least_group_rows = most_paused_rows;
constexpr std::size_t most_group_rows = 256;

constexpr std::size_t most_prefetched_bytes = 1024;

// How far into the queue to look for requests of the same shapes.
constexpr std::size_t most_compared_requests = 1024;

// The runner's message starts with "row 3: ", which means nothing to the game.
const char* without_row_number(const char* message) {
  const char* colon = std::strstr(message, ": ");
  return colon ? colon + 2 : message;
}

}  // namespace

void Group::lay_out(const jink_model& model, std::uint32_t capacity, const RowLayout& layout, Carver& carver) {
  const std::size_t row_bytes = layout.kept_begin + layout.undo_row_bytes + layout.action_row_bytes;
  const std::size_t fitting = group_bytes / row_bytes / least_group_rows * least_group_rows;
  const std::size_t rows = std::min<std::size_t>(std::clamp(fitting, least_group_rows, most_group_rows), capacity);
  slots_ = carver.take<Slot>(rows);
  keys_ = carver.take<std::uint64_t>(rows);
  ticks_ = carver.take<std::uint64_t>(rows);
  inputs_ = carver.take<jink_input>(model.info.input_count);
  outputs_ = carver.take<jink_output>(model.info.output_count);
  kept_places_ = carver.take<std::byte*>(rows * model.kept_ports.size());
  shapes_ = carver.take<const std::int64_t*>(model.info.input_count);
  lengths_ = carver.take<std::int64_t>(model.info.length_count);
  row_lengths_ = carver.take<std::int64_t>(rows * model.info.length_count);
  row_statuses_ = carver.take<jink_status>(rows);
  input_copies_ = take_rows(carver, rows, layout.kept_begin);
  action_copies_ = take_rows(carver, rows, layout.action_row_bytes);
  undo_rows_ = take_rows(carver, rows, layout.undo_row_bytes);
}

// ---- Choosing ----

jink_status Group::set_lengths(jink_crowd& crowd, Slot slot, jink_error* error) {
  std::ranges::transform(crowd.layout.inputs, shapes_.begin(), [&](const Field& field) {
    return field.varies && field.role == Role::observation ? field.shape_in(crowd.input_row(slot)).data() : nullptr;
  });
  const jink_model& model = crowd.model();
  if (const jink_status status = jink_model_infer_lengths(&model, shapes_.data(), lengths_.data(), error))
    return status;
  return crowd.runner->lengths.set(model, lengths_.data(), crowd.runner->planner, error);
}

std::uint32_t Group::choose(jink_crowd& crowd) {
  RequestQueue& queue = crowd.queue;
  while (crowd.model().has_lengths && queue.size() != 0) {
    const Slot slot = queue.front();
    jink_error refusal;
    if (set_lengths(crowd, slot, &refusal) == JINK_OK) break;
    queue.remove(slot);
    note_failure(crowd, slot, refusal.status, refusal.message);
  }
  const std::size_t shape_bytes = crowd.layout.observations.shape_bytes;
  if (shape_bytes == 0) return static_cast<std::uint32_t>(std::min(queue.size(), slots_.size()));

  const Slot first = queue.front();
  std::uint32_t rows = 0;
  std::size_t compared = 0;
  for (Slot slot = first; slot != no_slot && rows < slots_.size(); slot = queue.next(slot)) {
    if (queue.asked_in(slot) != queue.asked_in(first) || ++compared > most_compared_requests) break;
    if (std::memcmp(crowd.input_row(slot), crowd.input_row(first), shape_bytes) == 0) slots_[rows++] = slot;
  }
  return rows;
}

void Group::take(jink_crowd& crowd, std::uint32_t rows) {
  const Slot first = crowd.queue.front();
  const bool are_listed = crowd.layout.observations.shape_bytes != 0;  // Otherwise they are the front of the queue.
  asked_in_ = crowd.queue.asked_in(first);
  rows_ = members_ = rows;
  progress_ = {.work_left = rows * runtime::row_work(*crowd.runner)};
  work_behind_ = 0;
  neighbours_ = true;
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (!are_listed) slots_[row] = crowd.queue.front();
    crowd.queue.remove(slots_[row]);
    neighbours_ &= slots_[row] == first + row;
  }
}

// ---- Starting ----

void Group::copy_in(const jink_crowd& crowd) {
  // Scattered rows defeat the CPU's own prefetcher. The action rows are wanted too, for the results.
  const RowLayout& layout = crowd.layout;
  const std::size_t fetched_bytes = std::min(layout.kept_begin, most_prefetched_bytes);
  for (const Slot slot : slots()) {
    for (std::size_t at = 0; at < fetched_bytes; at += JINK_ALIGNMENT) platform::prefetch(crowd.input_row(slot) + at);
    platform::prefetch(crowd.action_row(slot));
  }
  // Observations that vary are copied one by one, at their actual size.
  const std::size_t whole_from = layout.observations.shape_bytes != 0 ? layout.state_begin : 0;
  for (std::uint32_t row = 0; row < rows_; ++row) {
    const Slot slot = slots_[row];
    const std::byte* from = crowd.input_row(slot);
    std::byte* to = input_copies_ + row * layout.kept_begin;
    if (whole_from != 0) {
      for (const Field* field : layout.observations.fields) field->copy(*field, from, to);
    }
    std::memcpy(to + whole_from, from + whole_from, layout.kept_begin - whole_from);
    keys_[row] = crowd.index.ids()[slot];
    ticks_[row] = crowd.ticks[slot];
  }
}

void Group::back_up_kept_state(const jink_crowd& crowd, std::uint32_t row) {
  std::byte* backup = undo_rows_ + row * crowd.layout.undo_row_bytes;
  for (const Field* field : crowd.layout.states.fields) {
    std::memcpy(backup + field->undo_offset, crowd.input_row(slots_[row]) + field->offset, field->undo_bytes);
  }
}

void Group::undo_kept_state(const jink_crowd& crowd, std::uint32_t row) const {
  const std::byte* backup = undo_rows_ + row * crowd.layout.undo_row_bytes;
  for (const Field* field : crowd.layout.states.fields) {
    std::memcpy(crowd.input_row(slots_[row]) + field->offset, backup + field->undo_offset, field->undo_bytes);
  }
}

void Group::copy_settled_state(const jink_crowd& crowd, Slot slot, const Field& field, std::byte* to) const {
  std::memcpy(to, crowd.input_row(slot) + field.offset, field.bytes);
  const std::uint32_t row = row_of(slot);
  if (row != rows_)
    std::memcpy(to, undo_rows_ + row * crowd.layout.undo_row_bytes + field.undo_offset, field.undo_bytes);
}

jink_run Group::make_run(jink_crowd& crowd, bool may_pause, Noise noise, jink_executor* executor) {
  const RowLayout& layout = crowd.layout;
  const jink_model& model = crowd.model();
  const bool may_be_undone = may_pause || model.info.rows_can_fail;
  noise_ = noise;
  copied_ = may_be_undone || !neighbours_;
  if (copied_) copy_in(crowd);
  for (std::uint32_t row = 0; row < rows_ && !model.kept_ports.empty(); ++row) {
    if (may_be_undone) back_up_kept_state(crowd, row);
    std::byte** place = &kept_places_[row * model.kept_ports.size()];
    for (const std::uint32_t port : model.kept_ports) {
      *place++ = crowd.input_row(slots_[row]) + layout.outputs[port - model.input_count].offset;
    }
  }

  // For kept state this holds only among neighbours. Otherwise the runner takes `kept_places_`.
  const auto buffer_of = [&](const Field& field) -> jink_output {
    if (field.role == Role::noise) return {};
    const auto rows_from = [&](std::byte* first, std::size_t stride) {
      return jink_output{.data = first + field.offset, .size = rows_ * stride - field.offset, .row_stride = stride};
    };
    if (field.role == Role::action)
      return rows_from(copied_ ? action_copies_ : crowd.action_row(slots_[0]), layout.action_row_bytes);
    if (copied_ && !field.tensor->kept) return rows_from(input_copies_, layout.kept_begin);
    return rows_from(crowd.input_row(slots_[0]), layout.input_row_bytes);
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
          .length_count = static_cast<std::uint32_t>(lengths_.size()),
          .executor = executor,
          .lengths = lengths_.empty() ? nullptr : lengths_.data(),
          .row_lengths = lengths_.empty() ? nullptr : row_lengths_.data(),
          .row_statuses = model.tracks_rows ? row_statuses_.data() : nullptr};
}

// The runner is idle, it has accepted the lengths, and the buffers are the crowd's own. So it cannot refuse the run.
void Group::begin_run(jink_crowd& crowd, const jink_run& run) const {
  std::ignore =
      runtime::begin_slices(*crowd.runner, run, nullptr, kept_places_.empty() ? nullptr : kept_places_.data());
}

// ---- Running ----

// An executor may run the whole on a core that is warm, but it takes only what the public API can describe.
void Group::run_whole(jink_crowd& crowd, jink_executor* executor) {
  if (!kept_places_.empty() && !neighbours_) return run_on_this_thread(crowd, executor);
  const jink_run run = make_run(crowd, false, crowd.noise, executor);
  jink_runner_run(crowd.runner.get(), &run, nullptr);
  answer(crowd);
}

void Group::run_on_this_thread(jink_crowd& crowd, jink_executor* executor) {
  begin_run(crowd, make_run(crowd, false, crowd.noise, executor));
  resume(crowd, UINT64_MAX, executor);
}

std::uint64_t Group::run_and_count(jink_crowd& crowd, jink_executor* executor) {
  begin_run(crowd, make_run(crowd, false, crowd.noise, executor));
  const std::uint64_t unused = resume(crowd, progress_.work_left, executor);
  if (active()) resume(crowd, UINT64_MAX, executor);
  return unused;
}

void Group::begin(jink_crowd& crowd, Noise noise) { begin_run(crowd, make_run(crowd, true, noise, nullptr)); }

std::uint64_t Group::resume(jink_crowd& crowd, std::uint64_t work, jink_executor* executor) {
  jink_runner* runner = crowd.runner.get();
  const bool data_decide = crowd.model().info.data_decide_work;
  std::uint64_t given = UINT64_MAX;
  if (data_decide) {
    // Only running tells when the end has been paid for, so a restored run catches up at once.
    given = work + std::min(std::exchange(work_behind_, 0), UINT64_MAX - work);
  } else if (work < progress_.work_left) {
    const std::uint64_t runner_left = jink_runner_work_left(runner);
    const double share = static_cast<double>(work) / static_cast<double>(progress_.work_left);
    const auto scaled = static_cast<std::uint64_t>(share * static_cast<double>(runner_left));
    given = runner_left == progress_.work_left ? work : std::min(scaled, runner_left - 1);
  }

  runner->request.executor = executor;
  if (jink_runner_resume(runner, given, nullptr) == JINK_PAUSED) {
    progress_.work_paid += work;
    progress_.work_left -= std::min(work, progress_.work_left - 1);
    return 0;
  }
  answer(crowd);
  return data_decide ? std::min(runner->credit, work) : 0;
}

void Group::catch_up_to(Progress saved) {
  const std::uint64_t most_work = progress_.work_left / rows_ * most_paused_rows;
  progress_ = {.work_paid = std::min(saved.work_paid, most_work),
               .work_left = std::clamp<std::uint64_t>(saved.work_left, 1, most_work)};
  work_behind_ = progress_.work_paid;
}

void Group::stop_catching_up(const jink_crowd& crowd) {
  progress_.work_paid -= std::exchange(work_behind_, 0);
  progress_.work_left = jink_runner_work_left(crowd.runner.get());
}

// ---- Ending ----

void Group::answer_row(jink_crowd& crowd, std::uint32_t row) const {
  const RowLayout& layout = crowd.layout;
  const Slot slot = slots_[row];
  std::byte* actions = crowd.action_row(slot);
  std::byte* results = copied_ ? action_copies_ + row * layout.action_row_bytes : actions;
  if (layout.actions.shape_bytes != 0) {
    for (const Field* field : layout.actions.fields) {
      const auto output = static_cast<std::size_t>(field - layout.outputs.data());
      const std::int64_t* lengths = row_lengths_.data() + row * lengths_.size();
      if (field->varies) jink_model_output_size(&crowd.model(), output, lengths, field->shape_in(results).data());
      if (copied_) field->copy(*field, results, actions);
    }
  } else if (copied_) {
    std::memcpy(actions, results, layout.flags_begin);
  }
  if (copied_) {
    std::memcpy(crowd.input_row(slot) + layout.state_begin, copied_inputs(row, layout) + layout.state_begin,
                layout.kept_begin - layout.state_begin);
  }
  std::fill(actions + layout.flags_begin, actions + layout.status_byte, std::byte{1});
  actions[layout.status_byte] = std::byte{JINK_OK};
  ++crowd.ticks[slot];
}

void Group::answer(jink_crowd& crowd) {
  const runtime::Outcome& outcome = crowd.runner->outcome;
  for (std::uint32_t row = 0; row < rows_; ++row) {
    if (slots_[row] == no_slot) continue;
    const jink_status status = row_statuses_[row];
    if (status == JINK_OK) {
      answer_row(crowd, row);
      continue;
    }
    if (crowd.model().info.rows_can_fail) undo_kept_state(crowd, row);
    const bool is_described = row == outcome.failed_row;
    note_failure(crowd, slots_[row], status,
                 is_described ? without_row_number(outcome.error.message) : jink_status_text(status));
  }
  rows_ = members_ = 0;
}

std::uint32_t Group::row_of(Slot slot) const {
  return static_cast<std::uint32_t>(std::find(slots_.data(), slots_.data() + rows_, slot) - slots_.data());
}

void Group::recall_row(jink_crowd& crowd, std::uint32_t row) {
  undo_kept_state(crowd, row);
  const Slot slot = std::exchange(slots_[row], no_slot);
  if (!crowd.queue.has_request(slot)) crowd.queue.push_front(slot, asked_in_);
  if (--members_ == 0) {
    jink_runner_cancel(crowd.runner.get());
    rows_ = 0;
  }
}

void Group::recall(jink_crowd& crowd, Slot slot) {
  const std::uint32_t row = row_of(slot);
  if (row == rows_) return;
  kept_places_.empty() ? recall_row(crowd, row) : recall_all(crowd);
}

// Last row first, so that the queue has them in their old order.
void Group::recall_all(jink_crowd& crowd) {
  for (std::uint32_t row = rows_; row-- != 0;) {
    if (slots_[row] != no_slot) recall_row(crowd, row);
  }
}

}  // namespace jink::agents
