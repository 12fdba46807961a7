// Turns lines of the Common and the Combined Log Format into JSON records with event times.

#include <rillgate.h>
#include <string.h>
#include <time.h>

typedef struct {
    rg_str client, user, method, path, referrer, agent;
    int64_t time, status, bytes;
} Request;

static const rg_type REQUEST = RG_STRUCT(Request,
                                         RG_FIELD(Request, client),
                                         RG_FIELD(Request, user, .optional = true),
                                         RG_FIELD(Request, time),
                                         RG_FIELD(Request, method),
                                         RG_FIELD(Request, path),
                                         RG_FIELD(Request, status),
                                         RG_FIELD(Request, bytes),
                                         RG_FIELD(Request, referrer, .optional = true),
                                         RG_FIELD(Request, agent, .optional = true));

// Each `take` function removes something from the start of `rest`, or returns false.

static rg_str take_bytes(rg_str *rest, size_t len) {
    rg_str taken = {rest->ptr, len};
    *rest = (rg_str){rest->ptr + len, rest->len - len};
    return taken;
}

static bool take(rg_str *rest, const char *literal) {
    size_t len = strlen(literal);
    if (rest->len < len || memcmp(rest->ptr, literal, len) != 0) return false;
    take_bytes(rest, len);
    return true;
}

static bool take_word(rg_str *rest, rg_str *word) {
    const char *space = memchr(rest->ptr, ' ', rest->len);
    *word = take_bytes(rest, space ? (size_t)(space - rest->ptr) : rest->len);
    return word->len > 0;
}

static bool take_number(rg_str *rest, size_t least_digits, size_t most_digits, int64_t *number) {
    size_t len = 0;
    for (*number = 0; len < rest->len && len < most_digits; len++) {
        if (rest->ptr[len] < '0' || rest->ptr[len] > '9') break;
        *number = *number * 10 + (rest->ptr[len] - '0');
    }
    take_bytes(rest, len);
    return len >= least_digits;
}

// Escapes stay as the server wrote them.
static bool take_quoted(rg_str *rest, rg_str *text) {
    if (!take(rest, " \"")) return false;
    size_t len = 0;
    while (len < rest->len && rest->ptr[len] != '"') len += rest->ptr[len] == '\\' ? 2 : 1;
    if (len >= rest->len) return false;
    *text = take_bytes(rest, len);
    return take(rest, "\"");
}

// Two digits below `limit`, and then `separator`.
static bool take_pair(rg_str *rest, int limit, const char *separator, int *pair) {
    int64_t number;
    if (!take_number(rest, 2, 2, &number)) return false;
    *pair = number;
    return number < limit && take(rest, separator);
}

static bool take_month(rg_str *rest, int *month) {
    static const char *const MONTHS[] = {"Jan/",
                                         "Feb/",
                                         "Mar/",
                                         "Apr/",
                                         "May/",
                                         "Jun/",
                                         "Jul/",
                                         "Aug/",
                                         "Sep/",
                                         "Oct/",
                                         "Nov/",
                                         "Dec/"};
    for (*month = 0; *month < 12; ++*month) {
        if (take(rest, MONTHS[*month])) return true;
    }
    return false;
}

static bool take_offset(rg_str *rest, int *seconds) {
    int hours, minutes, sign = take(rest, "+") ? 1 : take(rest, "-") ? -1 : 0;
    if (sign == 0 || !take_pair(rest, 24, "", &hours) || !take_pair(rest, 60, "", &minutes)) {
        return false;
    }
    *seconds = sign * (hours * 60 + minutes) * 60;
    return true;
}

static bool take_time(rg_str *rest, int64_t *time) {
    struct tm local = {0};
    int64_t year;
    int day, offset;
    bool is_read =
        take(rest, " [") && take_pair(rest, 32, "/", &day) && take_month(rest, &local.tm_mon) &&
        take_number(rest, 4, 4, &year) && take(rest, ":") &&
        take_pair(rest, 24, ":", &local.tm_hour) && take_pair(rest, 60, ":", &local.tm_min) &&
        take_pair(rest, 60, " ", &local.tm_sec) && take_offset(rest, &offset) && take(rest, "]");
    if (!is_read) return false;
    local.tm_year = year - 1900;
    local.tm_mday = day;
    *time = (timegm(&local) - offset) * 1000;
    // `timegm` moves a day that its month does not have.
    return local.tm_mday == day;
}

static bool take_request(rg_str *rest, Request *request) {
    rg_str line;
    return take_quoted(rest, &line) && take_word(&line, &request->method) && take(&line, " ") &&
           take_word(&line, &request->path) && take(&line, " HTTP/");
}

// Returns what the line lacks, or NULL.
static const char *parse(rg_str line, Request *request) {
    rg_str identity;
    bool has_names = take_word(&line, &request->client) && take(&line, " ") &&
                     take_word(&line, &identity) && take(&line, " ") &&
                     take_word(&line, &request->user);
    if (!has_names) return "a client, an identity and a user";
    if (!take_time(&line, &request->time)) return "a time like [10/Oct/2025:13:55:36 -0700]";
    if (!take_request(&line, request)) return "a request like \"GET / HTTP/1.1\"";
    bool has_outcome = take(&line, " ") && take_number(&line, 3, 3, &request->status) &&
                       take(&line, " ") &&
                       (take(&line, "-") || take_number(&line, 1, 18, &request->bytes));
    if (!has_outcome) return "a status and a size";
    if (line.len == 0) return NULL;
    if (!take_quoted(&line, &request->referrer) || !take_quoted(&line, &request->agent)) {
        return "a quoted referrer and agent";
    }
    return line.len == 0 ? NULL : "the end of the line after the agent";
}

static rg_str unless_dash(rg_str text) {
    return rg_str_is(text, "-") ? (rg_str){0} : text;
}

static void on_line(const void *record) {
    Request request = {0};
    const char *lacking = parse(*(const rg_str *)record, &request);
    if (lacking) {
        rg_fail("expected %s", lacking);
        return;
    }
    request.user = unless_dash(request.user);
    request.referrer = unless_dash(request.referrer);
    request.agent = unless_dash(request.agent);
    rg_emit_at(RG_MAIN, request.time, &REQUEST, &request);
}

void rg_open(void) {
    rg_input(.type = &rg_type_bytes, .process = on_line, .any_order = true);
}
