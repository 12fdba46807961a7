// The conformance operator, as `sdk/conformance/README.md` specifies it.

#include <assert.h>
#include <rillgate.h>
#include <string.h>

typedef struct {
    const char *greeting;
    int64_t limit;
    uint32_t version;
} Config;

typedef struct {
    const char *op, *name, *text;
    int64_t n, card;
    double ratio;
    bool flag, has_n, has_card, has_ratio, has_flag;
} Command;

typedef struct {
    const char *name;
    int64_t n;
    bool has_n;
} Rule;

typedef struct {
    int64_t amount;
} Account;

typedef struct {
    const char *op;
    rg_json key, value;
} Reply;

typedef struct {
    const char *greeting;
    int64_t limit, time, watermark, now;
    bool has_watermark;
} Context;

typedef struct {
    const char *clock;
    int64_t time, total;
    bool has_total;
} Fired;

static const rg_type CONFIG = RG_STRUCT(Config,
                                        RG_FIELD(Config, greeting, .optional = true),
                                        RG_FIELD(Config, limit, .optional = true),
                                        RG_FIELD(Config, version, .optional = true));

static const rg_type COMMAND =
    RG_STRUCT(Command,
              RG_FIELD(Command, op),
              RG_FIELD(Command, name, .optional = true),
              RG_FIELD(Command, text, .optional = true),
              RG_FIELD(Command, n, RG_PRESENT(Command, has_n)),
              RG_FIELD(Command, flag, RG_PRESENT(Command, has_flag)),
              RG_FIELD(Command, ratio, RG_PRESENT(Command, has_ratio)),
              RG_FIELD(Command, card, .name = "card.id", RG_PRESENT(Command, has_card)));

static const rg_type FIELDS = RG_STRUCT(Command,
                                        RG_FIELD(Command, text, .optional = true),
                                        RG_FIELD(Command, n, RG_PRESENT(Command, has_n)),
                                        RG_FIELD(Command, flag, RG_PRESENT(Command, has_flag)),
                                        RG_FIELD(Command, ratio, RG_PRESENT(Command, has_ratio)),
                                        RG_FIELD(Command, card, RG_PRESENT(Command, has_card)));

static const rg_type RULE = RG_STRUCT(
    Rule, RG_FIELD(Rule, name, .optional = true), RG_FIELD(Rule, n, RG_PRESENT(Rule, has_n)));

static const rg_type CONTEXT =
    RG_STRUCT(Context,
              RG_FIELD(Context, greeting),
              RG_FIELD(Context, limit),
              RG_FIELD(Context, time),
              RG_FIELD(Context, watermark, RG_PRESENT(Context, has_watermark)),
              RG_FIELD(Context, now));

static const rg_type FIRED = RG_STRUCT(Fired,
                                       RG_FIELD(Fired, clock),
                                       RG_FIELD(Fired, time),
                                       RG_FIELD(Fired, total, RG_PRESENT(Fired, has_total)));

static const rg_type REPLY =
    RG_STRUCT(Reply, RG_FIELD(Reply, op), RG_FIELD(Reply, key), RG_FIELD(Reply, value));
static const rg_type EUROS = RG_STRUCT(Account, RG_FIELD(Account, amount, .name = "euros"));
static const rg_type CENTS = RG_STRUCT(Account, RG_FIELD(Account, amount, .name = "cents"));
static const rg_type STRINGS = RG_ARRAY(&rg_type_cstr);

static const rg_json NOTHING;

static Config config = {.greeting = "hello", .limit = 10, .version = 1};
static rg_output side;
static rg_value *total, *account, *recent;
static rg_list *items;
static rg_map *tags, *rules;

static void reply(const char *op, rg_json value) {
    rg_emit(RG_MAIN, &REPLY, &(Reply){op, rg_key_json(), value});
}

static rg_json add(int64_t n) {
    int64_t sum;
    rg_value_get(total, &sum);
    sum += n;
    rg_value_set(total, &sum);
    return rg_to_json(&rg_type_int64, &sum);
}

static rg_json value_of(rg_value *state) {
    int64_t n;
    return rg_value_get(state, &n) ? rg_to_json(&rg_type_int64, &n) : NOTHING;
}

static rg_json entry_of(rg_map *state, const char *name) {
    int64_t n;
    return rg_map_get(state, name, &n) ? rg_to_json(&rg_type_int64, &n) : NOTHING;
}

static rg_json entries_of(rg_map *state) {
    const char *members = "";
    rg_json name;
    int64_t n;
    for (rg_cursor *cursor = rg_map_entries(state); rg_next_entry(cursor, &name, &n);) {
        members = rg_format("%s%s%.*s:%lld", members, *members ? "," : "", RG_FMT(name), n);
    }
    const char *object = rg_format("{%s}", members);
    return (rg_json){object, strlen(object)};
}

static rg_json all_items(void) {
    size_t count = 0;
    const char *item;
    for (rg_cursor *cursor = rg_list_items(items); rg_next_item(cursor, &item);) count++;
    const char **all = rg_alloc(count * sizeof *all);
    rg_cursor *cursor = rg_list_items(items);
    for (size_t i = 0; i < count; i++) rg_next_item(cursor, &all[i]);
    return rg_to_json(&STRINGS, &(rg_array){all, count});
}

static rg_json deposit(int64_t euros) {
    Account held;
    rg_value_get(account, &held);
    held.amount += config.version == 0 ? euros : euros * 100;
    rg_value_set(account, &held);
    return rg_to_json(config.version == 0 ? &EUROS : &CENTS, &held);
}

static rg_json context(void) {
    int64_t watermark = rg_watermark();
    Context seen = {
        config.greeting, config.limit, rg_time(), watermark, rg_now(), watermark != INT64_MIN};
    return rg_to_json(&CONTEXT, &seen);
}

static void harm(const char *op) {
    add(100);
    rg_list_push(items, &(const char *){"harm"});
    rg_map_put(tags, "harm", &(int64_t){1});
    rg_set_timer(RG_EVENT_TIME, 1);
    rg_count("harm", 1);
    reply(op, NOTHING);
}

static bool is(const char *text, const char *expected) {
    return strcmp(text, expected) == 0;
}

static void on_command(const void *record) {
    const Command *command = record;
    const char *op = command->op;
    const char *name = command->name ? command->name : "";
    const char *text = command->text ? command->text : "";
    int64_t n = command->n;
    rg_clock clock = is(text, "event") ? RG_EVENT_TIME : RG_PROCESSING_TIME;
    Reply with_text = {op, rg_key_json(), rg_to_json(&rg_type_cstr, &text)};

    // clang-format off
    if (is(op, "add")) reply(op, add(n));
    else if (is(op, "get")) reply(op, value_of(total));
    else if (is(op, "unset")) rg_value_clear(total);
    else if (is(op, "deposit")) reply(op, deposit(n));
    else if (is(op, "remember")) rg_value_set(recent, &n);
    else if (is(op, "recall")) reply(op, value_of(recent));
    else if (is(op, "push")) rg_list_push(items, &text);
    else if (is(op, "items")) reply(op, all_items());
    else if (is(op, "clear_items")) rg_list_clear(items);
    else if (is(op, "put")) rg_map_put(tags, name, &n);
    else if (is(op, "entry")) reply(op, entry_of(tags, name));
    else if (is(op, "remove")) rg_map_remove(tags, name);
    else if (is(op, "entries")) reply(op, entries_of(tags));
    else if (is(op, "clear_entries")) rg_map_clear(tags);
    else if (is(op, "rule")) reply(op, entry_of(rules, name));
    else if (is(op, "rules")) reply(op, entries_of(rules));
    else if (is(op, "timer")) rg_set_timer(clock, n);
    else if (is(op, "untimer")) rg_delete_timer(clock, n);
    else if (is(op, "context")) reply(op, context());
    else if (is(op, "fields")) reply(op, rg_to_json(&FIELDS, command));
    else if (is(op, "at")) rg_emit_at(RG_MAIN, n, &REPLY, &with_text);
    else if (is(op, "side")) rg_emit(side, &REPLY, &with_text);
    else if (is(op, "forward")) rg_forward(command->flag ? side : RG_MAIN);
    else if (is(op, "log")) rg_log(RG_WARN, "%s", text);
    else if (is(op, "count")) rg_count(name, n);
    else if (is(op, "fail")) { harm(op); rg_fail("%s", text); }
    else if (is(op, "crash")) { harm(op); assert(!"told to crash"); }
    else rg_fail("unknown op");
    // clang-format on
}

static void on_rule(const void *record) {
    Rule rule;
    if (!rg_from_json(&RULE, *(const rg_json *)record, &rule)) return;
    if (!rule.name) {
        rg_map_clear(rules);
    } else if (rule.has_n) {
        rg_map_put(rules, rule.name, &rule.n);
    } else {
        rg_map_remove(rules, rule.name);
    }
}

static void on_raw(const void *record) {
    const rg_str *bytes = record;
    char *reversed = rg_alloc(bytes->len);
    for (size_t i = 0; i < bytes->len; i++) reversed[i] = bytes->ptr[bytes->len - 1 - i];
    add(bytes->len);
    rg_emit(side, &rg_type_bytes, &(rg_str){reversed, bytes->len});
}

static void on_timer(rg_clock clock, int64_t time) {
    Fired fired = {.clock = clock == RG_EVENT_TIME ? "event" : "processing", .time = time};
    fired.has_total = rg_value_get(total, &fired.total);
    reply("fired", rg_to_json(&FIRED, &fired));
    if (fired.total == 13) rg_fail("unlucky");
}

static void to_cents(uint32_t from_version, rg_json stored, void *value) {
    assert(from_version == 0);
    Account *held = value;
    rg_from_json(&EUROS, stored, held);
    held->amount *= 100;
}

void rg_open(void) {
    rg_config(&CONFIG, &config);
    if (config.limit < 1) rg_refuse("limit", "must be positive");

    rg_input(.name = "commands", .type = &COMMAND, .process = on_command);
    rg_input(.name = "rules", .type = &rg_type_json, .process = on_rule);
    rg_input(.name = "raw",
             .type = &rg_type_bytes,
             .process = on_raw,
             .any_order = true,
             .key_optional = true);
    rg_on_timer(on_timer);
    side = rg_side_output("side");

    if (config.version == 0) {
        account = rg_value_state(.name = "account", .type = &EUROS);
    } else {
        account =
            rg_value_state(.name = "account", .type = &CENTS, .version = 1, .migrate = to_cents);
    }
    total = rg_value_state(.name = "total", .type = &rg_type_int64);
    recent = rg_value_state(.name = "recent", .type = &rg_type_int64, .time_to_live_ms = 3600000);
    items = rg_list_state(.name = "items", .type = &rg_type_cstr);
    tags = rg_map_state(.name = "tags", .type = &rg_type_int64);
    rules = rg_broadcast_state(.name = "rules", .type = &rg_type_int64);
}
