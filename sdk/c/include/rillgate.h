// The C SDK of Rillgate. An operator includes this header and defines `rg_open`.
//
// Errors stick: the first call that fails also fails the record, the timer or the configuration at
// hand, and the host undoes all its effects. So no result needs a check.
//
// Whatever the SDK hands out lives until the function that got it returns, or for good if that is
// `rg_open`. Whatever it is given, it copies, except for declarations and types.
//
// Times are milliseconds since the Unix epoch. Names that start with `rg__` or `RG__` are private.

#ifndef RILLGATE_H
#define RILLGATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RG__PRINTF(at) __attribute__((format(printf, at, at + 1)))

// Defined by the operator, to read its configuration and declare its inputs, outputs and state.
void rg_open(void);

// ---- Types: how C values look as JSON

// Text or bytes, with no NUL at the end. Print it with "%.*s" and RG_FMT.
typedef struct {
    const char *ptr;
    size_t len;
} rg_str;

// Any value, as JSON text. An empty one is written as null.
typedef struct {
    const char *ptr;
    size_t len;
} rg_json;

// The values of a type made by RG_ARRAY.
typedef struct {
    const void *items;
    size_t count;
} rg_array;

#define RG_FMT(text) (int)(text).len, (text).ptr

bool rg_str_is(rg_str text, const char *expected);

typedef struct rg_type rg_type;

// A member of a struct. The first two are options of RG_FIELD.
typedef struct {
    // Its name in JSON, if not the member's. In an input, a dot steps into a nested object.
    const char *name;
    // If it is absent or null, the member stays as it was. A null pointer is written as null.
    bool optional;

    const char *rg__member;
    const rg_type *rg__type;
    size_t rg__offset, rg__size, rg__presence;
} rg_field;

struct rg_type {
    // A struct's members. `rg_open` may rename one before it uses the type.
    rg_field *fields;
    size_t field_count;

    enum {
        RG__BOOL,
        RG__INT,
        RG__UINT,
        RG__DOUBLE,
        RG__CSTR,
        RG__STR,
        RG__JSON,
        RG__BYTES,
        RG__ARRAY,
        RG__STRUCT,
    } rg__kind;
    size_t rg__size;
    const rg_type *rg__item;
};

extern const rg_type rg_type_bool, rg_type_int32, rg_type_int64, rg_type_uint32, rg_type_uint64,
    rg_type_double, rg_type_cstr, rg_type_str, rg_type_json;

// An rg_str that is a whole record as it is, and need not be JSON.
extern const rg_type rg_type_bytes;

// Initializers of an rg_type, for use outside functions.
#define RG_STRUCT(Struct, ...)                                                                     \
    {.fields = (rg_field[]){__VA_ARGS__},                                                          \
     .field_count = sizeof((rg_field[]){__VA_ARGS__}) / sizeof(rg_field),                          \
     .rg__kind = RG__STRUCT,                                                                       \
     .rg__size = sizeof(Struct)}
#define RG_ARRAY(item) {.rg__kind = RG__ARRAY, .rg__size = sizeof(rg_array), .rg__item = (item)}

// A member of one of the types above, and then its options.
#define RG_FIELD(Struct, member, ...)                                                              \
    RG_FIELD_OF(Struct, member, RG__TYPE_OF(((Struct *)0)->member), __VA_ARGS__)

// A member that is a struct or an rg_array.
#define RG_FIELD_OF(Struct, member, type, ...)                                                     \
    {.rg__member = #member,                                                                        \
     .rg__type = (type),                                                                           \
     .rg__offset = offsetof(Struct, member),                                                       \
     .rg__size = sizeof(((Struct *)0)->member),                                                    \
     __VA_ARGS__}

// An option of a field: it may be absent or null, and this bool member is true if it is neither.
#define RG_PRESENT(Struct, flag)                                                                   \
    .rg__presence = _Generic(((Struct *)0)->flag, bool: offsetof(Struct, flag) + 1)

// Convert by hand. `value` points to a value of that type, as it does below.
#define rg_to_json(type, ...) rg__to_json(type, RG__SIZED(__VA_ARGS__))
#define rg_from_json(type, json, value) rg__from_json(type, json, RG__SIZED(value))

// ---- Declarations, for `rg_open`. Options are written as in `rg_input(.name = "clicks", ...)`.

typedef struct {
    // Its name in the job's `inputs` table. The default is `input`.
    const char *name;
    // A struct is filled from fields that the host has parsed, and any other type from the whole
    // record. Without a type, the record stays in the host and `process` gets NULL.
    const rg_type *type;
    void (*process)(const void *record);
    // Results do not depend on the order of a key's records, so a file may be read in parallel.
    bool any_order;
    // Without a `key` in the job, all records share one.
    bool key_optional;
} rg_input_options;

// How the job connects an input.
typedef struct {
    const char *const *key_fields;
    size_t key_field_count;
    bool timed, broadcast;
} rg_wiring;

#define rg_input(...) rg__input((rg_input_options){__VA_ARGS__})

typedef struct {
    uint32_t rg__index;
} rg_output;

#define RG_MAIN ((rg_output){0})

// A job reads it as `node.name`.
rg_output rg_side_output(const char *name);

typedef enum { RG_EVENT_TIME, RG_PROCESSING_TIME } rg_clock;

void rg_on_timer(void (*fire)(rg_clock clock, int64_t time));

typedef struct {
    const char *name;
    // Of the value, a list's items or a map's values.
    const rg_type *type;
    // From the last write, by the wall clock. The default is for ever.
    uint64_t time_to_live_ms;
    uint32_t version;
    // Fills the zeroed `value` from what a lower version stored.
    void (*migrate)(uint32_t from_version, rg_json stored, void *value);
} rg_state_options;

typedef struct rg_value rg_value;
typedef struct rg_list rg_list;
typedef struct rg_map rg_map;

// One value, list or map for each key.
#define rg_value_state(...) rg__value_state((rg_state_options){__VA_ARGS__})
#define rg_list_state(...) rg__list_state((rg_state_options){__VA_ARGS__})
#define rg_map_state(...) rg__map_state((rg_state_options){__VA_ARGS__}, false)
// One map for all keys, which only a broadcast input may write.
#define rg_broadcast_state(...) rg__map_state((rg_state_options){__VA_ARGS__}, true)

// Reads the node's `config` table over the defaults in `value`, and refuses unknown settings.
#define rg_config(type, value) rg__config(type, RG__SIZED(value))

// Refuses the configuration, and blames a setting such as "limit" or "retry.delay".
RG__PRINTF(2) void rg_refuse(const char *setting, const char *format, ...);

// The node's name in the job.
const char *rg_node(void);

// ---- The record or timer at hand

// Reads its key into a number, a string or an rg_json. A key of several fields is a JSON array.
#define rg_key(key) rg_from_json(RG__TYPE_OF(*(key)), rg_key_json(), key)
rg_json rg_key_json(void);

// The record's event time or the timer's time. It fails if the record has none.
int64_t rg_time(void);
// INT64_MIN before the first watermark, and INT64_MAX once the input has ended.
int64_t rg_watermark(void);
// The wall clock.
int64_t rg_now(void);

// Emits a value with the time of the record or timer, or with another event time.
#define rg_emit(output, type, ...) rg__emit(output, NULL, type, RG__SIZED(__VA_ARGS__))
#define rg_emit_at(output, time, type, ...)                                                        \
    rg__emit(output, &(int64_t){time}, type, RG__SIZED(__VA_ARGS__))
// Passes the whole record on without copying it.
void rg_forward(rg_output output);

// A key's timers. Setting one twice sets one.
void rg_set_timer(rg_clock clock, int64_t time);
void rg_delete_timer(rg_clock clock, int64_t time);

// Fails the record or timer. It returns, and so should its caller.
RG__PRINTF(1) void rg_fail(const char *format, ...);
bool rg_failed(void);

typedef enum { RG_DEBUG, RG_INFO, RG_WARN, RG_ERROR } rg_level;

RG__PRINTF(2) void rg_log(rg_level level, const char *format, ...);
// Adds to one of the node's counters.
void rg_count(const char *name, uint64_t amount);

// Zeroed memory and formatted text that need no `free`.
void *rg_alloc(size_t size);
RG__PRINTF(1) const char *rg_format(const char *format, ...);

// ---- State. A read of something absent zeroes `value` and returns false.

#define rg_value_get(state, value) rg__value_get(state, RG__SIZED(value))
#define rg_value_set(state, ...) rg__value_set(state, RG__SIZED(__VA_ARGS__))
void rg_value_clear(rg_value *state);

typedef struct rg_cursor rg_cursor;

#define rg_list_push(state, ...) rg__list_push(state, RG__SIZED(__VA_ARGS__))
void rg_list_clear(rg_list *state);
// Items come in the order of pushing, until `rg_next_item` returns false.
rg_cursor *rg_list_items(rg_list *state);
#define rg_next_item(cursor, item) rg__next(cursor, NULL, NULL, RG__SIZED(item))

// A `name` is a number, a string or a compact rg_json.
#define rg_map_get(state, name, value) rg__map_get(state, RG__NAME(name), RG__SIZED(value))
#define rg_map_put(state, name, ...) rg__map_put(state, RG__NAME(name), RG__SIZED(__VA_ARGS__))
#define rg_map_remove(state, name) rg__map_remove(state, RG__NAME(name))
void rg_map_clear(rg_map *state);
// Entries come in no promised order. Here `name` is a pointer too.
rg_cursor *rg_map_entries(rg_map *state);
#define rg_next_entry(cursor, name, value)                                                         \
    rg__next(cursor, RG__TYPE_OF(*(name)), name, RG__SIZED(value))

// ---- What the macros stand for

// The size is checked against the type's, which catches most mix-ups that `void *` lets through.
#define RG__SIZED(...) (__VA_ARGS__), sizeof *(__VA_ARGS__)

#define RG__TYPE_OF(value)                                                                         \
    _Generic((value),                                                                              \
        bool: &rg_type_bool,                                                                       \
        int: &rg_type_int32,                                                                       \
        long: &rg_type_int32,                                                                      \
        long long: &rg_type_int64,                                                                 \
        unsigned: &rg_type_uint32,                                                                 \
        unsigned long: &rg_type_uint32,                                                            \
        unsigned long long: &rg_type_uint64,                                                       \
        double: &rg_type_double,                                                                   \
        char *: &rg_type_cstr,                                                                     \
        const char *: &rg_type_cstr,                                                               \
        rg_str: &rg_type_str,                                                                      \
        rg_json: &rg_type_json)

// The comma turns an array of char into a pointer.
#define RG__NAME(name) rg_to_json(RG__TYPE_OF(name), (__typeof__((void)0, name)[]){name} + 0)

rg_json rg__to_json(const rg_type *type, const void *value, size_t size);
bool rg__from_json(const rg_type *type, rg_json json, void *value, size_t size);
rg_wiring rg__input(rg_input_options options);
rg_value *rg__value_state(rg_state_options options);
rg_list *rg__list_state(rg_state_options options);
rg_map *rg__map_state(rg_state_options options, bool broadcast);
bool rg__config(const rg_type *type, void *value, size_t size);
void rg__emit(
    rg_output output, const int64_t *time, const rg_type *type, const void *value, size_t size);
bool rg__value_get(rg_value *state, void *value, size_t size);
void rg__value_set(rg_value *state, const void *value, size_t size);
void rg__list_push(rg_list *state, const void *item, size_t size);
bool rg__map_get(rg_map *state, rg_json name, void *value, size_t size);
void rg__map_put(rg_map *state, rg_json name, const void *value, size_t size);
void rg__map_remove(rg_map *state, rg_json name);
bool rg__next(rg_cursor *cursor, const rg_type *name_type, void *name, void *value, size_t size);

#endif
