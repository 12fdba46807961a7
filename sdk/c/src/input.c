// Turns a row of a batch into the C value that its input's function takes.

#include "internal.h"

// The kinds of a cell, as the WIT numbers them.
enum { ABSENT, NULL_VALUE, BOOLEAN, INTEGER, FLOAT, STRING, OTHER_JSON };

typedef struct {
    rg_input_options options;
    // Room for one record.
    void *record;
} input;

static buffer inputs;

static rg_wiring wiring_of(const char *name, bool is_first) {
    for (size_t i = 0; i < rg__setup->inputs.len; i++) {
        const HANDLER(wiring_t) *wiring = &rg__setup->inputs.ptr[i];
        rg_str wired = {(const char *)wiring->name.val.ptr, wiring->name.val.len};
        if (wiring->name.is_some ? !rg_str_is(wired, name) : !is_first) continue;

        size_t count = wiring->key.is_some ? wiring->key.val.len : 0;
        const char **fields = rg_alloc(count * sizeof *fields);
        for (size_t k = 0; k < count; k++) {
            fields[k] = rg__copy(wiring->key.val.ptr[k].ptr, wiring->key.val.ptr[k].len);
        }
        return (rg_wiring){fields, count, .timed = wiring->timed, .broadcast = wiring->broadcast};
    }
    return (rg_wiring){0};
}

rg_wiring rg__input(rg_input_options options) {
    if (!options.name) options.name = "input";
    if (!options.process) rg_fail("the input `%s` has no `.process`", options.name);
    if (!rg__is_opening("`rg_input`")) return (rg_wiring){0};
    PUSH(inputs, input, options, options.type ? rg_alloc(options.type->rg__size) : NULL);
    return wiring_of(options.name, COUNT(inputs, input) == 1);
}

void rg__describe_inputs(HANDLER(description_t) *description) {
    size_t count = description->inputs.len = COUNT(inputs, input);
    description->inputs.ptr = rg__calloc(count, sizeof *description->inputs.ptr);
    for (size_t i = 0; i < count; i++) {
        const rg_input_options *options = &ITEMS(inputs, input)[i].options;
        description->inputs.ptr[i] = (HANDLER(input_description_t)){
            .name = rg__owned(options->name),
            .fields = rg__field_names(options->type),
            .whole_records = options->type && options->type->rg__kind != RG__STRUCT,
            .any_order = options->any_order,
            .key_optional = options->key_optional,
        };
    }
}

static rg_str text_of(const HANDLER(fields_t) *fields, uint64_t cell) {
    return (rg_str){(const char *)fields->text.ptr + (cell >> 32), (uint32_t)cell};
}

// Copies a cell that needs no conversion.
static bool copy_cell(const HANDLER(fields_t) *fields, size_t at, const rg_type *type, void *to) {
    uint8_t kind = fields->kinds.ptr[at];
    uint64_t cell = fields->cells.ptr[at];
    if ((kind == INTEGER && type == &rg_type_int64) || (kind == FLOAT && type == &rg_type_double)) {
        memcpy(to, &cell, sizeof cell);
    } else if (kind == INTEGER && type == &rg_type_double) {
        *(double *)to = (int64_t)cell;
    } else if (kind == BOOLEAN && type == &rg_type_bool) {
        *(bool *)to = cell;
    } else if (kind == STRING && type == &rg_type_str) {
        *(rg_str *)to = text_of(fields, cell);
    } else if (kind == STRING && type == &rg_type_cstr) {
        rg_str text = text_of(fields, cell);
        *(const char **)to = rg__copy(text.ptr, text.len);
        return !memchr(text.ptr, '\0', text.len);
    } else {
        return false;
    }
    return true;
}

// Any other cell goes through the JSON reader, which has all the checks and messages.
static rg_json cell_as_json(const HANDLER(fields_t) *fields, size_t at) {
    union {
        uint64_t bits;
        int64_t integer;
        double number;
    } cell = {fields->cells.ptr[at]};
    switch (fields->kinds.ptr[at]) {
    case BOOLEAN: return rg_to_json(&rg_type_bool, &(bool){cell.bits});
    case INTEGER: return rg_to_json(&rg_type_int64, &cell.integer);
    case FLOAT: return rg_to_json(&rg_type_double, &cell.number);
    case STRING: {
        rg_str text = text_of(fields, cell.bits);
        return rg_to_json(&rg_type_str, &text);
    }
    case OTHER_JSON: {
        rg_str text = text_of(fields, cell.bits);
        return (rg_json){text.ptr, text.len};
    }
    default: return (rg_json){"null", 4};
    }
}

static bool read_fields(const HANDLER(fields_t) *fields, const rg_type *type, char *record) {
    for (size_t i = 0; i < type->field_count; i++) {
        const rg_field *field = &type->fields[i];
        size_t at = rg__call.row * type->field_count + i;
        uint8_t kind = fields->kinds.ptr[at];
        if (kind <= NULL_VALUE && rg__is_optional(field)) continue;
        if (kind == ABSENT) {
            rg_fail("missing field `%s`", rg__field_name(field));
            return false;
        }
        rg__set_presence(field, record, true);
        void *member = record + field->rg__offset;
        bool is_read = rg__fits(field->rg__type, field->rg__size) &&
                       (copy_cell(fields, at, field->rg__type, member) ||
                        rg__read_json(field->rg__type, cell_as_json(fields, at), member, false));
        if (!is_read) return rg__blame(rg__field_name(field));
    }
    return true;
}

static bool read_record(const HANDLER(batch_t) *batch, const rg_type *type, void *record) {
    memset(record, 0, type->rg__size);
    if (type->rg__kind == RG__STRUCT) return read_fields(&batch->fields, type, record);
    rg_json whole = rg__blob(&batch->values, rg__call.row);
    if (type->rg__kind != RG__BYTES) return rg__read_json(type, whole, record, false);
    *(rg_str *)record = (rg_str){whole.ptr, whole.len};
    return true;
}

void rg__process_row(const HANDLER(batch_t) *batch) {
    const input *from = &ITEMS(inputs, input)[batch->input];
    if (!from->options.type || read_record(batch, from->options.type, from->record)) {
        from->options.process(from->record);
    }
}
