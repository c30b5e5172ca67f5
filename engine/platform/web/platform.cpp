// WebAssembly without threads or files. The host supplies only a clock. A pool has no workers here, and models are
// loaded from memory.
#include <ctime>

#include "engine/platform/mapped_file.hpp"
#include "engine/platform/memory.hpp"
#include "engine/platform/readable_file.hpp"
#include "engine/platform/thread.hpp"
#include "engine/platform/waiting.hpp"

namespace jink::platform {

Nanoseconds now() {
  timespec time = {};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return Nanoseconds{time.tv_sec} * second + time.tv_nsec + 1;  // A page's clock starts at zero.
}

Topology read_topology() { return {.allowed = CpuSet(1), .cores = CpuSet(1), .performance_cores = CpuSet(1)}; }

Failure Thread::start(Entry /*entry*/, void* /*context*/) { return Failure::unsupported; }
void Thread::join() {}
Failure Thread::set_priority(Priority /*priority*/) { return Failure::unsupported; }
Failure Thread::set_affinity(const CpuSet& /*cpus*/) { return Failure::unsupported; }
Nanoseconds Thread::cpu_time() const { return 0; }

void set_thread_name(const char* /*name*/) {}
std::uintptr_t thread_id() { return 1; }
std::uint32_t process_id() { return 1; }

// Every wait may return for no reason, and with one thread there is nobody to wait for.
void yield() {}
void wait_while(const std::atomic<std::uint32_t>& /*word*/, std::uint32_t /*value*/) {}
void wake_all(const std::atomic<std::uint32_t>* /*word*/) {}

Alarm::Alarm() = default;
Alarm::~Alarm() = default;
void Alarm::sleep_until(Nanoseconds /*deadline*/) {}
void Alarm::ring() {}

ReadableFile::~ReadableFile() = default;
Failure ReadableFile::open(const char* /*path*/) { return Failure::unsupported; }
Failure ReadableFile::read(std::span<std::byte> /*bytes*/) { return Failure::unsupported; }

Failure MappedFile::open(const char* /*path*/) { return Failure::unsupported; }
void MappedFile::close() {}

Failure lock_pages(std::span<const std::byte> /*bytes*/) { return Failure::unsupported; }
void unlock_pages(std::span<const std::byte> /*bytes*/) {}

}  // namespace jink::platform
