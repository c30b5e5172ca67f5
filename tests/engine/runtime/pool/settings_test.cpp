#include <doctest/doctest.h>

#include <array>
#include <limits>
#include <string>

#include "engine/runtime/pool/cores.hpp"
#include "jink/jink.hpp"

using namespace jink;

namespace {

std::string refusal(const jink_pool_options& options, jink_status expected = JINK_ERROR_ARGUMENT) {
  jink_error error{};
  CHECK_FALSE(Pool::create(options, &error));
  CHECK(error.status == expected);
  return error.message;
}

}  // namespace

TEST_CASE("bad settings are refused by name") {
  CHECK(refusal({.threads = 65}) == "threads is 65, and must be from 1 to 64, counting the caller");
  CHECK(refusal({.max_submitted = 100'000}).starts_with("max_submitted is 100000"));
  CHECK(refusal({.workspace_bytes = SIZE_MAX}).starts_with("workspace_bytes"));
  CHECK(refusal({.wait = {.policy = static_cast<jink_wait_policy>(-1)}}) == "there is no such wait policy");
  CHECK(refusal({.wait = {.spin_us = 2'000'000}}).starts_with("spin_us is 2000000"));
  for (const float allowance : {-0.5F, 2.0F, std::numeric_limits<float>::quiet_NaN()}) {
    CHECK(refusal({.wait = {.cpu_allowance = allowance}}).starts_with("cpu_allowance"));
  }
  CHECK(refusal({.reserved = {1}}, JINK_ERROR_VERSION).starts_with("jink_pool_options"));

  const jink_allocator empty = {[](void*, std::size_t, std::size_t) -> void* { return nullptr; },
                                [](void*, void*, std::size_t, std::size_t) {}};
  CHECK(refusal({.allocator = empty}, JINK_ERROR_MEMORY).ends_with("for a pool"));

  jink_error error{};
  CHECK_FALSE(Jobs::create({.threads = 2}, &error));
  CHECK(std::string(error.message) == "submit is null");
}

TEST_CASE("null pointers give a status") {
  jink_pool_stats stats;
  CHECK(jink_pool_create(nullptr, nullptr, nullptr) == JINK_ERROR_ARGUMENT);
  CHECK(jink_pool_set_wait(nullptr, nullptr, nullptr) == JINK_ERROR_ARGUMENT);
  CHECK(jink_pool_expect(nullptr, nullptr, 1, 0, nullptr) == JINK_ERROR_ARGUMENT);
  CHECK(jink_pool_set_priority(nullptr, JINK_PRIORITY_LOW, nullptr) == JINK_ERROR_ARGUMENT);
  CHECK(jink_pool_pin(nullptr, nullptr, 0, nullptr) == JINK_ERROR_ARGUMENT);
  CHECK(jink_pool_describe(nullptr, &stats) == JINK_ERROR_ARGUMENT);
  CHECK(jink_pool_submit(nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == JINK_ERROR_ARGUMENT);
  CHECK(jink_pool_poll(nullptr, nullptr) == JINK_ERROR_ARGUMENT);
  CHECK(jink_pool_wait(nullptr, nullptr) == JINK_ERROR_ARGUMENT);
  CHECK(jink_pool_executor(nullptr) == nullptr);
  CHECK(jink_jobs_executor(nullptr) == nullptr);
  jink_pool_destroy(nullptr);
  jink_jobs_destroy(nullptr);
}

TEST_CASE("the default size follows the fast cores and the quota, and leaves room for the host") {
  const auto machine = [](unsigned long long cores, unsigned long long fast, double quota = 0) {
    return platform::Topology{.allowed = cores, .cores = cores, .performance_cores = fast, .quota = quota};
  };
  CHECK(pool::default_threads(machine(0x1, 0x1)) == 1);
  CHECK(pool::default_threads(machine(0x3, 0x3)) == 2);
  CHECK(pool::default_threads(machine(0xFF, 0xFF)) == 4);
  CHECK(pool::default_threads(machine(0x3FFF, 0x3F)) == 3);
  CHECK(pool::default_threads(machine(~0ULL, ~0ULL)) == 8);
  CHECK(pool::default_threads(machine(~0ULL, ~0ULL, 6)) == 3);
  CHECK(pool::default_threads(machine(~0ULL, ~0ULL, 1.5)) == 1);
  CHECK(pool::default_affinity(machine(0x3FFF, 0x3F), 3) == platform::CpuSet(0x3F));
  CHECK(pool::default_affinity(machine(0x3FFF, 0x3F), 8) == platform::CpuSet(0x3FFF));
}

TEST_CASE("the CPU's description agrees with what the runtime does") {
  jink_cpu_info cpu;
  REQUIRE(jink_cpu_describe(&cpu) == JINK_OK);
  CHECK(jink_isa_available(cpu.isa));
  CHECK(cpu.name[0] != '\0');
  CHECK((cpu.isa == JINK_ISA_PORTABLE || std::string(cpu.features).find(jink_isa_name(cpu.isa)) != std::string::npos));
  CHECK(cpu.usable_cores <= cpu.physical_cores);
  CHECK(Pool::create().stats().threads <= cpu.usable_cores);
}

#if !defined(__APPLE__)
TEST_CASE("workers can be pinned to a processor that the process may use") {
  const platform::CpuSet allowed = platform::read_topology().allowed;
  std::array<std::uint32_t, 1> cpus = {0};
  while (!allowed[cpus[0]]) ++cpus[0];
  Pool pool = Pool::create({.threads = 3, .name = "test"});
  CHECK(pool.pin(cpus) == JINK_OK);
  CHECK(jink_pool_pin(pool.get(), nullptr, 0, nullptr) == JINK_OK);
}
#endif
