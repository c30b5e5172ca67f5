// jink/pool.h for C++. That header holds the contracts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

#include "jink/pool.h"
#include "jink/runner.hpp"

namespace jink {

class Pool : public Handle<jink_pool, jink_pool_destroy> {
 public:
  using Handle::Handle;

  static Pool create(const jink_pool_options& options = {}, jink_error* error = nullptr) {
    jink_pool* pool = nullptr;
    jink_pool_create(&options, &pool, error);
    return Pool(pool);
  }

  jink_executor* executor() const { return jink_pool_executor(get()); }

  [[nodiscard]] Status set_wait(const jink_wait_options& options, jink_error* error = nullptr) {
    return jink_pool_set_wait(get(), &options, error);
  }
  [[nodiscard]] Status set_priority(jink_priority priority, jink_error* error = nullptr) {
    return jink_pool_set_priority(get(), priority, error);
  }

  // `cpus` is an array, a vector or a span of uint32_t.
  template <class Range>
  [[nodiscard]] Status pin(const Range& cpus, jink_error* error = nullptr) {
    return jink_pool_pin(get(), std::data(cpus), std::size(cpus), error);
  }

  Status expect(const Model& model, std::size_t rows, std::uint32_t delay_us, jink_error* error = nullptr) {
    return jink_pool_expect(get(), model.get(), rows, delay_us, error);
  }

  jink_pool_stats stats() const {
    jink_pool_stats totals{};
    jink_pool_describe(get(), &totals);
    return totals;
  }

  [[nodiscard]] Status submit(Runner& runner, const jink_run& request, jink_done_callback done = nullptr,
                              void* context = nullptr, jink_error* error = nullptr) {
    return jink_pool_submit(get(), runner.get(), &request, done, context, error);
  }
  [[nodiscard]] Status poll(const Runner& runner) { return jink_pool_poll(get(), runner.get()); }
  Status wait(const Runner& runner, jink_error* error = nullptr) {
    const Status status = jink_pool_wait(get(), runner.get());
    if (status != JINK_OK) jink_runner_result(runner.get(), error);
    return status;
  }
};

class Jobs : public Handle<jink_jobs, jink_jobs_destroy> {
 public:
  using Handle::Handle;

  static Jobs create(const jink_jobs_options& options, jink_error* error = nullptr) {
    jink_jobs* jobs = nullptr;
    jink_jobs_create(&options, &jobs, error);
    return Jobs(jobs);
  }

  jink_executor* executor() const { return jink_jobs_executor(get()); }
};

}  // namespace jink
