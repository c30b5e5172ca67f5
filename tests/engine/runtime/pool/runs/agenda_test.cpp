// A worker's plans, against a fake clock.
#include "engine/runtime/pool/agenda.hpp"

#include "tests/engine/runtime/pool/runs/subject.hpp"

using namespace jink;
using namespace jink::pool;
using platform::microsecond;
using platform::millisecond;

namespace {

constexpr Nanoseconds frame = 16 * millisecond;
constexpr Load light = {1, 1000, 1000};

struct TwoModels : jink_executor {
  TwoModels() : jink_executor{} {
    for (const Model& model : models) roster.admit(*model.get(), *this);
    for (Nanoseconds time = frame; time <= 20 * frame; time += frame) {
      roster.demand(0).record(time, time, light);
      roster.demand(1).record(time + frame / 2, time + frame / 2, light);
    }
  }
  ~TwoModels() { roster.dismiss_all(*this); }

  std::array<Model, 2> models = {test::load_cooked("small_policy"), test::load_cooked("small_policy")};
  Roster roster;
  Agenda agenda{roster, {0, 1}};
  const Nanoseconds start = 20 * frame + frame / 2 + millisecond;
};

}  // namespace

TEST_CASE_FIXTURE(TwoModels, "a paced worker wakes for each model in turn, and offers to run it once it is warm") {
  agenda.review({}, start);
  for (const std::size_t place : {0, 1}) {
    const Nanoseconds due = 21 * frame + (place == 0 ? 0 : frame / 2);
    const Nanoseconds alarm = agenda.next_review();
    CHECK_FALSE(agenda.expects_request());
    CHECK(alarm > due - millisecond);
    CHECK(alarm < due - 100 * microsecond);

    agenda.review({}, alarm);
    CHECK(agenda.next_to_warm(alarm) == place);
    CHECK(roster.demand(place).offered_rows() == 0);
    agenda.note_warmed(place, alarm, alarm + 20 * microsecond);
    CHECK(agenda.next_to_warm(alarm + 21 * microsecond) == Roster::absent);
    CHECK(roster.demand(place).offered_rows() > 0);

    roster.demand(place).record(due, due, light);
    agenda.review({}, due + 200 * microsecond);
    CHECK(roster.demand(place).offered_rows() == 0);
  }
}

TEST_CASE_FIXTURE(TwoModels, "a worker that overslept wakes earlier") {
  agenda.review({}, start);
  const Nanoseconds alarm = agenda.next_review();
  agenda.note_oversleep(400 * microsecond);
  agenda.review({}, start);
  CHECK(agenda.next_review() == alarm - 400 * microsecond);
}

TEST_CASE_FIXTURE(TwoModels, "spin keeps models warm at any time, and hybrid and block never") {
  for (const jink_wait_policy policy : {JINK_WAIT_SPIN, JINK_WAIT_YIELD, JINK_WAIT_HYBRID, JINK_WAIT_BLOCK}) {
    agenda.review({.policy = policy}, start);
    CHECK(agenda.expects_request() == never_sleeps(policy));
    CHECK(agenda.next_review() == platform::never);
  }
}

TEST_CASE_FIXTURE(TwoModels, "a long stream wakes the worker seldom, and frames that follow it end it") {
  Demand& demand = roster.demand(0);
  for (std::uint32_t i = 0; i < Demand::stream_length; ++i) demand.record(start, start, light);
  Nanoseconds now = start;
  int reviews = 0;
  for (; now < start + 10 * platform::second; now = agenda.next_review(), ++reviews) {
    REQUIRE(demand.joins_stream());
    agenda.review({}, now);
  }
  CHECK(reviews < 1000);

  int frames = 0;
  for (Nanoseconds request = now; frames < 100 && demand.joins_stream(); ++frames) {
    for (request += frame; agenda.next_review() < request;) agenda.review({}, agenda.next_review());
  }
  CHECK(frames <= 5);
}

TEST_CASE("only a run that is worth splitting wakes more than its home worker") {
  CHECK(Seat{1, 3}.attends(4, light));
  CHECK_FALSE(Seat{2, 3}.attends(4, light));
  CHECK(Seat{0, 3}.attends(4, {8, 1e6F, 8e6F}));
}
