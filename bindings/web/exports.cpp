// What JavaScript needs besides the C API itself: that API's structs as plain arguments and results, so that no script
// knows a field's offset. src/native.ts declares the same functions.
#include <cstdint>
#include <cstdlib>

#include "jink/jink.h"

#define JINK_EXPORT(name) extern "C" __attribute__((export_name(#name)))

// Exports `prefix_field`, which reads that field of a struct.
#define JINK_EXPORT_FIELD(prefix, Struct, field) \
  JINK_EXPORT(prefix##_##field) decltype(Struct::field) prefix##_##field(const Struct* from) { return from->field; }

namespace {

jink_error error;  // One serves all, since a module has a single thread.

}  // namespace

JINK_EXPORT(last_error) jink_error* last_error() { return &error; }
JINK_EXPORT(last_message) const char* last_message() { return error.message; }
JINK_EXPORT_FIELD(error, jink_error, status)

JINK_EXPORT(allocate) void* allocate(std::size_t size) {
  return std::aligned_alloc(JINK_ALIGNMENT, (size / JINK_ALIGNMENT + 1) * JINK_ALIGNMENT);
}
JINK_EXPORT(release) void release(void* memory) { std::free(memory); }

JINK_EXPORT(is_tuned) bool is_tuned() { return jink_isa_available(JINK_ISA_WASM); }

JINK_EXPORT_FIELD(model, jink_model_info, fingerprint)
JINK_EXPORT_FIELD(model, jink_model_info, work)

JINK_EXPORT_FIELD(tensor, jink_tensor_info, name)
JINK_EXPORT_FIELD(tensor, jink_tensor_info, batching)
JINK_EXPORT_FIELD(tensor, jink_tensor_info, type)
JINK_EXPORT_FIELD(tensor, jink_tensor_info, rank)
JINK_EXPORT_FIELD(tensor, jink_tensor_info, shape)
JINK_EXPORT_FIELD(tensor, jink_tensor_info, state_partner)
JINK_EXPORT_FIELD(tensor, jink_tensor_info, noise)
JINK_EXPORT_FIELD(tensor, jink_tensor_info, kept)
JINK_EXPORT_FIELD(tensor, jink_tensor_info, varies)
JINK_EXPORT_FIELD(tensor, jink_tensor_info, computed)

JINK_EXPORT_FIELD(length, jink_length_info, name)
JINK_EXPORT_FIELD(length, jink_length_info, min)
JINK_EXPORT_FIELD(length, jink_length_info, max)
JINK_EXPORT_FIELD(length, jink_length_info, computed)

// Each of these returns null on failure.

JINK_EXPORT(load_model) jink_model* load_model(const void* bytes, std::size_t size) {
  jink_model* model = nullptr;
  jink_model_load(bytes, size, nullptr, &model, &error);
  return model;
}

JINK_EXPORT(create_runner) jink_runner* create_runner(const jink_model* model) {
  jink_runner* runner = nullptr;
  jink_runner_create(model, nullptr, &runner, &error);
  return runner;
}

JINK_EXPORT(create_crowd)
jink_crowd* create_crowd(const jink_model* model, std::size_t capacity, std::uint64_t seed, bool noise_off) {
  const jink_crowd_options options = {.seed = seed, .noise_off = noise_off};
  jink_crowd* crowd = nullptr;
  jink_crowd_create(model, capacity, &options, &crowd, &error);
  return crowd;
}

JINK_EXPORT(create_scheduler) jink_scheduler* create_scheduler() {
  jink_scheduler* scheduler = nullptr;
  jink_scheduler_create(nullptr, &scheduler, &error);
  return scheduler;
}

// ---- A run, which is laid out once and then used for as long as its rows and lengths stay the same ----

// The room that a run needs: the struct, followed by its inputs and outputs.
JINK_EXPORT(run_bytes) std::size_t run_bytes(const jink_model* model) {
  const jink_model_info& info = *jink_model_describe(model);
  return sizeof(jink_run) + info.input_count * sizeof(jink_input) + info.output_count * sizeof(jink_output);
}

JINK_EXPORT(start_run)
void start_run(jink_run* run, const jink_model* model, std::size_t rows, const std::int64_t* lengths,
               std::int64_t* row_lengths) {
  const jink_model_info& info = *jink_model_describe(model);
  const auto* inputs = reinterpret_cast<const jink_input*>(run + 1);
  *run = {.rows = rows,
          .inputs = inputs,
          .input_count = info.input_count,
          .outputs = reinterpret_cast<const jink_output*>(inputs + info.input_count),
          .output_count = info.output_count,
          .length_count = info.length_count,
          .lengths = lengths,
          .row_lengths = row_lengths};
}

JINK_EXPORT(set_input) void set_input(jink_run* run, std::size_t index, const void* data, std::size_t size) {
  const_cast<jink_input&>(run->inputs[index]) = {.data = data, .size = size};
}

JINK_EXPORT(set_output) void set_output(jink_run* run, std::size_t index, void* data, std::size_t size) {
  const_cast<jink_output&>(run->outputs[index]) = {.data = data, .size = size};
}

JINK_EXPORT(finish_run)
jink_status finish_run(jink_runner* runner, jink_run* run, std::uint64_t seed, const std::uint64_t* keys,
                       const std::uint64_t* ticks, bool noise_off) {
  run->seed = seed;
  run->keys = keys;
  run->ticks = ticks;
  run->noise_off = noise_off;
  return jink_runner_run(runner, run, &error);
}
