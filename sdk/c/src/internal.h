// What the SDK's files share.

#ifndef RILLGATE_INTERNAL_H
#define RILLGATE_INTERNAL_H

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "../bindings/operator.h"
#include "../include/rillgate.h"

// Shorter names for the generated ones.
#define HANDLER(name) exports_rillgate_operator_handler_##name
#define STATE(name) rillgate_operator_state_##name
#define KIND(name) EXPORTS_RILLGATE_OPERATOR_HANDLER_STATE_KIND_##name
typedef rillgate_operator_types_blobs_t wit_blobs;

// ---- memory.c

// Bytes that grow, or an array of anything.
typedef struct {
    char *ptr;
    size_t len, capacity;
} buffer;

typedef struct {
    buffer data, ends;
} blobs_builder;

#define COUNT(buffer, Type) ((buffer).len / sizeof(Type))
#define ITEMS(buffer, Type) ((Type *)(buffer).ptr)
#define PUSH(buffer, Type, ...) rg__append(&(buffer), &(Type){__VA_ARGS__}, sizeof(Type))
#define AS_LIST(buffer, Type) {ITEMS(buffer, Type), COUNT(buffer, Type)}

// Like calloc, but it traps rather than fail. An empty list needs no memory.
void *rg__calloc(size_t count, size_t size);
void rg__grow(buffer *out, size_t more);
// A copy with a NUL at its end, from `rg_alloc`.
char *rg__copy(const void *bytes, size_t len);
char *rg__vformat(const char *format, va_list arguments);
// Frees, or makes permanent, all that `rg_alloc` has handed out.
void rg__free_scratch(void);
void rg__keep_scratch(void);

// Room for `more` bytes at the end, which the caller fills.
static inline char *rg__extend(buffer *out, size_t more) {
    if (out->capacity - out->len <= more) rg__grow(out, more);
    out->len += more;
    return out->ptr + out->len - more;
}

static inline void rg__append(buffer *out, const void *bytes, size_t len) {
    if (len > 0) memcpy(rg__extend(out, len), bytes, len);
}

// Ends the item that has been appended to `data`.
static inline void rg__end_blob(blobs_builder *blobs) {
    PUSH(blobs->ends, uint32_t, blobs->data.len);
}

static inline void rg__clear_blobs(blobs_builder *blobs) {
    blobs->data.len = blobs->ends.len = 0;
}

static inline wit_blobs rg__as_blobs(const blobs_builder *blobs) {
    return (wit_blobs){AS_LIST(blobs->data, uint8_t), AS_LIST(blobs->ends, uint32_t)};
}

static inline rg_json rg__blob(const wit_blobs *blobs, size_t index) {
    uint32_t start = index > 0 ? blobs->ends.ptr[index - 1] : 0;
    return (rg_json){(const char *)blobs->data.ptr + start, blobs->ends.ptr[index] - start};
}

// ---- text.c

// The length of the UTF-8 character at `at`, or 0 if there is none.
size_t rg__utf8_length(const char *at, const char *end);
// Puts `?` for what is not UTF-8, at which the host would trap.
operator_string_t rg__printable(char *text);
// A copy that the bindings free.
operator_string_t rg__owned(const char *text);

// ---- error.c

extern const char *rg__error;

// Says that the error is within this member. Returns false.
bool rg__blame(const char *member);
// Says what was being done, as in "cannot read the state `total`". Returns false.
RG__PRINTF(1) bool rg__explain(const char *format, ...);
// These hand the error over and forget it.
HANDLER(failure_t) rg__take_failure(const size_t *row);
HANDLER(setup_error_t) rg__take_setup_error(void);

// ---- types.c

void rg__fail_size(const rg_type *type, size_t size);
// Whether its values hold no pointer.
bool rg__is_flat(const rg_type *type);
operator_list_string_t rg__field_names(const rg_type *type);

// Whether a value of this size can be of the type, and nothing has failed yet.
static inline bool rg__fits(const rg_type *type, size_t size) {
    if (type->rg__size != size) rg__fail_size(type, size);
    return !rg__error;
}

static inline const char *rg__field_name(const rg_field *field) {
    return field->name ? field->name : field->rg__member;
}

static inline bool rg__is_optional(const rg_field *field) {
    return field->optional || field->rg__presence;
}

static inline void rg__set_presence(const rg_field *field, char *value, bool present) {
    if (field->rg__presence) *(bool *)(value + field->rg__presence - 1) = present;
}

// ---- json_read.c, json_write.c

// With `strict`, unknown members are refused.
bool rg__read_json(const rg_type *type, rg_json json, void *value, bool strict);
bool rg__check_json(rg_json json);
bool rg__write_json(const rg_type *type, const void *value, buffer *out);

// ---- context.c

// The host's call at hand.
typedef struct {
    enum { OPENING, PROCESSING, FIRING, RESTING } phase;
    wit_blobs keys;
    // Each row's key. Timers have none, as each has the key of its own index.
    const uint32_t *row_keys;
    const int64_t *times;
    int64_t watermark, now;
    size_t row;
} call_context;

extern call_context rg__call;

// These fail unless it is the time for `what`.
bool rg__is_opening(const char *what);
bool rg__has_row(const char *what);
void rg__fail_keyless(const char *what);

static inline bool rg__key_index(const char *what, uint32_t *key) {
    if (rg__call.keys.ends.len == 0) rg__fail_keyless(what);
    if (rg__error) return false;
    *key = rg__call.phase == FIRING ? rg__call.row : rg__call.row_keys[rg__call.row];
    return true;
}

// ---- setup.c, input.c, output.c, timers.c
//
// Where a function ends a call, it hands what it has held back to the host, unless the call has
// failed, and forgets it either way.

extern const HANDLER(setup_t) *rg__setup;

void rg__refuse_unread_config(void);

void rg__describe_inputs(HANDLER(description_t) *description);
void rg__process_row(const HANDLER(batch_t) *batch);

void rg__describe_outputs(HANDLER(description_t) *description);
void rg__end_outputs(void);

void rg__fire_timer(rg_clock clock);
void rg__end_timers(void);

// ---- state.c, value.c, collections.c

// The start of every kind of state's struct.
typedef struct declared_state {
    rg_state_options options;
    uint32_t index;
    HANDLER(state_kind_t) kind;
    void (*end_call)(struct declared_state *state);
} declared_state;

// Returns a zeroed struct of this size, with its start filled in.
void *rg__declare_state(rg_state_options options, HANDLER(state_kind_t) kind, size_t size);
void rg__describe_states(HANDLER(description_t) *description);
void rg__end_states(void);
void rg__migrate(uint32_t index, uint32_t from_version, rg_json stored, buffer *out);

// Whether the state can be used now with a value of this size, and with which key.
static inline bool rg__reach(const declared_state *state, size_t size, uint32_t *key) {
    *key = 0;
    if (!state) {
        rg_fail("a state is used that `rg_open` has not declared");
        return false;
    }
    if (size > 0 && !rg__fits(state->options.type, size)) return false;
    bool is_shared = state->kind == KIND(BROADCAST);
    return is_shared ? rg__has_row("state") : rg__key_index("keyed state", key);
}

bool rg__decode_state(const declared_state *state, rg_json stored, void *value);
bool rg__encode_state(const declared_state *state, const void *value, buffer *out);
void rg__close_cursors(void);

#endif
