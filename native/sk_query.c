#include "sk_query.h"

#include "sk_digits.h"
#include "sk_scan.h"

/* Node drops parameters past its own limit; stay well below it. */
#define MAX_PARAMETERS 100

enum {
    UNKNOWN = 0,
    REFUSED = 1 << 0,
    USER_ID = 1 << 1,
    OWNER_ID = 1 << 2,
    CURSOR = 1 << 3,
    COUNT = 1 << 4,
    STRINGIFY_IDS = 1 << 5,
    ORDER = 1 << 6,
    SINCE_ID = 1 << 7,
    MAX_ID = 1 << 8,
    EXCLUDE_REPLIES = 1 << 9,
    INCLUDE_RTS = 1 << 10,
    MIN_ID = 1 << 11,
    REPLIES = 1 << 12,
    COLLAPSE = 1 << 13,
    TWEET_MODE = 1 << 14,
    ID = 1 << 15,
    SCREEN_NAME = 1 << 16,
    CHANNEL = 1 << 17,
    KIND = 1 << 18
};

static bool
read_id(sk_scan_t text, uint64_t *id)
{
    return sk_digits_parse(text.at, sk_scan_left(&text), id);
}

static sk_app_id_t
app_id(sk_scan_t given)
{
    uint64_t number;

    return (sk_app_id_t){given, read_id(given, &number) ? number : SK_NO_ID};
}

/* Takes all before the last dot, which may have dots of its own. */
static sk_scan_t
take_stem(sk_scan_t *scan)
{
    sk_scan_t stem = *scan;

    while (stem.end > stem.at && *--stem.end != '.') {
        /* void */
    }

    scan->at = stem.end;
    return stem;
}

bool
sk_route_match(sk_route_t *route, const char *pattern, const char *path,
               size_t len)
{
    sk_scan_t scan = sk_scan_of(path, len), kind;

    *route = (sk_route_t){.user.number = SK_NO_ID};

    for (; *pattern != '\0'; pattern++) {
        if (*pattern == '#') {
            route->user = app_id(take_stem(&scan));

        } else if (*pattern == '?') {
            kind = sk_scan_until(&scan, '/');
            route->kind = kind.at;
            route->kind_len = sk_scan_left(&kind);

            if (!sk_kind_is_application(route->kind, route->kind_len)) {
                return false;
            }

        } else if (!sk_scan_bytes(&scan, pattern, 1)) {
            return false;
        }
    }

    route->xml = sk_scan_is(scan, ".xml");

    return route->xml || sk_scan_is(scan, ".json");
}

static bool
read_cursor(sk_scan_t text, int64_t *cursor)
{
    bool     negative = sk_scan_word(&text, "-");
    uint64_t size;

    if (!read_id(text, &size)) {
        return false;
    }

    *cursor = negative ? -(int64_t) size : (int64_t) size;
    return true;
}

static bool
read_count(sk_scan_t text, unsigned most, unsigned *count)
{
    uint64_t n;

    if (!read_id(text, &n) || n == 0) {
        return false;
    }

    *count = n < most ? (unsigned) n : most;
    return true;
}

static bool
read_boolean(sk_scan_t text, bool *value)
{
    *value = sk_scan_is(text, "true") || sk_scan_is(text, "True")
             || sk_scan_is(text, "t") || sk_scan_is(text, "1");

    return *value || sk_scan_is(text, "false") || sk_scan_is(text, "False")
           || sk_scan_is(text, "f") || sk_scan_is(text, "0");
}

static bool
is_printable(sk_scan_t text)
{
    for (; !sk_scan_done(&text); text.at++) {
        if (*text.at <= ' ' || *text.at > '~' || *text.at == '#') {
            return false;
        }
    }

    return true;
}

/* An escape or a bracket could turn a name into a known one. */
static bool
is_literal_name(sk_scan_t name)
{
    return is_printable(name) && !memchr(name.at, '%', sk_scan_left(&name))
           && !memchr(name.at, '[', sk_scan_left(&name));
}

/* These return which parameter it was. */
static unsigned
read_common_parameter(sk_query_t *query, sk_scan_t name, sk_scan_t value)
{
    if (sk_scan_is(name, "user_id")) {
        query->user = app_id(value);
        return is_printable(value) ? USER_ID : REFUSED;
    }

    if (sk_scan_is(name, "tweet_mode")) {
        query->extended = sk_scan_is(value, "extended");
        return is_literal_name(value) ? TWEET_MODE : REFUSED;
    }

    if (sk_scan_is(name, "id")) {
        query->post = app_id(value);
        return is_printable(value) ? ID : REFUSED;
    }

    if (sk_scan_is(name, "screen_name")) {
        query->screen_name = value;
        return is_printable(value) ? SCREEN_NAME : REFUSED;
    }

    if (sk_scan_is(name, "channel")) {
        query->channel = value;
        return is_printable(value) ? CHANNEL : REFUSED;
    }

    if (sk_scan_is(name, "kind")) {
        query->reaction = value;
        return is_printable(value) ? KIND : REFUSED;
    }

    if (sk_scan_is(name, "external_id") || sk_scan_is(name, "page")
        || sk_scan_is(name, "offset"))
    {
        return REFUSED;
    }

    return is_literal_name(name) && is_printable(value) ? UNKNOWN : REFUSED;
}

static unsigned
read_list_parameter(sk_query_t *query, sk_scan_t name, sk_scan_t value)
{
    if (sk_scan_is(name, "cursor")) {
        return read_cursor(value, &query->cursor) ? CURSOR : REFUSED;
    }

    if (sk_scan_is(name, "count")) {
        return read_count(value, SK_PAGE_MAX_COUNT, &query->count) ? COUNT
                                                                   : REFUSED;
    }

    if (sk_scan_is(name, "owner_id")) {
        query->owner = app_id(value);
        return is_printable(value) ? OWNER_ID : REFUSED;
    }

    if (sk_scan_is(name, "stringify_ids")) {
        return read_boolean(value, &query->stringify_ids) ? STRINGIFY_IDS
                                                          : REFUSED;
    }

    if (sk_scan_is(name, "order")) {
        query->ascending = sk_scan_is(value, "asc");
        return query->ascending || sk_scan_is(value, "desc") ? ORDER : REFUSED;
    }

    return read_common_parameter(query, name, value);
}

static unsigned
read_timeline_parameter(sk_query_t *query, sk_scan_t name, sk_scan_t value)
{
    if (sk_scan_is(name, "count")) {
        return read_count(value, SK_MERGE_MAX_COUNT, &query->count) ? COUNT
                                                                    : REFUSED;
    }

    if (sk_scan_is(name, "since_id")) {
        return read_id(value, &query->since_id) ? SINCE_ID : REFUSED;
    }

    if (sk_scan_is(name, "min_id")) {
        return read_id(value, &query->min_id) ? MIN_ID : REFUSED;
    }

    if (sk_scan_is(name, "max_id")) {
        return read_id(value, &query->max_id) ? MAX_ID : REFUSED;
    }

    if (sk_scan_is(name, "exclude_replies")) {
        return read_boolean(value, &query->exclude_replies) ? EXCLUDE_REPLIES
                                                            : REFUSED;
    }

    if (sk_scan_is(name, "include_rts")) {
        return read_boolean(value, &query->include_rts) ? INCLUDE_RTS : REFUSED;
    }

    if (sk_scan_is(name, "replies")) {
        query->followed_replies = sk_scan_is(value, "followed");
        return query->followed_replies || sk_scan_is(value, "all") ? REPLIES
                                                                   : REFUSED;
    }

    if (sk_scan_is(name, "collapse")) {
        return read_boolean(value, &query->collapse) ? COLLAPSE : REFUSED;
    }

    return read_common_parameter(query, name, value);
}

static unsigned
read_parameter(sk_query_t *query, sk_query_e type, sk_scan_t name,
               sk_scan_t value)
{
    switch (type) {

    case SK_QUERY_LIST:
        return read_list_parameter(query, name, value);

    case SK_QUERY_TIMELINE:
        return read_timeline_parameter(query, name, value);

    default:
        return read_common_parameter(query, name, value);
    }
}

bool
sk_query_next_id(sk_scan_t *list, sk_app_id_t *id)
{
    sk_scan_t item = *list;

    if (list->at == NULL) {
        return false;
    }

    for (;; list->at++) {
        item.end = list->at;

        if (sk_scan_done(list)) {
            list->at = NULL;
            break;
        }

        if (sk_scan_word(list, ",") || sk_scan_word(list, "%2C")
            || sk_scan_word(list, "%2c"))
        {
            break;
        }
    }

    *id = app_id(item);
    return true;
}

bool
sk_query_parse(sk_query_t *query, sk_query_e type, const char *text, size_t len)
{
    sk_scan_t scan = sk_scan_of(text, len), name, value;
    unsigned  barred = REFUSED, parameter, n;
    bool      list = type == SK_QUERY_LIST;

    *query =
        (sk_query_t){.user.number = SK_NO_ID,
                     .count = list ? SK_PAGE_MAX_COUNT : SK_MERGE_DEFAULT_COUNT,
                     .owner.number = SK_NO_ID,
                     .post.number = SK_NO_ID,
                     .cursor = -1,
                     .min_id = SK_NO_ID,
                     .max_id = SK_MAX_ID,
                     .include_rts = true};

    for (n = 0; n < MAX_PARAMETERS && !sk_scan_done(&scan); n++) {
        value = sk_scan_until(&scan, '&');
        name = sk_scan_until(&value, '=');
        sk_scan_word(&value, "=");
        sk_scan_word(&scan, "&");

        parameter = read_parameter(query, type, name, value);
        if (parameter & barred) {
            return false;
        }

        barred |= parameter;
    }

    query->has_count = barred & COUNT;

    return sk_scan_done(&scan);
}

static void
skip_blanks(sk_scan_t *scan)
{
    while (sk_scan_word(scan, " ") || sk_scan_word(scan, "\t")) {
        /* void */
    }
}

sk_tag_e
sk_tag_find(const char *list, size_t len, const char *tag, size_t tag_len)
{
    sk_scan_t scan = sk_scan_of(list, len), item;
    sk_tag_e  result = SK_TAG_ABSENT;

    if (sk_scan_is(scan, "*")) {
        return SK_TAG_LISTED;
    }

    do {
        skip_blanks(&scan);
        sk_scan_word(&scan, "W/");
        item = scan;

        if (!sk_scan_word(&scan, "\"")) {
            return SK_TAG_UNCLEAR;
        }

        sk_scan_until(&scan, '"');

        if (!sk_scan_word(&scan, "\"")) {
            return SK_TAG_UNCLEAR;
        }

        if (sk_scan_bytes(&item, tag, tag_len)) {
            result = SK_TAG_LISTED;
        }

        skip_blanks(&scan);

    } while (sk_scan_word(&scan, ","));

    return sk_scan_done(&scan) ? result : SK_TAG_UNCLEAR;
}
