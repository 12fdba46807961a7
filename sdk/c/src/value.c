// Value state, which a call reads once for all its keys, and writes once.

#include "internal.h"

// What a call knows of one key's value.
typedef struct {
    enum { UNREAD, ABSENT, PRESENT } status;
    bool is_changed;
    // A present value of a type with pointers. It is kept as JSON, as their targets do not last.
    buffer json;
} slot;

struct rg_value {
    declared_state declared;
    bool is_flat, is_fetched;
    STATE(lookup_t) stored;
    // For each key of the call, once it uses this state: a slot, and a value if the type is flat.
    buffer slots, flat_values;
    // The next request to the host.
    buffer keys;
    blobs_builder values;
};

static void *flat_value(const rg_value *state, uint32_t key) {
    return state->flat_values.ptr + key * state->declared.options.type->rg__size;
}

static slot *slot_of(rg_value *state, uint32_t key) {
    if (state->slots.len == 0) {
        size_t count = rg__call.keys.ends.len, size = state->declared.options.type->rg__size;
        memset(rg__extend(&state->slots, count * sizeof(slot)), 0, count * sizeof(slot));
        if (count > SIZE_MAX / size) abort();
        if (state->is_flat) rg__extend(&state->flat_values, count * size);
    }
    return &ITEMS(state->slots, slot)[key];
}

static void fetch(rg_value *state) {
    state->keys.len = 0;
    for (uint32_t key = 0; key < rg__call.keys.ends.len; key++) PUSH(state->keys, uint32_t, key);
    operator_list_u32_t keys = AS_LIST(state->keys, uint32_t);
    STATE(get_values)(state->declared.index, &keys, &state->stored);
    state->is_fetched = true;
}

static bool read_stored(rg_value *state, uint32_t key, void *value, size_t size) {
    if (!state->is_fetched) fetch(state);
    if (!state->stored.found.ptr[key]) return false;
    if (!rg__decode_state(&state->declared, rg__blob(&state->stored.values, key), value)) {
        return false;
    }
    if (state->is_flat) {
        memcpy(flat_value(state, key), value, size);
        slot_of(state, key)->status = PRESENT;
    }
    return true;
}

bool rg__value_get(rg_value *state, void *value, size_t size) {
    uint32_t key;
    const slot *known = rg__reach((declared_state *)state, size, &key) ? slot_of(state, key) : NULL;
    if (known && known->status == PRESENT && state->is_flat) {
        memcpy(value, flat_value(state, key), size);
        return true;
    }
    memset(value, 0, size);
    if (!known || known->status == ABSENT) return false;
    if (known->status == UNREAD) return read_stored(state, key, value, size);
    return rg__decode_state(&state->declared, (rg_json){known->json.ptr, known->json.len}, value);
}

void rg__value_set(rg_value *state, const void *value, size_t size) {
    uint32_t key;
    if (!rg__reach((declared_state *)state, size, &key)) return;
    slot *changed = slot_of(state, key);
    changed->status = PRESENT;
    changed->is_changed = true;
    if (state->is_flat) {
        memcpy(flat_value(state, key), value, size);
    } else {
        changed->json.len = 0;
        rg__encode_state(&state->declared, value, &changed->json);
    }
}

void rg_value_clear(rg_value *state) {
    uint32_t key;
    if (!rg__reach((declared_state *)state, 0, &key)) return;
    slot *changed = slot_of(state, key);
    changed->status = ABSENT;
    changed->is_changed = true;
}

static operator_list_u32_t changed_keys(rg_value *state, bool present) {
    state->keys.len = 0;
    for (uint32_t key = 0; key < COUNT(state->slots, slot); key++) {
        const slot *known = slot_of(state, key);
        if (known->is_changed && (known->status == PRESENT) == present) {
            PUSH(state->keys, uint32_t, key);
        }
    }
    return (operator_list_u32_t)AS_LIST(state->keys, uint32_t);
}

static void write_changes(rg_value *state) {
    operator_list_u32_t keys = changed_keys(state, false);
    if (keys.len > 0) STATE(clear)(state->declared.index, &keys);

    keys = changed_keys(state, true);
    rg__clear_blobs(&state->values);
    for (size_t i = 0; i < keys.len; i++) {
        buffer *out = &state->values.data, json = slot_of(state, keys.ptr[i])->json;
        if (!state->is_flat) {
            rg__append(out, json.ptr, json.len);
        } else if (!rg__encode_state(&state->declared, flat_value(state, keys.ptr[i]), out)) {
            return;
        }
        rg__end_blob(&state->values);
    }
    wit_blobs values = rg__as_blobs(&state->values);
    if (keys.len > 0) STATE(put_values)(state->declared.index, &keys, &values);
}

static void end_call(declared_state *declared) {
    rg_value *state = (rg_value *)declared;
    if (!rg__error) write_changes(state);
    for (uint32_t key = 0; !state->is_flat && key < COUNT(state->slots, slot); key++) {
        free(slot_of(state, key)->json.ptr);
    }
    if (state->is_fetched) STATE(lookup_free)(&state->stored);
    state->is_fetched = false;
    state->slots.len = state->flat_values.len = 0;
}

rg_value *rg__value_state(rg_state_options options) {
    rg_value *state = rg__declare_state(options, KIND(VALUE), sizeof *state);
    if (!state) return NULL;
    state->declared.end_call = end_call;
    state->is_flat = rg__is_flat(options.type);
    return state;
}
