#include "engine/platform/thread.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <ctime>

#include "engine/platform/posix/errors.hpp"

namespace jink::platform {
namespace {

Nanoseconds read_clock(clockid_t clock) {
  timespec time = {};
  clock_gettime(clock, &time);
  return time.tv_sec * second + time.tv_nsec;
}

}  // namespace

Nanoseconds now() { return read_clock(CLOCK_MONOTONIC); }

std::uint32_t Thread::set_up_new_thread() {
  prctl(PR_SET_TIMERSLACK, 1UL);  // By default a timer may be 50 microseconds late, to share a wake-up with others.
  return static_cast<std::uint32_t>(syscall(SYS_gettid));
}

Failure Thread::set_priority(Priority priority) {
  const bool realtime = priority == Priority::realtime;
  const int policy = realtime ? SCHED_FIFO : SCHED_OTHER;
  sched_param parameters = {};
  parameters.sched_priority = sched_get_priority_min(policy);
  const int error = pthread_setschedparam(std::bit_cast<pthread_t>(handle_), policy, &parameters);
  if (error != 0 || realtime) return failure_of(error);

  // Normal is what the main thread has, since the whole process may have been started with `nice`.
  constexpr std::array offsets = {0, 10, -10};
  const int niceness = getpriority(PRIO_PROCESS, process_id()) + offsets[static_cast<std::size_t>(priority)];
  return setpriority(PRIO_PROCESS, system_id_, niceness) == 0 ? Failure::none : failure_of(errno);
}

Failure Thread::set_affinity(const CpuSet& cpus) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (std::uint32_t cpu = 0; cpu < max_cpus; ++cpu) {
    if (cpus[cpu]) CPU_SET(cpu, &mask);
  }
  // Android has no pthread_setaffinity_np before API level 36.
  return sched_setaffinity(static_cast<pid_t>(system_id_), sizeof mask, &mask) == 0 ? Failure::none : Failure::refused;
}

Nanoseconds Thread::cpu_time() const {
  if (handle_ == 0) return 0;
  clockid_t clock = {};
  return pthread_getcpuclockid(std::bit_cast<pthread_t>(handle_), &clock) == 0 ? read_clock(clock) : 0;
}

void set_thread_name(const char* name) { prctl(PR_SET_NAME, name); }

}  // namespace jink::platform
