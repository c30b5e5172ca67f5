#include "bindings/godot/src/classes/crowd.hpp"

#include "bindings/godot/src/classes/monitors.hpp"
#include "bindings/godot/src/engine/class.hpp"

namespace jink::godot {

void Crowd::add_to_engine() {
  Class<Crowd>()
      .property<&Crowd::set_model, &Crowd::model>({"model", Hint::resource_type, Model::class_name})
      .property<&Crowd::set_capacity, &Crowd::capacity>({"capacity", Hint::range, "1,10000,1,or_greater"})
      .property<&Crowd::set_seed, &Crowd::seed>({"seed"})
      .property<&Crowd::set_noise, &Crowd::noise>({"noise"})
      .property<&Crowd::set_auto_run, &Crowd::auto_run>({"auto_run"})
      .method<&Crowd::add_agent>("add_agent", {"id"})
      .method<&Crowd::remove_agent>("remove_agent", {"id"})
      .method<&Crowd::reset_agent>("reset_agent", {"id"})
      .method<&Crowd::has_agent>("has_agent", {"id"})
      .method<&Crowd::agents>("get_agents")
      .method<&Crowd::observe>("observe", {"id", "data", {"input", ""}, {"shape", PackedIntegers()}})
      .method<&Crowd::observe_all>("observe_all", {"data", {"input", ""}})
      .method<&Crowd::ask>("ask", {"id"})
      .method<&Crowd::withdraw>("withdraw", {"id"})
      .method<&Crowd::run>("run")
      .method<&Crowd::is_waiting>("is_waiting", {"id"})
      .method<&Crowd::has_actions>("has_actions", {"id"})
      .method<&Crowd::read>("read", {"id", {"output", ""}})
      .method<&Crowd::read_all>("read_all", {{"output", ""}})
      .method<&Crowd::save>("save")
      .method<&Crowd::restore>("restore", {"snapshot"})
      .method<&Crowd::save_agent>("save_agent", {"id"})
      .method<&Crowd::restore_agent>("restore_agent", {"id", "snapshot", {"saved_id", std::int64_t{-1}}})
      .signal("ran");
}

// ---- The model, the scheduler and the settings ----

void Crowd::notify(std::int32_t notification) {
  if (notification == enter_tree) {
    self().call("set_physics_process_internal", {true});
    join_scheduler(nearest_ancestor<Scheduler>());
  } else if (notification == exit_tree) {
    join_scheduler(nullptr);
  } else if (notification == internal_physics_process && crowd_) {
    const Scheduler* scheduler = scheduler_.get();
    if (!scheduler && auto_run_) run_later();
    if (scheduler ? scheduler->auto_run() : auto_run_) emit_ran_later();
  }
}

void Crowd::join_scheduler(Scheduler* scheduler) {
  if (crowd_ && scheduler_.get()) checked(jink_scheduler_remove, scheduler_.get()->get(), crowd_.get());
  scheduler_ = scheduler;
  if (crowd_ && scheduler) checked(jink_scheduler_add, scheduler->get(), crowd_.get());
}

jink_crowd* Crowd::current() {
  if (!model_) fail("the crowd has no model");
  const SharedModel latest = model_->loaded();
  if (!crowd_) {
    create(latest);
  } else if (latest != version_ && latest != refused_.lock()) {
    try {
      switch_to(latest);
    } catch (const std::exception& failure) {
      refused_ = latest;
      report(class_name, join("the agents stay on the earlier version of their model: ", failure.what()));
    }
  }
  return crowd_.get();
}

void Crowd::create(const SharedModel& version) {
  jink_crowd* created = nullptr;
  const jink_crowd_options options{.seed = static_cast<std::uint64_t>(seed_), .noise_off = !noise_};
  checked(jink_crowd_create, version->get(), capacity_, &options, &created);
  crowd_ = jink::Crowd(created);
  version_ = version;
  if (const Scheduler* scheduler = scheduler_.get()) checked(jink_scheduler_add, scheduler->get(), created);
}

// Without agents there is nothing to keep, so any model fits.
void Crowd::switch_to(const SharedModel& version) {
  if (agent_count() == 0) return create(version);
  checked(jink_crowd_reload, crowd_.get(), version->get());
  version_ = version;
}

void Crowd::set_model(const Variant& value) {
  Model* model = expect_instance<Model>(value);
  if (agent_count() == 0) {
    crowd_ = {};
  } else if (model) {
    switch_to(model->loaded());
  } else {
    fail("the crowd has agents, so it needs a model");
  }
  model_ = model;
}

void Crowd::set_capacity(std::int64_t capacity) {
  expect_within(capacity, 1, 1 << 24);
  if (capacity == capacity_) return;
  if (agent_count() > 0) fail("the capacity can change only while the crowd has no agents");
  crowd_ = {};
  capacity_ = capacity;
}

void Crowd::set_seed(std::int64_t seed) {
  seed_ = seed;
  if (crowd_) crowd_.set_noise(seed_, !noise_);
}

void Crowd::set_noise(bool enabled) {
  noise_ = enabled;
  if (crowd_) crowd_.set_noise(seed_, !noise_);
}

// ---- Agents ----

void Crowd::add_agent(std::int64_t id) {
  if (id < 0) fail("an agent's id is 0 or more, not ", id);
  checked(jink_crowd_add, current(), id);
  ids_.clear();
}

void Crowd::remove_agent(std::int64_t id) {
  checked(jink_crowd_remove, current(), id);
  ids_.clear();
}

bool Crowd::has_agent(std::int64_t id) const {
  jink_agent_info agent{};
  return crowd_.describe_agent(id, agent) == JINK_OK;
}

jink_agent_info Crowd::describe_agent(std::int64_t id) {
  jink_agent_info agent{};
  checked(jink_crowd_describe_agent, current(), id, &agent);
  return agent;
}

const std::vector<std::uint64_t>& Crowd::ascending_ids() {
  if (ids_.empty()) {
    ids_.resize(agent_count());
    crowd_.list(ids_);
  }
  return ids_;
}

PackedIntegers Crowd::agents() {
  return PackedIntegers(pack(GDEXTENSION_VARIANT_TYPE_PACKED_INT64_ARRAY, std::as_bytes(std::span(ascending_ids()))));
}

std::int64_t Crowd::claim(std::int64_t id) {
  if (id == -1) {
    while (has_agent(next_id_) || claimed_ids_.contains(next_id_)) ++next_id_;
    id = next_id_++;
  }
  if (claimed_ids_.contains(id)) fail("another JinkAgent of the crowd has the id ", id);
  if (!has_agent(id)) add_agent(id);
  claimed_ids_.insert(id);
  return id;
}

void Crowd::release(std::int64_t id) {
  claimed_ids_.erase(id);
  if (crowd_.remove(id) == JINK_OK) ids_.clear();  // A rollback may have removed it already.
}

// ---- A frame ----

void Crowd::observe(std::int64_t id, const Variant& data, const std::string& input, const PackedIntegers& shape) {
  jink_crowd* crowd = current();
  const std::size_t index = version_->find_input(input);
  const jink_tensor_info& tensor = version_->input(index);
  const Variant array = array_for(tensor, data);
  const auto bytes = bytes_of(array);
  if (!tensor.varies) expect_size(tensor, bytes.size(), 1, tensor.row_bytes);
  if (const auto extents = integers_of(shape); !extents.empty()) {
    checked(jink_crowd_observe_shaped, crowd, id, index, extents.data(), extents.size(), bytes.data(), bytes.size());
  } else {
    checked(jink_crowd_observe, crowd, id, index, bytes.data(), bytes.size());
  }
}

void Crowd::observe_all(const Variant& data, const std::string& input) {
  jink_crowd* crowd = current();
  const std::size_t index = version_->find_input(input);
  const jink_tensor_info& tensor = version_->input(index);
  if (tensor.varies) fail("the size of input '", tensor.name, "' varies, so use observe() for each agent");
  const Variant array = array_for(tensor, data);
  auto bytes = bytes_of(array);
  expect_size(tensor, bytes.size(), agent_count(), tensor.row_bytes);
  for (const std::uint64_t id : ascending_ids()) {
    checked(jink_crowd_observe, crowd, id, index, bytes.data(), tensor.row_bytes);
    bytes = bytes.subspan(tensor.row_bytes);
  }
}

void Crowd::run() {
  jink_crowd* crowd = current();
  const Stopwatch stopwatch(run_time);
  rows_run.add(crowd_.info().waiting);
  checked(jink_crowd_run, crowd, nullptr);
}

Variant Crowd::read(std::int64_t id, const std::string& output) {
  const jink_crowd* crowd = current();
  const std::size_t index = version_->find_output(output);
  const std::size_t size = crowd_.output_size(id, index);
  NewArray result(array_type_of(version_->output(index)), size == JINK_NONE ? 0 : size);  // Reading then says why.
  checked(jink_crowd_read, crowd, id, index, result.bytes.data(), result.bytes.size());
  return std::move(result.array);
}

Variant Crowd::read_all(const std::string& output) {
  const jink_crowd* crowd = current();
  const std::size_t index = version_->find_output(output);
  const jink_tensor_info& tensor = version_->output(index);
  if (tensor.varies) fail("the size of output '", tensor.name, "' varies, so use read() for each agent");
  NewArray result(array_type_of(tensor), agent_count() * tensor.row_bytes);
  std::byte* row = result.bytes.data();
  for (const std::uint64_t id : ascending_ids()) {
    jink_error error;
    const Status status = jink_crowd_read(crowd, id, index, row, tensor.row_bytes, &error);
    if (status != JINK_OK && status != JINK_ERROR_ORDER) fail(error.message);  // One without actions keeps its zeros.
    row += tensor.row_bytes;
  }
  return std::move(result.array);
}

// ---- Snapshots ----

PackedBytes Crowd::save() {
  jink_crowd* crowd = current();
  NewArray snapshot(GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY, crowd_.snapshot_bytes());
  checked(jink_crowd_save, crowd, snapshot.bytes.data(), snapshot.bytes.size(), nullptr);
  return PackedBytes(std::move(snapshot.array));
}

void Crowd::restore(const PackedBytes& snapshot) {
  const auto bytes = bytes_of(snapshot);
  checked(jink_crowd_restore, current(), bytes.data(), bytes.size());
  ids_.clear();
}

PackedBytes Crowd::save_agent(std::int64_t id) {
  const jink_crowd* crowd = current();
  NewArray snapshot(GDEXTENSION_VARIANT_TYPE_PACKED_BYTE_ARRAY, crowd_.snapshot_bytes(1));
  checked(jink_crowd_save_agent, crowd, id, snapshot.bytes.data(), snapshot.bytes.size(), nullptr);
  return PackedBytes(std::move(snapshot.array));
}

void Crowd::restore_agent(std::int64_t id, const PackedBytes& snapshot, std::int64_t saved_id) {
  const auto bytes = bytes_of(snapshot);
  checked(jink_crowd_restore_agent, current(), id, saved_id == -1 ? id : saved_id, bytes.data(), bytes.size());
}

}  // namespace jink::godot
