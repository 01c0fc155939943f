/*
 * Input: a query, a reader's circle, and a history of posts. The history is
 * cached as the service would have it: cut off at floors, and with fan-out
 * under way. A page that the merge decides must be the whole history's.
 */

#include "fuzz.h"
#include "sk_merge.h"

#define MOST_POSTS 63
#define USERS      8
#define READER     1
#define CHANNEL    (0 - (uint64_t) 5) /* the pushed one */

/* A post's ways into the home, and what has become of it. */
#define CHANNELS_ONLY  1
#define PUSHED_CHANNEL 2
#define PULLED_CHANNEL 4
#define DELETED        8
#define SLOW           16 /* not delivered, unless the watermark says so */
#define TWICE          32

/* Values are numbered by source: the inbox, each user, the pulled channel. */
#define INBOX  0
#define VALUES (USERS + 2)

typedef struct {
    sk_post_t entry;
    uint64_t  author;
    unsigned  bits;
} post_t;

typedef struct {
    sk_merge_query_t query;
    unsigned         followed; /* a bit for each user, like the next two */
    unsigned         hidden;
    unsigned         pulled;
    bool             sociable;
    uint64_t         stamp;
    uint64_t         floors[VALUES];
    uint64_t         last;
    post_t           posts[MOST_POSTS + 1]; /* by id, from 1 */
} world_t;

static const sk_key_t key = {SK_KIND_INBOX, 1, READER, SK_HEAD};

static bool
has(unsigned users, uint64_t user)
{
    return user >= 1 && user <= USERS && (users >> (user - 1) & 1) != 0;
}

static void
read_post(world_t *w, fuzz_input_t *input)
{
    uint64_t      id = ++w->last, kind = fuzz_number(input, 1);
    uint64_t      other = fuzz_number(input, 1);
    post_t       *post = &w->posts[id];
    const post_t *target = &w->posts[id > 1 ? 1 + other % (id - 1) : id];

    post->entry = (sk_post_t){id, SK_NONE, SK_NONE, 0, SK_NONE};
    post->author = 1 + kind % USERS;
    post->bits = fuzz_number(input, 1);

    if (kind / USERS % 4 == 1) {
        post->entry.flags = SK_POST_REPLY;
        other = 1 + other % USERS;
        post->entry.link = other == post->author ? SK_NONE : other;

    } else if (kind / USERS % 4 > 1 && target != post) {
        if (target->entry.flags & SK_POST_REPOST) {
            target = &w->posts[target->entry.link];
        }

        post->entry.flags = SK_POST_REPOST;
        post->entry.link = target->entry.id;
        post->entry.origin = target->author;
        post->bits &= DELETED | SLOW | TWICE;
    }
}

static void
read_world(world_t *w, fuzz_input_t *input)
{
    sk_merge_query_t *query = &w->query;
    unsigned          i, bits = fuzz_number(input, 1);

    query->filter.without = bits % 4;
    query->filter.replies =
        bits & 4 ? SK_REPLIES_FOLLOWED : SK_REPLIES_UNHIDDEN;
    query->filter.reader = READER;
    query->collapse = (bits & 8) != 0;
    query->oldest = (bits & 16) != 0;
    w->sociable = bits >= 224;

    query->count = fuzz_number(input, 1) % 64 + 1;
    query->since_id = fuzz_number(input, 1) % 64;
    query->max_id = 63 - fuzz_number(input, 1) % 64;
    query->watermark = 63 - fuzz_number(input, 1) % 64;
    w->stamp = fuzz_number(input, 1) % 64;

    w->followed = fuzz_number(input, 1) & ~1u;
    w->hidden = fuzz_number(input, 1) & ~1u;
    w->pulled = (fuzz_number(input, 1) & w->followed & ~w->hidden) | 1;

    for (i = 0; i < VALUES; i++) {
        bits = fuzz_number(input, 1);
        w->floors[i] = bits < 192 ? 0 : bits - 192;
    }

    while (input->left > 0 && w->last < MOST_POSTS) {
        read_post(w, input);
    }
}

static bool
comes_by_author(const world_t *w, const post_t *post)
{
    return !(post->bits & CHANNELS_ONLY)
           && (post->author == READER || has(w->followed, post->author));
}

static bool
is_pulled(const world_t *w, const post_t *post)
{
    return post->bits & PULLED_CHANNEL
           || (comes_by_author(w, post) && has(w->pulled, post->author));
}

static bool
is_pushed(const world_t *w, const post_t *post)
{
    return post->bits & PUSHED_CHANNEL
           || (comes_by_author(w, post) && !has(w->pulled, post->author));
}

static bool
is_delivered(const world_t *w, const post_t *post)
{
    return !(post->bits & SLOW) || post->entry.id <= w->query.watermark
           || post->entry.id <= w->stamp;
}

static bool
is_hidden(const world_t *w, const post_t *post)
{
    return has(w->hidden, post->author) || has(w->hidden, post->entry.origin)
           || (post->entry.flags & SK_POST_REPLY
               && has(w->hidden, post->entry.link));
}

static bool
belongs(const world_t *w, const post_t *post)
{
    const sk_filter_t *filter = &w->query.filter;
    uint64_t           link = post->entry.link;

    if (post->entry.flags & SK_POST_REPLY
        && filter->replies == SK_REPLIES_FOLLOWED && link != SK_NONE
        && link != READER && !has(w->followed, link))
    {
        return false;
    }

    return (is_pulled(w, post) || is_pushed(w, post)) && !is_hidden(w, post)
           && !(post->bits & DELETED) && !(post->entry.flags & filter->without);
}

/* The naive merge: every id in range, oldest first. */
static unsigned
list_home(const world_t *w, uint64_t *ids)
{
    const post_t *post;
    bool          seen[MOST_POSTS + 1] = {false}, repeated;
    uint64_t      id, original;
    unsigned      n = 0;

    for (id = 1; id <= w->last; id++) {
        post = &w->posts[id];

        if (!belongs(w, post)) {
            continue;
        }

        original = post->entry.flags & SK_POST_REPOST ? post->entry.link : id;
        repeated = w->query.collapse && seen[original];
        seen[original] = true;

        if (!repeated && id > w->query.since_id && id <= w->query.max_id
            && (is_pulled(w, post) || is_delivered(w, post)))
        {
            ids[n++] = id;
        }
    }

    return n;
}

/* An inbox's base is older than the deletes, and an outbox is not. */
static bool
base_has(const world_t *w, unsigned value, const post_t *post)
{
    if (value == INBOX) {
        return post->entry.id <= w->stamp && is_pushed(w, post)
               && !is_hidden(w, post);
    }

    return !(post->bits & DELETED)
           && (value > USERS
                   ? (post->bits & PULLED_CHANNEL) != 0
                   : post->author == value && !(post->bits & CHANNELS_ONLY));
}

static unsigned
list_users(unsigned users, uint64_t *out)
{
    unsigned user, n = 0;

    for (user = 1; user <= USERS; user++) {
        if (has(users, user)) {
            out[n++] = user;
        }
    }

    return n;
}

static size_t
pack_base(uint8_t *out, const world_t *w, unsigned value)
{
    sk_timeline_facts_t facts = {.floor = w->floors[value], .stamp = w->last};
    sk_post_t           posts[MOST_POSTS];
    uint64_t            id, hidden[USERS], followed[USERS];

    for (id = w->last; id > facts.floor; id--) {
        if (base_has(w, value, &w->posts[id])) {
            posts[facts.entries++] = w->posts[id].entry;

            if (value > USERS) {
                posts[facts.entries - 1].origin = w->posts[id].author;
            }
        }
    }

    if (value == INBOX) {
        facts.stamp = w->stamp;
        facts.sociable = w->sociable;
        facts.hidden_count = list_users(w->hidden, hidden);
        facts.followed_count =
            list_users(w->sociable ? 0 : w->followed, followed);
    }

    return sk_timeline_pack(out, &key, &facts, posts, NULL, hidden, followed);
}

static uint8_t *
put_record(uint8_t *p, sk_event_e event, uint64_t source, const post_t *post)
{
    sk_record_t record = {event, source, post->entry};

    if (source == CHANNEL) {
        record.post.origin = post->author;
    }

    sk_record_pack(p, &record);
    return p + SK_RECORD_BYTES;
}

/* Out of order, with each delete ahead of its post, and once for each way. */
static uint8_t *
put_records(uint8_t *p, const world_t *w, uint64_t deletes_through)
{
    const post_t *post;
    unsigned      i;

    for (i = 1; i < 128; i++) {
        post = &w->posts[i * 37 % 64];

        if (post->entry.id == 0 || !is_pushed(w, post)
            || (i >= 64 && !(post->bits & TWICE)))
        {
            continue;
        }

        if (post->bits & DELETED && post->entry.id <= deletes_through) {
            p = put_record(p, SK_EVENT_DELETE, post->author, post);
        }

        if (!is_delivered(w, post)) {
            continue;
        }

        if (post->bits & PUSHED_CHANNEL) {
            p = put_record(p, SK_EVENT_POST, CHANNEL, post);
        }

        if (comes_by_author(w, post) && !has(w->pulled, post->author)) {
            p = put_record(p, SK_EVENT_POST, post->author, post);
        }
    }

    return p;
}

static void
check_page(const world_t *w, const sk_timeline_t *inbox,
           const sk_timeline_t *const *outboxes, unsigned n)
{
    const sk_merge_query_t *query = &w->query;
    sk_merged_t             merged;
    uint64_t                ids[MOST_POSTS], floors = inbox->facts.floor;
    unsigned                i, total = list_home(w, ids);
    unsigned                wanted = query->count + !query->oldest;

    for (i = 0; i < n; i++) {
        floors |= outboxes[i]->facts.floor;
    }

    if (sk_merge(&merged, query, inbox, outboxes, n) != SK_MERGE_DONE) {
        assert(
            floors != 0 || (query->collapse && query->watermark < w->last)
            || (w->sociable && query->filter.replies == SK_REPLIES_FOLLOWED));
        return;
    }

    wanted = total < wanted ? total : wanted;
    assert(merged.count == wanted);

    for (i = 0; i < wanted; i++) {
        assert(merged.posts[i].id
               == ids[(query->oldest ? wanted : total) - 1 - i]);
    }
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t out[SK_TIMELINE_MAX_BYTES], early[SK_TIMELINE_MAX_BYTES];

    fuzz_input_t         input = {data, size};
    world_t              w = {0};
    sk_timeline_t        opened[VALUES], folded;
    const sk_timeline_t *outboxes[VALUES];
    uint8_t             *values[VALUES];
    size_t               len;
    unsigned             i, n = 0, window = fuzz_number(&input, 1) % 64 + 1;

    read_world(&w, &input);

    for (i = 0; i < VALUES; i++) {
        len = pack_base(out, &w, i);

        if (i == INBOX) {
            len = (size_t) (put_records(out + len, &w, SK_MAX_ID) - out);
        }

        values[i] = fuzz_copy(out, len);
        assert(sk_timeline_open(&opened[i], &key, values[i], len));

        if (i > USERS || has(w.pulled, i)) {
            outboxes[n++] = &opened[i];
        }
    }

    check_page(&w, &opened[INBOX], outboxes, n);

    len = sk_merge_fold(out, &key, opened, 1, w.query.watermark, window);
    assert(sk_timeline_open(&folded, &key, out, len));
    check_page(&w, &folded, outboxes, n);

    /* Posts are folded in before their deletes come, and then all come again. */
    len = pack_base(early, &w, INBOX);
    len = (size_t) (put_records(early + len, &w, w.query.watermark) - early);
    assert(sk_timeline_open(&folded, &key, early, len));
    len = sk_merge_fold(out, &key, &folded, 1, w.query.watermark, window);
    len = (size_t) (put_records(out + len, &w, SK_MAX_ID) - out);
    assert(sk_timeline_open(&folded, &key, out, len));
    check_page(&w, &folded, outboxes, n);

    for (i = 0; i < VALUES; i++) {
        free(values[i]);
    }

    return 0;
}

/* Every set of options, with few deletes, and a floor now and then. */
void
make_seeds(void)
{
    uint8_t  seed[10 + VALUES + 3 * MOST_POSTS];
    unsigned i, n;

    for (n = 0; n < 64; n++) {
        for (i = 0; i < sizeof(seed); i++) {
            seed[i] = (uint8_t) sk_mix(n, i);
            seed[i] &= sk_mix(i, n + 64) % 4 == 0 ? 255 : 127 - DELETED;
        }

        seed[1] = n % 32;
        seed[3] = seed[4] = 0;
        seed[8] &= 0x44;
        fuzz_seed(seed, sizeof(seed));
    }
}
