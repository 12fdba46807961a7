// An operator whose cases test what only the C SDK has: its JSON, its types and its checks.

#include <math.h>
#include <rillgate.h>
#include <string.h>

typedef struct {
    int32_t x;
} Point;

typedef struct {
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    const char *cstr;
    rg_str str;
    rg_json any;
    rg_array numbers, points;
} Sample;

static const rg_type POINT = RG_STRUCT(Point, RG_FIELD(Point, x));
static const rg_type POINTS = RG_ARRAY(&POINT);
static const rg_type NUMBERS = RG_ARRAY(&rg_type_double);
static const rg_type SAMPLE = RG_STRUCT(Sample,
                                        RG_FIELD(Sample, i32, .optional = true),
                                        RG_FIELD(Sample, u32, .optional = true),
                                        RG_FIELD(Sample, i64, .optional = true),
                                        RG_FIELD(Sample, u64, .optional = true),
                                        RG_FIELD(Sample, cstr, .optional = true),
                                        RG_FIELD(Sample, str, .optional = true),
                                        RG_FIELD(Sample, any, .optional = true),
                                        RG_FIELD_OF(Sample, numbers, &NUMBERS, .optional = true),
                                        RG_FIELD_OF(Sample, points, &POINTS, .optional = true));

static rg_value *last;
static rg_list *history;
static rg_map *squares;

static void echo_fields(const void *record) {
    rg_emit(RG_MAIN, &SAMPLE, (const Sample *)record);
}

static void echo_whole(const void *record) {
    const rg_str *bytes = record;
    Sample sample;
    rg_json json = {bytes->ptr, bytes->len};
    rg_from_json(&SAMPLE, json, &sample);
    rg_emit(RG_MAIN, &SAMPLE, &sample);
}

// Emits the text before, and stores this one from memory that is then overwritten.
static void swap(rg_str text) {
    rg_str before;
    bool was_there = rg_value_get(last, &before);
    char *copy = memcpy(rg_alloc(text.len), text.ptr, text.len);
    rg_value_set(last, &(rg_str){copy, text.len});
    memset(copy, '#', text.len);
    if (was_there) rg_emit(RG_MAIN, &rg_type_bytes, &before);
}

// Writes more than a page holds, and emits the sums of what it reads back.
static void fill(void) {
    int64_t sums[3] = {0}, name, value;
    for (int64_t n = 1; n <= 5000; n++) {
        rg_list_push(history, &n);
        rg_map_put(squares, n, &(int64_t){n * n});
    }
    rg_next_item(rg_list_items(history), &value);
    for (rg_cursor *all = rg_list_items(history); rg_next_item(all, &value);) sums[0] += value;
    for (rg_cursor *all = rg_map_entries(squares); rg_next_entry(all, &name, &value);) {
        sums[1] += name;
        sums[2] += value;
    }
    rg_list_clear(history);
    rg_map_clear(squares);
    static const rg_type SUMS = RG_ARRAY(&rg_type_int64);
    rg_emit(RG_MAIN, &SUMS, &(rg_array){sums, 3});
}

static void obey(const void *record) {
    rg_str order = *(const rg_str *)record;
    // clang-format off
    if (rg_str_is(order, "fill")) fill();
    else if (rg_str_is(order, "size")) rg_list_push(history, &(int32_t){1});
    else if (rg_str_is(order, "nan")) rg_emit(RG_MAIN, &rg_type_double, &(double){NAN});
    else if (rg_str_is(order, "text")) rg_emit(RG_MAIN, &rg_type_str, &(rg_str){"\xff", 1});
    else if (rg_str_is(order, "json")) rg_emit(RG_MAIN, &rg_type_json, &(rg_json){"[1,", 3});
    else if (rg_str_is(order, "message")) rg_fail("a\xff" "b");
    else if (rg_str_is(order, "late")) rg_side_output("late");
    else if (rg_str_is(order, "time")) rg_time();
    else if (rg_str_is(order, "undeclared")) rg_value_clear(NULL);
    else swap(order);
    // clang-format on
}

void rg_open(void) {
    rg_input(.name = "fields", .type = &SAMPLE, .process = echo_fields, .key_optional = true);
    rg_input(.name = "whole", .type = &rg_type_bytes, .process = echo_whole, .key_optional = true);
    rg_input(.name = "orders", .type = &rg_type_bytes, .process = obey, .key_optional = true);
    last = rg_value_state(.name = "last", .type = &rg_type_str);
    history = rg_list_state(.name = "history", .type = &rg_type_int64);
    squares = rg_map_state(.name = "squares", .type = &rg_type_int64);
}
