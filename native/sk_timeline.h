/*
 * A timeline's newest entries, as cached: a source's outbox, or a reader's
 * inbox. A base, which fan-out follows with any number of appended records.
 *
 *      0  u8   format (3)
 *      1  u8   type: 'T'
 *      2  u8   SK_TIMELINE_* bits
 *      3  u8   SK_GUARD_* bits in an outbox; else zero
 *      4  u16  entries
 *      6  u16  followed users
 *      8  u64  checksum of the key and of the base's other bytes
 *     16  u64  version: the posts list's (outbox) or the log's (inbox)
 *     24  u64  floor: the base is complete for ids above it
 *     32  u64  stamp: the base reflects every event up to this id; once
 *              folded, an inbox's may also have some later posts
 *     40  u16  pulled sources, whose outboxes the reader merges in
 *     42  u16  hidden users: muted, blocked or blocking
 *     44  u32  Unix time at which the value expires
 *         u64  ids, newest first; their external ids, origins and links, each
 *              if any entry has one; then pulled sources, hidden users and
 *              followed users, each ascending
 *         u8   each entry's SK_POST_* flags
 *
 * A record: u32 checksum, u8 sk_event_e, u8 flags, u16 zero, then u64 id,
 * external id, origin, link and source. They come in any order, and may repeat.
 *
 * A source is an author, or a channel: its id negated, so above any user's.
 * A viewer's blockers are an inbox with nothing in it but hidden users, and so
 * are all whom the viewer hides.
 */

#ifndef SK_TIMELINE_H
#define SK_TIMELINE_H

#include "sk_key.h"

#define SK_NONE UINT64_MAX

#define SK_POST_REPLY  1
#define SK_POST_REPOST 2

#define SK_TIMELINE_EXTERNALS 1
#define SK_TIMELINE_ORIGINS   2
#define SK_TIMELINE_CROWDED   4 /* too many pulled or hidden: ask SQL */
#define SK_TIMELINE_LINKS     8
#define SK_TIMELINE_SOCIABLE  16 /* too many followed, so none is listed */

#define SK_MAX_WINDOW   5000
#define SK_MAX_PULLED   2048
#define SK_MAX_HIDDEN   32768
#define SK_MAX_FOLLOWED 4096
#define SK_MAX_RECORDS  2048

#define SK_TIMELINE_HEADER 48
#define SK_RECORD_BYTES    48
#define SK_TIMELINE_MAX_BYTES                                                  \
    (SK_TIMELINE_HEADER + (SK_MAX_WINDOW + 1) * 33                             \
     + (SK_MAX_PULLED + SK_MAX_HIDDEN + SK_MAX_FOLLOWED) * 8                   \
     + SK_MAX_RECORDS * SK_RECORD_BYTES)

typedef struct {
    uint64_t id;
    uint64_t external; /* or SK_NONE; a repost has its original's */
    uint64_t origin;   /* who wrote it, if not its source; or SK_NONE */
    uint64_t flags;
    uint64_t link; /* a repost's original, or the other user whom a reply
                      answers; or SK_NONE */
} sk_post_t;

typedef enum {
    SK_EVENT_POST = 'P',
    SK_EVENT_DELETE = 'D',
    SK_EVENT_PULL = 'L' /* from this id on, the author is not pushed */
} sk_event_e;

typedef struct {
    sk_event_e event;
    uint64_t   author;
    sk_post_t  post;
} sk_record_t;

typedef struct {
    uint64_t version;
    uint64_t floor;
    uint64_t stamp;
    uint32_t expires;
    unsigned entries;
    unsigned pulled_count;
    unsigned hidden_count;
    bool     crowded;
    unsigned guards;
    unsigned followed_count;
    bool     sociable;
} sk_timeline_facts_t;

/* A view of validated bytes, which must outlive it and not move. */
typedef struct {
    sk_timeline_facts_t facts;
    unsigned            record_count;
    const uint8_t      *ids;
    const uint8_t      *externals; /* may be NULL */
    const uint8_t      *origins;   /* may be NULL */
    const uint8_t      *links;     /* may be NULL */
    const uint8_t      *pulled;
    const uint8_t      *hidden;
    const uint8_t      *followed;
    const uint8_t      *flags;
    const uint8_t      *records;
} sk_timeline_t;

/*
 * Packs a base into at most SK_TIMELINE_MAX_BYTES, less the records' share.
 * Returns the length, or 0 if the input is out of order or past a limit.
 * `pulled`, `hidden` and `followed` are arrays of u64, aligned or not.
 */
size_t sk_timeline_pack(uint8_t *out, const sk_key_t *key,
                        const sk_timeline_facts_t *facts,
                        const sk_post_t *posts, const void *pulled,
                        const void *hidden, const void *followed);

/* False unless the bytes are an undamaged base for `key`, and whole records. */
bool sk_timeline_open(sk_timeline_t *timeline, const sk_key_t *key,
                      const uint8_t *bytes, size_t len);

sk_post_t sk_timeline_post(const sk_timeline_t *timeline, unsigned index);
bool      sk_timeline_hides(const sk_timeline_t *timeline, uint64_t user);
bool      sk_timeline_follows(const sk_timeline_t *inbox, uint64_t user);

/* The index of the newest entry at or below `id`, or the count of entries. */
unsigned sk_timeline_seek(const sk_timeline_t *timeline, uint64_t id);

/* The pulled sources, ascending. Returns how many, or -1 if SQL must answer. */
int sk_timeline_pulled(const sk_timeline_t *inbox,
                       uint64_t authors[SK_MAX_PULLED]);

void sk_record_pack(uint8_t out[SK_RECORD_BYTES], const sk_record_t *record);

static inline sk_record_t
sk_timeline_record(const sk_timeline_t *timeline, unsigned index)
{
    const uint8_t *p = timeline->records + (size_t) index * SK_RECORD_BYTES;
    sk_record_t    record = {
        (sk_event_e) p[4],
        sk_load64(p + 40),
        {sk_load64(p + 8), sk_load64(p + 16), sk_load64(p + 24), p[5],
         sk_load64(p + 32)}};

    return record;
}

static inline uint64_t
sk_column(const uint8_t *column, unsigned index)
{
    return sk_load64(column + (size_t) index * 8);
}

#endif /* SK_TIMELINE_H */
