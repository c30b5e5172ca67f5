// A run makes no system call: a child process runs under a seccomp filter that kills it at any but the one to exit.
// Sanitizers make calls of their own, so their builds leave this out.
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define JINK_SANITIZED
#endif
#endif

#if defined(__linux__) && !defined(JINK_SANITIZED) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

#include <doctest/doctest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>

#include "tests/support/samples/rows.hpp"
#include "tests/support/samples/samples.hpp"

namespace jink::test {
namespace {

enum Outcome : std::uint8_t { succeeded, failed, no_seccomp, killed };

Outcome without_system_calls(const std::function<bool()>& action) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                           BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
                           BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL)};
    const sock_fprog filter{std::size(rules), rules};
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
      _exit(no_seccomp);
    }
    _exit(action() ? succeeded : failed);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? static_cast<Outcome>(WEXITSTATUS(status)) : killed;
}

TEST_CASE("the filter catches a system call") {
  CHECK(without_system_calls([] { return syscall(SYS_getppid) != 0; }) == killed);
}

TEST_CASE("a run makes no system call") {
  for (const cook::Bytes& file : {Policy().cook(), cook_vision(), cook_indexing(), cook_sequence(), cook_dense(512)}) {
    const Loaded loaded(file);
    Runner runner = Runner::create(loaded.model, {.strategy = JINK_STRATEGY_EXACT});
    const Rows rows(loaded.model, 21);
    CHECK(without_system_calls([&] {
            jink_error error;
            return runner.run(rows.run) == JINK_OK && runner.warm() == JINK_OK && runner.begin(rows.run) == JINK_OK &&
                   runner.resume(5000) == JINK_PAUSED && runner.warm(&error) == JINK_ERROR_ORDER &&
                   runner.resume(UINT64_MAX) == JINK_OK;
          }) == succeeded);
  }
}

TEST_CASE("a crowd's frame makes no system call") {
  const Loaded loaded(cook_dense(16));
  Crowd crowd = Crowd::create(loaded.model, 4);
  Scheduler scheduler = Scheduler::create();
  ByteVector snapshot(crowd.snapshot_bytes(1));
  CHECK(without_system_calls([&] {
          float values[16] = {};
          return scheduler.add(crowd) == JINK_OK && crowd.add(7) == JINK_OK && crowd.observe(7, 0, values) == JINK_OK &&
                 scheduler.run_work(10) == JINK_PAUSED && crowd.run() == JINK_OK &&
                 crowd.read(7, 0, values) == JINK_OK && crowd.save(snapshot) == JINK_OK &&
                 crowd.restore(snapshot) == JINK_OK && crowd.remove(7) == JINK_OK;
        }) == succeeded);
}

}  // namespace
}  // namespace jink::test

#endif
