#include "engine/platform/thread.hpp"

#include <mach/mach.h>
#include <pthread.h>

#include <array>
#include <bit>
#include <ctime>

#include "engine/platform/posix/errors.hpp"

namespace jink::platform {
namespace {

Nanoseconds nanoseconds_in(const time_value_t& time) { return time.seconds * second + time.microseconds * microsecond; }

}  // namespace

Nanoseconds now() { return static_cast<Nanoseconds>(clock_gettime_nsec_np(CLOCK_UPTIME_RAW)); }

// Timers in the first latency tier are the least delayed to share a wake-up with others.
std::uint32_t Thread::set_up_new_thread() {
  const mach_port_t port = pthread_mach_thread_np(pthread_self());
  thread_latency_qos_policy_data_t policy = {LATENCY_QOS_TIER_0};
  thread_policy_set(port, THREAD_LATENCY_QOS_POLICY, reinterpret_cast<thread_policy_t>(&policy),
                    THREAD_LATENCY_QOS_POLICY_COUNT);
  return port;
}

Failure Thread::set_priority(Priority priority) {
  constexpr std::array levels = {31, 20, 45, 47};
  sched_param parameters = {};
  parameters.sched_priority = levels[static_cast<std::size_t>(priority)];
  const int policy = priority == Priority::realtime ? SCHED_RR : SCHED_OTHER;
  return failure_of(pthread_setschedparam(std::bit_cast<pthread_t>(handle_), policy, &parameters));
}

Failure Thread::set_affinity(const CpuSet& /*cpus*/) { return Failure::unsupported; }

Nanoseconds Thread::cpu_time() const {
  if (handle_ == 0) return 0;
  thread_basic_info_data_t info = {};
  mach_msg_type_number_t count = THREAD_BASIC_INFO_COUNT;
  thread_info(system_id_, THREAD_BASIC_INFO, reinterpret_cast<thread_info_t>(&info), &count);
  return nanoseconds_in(info.user_time) + nanoseconds_in(info.system_time);
}

void set_thread_name(const char* name) { pthread_setname_np(name); }

}  // namespace jink::platform
