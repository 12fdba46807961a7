// Lists and maps, and the cursors that read them page by page.

#include "internal.h"

struct rg_list {
    declared_state declared;
    // Items that the host has yet to get, each with its key.
    buffer keys;
    blobs_builder items;
};

// The host sees every use at once.
struct rg_map {
    declared_state declared;
};

struct rg_cursor {
    const declared_state *state;
    uint32_t key;
    bool has_page;
    STATE(page_t) page;
    size_t position;
    rg_cursor *older;
};

// The record's cursors, which its function may leave unfinished.
static rg_cursor *newest_cursor;

#define ONE(number) (&(operator_list_u32_t){&(uint32_t){number}, 1})
#define ONE_BLOB(bytes) (&(wit_blobs){{(uint8_t *)(bytes).ptr, (bytes).len}, *ONE((bytes).len)})

// ---- Cursors

static rg_cursor *open_cursor(const declared_state *state) {
    rg_cursor *cursor = rg_alloc(sizeof *cursor);
    *cursor = (rg_cursor){.state = state, .older = newest_cursor};
    cursor->has_page = rg__reach(state, 0, &cursor->key);
    if (cursor->has_page) STATE(read_page)(state->index, cursor->key, NULL, &cursor->page);
    return newest_cursor = cursor;
}

static void turn_page(rg_cursor *cursor) {
    STATE(page_t) old = cursor->page;
    cursor->position = 0;
    cursor->has_page = old.next.is_some;
    if (cursor->has_page) {
        STATE(read_page)(cursor->state->index, cursor->key, &old.next.val, &cursor->page);
    }
    STATE(page_free)(&old);
}

bool rg__next(rg_cursor *cursor, const rg_type *name_type, void *name, void *value, size_t size) {
    memset(value, 0, size);
    if (!cursor->has_page || !rg__fits(cursor->state->options.type, size)) return false;
    if (name && cursor->state->kind == KIND(LIST)) {
        rg_fail("`%s` is a list, so read it with `rg_next_item`", cursor->state->options.name);
        return false;
    }
    while (cursor->position == cursor->page.values.ends.len) {
        turn_page(cursor);
        if (!cursor->has_page) return false;
    }
    size_t at = cursor->position++;
    if (name && !rg__read_json(name_type, rg__blob(&cursor->page.names, at), name, false)) {
        return rg__explain("cannot read a name in `%s`", cursor->state->options.name);
    }
    return rg__decode_state(cursor->state, rg__blob(&cursor->page.values, at), value);
}

void rg__close_cursors(void) {
    for (; newest_cursor; newest_cursor = newest_cursor->older) {
        if (newest_cursor->has_page) STATE(page_free)(&newest_cursor->page);
    }
}

// ---- Lists

static void flush_items(declared_state *declared) {
    rg_list *state = (rg_list *)declared;
    operator_list_u32_t keys = AS_LIST(state->keys, uint32_t);
    wit_blobs items = rg__as_blobs(&state->items);
    if (keys.len > 0 && !rg__error) STATE(append_items)(declared->index, &keys, &items);
    state->keys.len = 0;
    rg__clear_blobs(&state->items);
}

rg_list *rg__list_state(rg_state_options options) {
    rg_list *state = rg__declare_state(options, KIND(LIST), sizeof *state);
    if (state) state->declared.end_call = flush_items;
    return state;
}

void rg__list_push(rg_list *state, const void *item, size_t size) {
    uint32_t key;
    if (!rg__reach((declared_state *)state, size, &key)) return;
    rg__encode_state(&state->declared, item, &state->items.data);
    rg__end_blob(&state->items);
    PUSH(state->keys, uint32_t, key);
}

void rg_list_clear(rg_list *state) {
    uint32_t key;
    if (!rg__reach((declared_state *)state, 0, &key)) return;
    flush_items(&state->declared);
    STATE(clear)(state->declared.index, ONE(key));
}

rg_cursor *rg_list_items(rg_list *state) {
    if (state) flush_items(&state->declared);
    return open_cursor((declared_state *)state);
}

// ---- Maps

rg_map *rg__map_state(rg_state_options options, bool broadcast) {
    return rg__declare_state(options, broadcast ? KIND(BROADCAST) : KIND(MAP), sizeof(rg_map));
}

bool rg__map_get(rg_map *state, rg_json name, void *value, size_t size) {
    uint32_t key;
    memset(value, 0, size);
    if (!rg__reach((declared_state *)state, size, &key)) return false;
    STATE(lookup_t) stored;
    STATE(get_entries)(state->declared.index, ONE(key), ONE_BLOB(name), &stored);
    bool is_read = stored.found.ptr[0] &&
                   rg__decode_state(&state->declared, rg__blob(&stored.values, 0), value);
    STATE(lookup_free)(&stored);
    return is_read;
}

void rg__map_put(rg_map *state, rg_json name, const void *value, size_t size) {
    static buffer json;
    uint32_t key;
    json.len = 0;
    if (!rg__reach((declared_state *)state, size, &key)) return;
    if (!rg__encode_state(&state->declared, value, &json)) return;
    STATE(put_entries)(state->declared.index, ONE(key), ONE_BLOB(name), ONE_BLOB(json));
}

void rg__map_remove(rg_map *state, rg_json name) {
    uint32_t key;
    if (!rg__reach((declared_state *)state, 0, &key)) return;
    STATE(remove_entries)(state->declared.index, ONE(key), ONE_BLOB(name));
}

void rg_map_clear(rg_map *state) {
    uint32_t key;
    if (rg__reach((declared_state *)state, 0, &key)) STATE(clear)(state->declared.index, ONE(key));
}

rg_cursor *rg_map_entries(rg_map *state) {
    return open_cursor((declared_state *)state);
}
