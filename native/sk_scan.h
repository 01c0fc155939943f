/* A cursor over outside text. A step that fails leaves it where it was. */

#ifndef SK_SCAN_H
#define SK_SCAN_H

#include <stdbool.h>

#include "sk_bytes.h"

typedef struct {
    const char *at;
    const char *end;
} sk_scan_t;

static inline sk_scan_t
sk_scan_of(const void *text, size_t len)
{
    const char *at = len > 0 ? (const char *) text : "";

    return (sk_scan_t){at, at + len};
}

static inline size_t
sk_scan_left(const sk_scan_t *scan)
{
    return (size_t) (scan->end - scan->at);
}

static inline bool
sk_scan_done(const sk_scan_t *scan)
{
    return scan->at == scan->end;
}

static inline bool
sk_scan_bytes(sk_scan_t *scan, const char *bytes, size_t len)
{
    if (sk_scan_left(scan) < len || memcmp(scan->at, bytes, len) != 0) {
        return false;
    }

    scan->at += len;
    return true;
}

static inline bool
sk_scan_word(sk_scan_t *scan, const char *word)
{
    return sk_scan_bytes(scan, word, strlen(word));
}

static inline bool
sk_scan_same(sk_scan_t one, sk_scan_t other)
{
    return sk_scan_bytes(&one, other.at, sk_scan_left(&other))
           && sk_scan_done(&one);
}

/* Whether all that is left is `word`. */
static inline bool
sk_scan_is(sk_scan_t scan, const char *word)
{
    return sk_scan_left(&scan) == strlen(word) && sk_scan_word(&scan, word);
}

/* Takes the text up to the next `stop` or the end, and leaves the stop. */
static inline sk_scan_t
sk_scan_until(sk_scan_t *scan, char stop)
{
    const void *found = memchr(scan->at, stop, sk_scan_left(scan));
    sk_scan_t   taken = {scan->at, found ? (const char *) found : scan->end};

    scan->at = taken.end;
    return taken;
}

/* A line of 1 to `max` bytes, none of them zero. `out` gets it, terminated. */
static inline bool
sk_scan_line(sk_scan_t *scan, char *out, size_t max)
{
    sk_scan_t rest = *scan, line = sk_scan_until(&rest, '\n');
    size_t    len = sk_scan_left(&line);

    if (len == 0 || len > max || memchr(line.at, '\0', len)
        || !sk_scan_word(&rest, "\n"))
    {
        return false;
    }

    *sk_copy(out, line.at, len) = '\0';
    *scan = rest;
    return true;
}

/* One or more digits that fit 64 bits. */
static inline bool
sk_scan_number(sk_scan_t *scan, uint64_t *value)
{
    const char *p = scan->at;
    uint64_t    n = 0;

    for (; p < scan->end && *p >= '0' && *p <= '9'; p++) {
        if (__builtin_mul_overflow(n, 10, &n)
            || __builtin_add_overflow(n, *p - '0', &n))
        {
            return false;
        }
    }

    if (p == scan->at) {
        return false;
    }

    scan->at = p;
    *value = n;
    return true;
}

#endif /* SK_SCAN_H */
