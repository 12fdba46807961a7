// Strings and UTF-8.

#include "internal.h"

bool rg_str_is(rg_str text, const char *expected) {
    return text.len == strlen(expected) && (text.len == 0 || !memcmp(text.ptr, expected, text.len));
}

size_t rg__utf8_length(const char *at, const char *end) {
    static const uint32_t LEAST[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint8_t first = *at;
    if (first < 0x80) return 1;
    size_t len = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc0 || first > 0xf4 || (size_t)(end - at) < len) return 0;
    uint32_t code = first & (0x7f >> len);
    for (size_t i = 1; i < len; i++) {
        if ((at[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < LEAST[len] || code > 0x10ffff || is_surrogate ? 0 : len;
}

operator_string_t rg__printable(char *text) {
    char *end = text + strlen(text);
    for (char *at = text; at < end;) {
        size_t len = rg__utf8_length(at, end);
        if (len == 0) *at = '?';
        at += len;
    }
    return (operator_string_t){(uint8_t *)text, end - text};
}

operator_string_t rg__owned(const char *text) {
    size_t len = strlen(text);
    if (len == 0) return (operator_string_t){0};
    return rg__printable(memcpy(rg__calloc(len + 1, 1), text, len));
}
