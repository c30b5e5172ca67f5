#include "engine/runtime/pool/team.hpp"

#include <limits>

#include "engine/platform/status.hpp"
#include "jink/pool.h"

namespace jink::pool {
namespace {

constexpr std::size_t default_workspace_bytes = std::size_t{4} << 20;
constexpr std::size_t max_workspace_bytes = std::size_t{1} << 30;

}  // namespace

jink_status check_team(std::uint32_t threads, std::size_t workspace_bytes, jink_error* error) {
  if (threads < 1 || threads > JINK_MAX_THREADS) {
    return fail(error, JINK_ERROR_ARGUMENT,
                {"threads is ", threads, ", and must be from 1 to ", JINK_MAX_THREADS, ", counting the caller"});
  }
  if (workspace_bytes > max_workspace_bytes) {
    return fail(error, JINK_ERROR_ARGUMENT,
                {"workspace_bytes is ", workspace_bytes, ", and must be at most ", max_workspace_bytes});
  }
  return JINK_OK;
}

void Team::lay_out(Carver& carver, jink_executor& executor, std::uint32_t threads, std::size_t workspace_bytes) {
  workspace_bytes_ = round_up(workspace_bytes != 0 ? workspace_bytes : default_workspace_bytes, JINK_ALIGNMENT);
  board.lay_out(carver, threads);
  workspaces_ = carver.take_bytes(std::uint64_t{threads - 1} * workspace_bytes_, JINK_ALIGNMENT);
  executor.workspace_bytes = workspace_bytes_;
  executor.spread_cycles = threads > 1 ? 2 * min_share_cycles : std::numeric_limits<float>::infinity();
}

}  // namespace jink::pool
