// What a record or a timer knows, and what it tells the people who run the job.

#include "internal.h"

call_context rg__call = {.phase = RESTING};

bool rg__is_opening(const char *what) {
    if (rg__call.phase != OPENING) rg_fail("%s belongs in `rg_open`", what);
    return !rg__error;
}

bool rg__has_row(const char *what) {
    if (rg__call.phase != PROCESSING && rg__call.phase != FIRING) {
        rg_fail("%s needs a record or a timer at hand", what);
    }
    return !rg__error;
}

void rg__fail_keyless(const char *what) {
    if (rg__has_row(what)) rg_fail("%s needs an input with a `key`", what);
}

rg_json rg_key_json(void) {
    uint32_t key;
    return rg__key_index("`rg_key`", &key) ? rg__blob(&rg__call.keys, key) : (rg_json){"null", 4};
}

int64_t rg_time(void) {
    if (!rg__has_row("`rg_time`")) return 0;
    int64_t time = rg__call.times[rg__call.row];
    if (time != INT64_MIN || rg__call.phase == FIRING) return time;
    rg_fail("the record has no event time; give its source a `time`");
    return 0;
}

int64_t rg_watermark(void) {
    rg__has_row("`rg_watermark`");
    return rg__call.watermark;
}

int64_t rg_now(void) {
    rg__has_row("`rg_now`");
    return rg__call.now;
}

void rg_log(rg_level level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    operator_string_t message = rg__printable(rg__vformat(format, arguments));
    va_end(arguments);
    rillgate_operator_telemetry_log(level, &message);
}

void rg_count(const char *name, uint64_t amount) {
    if (!rg__has_row("`rg_count`")) return;
    operator_string_t printable = rg__printable(rg__copy(name, strlen(name)));
    rillgate_operator_telemetry_count(&printable, amount);
}
