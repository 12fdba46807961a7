// Gathers each output's records, so that a run of them costs one call to the host.

#include "internal.h"

// It holds emitted records or forwarded rows but never both, which keeps their order.
typedef struct {
    const char *name;
    blobs_builder values;
    buffer times, rows;
} outlet;

static outlet main_outlet = {.name = "main"};
static buffer side_outlets;

static uint32_t outlet_count(void) {
    return 1 + COUNT(side_outlets, outlet);
}

static outlet *outlet_at(uint32_t index) {
    return index == 0 ? &main_outlet : &ITEMS(side_outlets, outlet)[index - 1];
}

rg_output rg_side_output(const char *name) {
    if (!rg__is_opening("`rg_side_output`")) return RG_MAIN;
    PUSH(side_outlets, outlet, .name = name);
    return (rg_output){outlet_count() - 1};
}

void rg__describe_outputs(HANDLER(description_t) *description) {
    size_t count = description->outputs.len = outlet_count();
    description->outputs.ptr = rg__calloc(count, sizeof *description->outputs.ptr);
    for (size_t i = 0; i < count; i++) description->outputs.ptr[i] = rg__owned(outlet_at(i)->name);
}

static void flush(uint32_t index) {
    outlet *out = outlet_at(index);
    if (out->times.len > 0 && !rg__error) {
        wit_blobs values = rg__as_blobs(&out->values);
        operator_list_s64_t times = AS_LIST(out->times, int64_t);
        rillgate_operator_output_emit(index, &values, &times);
    }
    if (out->rows.len > 0 && !rg__error) {
        operator_list_u32_t rows = AS_LIST(out->rows, uint32_t);
        rillgate_operator_output_forward(index, &rows);
    }
    rg__clear_blobs(&out->values);
    out->times.len = out->rows.len = 0;
}

void rg__end_outputs(void) {
    for (uint32_t i = 0; i < outlet_count(); i++) flush(i);
}

void rg__emit(
    rg_output output, const int64_t *time, const rg_type *type, const void *value, size_t size) {
    if (!rg__has_row("`rg_emit`") || !rg__fits(type, size)) return;
    outlet *out = outlet_at(output.rg__index);
    if (out->rows.len > 0) flush(output.rg__index);
    if (type->rg__kind == RG__BYTES) {
        const rg_str *bytes = value;
        rg__append(&out->values.data, bytes->ptr, bytes->len);
    } else if (!rg__write_json(type, value, &out->values.data)) {
        rg__explain("cannot emit");
    }
    rg__end_blob(&out->values);
    PUSH(out->times, int64_t, time ? *time : rg__call.times[rg__call.row]);
}

void rg_forward(rg_output output) {
    if (rg__call.phase != PROCESSING) rg_fail("`rg_forward` needs a record at hand");
    if (rg__error) return;
    outlet *out = outlet_at(output.rg__index);
    if (out->times.len > 0) flush(output.rg__index);
    PUSH(out->rows, uint32_t, rg__call.row);
}
