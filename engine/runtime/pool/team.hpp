#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/platform/allocator.hpp"
#include "engine/runtime/pool/board.hpp"
#include "engine/runtime/run/executor.hpp"

namespace jink::pool {

// Checks what a pool and a job system are both given. A `workspace_bytes` of 0 stands for the default.
[[nodiscard]] jink_status check_team(std::uint32_t threads, std::size_t workspace_bytes, jink_error* error);

// What a caller and its helpers share, whoever owns the threads.
class Team {
 public:
  // Also sets the executor's limits. `threads` counts the caller.
  void lay_out(Carver& carver, jink_executor& executor, std::uint32_t threads, std::size_t workspace_bytes);

  std::span<std::byte> workspace(std::uint32_t helper) const {
    return {workspaces_ + helper * workspace_bytes_, workspace_bytes_};
  }

  // Helpers count from 0. Returns how many chunks it did.
  std::uint32_t help(std::uint32_t helper) { return board.help(helper + 1, workspace(helper).data()); }

  Board board;

 private:
  std::byte* workspaces_ = nullptr;
  std::size_t workspace_bytes_ = 0;
};

// The whole of a run, led by the calling thread.
inline jink_status run_here(jink_runner& runner, const jink_run& run, jink_error* error,
                            std::span<std::byte> workspace = {}) {
  const jink_status status = runtime::begin(runner, run, error);
  if (status == JINK_OK) runtime::finish(runner, workspace);
  return status;
}

}  // namespace jink::pool
