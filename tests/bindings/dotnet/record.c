/* Records what the C API gives, for BitsTests.cs to replay. usage: record MODEL.jink >RECORD
 *
 * It makes three runs of three rows, with the seed 7, the state carried and each given length halfway to its maximum.
 * For each run it writes every input that is neither state nor noise, and then every output. A tensor is written a row
 * at a time, each as a 32-bit size and then its bytes. */
#include <stdio.h>
#include <stdlib.h>

#include "jink/jink.h"

enum { runs = 3, rows = 3, seed = 7, most_tensors = 64, most_lengths = 8 };

static void require(bool condition, const char* message) {
  if (condition) return;
  fprintf(stderr, "record: %s\n", message);
  exit(1);
}

static void write_row(const char* bytes, size_t size) {
  const uint32_t prefix = (uint32_t)size;
  require(fwrite(&prefix, sizeof prefix, 1, stdout) == 1 && fwrite(bytes, 1, size, stdout) == size, "cannot write");
}

/* Floats get values from -1 to 1. Other types get 0 or 1, which suits masks and indices. */
static void fill(jink_type type, void* data, size_t size) {
  const size_t width = jink_type_size(type);
  for (size_t index = 0; index < size / width; ++index) {
    if (type == JINK_TYPE_F32) {
      ((float*)data)[index] = (float)(rand() % 2001 - 1000) / 1000;
    } else {
      ((char*)data)[index * width] = (char)(rand() % 2);
    }
  }
}

static void write_inputs(const jink_model* model, const jink_run* run) {
  for (size_t index = 0; index < run->input_count; ++index) {
    const jink_tensor_info* tensor = jink_model_input(model, index);
    if (tensor->noise || tensor->state_partner != JINK_NONE) continue;
    char* data = (char*)run->inputs[index].data;
    const size_t size = jink_model_input_size(model, index, run->lengths, NULL);
    fill(tensor->type, data, rows * size);
    for (size_t row = 0; row < rows; ++row)
      write_row(data + (tensor->batching == JINK_BATCHING_NONE ? 0 : row * size), size);
  }
}

static void write_outputs(const jink_model* model, const jink_run* run) {
  for (size_t index = 0; index < run->output_count; ++index) {
    const jink_tensor_info* tensor = jink_model_output(model, index);
    for (size_t row = 0; row < rows; ++row) {
      const size_t size = jink_model_output_size(model, index, run->row_lengths + row * run->length_count, NULL);
      const size_t stride = tensor->batching == JINK_BATCHING_NONE ? 0 : tensor->computed ? tensor->row_bytes : size;
      write_row((const char*)run->outputs[index].data + row * stride, size);
    }
  }
}

int main(int argc, char** argv) {
  require(argc == 2, "usage: record MODEL.jink >RECORD");
  jink_error error;
  jink_model* model;
  jink_runner* runner;
  require(jink_model_load_file(argv[1], NULL, &model, &error) == JINK_OK, error.message);
  require(jink_runner_create(model, NULL, &runner, &error) == JINK_OK, error.message);
  const jink_model_info* info = jink_model_describe(model);
  require(info->input_count <= most_tensors && info->output_count <= most_tensors, "too many tensors");
  require(info->length_count <= most_lengths, "too many lengths");

  jink_input inputs[most_tensors] = {{0}};
  for (size_t index = 0; index < info->input_count; ++index) {
    const jink_tensor_info* tensor = jink_model_input(model, index);
    if (!tensor->noise) inputs[index] = (jink_input){calloc(rows, tensor->row_bytes), rows * tensor->row_bytes, 0};
  }
  jink_output outputs[most_tensors];
  for (size_t index = 0; index < info->output_count; ++index) {
    const jink_tensor_info* tensor = jink_model_output(model, index);
    const size_t state = tensor->state_partner;
    void* data = state == JINK_NONE ? calloc(rows, tensor->row_bytes) : (void*)inputs[state].data;
    outputs[index] = (jink_output){data, rows * tensor->row_bytes, 0};
  }
  int64_t lengths[most_lengths], row_lengths[rows * most_lengths];
  for (size_t index = 0; index < info->length_count; ++index) {
    lengths[index] = (jink_model_length(model, index)->min + jink_model_length(model, index)->max) / 2;
  }

  const jink_run run = {.rows = rows,
                        .inputs = inputs,
                        .input_count = info->input_count,
                        .outputs = outputs,
                        .output_count = info->output_count,
                        .seed = seed,
                        .length_count = (uint32_t)info->length_count,
                        .lengths = lengths,
                        .row_lengths = row_lengths};
  for (int count = 0; count < runs; ++count) {
    write_inputs(model, &run);
    require(jink_runner_run(runner, &run, &error) == JINK_OK, error.message);
    write_outputs(model, &run);
  }
  return 0;
}
