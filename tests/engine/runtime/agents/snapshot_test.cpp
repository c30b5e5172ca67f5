#include "engine/runtime/agents/snapshot.hpp"

#include <bit>
#include <random>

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
  CHECK(snapshot_of(untidy) != snapshot_of(tidy));
  observe(tidy, 1);

  CHECK(snapshot_of(untidy) == snapshot_of(tidy));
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
  CHECK(actions_of(crowd, 1) == bare_actions(1, 1)[0]);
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
  play(crowd, 1);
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
  CHECK_REFUSED(crowd.restore(edited(offsetof(agents::SnapshotHeader, version), 3), &error), JINK_ERROR_VERSION,
                "newer");
  CHECK_REFUSED(crowd.restore(edited(offsetof(agents::SnapshotHeader, agents), 9), &error), JINK_ERROR_FORMAT,
                "damaged");
  CHECK_REFUSED(crowd.restore(edited(first_record, 1), &error), JINK_ERROR_FORMAT, "damaged");
  const std::size_t activity = first_record + 2 * (16 + 96) + 8;
  for (const std::size_t field :
       {offsetof(agents::ActivityHeader, action_record_bytes), offsetof(agents::ActivityHeader, request_record_bytes),
        offsetof(agents::ActivityHeader, queued), offsetof(agents::ActivityHeader, paused_rows)}) {
    CHECK_REFUSED(crowd.restore(edited(activity + field, 3), &error), JINK_ERROR_FORMAT, "damaged");
  }

  const Loaded wider(Policy{.memory_width = 32}.cook());
  Crowd other = make_crowd(2, wider.model), larger = make_crowd(3);
  CHECK_REFUSED(crowd.restore(snapshot_of(other), &error), JINK_ERROR_INCOMPATIBLE, "other names, types or shapes");
  CHECK_REFUSED(crowd.restore(snapshot_of(larger), &error), JINK_ERROR_FULL, "has 3 agents");
  CHECK_REFUSED(crowd.save(ByteVector(old.size() - 1), &error), JINK_ERROR_ARGUMENT,
                "needs " + std::to_string(old.size()) + " bytes");
  CHECK(snapshot_of(crowd) == current);
}

TEST_CASE("a save survives retraining, and keeps what still fits") {
  const Loaded first(cook_counter({"total", "twice"}));
  Crowd crowd = make_crowd(1, first.model);
  REQUIRE(crowd.observe(0, 0, std::array{5.0F}) == JINK_OK);
  REQUIRE(crowd.run() == JINK_OK);
  REQUIRE(crowd.observe(0, 0, std::array{1.0F}) == JINK_OK);
  const ByteVector saved = snapshot_of(crowd);

  const Loaded other_outputs(cook_counter({"total", "pair"})), other_senses(cook_counter({"total", "twice"}, "delta"));
  Crowd without_actions = make_crowd(1, other_outputs.model), without_requests = make_crowd(1, other_senses.model);
  REQUIRE(without_actions.restore(saved) == JINK_OK);
  CHECK_FALSE(agent_info(without_actions, 0).has_actions);
  REQUIRE(without_actions.run() == JINK_OK);
  CHECK(without_actions.read_in_place(0, 1, 2)[1] == 12);

  REQUIRE(without_requests.restore(saved) == JINK_OK);
  CHECK_FALSE(agent_info(without_requests, 0).waiting);
  CHECK(*without_requests.read_in_place(0, 0, 1) == 5);
  CHECK(*without_requests.read_in_place(0, 1, 1) == 10);
}

// Three crowds under a tight budget, whose agents do everything that agents can, as the frame's number decides.
struct Match {
  static constexpr std::uint64_t agents = 12;
  static constexpr std::size_t boss_width = 96;

  // All that the game can see after the frame. It leaves snapshots out, since they are what is being tested.
  std::vector<std::uint64_t> play_frame(std::uint32_t frame) {
    std::minstd_rand engine(frame * 7919 + 1);
    for (Crowd* crowd : {&fish, &birds}) {
      REQUIRE(crowd->set_noise(frame / 3, frame % 7 == 0) == JINK_OK);
      for (int move = 0; move < 3; ++move) {
        const std::uint64_t id = engine() % agents;
        const Senses senses = senses_of(id, frame);
        switch (engine() % 12) {
          case 0: REQUIRE(crowd->withdraw(id) == JINK_OK); break;
          case 1: REQUIRE(crowd->reset(id) == JINK_OK); break;
          case 2: REQUIRE((crowd->remove(id) == JINK_OK && crowd->add(id) == JINK_OK)); break;
          case 3: REQUIRE(crowd->observe(id, Policy::senses, senses) == JINK_OK); break;
          case 4: REQUIRE(crowd->observe(id, Policy::mask, open_mask) == JINK_OK); break;
          default:
            REQUIRE(crowd->observe(id, Policy::senses, senses) == JINK_OK);
            REQUIRE(crowd->observe(id, Policy::mask, open_mask) == JINK_OK);
        }
      }
    }
    if (frame % 5 == 0) REQUIRE(boss.observe(0, 0, std::vector(boss_width, static_cast<float>(frame) / 99)) == JINK_OK);

    jink_frame_report report;
    const jink_status status = scheduler.run_work(engine() % (9 * policy_model().info().work), nullptr, &report);
    std::vector<std::uint64_t> seen{static_cast<std::uint64_t>(status), report.answered, report.waiting, report.work};
    for (const Crowd* crowd : {&fish, &birds, &boss}) {
      for (std::uint64_t id = 0; id < crowd->info().agents; ++id) {
        const jink_agent_info agent = agent_info(*crowd, id);
        const float* action = crowd->read_in_place(id, 0, crowd == &boss ? boss_width : 3);
        seen.insert(seen.end(), {agent.tick, agent.waiting, action ? std::bit_cast<std::uint32_t>(*action) : 0});
      }
    }
    return seen;
  }

  std::vector<ByteVector> save() { return {snapshot_of(fish), snapshot_of(birds), snapshot_of(boss)}; }
  void restore(const std::vector<ByteVector>& saved) {
    for (std::size_t index = 0; Crowd* crowd : {&fish, &birds, &boss})
      REQUIRE(crowd->restore(saved[index++]) == JINK_OK);
  }

  const Model& boss_model;
  Crowd fish = make_crowd(agents), birds = make_crowd(agents), boss = make_crowd(1, boss_model);
  Scheduler scheduler = schedule({&fish, &boss, &birds});
};

TEST_CASE("a rollback to any frame replays bit for bit") {
  constexpr std::uint32_t frames = 200, replayed = 12;
  const Loaded large(cook_dense(Match::boss_width));
  Match match{large.model};
  std::vector<std::vector<ByteVector>> saves;
  std::vector<std::vector<std::uint64_t>> seen;
  for (std::uint32_t frame = 0; frame < frames; ++frame) {
    saves.push_back(match.save());
    seen.push_back(match.play_frame(frame));
  }
  REQUIRE(agent_info(match.boss, 0).tick > 5);
  REQUIRE(large.model.info().work > 5 * policy_model().info().work);

  for (std::uint32_t start = 0; start + replayed < frames; ++start) {
    CAPTURE(start);
    Match fresh{large.model};
    fresh.scheduler = {};
    fresh.restore(saves[start]);
    fresh.scheduler = schedule({&fresh.fish, &fresh.boss, &fresh.birds});
    match.restore(saves[start]);
    for (std::uint32_t frame = start; frame < start + replayed; ++frame) {
      REQUIRE(match.save() == saves[frame]);
      REQUIRE(match.play_frame(frame) == seen[frame]);
      REQUIRE(fresh.play_frame(frame) == seen[frame]);
    }
  }
}

TEST_CASE("a run of several rows that time has paused is saved too") {
  const Loaded large(cook_dense(256));
  Crowd crowd = make_crowd(4, large.model), restored = make_crowd(4, large.model);
  Scheduler scheduler = schedule({&crowd}), other = schedule({&restored});
  for (std::uint64_t id = 0; id < 4; ++id) {
    REQUIRE(crowd.observe(id, 0, std::vector(256, static_cast<float>(id))) == JINK_OK);
  }
  REQUIRE(scheduler.run_for(std::chrono::nanoseconds(1)) == JINK_PAUSED);
  REQUIRE(crowd.withdraw(1) == JINK_OK);
  REQUIRE(restored.restore(snapshot_of(crowd)) == JINK_OK);
  CHECK(restored.info().waiting == 3);

  REQUIRE(crowd.run() == JINK_OK);
  for (int frame = 0; frame < 100'000 && other.run_for(std::chrono::nanoseconds(1)) == JINK_PAUSED;) ++frame;
  CHECK(agent_info(restored, 3).tick == 1);
  CHECK(snapshot_of(restored) == snapshot_of(crowd));
}

}  // namespace
}  // namespace jink::test
