// Gathers changes to timers, so that a run of one kind costs one call to the host.

#include "internal.h"

static void (*on_timer)(rg_clock clock, int64_t time);

static struct {
    rg_clock clock;
    bool is_deletion;
    buffer keys, times;
} run;

void rg_on_timer(void (*fire)(rg_clock clock, int64_t time)) {
    if (rg__is_opening("`rg_on_timer`")) on_timer = fire;
}

void rg__fire_timer(rg_clock clock) {
    if (on_timer) {
        on_timer(clock, rg__call.times[rg__call.row]);
    } else {
        rg_fail("a timer is due, but `rg_open` has not called `rg_on_timer`");
    }
}

void rg__end_timers(void) {
    if (run.keys.len > 0 && !rg__error) {
        operator_list_u32_t keys = AS_LIST(run.keys, uint32_t);
        operator_list_s64_t times = AS_LIST(run.times, int64_t);
        if (run.is_deletion) {
            rillgate_operator_timers_delete_timers(run.clock, &keys, &times);
        } else {
            rillgate_operator_timers_set_timers(run.clock, &keys, &times);
        }
    }
    run.keys.len = run.times.len = 0;
}

static void change(rg_clock clock, int64_t time, bool is_deletion) {
    uint32_t key;
    if (!rg__key_index("a timer", &key)) return;
    if (run.clock != clock || run.is_deletion != is_deletion) rg__end_timers();
    run.clock = clock;
    run.is_deletion = is_deletion;
    PUSH(run.keys, uint32_t, key);
    PUSH(run.times, int64_t, time);
}

void rg_set_timer(rg_clock clock, int64_t time) {
    change(clock, time, false);
}

void rg_delete_timer(rg_clock clock, int64_t time) {
    change(clock, time, true);
}
