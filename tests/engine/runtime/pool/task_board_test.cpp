#include "engine/runtime/pool/task_board.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "engine/runtime/pool/handoff.hpp"

using namespace jink;
using namespace jink::pool;

namespace {

struct FourThreads {
  FourThreads() {
    Carver carver(memory.data());
    board.lay_out(carver, executor, 4, cache_line);
  }
  alignas(cache_line) std::array<std::byte, (4 * TaskBoard::max_tasks + 3) * cache_line> memory{};
  jink_executor executor{};
  TaskBoard board;
};

// Notes the order in which its pieces are done.
struct Tally {
  explicit Tally(std::uint32_t count) : turns(count) {}

  runtime::Task task(float cycles = 1e6F) {
    const auto run = [](void* context, std::uint32_t begin, std::uint32_t end, std::byte*) {
      auto& tally = *static_cast<Tally*>(context);
      for (std::uint32_t piece = begin; piece < end; ++piece) tally.turns[piece] = ++tally.done;
    };
    return {run, this, static_cast<std::uint32_t>(turns.size()), cycles};
  }
  bool each_done_once() const { return done == turns.size() && std::count(turns.begin(), turns.end(), 0U) == 0; }

  std::vector<std::uint32_t> turns;
  std::atomic<std::uint32_t> done{0};
};

}  // namespace

TEST_CASE_FIXTURE(FourThreads, "the poster finishes alone when no helper comes") {
  Tally tally(37);
  board.complete(*board.post(tally.task()));
  CHECK(tally.each_done_once());
  CHECK_FALSE(board.has_work());
  CHECK(board.help(0) == 0);
}

TEST_CASE_FIXTURE(FourThreads, "a helper starts on the same share every time") {
  for (std::uint32_t helper = 0; helper < 3; ++helper) {
    Tally tally(40);
    PostedTask* posted = board.post(tally.task());
    CHECK(board.help(helper) > 0);
    board.complete(*posted);
    CHECK(tally.each_done_once());
    CHECK(tally.turns[10 * (helper + 1)] == 1);
    CHECK(tally.turns[10 * (helper + 1) + 9] == 10);
  }
}

TEST_CASE_FIXTURE(FourThreads, "small work is not split") {
  CHECK(board.threads_for(Tally(100).task(min_share_cycles)) == 1);
  CHECK(board.threads_for(Tally(100).task(2 * min_share_cycles)) == 2);
  CHECK(board.threads_for(Tally(3).task()) == 3);
  CHECK(board.threads_for(Tally(100).task()) == 4);
}

TEST_CASE_FIXTURE(FourThreads, "a full board says so") {
  Tally tally(1);
  std::vector<PostedTask*> all_posted;
  while (PostedTask* posted = board.post(tally.task())) all_posted.push_back(posted);
  CHECK(all_posted.size() == TaskBoard::max_tasks);
  for (PostedTask* posted : all_posted) board.complete(*posted);
  CHECK(tally.done == TaskBoard::max_tasks);
}

TEST_CASE_FIXTURE(FourThreads, "every piece is done once, among two posters and three helpers") {
  std::atomic<int> posters{2};
  std::atomic<int> wrong{0};
  std::vector<std::thread> threads;
  for (std::uint32_t helper = 0; helper < 3; ++helper) {
    threads.emplace_back([&, helper] {
      while (posters != 0) {
        if (board.help(helper) == 0) std::this_thread::yield();
      }
    });
  }
  const auto post_many = [&] {
    for (std::uint32_t round = 0; round < 10'000; ++round) {
      Tally tally(1 + round % 97);
      board.complete(*board.post(tally.task()));
      wrong += tally.each_done_once() ? 0 : 1;
    }
    --posters;
  };
  threads.emplace_back(post_many);
  post_many();
  for (std::thread& thread : threads) thread.join();
  CHECK(wrong == 0);
}

TEST_CASE("a wait calls the host's hook until the work is done") {
  struct Held {
    Countdown countdown{3};
    int calls = 0;
  } held;
  const auto finish_one = [](void* context) {
    ++static_cast<Held*>(context)->calls;
    static_cast<Held*>(context)->countdown.subtract(1);
  };
  held.countdown.wait({finish_one, &held});
  CHECK(held.calls == 3);
}

TEST_CASE("a hand-off goes either to the worker or back to the caller") {
  Mailbox mailbox;
  HandoffRequest first{};
  HandoffRequest other{};
  CHECK_FALSE(mailbox.post(first));
  mailbox.open();
  CHECK(mailbox.post(first));
  CHECK_FALSE(mailbox.post(other));
  SUBCASE("the worker takes it") {
    CHECK(mailbox.close() == &first);
    CHECK_FALSE(mailbox.take_back(first));
  }
  SUBCASE("the worker has stalled, and then keeps nobody else waiting") {
    CHECK(mailbox.take_back(first));
    CHECK_FALSE(mailbox.post(other));
    CHECK(mailbox.close() == nullptr);
  }
}
