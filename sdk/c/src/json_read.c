// Reads JSON into a C value. Strings and arrays go into scratch memory.

#include <math.h>

#include "internal.h"

#define MAX_DEPTH 128

typedef struct {
    const char *start, *at, *end;
    int depth;
    bool strict;
} reader;

static bool read_value(reader *in, const rg_type *type, void *value);
static bool skip_value(reader *in);

// ---- Tokens

static bool malformed(const reader *in) {
    rg_fail("invalid JSON at byte %td", in->at - in->start + 1);
    return false;
}

// The next byte that is no white space, or NUL at the end.
static char peek(reader *in) {
    for (; in->at < in->end; in->at++) {
        char byte = *in->at;
        if (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t') return byte;
    }
    return '\0';
}

static bool eat_here(reader *in, char byte) {
    if (in->at == in->end || *in->at != byte) return false;
    in->at++;
    return true;
}

static bool eat(reader *in, char byte) {
    return peek(in) == byte && eat_here(in, byte);
}

static bool eat_word(reader *in, const char *word) {
    if (peek(in) != *word) return false;
    size_t len = strlen(word);
    if ((size_t)(in->end - in->at) < len || memcmp(in->at, word, len)) return false;
    in->at += len;
    return true;
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool eat_digits(reader *in) {
    const char *start = in->at;
    while (in->at < in->end && is_digit(*in->at)) in->at++;
    return in->at > start;
}

static bool at_number(reader *in) {
    return peek(in) == '-' || is_digit(peek(in));
}

static bool skip_number(reader *in) {
    eat_here(in, '-');
    if (!eat_here(in, '0') && !eat_digits(in)) return malformed(in);
    if (eat_here(in, '.') && !eat_digits(in)) return malformed(in);
    if (!eat_here(in, 'e') && !eat_here(in, 'E')) return true;
    if (!eat_here(in, '+')) eat_here(in, '-');
    return eat_digits(in) || malformed(in);
}

static bool mismatch(reader *in, const char *expected) {
    char first = peek(in);
    const char *start = in->at;
    if (!skip_value(in)) return false;
    const char *kind = first == '"' ? "a string" : first == '[' ? "an array" : "an object";
    if (!strchr("\"[{", first)) kind = rg_format("%.*s", (int)(in->at - start), start);
    rg_fail("expected %s, found %s", expected, kind);
    return false;
}

// ---- Strings

static bool read_hex(reader *in, uint32_t *code) {
    *code = 0;
    for (int i = 0; i < 4; i++, in->at++) {
        char digit = in->at < in->end ? *in->at : '\0', letter = digit | 0x20;
        if (!is_digit(digit) && (letter < 'a' || letter > 'f')) return false;
        *code = *code << 4 | (is_digit(digit) ? digit - '0' : letter - 'a' + 10);
    }
    return true;
}

// Reads what follows a backslash.
static bool read_escape(reader *in, uint32_t *code) {
    static const char LETTERS[] = "\"\\/bfnrt", NAMED[] = "\"\\/\b\f\n\r\t";
    for (size_t i = 0; LETTERS[i]; i++) {
        *code = NAMED[i];
        if (eat_here(in, LETTERS[i])) return true;
    }
    if (!eat_here(in, 'u') || !read_hex(in, code)) return false;
    if (*code < 0xd800 || *code > 0xdfff) return true;
    uint32_t low;
    if (*code > 0xdbff || !eat_here(in, '\\') || !eat_here(in, 'u') || !read_hex(in, &low)) {
        return false;
    }
    *code = 0x10000 + ((*code & 0x3ff) << 10 | (low & 0x3ff));
    return low >= 0xdc00 && low <= 0xdfff;
}

static void append_utf8(buffer *out, uint32_t code) {
    static const uint8_t MARKS[] = {[2] = 0xc0, [3] = 0xe0, [4] = 0xf0};
    size_t len = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    char *bytes = rg__extend(out, len);
    for (size_t i = len - 1; i > 0; i--, code >>= 6) bytes[i] = 0x80 | (code & 0x3f);
    bytes[0] = MARKS[len] | code;
}

// The text is valid until the next string is read.
static bool borrow_string(reader *in, rg_str *text) {
    static buffer unescaped;
    unescaped.len = 0;
    if (!eat(in, '"')) return malformed(in);
    const char *plain = in->at;
    while (in->at < in->end && *in->at != '"') {
        uint8_t byte = *in->at;
        if (byte == '\\') {
            uint32_t code;
            rg__append(&unescaped, plain, in->at++ - plain);
            if (!read_escape(in, &code)) return malformed(in);
            append_utf8(&unescaped, code);
            plain = in->at;
        } else {
            size_t len = byte < 0x80 ? byte >= ' ' : rg__utf8_length(in->at, in->end);
            if (len == 0) return malformed(in);
            in->at += len;
        }
    }
    *text = (rg_str){plain, in->at - plain};
    if (unescaped.len > 0) {
        rg__append(&unescaped, text->ptr, text->len);
        *text = (rg_str){unescaped.ptr, unescaped.len};
    }
    return eat_here(in, '"') || malformed(in);
}

static bool read_str(reader *in, rg_str *text) {
    if (peek(in) != '"') return mismatch(in, "a string");
    if (!borrow_string(in, text)) return false;
    text->ptr = rg__copy(text->ptr, text->len);
    return true;
}

static bool read_cstr(reader *in, const char **value) {
    rg_str text;
    if (!read_str(in, &text)) return false;
    *value = text.ptr;
    if (strlen(text.ptr) < text.len) rg_fail("the string holds a NUL, so it needs an `rg_str`");
    return !rg__error;
}

// ---- Numbers

static bool read_integer(reader *in, const rg_type *type, void *value) {
    bool is_signed = type->rg__kind == RG__INT, is_wide = type->rg__size == sizeof(int64_t);
    if (!at_number(in)) return mismatch(in, "an integer");
    const char *start = in->at;
    if (!skip_number(in)) return false;

    bool is_negative = *start == '-';
    uint64_t most = is_wide ? UINT64_MAX : UINT32_MAX, magnitude = 0;
    most = is_signed ? most / 2 + is_negative : is_negative ? 0 : most;
    for (const char *at = start + is_negative; at < in->at; at++) {
        bool overflows = magnitude > UINT64_MAX / 10 ||
                         __builtin_add_overflow(magnitude * 10, (uint8_t)(*at - '0'), &magnitude);
        if (!is_digit(*at) || overflows || magnitude > most) {
            in->at = start;
            const char *kind = is_signed ? "an" : "an unsigned";
            return mismatch(in, rg_format("%s integer of %d bits", kind, is_wide ? 64 : 32));
        }
    }
    uint64_t bits = is_negative ? -magnitude : magnitude;
    if (is_wide) {
        *(uint64_t *)value = bits;
    } else {
        *(uint32_t *)value = bits;
    }
    return true;
}

// Up to 15 digits and their power of ten are exact, so one division rounds as slow strtod does.
static bool parse_short_double(const char *at, const char *end, double *value) {
    double digits = 0, scale = 1, sign = *at == '-' ? -1 : 1;
    bool is_fraction = false;
    if (end - at > 15) return false;
    for (at += *at == '-'; at < end; at++) {
        if (*at == '.') {
            is_fraction = true;
            continue;
        }
        if (!is_digit(*at)) return false;
        digits = digits * 10 + (*at - '0');
        if (is_fraction) scale *= 10;
    }
    *value = sign * digits / scale;
    return true;
}

static bool read_double(reader *in, double *value) {
    if (!at_number(in)) return mismatch(in, "a number");
    const char *start = in->at;
    if (!skip_number(in)) return false;
    if (parse_short_double(start, in->at, value)) return true;
    *value = strtod(rg__copy(start, in->at - start), NULL);
    if (isfinite(*value)) return true;
    in->at = start;
    return mismatch(in, "a number that fits a double");
}

// ---- Arrays and objects

// Steps over the bracket or comma before an item. Returns false at the end or on an error.
static bool next_item(reader *in, bool is_first, char closer) {
    if (is_first) in->at++;
    if (is_first && ++in->depth > MAX_DEPTH) {
        rg_fail("the JSON is nested more than %d deep", MAX_DEPTH);
        return false;
    }
    if (!eat(in, closer)) return is_first || eat(in, ',') || malformed(in);
    in->depth--;
    return false;
}

static bool read_name(reader *in, rg_str *name) {
    return borrow_string(in, name) && (eat(in, ':') || malformed(in));
}

static bool skip_value(reader *in) {
    rg_str text;
    char first = peek(in);
    if (first == '"') return borrow_string(in, &text);
    if (first != '[' && first != '{') {
        return eat_word(in, "null") || eat_word(in, "true") || eat_word(in, "false") ||
               skip_number(in);
    }
    for (size_t i = 0; next_item(in, i == 0, first == '[' ? ']' : '}'); i++) {
        if ((first == '{' && !read_name(in, &text)) || !skip_value(in)) return false;
    }
    return !rg__error;
}

static bool read_array(reader *in, const rg_type *item, rg_array *array) {
    if (peek(in) != '[') return mismatch(in, "an array");
    size_t count = 0;
    for (reader ahead = *in; next_item(&ahead, count == 0, ']') && skip_value(&ahead);) count++;
    if (rg__error) return false;
    if (count > SIZE_MAX / item->rg__size) abort();

    char *items = rg_alloc(count * item->rg__size);
    for (size_t i = 0; next_item(in, i == 0, ']'); i++) {
        if (!read_value(in, item, items + i * item->rg__size)) {
            return rg__blame(rg_format("%zu", i));
        }
    }
    *array = (rg_array){items, count};
    return true;
}

// Members mostly come in their declared order, so the search starts at `guess`.
static const rg_field *find_field(const rg_type *type, rg_str name, size_t guess) {
    for (size_t i = 0; i < type->field_count; i++) {
        const rg_field *field = &type->fields[(guess + i) % type->field_count];
        if (rg_str_is(name, rg__field_name(field))) return field;
    }
    return NULL;
}

static bool refuse_unknown(const rg_type *type, rg_str name) {
    const char *known =
        type->field_count > 0 ? "the settings here are" : "this operator takes no settings";
    for (size_t i = 0; i < type->field_count; i++) {
        known = rg_format("%s%s `%s`", known, i > 0 ? "," : "", rg__field_name(&type->fields[i]));
    }
    rg_fail("unknown setting `%.*s`; %s", RG_FMT(name), known);
    return rg__blame(rg__copy(name.ptr, name.len));
}

static bool read_field(reader *in, const rg_field *field, char *value) {
    if (rg__is_optional(field) && eat_word(in, "null")) {
        rg__set_presence(field, value, false);
        return true;
    }
    rg__set_presence(field, value, true);
    return (rg__fits(field->rg__type, field->rg__size) &&
            read_value(in, field->rg__type, value + field->rg__offset)) ||
           rg__blame(rg__field_name(field));
}

static bool read_struct(reader *in, const rg_type *type, char *value) {
    if (peek(in) != '{') return mismatch(in, "an object");
    bool *seen = rg_alloc(type->field_count);
    for (size_t i = 0; next_item(in, i == 0, '}'); i++) {
        rg_str name;
        if (!read_name(in, &name)) return false;
        const rg_field *field = find_field(type, name, i);
        if (!field && in->strict) return refuse_unknown(type, name);
        if (!(field ? read_field(in, field, value) : skip_value(in))) return false;
        if (field) seen[field - type->fields] = true;
    }
    for (size_t i = 0; i < type->field_count; i++) {
        const rg_field *field = &type->fields[i];
        if (seen[i]) continue;
        if (!rg__is_optional(field)) rg_fail("missing field `%s`", rg__field_name(field));
        rg__set_presence(field, value, false);
    }
    return !rg__error;
}

// ---- Any value

static bool read_bool(reader *in, bool *value) {
    *value = eat_word(in, "true");
    return *value || eat_word(in, "false") || mismatch(in, "a boolean");
}

static bool read_raw(reader *in, rg_json *json) {
    peek(in);
    const char *start = in->at;
    if (!skip_value(in)) return false;
    *json = (rg_json){rg__copy(start, in->at - start), in->at - start};
    return true;
}

static bool read_value(reader *in, const rg_type *type, void *value) {
    switch (type->rg__kind) {
    case RG__BOOL: return read_bool(in, value);
    case RG__INT:
    case RG__UINT: return read_integer(in, type, value);
    case RG__DOUBLE: return read_double(in, value);
    case RG__CSTR: return read_cstr(in, value);
    case RG__STR: return read_str(in, value);
    case RG__JSON: return read_raw(in, value);
    case RG__ARRAY: return read_array(in, type->rg__item, value);
    case RG__STRUCT: return read_struct(in, type, value);
    case RG__BYTES: break;
    }
    rg_fail("`rg_type_bytes` is only for whole records");
    return false;
}

static reader reader_of(rg_json json) {
    if (json.len == 0) json.ptr = "";
    return (reader){.start = json.ptr, .at = json.ptr, .end = json.ptr + json.len};
}

static bool is_finished(reader *in) {
    peek(in);
    return in->at == in->end || malformed(in);
}

bool rg__read_json(const rg_type *type, rg_json json, void *value, bool strict) {
    reader in = reader_of(json);
    in.strict = strict;
    return read_value(&in, type, value) && is_finished(&in);
}

bool rg__check_json(rg_json json) {
    reader in = reader_of(json);
    return skip_value(&in) && is_finished(&in);
}

bool rg__from_json(const rg_type *type, rg_json json, void *value, size_t size) {
    memset(value, 0, size);
    return rg__fits(type, size) && rg__read_json(type, json, value, false);
}
