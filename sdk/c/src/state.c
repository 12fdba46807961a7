// What all kinds of state share: their declaration, their JSON and their migration.

#include "internal.h"

static buffer states;

static declared_state *state_at(size_t index) {
    return ITEMS(states, declared_state *)[index];
}

void *rg__declare_state(rg_state_options options, HANDLER(state_kind_t) kind, size_t size) {
    if (!options.name || !options.type) {
        rg_fail("a state needs a `.name` and a `.type`");
    } else if (options.migrate && options.version == 0) {
        rg_fail("the state `%s` has a `.migrate`, so its `.version` must be above 0", options.name);
    }
    if (!rg__is_opening("the declaration of a state")) return NULL;
    declared_state *state = rg_alloc(size);
    *state = (declared_state){options, .index = COUNT(states, declared_state *), .kind = kind};
    PUSH(states, declared_state *, state);
    return state;
}

void rg__describe_states(HANDLER(description_t) *description) {
    size_t count = description->states.len = COUNT(states, declared_state *);
    description->states.ptr = rg__calloc(count, sizeof *description->states.ptr);
    for (size_t i = 0; i < count; i++) {
        const rg_state_options *options = &state_at(i)->options;
        description->states.ptr[i] = (HANDLER(state_description_t)){
            .name = rg__owned(options->name),
            .kind = state_at(i)->kind,
            .time_to_live_ms = {options->time_to_live_ms > 0, options->time_to_live_ms},
            .encoding = rg__owned("json"),
            .fields = rg__field_names(options->type),
            .version = options->version,
        };
    }
}

void rg__end_states(void) {
    for (size_t i = 0; i < COUNT(states, declared_state *); i++) {
        if (state_at(i)->end_call) state_at(i)->end_call(state_at(i));
    }
}

bool rg__decode_state(const declared_state *state, rg_json stored, void *value) {
    return rg__read_json(state->options.type, stored, value, false) ||
           rg__explain("cannot read the state `%s`", state->options.name);
}

bool rg__encode_state(const declared_state *state, const void *value, buffer *out) {
    return rg__write_json(state->options.type, value, out) ||
           rg__explain("cannot write the state `%s`", state->options.name);
}

void rg__migrate(uint32_t index, uint32_t from_version, rg_json stored, buffer *out) {
    const declared_state *state = state_at(index);
    const rg_state_options *options = &state->options;
    void *value = rg_alloc(options->type->rg__size);
    if (from_version == options->version) {
        if (rg__decode_state(state, stored, value)) rg__append(out, stored.ptr, stored.len);
    } else if (options->migrate) {
        options->migrate(from_version, stored, value);
        if (rg__error) {
            rg__explain("cannot read version %u of `%s`", from_version, options->name);
        } else {
            rg__encode_state(state, value, out);
        }
    } else {
        rg_fail("the state `%s` was stored at version %u and is now at %u; give it a `.migrate`",
                options->name,
                from_version,
                options->version);
    }
}
