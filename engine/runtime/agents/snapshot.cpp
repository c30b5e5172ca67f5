#include "engine/runtime/agents/snapshot.hpp"

#include <algorithm>
#include <cstring>

#include "engine/runtime/agents/crowd.hpp"
#include "engine/runtime/canonical.hpp"
#include "linalg/cpu.hpp"

namespace jink::agents {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);

std::uint64_t load_word(const std::byte* from) {
  std::uint64_t word = 0;
  std::memcpy(&word, from, word_bytes);
  return word;
}

void store_word(std::byte* to, std::uint64_t word) { std::memcpy(to, &word, word_bytes); }

std::uint64_t checksum(const linalg::Isa& isa, std::span<const std::byte> snapshot) {
  return linalg::hash_bytes(isa, snapshot.data(), snapshot.size() - word_bytes);
}

std::uint64_t hash_state(const linalg::Isa& isa, std::uint64_t before, const jink_tensor_info& tensor) {
  const std::uint64_t parts[] = {before, linalg::hash_bytes(isa, tensor.name, std::strlen(tensor.name)),
                                 static_cast<std::uint64_t>(tensor.type),
                                 linalg::hash_bytes(isa, tensor.shape, tensor.rank * sizeof(std::int64_t))};
  return linalg::hash_bytes(isa, parts, sizeof parts);
}

void write_record(const jink_crowd& crowd, Slot slot, std::byte* to) {
  store_word(to, crowd.roster.ids()[slot]);
  store_word(to + word_bytes, crowd.ticks[slot]);
  to += 2 * word_bytes;
  for (const SnapshotLayout::State& state : crowd.snapshots.states) {
    runtime::copy_canonical(static_cast<kernels::Type>(state.type), crowd.row(slot) + state.offset, to, state.bytes);
    to += state.bytes;
  }
}

void read_record(jink_crowd& crowd, Slot slot, const std::byte* from) {
  crowd.ticks[slot] = load_word(from + word_bytes);
  from += 2 * word_bytes;
  for (const SnapshotLayout::State& state : crowd.snapshots.states) {
    std::memcpy(crowd.row(slot) + state.offset, from, state.bytes);
    from += state.bytes;
  }
}

jink_status save(const jink_crowd& crowd, std::span<const std::uint64_t> ids, void* bytes, std::size_t capacity,
                 std::size_t* size, jink_error* error) {
  const auto needed = static_cast<std::size_t>(crowd.snapshots.bytes(ids.size()));
  if (!bytes) return fail_null(error, "bytes");
  if (capacity < needed) {
    return fail(error, JINK_ERROR_ARGUMENT,
                {"the snapshot needs ", needed, " bytes, and there is room for ", capacity});
  }

  auto* begin = static_cast<std::byte*>(bytes);
  const SnapshotHeader header{snapshot_magic, snapshot_version, static_cast<std::uint32_t>(ids.size()),
                              crowd.snapshots.hash};
  std::memcpy(begin, &header, sizeof header);
  std::byte* to = begin + sizeof header;
  for (const std::uint64_t id : ids) {
    write_record(crowd, crowd.roster.find(id), to);
    to += crowd.snapshots.record_bytes;
  }
  store_word(to, checksum(*crowd.model().isa, {begin, needed}));
  if (size) *size = needed;
  return JINK_OK;
}

// The agents of a snapshot that has been checked.
struct Records {
  const std::byte* first = nullptr;
  std::size_t count = 0;
  std::size_t stride = 0;

  const std::byte* at(std::size_t index) const { return first + index * stride; }
  std::uint64_t id(std::size_t index) const { return load_word(at(index)); }
};

jink_status fail_damaged(jink_error* error) {
  return fail(error, JINK_ERROR_FORMAT, {"the snapshot is damaged, or its size is not the one that was saved"});
}

jink_status open(const jink_crowd& crowd, const void* bytes, std::size_t size, Records& records, jink_error* error) {
  if (!bytes && size != 0) return fail_null(error, "bytes");
  const std::span snapshot(static_cast<const std::byte*>(bytes), size);
  SnapshotHeader header{};
  if (size >= crowd.snapshots.bytes(0)) std::memcpy(&header, bytes, sizeof header);
  if (header.magic != snapshot_magic) return fail(error, JINK_ERROR_FORMAT, {"these bytes are not a crowd's snapshot"});
  if (header.version > snapshot_version) {
    return fail(error, JINK_ERROR_VERSION,
                {"the snapshot is of version ", header.version, ", from a newer Jink than this one"});
  }
  if (header.version == 0 || checksum(*crowd.model().isa, snapshot) != load_word(snapshot.last(word_bytes).data())) {
    return fail_damaged(error);
  }
  if (header.layout != crowd.snapshots.hash) {
    return fail(error, JINK_ERROR_INCOMPATIBLE,
                {"the snapshot is of a model whose state has other names, types or shapes"});
  }
  if (size != crowd.snapshots.bytes(header.agents)) return fail_damaged(error);

  records = {snapshot.data() + sizeof header, header.agents, crowd.snapshots.record_bytes};
  for (std::size_t index = 1; index < records.count; ++index) {
    if (records.id(index - 1) >= records.id(index)) return fail_damaged(error);
  }
  return JINK_OK;
}

}  // namespace

void SnapshotLayout::lay_out(const jink_model& model, std::uint32_t capacity, Carver& carver) {
  const auto is_state = [](const jink_tensor_info& tensor) { return tensor.state_partner != JINK_NONE; };
  const auto count = std::ranges::count_if(model.tensors.first(model.input_count), is_state);
  states = carver.take<State>(static_cast<std::size_t>(count));
  sorted_ids = carver.take<std::uint64_t>(capacity);
}

void SnapshotLayout::build(const jink_model& model, const Layout& layout) {
  auto next = states.begin();
  for (std::size_t input = 0; input < layout.inputs.size(); ++input) {
    const Field& field = layout.inputs[input];
    if (field.role == Role::state) *next++ = {input, field.offset, field.bytes, model.tensors[input].type};
  }
  std::ranges::sort(states, [&model](const State& left, const State& right) {
    const int order = std::strcmp(model.tensors[left.input].name, model.tensors[right.input].name);
    return order != 0 ? order < 0 : left.input < right.input;
  });

  record_bytes = 2 * word_bytes;
  for (const State& state : states) {
    hash = hash_state(*model.isa, hash, model.tensors[state.input]);
    record_bytes += state.bytes;
  }
}

void reseal_snapshot(std::span<std::byte> bytes) {
  if (bytes.size() >= word_bytes) store_word(bytes.last(word_bytes).data(), checksum(*linalg::choose_isa().isa, bytes));
}

}  // namespace jink::agents

using namespace jink;
using namespace jink::agents;

size_t jink_crowd_snapshot_bytes(const jink_crowd* crowd, size_t agents) {
  if (!crowd) return 0;
  const bool fits = agents <= (SIZE_MAX - crowd->snapshots.bytes(0)) / crowd->snapshots.record_bytes;
  return fits ? static_cast<std::size_t>(crowd->snapshots.bytes(agents)) : SIZE_MAX;
}

jink_status jink_crowd_save(jink_crowd* crowd, void* bytes, size_t capacity, size_t* size, jink_error* error) {
  if (!crowd) return fail_null(error, "crowd");
  const std::span<std::uint64_t> room = crowd->snapshots.sorted_ids;
  return save(*crowd, room.first(jink_crowd_list(crowd, room.data(), room.size())), bytes, capacity, size, error);
}

jink_status jink_crowd_save_agent(const jink_crowd* crowd, uint64_t id, void* bytes, size_t capacity, size_t* size,
                                  jink_error* error) {
  Slot slot = no_slot;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  return save(*crowd, {&id, 1}, bytes, capacity, size, error);
}

jink_status jink_crowd_restore(jink_crowd* crowd, const void* bytes, size_t size, jink_error* error) {
  if (!crowd) return fail_null(error, "crowd");
  Records records;
  if (const jink_status status = open(*crowd, bytes, size, records, error)) return status;
  if (records.count > crowd->roster.capacity()) {
    return fail(error, JINK_ERROR_FULL,
                {"the snapshot has ", records.count, " agents, and the crowd has room for ", crowd->roster.capacity()});
  }

  crowd->group.recall_all(*crowd);
  while (crowd->queue.size() != 0) crowd->queue.remove(crowd->queue.front());
  crowd->roster.clear();
  for (std::size_t index = 0; index < records.count; ++index) {
    read_record(*crowd, admit(*crowd, records.id(index)), records.at(index));
  }
  return JINK_OK;
}

jink_status jink_crowd_restore_agent(jink_crowd* crowd, uint64_t id, uint64_t saved_id, const void* bytes, size_t size,
                                     jink_error* error) {
  Slot slot = no_slot;
  Records records;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  if (const jink_status status = open(*crowd, bytes, size, records, error)) return status;

  for (std::size_t index = 0; index < records.count; ++index) {
    if (records.id(index) != saved_id) continue;
    reset(*crowd, slot);
    read_record(*crowd, slot, records.at(index));
    return JINK_OK;
  }
  return fail(error, JINK_ERROR_UNKNOWN_AGENT, {"the snapshot has no agent ", saved_id});
}
