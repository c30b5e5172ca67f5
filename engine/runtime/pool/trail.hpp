#pragma once

#include <array>
#include <cstddef>

#include "jink/runner.h"

namespace jink::pool {

// The lines of the host's memory that a run used, which the next run mostly uses again. Finding them means following
// pointers through another core's cache, one miss after another; prefetching them all at once costs a single miss.
// They are only ever prefetched, so they need not stay valid.
class Trail {
 public:
  void note(const jink_runner& runner, const jink_run& run);
  void prefetch() const;

 private:
  void add(const void* data, std::size_t size);

  std::array<const std::byte*, 47> lines_{};
  std::size_t count_ = 0;
};

}  // namespace jink::pool
