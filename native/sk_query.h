/*
 * The part of a request's syntax that the module reads by itself. It is a
 * strict subset of what the control service accepts: false means "ask the
 * service", not "invalid".
 */

#ifndef SK_QUERY_H
#define SK_QUERY_H

#include "sk_merge.h"
#include "sk_page.h"

#define SK_NO_ID UINT64_MAX

/* One of the application's ids, which may be a number or a text. */
typedef struct {
    sk_scan_t given;  /* as it came; `at` is NULL if it is absent */
    uint64_t  number; /* or SK_NO_ID */
} sk_app_id_t;

typedef struct {
    sk_app_id_t user;
    const char *kind; /* points into the path, or is NULL */
    size_t      kind_len;
    bool        xml;
} sk_route_t;

/* Each takes the others' parameters for unknown ones, and ignores them. */
typedef enum { SK_QUERY_LIST, SK_QUERY_TIMELINE, SK_QUERY_CARDS } sk_query_e;

typedef struct {
    sk_app_id_t user;
    unsigned    count;

    /* A list's. */
    sk_app_id_t owner;
    int64_t     cursor;
    bool        stringify_ids;
    bool        ascending;

    /* A timeline's. */
    uint64_t since_id;
    uint64_t min_id; /* or SK_NO_ID */
    uint64_t max_id;
    bool     exclude_replies;
    bool     include_rts;
    bool     followed_replies;
    bool     collapse;

    /* As they came; `at` is NULL if absent. A lookup has several of each. */
    sk_scan_t   screen_name;
    sk_scan_t   channel;
    sk_scan_t   reaction;
    sk_app_id_t post;

    bool has_count;
    bool extended;
} sk_query_t;

typedef enum { SK_TAG_ABSENT, SK_TAG_LISTED, SK_TAG_UNCLEAR } sk_tag_e;

/*
 * Whether the path is the pattern followed by ".json" or ".xml". In a pattern,
 * a last '#' stands for a user and '?' for an application's kind.
 */
bool sk_route_match(sk_route_t *route, const char *pattern, const char *path,
                    size_t len);

bool sk_query_parse(sk_query_t *query, sk_query_e type, const char *text,
                    size_t len);

/* Takes the next of the ids between commas. False after the last. */
bool sk_query_next_id(sk_scan_t *list, sk_app_id_t *id);

/* Looks for a quoted entity tag in the value of If-None-Match. */
sk_tag_e sk_tag_find(const char *list, size_t len, const char *tag,
                     size_t tag_len);

#endif /* SK_QUERY_H */
