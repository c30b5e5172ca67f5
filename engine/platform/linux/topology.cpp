#include "engine/platform/linux/topology.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <string_view>

namespace jink::platform {
namespace {

// Removes and returns the text before the first `separator`, which goes too.
std::string_view take_until(std::string_view& text, char separator) {
  const std::size_t length = std::min(text.find(separator), text.size());
  const std::string_view head(text.data(), length);
  text.remove_prefix(std::min(length + 1, text.size()));
  return head;
}

// The number that the text starts with, or 0 for such as "max" and "-1".
std::uint64_t number_in(std::string_view text) {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// Such as "0-3,8".
CpuSet cpus_in(std::string_view list) {
  CpuSet cpus;
  for (list = take_until(list, '\n'); !list.empty();) {
    std::string_view range = take_until(list, ',');
    const std::uint64_t first = number_in(take_until(range, '-'));
    const std::uint64_t last = range.empty() ? first : number_in(range);
    for (std::uint64_t cpu = first; cpu <= last && cpu < max_cpus; ++cpu) cpus[cpu] = true;
  }
  return cpus;
}

// Reads the kernel's small text files. A missing one is empty, and each text lasts until the next read.
class SystemFiles {
 public:
  explicit SystemFiles(const char* root) : root_(root) {}

  std::string_view read(const char* mount, std::string_view folder, const char* name) {
    std::array<char, 1024> path{};
    std::snprintf(path.data(), path.size(), "%s%s%.*s/%s", root_, mount, static_cast<int>(folder.size()), folder.data(),
                  name);
    const int file = open(path.data(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return "";
    const ssize_t size = ::read(file, text_.data(), text_.size());
    close(file);
    return {text_.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
  }

  std::string_view read_cpu(std::uint32_t cpu, const char* folder, const char* name) {
    std::array<char, 64> path{};
    std::snprintf(path.data(), path.size(), "/cpu%u%s", cpu, folder);
    return read("/sys/devices/system/cpu", path.data(), name);
  }

 private:
  const char* root_;
  std::array<char, 4096> text_{};
};

CpuSet one_cpu_per_core(SystemFiles& files, CpuSet unseen) {
  CpuSet cores;
  for (std::uint32_t cpu = 0; cpu < max_cpus; ++cpu) {
    if (!unseen[cpu]) continue;
    cores[cpu] = true;
    unseen &= ~cpus_in(files.read_cpu(cpu, "/topology", "thread_siblings_list"));
  }
  return cores;
}

// Intel lists its performance cores. Arm rates every core, and an efficiency core has under 60% of the best rating.
CpuSet performance_cores_among(SystemFiles& files, const CpuSet& cores) {
  if (const CpuSet listed = cores & cpus_in(files.read("/sys/devices", "/cpu_core", "cpus")); listed.any()) {
    return listed;
  }
  std::array<std::uint32_t, max_cpus> capacity{};
  for (std::uint32_t cpu = 0; cpu < max_cpus; ++cpu) {
    if (cores[cpu]) capacity[cpu] = static_cast<std::uint32_t>(number_in(files.read_cpu(cpu, "", "cpu_capacity")));
  }
  const double least = 0.6 * *std::max_element(capacity.begin(), capacity.end());
  CpuSet fast;
  for (std::uint32_t cpu = 0; cpu < max_cpus; ++cpu) fast[cpu] = cores[cpu] && capacity[cpu] >= least;
  return fast;
}

void read_caches(SystemFiles& files, Topology& topology) {
  std::uint32_t cpu = 0;
  while (!topology.performance_cores[cpu]) ++cpu;
  for (const char* cache : {"/cache/index0", "/cache/index1", "/cache/index2", "/cache/index3"}) {
    if (files.read_cpu(cpu, cache, "type").starts_with("Instruction")) continue;
    const std::size_t bytes = number_in(files.read_cpu(cpu, cache, "size")) * 1024;
    const std::uint64_t level = number_in(files.read_cpu(cpu, cache, "level"));
    if (level == 1) topology.l1_bytes = bytes;
    if (level == 2) topology.l2_bytes = bytes;
    if (level == 3) topology.l3_bytes = bytes;
  }
}

// One control group's limit in cores, or 0, from the files of either version of the interface.
double quota_of(SystemFiles& files, std::string_view group) {
  std::string_view limit = files.read("/sys/fs/cgroup", group, "cpu.max");
  std::uint64_t time = number_in(take_until(limit, ' '));
  std::uint64_t period = number_in(limit);
  if (period == 0) {
    time = number_in(files.read("/sys/fs/cgroup/cpu", group, "cpu.cfs_quota_us"));
    period = number_in(files.read("/sys/fs/cgroup/cpu", group, "cpu.cfs_period_us"));
  }
  return period == 0 ? 0 : static_cast<double>(time) / static_cast<double>(period);
}

// Whether a line of /proc/self/cgroup with these controllers governs CPU time. Version 2 names none.
bool governs_cpu(std::string_view controllers) {
  if (controllers.empty()) return true;
  while (!controllers.empty()) {
    if (take_until(controllers, ',') == "cpu") return true;
  }
  return false;
}

// The tightest limit on the process's control groups and their ancestors.
double read_quota(const char* root, SystemFiles& files) {
  double tightest = 0;
  SystemFiles membership(root);
  for (std::string_view lines = membership.read("/proc", "/self", "cgroup"); !lines.empty();) {
    std::string_view group = take_until(lines, '\n');
    take_until(group, ':');
    if (!governs_cpu(take_until(group, ':'))) continue;
    while (true) {
      const double quota = quota_of(files, group);
      if (quota > 0 && (tightest == 0 || quota < tightest)) tightest = quota;
      const std::size_t parent = group.rfind('/');
      if (parent == std::string_view::npos) break;
      group.remove_suffix(group.size() - parent);
    }
  }
  return tightest;
}

// Empty if the thread has gone. 0 is the calling thread.
CpuSet affinity_of(pid_t thread) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  sched_getaffinity(thread, sizeof mask, &mask);
  CpuSet cpus;
  for (std::uint32_t cpu = 0; cpu < max_cpus; ++cpu) cpus[cpu] = CPU_ISSET(cpu, &mask) != 0;
  return cpus;
}

CpuSet affinity_of_all_threads() {
  CpuSet cpus;
  DIR* threads = opendir("/proc/self/task");
  if (threads == nullptr) return cpus;
  while (const dirent* entry = readdir(threads)) cpus |= affinity_of(static_cast<pid_t>(number_in(entry->d_name)));
  closedir(threads);
  return cpus;
}

// Read as the library is loaded, which for most programs is before `main` can pin anything.
const CpuSet affinity_at_load = affinity_of(0);

}  // namespace

Topology read_topology(const char* root, const CpuSet& allowed) {
  SystemFiles files(root);
  Topology topology;
  topology.allowed = allowed.any() ? allowed : CpuSet(1);
  topology.cores = one_cpu_per_core(files, topology.allowed);
  topology.performance_cores = performance_cores_among(files, topology.cores);
  topology.quota = read_quota(root, files);
  read_caches(files, topology);
  return topology;
}

// Linux has an affinity mask for each thread, and none for the process. The main thread's stands for it, unless that is
// a single core. Then the host may have pinned just this thread, so whatever the process had before, or has on another
// thread, counts too. Under `taskset`, all of these are the same core.
Topology read_topology() {
  const Topology topology = read_topology("", affinity_of(getpid()));
  if (topology.cores.count() > 1) return topology;
  return read_topology("", topology.allowed | affinity_at_load | affinity_of_all_threads());
}

}  // namespace jink::platform
