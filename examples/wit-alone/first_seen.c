// Passes on the first record of each key. It uses the generated bindings and no SDK.

#include <stdlib.h>

#include "operator.h"

#define HANDLER(name) exports_rillgate_operator_handler_##name

// Indexes into the description.
enum { MAIN = 0, SEEN = 0 };

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) abort();
    return memory;
}

// The `batch_free` and `due_timers_free` of wit-bindgen 0.61 forget the times.
static void free_times(operator_list_s64_t *times) {
    operator_list_s64_free(times);
    times->len = 0;
}

// Each function frees its arguments. The bindings free its results, so those come from the heap.
bool HANDLER(open)(HANDLER(setup_t) *setup,
                   HANDLER(description_t) *description,
                   HANDLER(setup_error_t) *error) {
    (void)error;
    HANDLER(setup_free)(setup);

    HANDLER(input_description_t) *input = zeroed(1, sizeof *input);
    operator_string_dup(&input->name, "input");

    operator_string_t *output = zeroed(1, sizeof *output);
    operator_string_dup(output, "main");

    HANDLER(state_description_t) *seen = zeroed(1, sizeof *seen);
    seen->kind = EXPORTS_RILLGATE_OPERATOR_HANDLER_STATE_KIND_VALUE;
    operator_string_dup(&seen->name, "seen");
    operator_string_dup(&seen->encoding, "json");

    *description = (HANDLER(description_t)){{input, 1}, {output, 1}, {seen, 1}};
    return true;
}

bool HANDLER(process)(HANDLER(batch_t) *batch, HANDLER(failure_t) *failure) {
    (void)failure;
    size_t count = batch->row_keys.len;

    // One read for the whole batch: an answer for each row.
    rillgate_operator_state_lookup_t stored;
    rillgate_operator_state_get_values(SEEN, &batch->row_keys, &stored);

    bool *is_passed = zeroed(batch->keys.ends.len, sizeof(bool));
    uint32_t *rows = zeroed(count, sizeof(uint32_t)), *keys = zeroed(count, sizeof(uint32_t));
    uint32_t *ends = zeroed(count, sizeof(uint32_t));
    uint8_t *ones = zeroed(count, 1);
    size_t firsts = 0;
    for (size_t row = 0; row < count; row++) {
        uint32_t key = batch->row_keys.ptr[row];
        if (stored.found.ptr[row] || is_passed[key]) continue;
        is_passed[key] = true;
        rows[firsts] = row;
        keys[firsts] = key;
        ones[firsts] = '1';
        ends[firsts] = firsts + 1;
        firsts++;
    }

    rillgate_operator_state_blobs_t values = {{ones, firsts}, {ends, firsts}};
    rillgate_operator_state_put_values(SEEN, &(operator_list_u32_t){keys, firsts}, &values);
    rillgate_operator_output_forward(MAIN, &(operator_list_u32_t){rows, firsts});

    free(is_passed);
    free(rows);
    free(keys);
    free(ends);
    free(ones);
    rillgate_operator_state_lookup_free(&stored);
    free_times(&batch->times);
    HANDLER(batch_free)(batch);
    return true;
}

// It sets no timers.
bool HANDLER(fire)(HANDLER(due_timers_t) *timers, HANDLER(failure_t) *failure) {
    (void)failure;
    free_times(&timers->times);
    HANDLER(due_timers_free)(timers);
    return true;
}

// It never looks into a stored value, so any will do.
bool HANDLER(migrate)(uint32_t state,
                      uint32_t from_version,
                      HANDLER(blobs_t) *values,
                      HANDLER(blobs_t) *migrated,
                      HANDLER(failure_t) *failure) {
    (void)state, (void)from_version, (void)failure;
    *migrated = *values;
    return true;
}
