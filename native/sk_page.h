/*
 * Finds a page in a list's head and blocks. It does no I/O: the caller fetches
 * what sk_page_seek asks for, and calls it again.
 */

#ifndef SK_PAGE_H
#define SK_PAGE_H

#include "sk_block.h"

#define SK_PAGE_MAX_COUNT  5000
#define SK_PAGE_MAX_BLOCKS 64
#define SK_UNCOUNTED       UINT64_MAX

typedef enum {
    SK_STYLE_JSON,
    SK_STYLE_JSON_STRINGS,
    SK_STYLE_XML
} sk_style_e;

typedef struct {
    int64_t    cursor;
    unsigned   count; /* 1 to SK_PAGE_MAX_COUNT */
    bool       oldest_first;
    sk_style_e style;
    bool       texts; /* shows the ids' texts, in place of their numbers */
} sk_page_query_t;

/* The positions a cursor may reach, and the end of them that it starts at. */
typedef struct {
    uint64_t low;
    uint64_t high; /* inclusive; below low when there are none */
    bool     upward;
} sk_reach_t;

/* All that a page says besides its ids. */
typedef struct {
    unsigned entries;
    uint64_t digest; /* the sum of the entries' sk_entry_digest */
    int64_t  next_cursor;
    int64_t  previous_cursor;
    uint64_t total; /* or SK_UNCOUNTED */
} sk_frame_t;

typedef struct {
    const sk_block_t *block;
    unsigned          from; /* the indexes [from, to), never empty */
    unsigned          to;
} sk_run_t;

/* Block numbers; `count` may be 0 and is at most SK_PAGE_MAX_BLOCKS. */
typedef struct {
    uint64_t first;
    unsigned count;
} sk_wanted_t;

typedef struct {
    sk_frame_t  frame; /* the digest is left to sk_page_digest */
    sk_wanted_t wanted;
    unsigned    run_count;
    sk_run_t    runs[SK_PAGE_MAX_BLOCKS + 1]; /* in the order shown */
} sk_page_t;

typedef enum {
    SK_PAGE_FOUND,
    SK_PAGE_WANTS_BLOCKS, /* page->wanted; one at least was not supplied */
    SK_PAGE_NEEDS_SQL     /* too sparse, or a write has the values at odds */
} sk_seek_e;

/* Returns a block that outlives the page, or NULL if it is not at hand. */
typedef const sk_block_t *(*sk_block_source_pt)(void *data, uint64_t number);

sk_seek_e sk_page_seek(sk_page_t *page, const sk_page_query_t *query,
                       const sk_block_t *head, sk_block_source_pt source,
                       void *data);

/*
 * The blocks a cursor probably needs, to fetch beside the head. The last may
 * not exist, being the head's own stretch: its absence is no miss.
 */
sk_wanted_t sk_page_guess(const sk_page_query_t *query);

uint64_t sk_page_digest(const sk_page_t *page);

sk_reach_t sk_page_reach(const sk_page_query_t *query,
                         const sk_summary_t *summary);

/* Sets the cursors and total of a frame whose entries span [low, high]. */
void sk_frame_close(sk_frame_t *frame, const sk_page_query_t *query,
                    const sk_summary_t *summary, uint64_t low, uint64_t high);

#endif /* SK_PAGE_H */
