// jink/agents.h for C++. That header holds the contracts. A `Range` is an array, a vector or a span.
//
// Observing and reading check the type of the elements: reading an i64 output into floats fails, even at the right
// size. Structs, and bytes (`std::byte`, `char` and `unsigned char`), are checked only for their size.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "jink/agents.h"
#include "jink/model.hpp"

namespace jink {

class Crowd : public Handle<jink_crowd, jink_crowd_destroy> {
 public:
  using Handle::Handle;

  // The model must outlive the crowd, or be replaced by `reload`.
  static Crowd create(const Model& model, std::size_t capacity, const jink_crowd_options& options = {},
                      jink_error* error = nullptr) {
    jink_crowd* crowd = nullptr;
    jink_crowd_create(model.get(), capacity, &options, &crowd, error);
    return Crowd(crowd);
  }

  jink_crowd_info info() const {
    jink_crowd_info result{};
    jink_crowd_describe(get(), &result);
    return result;
  }
  Status set_noise(std::uint64_t seed, bool noise_off) { return jink_crowd_set_noise(get(), seed, noise_off); }
  [[nodiscard]] Status reload(const Model& model, jink_error* error = nullptr) {
    return jink_crowd_reload(get(), model.get(), error);
  }

  [[nodiscard]] Status add(std::uint64_t id, jink_error* error = nullptr) { return jink_crowd_add(get(), id, error); }
  [[nodiscard]] Status remove(std::uint64_t id, jink_error* error = nullptr) {
    return jink_crowd_remove(get(), id, error);
  }
  [[nodiscard]] Status reset(std::uint64_t id, jink_error* error = nullptr) {
    return jink_crowd_reset(get(), id, error);
  }
  Status reset_all() { return jink_crowd_reset_all(get()); }
  [[nodiscard]] Status truncate_cache(std::uint64_t id, std::size_t tokens, jink_error* error = nullptr) {
    return jink_crowd_truncate_cache(get(), id, tokens, error);
  }
  [[nodiscard]] Status copy_state(std::uint64_t from, std::uint64_t to, jink_error* error = nullptr) {
    return jink_crowd_copy_state(get(), from, to, error);
  }

  template <class Range>
  std::size_t list(Range&& ids) const {
    return jink_crowd_list(get(), std::data(ids), std::size(ids));
  }
  [[nodiscard]] Status describe_agent(std::uint64_t id, jink_agent_info& agent, jink_error* error = nullptr) const {
    return jink_crowd_describe_agent(get(), id, &agent, error);
  }

  template <class Range>
  [[nodiscard]] Status observe(std::uint64_t id, std::size_t input, const Range& data, jink_error* error = nullptr) {
    if (const Status status = check_input<ElementOf<const Range>>(input, error)) return status;
    return jink_crowd_observe(get(), id, input, std::data(data), bytes_in(data), error);
  }

  // `shape` is a range of std::int64_t.
  template <class Shape, class Range>
  [[nodiscard]] Status observe_shaped(std::uint64_t id, std::size_t input, const Shape& shape, const Range& data,
                                      jink_error* error = nullptr) {
    if (const Status status = check_input<ElementOf<const Range>>(input, error)) return status;
    return jink_crowd_observe_shaped(get(), id, input, std::data(shape), std::size(shape), std::data(data),
                                     bytes_in(data), error);
  }

  // The place for `count` elements, or null on failure.
  template <class Element = float>
  [[nodiscard]] Element* observe_in_place(std::uint64_t id, std::size_t input, std::size_t count,
                                          jink_error* error = nullptr) {
    if (check_input<Element>(input, error) != JINK_OK) return nullptr;
    void* data = nullptr;
    jink_crowd_observe_in_place(get(), id, input, &data, count * sizeof(Element), error);
    return static_cast<Element*>(data);
  }

  [[nodiscard]] Status ask(std::uint64_t id, jink_error* error = nullptr) { return jink_crowd_ask(get(), id, error); }
  [[nodiscard]] Status withdraw(std::uint64_t id, jink_error* error = nullptr) {
    return jink_crowd_withdraw(get(), id, error);
  }

  [[nodiscard]] Status run(jink_executor* executor = nullptr, jink_error* error = nullptr) {
    return jink_crowd_run(get(), executor, error);
  }
  Status warm(jink_error* error = nullptr) { return jink_crowd_warm(get(), error); }

  template <class Range>
  [[nodiscard]] Status read(std::uint64_t id, std::size_t output, Range&& data, jink_error* error = nullptr) const {
    if (const Status status = check_output<ElementOf<Range>>(output, error)) return status;
    return jink_crowd_read(get(), id, output, std::data(data), bytes_in(data), error);
  }

  // The place of `count` elements, or null on failure.
  template <class Element = float>
  [[nodiscard]] const Element* read_in_place(std::uint64_t id, std::size_t output, std::size_t count,
                                             jink_error* error = nullptr) const {
    if (check_output<Element>(output, error) != JINK_OK) return nullptr;
    const void* data = nullptr;
    jink_crowd_read_in_place(get(), id, output, &data, count * sizeof(Element), error);
    return static_cast<const Element*>(data);
  }

  std::size_t output_size(std::uint64_t id, std::size_t output, std::int64_t* shape = nullptr) const {
    return jink_crowd_output_size(get(), id, output, shape);
  }

  std::size_t snapshot_bytes(std::size_t agents) const { return jink_crowd_snapshot_bytes(get(), agents); }
  std::size_t snapshot_bytes() const { return snapshot_bytes(info().agents); }

  // These two write snapshot_bytes() and snapshot_bytes(1).
  template <class Range>
  [[nodiscard]] Status save(Range&& bytes, jink_error* error = nullptr) {
    return jink_crowd_save(get(), std::data(bytes), bytes_in(bytes), nullptr, error);
  }
  template <class Range>
  [[nodiscard]] Status save_agent(std::uint64_t id, Range&& bytes, jink_error* error = nullptr) const {
    return jink_crowd_save_agent(get(), id, std::data(bytes), bytes_in(bytes), nullptr, error);
  }

  template <class Range>
  [[nodiscard]] Status restore(const Range& bytes, jink_error* error = nullptr) {
    return jink_crowd_restore(get(), std::data(bytes), bytes_in(bytes), error);
  }
  template <class Range>
  [[nodiscard]] Status restore_agent(std::uint64_t id, std::uint64_t saved_id, const Range& bytes,
                                     jink_error* error = nullptr) {
    return jink_crowd_restore_agent(get(), id, saved_id, std::data(bytes), bytes_in(bytes), error);
  }

 private:
  template <class Range>
  using ElementOf = std::remove_cv_t<std::remove_pointer_t<decltype(std::data(std::declval<Range&>()))>>;

  // Nothing for an element that is not checked.
  template <class Element>
  static constexpr std::optional<jink_type> type_of() {
    using Plain = std::remove_cv_t<Element>;
    constexpr bool is_signed = std::is_signed_v<Plain>;
    if (std::is_same_v<Plain, float>) return JINK_TYPE_F32;
    if (std::is_same_v<Plain, double>) return JINK_TYPE_F64;
    if (std::is_same_v<Plain, bool>) return JINK_TYPE_BOOL;
    if (std::is_same_v<Plain, signed char>) return JINK_TYPE_I8;
    if (!std::is_integral_v<Plain> || sizeof(Plain) == 1) return std::nullopt;
    if (sizeof(Plain) == 2) return is_signed ? JINK_TYPE_I16 : JINK_TYPE_U16;
    if (sizeof(Plain) == 4) return is_signed ? JINK_TYPE_I32 : JINK_TYPE_U32;
    return is_signed ? JINK_TYPE_I64 : JINK_TYPE_U64;
  }

  template <class Element>
  Status check_input(std::size_t input, jink_error* error) const {
    constexpr std::optional<jink_type> type = type_of<Element>();
    return type ? jink_crowd_check_input_type(get(), input, *type, error) : JINK_OK;
  }
  template <class Element>
  Status check_output(std::size_t output, jink_error* error) const {
    constexpr std::optional<jink_type> type = type_of<Element>();
    return type ? jink_crowd_check_output_type(get(), output, *type, error) : JINK_OK;
  }
};

class Scheduler : public Handle<jink_scheduler, jink_scheduler_destroy> {
 public:
  using Handle::Handle;

  static Scheduler create(const jink_scheduler_options& options = {}, jink_error* error = nullptr) {
    jink_scheduler* scheduler = nullptr;
    jink_scheduler_create(&options, &scheduler, error);
    return Scheduler(scheduler);
  }

  [[nodiscard]] Status add(Crowd& crowd, jink_error* error = nullptr) {
    return jink_scheduler_add(get(), crowd.get(), error);
  }
  [[nodiscard]] Status remove(Crowd& crowd, jink_error* error = nullptr) {
    return jink_scheduler_remove(get(), crowd.get(), error);
  }

  // A budget that is already overspent counts as none.
  [[nodiscard]] Status run_for(std::chrono::nanoseconds budget, jink_executor* executor = nullptr,
                               jink_frame_report* report = nullptr, jink_error* error = nullptr) {
    const auto nanoseconds = static_cast<std::uint64_t>(budget.count() > 0 ? budget.count() : 0);
    return jink_scheduler_run_for(get(), nanoseconds, executor, report, error);
  }
  [[nodiscard]] Status run_work(std::uint64_t work, jink_executor* executor = nullptr,
                                jink_frame_report* report = nullptr, jink_error* error = nullptr) {
    return jink_scheduler_run_work(get(), work, executor, report, error);
  }
};

}  // namespace jink
