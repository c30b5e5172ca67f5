#include "engine/platform/thread.hpp"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <initializer_list>

#include "engine/platform/posix/errors.hpp"
#include "engine/platform/waiting.hpp"

namespace jink::platform {
namespace {

// Signals are the host's business, except those that a fault raises: its crash handler has to see them.
sigset_t host_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGSYS, SIGPROF}) {
    sigdelset(&signals, fault);
  }
  return signals;
}

}  // namespace

Failure Thread::start(Entry entry, void* context) {
  struct Launch {
    Entry entry;
    void* context;
    std::atomic<std::uint32_t> system_id{0};  // Set once the new thread has read the rest.
  } launch{.entry = entry, .context = context};
  const auto enter = [](void* address) -> void* {
    auto& given = *static_cast<Launch*>(address);
    const Entry function = given.entry;
    void* const argument = given.context;
    auto* const system_id = &given.system_id;
    *system_id = set_up_new_thread();
    wake_all(system_id);
    function(argument);
    return nullptr;
  };

  const sigset_t blocked = host_signals();
  sigset_t saved;
  pthread_sigmask(SIG_BLOCK, &blocked, &saved);
  pthread_t thread = {};
  const int error = pthread_create(&thread, nullptr, enter, &launch);
  pthread_sigmask(SIG_SETMASK, &saved, nullptr);
  if (error != 0) return failure_of(error);

  while (launch.system_id == 0) wait_while(launch.system_id, 0);
  handle_ = std::bit_cast<std::uintptr_t>(thread);
  system_id_ = launch.system_id;
  return Failure::none;
}

void Thread::join() {
  if (handle_ != 0) pthread_join(std::bit_cast<pthread_t>(handle_), nullptr);
  handle_ = 0;
}

std::uintptr_t thread_id() { return std::bit_cast<std::uintptr_t>(pthread_self()); }

std::uint32_t process_id() { return static_cast<std::uint32_t>(getpid()); }

void yield() { sched_yield(); }

}  // namespace jink::platform
