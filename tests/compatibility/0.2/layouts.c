/* What release 0.2 added to ../layouts.c. These offsets and values never change either. */
#include "jink/cook.h"
#include "jink/jink.h"

#define FIELD_AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #type "." #field " has moved")

#if UINTPTR_MAX == UINT64_MAX
FIELD_AT(jink_load_options, map, 112);
FIELD_AT(jink_runner_sizes, max_batch_rows, 16);
FIELD_AT(jink_run, length_count, 68);
FIELD_AT(jink_run, row_statuses, 112);
FIELD_AT(jink_agent_info, status, 12);
FIELD_AT(jink_frame_report, failed, 24);
FIELD_AT(jink_model_info, data_decide_work, 129);
FIELD_AT(jink_tensor_info, delay, 96);
FIELD_AT(jink_length_info, computed, 24);
FIELD_AT(jink_step_event, operations, 40);
FIELD_AT(jink_cook_options, keep_state, 357);
FIELD_AT(jink_cook_options, on_progress, 384);
FIELD_AT(jink_cook_failure, remedy_count, 32);
FIELD_AT(jink_cooked_info, error, 96);
#endif

_Static_assert(JINK_ERROR_INDEX == 17 && JINK_ISA_WASM == 5, "a constant has changed");
_Static_assert(JINK_WEIGHTS_INT4 == 3 && JINK_PRECISION_AUTO == 3, "an option has changed");
