// Threads, and who is calling.
#pragma once

#include <cstdint>
#include <utility>

#include "engine/platform/clock.hpp"
#include "engine/platform/failure.hpp"
#include "engine/platform/topology.hpp"

namespace jink::platform {

enum class Priority : std::uint8_t { normal, low, high, realtime };

// Owns a thread, or none. Destroying it joins the thread.
class Thread {
 public:
  using Entry = void (*)(void* context);

  Thread() = default;
  Thread(Thread&& other) noexcept { swap(other); }
  Thread& operator=(Thread&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Thread() { join(); }

  // The thread leaves signals to the host, and its timers are as precise as the system allows.
  [[nodiscard]] Failure start(Entry entry, void* context);

  // Does nothing without a thread.
  void join();

  // Any thread may call these two, between `start` and `join`.
  [[nodiscard]] Failure set_priority(Priority priority);
  [[nodiscard]] Failure set_affinity(const CpuSet& cpus);

  // 0 without a thread.
  Nanoseconds cpu_time() const;

 private:
  // Sets up the calling thread in the ways that POSIX leaves to each system, and returns the system's own id for it.
  static std::uint32_t set_up_new_thread();

  void swap(Thread& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(system_id_, other.system_id_);
  }

  std::uintptr_t handle_ = 0;
  std::uint32_t system_id_ = 0;
};

// Names the calling thread, in UTF-8, for debuggers and profilers. Linux keeps 15 bytes.
void set_thread_name(const char* name);

// Never 0, and different for any two threads that are alive at once.
std::uintptr_t thread_id();

// Changes only in the child of a fork.
std::uint32_t process_id();

}  // namespace jink::platform
