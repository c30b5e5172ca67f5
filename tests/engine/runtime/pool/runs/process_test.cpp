// What a host can do to its process and its threads: fork, pin, drop privileges, and run on a small stack.
#if defined(__linux__)

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <functional>
#include <vector>

#include "linalg/generic/compiler.hpp"
#include "tests/engine/runtime/pool/runs/subject.hpp"

using namespace jink;
using namespace jink::test;

namespace {

#if defined(JINK_SANITIZED) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool sanitized = true;
#else
constexpr bool sanitized = false;
#endif

// Returns the child's exit status, or -1 if it crashed or hung. doctest's checks cannot be used in the child.
int in_child_process(const std::function<int()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(work());
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

// Calls `ask` on the pool's one worker.
int ask_worker(Pool& pool, Subject& subject, int (*ask)()) {
  struct Question {
    int (*ask)();
    int answer;
  } question{ask, -1};
  const auto done = [](void* context, jink_runner*) {
    auto& asked = *static_cast<Question*>(context);
    asked.answer = asked.ask();
  };
  if (pool.submit(subject.runner, subject.sample.run(), done, &question) != JINK_OK) return -1;
  eventually([&] { return pool.poll(subject.runner) == JINK_OK; });
  return question.answer;
}

int own_niceness() { return getpriority(PRIO_PROCESS, 0); }

int own_processor_count() {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  return CPU_COUNT(&mask);
}

// How far below its caller `work` writes, on a stack that starts out filled with a pattern.
std::size_t stack_used_by(const std::function<void()>& work) {
  constexpr unsigned char pattern = 0xA5;
  std::vector<unsigned char> stack(std::size_t{2} << 20, pattern);
  struct Call {
    const std::function<void()>& work;
    const void* frame;
  } call{work, nullptr};
  const auto enter = [](void* context) -> void* {
    auto& given = *static_cast<Call*>(context);
    given.frame = __builtin_frame_address(0);
    given.work();
    return nullptr;
  };

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack.data(), stack.size());
  pthread_t thread;
  REQUIRE(pthread_create(&thread, &attributes, enter, &call) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  const auto lowest = std::find_if(stack.begin(), stack.end(), [](unsigned char byte) { return byte != pattern; });
  return static_cast<std::size_t>(static_cast<const unsigned char*>(call.frame) - &*lowest);
}

}  // namespace

// A sanitizer pads every frame.
TEST_CASE("every primitive runs within the stated stack" * doctest::skip(sanitized)) {
  const Pool pool = Pool::create({.threads = 2, .wait = {.policy = JINK_WAIT_HYBRID}});
  std::size_t most = 0;
  for (const auto& entry : std::filesystem::directory_iterator(JINK_COOKED_SET)) {
    for (const jink_isa isa : {JINK_ISA_BEST, JINK_ISA_PORTABLE}) {
      const Model model = Model::load_file(entry.path().c_str(), {.isa = isa});
      REQUIRE(model);
      Subject one_row(model, 1);
      Subject many_rows(model, 9);
      bool right = false;
      const std::size_t used = stack_used_by([&] {
        right =
            one_row.runs_right(nullptr) && many_rows.runs_right(pool.executor()) && one_row.runner.warm() == JINK_OK;
      });
      CHECK(right);
      CHECK_MESSAGE(used <= JINK_STACK_BYTES, entry.path().stem().string());
      most = std::max(most, used);
    }
  }
  CHECK(most > 1000);
}

TEST_CASE("a host that pins its main thread leaves the workers all cores" * doctest::skip(!has_two_cores())) {
  const Model model = load_cooked("small_policy");
  Subject subject(model, 1);
  const int free_threads = static_cast<int>(Pool::create().stats().threads);
  const int result = in_child_process([&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (sched_setaffinity(0, sizeof one, &one) != 0) return 1;
    if (static_cast<int>(Pool::create().stats().threads) != free_threads) return 2;
    Pool pool = Pool::create({.threads = 2});
    return ask_worker(pool, subject, own_processor_count) >= 2 && own_processor_count() == 1 ? 0 : 3;
  });
  CHECK(result == 0);
}

TEST_CASE("low priority can be undone without privileges, and pinning lasts") {
  const Model model = load_cooked("small_policy");
  Subject subject(model, 1);
  const int result = in_child_process([&] {
    constexpr uid_t nobody = 65534;
    constexpr rlimit no_raising = {0, 0};
    if (setrlimit(RLIMIT_NICE, &no_raising) != 0 || (getuid() == 0 && setuid(nobody) != 0)) return 1;
    Pool pool = Pool::create({.threads = 2});
    if (pool.pin(std::array{static_cast<std::uint32_t>(sched_getcpu())}) != JINK_OK) return 2;
    for (int round = 0; round < 3; ++round) {
      if (pool.set_priority(JINK_PRIORITY_LOW) != JINK_OK) return 3;
      if (ask_worker(pool, subject, own_niceness) != std::min(own_niceness() + 10, 19)) return 4;
      if (pool.set_priority(JINK_PRIORITY_NORMAL) != JINK_OK) return 5;
      if (ask_worker(pool, subject, own_niceness) != own_niceness()) return 6;
    }
    return ask_worker(pool, subject, own_processor_count) == 1 && subject.has_right_outputs() ? 0 : 7;
  });
  CHECK(result == 0);
}

TEST_CASE("after a fork, models and runners work, and so does a pool without its workers") {
  Model model = load_cooked("wide_policy");
  Subject small(model, 1);
  Subject large(model, 27);
  Pool pool = Pool::create({.threads = 3, .wait = {.policy = JINK_WAIT_YIELD}});
  REQUIRE(small.runs_right(pool.executor()));
  for (int round = 0; round < 5; ++round) {  // Each fork finds the workers at another point of their warming.
    const std::uint64_t warmings = pool.stats().warmings;
    REQUIRE(eventually([&] { return pool.stats().warmings > warmings; }));
    const int result = in_child_process([&] {
      if (!small.runs_right(nullptr) || !small.runs_right(pool.executor())) return 1;
      if (!large.runs_right(pool.executor())) return 2;
      if (pool.submit(large.runner, large.sample.run()) != JINK_OK || pool.wait(large.runner) != JINK_OK) return 3;
      if (!large.has_right_outputs()) return 4;
      if (pool.stats().threads != 1 || pool.set_priority(JINK_PRIORITY_LOW) != JINK_ERROR_ORDER) return 5;

      // ThreadSanitizer cannot follow new threads in the child of a process that had several.
      if (!sanitized && !large.runs_right(Pool::create({.threads = 2}).executor())) return 6;
      small.runner = {};
      large.runner = {};
      model = {};
      pool = {};
      return 0;
    });
    CHECK(result == 0);
  }
  CHECK(large.runs_right(pool.executor()));
}

#endif
