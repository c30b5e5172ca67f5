#include "engine/runtime/pool/board.hpp"

#include <algorithm>
#include <bit>

#include "engine/platform/memory.hpp"

namespace jink::pool {
namespace {

struct Range {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

std::uint64_t pack(Range range) { return std::bit_cast<std::uint64_t>(range); }

enum class Side : std::uint8_t { front, back };

// Takes half of what is left, so that claims are few and the last ones small. An empty range means nothing was left.
// The share may by now belong to a later task than the caller saw, and the claim is then a sound one on that task.
Range claim(Share& share, Side side, std::uint32_t least) {
  std::uint64_t word = share.range.load(std::memory_order_relaxed);
  while (true) {
    const auto left = std::bit_cast<Range>(word);
    const std::uint32_t count = left.end - left.begin;
    if (count == 0) return {};
    const std::uint32_t size = count / 2 < least ? count : count / 2;
    const std::uint32_t cut = side == Side::front ? left.begin + size : left.end - size;
    const Range head = {left.begin, cut};
    const Range tail = {cut, left.end};
    if (share.range.compare_exchange_weak(word, pack(side == Side::front ? tail : head), std::memory_order_acquire,
                                          std::memory_order_relaxed)) {
      return side == Side::front ? head : tail;
    }
  }
}

// How many times the task holds the least work worth sharing, from 1 to its number of pieces.
std::uint32_t portions_in(const runtime::Task& task) {
  return static_cast<std::uint32_t>(std::max(1.0, std::min<double>(task.count, task.cycles / min_share_cycles)));
}

}  // namespace

std::uint32_t Board::threads_for(const runtime::Task& task) const {
  return task.count > Countdown::max_count ? 1 : std::min(portions_in(task), static_cast<std::uint32_t>(threads()));
}

Board::Posting* Board::post(const runtime::Task& task) {
  const auto take = [](Posting& posting) { return !posting.in_use.exchange(true, std::memory_order_acquire); };
  const auto posting = std::find_if(postings_.begin(), postings_.end(), take);
  if (posting == postings_.end()) return nullptr;
  const auto index = static_cast<std::size_t>(posting - postings_.begin());

  const std::uint32_t share_count = threads_for(task);
  posting->task = task;
  posting->share_count.store(share_count, std::memory_order_relaxed);
  posting->least_chunk.store(std::max(1U, task.count / portions_in(task)), std::memory_order_relaxed);
  posting->unfinished.reset(task.count);
  const auto edge = [&](std::uint64_t share) { return static_cast<std::uint32_t>(share * task.count / share_count); };
  for (std::uint32_t share = 0; share < share_count; ++share) {
    shares_[index * threads() + share].range.store(pack({edge(share), edge(share + 1)}), std::memory_order_release);
  }
  open_.fetch_or(1U << index);
  return &*posting;
}

void Board::complete(Posting& posting, const WaitHook& hook) {
  work_on(static_cast<std::size_t>(&posting - postings_.data()), 0, nullptr);
  posting.unfinished.wait(hook);
  posting.in_use.store(false, std::memory_order_release);
}

std::uint32_t Board::help(std::uint32_t seat, std::byte* workspace) {
  std::uint32_t chunks = 0;
  for (std::uint32_t open = open_.load(std::memory_order_acquire); open != 0; open &= open - 1) {
    chunks += work_on(static_cast<std::size_t>(std::countr_zero(open)), seat, workspace);
  }
  return chunks;
}

std::uint32_t Board::work_on(std::size_t index, std::uint32_t seat, std::byte* workspace) {
  platform::prefetch(&shares_[index * threads() + seat]);
  Posting& posting = postings_[index];
  const std::uint32_t share_count = posting.share_count.load(std::memory_order_relaxed);
  const std::uint32_t least = posting.least_chunk.load(std::memory_order_relaxed);
  std::uint32_t chunks = 0;
  std::uint32_t pieces = 0;
  for (std::uint32_t turn = 0; turn < share_count; ++turn) {
    Share& share = shares_[index * threads() + (seat + turn) % share_count];
    const Side side = turn == 0 && seat < share_count ? Side::front : Side::back;
    for (Range chunk = claim(share, side, least); chunk.begin != chunk.end; chunk = claim(share, side, least)) {
      posting.task.run(posting.task.context, chunk.begin, chunk.end, workspace);
      pieces += chunk.end - chunk.begin;
      ++chunks;
    }
  }

  // Nothing is left to claim. Only the poster, or one who still holds pieces, knows that the posting is the same.
  if (pieces == 0 && seat != 0) return 0;
  if ((open_.load(std::memory_order_relaxed) >> index & 1) != 0) open_.fetch_and(~(1U << index));
  if (pieces != 0) posting.unfinished.subtract(pieces);
  return chunks;
}

}  // namespace jink::pool
