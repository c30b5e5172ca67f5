/* Other threads to run on: a pool of Jink's own, or the host's job system. Either one gives you an executor, which you
 * put in a jink_run. It serves any number of models and host threads at once, and never changes an output bit. Running
 * and submitting never allocate. docs/latency.md says how to choose the settings.
 *
 *     jink_pool* pool;
 *     if (jink_pool_create(NULL, &pool, &error)) return fail(error.message);
 *     run.executor = jink_pool_executor(pool);
 *
 * After fork, the child can use models, runners and crowds that no other thread was using at the time. A pool's workers
 * stay in the parent, so the child should create a pool of its own. On Linux the inherited pool is still safe to run on
 * and to destroy: its runs stay on the calling thread, and a submitted request is done only by jink_pool_wait.
 */
#ifndef JINK_POOL_H
#define JINK_POOL_H

#include "jink/runner.h"

#ifdef __cplusplus
extern "C" {
#endif

#define JINK_MAX_THREADS 64

/* ---- The pool. All calls but destroy are thread-safe. ---- */

typedef struct jink_pool jink_pool;

/* What a worker does between requests. */
typedef enum jink_wait_policy JINK_ENUM_BASE {
  /* Learns when each model's requests come, and sleeps until just before the next one. Then it warms the model, which
   * brings its code and weights into the core's caches, and spins. If requests come at no regular times, it acts as
   * JINK_WAIT_HYBRID. */
  JINK_WAIT_PACED = 0,
  JINK_WAIT_SPIN = 1,  /* Never sleeps, and keeps the models warm. Each worker takes a whole core. */
  JINK_WAIT_YIELD = 2, /* The same, but keeps offering its core to other threads. */
  JINK_WAIT_BLOCK = 3, /* Sleeps at once, and is woken only for work that is worth it. */
  JINK_WAIT_HYBRID = 4 /* Spins for `spin_us` after it last had work, then sleeps. */
} jink_wait_policy;

/* "paced", "spin", "yield", "block" or "hybrid". Null for any other value. */
JINK_API const char* jink_wait_policy_name(jink_wait_policy policy);

typedef struct jink_wait_options {
  jink_wait_policy policy;
  uint32_t spin_us; /* For hybrid and paced: 100 by default, and at most 1,000,000. */

  /* For paced: the share of a core, up to 1, that a worker may spend awake ahead of each model's requests. By default
   * 0.12. It takes that much only where requests are frequent or their timing is unsteady. */
  float cpu_allowance;

  uint64_t reserved[2];
} jink_wait_options;

typedef struct jink_pool_options {
  jink_allocator allocator;

  /* Counts the caller, so 2 starts one worker and 1 starts none. The default is half of the performance cores that the
   * process may use, but from 2 to 8. If it may use only one core, the default is 1. */
  uint32_t threads;

  uint32_t max_submitted; /* How many submitted requests may be unfinished at once: 256 by default. */
  jink_wait_options wait;
  const char* name; /* Workers are called "NAME-1", "NAME-2" and so on: "jink" by default. */

  /* Each worker's own arena, 4 MiB by default, of which only the part in use is touched. A model whose batch needs
   * more still runs, but is split step by step and has only its weights warmed. */
  size_t workspace_bytes;

  uint64_t reserved[8];
} jink_pool_options;

/* On failure `*pool` is null. */
JINK_API jink_status jink_pool_create(const jink_pool_options* options, jink_pool** pool, jink_error* error);

/* Finishes the submitted requests first. No other run may be using the pool. Models and runners may be destroyed before
 * or after it. */
JINK_API void jink_pool_destroy(jink_pool* pool);

/* For jink_run.executor. It lives as long as the pool. */
JINK_API jink_executor* jink_pool_executor(jink_pool* pool);

/* Takes effect at once, also during runs. */
JINK_API jink_status jink_pool_set_wait(jink_pool* pool, const jink_wait_options* wait, jink_error* error);

/* Tells a paced pool that a run of `rows` rows on `model` is due in `delay_us`, for hosts whose requests have no rhythm
 * to learn. It replaces what was last announced for the model. Other policies only note the model. */
JINK_API jink_status jink_pool_expect(jink_pool* pool, const jink_model* model, size_t rows, uint32_t delay_us,
                                      jink_error* error);

typedef enum jink_priority JINK_ENUM_BASE {
  JINK_PRIORITY_NORMAL = 0,
  JINK_PRIORITY_LOW = 1,
  JINK_PRIORITY_HIGH = 2,
  JINK_PRIORITY_REALTIME = 3 /* For audio. With a policy that never sleeps, it starves the rest of the core. */
} jink_priority;

/* Sets the workers' priority, which at first is whatever the system gives a new thread. If the system refuses, the
 * status is JINK_ERROR_SYSTEM and the pool keeps working. Going from low back to normal needs no privilege, but on
 * Linux it may replace the workers' threads, so call it outside the frame loop and from a thread of normal priority. */
JINK_API jink_status jink_pool_set_priority(jink_pool* pool, jink_priority priority, jink_error* error);

/* Pins worker i, counted from 0, to the logical processor cpus[i % count]. A count of 0 unpins them. If the system
 * refuses one, the status is JINK_ERROR_SYSTEM and the pool keeps working, unpinned. */
JINK_API jink_status jink_pool_pin(jink_pool* pool, const uint32_t* cpus, size_t count, jink_error* error);

/* Totals since the pool was created. */
typedef struct jink_pool_stats {
  uint32_t threads;    /* Counting the caller. */
  uint64_t cpu_ns;     /* The workers' CPU time. */
  uint64_t handed_off; /* Runs that a warm worker took from a cold caller. */
  uint64_t chunks;     /* Parts of steps and groups of rows that workers did for another thread. */
  uint64_t warmings;
  uint64_t sleeps;
  uint64_t reserved[8];
} jink_pool_stats;

JINK_API jink_status jink_pool_describe(const jink_pool* pool, jink_pool_stats* stats);

/* ---- Running without waiting ---- */

/* Called on the thread that finished the run. It may submit again, even the same runner, and callbacks never nest
 * however long that chain grows. It must not wait for a request or destroy the pool. */
typedef void (*jink_done_callback)(void* context, jink_runner* runner);

/* Checks a run as jink_runner_begin does, and leaves it to a worker. Its `executor` is ignored, and `done` may be null.
 * Leave the runner and the buffers alone until `done` is called, or poll or wait say that it is finished.
 *
 * A pool without workers does the run before this returns, or for a call from a callback, once the callback returns.
 *
 * The status is JINK_ERROR_FULL if `max_submitted` requests are unfinished. One counts until its callback returns. */
JINK_API jink_status jink_pool_submit(jink_pool* pool, jink_runner* runner, const jink_run* run,
                                      jink_done_callback done, void* context, jink_error* error);

/* JINK_PAUSED until the runner's request is finished and its callback has returned, and then the status of its run:
 * JINK_OK, or why a row failed. The runner must not have been destroyed. */
JINK_API jink_status jink_pool_poll(jink_pool* pool, const jink_runner* runner);

/* Waits until poll would no longer give JINK_PAUSED, and returns the same. If no worker has begun the request, the
 * caller does it. */
JINK_API jink_status jink_pool_wait(jink_pool* pool, const jink_runner* runner);

/* The status of the runner's last finished run, with its message. This is how a callback learns that a row failed. */
JINK_API jink_status jink_runner_result(const jink_runner* runner, jink_error* error);

/* ---- The host's job system, instead of a pool. It splits large steps and many rows, and warms nothing. ---- */

typedef struct jink_jobs jink_jobs;

typedef void (*jink_job_function)(void* job);

/* Jink keeps nothing in thread-local storage, and calls both functions in the host's floating-point mode, so either may
 * switch fibres. They may be called from any thread that runs Jink, also from inside a job. */
typedef struct jink_jobs_options {
  jink_allocator allocator;
  uint32_t threads; /* How many may work on a run, counting the caller. Required. */

  /* Queues one call of `function(job)` and returns true, or returns false if it cannot. No run waits for a job to
   * start, so one that starts late just returns. Required. */
  bool (*submit)(void* context, jink_job_function function, void* job);

  /* Called over and over while Jink waits for a job, once a brief spin was not enough. Switch fibres here, or run
   * another job. With null, the thread blocks. */
  void (*wait)(void* context);

  void* context;
  size_t workspace_bytes; /* For each thread but the caller, as in jink_pool_options. */
  uint64_t reserved[8];
} jink_jobs_options;

/* On failure `*jobs` is null. */
JINK_API jink_status jink_jobs_create(const jink_jobs_options* options, jink_jobs** jobs, jink_error* error);

/* Waits until every queued job has been called. No run may be using the executor. */
JINK_API void jink_jobs_destroy(jink_jobs* jobs);

JINK_API jink_executor* jink_jobs_executor(jink_jobs* jobs);

#ifdef __cplusplus
}
#endif

#endif
