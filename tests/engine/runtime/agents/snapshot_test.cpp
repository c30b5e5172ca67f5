#include "engine/runtime/agents/snapshot.hpp"

#include "tests/engine/runtime/agents/players.hpp"
#include "tests/support/samples/refusal.hpp"

namespace jink::test {
namespace {

constexpr std::size_t first_record = sizeof(agents::SnapshotHeader);

TEST_CASE("equal agents give equal snapshots, whatever their history") {
  Crowd tidy = make_crowd(3);
  Crowd untidy = Crowd::create(policy_model(), 20);
  for (const std::uint64_t id : {9U, 2U, 0U, 1U}) REQUIRE(untidy.add(id) == JINK_OK);
  for (const std::uint64_t id : {9U, 2U, 2U, 0U}) play(untidy, id);
  for (const std::uint64_t id : {0U, 2U, 2U}) play(tidy, id);
  REQUIRE(untidy.remove(9) == JINK_OK);
  observe(untidy, 1);

  CHECK(snapshot_of(untidy) == snapshot_of(tidy));
  CHECK(snapshot_of(tidy).size() == 24 + 3 * (16 + 96) + 8);
}

TEST_CASE("all NaNs are saved alike") {
  const auto saved_with = [](std::uint32_t bits) {
    Crowd crowd = make_crowd(1);
    ByteVector bytes = snapshot_of(crowd);
    std::memcpy(&bytes[first_record + 16], &bits, sizeof bits);
    agents::reseal_snapshot(bytes);
    REQUIRE(crowd.restore(bytes) == JINK_OK);
    return snapshot_of(crowd);
  };
  CHECK(saved_with(0xffc0'0000) == saved_with(0x7fc0'1234));
  CHECK(saved_with(0x7f80'0000) != saved_with(0x7fc0'0000));
}

TEST_CASE("a restore replaces the crowd, from any address") {
  Crowd crowd = make_crowd(3, policy_model(), 1);
  play(crowd, 1);
  ByteVector room(crowd.snapshot_bytes() + 1);
  const std::span bytes = std::span(room).subspan(1);
  REQUIRE(crowd.save(bytes) == JINK_OK);

  play(crowd, 1);
  REQUIRE(crowd.remove(0) == JINK_OK);
  REQUIRE(crowd.add(77) == JINK_OK);
  observe(crowd, 77);
  REQUIRE(crowd.restore(bytes) == JINK_OK);

  std::vector<std::uint64_t> ids(3);
  CHECK(crowd.list(ids) == 3);
  CHECK(ids == std::vector<std::uint64_t>{0, 1, 2});
  CHECK(crowd.info().waiting == 0);
  CHECK(play(crowd, 1) == bare_actions(1, 2)[1]);
}

TEST_CASE("one agent is saved and restored without the others") {
  Crowd crowd = make_crowd(3);
  ByteVector one(crowd.snapshot_bytes(1));
  for (const std::uint64_t id : {0U, 1U}) play(crowd, id);
  REQUIRE(crowd.save_agent(1, one) == JINK_OK);
  const ByteVector all = snapshot_of(crowd);
  for (const std::uint64_t id : {0U, 1U, 2U}) play(crowd, id);

  REQUIRE(crowd.restore_agent(1, 1, one) == JINK_OK);
  CHECK(play(crowd, 1) == bare_actions(1, 2)[1]);
  CHECK(play(crowd, 0) == bare_actions(0, 3)[2]);
  REQUIRE(crowd.restore_agent(0, 0, all) == JINK_OK);
  CHECK(play(crowd, 0) == bare_actions(0, 2)[1]);

  REQUIRE(crowd.restore_agent(2, 1, one) == JINK_OK);
  const void* memory = crowd.read_in_place(2, Policy::next_memory, 24);
  CHECK(std::memcmp(memory, &one[first_record + 16], 96) == 0);
  CHECK_REFUSED(crowd.restore_agent(2, 2, one, &error), JINK_ERROR_UNKNOWN_AGENT, "snapshot has no agent 2");
}

TEST_CASE("a snapshot that does not fit is refused, and changes nothing") {
  Crowd crowd = make_crowd(2);
  const ByteVector old = snapshot_of(crowd);
  play(crowd, 0);
  const ByteVector current = snapshot_of(crowd);

  for (std::size_t at = 0; at < old.size(); ++at) {
    ByteVector flipped = old;
    flipped[at] ^= std::byte{0x10};
    CHECK(crowd.restore(flipped) != JINK_OK);
    CHECK(crowd.restore(ByteVector(old.data(), old.data() + at)) == JINK_ERROR_FORMAT);
  }

  const auto edited = [&](std::size_t at, int value) {
    ByteVector bytes = old;
    bytes[at] = static_cast<std::byte>(value);
    agents::reseal_snapshot(bytes);
    return bytes;
  };
  CHECK_REFUSED(crowd.restore(edited(offsetof(agents::SnapshotHeader, version), 2), &error), JINK_ERROR_VERSION,
                "newer");
  CHECK_REFUSED(crowd.restore(edited(offsetof(agents::SnapshotHeader, agents), 9), &error), JINK_ERROR_FORMAT,
                "damaged");
  CHECK_REFUSED(crowd.restore(edited(first_record, 1), &error), JINK_ERROR_FORMAT, "damaged");

  const Loaded wider(Policy{.memory_width = 32}.cook());
  Crowd other = make_crowd(2, wider.model), larger = make_crowd(3);
  CHECK_REFUSED(crowd.restore(snapshot_of(other), &error), JINK_ERROR_INCOMPATIBLE, "other names, types or shapes");
  CHECK_REFUSED(crowd.restore(snapshot_of(larger), &error), JINK_ERROR_FULL, "has 3 agents");
  CHECK_REFUSED(crowd.save(ByteVector(old.size() - 1), &error), JINK_ERROR_ARGUMENT, "needs 256 bytes");
  CHECK(snapshot_of(crowd) == current);
}

}  // namespace
}  // namespace jink::test
