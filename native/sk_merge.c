#include "sk_merge.h"

#include <stdlib.h>
#include <string.h>

#include "sk_digits.h"
#include "sk_render.h"

/* Of timelines, for one page's reposts. It bounds the time that a page takes. */
#define SK_MAX_SEARCHES (512 * 256)

/* Indexes of an inbox's records, newest id first. */
typedef struct {
    unsigned count;
    unsigned next;
    uint16_t index[SK_MAX_RECORDS];
} sk_sorted_t;

typedef struct {
    const sk_timeline_t *timeline;
    unsigned             next;
    uint64_t             id; /* of the next entry; 0 at the end */
} sk_source_t;

typedef struct {
    const sk_merge_query_t     *query;
    const sk_timeline_t        *inbox; /* may be NULL */
    const sk_timeline_t *const *outboxes;
    unsigned                    outbox_count;
    uint64_t                    above;
    bool                        undecided;
    unsigned                    searches;
    sk_sorted_t                 posts;
    sk_sorted_t                 deletes;

    /* A heap of those with an entry in range: the newest is first. */
    unsigned    source_count;
    sk_source_t sources[SK_MAX_OUTBOXES + 1];
} sk_merger_t;

static uint64_t
sk_sorted_id(const sk_merger_t *merger, const sk_sorted_t *sorted, unsigned at)
{
    return at < sorted->count
               ? sk_timeline_record(merger->inbox, sorted->index[at]).post.id
               : 0;
}

/* Records arrive nearly in order, so taken from the last they seldom move. */
static void
sk_sorted_insert(const sk_merger_t *merger, sk_sorted_t *sorted, unsigned index,
                 uint64_t id)
{
    unsigned low = 0, at = sorted->count, middle;

    if (at > 0 && sk_sorted_id(merger, sorted, at - 1) < id) {
        while (low < at) {
            middle = low + (at - low) / 2;

            if (sk_sorted_id(merger, sorted, middle) < id) {
                at = middle;

            } else {
                low = middle + 1;
            }
        }

        memmove(&sorted->index[at + 1], &sorted->index[at],
                (sorted->count - at) * sizeof(sorted->index[0]));
    }

    sorted->index[at] = (uint16_t) index;
    sorted->count++;
}

static void
sk_merger_sort_records(sk_merger_t *merger)
{
    const sk_timeline_t *inbox = merger->inbox;
    sk_record_t          record;
    unsigned             i;

    for (i = inbox->record_count; i-- > 0;) {
        record = sk_timeline_record(inbox, i);

        if (record.post.id <= merger->above
            || record.post.id > merger->query->max_id)
        {
            continue;
        }

        if (record.event == SK_EVENT_DELETE) {
            sk_sorted_insert(merger, &merger->deletes, i, record.post.id);

        } else if (sk_filter_admits(inbox, &record)) {
            sk_sorted_insert(merger, &merger->posts, i, record.post.id);
        }
    }
}

static void
sk_source_move(sk_source_t *source, unsigned index)
{
    source->next = index;
    source->id = index < source->timeline->facts.entries
                     ? sk_column(source->timeline->ids, index)
                     : 0;
}

static void
sk_merger_add(sk_merger_t *merger, const sk_timeline_t *timeline)
{
    sk_source_t source = {.timeline = timeline}, *heap = merger->sources;
    unsigned    at;

    sk_source_move(&source, sk_timeline_seek(timeline, merger->query->max_id));

    if (source.id <= merger->above) {
        return;
    }

    for (at = merger->source_count++;
         at > 0 && heap[(at - 1) / 2].id < source.id; at = (at - 1) / 2)
    {
        heap[at] = heap[(at - 1) / 2];
    }

    heap[at] = source;
}

/* Moves the first source past its entry, and to its new place in the heap. */
static void
sk_merger_advance(sk_merger_t *merger)
{
    sk_source_t *heap = merger->sources, source = heap[0];
    unsigned     at, child;

    sk_source_move(&source, source.next + 1);

    if (source.id <= merger->above) {
        source = heap[--merger->source_count];
    }

    for (at = 0; (child = 2 * at + 1) < merger->source_count; at = child) {
        child += child + 1 < merger->source_count
                 && heap[child + 1].id > heap[child].id;

        if (heap[child].id <= source.id) {
            break;
        }

        heap[at] = heap[child];
    }

    heap[at] = source;
}

static void
sk_merger_start(sk_merger_t *merger, const sk_merge_query_t *query,
                const sk_timeline_t *inbox, uint64_t above)
{
    merger->query = query;
    merger->inbox = inbox;
    merger->outboxes = NULL;
    merger->outbox_count = 0;
    merger->above = above;
    merger->undecided = false;
    merger->searches = 0;
    merger->source_count = 0;
    merger->posts.count = merger->posts.next = 0;
    merger->deletes.count = merger->deletes.next = 0;

    if (inbox != NULL) {
        sk_merger_sort_records(merger);
        sk_merger_add(merger, inbox);
    }
}

/* Takes the newest entry of any source. False when none is left in range. */
static bool
sk_merger_pop(sk_merger_t *merger, sk_post_t *post)
{
    sk_sorted_t *posts = &merger->posts;
    sk_source_t *best = merger->sources;
    uint64_t     id = sk_sorted_id(merger, posts, posts->next);

    if (merger->source_count > 0 && best->id > id) {
        *post = sk_timeline_post(best->timeline, best->next);
        sk_merger_advance(merger);
        return true;
    }

    if (id <= merger->above) {
        return false;
    }

    *post = sk_timeline_record(merger->inbox, posts->index[posts->next++]).post;

    return true;
}

static bool
sk_merger_shows(sk_merger_t *merger, const sk_post_t *post)
{
    const sk_merge_query_t *query = merger->query;
    sk_sorted_t            *deletes = &merger->deletes;
    sk_repeat_e             repeat;

    while (sk_sorted_id(merger, deletes, deletes->next) > post->id) {
        deletes->next++;
    }

    if (sk_sorted_id(merger, deletes, deletes->next) == post->id
        || !sk_filter_keeps(&query->filter, merger->inbox, post))
    {
        return false;
    }

    if (!query->collapse || !(post->flags & SK_POST_REPOST)
        || merger->inbox == NULL)
    {
        return true;
    }

    if (merger->searches > SK_MAX_SEARCHES) {
        merger->undecided = true;
        return true;
    }

    merger->searches += merger->outbox_count;
    repeat = sk_filter_repeat(&query->filter, post, merger->inbox,
                              merger->outboxes, merger->outbox_count,
                              query->watermark);
    merger->undecided |= repeat == SK_UNDECIDED;

    return repeat != SK_REPEATED;
}

static unsigned
sk_merger_take(sk_merger_t *merger, sk_post_t *posts, unsigned most)
{
    uint64_t last = SK_NONE;
    unsigned n = 0;

    while (n < most && sk_merger_pop(merger, &posts[n])) {
        if (posts[n].id < last) {
            last = posts[n].id;
            n += sk_merger_shows(merger, &posts[n]);
        }
    }

    return n;
}

/* Walks the whole range, so it leaves one that is too long to SQL. */
static sk_merge_e
sk_merger_take_oldest(sk_merger_t *merger, sk_merged_t *merged, unsigned most)
{
    sk_post_t ring[SK_MERGE_MAX_COUNT];
    uint64_t  last = SK_NONE;
    sk_post_t post;
    unsigned  i, n = 0, walked = 0;

    while (sk_merger_pop(merger, &post)) {
        if (++walked > SK_MAX_WINDOW) {
            return SK_MERGE_UNDECIDED;
        }

        if (post.id < last && sk_merger_shows(merger, &post)) {
            ring[n++ % most] = post;
        }

        last = post.id < last ? post.id : last;
    }

    merged->count = n < most ? n : most;

    for (i = 0; i < merged->count; i++) {
        merged->posts[i] = ring[(n - merged->count + i) % most];
    }

    return merger->undecided ? SK_MERGE_UNDECIDED : SK_MERGE_DONE;
}

sk_merge_e
sk_merge(sk_merged_t *merged, const sk_merge_query_t *query,
         const sk_timeline_t *inbox, const sk_timeline_t *const *outboxes,
         unsigned n)
{
    sk_merger_t merger;
    uint64_t    above = query->since_id;
    sk_merge_e  if_short = SK_MERGE_DONE;
    unsigned    i;

    if (inbox != NULL && inbox->facts.sociable
        && query->filter.replies == SK_REPLIES_FOLLOWED)
    {
        return SK_MERGE_UNDECIDED;
    }

    if (inbox != NULL && inbox->facts.floor > above) {
        above = inbox->facts.floor;
        if_short = SK_MERGE_INBOX_TOO_SHALLOW;
    }

    for (i = 0; i < n; i++) {
        if (outboxes[i]->facts.floor > above) {
            above = outboxes[i]->facts.floor;
            if_short = SK_MERGE_UNDECIDED;
        }
    }

    sk_merger_start(&merger, query, inbox, above);
    merger.outboxes = outboxes;
    merger.outbox_count = n;

    for (i = 0; i < n; i++) {
        sk_merger_add(&merger, outboxes[i]);
    }

    if (query->oldest) {
        merged->count = 0;
        return if_short == SK_MERGE_DONE
                   ? sk_merger_take_oldest(&merger, merged, query->count)
                   : if_short;
    }

    merged->count = sk_merger_take(&merger, merged->posts, query->count + 1);

    if (merger.undecided) {
        return SK_MERGE_UNDECIDED;
    }

    return merged->count > query->count ? SK_MERGE_DONE : if_short;
}

/* A delete stays until its post, which it may have overtaken, cannot arrive. */
static size_t
sk_fold_later_deletes(uint8_t *out, const sk_timeline_t *timeline,
                      uint64_t stamp)
{
    sk_record_t record;
    size_t      len = 0;
    unsigned    i;

    for (i = 0; i < timeline->record_count; i++) {
        record = sk_timeline_record(timeline, i);

        if (record.post.id > stamp && record.event == SK_EVENT_DELETE) {
            memcpy(out + len, timeline->records + (size_t) i * SK_RECORD_BYTES,
                   SK_RECORD_BYTES);
            len += SK_RECORD_BYTES;
        }
    }

    return len;
}

size_t
sk_merge_fold(uint8_t *out, const sk_key_t *key, const sk_timeline_t *timeline,
              uint64_t version, uint64_t stamp, unsigned window)
{
    sk_timeline_facts_t facts = timeline->facts;
    sk_merge_query_t    all = {.filter.replies = SK_REPLIES_UNHIDDEN};
    sk_merger_t         merger;
    sk_post_t          *posts;
    uint64_t            pulled[SK_MAX_PULLED];
    int                 pulled_count = sk_timeline_pulled(timeline, pulled);
    size_t              len;
    unsigned            i;

    if (window > SK_MAX_WINDOW
        || (posts = malloc(((size_t) window + 1) * sizeof(*posts))) == NULL)
    {
        return 0;
    }

    facts.version = version;
    facts.stamp = stamp > facts.stamp ? stamp : facts.stamp;
    facts.crowded = pulled_count < 0;
    facts.pulled_count = facts.crowded ? 0 : (unsigned) pulled_count;

    all.max_id = SK_MAX_ID;
    sk_merger_start(&merger, &all, timeline, facts.floor);
    facts.entries = sk_merger_take(&merger, posts, window + 1);

    if (facts.entries > window) {
        facts.floor = posts[window].id - 1;
    }

    /* An inbox's entries have passed its hidden users, so need no origin. */
    for (i = 0; sk_key_is(key, SK_KIND_INBOX) && i < facts.entries; i++) {
        posts[i].origin = SK_NONE;
    }

    len = sk_timeline_pack(out, key, &facts, posts, pulled, timeline->hidden,
                           timeline->followed);
    free(posts);

    return len == 0
               ? 0
               : len + sk_fold_later_deletes(out + len, timeline, facts.stamp);
}

static char *
sk_render_quoted(char *out, uint64_t id)
{
    if (id == SK_NONE) {
        return sk_put(out, "null");
    }

    return sk_put(sk_digits_write(sk_put(out, "\""), id), "\"");
}

static char *
sk_render_posts(char *out, const sk_post_t *posts, unsigned n, bool externals)
{
    unsigned i;

    for (i = 0; i < n; i++) {
        out = i > 0 ? sk_put(out, ",") : out;
        out = sk_render_quoted(out,
                               externals ? posts[i].external : posts[i].id);
    }

    return out;
}

static char *
sk_render_external_texts(char *out, const sk_post_t *posts, unsigned n,
                         const sk_scan_t *items)
{
    unsigned i;

    for (i = 0; i < n; i++) {
        out = posts[i].external == SK_NONE
                  ? sk_put(out, "null,")
                  : sk_copy(out, items[i].at, sk_scan_left(&items[i]));
    }

    return out - 1;
}

char *
sk_merged_render(char *out, const sk_merge_query_t *query,
                 const sk_merged_t *merged, uint64_t watermark)
{
    const sk_post_t *posts = merged->posts;
    bool             more = merged->count > query->count;
    unsigned         i = 0, n = more ? query->count : merged->count;
    uint64_t         poll = n > 0 ? posts[0].id : 0;

    /* No higher than need be, so that a quiet timeline keeps its ETag. */
    poll = poll < watermark ? poll : watermark;
    poll = poll > query->since_id ? poll : query->since_id;

    out = sk_render_posts(sk_put(out, "{\"ids\":["), posts, n, false);

    while (i < n && posts[i].external == SK_NONE) {
        i++;
    }

    if (i < n) {
        out = sk_put(out, "],\"external_ids\":[");
        out = query->texts != NULL
                  ? sk_render_external_texts(out, posts, n, query->texts)
                  : sk_render_posts(out, posts, n, true);
    }

    out = sk_put(out, "],\"next_max_id\":");
    out = sk_render_quoted(out, more ? posts[n - 1].id - 1 : SK_NONE);
    out = sk_render_quoted(sk_put(out, ",\"poll_since_id\":"), poll);
    return sk_put(out, "}");
}

char *
sk_merged_etag(char *out, const char *body, size_t len)
{
    return sk_render_hash_etag(out, sk_hash(body, len, 0));
}
