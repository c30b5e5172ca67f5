#include "engine/runtime/agents/snapshot.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/runtime/agents/crowd.hpp"
#include "engine/runtime/canonical.hpp"
#include "linalg/cpu.hpp"

namespace jink::agents {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);
constexpr std::size_t queue_entry_bytes = word_bytes + sizeof(FrameNumber);

// The size of what each section holds for one agent.
struct RecordSizes {
  explicit RecordSizes(const RowLayout& layout)
      : state(2 * word_bytes + layout.states.bytes),
        action(2 + layout.actions.fields.size() + layout.actions.bytes),
        request(1 + layout.observations.fields.size() + layout.observations.bytes),
        paused_row(word_bytes + layout.observations.bytes) {}

  std::uint64_t first_part(std::uint64_t agents) const { return sizeof(SnapshotHeader) + agents * state + word_bytes; }
  std::uint64_t per_agent() const { return state + action + request + queue_entry_bytes + paused_row; }
  std::uint64_t whole(std::uint64_t agents) const {
    return first_part(agents) + sizeof(ActivityHeader) + agents * (action + request + queue_entry_bytes) +
           std::min<std::uint64_t>(agents, most_paused_rows) * paused_row + word_bytes;
  }

  std::uint64_t state;
  std::uint64_t action;
  std::uint64_t request;
  std::uint64_t paused_row;
};

struct Writer {
  template <class Value>
  void put(const Value& value) {
    std::memcpy(at, &value, sizeof value);
    at += sizeof value;
  }
  void put_zeros(std::size_t bytes) { at = std::fill_n(at, bytes, std::byte{0}); }
  void put_field(const Field& field, const std::byte* row, bool has_value = true) {
    if (!has_value) return put_zeros(field.shape_bytes() + field.bytes);
    at = std::copy_n(row + field.shape_offset, field.shape_bytes(), at);
    const std::size_t bytes = field.actual_bytes(row);
    runtime::copy_canonical(static_cast<kernels::Type>(field.tensor->type), row + field.offset, at, bytes);
    at += bytes;
    put_zeros(field.bytes - bytes);
  }

  std::byte* at;
};

struct Reader {
  template <class Value>
  Value get() {
    Value value;
    std::memcpy(&value, at, sizeof value);
    at += sizeof value;
    return value;
  }
  bool get_flag() { return *at++ != std::byte{0}; }
  void get_field(const Field& field, std::byte* row) {
    for (std::size_t axis = 0; field.varies && axis < field.tensor->rank; ++axis) {
      field.shape_in(row)[axis] = std::clamp<std::int64_t>(get<std::int64_t>(), 0, field.tensor->shape[axis]);
    }
    std::memcpy(row + field.offset, at, field.actual_bytes(row));
    at += field.bytes;
  }

  const std::byte* at;
};

std::uint64_t checksum(const linalg::Isa& isa, const std::byte* begin, const std::byte* end) {
  return linalg::hash_bytes(isa, begin, static_cast<std::size_t>(end - begin));
}

// ---- Saving ----

void write_state(const jink_crowd& crowd, Slot slot, Writer& writer) {
  writer.put(crowd.index.ids()[slot]);
  writer.put(crowd.ticks[slot]);
  for (const Field* field : crowd.layout.states.fields) {
    if (field->tensor->kept) {
      crowd.group.copy_settled_state(crowd, slot, *field, std::exchange(writer.at, writer.at + field->bytes));
    } else {
      writer.put_field(*field, crowd.input_row(slot));
    }
  }
}

void write_actions(const jink_crowd& crowd, Slot slot, Writer& writer) {
  const std::byte* row = crowd.action_row(slot);
  const RowLayout& layout = crowd.layout;
  writer.put(row[layout.status_byte]);
  writer.put(row[layout.answered_flag]);
  for (const Field* field : layout.actions.fields) writer.put(row[layout.flags_begin + field->number]);
  for (const Field* field : layout.actions.fields) {
    writer.put_field(*field, row, row[layout.flags_begin + field->number] != std::byte{0});
  }
}

void write_request(const jink_crowd& crowd, Slot slot, Writer& writer) {
  const std::span<Field*> fields = crowd.layout.observations.fields;
  writer.put(crowd.queue.has_request(slot));
  for (const Field* field : fields) writer.put(crowd.queue.has_written(slot, field->number));
  for (const Field* field : fields) {
    writer.put_field(*field, crowd.input_row(slot), crowd.queue.has_written(slot, field->number));
  }
}

// Writes the sections of the requests, the queue and the paused run, up to the last row of that run.
void write_all_requests(const jink_crowd& crowd, std::span<const std::uint64_t> ids, ActivityHeader& header,
                        Writer& writer) {
  for (const std::uint64_t id : ids) write_request(crowd, crowd.index.find(id), writer);

  header.queued = static_cast<std::uint32_t>(crowd.queue.size());
  for (Slot slot = crowd.queue.front(); slot != no_slot; slot = crowd.queue.next(slot)) {
    writer.put(crowd.index.ids()[slot]);
    writer.put<FrameNumber>(crowd.frame - crowd.queue.asked_in(slot));
  }
  writer.put_zeros((ids.size() - crowd.queue.size()) * queue_entry_bytes);

  const Group& group = crowd.group;
  if (!group.active()) return;
  header.paused_rows = group.members();
  header.work_paid = group.progress().work_paid;
  header.work_left = group.progress().work_left;
  header.seed = group.noise().seed;
  header.noise_off = group.noise().off;
  header.frames_since_asked = crowd.frame - group.asked_in();
  header.frames_waited = crowd.frame - crowd.entry.paused.waits_since;
  header.goes_last = crowd.entry.paused.goes_last;
  for (std::uint32_t row = 0; row < group.rows(); ++row) {
    if (group.slots()[row] == no_slot) continue;
    writer.put(crowd.index.ids()[group.slots()[row]]);
    for (const Field* field : crowd.layout.observations.fields) {
      writer.put_field(*field, group.copied_inputs(row, crowd.layout));
    }
  }
}

// With `with_requests`, the ids must be those of all the agents.
jink_status save(const jink_crowd& crowd, std::span<const std::uint64_t> ids, bool with_requests, void* bytes,
                 std::size_t capacity, std::size_t* size, jink_error* error) {
  const RowLayout& layout = crowd.layout;
  const RecordSizes sizes(layout);
  const std::uint64_t needed = sizes.whole(ids.size());
  if (!bytes) return fail_null(error, "bytes");
  if (capacity < needed) {
    return fail(error, JINK_ERROR_ARGUMENT,
                {"the snapshot needs ", needed, " bytes, and there is room for ", capacity});
  }

  const bool is_active = (with_requests && crowd.waiting() != 0) || std::ranges::any_of(ids, [&](std::uint64_t id) {
                           const Slot slot = crowd.index.find(id);
                           return crowd.has_actions(slot) || crowd.status(slot) != JINK_OK;
                         });
  auto* const begin = static_cast<std::byte*>(bytes);
  Writer writer{begin};
  writer.put(SnapshotHeader{.magic = snapshot_magic,
                            .version = is_active ? 2U : 1U,
                            .agents = static_cast<std::uint32_t>(ids.size()),
                            .state_hash = layout.states.hash});
  for (const std::uint64_t id : ids) write_state(crowd, crowd.index.find(id), writer);
  writer.put<std::uint64_t>(is_active ? 0 : checksum(*crowd.model().isa, begin, writer.at));

  ActivityHeader activity{.action_hash = layout.actions.hash,
                          .action_record_bytes = sizes.action,
                          .observation_hash = layout.observations.hash,
                          .request_record_bytes = sizes.request};
  Writer activity_writer = writer;
  writer.at += sizeof activity;
  for (const std::uint64_t id : ids) write_actions(crowd, crowd.index.find(id), writer);
  if (with_requests) write_all_requests(crowd, ids, activity, writer);
  activity_writer.put(activity);

  writer.put_zeros(static_cast<std::size_t>(begin + needed - word_bytes - writer.at));
  writer.put(checksum(*crowd.model().isa, begin, writer.at));
  if (size) *size = static_cast<std::size_t>(needed);
  return JINK_OK;
}

// ---- Restoring ----

// The sections of a snapshot that has been checked. One that is absent, or does not fit the model, is null.
struct Sections {
  std::uint64_t id(std::size_t agent) const { return Reader{states + agent * sizes.state}.get<std::uint64_t>(); }

  RecordSizes sizes;
  std::size_t agents = 0;
  ActivityHeader activity{};
  const std::byte* states = nullptr;
  const std::byte* actions = nullptr;
  const std::byte* requests = nullptr;  // The queue and the paused run follow it.
};

jink_status fail_damaged(jink_error* error) {
  return fail(error, JINK_ERROR_FORMAT, {"the snapshot is damaged, or its size is not the one that was saved"});
}

// `part` is the second part, without the final checksum. False if it is damaged.
bool open_activity(const RowLayout& layout, std::span<const std::byte> part, Sections& sections) {
  if (part.size() < sizeof(ActivityHeader)) return false;
  Reader reader{part.data()};
  const ActivityHeader& activity = sections.activity = reader.get<ActivityHeader>();
  const std::uint64_t agents = sections.agents;
  const std::uint64_t room = part.size() - sizeof(ActivityHeader);
  if (agents == 0) return room == 0;
  if (activity.action_record_bytes > room / agents) return false;

  if (activity.action_hash == layout.actions.hash) {
    if (activity.action_record_bytes != sections.sizes.action) return false;
    sections.actions = reader.at;
  }
  if (activity.observation_hash != layout.observations.hash) return true;
  const std::uint64_t paused_room = std::min<std::uint64_t>(agents, most_paused_rows);
  sections.requests = reader.at + agents * activity.action_record_bytes;
  return activity.request_record_bytes == sections.sizes.request && activity.queued <= agents &&
         activity.paused_rows <= paused_room &&
         room == agents * (activity.action_record_bytes + sections.sizes.request + queue_entry_bytes) +
                     paused_room * sections.sizes.paused_row;
}

jink_status open_snapshot(const jink_crowd& crowd, const void* bytes, std::size_t size, Sections& sections,
                          jink_error* error) {
  if (!bytes && size != 0) return fail_null(error, "bytes");
  const auto* begin = static_cast<const std::byte*>(bytes);
  const auto header = size >= sections.sizes.first_part(0) ? Reader{begin}.get<SnapshotHeader>() : SnapshotHeader{};
  if (header.magic != snapshot_magic) return fail(error, JINK_ERROR_FORMAT, {"these bytes are not a crowd's snapshot"});
  if (header.version > snapshot_version) {
    return fail(error, JINK_ERROR_VERSION,
                {"the snapshot is of version ", header.version, ", from a newer Jink than this one"});
  }
  const std::byte* end = begin + size - word_bytes;
  if (header.version == 0 || checksum(*crowd.model().isa, begin, end) != Reader{end}.get<std::uint64_t>()) {
    return fail_damaged(error);
  }
  if (header.state_hash != crowd.layout.states.hash) {
    return fail(error, JINK_ERROR_INCOMPATIBLE,
                {"the snapshot is of a model whose state has other names, types or shapes"});
  }

  const std::uint64_t first_part = sections.sizes.first_part(header.agents);
  sections.agents = header.agents;
  sections.states = begin + sizeof header;
  if (header.version != 1 || size != first_part) {
    if (size < first_part + word_bytes || !open_activity(crowd.layout, {begin + first_part, end}, sections)) {
      return fail_damaged(error);
    }
  }
  for (std::size_t agent = 1; agent < sections.agents; ++agent) {
    if (sections.id(agent - 1) >= sections.id(agent)) return fail_damaged(error);
  }
  return JINK_OK;
}

// Gives a slot the tick, the state and the actions of the snapshot's agent number `agent`.
void read_agent(jink_crowd& crowd, Slot slot, const Sections& sections, std::size_t agent) {
  const RowLayout& layout = crowd.layout;
  Reader reader{sections.states + agent * sections.sizes.state + word_bytes};
  crowd.ticks[slot] = reader.get<std::uint64_t>();
  for (const Field* field : layout.states.fields) reader.get_field(*field, crowd.input_row(slot));

  std::byte* row = crowd.action_row(slot);
  if (!sections.actions) {
    std::memset(row, 0, layout.action_row_bytes);
    return;
  }
  reader = {sections.actions + agent * sections.sizes.action};
  row[layout.status_byte] = reader.get<std::byte>();
  row[layout.answered_flag] = std::byte{reader.get_flag()};
  for (const Field* field : layout.actions.fields)
    row[layout.flags_begin + field->number] = std::byte{reader.get_flag()};
  for (const Field* field : layout.actions.fields) reader.get_field(*field, row);
}

// The checksum has ruled out accidents. So here and in the queue an id that is unknown or repeated is simply skipped.
void read_paused_run(jink_crowd& crowd, const ActivityHeader& activity, Reader reader) {
  for (std::uint32_t row = 0; row < activity.paused_rows; ++row) {
    const Slot slot = crowd.index.find(reader.get<std::uint64_t>());
    if (slot == no_slot || crowd.queue.holds(slot)) {
      reader.at += crowd.layout.observations.bytes;
      continue;
    }
    for (const Field* field : crowd.layout.observations.fields) reader.get_field(*field, crowd.input_row(slot));
    crowd.queue.push_back(slot, crowd.frame - activity.frames_since_asked);
  }

  Group& group = crowd.group;
  const std::uint32_t rows = group.choose(crowd);
  if (rows == 0) return;
  group.take(crowd, rows);
  group.begin(crowd, {.seed = activity.seed, .off = activity.noise_off != 0});
  group.catch_up_to({.work_paid = activity.work_paid, .work_left = activity.work_left});
  crowd.entry.paused = {.waits_since = crowd.frame - activity.frames_waited, .goes_last = activity.goes_last != 0};
}

void read_request(jink_crowd& crowd, Slot slot, Reader reader) {
  if (!reader.get_flag()) return;
  const std::span<Field*> fields = crowd.layout.observations.fields;
  Reader values{reader.at + fields.size()};
  crowd.queue.ask(slot, crowd.frame);
  for (const Field* field : fields) {
    if (reader.get_flag()) {
      values.get_field(*field, crowd.input_row(slot));
      crowd.queue.note_written(slot, field->number, crowd.frame);
    } else {
      values.at += field->shape_bytes() + field->bytes;
    }
  }
}

// The paused run comes first. It copies its observations, which a newer request of the same agent then replaces.
void read_all_requests(jink_crowd& crowd, const Sections& sections) {
  Reader queue{sections.requests + sections.agents * sections.sizes.request};
  read_paused_run(crowd, sections.activity, {queue.at + sections.agents * queue_entry_bytes});
  for (std::uint32_t entry = 0; entry < sections.activity.queued; ++entry) {
    const Slot slot = crowd.index.find(queue.get<std::uint64_t>());
    const auto frames_waited = queue.get<FrameNumber>();
    if (slot != no_slot && !crowd.queue.holds(slot)) crowd.queue.push_back(slot, crowd.frame - frames_waited);
  }
  for (std::size_t agent = 0; agent < sections.agents; ++agent) {
    read_request(crowd, crowd.index.find(sections.id(agent)), {sections.requests + agent * sections.sizes.request});
  }
}

}  // namespace

void reseal_snapshot(std::span<std::byte> bytes) {
  if (bytes.size() < word_bytes) return;
  std::byte* end = bytes.last(word_bytes).data();
  Writer{end}.put(checksum(*linalg::choose_isa().isa, bytes.data(), end));
}

}  // namespace jink::agents

using namespace jink;
using namespace jink::agents;

size_t jink_crowd_snapshot_bytes(const jink_crowd* crowd, size_t agents) {
  if (!crowd) return 0;
  const RecordSizes sizes(crowd->layout);
  const bool fits = agents <= (SIZE_MAX - sizes.whole(0)) / sizes.per_agent();
  return fits ? static_cast<std::size_t>(sizes.whole(agents)) : SIZE_MAX;
}

jink_status jink_crowd_save(jink_crowd* crowd, void* bytes, size_t capacity, size_t* size, jink_error* error) {
  if (!crowd) return fail_null(error, "crowd");
  const std::size_t agents = jink_crowd_list(crowd, crowd->sorted_ids.data(), crowd->sorted_ids.size());
  return save(*crowd, crowd->sorted_ids.first(agents), true, bytes, capacity, size, error);
}

jink_status jink_crowd_save_agent(const jink_crowd* crowd, uint64_t id, void* bytes, size_t capacity, size_t* size,
                                  jink_error* error) {
  Slot slot = no_slot;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  return save(*crowd, {&id, 1}, false, bytes, capacity, size, error);
}

jink_status jink_crowd_restore(jink_crowd* crowd, const void* bytes, size_t size, jink_error* error) {
  if (!crowd) return fail_null(error, "crowd");
  Sections sections{.sizes = RecordSizes(crowd->layout)};
  if (const jink_status status = open_snapshot(*crowd, bytes, size, sections, error)) return status;
  if (sections.agents > crowd->index.capacity()) {
    return fail(
        error, JINK_ERROR_FULL,
        {"the snapshot has ", sections.agents, " agents, and the crowd has room for ", crowd->index.capacity()});
  }

  crowd->group.recall_all(*crowd);
  crowd->index.for_each([crowd](std::uint64_t, Slot slot) { crowd->queue.remove(slot); });
  crowd->index.clear();
  for (std::size_t agent = 0; agent < sections.agents; ++agent) {
    const Slot slot = crowd->index.add(sections.id(agent));
    std::memset(crowd->input_row(slot), 0, crowd->layout.state_begin);
    read_agent(*crowd, slot, sections, agent);
  }
  if (sections.requests) read_all_requests(*crowd, sections);
  return JINK_OK;
}

jink_status jink_crowd_restore_agent(jink_crowd* crowd, uint64_t id, uint64_t saved_id, const void* bytes, size_t size,
                                     jink_error* error) {
  Slot slot = no_slot;
  if (const jink_status status = find_agent(crowd, id, slot, error)) return status;
  Sections sections{.sizes = RecordSizes(crowd->layout)};
  if (const jink_status status = open_snapshot(*crowd, bytes, size, sections, error)) return status;

  for (std::size_t agent = 0; agent < sections.agents; ++agent) {
    if (sections.id(agent) != saved_id) continue;
    crowd->group.recall(*crowd, slot);
    read_agent(*crowd, slot, sections, agent);
    return JINK_OK;
  }
  return fail(error, JINK_ERROR_UNKNOWN_AGENT, {"the snapshot has no agent ", saved_id});
}
