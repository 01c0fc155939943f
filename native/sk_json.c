#include "sk_json.h"

#define MAX_DEPTH 32

static bool
take_range(sk_scan_t *json, unsigned low, unsigned high)
{
    if (sk_scan_done(json) || (uint8_t) *json->at < low
        || (uint8_t) *json->at > high)
    {
        return false;
    }

    json->at++;
    return true;
}

static bool
take_one_of(sk_scan_t *json, const char *set)
{
    if (sk_scan_done(json) || *json->at == '\0' || !strchr(set, *json->at)) {
        return false;
    }

    json->at++;
    return true;
}

static void
skip_space(sk_scan_t *json)
{
    while (take_one_of(json, " \t\r\n")) {
        /* void */
    }
}

static bool
take_mark(sk_scan_t *json, const char *mark)
{
    skip_space(json);
    return sk_scan_word(json, mark);
}

static bool
take_digits(sk_scan_t *json)
{
    const char *start = json->at;

    while (take_range(json, '0', '9')) {
        /* void */
    }

    return json->at > start;
}

static bool
take_number(sk_scan_t *json)
{
    sk_scan_word(json, "-");

    if ((!sk_scan_word(json, "0") && !take_digits(json))
        || (sk_scan_word(json, ".") && !take_digits(json)))
    {
        return false;
    }

    if (take_one_of(json, "eE")) {
        take_one_of(json, "+-");
        return take_digits(json);
    }

    return true;
}

/* The four digits after "\u". */
static bool
take_unit(sk_scan_t *json, unsigned *unit)
{
    unsigned i, digit;

    for (*unit = 0, i = 0; i < 4; i++) {
        if (!take_one_of(json, "0123456789abcdefABCDEF")) {
            return false;
        }

        digit = (uint8_t) json->at[-1];
        *unit = *unit << 4 | (digit <= '9' ? digit - '0' : (digit & 7) + 9);
    }

    return true;
}

/* Starts after the backslash. `unit` gets what it stands for, in UTF-16. */
static bool
take_escape(sk_scan_t *json, unsigned *unit)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";

    if (sk_scan_word(json, "u")) {
        return take_unit(json, unit);
    }

    if (!take_one_of(json, letters)) {
        return false;
    }

    *unit = (uint8_t) meanings[strchr(letters, json->at[-1]) - letters];
    return true;
}

/* The second byte's range rules out overlong forms and surrogates. */
static bool
take_character(sk_scan_t *json)
{
    unsigned lead, low, high, more;

    if (take_range(json, 0x20, 0x7f)) {
        return true;
    }

    if (!take_range(json, 0xc2, 0xf4)) {
        return false;
    }

    lead = (uint8_t) json->at[-1];
    low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;

    for (more = 1 + (lead >= 0xe0) + (lead >= 0xf0); more > 0; more--) {
        if (!take_range(json, low, high)) {
            return false;
        }

        low = 0x80;
        high = 0xbf;
    }

    return true;
}

/* Starts after the opening quote. */
static bool
take_string(sk_scan_t *json)
{
    unsigned unit;

    while (!sk_scan_word(json, "\"")) {
        if (!(sk_scan_word(json, "\\") ? take_escape(json, &unit)
                                       : take_character(json)))
        {
            return false;
        }
    }

    return true;
}

static bool
take_name(sk_scan_t *json, sk_scan_t *name)
{
    if (!take_mark(json, "\"")) {
        return false;
    }

    name->at = json->at;

    if (!take_string(json)) {
        return false;
    }

    name->end = json->at - 1;

    return take_mark(json, ":");
}

/* NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it. */
static bool
take_value(sk_scan_t *json, unsigned depth)
{
    bool        object;
    const char *closing;
    sk_scan_t   name;

    if (take_mark(json, "\"")) {
        return take_string(json);
    }

    object = sk_scan_word(json, "{");

    if (!object && !sk_scan_word(json, "[")) {
        return sk_scan_word(json, "true") || sk_scan_word(json, "false")
               || sk_scan_word(json, "null") || take_number(json);
    }

    closing = object ? "}" : "]";

    if (take_mark(json, closing)) {
        return true;
    }

    do {
        if (depth == MAX_DEPTH || (object && !take_name(json, &name))
            || !take_value(json, depth + 1))
        {
            return false;
        }

    } while (take_mark(json, ","));

    return take_mark(json, closing);
}
/* NOLINTEND(misc-no-recursion) */

/* Takes `text`, in which a slash may be escaped, as PHP writes it. */
static bool
take_text(sk_scan_t *json, const char *text)
{
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\'
            || !(sk_scan_bytes(json, text, 1)
                 || (*text == '/' && sk_scan_word(json, "\\/"))))
        {
            return false;
        }
    }

    return true;
}

static bool
name_is(sk_scan_t name, const char *text)
{
    return take_text(&name, text) && sk_scan_done(&name);
}

/* By any escape that take_text does not know. */
static bool
may_hide_letters(sk_scan_t name)
{
    for (sk_scan_until(&name, '\\'); !sk_scan_done(&name);
         sk_scan_until(&name, '\\'))
    {
        if (!sk_scan_word(&name, "\\/")) {
            return true;
        }
    }

    return false;
}

bool
sk_json_pick(sk_scan_t json, const char *const names[], sk_scan_t values[],
             size_t count)
{
    size_t      i;
    sk_scan_t   name;
    const char *start;

    for (i = 0; i < count; i++) {
        values[i] = sk_scan_of(NULL, 0);
    }

    if (!take_mark(&json, "{")) {
        return false;
    }

    do {
        if (!take_name(&json, &name) || may_hide_letters(name)) {
            return false;
        }

        skip_space(&json);
        start = json.at;

        if (!take_value(&json, 0)) {
            return false;
        }

        for (i = 0; i < count; i++) {
            if (name_is(name, names[i])) {
                if (!sk_scan_done(&values[i])) {
                    return false;
                }

                values[i] = (sk_scan_t){start, json.at};
            }
        }

    } while (take_mark(&json, ","));

    if (!take_mark(&json, "}")) {
        return false;
    }

    skip_space(&json);

    return sk_scan_done(&json);
}

static bool
starts_with_string(sk_scan_t json, const char *text)
{
    return take_mark(&json, "\"") && take_text(&json, text)
           && sk_scan_word(&json, "\"");
}

bool
sk_json_names(sk_scan_t value, const char *text)
{
    sk_scan_word(&value, "[");

    while (!starts_with_string(value, text)) {
        if (!take_value(&value, 0) || !take_mark(&value, ",")) {
            return false;
        }
    }

    return true;
}

/* Like take_escape, but joins a surrogate pair, and refuses half of one. */
static bool
take_code_point(sk_scan_t *json, unsigned *point)
{
    unsigned low;

    if (!take_escape(json, point)) {
        return false;
    }

    if (*point < 0xd800 || *point > 0xdfff) {
        return true;
    }

    if (*point > 0xdbff || !sk_scan_word(json, "\\u") || !take_unit(json, &low)
        || low < 0xdc00 || low > 0xdfff)
    {
        return false;
    }

    *point = 0x10000 + ((*point - 0xd800) << 10) + (low - 0xdc00);
    return true;
}

static size_t
write_utf8(uint8_t out[4], unsigned point)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};

    size_t i, more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

    for (i = more; i > 0; i--, point >>= 6) {
        out[i] = (uint8_t) (0x80 | (point & 0x3f));
    }

    out[0] = (uint8_t) (leads[more] | point);
    return more + 1;
}

size_t
sk_json_text(sk_scan_t value, char *out, size_t room)
{
    uint8_t  bytes[4];
    unsigned point;
    size_t   len = 0, added;

    if (!sk_scan_word(&value, "\"")) {
        return 0;
    }

    while (!sk_scan_word(&value, "\"")) {
        if (sk_scan_done(&value)) {
            return 0;
        }

        bytes[0] = (uint8_t) *value.at++;
        added = 1;

        if (bytes[0] == '\\') {
            if (!take_code_point(&value, &point)) {
                return 0;
            }

            added = write_utf8(bytes, point);
        }

        if (added > room - len) {
            return 0;
        }

        memcpy(out + len, bytes, added);
        len += added;
    }

    return len;
}
