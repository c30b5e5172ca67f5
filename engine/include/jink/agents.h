/* Agents: a changing crowd that shares one model, each agent with its own state and noise, and a scheduler that runs
 * crowds within a frame's budget.
 *
 * Each frame, write the observations of the agents that should think, run, and read their actions. An agent's actions
 * depend only on the model, the seed, its id and its own observations so far: never on the other agents, their order,
 * the threads or the slicing.
 *
 * Only create and reload allocate. One thread at a time may use a crowd, except that any number may call the functions
 * that take it as const. A call that runs a scheduler uses all of its crowds. */
#ifndef JINK_AGENTS_H
#define JINK_AGENTS_H

#include "jink/runner.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct jink_crowd jink_crowd;
typedef struct jink_scheduler jink_scheduler;

/* ---- A crowd ---- */

typedef struct jink_crowd_options {
  jink_allocator allocator;
  uint64_t seed; /* With an agent's id and tick, it keys that agent's noise and sampling. */
  bool noise_off;
  jink_strategy strategy; /* These two are as in jink_runner_options. */
  uint32_t max_batch_rows;
  uint64_t reserved[8];
} jink_crowd_options;

/* Reserves all the memory for `capacity` agents, from 1 to 2^24. On failure `*crowd` is null. */
JINK_API jink_status jink_crowd_create(const jink_model* model, size_t capacity, const jink_crowd_options* options,
                                       jink_crowd** crowd, jink_error* error);

/* Also takes the crowd off its scheduler. */
JINK_API void jink_crowd_destroy(jink_crowd* crowd);

typedef struct jink_crowd_info {
  const jink_model* model;
  size_t capacity;
  size_t agents;
  size_t waiting;    /* Requests that have not been answered yet. */
  size_t heap_bytes; /* What the crowd took from its allocator. */
  uint64_t reserved[8];
} jink_crowd_info;

JINK_API jink_status jink_crowd_describe(const jink_crowd* crowd, jink_crowd_info* info);

/* Applies to the runs that start from now on. A snapshot does not hold these two settings. */
JINK_API jink_status jink_crowd_set_noise(jink_crowd* crowd, uint64_t seed, bool noise_off);

/* Swaps in another model, and keeps every agent's state, actions and request. A paused run starts again on the new
 * model. Once this returns JINK_OK, the crowd no longer uses the old one: destroy it, and then free its bytes.
 *
 * The inputs must agree in order, name, type, shape, state and noise. The outputs may differ: an agent keeps those
 * whose name, type and shape stay the same, and has the others after its next run. Only a change that would let an old
 * index silently read the wrong tensor is refused, such as swapping two outputs of one size. A refusal has the status
 * JINK_ERROR_INCOMPATIBLE and says what to change, and the old model runs on. */
JINK_API jink_status jink_crowd_reload(jink_crowd* crowd, const jink_model* model, jink_error* error);

/* ---- Its agents ---- */

/* Any 64-bit value is an id. A new agent's state and tick are zero. */
JINK_API jink_status jink_crowd_add(jink_crowd* crowd, uint64_t id, jink_error* error);

/* You may remove an agent that waits, or that is part of a paused run. */
JINK_API jink_status jink_crowd_remove(jink_crowd* crowd, uint64_t id, jink_error* error);

/* Zeroes the agent's state and forgets its actions, as for a new episode. Its tick goes on, so that its noise does not
 * repeat, and a request that it has made will be answered from the new state. */
JINK_API jink_status jink_crowd_reset(jink_crowd* crowd, uint64_t id, jink_error* error);
JINK_API jink_status jink_crowd_reset_all(jink_crowd* crowd);

/* Cuts the agent's cache back to its first `tokens` tokens. It must hold at least that many. */
JINK_API jink_status jink_crowd_truncate_cache(jink_crowd* crowd, uint64_t id, size_t tokens, jink_error* error);

/* Gives agent `to` the state of agent `from`, such as the cache of a shared prompt. It keeps its tick and actions.
 * After either call, a request that the agent has made will be answered from the new state. */
JINK_API jink_status jink_crowd_copy_state(jink_crowd* crowd, uint64_t from, uint64_t to, jink_error* error);

/* Returns the number of agents, and writes their ids, ascending, if `ids` has room for them all. */
JINK_API size_t jink_crowd_list(const jink_crowd* crowd, uint64_t* ids, size_t capacity);

typedef struct jink_agent_info {
  uint64_t tick; /* How often the agent has run. */
  bool waiting;  /* It has asked, and has not been answered yet. */
  bool has_actions;

  /* JINK_ERROR_UNWRITTEN while its request lacks an observation. Otherwise JINK_OK, or why its latest run failed. */
  jink_status status;

  uint64_t reserved[4];
} jink_agent_info;

JINK_API jink_status jink_crowd_describe_agent(const jink_crowd* crowd, uint64_t id, jink_agent_info* info,
                                               jink_error* error);

/* ---- A frame ----
 *
 * Observations are the model's inputs other than state and noise, and actions are its outputs. `input` and `output`
 * are the model's indices, and `size` is exactly that tensor's size for one agent.
 *
 * In a model with lengths, each agent has its own. Where one axis of an observation varies, `size` decides it. The
 * crowd runs agents with equal lengths together.
 *
 * Writing an observation asks for the agent to be run. The request joins the queue once the agent has written all its
 * observations. Writing again while it waits replaces the observation, and keeps the place in the queue. */

JINK_API jink_status jink_crowd_observe(jink_crowd* crowd, uint64_t id, size_t input, const void* data, size_t size,
                                        jink_error* error);

/* The same without a copy: gives the place to fill, from any thread, before the crowd next runs. */
JINK_API jink_status jink_crowd_observe_in_place(jink_crowd* crowd, uint64_t id, size_t input, void** data, size_t size,
                                                 jink_error* error);

/* For an observation of which several axes vary. `shape` is that of one row, as in jink_tensor_info. */
JINK_API jink_status jink_crowd_observe_shaped(jink_crowd* crowd, uint64_t id, size_t input, const int64_t* shape,
                                               size_t rank, const void* data, size_t size, jink_error* error);

/* Asks without writing anything, for a model that has no observations. */
JINK_API jink_status jink_crowd_ask(jink_crowd* crowd, uint64_t id, jink_error* error);

/* Takes back the agent's request, if it has one. */
JINK_API jink_status jink_crowd_withdraw(jink_crowd* crowd, uint64_t id, jink_error* error);

/* Runs every agent that has asked. `executor` may be null.
 *
 * If some agents cannot be answered, all the others are. The error then names one of them, and
 * jink_crowd_describe_agent gives the status of each:
 * - JINK_ERROR_UNWRITTEN: it has left an observation unwritten. Its request keeps waiting.
 * - JINK_ERROR_LENGTH, JINK_ERROR_INDEX or JINK_ERROR_FULL: its run failed, as by a token id out of range or a full
 * cache. Its request is dropped, and it keeps its state, tick and actions. */
JINK_API jink_status jink_crowd_run(jink_crowd* crowd, jink_executor* executor, jink_error* error);

/* As jink_runner_warm. It does nothing while a run is paused. */
JINK_API jink_status jink_crowd_warm(jink_crowd* crowd, jink_error* error);

/* Copies an action from the agent's latest run. If it has none, the status is JINK_ERROR_ORDER. A state output can be
 * read at any time, except kept state while the agent is in a paused run. */
JINK_API jink_status jink_crowd_read(const jink_crowd* crowd, uint64_t id, size_t output, void* data, size_t size,
                                     jink_error* error);

/* The same without a copy. The place holds the agent's latest action until the agent is removed, reset or restored, or
 * a reload changes the outputs. */
JINK_API jink_status jink_crowd_read_in_place(const jink_crowd* crowd, uint64_t id, size_t output, const void** data,
                                              size_t size, jink_error* error);

/* The size to read an output with. Also writes its shape, unless `shape` is null. JINK_NONE if it cannot be read. */
JINK_API size_t jink_crowd_output_size(const jink_crowd* crowd, uint64_t id, size_t output, int64_t* shape);

/* Fails unless the tensor's elements have this type. An f16 tensor also passes as u16. The C++ layer calls these for
 * each typed write and read. */
JINK_API jink_status jink_crowd_check_input_type(const jink_crowd* crowd, size_t input, jink_type type,
                                                 jink_error* error);
JINK_API jink_status jink_crowd_check_output_type(const jink_crowd* crowd, size_t output, jink_type type,
                                                  jink_error* error);

/* ---- Snapshots, for save games and rollback ----
 *
 * A snapshot holds each agent's id, tick, state and actions, the waiting requests in their order, and the progress of
 * a paused run. So if you save every crowd between two frames and later restore them all, the same calls give the same
 * bits in the same frames. The seed, and the order in which crowds were added to a scheduler, are yours to keep.
 *
 * Equal crowds give equal bytes on every machine, and the bytes may lie at any address. A snapshot fits any model whose
 * state inputs have the same names, types and shapes, whatever its weights. If that model has other outputs the actions
 * are dropped, and if it has other observations the requests are. */

/* The size of a snapshot of this many agents, whatever they are doing. */
JINK_API size_t jink_crowd_snapshot_bytes(const jink_crowd* crowd, size_t agents);

/* `size` may be null. Otherwise it receives how much of `capacity` was used. */
JINK_API jink_status jink_crowd_save(jink_crowd* crowd, void* bytes, size_t capacity, size_t* size, jink_error* error);

/* The same for one agent, without its request. */
JINK_API jink_status jink_crowd_save_agent(const jink_crowd* crowd, uint64_t id, void* bytes, size_t capacity,
                                           size_t* size, jink_error* error);

/* Replaces all the agents and their requests by the snapshot's. */
JINK_API jink_status jink_crowd_restore(jink_crowd* crowd, const void* bytes, size_t size, jink_error* error);

/* Gives agent `id` the tick, state and actions that `saved_id` has in a snapshot. Most often the two ids are the same.
 * A request that the agent has made stays, and will be answered from the new state. */
JINK_API jink_status jink_crowd_restore_agent(jink_crowd* crowd, uint64_t id, uint64_t saved_id, const void* bytes,
                                              size_t size, jink_error* error);

/* ---- A scheduler over several crowds ----
 *
 * It answers the requests that have waited for the most frames first, and those that do not fit wait for the next
 * frame. A run too large for the budget pauses and goes on later, taking turns with the other crowds. */

typedef struct jink_scheduler_options {
  jink_allocator allocator;

  /* The time in nanoseconds, in place of the system's monotonic clock. An executor's threads call it too. */
  uint64_t (*clock)(void* context);
  void* clock_context;

  uint64_t reserved[8];
} jink_scheduler_options;

/* On failure `*scheduler` is null. */
JINK_API jink_status jink_scheduler_create(const jink_scheduler_options* options, jink_scheduler** scheduler,
                                           jink_error* error);

/* Does not destroy its crowds. */
JINK_API void jink_scheduler_destroy(jink_scheduler* scheduler);

/* A crowd belongs to one scheduler at most. If it is removed with a run paused, that run starts again later. */
JINK_API jink_status jink_scheduler_add(jink_scheduler* scheduler, jink_crowd* crowd, jink_error* error);
JINK_API jink_status jink_scheduler_remove(jink_scheduler* scheduler, jink_crowd* crowd, jink_error* error);

typedef struct jink_frame_report {
  size_t answered; /* These two count requests. */
  size_t waiting;
  uint64_t work;   /* As in jink_model_info. */
  uint64_t failed; /* The requests that could not be answered. */
  uint64_t reserved[7];
} jink_frame_report;

/* Does what fits in the time, judged by what earlier runs took. Any budget above 0 makes some progress. Returns JINK_OK
 * if no request is left, and JINK_PAUSED otherwise. `executor` and `report` may be null.
 *
 * An agent that cannot be answered gives an error as in jink_crowd_run, after the frame has been run for the others and
 * the report has been written. */
JINK_API jink_status jink_scheduler_run_for(jink_scheduler* scheduler, uint64_t nanoseconds, jink_executor* executor,
                                            jink_frame_report* report, jink_error* error);

/* The same for lockstep games, with no clock. A request costs its model's jink_model_info.work, or less if its lengths
 * or its data need less. So the same requests are answered in the same frames on every machine and with any executor.
 */
JINK_API jink_status jink_scheduler_run_work(jink_scheduler* scheduler, uint64_t work, jink_executor* executor,
                                             jink_frame_report* report, jink_error* error);

#ifdef __cplusplus
}
#endif

#endif
