// A snapshot with its checksum made right, restored whole and for one agent, and then a run.
#include "engine/runtime/agents/snapshot.hpp"

#include <array>
#include <vector>

#include "tests/fuzz/exercise.hpp"

namespace {

using jink::fuzz::require;

std::vector<std::byte> saved(jink::Crowd& crowd) {
  std::vector<std::byte> bytes(crowd.snapshot_bytes());
  require(crowd.save(bytes) == JINK_OK, "a crowd can be saved");
  return bytes;
}

void run_all(jink::Crowd& crowd) {
  std::vector<std::uint64_t> ids(crowd.info().agents);
  crowd.list(ids);
  for (const std::uint64_t id : ids)
    require(crowd.observe(id, 0, std::array{1.0F, 2.0F}) == JINK_OK, "a listed agent is there");
  require(crowd.run() == JINK_OK, "a restored crowd runs");
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::span bytes = std::as_bytes(std::span(data, size));
  std::vector snapshot(bytes.begin(), bytes.end());
  jink::agents::reseal_snapshot(snapshot);

  jink::Crowd crowd = jink::fuzz::make_crowd();
  std::vector<std::byte> before = saved(crowd);
  if (crowd.restore_agent(3, 8, snapshot) == JINK_OK) before = saved(crowd);
  if (crowd.restore(snapshot) != JINK_OK) require(saved(crowd) == before, "a refused snapshot changes nothing");
  run_all(crowd);
  return 0;
}
