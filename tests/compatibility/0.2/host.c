/* A host written against release 0.2, which runs files that release 0.2 cooked and saved. Every later release must pass
 * it with neither this program nor the files changed.
 *
 *     compatibility_host_0_2 FOLDER [--record]
 *
 * Two agents of each model play two turns. Then a snapshot that was saved there, with a request waiting, is restored
 * into a new crowd, which plays on. Under the arithmetic version that recorded them, results must have the same bits.
 * Under a later one, floats may differ a little. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jink/jink.h"

#define MAX_ELEMENTS 4096
#define MAX_RANK 12

static const char* folder;
static bool recording;
static uint32_t recorded_arithmetic; /* Of the model that is playing. */
static jink_error error;

/* The steps that release 0.2 added, and whether a file has used each. */
static const char* const primitives[] = {"guard",         "set_length",   "check_index", "write_extent", "range",
                                         "nonzero",       "suppress",     "trees",       "recurrent",    "quantize",
                                         "scaled_matmul", "block_matmul", "dense_chain", "sample"};
enum { primitive_count = sizeof primitives / sizeof *primitives };
static bool used[primitive_count];

static void require(bool condition, const char* subject, const char* problem) {
  if (condition) return;
  fprintf(stderr, "%s: %s\n", subject, problem);
  exit(1);
}

static void check(jink_status status) { require(status == JINK_OK, jink_status_text(status), error.message); }

static const char* path_of(const char* name, const char* extension) {
  static char path[4096];
  snprintf(path, sizeof path, "%s/%s.%s", folder, name, extension);
  return path;
}

static FILE* open_file(const char* name, const char* extension) {
  FILE* file = fopen(path_of(name, extension), recording ? "wb" : "rb");
  require(file != NULL, path_of(name, extension), "cannot be opened");
  return file;
}

typedef union Tensor {
  float f32[MAX_ELEMENTS];
  double f64[MAX_ELEMENTS];
  int64_t i64[MAX_ELEMENTS];
  bool flags[MAX_ELEMENTS];
} Tensor;

/* An axis that varies has 2 + turn elements. */
static void observe(jink_crowd* crowd, const jink_model* model, uint64_t id, size_t turn) {
  static Tensor tensor;
  for (size_t input = 0; input < jink_model_describe(model)->input_count; ++input) {
    const jink_tensor_info* info = jink_model_input(model, input);
    if (info->kept) continue;
    int64_t shape[MAX_RANK];
    size_t count = 1;
    for (size_t axis = 0; axis < info->rank; ++axis) {
      shape[axis] = info->varies && info->dimensions[axis] ? 2 + (int64_t)turn : info->shape[axis];
      count *= (size_t)shape[axis];
    }
    require(count <= MAX_ELEMENTS, info->name, "is too large");
    for (size_t index = 0; index < count; ++index) {
      const int number = (int)((index * 37 + input * 11 + turn * 5 + id * 3) % 41) - 20;
      if (info->type == JINK_TYPE_F32) tensor.f32[index] = (float)number / 16;
      if (info->type == JINK_TYPE_F64) tensor.f64[index] = (double)number / 16;
      if (info->type == JINK_TYPE_I64) tensor.i64[index] = number / 3;
      if (info->type == JINK_TYPE_BOOL) tensor.flags[index] = number > 0;
    }
    const size_t size = count * jink_type_size(info->type);
    check(jink_crowd_observe_shaped(crowd, id, input, shape, info->rank, &tensor, size, &error));
  }
}

/* Writes the agent's actions to the file, or compares them with what is there. */
static void match(FILE* file, const jink_crowd* crowd, const jink_model* model, uint64_t id) {
  static Tensor tensor, expected;
  for (size_t output = 0; output < jink_model_describe(model)->output_count; ++output) {
    const jink_tensor_info* info = jink_model_output(model, output);
    if (info->kept) continue;
    const size_t size = jink_crowd_output_size(crowd, id, output, NULL);
    require(size <= sizeof tensor, info->name, "cannot be read");
    check(jink_crowd_read(crowd, id, output, &tensor, size, &error));
    if (recording) {
      require(fwrite(&tensor, 1, size, file) == size, info->name, "cannot be recorded");
      continue;
    }
    require(fread(&expected, 1, size, file) == size, info->name, "is longer than its record");
    if (memcmp(tensor.flags, expected.flags, size) == 0) continue;
    require(info->type == JINK_TYPE_F32 && jink_arithmetic_version() != recorded_arithmetic, info->name,
            "has other bits than were recorded");
    for (size_t index = 0; index < size / sizeof(float); ++index) {
      const float difference = tensor.f32[index] - expected.f32[index];
      require(difference >= -1e-4F && difference <= 1e-4F, info->name, "has other values than were recorded");
    }
  }
}

static jink_model* load(const char* name) {
  jink_model* model = NULL;
  check(jink_model_load_file(path_of(name, "jink"), NULL, &model, &error));
  for (size_t step = 0; step < jink_model_describe(model)->step_count; ++step) {
    jink_step_info info;
    check(jink_model_describe_step(model, step, 1, &info, &error));
    for (size_t index = 0; index < primitive_count; ++index) used[index] |= !strcmp(info.primitive, primitives[index]);
  }
  return model;
}

/* Records the crowd's snapshot, or reads the recorded one. Either way it is restored into `restored`. */
static void pass_snapshot(const char* name, jink_crowd* crowd, jink_crowd* restored) {
  static char snapshot[1 << 17];
  size_t size = 0;
  FILE* file = open_file(name, "snapshot");
  if (recording) {
    check(jink_crowd_save(crowd, snapshot, sizeof snapshot, &size, &error));
    require(fwrite(snapshot, 1, size, file) == size, name, "its snapshot cannot be recorded");
  } else {
    size = fread(snapshot, 1, sizeof snapshot, file);
  }
  fclose(file);
  check(jink_crowd_restore(restored, snapshot, size, &error));
}

static void play(const char* name) {
  jink_model* model = load(name);
  jink_crowd *crowd = NULL, *restored = NULL;
  check(jink_crowd_create(model, 2, NULL, &crowd, &error));
  check(jink_crowd_create(model, 2, NULL, &restored, &error));
  FILE* file = open_file(name, "expected");
  for (uint64_t id = 0; id < 2; ++id) check(jink_crowd_add(crowd, id, &error));
  for (size_t turn = 0; turn < 2; ++turn) {
    for (uint64_t id = 0; id < 2; ++id) observe(crowd, model, id, turn);
    check(jink_crowd_run(crowd, NULL, &error));
    for (uint64_t id = 0; id < 2; ++id) match(file, crowd, model, id);
  }

  observe(crowd, model, 1, 2);
  pass_snapshot(name, crowd, restored);
  check(jink_crowd_run(restored, NULL, &error));
  for (uint64_t id = 0; id < 2; ++id) match(file, restored, model, id);
  require(recording || fgetc(file) == EOF, name, "gives less than was recorded");
  fclose(file);
  jink_crowd_destroy(restored);
  jink_crowd_destroy(crowd);
  jink_model_destroy(model);
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    uint32_t arithmetic;
  } models[] = {{"cells", 2},     {"forests", 2},         {"selections", 2},     {"gaps", 2}, {"tokens", 2},
                {"stream", 2},    {"cache", 2},           {"int16", 2},          {"int8", 2}, {"int4", 2},
                {"int4_int8", 2}, {"discrete_policy", 3}, {"sliding_windows", 3}};
  recording = argc == 3 && strcmp(argv[2], "--record") == 0;
  require(argc == 2 || recording, "usage", "compatibility_host_0_2 FOLDER [--record]");
  folder = argv[1];

  for (size_t index = 0; index < sizeof models / sizeof *models; ++index) {
    recorded_arithmetic = models[index].arithmetic;
    play(models[index].name);
  }
  for (size_t index = 0; index < primitive_count; ++index) require(used[index], primitives[index], "is in no file");
  return 0;
}
