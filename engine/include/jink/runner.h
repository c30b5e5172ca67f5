/* A runner: the state of one run at a time. Any thread or fibre may use it, one at a time. No call but create and
 * destroy allocates, and without an executor none takes a lock or makes a system call. */
#ifndef JINK_RUNNER_H
#define JINK_RUNNER_H

#include "jink/model.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct jink_runner jink_runner;

/* Other threads to run on: a pool, or the host's job system. See jink/pool.h. */
typedef struct jink_executor jink_executor;

/* ---- Creating ---- */

/* How plans cover a run's rows. The rows that one plan runs together are a batch. Every strategy gives the same bits.
 */
typedef enum jink_strategy JINK_ENUM_BASE {
  JINK_STRATEGY_SPLIT = 0,  /* The cheapest cover: 20 rows are 8 + 8 + 4, and 7 may be a padded 8. */
  JINK_STRATEGY_PAD = 1,    /* Always the largest plan, so that only its code is ever needed. */
  JINK_STRATEGY_SINGLE = 2, /* A row at a time. */
  JINK_STRATEGY_EXACT = 3   /* A plan for each row count up to `max_batch_rows`, bound at its first use. */
} jink_strategy;

typedef struct jink_runner_options {
  jink_allocator allocator;
  jink_strategy strategy;

  /* The most rows in one batch, which the arena grows with. A run may have any number of rows. By default it is the
   * largest plan's, or as many as fit in 16 MiB if that is fewer. */
  uint32_t max_batch_rows;

  /* Memory for inner tensors, aligned to JINK_ALIGNMENT. By default it is allocated. It holds nothing between runs, so
   * runners of any models may share it, as long as one's run, paused or not, ends before another's begins. */
  void* arena;
  size_t arena_bytes;

  uint64_t reserved[8];
} jink_runner_options;

typedef struct jink_runner_sizes {
  size_t arena_bytes;
  size_t heap_bytes;       /* What the runner takes from its allocator, besides the arena. */
  uint64_t max_batch_rows; /* The most rows that it runs together. */
  uint64_t reserved[3];
} jink_runner_sizes;

/* The memory that a runner with these options needs. Ignores `arena`. */
JINK_API jink_status jink_runner_measure(const jink_model* model, const jink_runner_options* options,
                                         jink_runner_sizes* sizes, jink_error* error);

/* On failure `*runner` is null. */
JINK_API jink_status jink_runner_create(const jink_model* model, const jink_runner_options* options,
                                        jink_runner** runner, jink_error* error);
JINK_API void jink_runner_destroy(jink_runner* runner);

/* ---- Running ---- */

/* A buffer of dense rows. Row r starts `r * row_stride` bytes after `data`, so rows may lie inside your own structs.
 * A stride of 0 stands for the row's size, or with JINK_BATCHING_NONE for a single row that serves all. The address and
 * the stride are multiples of the element's size. `size` is how many bytes from `data` on are yours: at least up to
 * the end of the last row.
 *
 * With lengths, a row is dense at its actual shape, and "the row's size" is its size at the run's lengths. The
 * exception is a computed output, whose size is not known beforehand: each of its rows needs room for
 * jink_tensor_info.row_bytes, and fills the start of that room. */
typedef struct jink_input {
  const void* data; /* Null, for a noise input, has Jink draw it. */
  size_t size;
  size_t row_stride;
} jink_input;

/* Outputs overlap neither each other nor an input, except that a state output may be the very buffer of its input. */
typedef struct jink_output {
  void* data; /* Null for an output that you do not need. */
  size_t size;
  size_t row_stride;
} jink_output;

typedef struct jink_step_event jink_step_event;

/* Called before and after each step of each batch, in order, one call at a time. */
typedef void (*jink_step_callback)(void* context, const jink_step_event* event);

typedef struct jink_run {
  size_t rows; /* A run of no rows does nothing. */

  /* One for each of the model's inputs and outputs, in the model's order. */
  const jink_input* inputs;
  size_t input_count;
  const jink_output* outputs;
  size_t output_count;

  /* A row's random draws depend on the seed, its key and its tick alone. Keys and ticks are null or have one entry per
   * row. By default the key is the row's index, and the tick counts this runner's earlier runs. */
  uint64_t seed;
  const uint64_t* keys;
  const uint64_t* ticks;
  bool noise_off; /* Makes each draw its distribution's centre, and each sampled choice the likeliest one. */

  uint32_t length_count; /* The model's, if `lengths` or `row_lengths` is set. */

  jink_executor* executor; /* Null stays on the calling thread. */

  jink_step_callback on_step;
  void* on_step_context;

  /* The lengths of all rows. The entries of computed lengths are ignored. Null if the model needs none. */
  const int64_t* lengths;

  /* Null, or room for `rows * length_count` numbers. It receives each row's lengths, both given and computed. */
  int64_t* row_lengths;

  /* Null, or room for `rows` statuses. It receives JINK_OK for each row, or why that row failed. */
  jink_status* row_statuses;

  uint64_t reserved[1];
} jink_run;

/* Runs all the rows. A row's output bits depend neither on the other rows nor on the threads.
 *
 * Wrong arguments or lengths are refused before anything is written. A row can also fail by its values, as with an
 * index out of range. Then that row stops and its outputs mean nothing, the other rows are finished, and the error
 * describes the first row that failed. Either way the runner stays usable. */
JINK_API jink_status jink_runner_run(jink_runner* runner, const jink_run* run, jink_error* error);

/* Brings the model's code and weights into the calling core's caches, as for the last run, and changes no result. Call
 * it in idle time shortly before a run. It uses the arena, as a run does. */
JINK_API jink_status jink_runner_warm(jink_runner* runner, jink_error* error);

/* ---- Running in slices ---- */

/* Checks a run and keeps it, without doing any of it. The struct, its inputs, outputs and lengths are copied. All
 * else that it points to stays in use until the run ends, and the outputs mean nothing until then. */
JINK_API jink_status jink_runner_begin(jink_runner* runner, const jink_run* run, jink_error* error);

/* Does about `work` more of the run, pausing between or inside steps. Returns JINK_PAUSED until the grants add up to
 * the work of all its rows, and then the run's status, so a run ends at the same call on every machine. UINT64_MAX
 * finishes it. Without lengths, loops that end early or branches, a row's work is jink_model_info.work. */
JINK_API jink_status jink_runner_resume(jink_runner* runner, uint64_t work, jink_error* error);

/* The work that the paused run has yet to be granted, or 0 if there is none. Where the data decide the work, this is
 * an estimate that takes computed lengths and loops at their longest. */
JINK_API uint64_t jink_runner_work_left(const jink_runner* runner);

/* Drops the paused run, if there is one. Its outputs may be partly written. */
JINK_API void jink_runner_cancel(jink_runner* runner);

/* ---- Watching steps. An event lives until its callback returns. ---- */

struct jink_step_event {
  size_t step; /* As in jink_model_describe_step. */
  bool done;   /* False before the step, and true after it. */
  uint32_t plan_rows;
  size_t first_row; /* The batch: which of the run's rows the step works on. */
  size_t rows;
  uint64_t iteration;  /* Of the repeats around the step. */
  uint64_t operations; /* For one row, at its lengths. */
};

/* Copies what the step wrote to one of its outputs, densely and in the step's own order of axes. `row` counts within
 * the batch. Returns the size, which is 0 if there is no such row or output, and copies nothing unless it all fits. */
JINK_API size_t jink_step_read(const jink_step_event* event, size_t output, size_t row, void* bytes, size_t capacity);

/* A hash of all that the step wrote for one row of the batch, in which all NaNs count as the same. Two machines that
 * disagree can compare these to find the step at which they part. */
JINK_API uint64_t jink_step_hash(const jink_step_event* event, size_t row);

#ifdef __cplusplus
}
#endif

#endif
