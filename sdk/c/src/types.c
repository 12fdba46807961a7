// The built-in types, and questions about any type.

#include "internal.h"

#define PLAIN(kind, Type) {.rg__kind = kind, .rg__size = sizeof(Type)}

const rg_type rg_type_bool = PLAIN(RG__BOOL, bool);
const rg_type rg_type_int32 = PLAIN(RG__INT, int32_t);
const rg_type rg_type_int64 = PLAIN(RG__INT, int64_t);
const rg_type rg_type_uint32 = PLAIN(RG__UINT, uint32_t);
const rg_type rg_type_uint64 = PLAIN(RG__UINT, uint64_t);
const rg_type rg_type_double = PLAIN(RG__DOUBLE, double);
const rg_type rg_type_cstr = PLAIN(RG__CSTR, const char *);
const rg_type rg_type_str = PLAIN(RG__STR, rg_str);
const rg_type rg_type_json = PLAIN(RG__JSON, rg_json);
const rg_type rg_type_bytes = PLAIN(RG__BYTES, rg_str);

void rg__fail_size(const rg_type *type, size_t size) {
    rg_fail("a C value of %zu bytes is given for a type of %zu bytes", size, type->rg__size);
}

bool rg__is_flat(const rg_type *type) {
    switch (type->rg__kind) {
    case RG__BOOL:
    case RG__INT:
    case RG__UINT:
    case RG__DOUBLE: return true;
    case RG__STRUCT:
        for (size_t i = 0; i < type->field_count; i++) {
            if (!rg__is_flat(type->fields[i].rg__type)) return false;
        }
        return true;
    default: return false;
    }
}

operator_list_string_t rg__field_names(const rg_type *type) {
    size_t count = type ? type->field_count : 0;
    operator_string_t *names = rg__calloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++) names[i] = rg__owned(rg__field_name(&type->fields[i]));
    return (operator_list_string_t){names, count};
}
