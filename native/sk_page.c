#include "sk_page.h"

typedef struct {
    sk_reach_t reach;
    uint64_t   number; /* the block being visited */
    uint64_t   last;   /* the block where the reach ends */
    unsigned   missing;
    unsigned   blocks_left;
    bool       texts;
} sk_walk_t;

static uint64_t
sk_least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static bool
sk_page_is_previous(const sk_page_query_t *query)
{
    return query->cursor < -1;
}

static bool
sk_page_is_upward(const sk_page_query_t *query)
{
    return query->oldest_first != sk_page_is_previous(query);
}

/* The position that the cursor stands on, and leaves out. */
static uint64_t
sk_page_pivot(const sk_page_query_t *query)
{
    return query->cursor < 0 ? 0 - (uint64_t) query->cursor
                             : (uint64_t) query->cursor;
}

sk_reach_t
sk_page_reach(const sk_page_query_t *query, const sk_summary_t *summary)
{
    sk_reach_t reach = {summary->oldest, summary->newest,
                        sk_page_is_upward(query)};
    uint64_t   pivot = sk_page_pivot(query);

    if (query->cursor == 0 || summary->count == 0) {
        reach.low = 1;
        reach.high = 0;

    } else if (query->cursor == -1) {
        return reach;

    } else if (!reach.upward) {
        reach.high = sk_least(reach.high, pivot - 1);

    } else if (pivot >= reach.low) {
        reach.low = sk_least(pivot, reach.high) + 1;
    }

    return reach;
}

void
sk_frame_close(sk_frame_t *frame, const sk_page_query_t *query,
               const sk_summary_t *summary, uint64_t low, uint64_t high)
{
    uint64_t older = 0, newer = 0;

    if (frame->entries > 0) {
        older = low > summary->oldest ? low : 0;
        newer = high < summary->newest ? high : 0;

    } else if (query->cursor != 0 && summary->count > 0) {
        /* The cursor is past an end, so the whole list lies behind it. */
        if (sk_page_is_upward(query)) {
            older = summary->newest + 1;

        } else {
            newer = summary->oldest - 1;
        }
    }

    frame->next_cursor = (int64_t) (query->oldest_first ? newer : older);
    frame->previous_cursor = -(int64_t) (query->oldest_first ? older : newer);
    frame->total = summary->count;
}

static sk_wanted_t
sk_page_blocks_from(uint64_t number, uint64_t count, bool upward)
{
    sk_wanted_t wanted = {upward ? number : number - (count - 1),
                          (unsigned) count};

    return wanted;
}

static uint64_t
sk_page_blocks_for(uint64_t start, uint64_t positions, bool upward)
{
    uint64_t offset = start % SK_BLOCK_POSITIONS;
    uint64_t skipped = upward ? offset : SK_BLOCK_POSITIONS - 1 - offset;

    return (skipped + positions - 1) / SK_BLOCK_POSITIONS + 1;
}

sk_wanted_t
sk_page_guess(const sk_page_query_t *query)
{
    sk_wanted_t none = {0, 0};
    bool        upward = sk_page_is_upward(query);
    uint64_t    pivot = sk_page_pivot(query), start, count;

    if (pivot < SK_FIRST_POSITION || pivot > SK_MAX_POSITION) {
        return none;
    }

    start = upward ? pivot + 1 : pivot - 1;
    count = sk_page_blocks_for(start, query->count, upward);

    if (!upward) {
        count = sk_least(count, start / SK_BLOCK_POSITIONS + 1);
    }

    return sk_page_blocks_from(start / SK_BLOCK_POSITIONS, count, upward);
}

/* Estimates from the list's density how many blocks the rest will take. */
static sk_wanted_t
sk_walk_wanted(const sk_walk_t *walk, const sk_block_t *head)
{
    const sk_summary_t *list = &head->summary;
    uint64_t            low = walk->number * SK_BLOCK_POSITIONS, start, count;
    uint64_t            sealed = head->low / SK_BLOCK_POSITIONS;
    double              positions;

    if (walk->reach.upward) {
        start = walk->reach.low > low ? walk->reach.low : low;
        count = sk_least(walk->last + 1, sealed) - walk->number;

    } else {
        start = sk_least(walk->reach.high, low + SK_BLOCK_POSITIONS - 1);
        count = walk->number - walk->last + 1;
    }

    count = sk_least(count, walk->blocks_left);
    positions = (double) (list->newest - list->oldest + 1)
                / (double) list->count * walk->missing;

    if (positions < SK_PAGE_MAX_BLOCKS * SK_BLOCK_POSITIONS) {
        count = sk_least(count, sk_page_blocks_for(start, (uint64_t) positions,
                                                   walk->reach.upward));
    }

    return sk_page_blocks_from(walk->number, count, walk->reach.upward);
}

/* True unless the position is in the block's range, and dead there. */
static bool
sk_block_admits(const sk_block_t *block, uint64_t position)
{
    uint64_t offset = position - block->low;

    return position < block->low || offset >= block->span
           || (block->bitmap[offset / 8] >> (offset % 8) & 1) != 0;
}

static void
sk_walk_take(sk_walk_t *walk, sk_page_t *page, const sk_block_t *block)
{
    sk_run_t run = {block, sk_block_rank(block, walk->reach.low),
                    sk_block_rank(block, walk->reach.high + 1)};
    unsigned taken = (unsigned) sk_least(run.to - run.from, walk->missing);

    if (taken == 0) {
        return;
    }

    if (walk->reach.upward) {
        run.to = run.from + taken;

    } else {
        run.from = run.to - taken;
    }

    walk->missing -= taken;
    page->frame.entries += taken;
    page->runs[page->run_count++] = run;
}

static sk_seek_e
sk_walk(sk_walk_t *walk, sk_page_t *page, const sk_block_t *head,
        sk_block_source_pt source, void *data)
{
    const sk_block_t *block;

    for (;;) {
        block = head;

        if (walk->number != head->low / SK_BLOCK_POSITIONS) {
            if (walk->blocks_left == 0) {
                return SK_PAGE_NEEDS_SQL;
            }

            block = source(data, walk->number);

            if (block == NULL) {
                page->wanted = sk_walk_wanted(walk, head);
                return SK_PAGE_WANTS_BLOCKS;
            }

            walk->blocks_left--;
        }

        if (walk->texts && block->starts == NULL) {
            return SK_PAGE_NEEDS_SQL;
        }

        /* The cursors rely on the ends being where the head says. */
        if (!sk_block_admits(block, head->summary.oldest)
            || !sk_block_admits(block, head->summary.newest))
        {
            return SK_PAGE_NEEDS_SQL;
        }

        sk_walk_take(walk, page, block);

        if (walk->missing == 0 || walk->number == walk->last) {
            return SK_PAGE_FOUND;
        }

        walk->number = walk->reach.upward ? walk->number + 1 : walk->number - 1;
    }
}

static void
sk_page_close(sk_page_t *page, const sk_page_query_t *query,
              const sk_summary_t *summary)
{
    sk_run_t *first = page->runs, *last, *oldest, *newest, swapped;

    if (page->run_count == 0) {
        sk_frame_close(&page->frame, query, summary, 0, 0);
        return;
    }

    last = first + page->run_count - 1;
    oldest = query->oldest_first ? first : last;
    newest = query->oldest_first ? last : first;

    for (; sk_page_is_previous(query) && first < last; first++, last--) {
        swapped = *first;
        *first = *last;
        *last = swapped;
    }

    sk_frame_close(&page->frame, query, summary,
                   sk_block_position(oldest->block, oldest->from),
                   sk_block_position(newest->block, newest->to - 1));
}

sk_seek_e
sk_page_seek(sk_page_t *page, const sk_page_query_t *query,
             const sk_block_t *head, sk_block_source_pt source, void *data)
{
    sk_walk_t walk;
    sk_seek_e outcome;
    uint64_t  low, high;

    memset(&page->frame, 0, sizeof(page->frame));
    page->run_count = 0;

    walk.reach = sk_page_reach(query, &head->summary);

    if (walk.reach.low <= walk.reach.high) {
        low = walk.reach.low / SK_BLOCK_POSITIONS;
        high = walk.reach.high / SK_BLOCK_POSITIONS;
        walk.number = walk.reach.upward ? low : high;
        walk.last = walk.reach.upward ? high : low;
        walk.missing = query->count;
        walk.blocks_left = SK_PAGE_MAX_BLOCKS;
        walk.texts = query->texts;

        outcome = sk_walk(&walk, page, head, source, data);

        if (outcome != SK_PAGE_FOUND) {
            return outcome;
        }
    }

    sk_page_close(page, query, &head->summary);
    return SK_PAGE_FOUND;
}

uint64_t
sk_page_digest(const sk_page_t *page)
{
    const sk_run_t *run;
    uint64_t        sum = 0;

    for (run = page->runs; run < page->runs + page->run_count; run++) {
        sum += sk_block_digest(run->block, run->from, run->to);
    }

    return sum;
}
