/* Cooking: from an ONNX or NNEF model to the bytes that jink_model_load takes. It is in the libraries jink::cook and
 * jink::cook_shared, for tools and editors. It follows the rules in jink/base.h. No exception leaves these functions,
 * and any number of threads may cook at once.
 *
 *     jink_cooked* cooked;
 *     if (jink_cook_file("policy.onnx", NULL, &cooked, &error)) return fail(error.message);
 *     if (jink_cooked_save(cooked, "policy.jink", &error)) return fail(error.message);
 *     jink_cooked_destroy(cooked);
 *
 * The same source and options give the same bytes on every machine. */
#ifndef JINK_COOK_H
#define JINK_COOK_H

#include "jink/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Options ---- */

/* The extent that marks the batch axis. */
#define JINK_BATCH (-1)

/* An input's whole shape, for a model that leaves sizes open. Without one, an open leading dimension is the batch. */
typedef struct jink_cook_shape {
  const char* input;
  const int64_t* extents;
  size_t rank;
} jink_cook_shape;

/* Gives a name to one axis of an entry in `shapes`, whose extent there is then ignored. */
typedef struct jink_cook_axis_name {
  const char* input;
  size_t axis;
  const char* name;
} jink_cook_axis_name;

/* The sizes of a named dimension, wherever it occurs. With `least` below `most` it is a length: each run has its own.
 */
typedef struct jink_cook_dim {
  const char* name;
  int64_t least, most;
} jink_cook_dim;

/* A value for an input, as text or as a tensor. It is converted to the input's type, which must be able to hold it. */
typedef struct jink_cook_value {
  const char* input;

  /* Numbers, `true` or `false`, separated by commas: one for each element, or one for all. Null for a tensor. */
  const char* text;

  jink_type type;
  const int64_t* shape;
  size_t rank;
  const void* data; /* Dense and row-major. */
  size_t size;
} jink_cook_value;

/* Recurrent state: what one run writes to `output` is what the next run reads from `input`. */
typedef struct jink_cook_state {
  const char* output;
  const char* input;
} jink_cook_state;

/* How the weights of matrix products, convolutions and embedding tables are stored. Those that a source quantized stay
 * as narrow as they are. */
typedef enum jink_weights JINK_ENUM_BASE {
  JINK_WEIGHTS_F32 = 0,
  JINK_WEIGHTS_F16 = 1,
  JINK_WEIGHTS_INT8 = 2, /* With a scale for each output channel. */
  JINK_WEIGHTS_INT4 = 3  /* With a scale for each block of 32. Convolutions get JINK_WEIGHTS_INT8. */
} jink_weights;

/* The arithmetic of matrix products and convolutions. See docs/precision.md. */
typedef enum jink_precision JINK_ENUM_BASE {
  JINK_PRECISION_F32 = 0,
  JINK_PRECISION_INT16 = 1,
  JINK_PRECISION_INT8 = 2,
  JINK_PRECISION_AUTO = 3 /* For each layer, the fastest that keeps the outputs within `max_error`. */
} jink_precision;

typedef enum jink_target JINK_ENUM_BASE { JINK_TARGET_JINK = 0, JINK_TARGET_NNEF = 1 } jink_target;

/* How large a model may be. Past a limit the cook fails with JINK_ERROR_LIMIT. 0 stands for the default. */
typedef struct jink_cook_limits {
  uint64_t file_bytes;   /* Of each file, and of what an archive expands to: 2 GiB. */
  uint64_t tensor_bytes; /* 1 GiB. */
  uint64_t arena_bytes;  /* For one row: 1 GiB. */
  uint64_t fold_bytes;   /* What constants may grow by while cooking: 64 MiB. Past it, the run computes them. */
  uint64_t rank;         /* 10, and never more than 12. */
  uint64_t nodes;        /* 200,000. */
  uint64_t nesting;      /* Of loops, subgraphs, functions, fragments and expressions: 32. */
  uint64_t repeat_count; /* Nested loops multiply: 1,048,576. */
  uint64_t reserved[8];
} jink_cook_limits;

/* Fetches a file that a model refers to, such as external weights. `path` is relative to the model, is separated by
 * '/' and has no ".." in it. Return false if there is no such file. The bytes must last until the cook returns. */
typedef struct jink_resolver {
  bool (*fetch)(void* context, const char* path, const void** bytes, size_t* size);
  void* context;
} jink_resolver;

/* An option that would get past a failure, spelled as the `cook` program's flag: --OPTION NAME=VALUE. */
typedef struct jink_cook_remedy {
  const char* option; /* "shape", "dim", "freeze", "limit" and so on. */
  const char* name;   /* The input, dimension or limit. Empty for an option that takes only a value. */
  const char* value;  /* Empty where only the user knows it. */
} jink_cook_remedy;

/* Why a cook failed. No text is null. Later releases add fields at the end. */
typedef struct jink_cook_failure {
  jink_status status;
  const char* message; /* The whole of it, which may have several lines. */
  const char* node;    /* The name of the source's node. Empty if it has none, or if no one node is at fault. */
  const jink_cook_remedy* remedies; /* Meant to be applied together. There may be none. */
  size_t remedy_count;
} jink_cook_failure;

typedef struct jink_cook_options {
  /* The batch sizes that a load makes plans for: by default 1, 2, 4 and 8, and 24 or 48 too if the arena is small.
   * A run may still have any number of rows. */
  const uint32_t* plan_rows;
  size_t plan_count;

  const jink_cook_shape* shapes;
  size_t shape_count;

  /* Inputs that become constants. */
  const jink_cook_value* frozen;
  size_t frozen_count;

  /* The tensors that the model is about to be run on. They fix the open dimensions other than the batch, and the batch
   * too if the model cannot be split into rows. An input whose value decides a shape is frozen to its example. */
  const jink_cook_value* examples;
  size_t example_count;

  /* Tensors, inner ones included, to replace the model's outputs. */
  const char* const* outputs;
  size_t output_count;

  const jink_cook_state* states;
  size_t state_count;

  /* The f32 inputs that Jink can fill with standard normal noise. */
  const char* const* noise;
  size_t noise_count;

  /* Optional. Without it, jink_cook_file looks for a model's other files in the model's folder and below. */
  jink_resolver resolver;

  /* Called on failure with the whole message, which may be longer than a jink_error holds. */
  void (*explain)(void* context, const char* message);
  void* explain_context;

  jink_weights weights;
  jink_target target;
  uint32_t nnef_rows; /* What an open batch dimension becomes in NNEF: 1 by default. */

  bool strip_names;      /* Leaves the names of the source's nodes out of the file. */
  bool skip_optimizer;   /* For comparisons: the model runs slowly, node by node. */
  bool skip_winograd;    /* 3x3 convolutions keep the size of their weights, and run slower. */
  bool skip_conventions; /* Takes no state or noise from the names that ML-Agents, Godot RL and cervo use. */
  bool draw;             /* Fills jink_cooked_info.graphviz. */

  jink_cook_limits limits;

  const jink_cook_dim* dims;
  size_t dim_count;

  const jink_cook_axis_name* axis_names;
  size_t axis_name_count;

  /* The most for each length or loop that the data decide and the graph does not bound. */
  int64_t bound;

  /* The dimension to run a block at a time, and the sizes that a block may have. */
  const jink_cook_dim* stream;

  /* Called on failure, with `explain_context`. The failure lasts only as long as the call. */
  void (*on_failure)(void* context, const jink_cook_failure* failure);

  jink_precision precision;

  /* Measures the error of `weights` and `precision` even without `max_error` and `samples`. */
  bool measure_error;

  /* Makes `states` kept state, so that a history that the graph shifts becomes a ring. */
  bool keep_state;

  /* The cook fails if an output is further than this from f32's, relative to its value plus the output's RMS. 0 for no
   * limit. */
  double max_error;

  /* The tensors to measure the error on, with any number of rows. Without them the inputs are random, which is refused
   * for whole numbers such as token ids. An empty name stands for the one input that is neither state nor noise. */
  const jink_cook_value* samples;
  size_t sample_count;

  /* Called with `explain_context` as JINK_PRECISION_AUTO goes through its trials. */
  void (*on_progress)(void* context, size_t done, size_t total);

  uint64_t reserved[4];
} jink_cook_options;

/* ---- Cooking ---- */

typedef struct jink_cooked jink_cooked;

/* `path` is an ONNX file, or an NNEF folder, graph.nnef, tar, gzipped tar or .crvo file. A file's content decides its
 * format, never its name. On failure `*cooked` is null. */
JINK_API jink_status jink_cook_file(const char* path, const jink_cook_options* options, jink_cooked** cooked,
                                    jink_error* error);

/* The same for a file in memory, which is not needed once this returns. */
JINK_API jink_status jink_cook(const void* bytes, size_t size, const jink_cook_options* options, jink_cooked** cooked,
                               jink_error* error);

JINK_API void jink_cooked_destroy(jink_cooked* cooked);

/* Describes a result. All that it points to lasts as long as the jink_cooked. Later releases add fields at the end. */
typedef struct jink_cooked_info {
  const void* bytes; /* The cooked file, aligned to JINK_ALIGNMENT. For NNEF, a tar. */
  size_t size;

  size_t source_nodes;
  size_t steps; /* For NNEF, the nodes of the simplified graph. */
  size_t weight_bytes;
  size_t row_arena_bytes;

  const char* const* files; /* The paths that were read, the model's first: what a build system should watch. */
  size_t file_count;

  const char* const* notes; /* Lines for people, on choices that the cook made. */
  size_t note_count;

  const char* graphviz; /* The optimized graph in the DOT language. Empty without `draw`. */

  const char* accuracy; /* Lines for people: each layer's precision, and each output's error. May be empty. */
  double error;         /* The worst of those errors, or -1 if none was measured. */
} jink_cooked_info;

JINK_API const jink_cooked_info* jink_cooked_describe(const jink_cooked* cooked);

/* Writes the result as jink_replace_file does. NNEF becomes a tar for a path that ends in .tar, a gzipped one for .tgz
 * or .gz, and otherwise a folder, which replaces an existing one only if that holds nothing but an NNEF model. */
JINK_API jink_status jink_cooked_save(const jink_cooked* cooked, const char* path, jink_error* error);

/* Writes a file beside `path`, flushes it to the disk and renames it, so that `path` is always whole: the old file
 * after a failure or a crash, and the new one otherwise. */
JINK_API jink_status jink_replace_file(const char* path, const void* bytes, size_t size, jink_error* error);

#ifdef __cplusplus
}
#endif

#endif
