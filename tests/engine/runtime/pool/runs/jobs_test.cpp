#include <cfenv>
#include <utility>
#include <vector>

#include "tests/engine/runtime/pool/runs/subject.hpp"

#if defined(JINK_HAS_TBB)
#include "jink/tbb.hpp"
#endif

using namespace jink;
using namespace jink::test;

namespace {

// A job system with no threads: it runs a job at once, or only when Jink waits, or refuses it.
struct FakeJobs {
  enum class Habit : std::uint8_t { at_once, late, refuses };

  Jobs create() {
    const auto submit = [](void* context, jink_job_function function, void* job) {
      auto& self = *static_cast<FakeJobs*>(context);
      ++self.offered;
      self.rounding = std::fegetround();
      if (self.habit == Habit::at_once) function(job);
      if (self.habit == Habit::late) self.queued.emplace_back(function, job);
      return self.habit != Habit::refuses;
    };
    const auto wait = [](void* context) {
      for (const auto& [function, job] : std::exchange(static_cast<FakeJobs*>(context)->queued, {})) function(job);
    };
    return Jobs::create({.threads = 4, .submit = submit, .wait = wait, .context = this});
  }

  Habit habit;
  std::vector<std::pair<jink_job_function, void*>> queued;
  int offered = 0;
  int rounding = 0;
};

}  // namespace

TEST_CASE("a job system gives the same bits whenever it runs its jobs, or if it never does") {
  const Model model = load_cooked("wide_policy");
  for (const auto habit : {FakeJobs::Habit::at_once, FakeJobs::Habit::late, FakeJobs::Habit::refuses}) {
    FakeJobs host{habit};
    Jobs jobs = host.create();
    for (const std::size_t rows : {8, 27}) CHECK(Subject(model, rows).runs_right(jobs.executor()));
    CHECK(host.offered > 0);
    CHECK(host.queued.size() == (habit == FakeJobs::Habit::late ? 3 : 0));
    jobs = {};
    CHECK(host.queued.empty());
  }
}

TEST_CASE("a small run queues no job") {
  FakeJobs host{FakeJobs::Habit::late};
  const Jobs jobs = host.create();
  CHECK(Subject(load_cooked("small_policy"), 1).runs_right(jobs.executor()));
  CHECK(host.offered == 0);
}

TEST_CASE("the host's functions are called in the host's floating-point mode") {
  const Model model = load_cooked("wide_policy");
  for (const std::size_t rows : {8, 27}) {
    Subject subject(model, rows);
    FakeJobs host{FakeJobs::Habit::at_once};
    const Jobs jobs = host.create();
    std::fesetround(FE_UPWARD);
    const bool right = subject.runs_right(jobs.executor());
    const int afterwards = std::fegetround();
    std::fesetround(FE_TONEAREST);
    CHECK(right);
    CHECK(host.rounding == FE_UPWARD);
    CHECK(afterwards == FE_UPWARD);
  }
}

#if defined(JINK_HAS_TBB)
TEST_CASE("a oneTBB arena gives a single thread's bits, from outside it and from inside") {
  const Model model = load_cooked("wide_policy");
  Subject subject(model, 27);
  tbb::task_arena arena(2);
  const Jobs jobs = create_tbb_jobs(arena);
  REQUIRE(jobs);
  for (int round = 0; round < 10; ++round) {
    CHECK(subject.runs_right(jobs.executor()));
    CHECK(arena.execute([&] { return subject.runs_right(jobs.executor()); }));
  }
}
#endif
