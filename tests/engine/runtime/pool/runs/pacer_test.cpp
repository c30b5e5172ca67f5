// A worker's plans, against a fake clock.
#include "engine/runtime/pool/pacer.hpp"

#include "tests/engine/runtime/pool/runs/subject.hpp"

using namespace jink;
using namespace jink::pool;
using platform::microsecond;
using platform::millisecond;

namespace {

constexpr Nanoseconds frame = 16 * millisecond;
constexpr RunCost light = {1, 1000, 1000};

struct TwoModels : jink_executor {
  TwoModels() : jink_executor{} {
    for (const Model& model : models) warm_models.add(*model.get(), *this);
    for (Nanoseconds time = frame; time <= 20 * frame; time += frame) {
      warm_models.history(0).record(time, time, light);
      warm_models.history(1).record(time + frame / 2, time + frame / 2, light);
    }
  }
  ~TwoModels() { warm_models.remove_all(*this); }

  std::array<Model, 2> models = {test::load_cooked("small_policy"), test::load_cooked("small_policy")};
  WarmModels warm_models;
  Pacer pacer{warm_models, {0, 1}};
  const Nanoseconds start = 20 * frame + frame / 2 + millisecond;
};

}  // namespace

TEST_CASE_FIXTURE(TwoModels, "a paced worker wakes for each model in turn, and takes its hand-offs once it is warm") {
  pacer.review({}, start);
  for (const std::size_t slot : {0, 1}) {
    const Nanoseconds due = 21 * frame + (slot == 0 ? 0 : frame / 2);
    const Nanoseconds alarm = pacer.next_review();
    CHECK_FALSE(pacer.expects_request());
    CHECK(alarm > due - millisecond);
    CHECK(alarm < due - 100 * microsecond);

    pacer.review({}, alarm);
    CHECK(pacer.next_to_warm(alarm) == slot);
    CHECK(warm_models.history(slot).handoff_rows() == 0);
    pacer.note_warmed(slot, alarm, alarm + 20 * microsecond);
    CHECK(pacer.next_to_warm(alarm + 21 * microsecond) == no_slot);
    CHECK(warm_models.history(slot).handoff_rows() > 0);

    warm_models.history(slot).record(due, due, light);
    pacer.review({}, due + 200 * microsecond);
    CHECK(warm_models.history(slot).handoff_rows() == 0);
  }
}

TEST_CASE_FIXTURE(TwoModels, "a worker that overslept wakes earlier") {
  pacer.review({}, start);
  const Nanoseconds alarm = pacer.next_review();
  pacer.note_oversleep(900 * microsecond);
  pacer.review({}, start);
  CHECK(pacer.next_review() < alarm);
  CHECK(pacer.next_review() < 21 * frame - 900 * microsecond);
}

TEST_CASE_FIXTURE(TwoModels, "only a cold model gets full runs, and only while its request is not due") {
  pacer.review({}, start);
  const Nanoseconds alarm = pacer.next_review();
  pacer.review({}, alarm);
  CHECK(pacer.wants_full_run(0, alarm, alarm + 200 * microsecond));
  CHECK_FALSE(pacer.wants_full_run(0, alarm, 21 * frame + microsecond));
  pacer.note_warmed(0, alarm, alarm + 200 * microsecond);
  CHECK_FALSE(pacer.wants_full_run(0, alarm + 300 * microsecond, alarm + 310 * microsecond));
}

TEST_CASE_FIXTURE(TwoModels, "spin keeps models warm at any time, and hybrid and block never") {
  for (const jink_wait_policy policy : {JINK_WAIT_SPIN, JINK_WAIT_YIELD, JINK_WAIT_HYBRID, JINK_WAIT_BLOCK}) {
    pacer.review({.policy = policy}, start);
    CHECK(pacer.expects_request() == never_sleeps(policy));
    CHECK(pacer.next_review() == platform::never);
  }
}

TEST_CASE_FIXTURE(TwoModels, "a long hot loop wakes the worker seldom, and frames that follow it end it") {
  RequestHistory& history = warm_models.history(0);
  for (std::uint32_t i = 0; i < RequestHistory::hot_loop_length; ++i) history.record(start, start, light);
  Nanoseconds now = start;
  int reviews = 0;
  for (; now < start + 10 * platform::second; now = pacer.next_review(), ++reviews) {
    REQUIRE(history.joins_hot_loop());
    pacer.review({}, now);
  }
  CHECK(reviews < 1000);

  int frames = 0;
  for (Nanoseconds request = now; frames < 100 && history.joins_hot_loop(); ++frames) {
    for (request += frame; pacer.next_review() < request;) pacer.review({}, pacer.next_review());
  }
  CHECK(frames <= 5);
}

TEST_CASE("only a run that is worth splitting wakes more than one worker") {
  CHECK(WorkerIndex{1, 3}.prepares_for(4, light));
  CHECK_FALSE(WorkerIndex{2, 3}.prepares_for(4, light));
  CHECK(WorkerIndex{0, 3}.prepares_for(4, {8, 1e6F, 8e6F}));
}
