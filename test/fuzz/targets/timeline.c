/*
 * Input: u64 since_id, max_id and stamp; u8 count, options and window; then an
 * inbox, or a viewer's blockers, and the outboxes.
 */

#include "fuzz.h"
#include "sk_merge.h"

#define MOST_VALUES 3

/* The options, besides the flags to leave out. The rest is sk_replies_e. */
#define OLDEST   4
#define COLLAPSE 8
#define REPLIES  16

#define COLUMNS                                                                \
    (SK_TIMELINE_EXTERNALS | SK_TIMELINE_ORIGINS | SK_TIMELINE_LINKS)

static const sk_key_t key = {SK_KIND_INBOX, 1, 7, SK_HEAD};

static void
mend_checksums(uint8_t *bytes, size_t len)
{
    sk_timeline_t tail;
    sk_record_t   record;
    size_t        columns, users, base;

    if (len < SK_TIMELINE_HEADER) {
        return;
    }

    columns = 1 + sk_popcount(bytes[2] & COLUMNS);
    users = (size_t) sk_load16(bytes + 6) + sk_load16(bytes + 40)
            + sk_load16(bytes + 42);
    base = SK_TIMELINE_HEADER + sk_load16(bytes + 4) * (8 * columns + 1)
           + 8 * users;

    if (base <= len) {
        sk_store64(bytes + 8, sk_value_checksum(&key, bytes, base));
    }

    for (; base + SK_RECORD_BYTES <= len; base += SK_RECORD_BYTES) {
        tail.records = bytes + base;
        record = sk_timeline_record(&tail, 0);
        sk_record_pack(bytes + base, &record);
    }
}

/* As a rebuild writes them. The target `home` has what a trim makes of them. */
static bool
is_well_formed(const sk_timeline_t *timeline)
{
    uint64_t above = timeline->facts.stamp + 1;
    unsigned i;

    for (i = 0; i < timeline->facts.entries; i++) {
        if (sk_column(timeline->ids, i) >= above) {
            return false;
        }

        above = sk_column(timeline->ids, i);
    }

    return timeline->facts.stamp <= SK_MAX_ID;
}

/* A post never changes, so the merge judges whichever copy it meets first. */
static bool
copies_agree(const sk_timeline_t *one, const sk_timeline_t *other)
{
    sk_post_t post, copy;
    unsigned  i, at;

    for (i = 0; i < one->facts.entries; i++) {
        post = sk_timeline_post(one, i);
        at = sk_timeline_seek(other, post.id);
        copy = at < other->facts.entries ? sk_timeline_post(other, at) : post;

        if (copy.id == post.id
            && (copy.flags != post.flags || copy.link != post.link
                || copy.origin != post.origin))
        {
            return false;
        }
    }

    return true;
}

/* The oldest entries are the end of what paging from the newest gives. */
static void
check_oldest(sk_merge_query_t query, const sk_timeline_t *inbox,
             const sk_timeline_t *const *outboxes, unsigned n)
{
    sk_merged_t oldest, page;
    unsigned    i, count = query.count;

    query.oldest = true;

    if (sk_merge(&oldest, &query, inbox, outboxes, n) != SK_MERGE_DONE) {
        return;
    }

    assert(oldest.count <= count);
    query.oldest = false;

    if (oldest.count == count) {
        query.max_id = oldest.posts[0].id;
    }

    assert(sk_merge(&page, &query, inbox, outboxes, n) == SK_MERGE_DONE);
    assert(page.count == oldest.count);

    for (i = 0; i < page.count; i++) {
        assert(page.posts[i].id == oldest.posts[i].id);
    }
}

static void
check_room(sk_merge_query_t query, const sk_merged_t *merged, bool texts)
{
    static const char longest[SK_TEXT_ITEM_MAX];
    sk_scan_t         items[SK_MERGE_MAX_COUNT];
    char             *body;
    unsigned          i;

    for (i = 0; i < SK_MERGE_MAX_COUNT; i++) {
        items[i] = sk_scan_of(longest, sizeof(longest));
    }

    query.texts = texts ? items : NULL;
    body = malloc(sk_merged_room(&query, merged));
    sk_merged_render(body, &query, merged, SK_MAX_ID);
    free(body);
}

static void
check_merge(const sk_merge_query_t *query, const sk_timeline_t *inbox,
            const sk_timeline_t *const *outboxes, unsigned n)
{
    sk_merged_t merged = {0};
    unsigned    i;

    sk_merge(&merged, query, inbox, outboxes, n);
    assert(merged.count <= query->count + !query->oldest);

    for (i = 0; i < merged.count; i++) {
        assert(i == 0 || merged.posts[i].id < merged.posts[i - 1].id);
        assert(merged.posts[i].id > query->since_id);
        assert((merged.posts[i].flags & query->filter.without) == 0);
        assert(inbox == NULL || merged.posts[i].origin == SK_NONE
               || !sk_timeline_hides(inbox, merged.posts[i].origin));
    }

    check_room(*query, &merged, false);
    check_room(*query, &merged, true);
}

/* Folding changes no page above the new floor, and nobody who is pulled. */
static void
check_fold(sk_merge_query_t query, const sk_timeline_t *inbox, uint64_t stamp,
           unsigned window)
{
    static uint8_t out[SK_TIMELINE_MAX_BYTES];
    sk_timeline_t  folded;
    sk_merged_t    before = {0}, after = {0};
    uint64_t       pulled[2][SK_MAX_PULLED];
    size_t         i, len = sk_merge_fold(out, &key, inbox, 1, stamp, window);
    int            n = sk_timeline_pulled(inbox, pulled[0]);

    if (len == 0 || !is_well_formed(inbox)) {
        return;
    }

    assert(sk_timeline_open(&folded, &key, out, len));
    assert(folded.facts.entries <= window + 1);
    assert(folded.facts.guards == inbox->facts.guards);
    assert(folded.facts.sociable == inbox->facts.sociable);
    assert(folded.facts.followed_count == inbox->facts.followed_count);
    assert(sk_timeline_pulled(&folded, pulled[1]) == n);
    assert(n <= 0 || memcmp(pulled[0], pulled[1], (size_t) n * 8) == 0);

    if (query.since_id < folded.facts.floor) {
        query.since_id = folded.facts.floor;
    }

    /* It drops replies to the hidden, and may cut off a repost's original. */
    query.collapse = false;

    if (query.filter.replies == SK_REPLIES_ALL) {
        query.filter.replies = SK_REPLIES_UNHIDDEN;
    }

    sk_merge(&before, &query, inbox, NULL, 0);
    sk_merge(&after, &query, &folded, NULL, 0);
    assert(before.count == after.count);

    for (i = 0; i < before.count; i++) {
        assert(before.posts[i].id == after.posts[i].id);
        assert(before.posts[i].external == after.posts[i].external);
        assert(before.posts[i].link == after.posts[i].link);
    }
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_input_t         input = {data, size};
    sk_merge_query_t     query;
    sk_timeline_t        opened[MOST_VALUES];
    const sk_timeline_t *all[MOST_VALUES] = {opened, opened + 1, opened + 2};
    uint8_t             *values[MOST_VALUES];
    uint64_t             stamp;
    size_t               len;
    unsigned             i, window, flags, n = 0;
    bool                 well_formed = true;

    query.since_id = fuzz_number(&input, 8) & SK_MAX_ID;
    query.max_id = fuzz_number(&input, 8) & SK_MAX_ID;
    stamp = fuzz_number(&input, 8) & SK_MAX_ID;
    query.count = fuzz_number(&input, 1) % SK_MERGE_MAX_COUNT + 1;
    flags = fuzz_number(&input, 1);
    query.filter.without = flags % 4;
    query.filter.replies = (sk_replies_e) (flags / REPLIES % 3);
    query.filter.reader = key.owner;
    query.collapse = (flags & COLLAPSE) != 0;
    query.watermark = stamp;
    query.oldest = (flags & OLDEST) != 0;
    window = fuzz_number(&input, 1) + 1;

    for (i = 0; i < MOST_VALUES; i++) {
        values[i] = fuzz_value(&input, &len);
        mend_checksums(values[i], len);
        n += sk_timeline_open(&opened[n], &key, values[i], len);
    }

    for (i = 0; i < n; i++) {
        assert(opened[i].facts.guards <= SK_GUARDS);
        well_formed &= is_well_formed(&opened[i]);
        well_formed &= copies_agree(&opened[i], &opened[(i + 1) % n]);
    }

    if (n > 0 && well_formed) {
        check_oldest(query, opened, all + 1, n - 1);
    }

    if (n > 0) {
        check_merge(&query, opened, all + 1, n - 1);
        check_merge(&query, NULL, all, 1);
        check_fold(query, opened, stamp, window);
    }

    for (i = 0; i < MOST_VALUES; i++) {
        free(values[i]);
    }

    return 0;
}

static uint8_t *
put_value(uint8_t *out, uint64_t top, unsigned records)
{
    static const sk_event_e events[] = {SK_EVENT_POST, SK_EVENT_POST,
                                        SK_EVENT_DELETE, SK_EVENT_PULL};
    static const uint64_t   pulled[] = {2, SK_NONE - 4};
    static const uint64_t   hidden[] = {3, 9}, followed[] = {2, 5};

    sk_timeline_facts_t facts = {.version = 1,
                                 .floor = 10,
                                 .stamp = 50,
                                 .entries = 4,
                                 .pulled_count = 2,
                                 .hidden_count = 2,
                                 .followed_count = 2,
                                 .guards = records / 2 % 4};

    sk_post_t   posts[] = {{top, SK_NONE, 5, SK_POST_REPOST, 40},
                           {top - 10, 77, SK_NONE, SK_POST_REPLY, 5},
                           {top - 20, SK_NONE, 3, SK_POST_REPOST, 20},
                           {top - 30, SK_NONE, SK_NONE, 0, SK_NONE}};
    sk_record_t record;
    size_t      len;
    unsigned    i;

    len = sk_timeline_pack(out + 2, &key, &facts, posts, pulled, hidden,
                           followed);
    assert(len > 0);

    for (i = 0; i < records; i++, len += SK_RECORD_BYTES) {
        record = (sk_record_t){
            events[i % 4], i, {51 + i % 5, i, SK_NONE, i % 3, 20 + i}};
        sk_record_pack(out + 2 + len, &record);
    }

    return fuzz_put_number(out, len, 2) + len;
}

void
make_seeds(void)
{
    uint8_t  seed[2048], *p;
    unsigned n;

    for (n = 0; n <= 8; n += 2) {
        p = fuzz_put_number(seed, 0, 8);
        p = fuzz_put_number(p, SK_MAX_ID, 8);
        p = fuzz_put_number(p, 53, 8);
        p = fuzz_put_number(p, n + 2, 1);
        p = fuzz_put_number(p, (n & OLDEST) | n / 2 * COLLAPSE, 1);
        p = fuzz_put_number(p, n / 2, 1);
        p = put_value(put_value(p, 50, n), 45, 0);
        fuzz_seed(seed, (size_t) (p - seed));
    }
}
