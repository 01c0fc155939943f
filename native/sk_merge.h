/*
 * Makes a page of a timeline from cached values, with no I/O. A home is the
 * reader's inbox, the reader's own outbox, and the outbox of each source that
 * sk_timeline_pulled names. Any other timeline is outboxes alone, with the
 * users whom its viewer is not shown, if any, in the inbox's place.
 */

#ifndef SK_MERGE_H
#define SK_MERGE_H

#include "sk_filter.h"
#include "sk_text.h"

#define SK_MERGE_DEFAULT_COUNT 20
#define SK_MERGE_MAX_COUNT     200
#define SK_MAX_OUTBOXES        (SK_MAX_PULLED + 1)

typedef struct {
    uint64_t    since_id; /* exclusive; 0 for none */
    uint64_t    max_id;   /* inclusive; SK_MAX_ID for none */
    unsigned    count;    /* 1 to SK_MERGE_MAX_COUNT */
    sk_filter_t filter;
    bool        oldest;    /* the oldest entries in range, still newest first */
    bool        collapse;  /* of a post and its reposts, only the oldest */
    uint64_t    watermark; /* for `collapse`; read before the values were */

    /* For rendering under ids=text: the item of each external id, by index. */
    const sk_scan_t *texts;
} sk_merge_query_t;

typedef struct {
    unsigned  count; /* one more than asked for, if older ones are in range */
    sk_post_t posts[SK_MERGE_MAX_COUNT + 1];
} sk_merged_t;

/* Below the shallowest source's floor only SQL knows, as with any doubt. */
typedef enum {
    SK_MERGE_DONE,
    SK_MERGE_INBOX_TOO_SHALLOW,
    SK_MERGE_UNDECIDED
} sk_merge_e;

/* `inbox` may be NULL. At most SK_MAX_OUTBOXES outboxes. */
sk_merge_e sk_merge(sk_merged_t *merged, const sk_merge_query_t *query,
                    const sk_timeline_t        *inbox,
                    const sk_timeline_t *const *outboxes, unsigned n);

/*
 * Writes the value again, with its records folded into a base of at most
 * window + 1 entries. Only the deletes above `stamp` stay records. Every event
 * up to `stamp` must have been delivered. `out` takes SK_TIMELINE_MAX_BYTES.
 * Returns the length, or 0.
 */
size_t sk_merge_fold(uint8_t *out, const sk_key_t *key,
                     const sk_timeline_t *timeline, uint64_t version,
                     uint64_t stamp, unsigned window);

static inline size_t
sk_merged_room(const sk_merge_query_t *query, const sk_merged_t *merged)
{
    size_t each = query->texts != NULL ? 48 + SK_TEXT_ITEM_MAX : 48;

    return 160 + merged->count * each;
}

/*
 * The JSON body; returns its end. `watermark` is the site's, read before the
 * values were; SK_MAX_ID for a user timeline, which waits for no fan-out.
 */
char *sk_merged_render(char *out, const sk_merge_query_t *query,
                       const sk_merged_t *merged, uint64_t watermark);

/* SK_ETAG_LEN bytes. */
char *sk_merged_etag(char *out, const char *body, size_t len);

#endif /* SK_MERGE_H */
