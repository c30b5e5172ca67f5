#include "engine/runtime/pool/task_board.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "engine/platform/memory.hpp"
#include "engine/platform/status.hpp"
#include "jink/pool.h"

namespace jink::pool {
namespace {

constexpr std::size_t default_workspace_bytes = std::size_t{4} << 20;
constexpr std::size_t max_workspace_bytes = std::size_t{1} << 30;

struct Range {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

std::uint64_t pack(Range range) { return std::bit_cast<std::uint64_t>(range); }

enum class Side : std::uint8_t { front, back };

// Takes half of what is left, so that claims are few and the last ones small. An empty range means nothing was left.
// By now the share may belong to a later task than the caller saw. The claim is then a valid one on that task.
Range claim(Share& share, Side side, std::uint32_t least) {
  std::uint64_t word = share.range.load(relaxed);
  while (true) {
    const auto left = std::bit_cast<Range>(word);
    const std::uint32_t count = left.end - left.begin;
    if (count == 0) return {};
    const std::uint32_t size = count / 2 < least ? count : count / 2;
    const std::uint32_t cut = side == Side::front ? left.begin + size : left.end - size;
    const Range head = {left.begin, cut};
    const Range tail = {cut, left.end};
    const Range rest = side == Side::front ? tail : head;
    if (share.range.compare_exchange_weak(word, pack(rest), std::memory_order_acquire, relaxed)) {
      return side == Side::front ? head : tail;
    }
  }
}

// Into how many parts the task can be cut, if each is to be worth sharing. From 1 to its number of pieces.
std::uint32_t most_parts(const runtime::Task& task) {
  return static_cast<std::uint32_t>(std::max(1.0, std::min<double>(task.count, task.cycles / min_share_cycles)));
}

}  // namespace

jink_status TaskBoard::check(std::uint32_t threads, std::size_t workspace_bytes, jink_error* error) {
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

void TaskBoard::lay_out(Carver& carver, jink_executor& executor, std::uint32_t threads, std::size_t workspace_bytes) {
  if (workspace_bytes == 0) workspace_bytes = default_workspace_bytes;
  workspace_bytes_ = static_cast<std::size_t>(round_up(workspace_bytes, JINK_ALIGNMENT));
  shares_ = carver.take<Share>(max_tasks * threads);
  workspaces_ = carver.take_bytes(std::uint64_t{threads - 1} * workspace_bytes_, JINK_ALIGNMENT);
  executor.workspace_bytes = workspace_bytes_;
  executor.spread_cycles = threads > 1 ? 2 * min_share_cycles : std::numeric_limits<float>::infinity();
}

std::uint32_t TaskBoard::threads_for(const runtime::Task& task) const {
  return task.count > Countdown::max_count ? 1 : std::min(most_parts(task), static_cast<std::uint32_t>(threads()));
}

PostedTask* TaskBoard::post(const runtime::Task& task) {
  const auto take = [](PostedTask& entry) { return !entry.in_use.exchange(true, std::memory_order_acquire); };
  const auto posted = std::find_if(tasks_.begin(), tasks_.end(), take);
  if (posted == tasks_.end()) return nullptr;
  const auto index = static_cast<std::size_t>(posted - tasks_.begin());

  const std::uint32_t share_count = threads_for(task);
  posted->task = task;
  posted->share_count.store(share_count, relaxed);
  posted->least_chunk.store(std::max(1U, task.count / most_parts(task)), relaxed);
  posted->unfinished.reset(task.count);
  const auto edge = [&](std::uint64_t share) { return static_cast<std::uint32_t>(share * task.count / share_count); };
  for (std::uint32_t share = 0; share < share_count; ++share) {
    shares_[index * threads() + share].range.store(pack({edge(share), edge(share + 1)}), std::memory_order_release);
  }
  open_.fetch_or(1U << index);
  return &*posted;
}

void TaskBoard::complete(PostedTask& posted, const WaitHook& hook) {
  work_on(static_cast<std::size_t>(&posted - tasks_.data()), 0, nullptr);
  posted.unfinished.wait(hook);
  posted.in_use.store(false, std::memory_order_release);
}

std::uint32_t TaskBoard::help(std::uint32_t helper) {
  std::uint32_t chunks = 0;
  for (std::uint32_t open = open_.load(std::memory_order_acquire); open != 0; open &= open - 1) {
    chunks += work_on(static_cast<std::size_t>(std::countr_zero(open)), helper + 1, workspace(helper).data());
  }
  return chunks;
}

std::uint32_t TaskBoard::work_on(std::size_t index, std::uint32_t thread, std::byte* thread_workspace) {
  platform::prefetch(&shares_[index * threads() + thread]);
  PostedTask& posted = tasks_[index];
  const std::uint32_t share_count = posted.share_count.load(relaxed);
  const std::uint32_t least = posted.least_chunk.load(relaxed);
  std::uint32_t chunks = 0;
  std::uint32_t pieces = 0;
  for (std::uint32_t turn = 0; turn < share_count; ++turn) {
    Share& share = shares_[index * threads() + (thread + turn) % share_count];
    const Side side = turn == 0 && thread < share_count ? Side::front : Side::back;
    for (Range chunk = claim(share, side, least); chunk.begin != chunk.end; chunk = claim(share, side, least)) {
      posted.task.run(posted.task.context, chunk.begin, chunk.end, thread_workspace);
      pieces += chunk.end - chunk.begin;
      ++chunks;
    }
  }

  // Nothing is left to claim, so the task can be closed. But a helper that got no piece must leave that to others: the
  // entry may already hold the next task.
  if (pieces == 0 && thread != 0) return 0;
  if ((open_.load(relaxed) >> index & 1) != 0) open_.fetch_and(~(1U << index));
  if (pieces != 0) posted.unfinished.subtract(pieces);
  return chunks;
}

}  // namespace jink::pool
