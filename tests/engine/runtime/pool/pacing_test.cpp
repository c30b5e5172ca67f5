// Pacing against a fake clock: the tests play the worker's part, and time moves only when they move it.
#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "engine/runtime/pool/request_history.hpp"
#include "tests/same_bits/dice.hpp"

using namespace jink::pool;
using jink::platform::microsecond;
using jink::platform::millisecond;
using jink::platform::second;

namespace {

constexpr Nanoseconds frame = 16'667 * microsecond;
constexpr Nanoseconds run_time = 10 * microsecond;

struct Outcome {
  int missed = 0;    // Requests that found no warm worker.
  double awake = 0;  // The worker's share of the time.
};

struct Timeline {
  // Plays `count` requests, the gap before each of which `gap` gives.
  Outcome play(int count, const std::function<Nanoseconds(int)>& gap) {
    Outcome outcome;
    const Nanoseconds start = now;
    for (int request = 0; request < count; ++request) {
      const Nanoseconds arrival = now + gap(request);
      bool warm = false;
      for (auto window = history.window(limits, now); window && window->open < arrival;
           window = history.window(limits, now)) {
        const Nanoseconds woken = std::max(now, window->open);
        now = std::min(arrival, window->close);
        outcome.awake += static_cast<double>(now - woken);
        warm = now == arrival && arrival - woken >= limits.lead / 2;
        if (now == arrival) break;
      }
      outcome.missed += warm ? 0 : 1;
      now = arrival;
      history.record(now, now + run_time, {});
    }
    outcome.awake /= static_cast<double>(now - start);
    return outcome;
  }

  Outcome play(int count, Nanoseconds gap) {
    return play(count, [=](int) { return gap; });
  }

  RequestHistory history;
  WakeLimits limits = {300 * microsecond, 0.12F};
  Nanoseconds now = second;
  jink::test::Dice dice{1};
};

}  // namespace

TEST_CASE_FIXTURE(Timeline, "a steady rhythm is met from the third request on, for a few percent of a core") {
  for (const Nanoseconds period : {frame, 100 * millisecond, second}) {
    history.clear();
    CHECK(play(10, period).missed == 2);
    const Outcome outcome = play(100, period);
    CHECK(outcome.missed == 0);
    CHECK(outcome.awake < 0.025);
  }
}

TEST_CASE_FIXTURE(Timeline, "jitter widens the window") {
  const auto gap = [&](int) { return frame + dice.between(-millisecond, millisecond); };
  play(32, gap);
  const Outcome outcome = play(1000, gap);
  CHECK(outcome.missed <= 5);
  CHECK(outcome.awake < 0.1);
}

TEST_CASE_FIXTURE(Timeline, "the allowance caps the time awake") {
  limits.allowance = 0.02F;
  CHECK(play(500, [&](int) { return frame + dice.between(-3 * millisecond, 3 * millisecond); }).awake < 0.03);
  CHECK(play(500, millisecond).awake < 0.03);
}

TEST_CASE_FIXTURE(Timeline, "a hitch costs one request, and a dropped frame none") {
  play(40, frame);
  CHECK(play(40, [](int request) { return request == 5 ? 500 * millisecond : frame; }).missed == 1);
  CHECK(play(40, [](int request) { return request == 5 ? 2 * frame : frame; }).missed == 0);
}

TEST_CASE_FIXTURE(Timeline, "on a fixed schedule, the request after a late one is met") {
  play(40, frame);
  CHECK(play(1, frame + millisecond).missed == 0);
  CHECK(play(1, frame - millisecond).missed == 0);
}

TEST_CASE_FIXTURE(Timeline, "with 8 to 14 ms of work in each frame, most requests are met within the allowance") {
  Nanoseconds work = 0;
  const auto gap = [&](int) {
    const Nanoseconds earlier_work = std::exchange(work, dice.between(8 * millisecond, 14 * millisecond));
    return frame - earlier_work + work;
  };
  play(32, gap);
  const Outcome outcome = play(2000, gap);
  CHECK(outcome.missed < 2000 * 27 / 100);
  CHECK(outcome.awake < 0.122);
}

TEST_CASE_FIXTURE(Timeline, "a new rate is learnt in two requests") {
  play(40, frame);
  CHECK(play(60, 100 * millisecond).missed == 2);
  CHECK(play(60, frame / 2).missed == 2);
}

TEST_CASE_FIXTURE(Timeline, "two calls at different points of each frame are both met") {
  const auto gap = [](int request) { return request % 2 == 0 ? 4 * millisecond : frame - 4 * millisecond; };
  play(20, gap);
  const Outcome outcome = play(100, gap);
  CHECK(outcome.missed == 0);
  CHECK(outcome.awake < 0.06);
}

TEST_CASE_FIXTURE(Timeline, "with no rhythm the worker hardly wakes, and with no requests it parks") {
  CHECK(play(500, [&](int) { return millisecond << dice.between(0, 9); }).awake < 0.01);
  play(40, frame);
  CHECK(history.window(limits, now + 2 * frame).has_value());
  CHECK_FALSE(history.window(limits, now + 4 * frame).has_value());
}

TEST_CASE_FIXTURE(Timeline, "an announcement comes before the rhythm, and only once") {
  play(40, frame);
  history.announce(now + 5 * millisecond, {});
  CHECK(play(1, 5 * millisecond).missed == 0);
  CHECK(history.window(limits, now)->open > now + frame / 2);
}

TEST_CASE_FIXTURE(Timeline, "requests that follow closely are one burst, and a long burst is a hot loop") {
  CHECK(history.record(now, now + run_time, {}) == HistoryChange::new_burst);
  for (std::uint32_t request = 2; request <= RequestHistory::hot_loop_length; ++request) {
    CHECK_FALSE(history.joins_hot_loop());
    now += 2 * run_time;
    const bool last = request == RequestHistory::hot_loop_length;
    CHECK(history.record(now, now + run_time, {}) == (last ? HistoryChange::new_hot_loop : HistoryChange::none));
  }
  CHECK(history.check_hot_loop(now));
  CHECK(history.joins_hot_loop());
  CHECK(history.check_hot_loop(now + RequestHistory::hot_loop_timeout));
  CHECK_FALSE(history.check_hot_loop(now + 2 * RequestHistory::hot_loop_timeout));
  CHECK_FALSE(history.joins_hot_loop());
}
