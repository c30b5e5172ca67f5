#include "engine/platform/thread.hpp"

#include <process.h>

#include <array>
#include <bit>

#include "engine/platform/waiting.hpp"
#include "engine/platform/windows/system.hpp"

namespace jink::platform {
namespace {

Nanoseconds nanoseconds_in(const FILETIME& time) {
  return ((Nanoseconds{time.dwHighDateTime} << 32) | time.dwLowDateTime) * 100;
}

}  // namespace

Nanoseconds now() {
  LARGE_INTEGER count;
  LARGE_INTEGER rate;
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&rate);
  return count.QuadPart / rate.QuadPart * second + count.QuadPart % rate.QuadPart * second / rate.QuadPart;
}

Failure Thread::start(Entry entry, void* context) {
  struct Launch {
    Entry entry;
    void* context;
    std::atomic<std::uint32_t> unread{1};
  } launch{.entry = entry, .context = context};
  const auto enter = [](void* address) -> unsigned {
    auto& given = *static_cast<Launch*>(address);
    const Entry function = given.entry;
    void* const argument = given.context;
    auto* const unread = &given.unread;
    *unread = 0;
    wake_all(unread);
    function(argument);
    return 0;
  };
  handle_ = _beginthreadex(nullptr, 0, enter, &launch, 0, nullptr);
  if (handle_ == 0) return Failure::exhausted;
  while (launch.unread != 0) wait_while(launch.unread, 1);
  return Failure::none;
}

void Thread::join() {
  if (handle_ == 0) return;
  WaitForSingleObject(std::bit_cast<HANDLE>(handle_), INFINITE);
  CloseHandle(std::bit_cast<HANDLE>(handle_));
  handle_ = 0;
}

Failure Thread::set_priority(Priority priority) {
  constexpr std::array levels = {THREAD_PRIORITY_NORMAL, THREAD_PRIORITY_BELOW_NORMAL, THREAD_PRIORITY_HIGHEST,
                                 THREAD_PRIORITY_TIME_CRITICAL};
  const int level = levels[static_cast<std::size_t>(priority)];
  return SetThreadPriority(std::bit_cast<HANDLE>(handle_), level) ? Failure::none : last_failure();
}

// A thread's mask lies within one group of 64 processors: the first that the set touches.
Failure Thread::set_affinity(const CpuSet& cpus) {
  GROUP_AFFINITY affinity = {};
  for (std::size_t first = 0; first < max_cpus && affinity.Mask == 0; first += 64) {
    affinity.Group = static_cast<WORD>(first / 64);
    affinity.Mask = ((cpus >> first) & CpuSet(~0ULL)).to_ullong();
  }
  return SetThreadGroupAffinity(std::bit_cast<HANDLE>(handle_), &affinity, nullptr) ? Failure::none : Failure::refused;
}

Nanoseconds Thread::cpu_time() const {
  FILETIME created, exited, kernel, user;
  if (handle_ == 0 || !GetThreadTimes(std::bit_cast<HANDLE>(handle_), &created, &exited, &kernel, &user)) return 0;
  return nanoseconds_in(kernel) + nanoseconds_in(user);
}

std::uintptr_t thread_id() { return GetCurrentThreadId(); }

std::uint32_t process_id() { return GetCurrentProcessId(); }

// Looked up at run time, because Windows before 10 version 1607 lacks it.
void set_thread_name(const char* name) {
  using Describe = HRESULT(WINAPI*)(HANDLE, PCWSTR);
  const auto describe_thread = reinterpret_cast<Describe>(
      reinterpret_cast<void (*)()>(GetProcAddress(GetModuleHandleW(L"kernelbase.dll"), "SetThreadDescription")));
  std::array<wchar_t, 64> wide{};
  if (describe_thread != nullptr && to_utf16(name, wide)) describe_thread(GetCurrentThread(), wide.data());
}

}  // namespace jink::platform
