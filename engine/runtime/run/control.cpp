// The steps that need no kernel, and which rows make each pass of a region.
#include <algorithm>
#include <cstring>
#include <tuple>

#include "engine/platform/status.hpp"
#include "engine/runtime/run/batch.hpp"
#include "engine/runtime/run/elements.hpp"

namespace jink::runtime {
namespace {

using format::Action;
using kernels::Type;

template <class Integer>
Integer read_as(const std::byte* element) {
  Integer value = 0;
  std::memcpy(&value, element, sizeof value);
  return value;
}

std::int64_t read_integer(Type type, const std::byte* element) {
  switch (type) {
    case Type::i8: return read_as<std::int8_t>(element);
    case Type::i16: return read_as<std::int16_t>(element);
    case Type::u16: return read_as<std::uint16_t>(element);
    case Type::i32: return read_as<std::int32_t>(element);
    case Type::u32: return read_as<std::uint32_t>(element);
    case Type::i64: return read_as<std::int64_t>(element);
    case Type::u64:
      return static_cast<std::int64_t>(std::min<std::uint64_t>(read_as<std::uint64_t>(element), INT64_MAX));
    default: return read_as<std::uint8_t>(element);
  }
}

bool read_bool(const std::byte* element) { return *element != std::byte{0}; }

jink_error error_of(jink_status status, std::initializer_list<Phrase> phrases) {
  jink_error error;
  std::ignore = fail(&error, status, phrases);
  return error;
}

}  // namespace

// A region's own step does nothing: the walk enters the region after it.
void Batch::run_control() {
  if (step().step->control().is_region()) return;
  for (std::uint32_t row = 0; row < rows_; ++row) {
    if (is_active(row)) run_control_for(row);
  }
}

void Batch::run_control_for(std::uint32_t row) {
  const format::Control& control = step().step->control();
  if (control.action == Action::check_index) return check_index(row);
  if (!aim_at_row(step(), row)) return;

  if (control.action == Action::set_length) {
    const auto type = static_cast<Type>(source_of(step()).operands()->Get(0)->type());
    if (set_length(row, control, read_integer(type, call_.data[0]))) check_conditions(row, control);
  } else if (const std::int64_t value = sizes_of(row)(control.value); value != format::overflowed) {
    std::memcpy(call_.data[0], &value, sizeof value);
  } else {
    fail_step(row, step(), "its size overflows");
  }
}

void Batch::check_index(std::uint32_t row) {
  const format::Control& control = step().step->control();
  const format::Sizes sizes = sizes_of(row);
  const format::StepView view(source_of(step()), sizes);
  if (view.is_empty() || !aim_at_row(step(), row)) return;

  const kernels::Layout& indices = view.spec().operands[0];
  const bool is_on = view.spec().operands.size() == 1 || read_bool(call_.data[1]);
  if (!is_on || !charge(row, plan::element_count(indices))) return;

  const std::int64_t low = sizes(control.value), high = sizes(control.limit);
  const std::byte* wrong = nullptr;
  for_each_element(call_.data[0], indices, [&](const std::byte* element) {
    const std::int64_t index = read_integer(indices.type, element);
    if ((index < low || index >= high) && !wrong) wrong = element;
  });
  if (!wrong) return;
  fail_row(row, error_of(JINK_ERROR_INDEX, {"the index ", read_integer(indices.type, wrong), " from ", control.text,
                                            " is outside the range ", low, " to ", high - 1}));
}

// False if the row has failed.
bool Batch::set_length(std::uint32_t row, const format::Control& control, std::int64_t value) {
  const auto index = static_cast<std::size_t>(control.length);
  const std::span<const jink_length_info> lengths = request_->model->lengths;
  jink_error bounds;
  if (check_bounds(lengths[index], value, &bounds) != JINK_OK) {
    const bool is_full = control.is_capacity && value > lengths[index].max;
    fail_row(row, error_of(is_full ? JINK_ERROR_FULL : JINK_ERROR_LENGTH,
                           {control.text, *control.text ? ": " : "", bounds.message}));
    return false;
  }
  lengths_of(row)[index] = value;
  if (request_->row_lengths) request_->row_lengths[(first_row_ + row) * lengths.size() + index] = value;
  return true;
}

void Batch::check_conditions(std::uint32_t row, const format::Control& control) {
  jink_error cause;
  if (control.conditions && format::check_conditions(control.conditions, sizes_of(row), &cause) != JINK_OK)
    fail_row(row, cause);
}

// For a row that is active. It may fail here.
bool Batch::makes_pass(std::uint32_t row, const plan::BoundStep& head) {
  const format::Control& control = head.step->control();
  bool is_due = true;
  if (control.action == Action::repeat) {
    if (control.length >= 0 && !set_length(row, control, walk_.iteration())) return false;
    const std::int64_t count = sizes_of(row)(control.value, control.max_count);
    if (count > control.max_count) {
      fail_step(row, head, "its count is past its maximum");
      return false;
    }
    is_due = walk_.iteration() < count;
  }
  if (head.step->operand_count == 0 || (!is_due && !control.count_is_bound)) return is_due;

  if (!aim_at_row(head, row) || !read_bool(call_.data[0])) return false;
  if (!is_due) {
    fail_row(row, error_of(JINK_ERROR_LENGTH, {"the loop '", format::name_of(source_of(head)), "' goes on after the ",
                                               walk_.iteration(), " passes that the model is cooked for"}));
  }
  return is_due;
}

bool Batch::admit_each(const plan::BoundStep& head) {
  for (std::uint32_t row = 0; row < rows_; ++row) {
    if (!is_active(row) || makes_pass(row, head)) continue;
    if (is_active(row)) check_conditions(row, head.step->control());
    if (!is_active(row)) continue;
    tracked_[row].waits_at = walk_.depth();
    --active_;
  }
  return active_ != 0;
}

// Those that sat out the innermost region.
void Batch::recall_rows() {
  for (Row& row : std::span(tracked_, rows_)) {
    if (row.waits_at != walk_.depth()) continue;
    row.waits_at = Row::active;
    ++active_;
  }
}

}  // namespace jink::runtime
