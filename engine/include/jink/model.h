/* A model: a cooked file, checked and bound to this CPU. It never changes, and any number of threads may share it.
 * Every pointer that a model hands out lives as long as the model. Later releases add fields at the end of the structs
 * that are handed out by pointer. */
#ifndef JINK_MODEL_H
#define JINK_MODEL_H

#include "jink/base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct jink_model jink_model;

/* ---- Loading ---- */

#define JINK_MAX_PLANS 16
#define JINK_MAX_PLAN_ROWS 1024

/* What a cooked file may ask for. 0 stands for the default. */
typedef struct jink_load_limits {
  uint64_t file_bytes;   /* 4 GiB. */
  uint64_t arena_bytes;  /* For one row, its inputs and outputs included: 4 GiB. */
  uint64_t steps;        /* 1,000,000. */
  uint64_t repeat_count; /* How often a row may run one step; nested repeats multiply: 1,048,576. */
  uint64_t work;         /* For one row, as in jink_model_info: 2^44. */
  uint64_t reserved[3];
} jink_load_limits;

typedef struct jink_load_options {
  jink_allocator allocator;

  /* The row counts to make plans for, in place of those in the file. */
  const uint32_t* plan_rows;
  size_t plan_count;

  jink_isa isa; /* One that this CPU lacks is an error. */

  /* For hosts whose packages are signed. Damaged weights then give wrong numbers, but still no stray access. */
  bool skip_weights_checksum;

  /* For jink_model_load: keeps a copy, so that the bytes may change once the load returns. */
  bool copy;

  jink_load_limits limits;

  /* For jink_model_load_file: maps the file instead of reading it, so that processes share its pages. While the model
   * lives, replace the file only by renaming another over it, as `cook` does. Writing to it may crash the host. */
  bool map;
  uint8_t reserved_bytes[7];

  uint64_t reserved[7];
} jink_load_options;

/* Whether the bytes begin as a cooked file does. The first 8 are enough. */
JINK_API bool jink_is_cooked(const void* bytes, size_t size);

/* Checks a cooked file and uses it in place: keep the bytes alive and unchanged until the model is destroyed. Bytes
 * that are not aligned to JINK_ALIGNMENT are copied. On failure `*model` is null. */
JINK_API jink_status jink_model_load(const void* bytes, size_t size, const jink_load_options* options,
                                     jink_model** model, jink_error* error);

/* The same for a file. The model has its own copy, so the file may change afterwards, unless you ask for `map`. */
JINK_API jink_status jink_model_load_file(const char* path, const jink_load_options* options, jink_model** model,
                                          jink_error* error);

/* Destroy the model's runners and crowds first. */
JINK_API void jink_model_destroy(jink_model* model);

/* Keeps the model's pages in memory until it is destroyed. If the system refuses, the model still works. */
JINK_API jink_status jink_model_lock(jink_model* model, jink_error* error);

/* ---- The model as a whole ---- */

typedef struct jink_model_info {
  size_t input_count;
  size_t output_count;
  size_t metadata_count;
  size_t step_count;
  size_t plan_count;
  const uint32_t* plan_rows; /* Ascending. */

  /* Equal fingerprints give equal output bits on every machine. It joins the file's hash with the arithmetic version.
   */
  uint64_t fingerprint;

  /* These two are for one row, with every length at its maximum. */
  uint64_t operations; /* Its arithmetic, counting a multiply-add as two. */
  uint64_t work;       /* The same, plus a charge for moving data. It is equal on every machine. */

  size_t file_bytes;
  size_t weight_bytes;    /* Part of the file. */
  size_t row_arena_bytes; /* The inner tensors of one row. jink_runner_measure gives a runner's whole need. */
  size_t heap_bytes;      /* What the model took from its allocator. */

  uint32_t format_version;
  jink_isa isa;
  bool in_place; /* Whether the model refers to the bytes or the file that it was loaded from. */

  size_t length_count;
  bool rows_can_fail;    /* Whether a row's values can stop it, as an index out of range does. */
  bool data_decide_work; /* Whether a row's values decide its work, by a computed length, a loop's end or a branch. */
} jink_model_info;

JINK_API const jink_model_info* jink_model_describe(const jink_model* model);

/* The source's metadata. The key is null past the last entry, and the value is null for a key that is absent. */
JINK_API const char* jink_model_metadata_key(const jink_model* model, size_t index);
JINK_API const char* jink_model_metadata(const jink_model* model, const char* key);

/* ---- Inputs and outputs ---- */

typedef enum jink_type JINK_ENUM_BASE {
  JINK_TYPE_F32 = 0,
  JINK_TYPE_F16 = 1,
  JINK_TYPE_F64 = 2,
  JINK_TYPE_BOOL = 3, /* One byte: 0 or 1. */
  JINK_TYPE_I8 = 4,
  JINK_TYPE_U8 = 5,
  JINK_TYPE_I16 = 6,
  JINK_TYPE_U16 = 7,
  JINK_TYPE_I32 = 8,
  JINK_TYPE_U32 = 9,
  JINK_TYPE_I64 = 10,
  JINK_TYPE_U64 = 11
} jink_type;

/* "f32", "bool", "i64" and so on, and the size of one element. Null and 0 for any other value. */
JINK_API const char* jink_type_name(jink_type type);
JINK_API size_t jink_type_size(jink_type type);

/* How n rows make up the tensor that the source model knows. A run's buffers always hold one whole row after another,
 * so only where axes longer than 1 come before the batch axis, as in [layers, N, width], do the two orders differ. */
typedef enum jink_batching JINK_ENUM_BASE {
  JINK_BATCHING_AXIS = 0,    /* Joined along `batch_axis`, which becomes n * shape[batch_axis] long. */
  JINK_BATCHING_STACKED = 1, /* Stacked along a new first axis, which a single row goes without. */
  JINK_BATCHING_NONE = 2     /* One tensor serves all rows, as with a sample rate or a version number. */
} jink_batching;

/* In place of an index. */
#define JINK_NONE SIZE_MAX

typedef struct jink_tensor_info {
  const char* name;
  jink_type type;
  jink_batching batching;
  size_t batch_axis; /* Or JINK_NONE. */
  size_t rank;

  /* Of one row, which is dense and row-major. Where lengths shape the tensor, these three are the most it can be. */
  const int64_t* shape;
  size_t row_elements;
  size_t row_bytes;

  /* Recurrent state: for an input, the output that gives its next value, and the reverse. Otherwise JINK_NONE. */
  size_t state_partner;

  bool noise; /* An input that Jink draws when a run gives no data for it. */
  bool kept;  /* State whose layout is Jink's own. All zeros is a fresh start. */

  bool varies;   /* Whether its shape depends on any length. */
  bool computed; /* Whether it depends on a computed length, so that each row of this output has a shape of its own. */

  /* Null unless it varies. For each axis, its formula, such as "2*frames + 1", or null where the axis is fixed. */
  const char* const* dimensions;

  bool cache; /* Kept state that begins with its count of tokens, an int64_t. To lower that cuts the cache back. */

  size_t stream_axis; /* In a model that streams, the axis along which the blocks follow each other. Or JINK_NONE. */
  int64_t delay;      /* How many elements of an output's stream come before the source's first. They mean nothing. */
} jink_tensor_info;

/* Null past the last one. */
JINK_API const jink_tensor_info* jink_model_input(const jink_model* model, size_t index);
JINK_API const jink_tensor_info* jink_model_output(const jink_model* model, size_t index);

/* An index, or JINK_NONE. */
JINK_API size_t jink_model_find_input(const jink_model* model, const char* name);
JINK_API size_t jink_model_find_output(const jink_model* model, const char* name);

/* ---- Lengths: sizes that change from run to run. See docs/lengths.md. An array of lengths has one entry for each of
 * the model's, in the model's order. ---- */

typedef struct jink_length_info {
  const char* name;
  int64_t min;
  int64_t max;
  bool computed; /* Whether the model finds it, for each row. Otherwise a run gives it, for all rows. */
} jink_length_info;

/* Null past the last one. */
JINK_API const jink_length_info* jink_model_length(const jink_model* model, size_t index);

/* An index, or JINK_NONE. */
JINK_API size_t jink_model_find_length(const jink_model* model, const char* name);

/* Finds the lengths to give a run from the shapes of its inputs, and checks that they agree and are within bounds.
 * `shapes` has an entry for each input: one row's shape, of that input's rank, or null to leave the input out. */
JINK_API jink_status jink_model_infer_lengths(const jink_model* model, const int64_t* const* shapes, int64_t* lengths,
                                              jink_error* error);

/* One row's size in bytes at these lengths. Also writes its shape, unless `shape` is null. A computed output needs that
 * row's entries of jink_run.row_lengths. Returns JINK_NONE if there is no such tensor, or if a length that it depends
 * on is out of bounds. `lengths` may be null for a tensor that does not vary. */
JINK_API size_t jink_model_input_size(const jink_model* model, size_t index, const int64_t* lengths, int64_t* shape);
JINK_API size_t jink_model_output_size(const jink_model* model, size_t index, const int64_t* lengths, int64_t* shape);

/* ---- Steps, for listings and profilers. The texts are for people, and may change. ---- */

typedef struct jink_step_info {
  const char* name;      /* Of the source's node. Empty if names were stripped. */
  const char* primitive; /* Such as "matmul". A "repeat" or a "guard" only runs the steps after it. */
  char text[128];        /* Sizes, fused functions and the tile. */
  uint64_t operations;   /* For one row, each time the step runs. */
  uint64_t repeats;      /* How often a row runs the step. */
  uint64_t weight_bytes; /* How much of the weights it reads each time. */
  size_t output_count;
  uint64_t reserved[8];
} jink_step_info;

/* Describes a step as it is bound in a plan for `plan_rows` rows, with every length at its maximum. All plans have the
 * same steps. */
JINK_API jink_status jink_model_describe_step(const jink_model* model, size_t step, uint32_t plan_rows,
                                              jink_step_info* info, jink_error* error);

#ifdef __cplusplus
}
#endif

#endif
