// Runs for a long time while pools, runners, crowds, agents and models come and go, and checks that memory stays flat.
//
//     soak [RUNS]      10,000,000 by default
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <random>
#include <string>

#include "linalg/generic/compiler.hpp"
#include "tests/support/samples/rows.hpp"
#include "tests/support/samples/samples.hpp"

namespace jink::test {
namespace {

constexpr std::uint64_t capacity = 12;
constexpr std::uint64_t frames_per_scene = 1000;
constexpr long allowed_growth_kib = 1024;

// ThreadSanitizer keeps a history of every thread that has lived, so under it the resident size is not Jink's.
#if defined(__SANITIZE_THREAD__) || defined(JINK_SANITIZED)
constexpr bool judges_growth = false;
#else
constexpr bool judges_growth = true;
#endif

// Well below the allowed growth, since the C library may or may not keep a freed block's pages.
constexpr std::size_t workspace_bytes = 64 * 1024;

void expect(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "soak: cannot %s\n", what);
  std::exit(1);
}

// 0 where the system does not tell.
long resident_kib() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmRSS:")) return std::stol(line.substr(line.find(':') + 1));
  }
  return 0;
}

// Everything that a game would make for one level, and destroy at its end.
class Scene {
 public:
  Scene(const std::array<cook::Bytes, 2>& files, const jink_allocator& allocator, std::minstd_rand& engine)
      : files_(files), allocator_(allocator), engine_(engine), model_(load()) {
    const jink_wait_policy policies[] = {JINK_WAIT_PACED, JINK_WAIT_BLOCK, JINK_WAIT_HYBRID};
    if (one_in(2)) {
      pool_ = Pool::create({.allocator = allocator,
                            .threads = 2,
                            .wait = {.policy = policies[engine() % 3]},
                            .workspace_bytes = workspace_bytes});
      expect(static_cast<bool>(pool_), "make a pool");
    }
    runner_ = Runner::create(model_, {.allocator = allocator});
    crowd_ = Crowd::create(model_, capacity, {.allocator = allocator});
    scheduler_ = Scheduler::create({.allocator = allocator});
    expect(runner_ && scheduler_.add(crowd_) == JINK_OK, "make a runner and a crowd");
    snapshot_.resize(crowd_.snapshot_bytes(capacity));
  }

  // Each frame is two runs: one of the crowd, and a bare one.
  void play() {
    jink_executor* executor = pool_.executor();
    Rows rows(model_, 1 + engine_() % 3);
    rows.run.executor = executor;
    for (std::uint64_t frame = 0; frame < frames_per_scene; ++frame) {
      stir();
      const std::uint64_t work = 3 * model_.info().work + engine_() % 1000;
      expect((one_in(2) ? crowd_.run(executor) : scheduler_.run_work(work, executor)) <= JINK_PAUSED, "run a crowd");
      expect(runner_.run(rows.run) == JINK_OK, "run a runner");
      if (one_in(100)) roll_back();
      if (one_in(300)) reload();
    }
  }

 private:
  bool one_in(std::uint32_t count) { return engine_() % count == 0; }

  Model load() {
    const std::span<const std::byte> bytes = files_[engine_() % 2].data;
    return Model::load(bytes.data(), bytes.size(), {.allocator = allocator_, .copy = true});
  }

  void stir() {
    const std::array<float, Policy::sense_count> senses = {0.5F, -1, 0.25F};
    const std::array<float, Policy::action_count> mask = {1, 1, 1};
    const jink_status removed = crowd_.remove(engine_() % capacity);
    expect(removed == JINK_OK || removed == JINK_ERROR_UNKNOWN_AGENT, "remove an agent");
    for (int asking = 0; asking < 3; ++asking) {
      const std::uint64_t id = engine_() % capacity;
      const jink_status added = crowd_.add(id);
      expect(added == JINK_OK || added == JINK_ERROR_DUPLICATE_AGENT, "add an agent");
      expect(crowd_.observe(id, Policy::senses, senses) == JINK_OK, "observe");
      expect(crowd_.observe(id, Policy::mask, mask) == JINK_OK, "observe");
    }
  }

  void roll_back() {
    expect(crowd_.save(snapshot_) == JINK_OK, "save");
    expect(crowd_.restore(std::span(snapshot_).first(crowd_.snapshot_bytes())) == JINK_OK, "restore");
  }

  void reload() {
    Model next = load();
    expect(crowd_.reload(next) == JINK_OK, "reload");
    runner_ = Runner::create(next, {.allocator = allocator_});
    model_ = std::move(next);
  }

  const std::array<cook::Bytes, 2>& files_;
  jink_allocator allocator_;
  std::minstd_rand& engine_;
  Model model_;
  Pool pool_;
  Runner runner_;
  Crowd crowd_;
  Scheduler scheduler_;
  ByteVector snapshot_;
};

int soak(std::uint64_t runs) {
  const std::array files = {Policy{.weights_seed = 1}.cook(), Policy{.weights_seed = 2}.cook()};
  const std::uint64_t scenes = std::max<std::uint64_t>(runs / (2 * frames_per_scene), 1);
  std::minstd_rand engine(1);
  CountingAllocator heap;
  long settled_kib = 0;
  for (std::uint64_t scene = 0; scene < scenes; ++scene) {
    Scene(files, heap.allocator(), engine).play();
    expect(heap.live_bytes == 0, "get all memory back");
    if (scene == scenes / 10) settled_kib = resident_kib();
  }

  const long final_kib = resident_kib();
  std::printf("%llu runs, %zu allocations, all freed; resident %ld KiB after a tenth, and %ld KiB at the end\n",
              static_cast<unsigned long long>(scenes * 2 * frames_per_scene), heap.calls, settled_kib, final_kib);
  expect(!judges_growth || final_kib != 0, "read the resident size");
  return judges_growth && final_kib > settled_kib + allowed_growth_kib ? 1 : 0;
}

}  // namespace
}  // namespace jink::test

int main(int argc, char** argv) {
  return jink::test::soak(argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 10'000'000);
}
