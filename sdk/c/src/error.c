// The first error of the record, timer or configuration at hand.

#include "internal.h"

const char *rg__error;

// The names that lead to the guilty member, innermost first.
static buffer path;

void rg_fail(const char *format, ...) {
    if (rg__error) return;
    va_list arguments;
    va_start(arguments, format);
    rg__error = rg__vformat(format, arguments);
    va_end(arguments);
}

void rg_refuse(const char *setting, const char *format, ...) {
    if (rg__error) return;
    va_list arguments;
    va_start(arguments, format);
    rg__error = rg__vformat(format, arguments);
    va_end(arguments);

    char *steps = rg__copy(setting, strlen(setting));
    for (char *dot; (dot = strrchr(steps, '.')); *dot = '\0') rg__blame(dot + 1);
    if (*steps) rg__blame(steps);
}

bool rg_failed(void) {
    return rg__error;
}

bool rg__blame(const char *member) {
    PUSH(path, const char *, member);
    return false;
}

static void move_path_into_message(void) {
    if (path.len == 0) return;
    const char **steps = ITEMS(path, const char *), *joined = steps[0];
    for (size_t i = 1; i < COUNT(path, const char *); i++) {
        joined = rg_format("%s.%s", steps[i], joined);
    }
    rg__error = rg_format("the field `%s`: %s", joined, rg__error);
    path.len = 0;
}

bool rg__explain(const char *format, ...) {
    move_path_into_message();
    va_list arguments;
    va_start(arguments, format);
    rg__error = rg_format("%s: %s", rg__vformat(format, arguments), rg__error);
    va_end(arguments);
    return false;
}

static operator_string_t take_message(void) {
    operator_string_t message = rg__owned(rg__error);
    rg__error = NULL;
    return message;
}

HANDLER(failure_t) rg__take_failure(const size_t *row) {
    move_path_into_message();
    return (HANDLER(failure_t)){take_message(), {.is_some = row, .val = row ? *row : 0}};
}

HANDLER(setup_error_t) rg__take_setup_error(void) {
    size_t count = COUNT(path, const char *);
    operator_string_t *steps = rg__calloc(count, sizeof *steps);
    for (size_t i = 0; i < count; i++) {
        steps[i] = rg__owned(ITEMS(path, const char *)[count - 1 - i]);
    }
    path.len = 0;
    return (HANDLER(setup_error_t)){take_message(), {steps, count}};
}
