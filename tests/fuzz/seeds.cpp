// Writes the seeds that no test leaves behind into the folder that JINK_SEED_FOLDER names.
#include "tests/support/seeds.hpp"

#include <vector>

#include "tests/engine/format/length_programs.hpp"
#include "tests/fuzz/exercise.hpp"
#include "tools/arrays/npy.hpp"

namespace jink::test {
namespace {

void keep_text(const char* target, const std::string& text) { keep_seed(target, std::as_bytes(std::span(text))); }

void keep_arrays() {
  using tools::Array;
  using tools::Kind;
  const tools::Arrays arrays{
      Array::zeros("half", {Kind::floating, 2}, {2, 3}), Array::zeros("double", {Kind::floating, 8}, {2, 1, 2}),
      Array::zeros("index", {Kind::signed_integer, 8}, {}), Array::zeros("pixel", {Kind::unsigned_integer, 1}, {0, 4}),
      Array::zeros("mask", {Kind::boolean, 1}, {5})};
  for (const Array& array : arrays) {
    std::string file = tools::write_npy(array);
    keep_text("npz", file);
    keep_text("npz", file.replace(file.find("False"), 5, "True "));
    keep_text("npz", tools::write_npz({array}));
  }
  keep_text("npz", tools::write_npz(arrays));
}

void keep_snapshots() {
  Crowd crowd = fuzz::make_crowd();
  Scheduler scheduler = Scheduler::create();
  fuzz::require(scheduler.add(crowd) == JINK_OK, "a crowd can be scheduled");
  for (const std::uint64_t id : {3, 8, 1000}) {
    const bool asked = crowd.observe(id, 0, std::array{1.0F, 2.0F}) == JINK_OK &&
                       crowd.observe(1000, 0, std::array{3.0F, 4.0F}) == JINK_OK;
    fuzz::require(asked && scheduler.run_work(1) == JINK_PAUSED, "a run pauses");
    std::vector<std::byte> snapshot(crowd.snapshot_bytes());
    fuzz::require(crowd.save(snapshot) == JINK_OK && crowd.remove(id) == JINK_OK, "a crowd can be saved");
    keep_seed("snapshot", snapshot);
  }
}

void keep_programs() {
  keep_seed("cooked", HandMadeLengths().write().data);
  keep_seed("cooked", hand_made_cache().data);
}

}  // namespace
}  // namespace jink::test

int main() {
  jink::test::keep_arrays();
  jink::test::keep_snapshots();
  jink::test::keep_programs();
}
