// The four functions that the host calls. They own their arguments, and the bindings their results.

#include "internal.h"

// An operator that works from the bindings alone brings its own, and the linker drops the SDK.
#define REPLACEABLE __attribute__((weak))

// The bindings ask for an object file with the world's types. `rillgate build` adds those itself.
void __component_type_object_force_link_operator(void) {}

REPLACEABLE bool HANDLER(open)(HANDLER(setup_t) *setup,
                               HANDLER(description_t) *description,
                               HANDLER(setup_error_t) *error) {
    rg__setup = setup;
    rg__call.phase = OPENING;
    rg_open();
    rg__refuse_unread_config();
    rg__call.phase = RESTING;
    rg__keep_scratch();
    HANDLER(setup_free)(setup);

    if (rg__error) {
        *error = rg__take_setup_error();
        return false;
    }
    rg__describe_inputs(description);
    rg__describe_outputs(description);
    rg__describe_states(description);
    return true;
}

// The `batch_free` and `due_timers_free` of wit-bindgen 0.61 forget the times.
static void free_times(operator_list_s64_t *times) {
    operator_list_s64_free(times);
    times->len = 0;
}

// Moves on, unless the row has failed: its error is in scratch memory.
static bool end_row(void) {
    rg__close_cursors();
    if (rg__error) return false;
    rg__free_scratch();
    rg__call.row++;
    return true;
}

static bool end_call(HANDLER(failure_t) *failure) {
    const size_t *guilty_row = rg__error ? &rg__call.row : NULL;
    rg__end_states();
    rg__end_timers();
    rg__end_outputs();
    bool has_failed = rg__error;
    if (has_failed) *failure = rg__take_failure(guilty_row);
    rg__free_scratch();
    rg__call = (call_context){.phase = RESTING};
    return !has_failed;
}

REPLACEABLE bool HANDLER(process)(HANDLER(batch_t) *batch, HANDLER(failure_t) *failure) {
    rg__call = (call_context){
        .phase = PROCESSING,
        .keys = batch->keys,
        .row_keys = batch->row_keys.ptr,
        .times = batch->times.ptr,
        .watermark = batch->watermark,
        .now = batch->now,
    };
    while (rg__call.row < batch->times.len) {
        rg__process_row(batch);
        if (!end_row()) break;
    }
    bool has_succeeded = end_call(failure);
    free_times(&batch->times);
    HANDLER(batch_free)(batch);
    return has_succeeded;
}

REPLACEABLE bool HANDLER(fire)(HANDLER(due_timers_t) *timers, HANDLER(failure_t) *failure) {
    rg__call = (call_context){
        .phase = FIRING,
        .keys = timers->keys,
        .times = timers->times.ptr,
        .watermark = timers->watermark,
        .now = timers->now,
    };
    while (rg__call.row < timers->times.len) {
        rg__fire_timer(timers->clock);
        if (!end_row()) break;
    }
    bool has_succeeded = end_call(failure);
    free_times(&timers->times);
    HANDLER(due_timers_free)(timers);
    return has_succeeded;
}

REPLACEABLE bool HANDLER(migrate)(uint32_t state,
                                  uint32_t from_version,
                                  wit_blobs *values,
                                  wit_blobs *migrated,
                                  HANDLER(failure_t) *failure) {
    blobs_builder out = {0};
    while (rg__call.row < values->ends.len) {
        rg__migrate(state, from_version, rg__blob(values, rg__call.row), &out.data);
        rg__end_blob(&out);
        if (!end_row()) break;
    }
    rillgate_operator_types_blobs_free(values);
    *migrated = rg__as_blobs(&out);
    if (end_call(failure)) return true;
    rillgate_operator_types_blobs_free(migrated);
    return false;
}
