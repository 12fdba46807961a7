// Writes a C value as compact JSON, with the escapes that the other SDKs use.

#include <math.h>
#include <stdio.h>

#include "internal.h"

static void put(buffer *out, char byte) {
    *rg__extend(out, 1) = byte;
}

static void put_word(buffer *out, const char *word) {
    rg__append(out, word, strlen(word));
}

static void write_unsigned(uint64_t number, buffer *out) {
    size_t digits = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10) digits++;
    for (char *start = rg__extend(out, digits); digits > 0; number /= 10) {
        start[--digits] = '0' + number % 10;
    }
}

static void write_signed(int64_t number, buffer *out) {
    if (number < 0) put(out, '-');
    write_unsigned(number < 0 ? -(uint64_t)number : (uint64_t)number, out);
}

// Most numbers have few decimals, and need not pay for printf.
static bool write_short_double(double number, buffer *out) {
    double millionths = rint(fabs(number) * 1e6);
    if (millionths >= 1e15 || millionths / 1e6 != fabs(number)) return false;
    if (signbit(number)) put(out, '-');
    write_unsigned((uint64_t)millionths / 1000000, out);
    put(out, '.');
    uint32_t rest = (uint64_t)millionths % 1000000;
    do {
        put(out, '0' + rest / 100000);
        rest = rest % 100000 * 10;
    } while (rest > 0);
    return true;
}

static bool write_double(double number, buffer *out) {
    if (!isfinite(number)) {
        rg_fail("JSON has no number %g", number);
        return false;
    }
    if (write_short_double(number, out)) return true;
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number) break;
    }
    put_word(out, text);
    if (!strpbrk(text, ".e")) put_word(out, ".0");
    return true;
}

static void write_escape(char byte, buffer *out) {
    static const char NAMED[] = "\"\\\b\f\n\r\t", LETTERS[] = "\"\\bfnrt";
    const char *named = memchr(NAMED, byte, sizeof NAMED - 1);
    put(out, '\\');
    if (named) {
        put(out, LETTERS[named - NAMED]);
    } else {
        put_word(out, byte < 0x10 ? "u000" : "u001");
        put(out, "0123456789abcdef"[byte & 0xf]);
    }
}

static bool write_string(const char *at, size_t len, buffer *out) {
    put(out, '"');
    for (const char *end = len > 0 ? at + len : at; at != end;) {
        uint8_t byte = *at;
        size_t step = byte < 0x80 ? 1 : rg__utf8_length(at, end);
        if (step == 0) {
            rg_fail("the text is not UTF-8");
            return false;
        }
        if (byte < ' ' || byte == '"' || byte == '\\') {
            write_escape(byte, out);
            at++;
        } else {
            while (step-- > 0) put(out, *at++);
        }
    }
    put(out, '"');
    return true;
}

static bool is_null(const rg_field *field, const char *value) {
    if (field->rg__presence) return !*(const bool *)(value + field->rg__presence - 1);
    if (!field->optional) return false;
    const void *member = value + field->rg__offset;
    switch (field->rg__type->rg__kind) {
    case RG__CSTR: return !*(const char *const *)member;
    case RG__STR: return !((const rg_str *)member)->ptr;
    case RG__ARRAY: return !((const rg_array *)member)->items;
    default: return false;
    }
}

static bool write_struct(const rg_type *type, const char *value, buffer *out) {
    put(out, '{');
    for (size_t i = 0; i < type->field_count; i++) {
        const rg_field *field = &type->fields[i];
        const char *name = rg__field_name(field);
        if (i > 0) put(out, ',');
        if (!write_string(name, strlen(name), out)) return false;
        put(out, ':');
        if (is_null(field, value)) {
            put_word(out, "null");
        } else if (!rg__fits(field->rg__type, field->rg__size) ||
                   !rg__write_json(field->rg__type, value + field->rg__offset, out)) {
            return rg__blame(name);
        }
    }
    put(out, '}');
    return true;
}

static bool write_array(const rg_type *item, const rg_array *array, buffer *out) {
    put(out, '[');
    for (size_t i = 0; i < array->count; i++) {
        if (i > 0) put(out, ',');
        if (!rg__write_json(item, (const char *)array->items + i * item->rg__size, out)) {
            return rg__blame(rg_format("%zu", i));
        }
    }
    put(out, ']');
    return true;
}

static bool write_raw(rg_json json, buffer *out) {
    if (json.len == 0) json = (rg_json){"null", 4};
    rg__append(out, json.ptr, json.len);
    return rg__check_json(json);
}

bool rg__write_json(const rg_type *type, const void *value, buffer *out) {
    bool is_wide = type->rg__size == sizeof(int64_t);
    switch (type->rg__kind) {
    case RG__BOOL: put_word(out, *(const bool *)value ? "true" : "false"); return true;
    case RG__INT:
        write_signed(is_wide ? *(const int64_t *)value : *(const int32_t *)value, out);
        return true;
    case RG__UINT:
        write_unsigned(is_wide ? *(const uint64_t *)value : *(const uint32_t *)value, out);
        return true;
    case RG__DOUBLE: return write_double(*(const double *)value, out);
    case RG__CSTR: {
        const char *text = *(const char *const *)value;
        return write_string(text, text ? strlen(text) : 0, out);
    }
    case RG__STR:
        return write_string(((const rg_str *)value)->ptr, ((const rg_str *)value)->len, out);
    case RG__JSON: return write_raw(*(const rg_json *)value, out);
    case RG__ARRAY: return write_array(type->rg__item, value, out);
    case RG__STRUCT: return write_struct(type, value, out);
    case RG__BYTES: break;
    }
    rg_fail("`rg_type_bytes` is only for whole records");
    return false;
}

rg_json rg__to_json(const rg_type *type, const void *value, size_t size) {
    static buffer text;
    text.len = 0;
    if (!rg__fits(type, size) || !rg__write_json(type, value, &text)) return (rg_json){"null", 4};
    return (rg_json){rg__copy(text.ptr, text.len), text.len};
}
