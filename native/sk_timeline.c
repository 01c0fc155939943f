#include "sk_timeline.h"

#define SK_TIMELINE_FORMAT 3

#define SK_AT_FORMAT   0
#define SK_AT_TYPE     1
#define SK_AT_BITS     2
#define SK_AT_GUARDS   3
#define SK_AT_ENTRIES  4
#define SK_AT_FOLLOWED 6
#define SK_AT_CHECKSUM 8
#define SK_AT_VERSION  16
#define SK_AT_FLOOR    24
#define SK_AT_STAMP    32
#define SK_AT_PULLED   40
#define SK_AT_HIDDEN   42
#define SK_AT_EXPIRES  44

static uint32_t
sk_record_checksum(const uint8_t *record)
{
    return (uint32_t) sk_hash(record + 8, SK_RECORD_BYTES - 8,
                              sk_load64(record) >> 32);
}

void
sk_record_pack(uint8_t out[SK_RECORD_BYTES], const sk_record_t *record)
{
    uint32_t checksum;

    memset(out, 0, 8);
    out[4] = (uint8_t) record->event;
    out[5] = (uint8_t) record->post.flags;
    sk_store64(out + 8, record->post.id);
    sk_store64(out + 16, record->post.external);
    sk_store64(out + 24, record->post.origin);
    sk_store64(out + 32, record->post.link);
    sk_store64(out + 40, record->author);

    checksum = sk_record_checksum(out);
    memcpy(out, &checksum, sizeof(checksum));
}

static bool
sk_timeline_within_limits(const sk_timeline_facts_t *facts)
{
    return facts->entries <= SK_MAX_WINDOW + 1
           && facts->pulled_count <= SK_MAX_PULLED
           && facts->hidden_count <= SK_MAX_HIDDEN
           && facts->followed_count <= SK_MAX_FOLLOWED
           && facts->guards <= SK_GUARDS;
}

static uint8_t *
sk_pack_column(uint8_t *p, const sk_post_t *posts, unsigned n, size_t field)
{
    unsigned i;

    for (i = 0; i < n; i++, p += 8) {
        memcpy(p, (const uint8_t *) &posts[i] + field, 8);
    }

    return p;
}

static uint8_t *
sk_pack_users(uint8_t *p, const void *users, unsigned n)
{
    return n > 0 ? (uint8_t *) sk_copy((char *) p, users, (size_t) n * 8) : p;
}

static void
sk_timeline_pack_header(uint8_t *out, const sk_timeline_facts_t *facts,
                        const sk_post_t *posts)
{
    unsigned i, bits = facts->crowded ? SK_TIMELINE_CROWDED : 0;

    bits |= facts->sociable ? SK_TIMELINE_SOCIABLE : 0;

    for (i = 0; i < facts->entries; i++) {
        bits |= posts[i].external != SK_NONE ? SK_TIMELINE_EXTERNALS : 0;
        bits |= posts[i].origin != SK_NONE ? SK_TIMELINE_ORIGINS : 0;
        bits |= posts[i].link != SK_NONE ? SK_TIMELINE_LINKS : 0;
    }

    memset(out, 0, SK_TIMELINE_HEADER);
    out[SK_AT_FORMAT] = SK_TIMELINE_FORMAT;
    out[SK_AT_TYPE] = 'T';
    out[SK_AT_BITS] = (uint8_t) bits;
    out[SK_AT_GUARDS] = (uint8_t) facts->guards;
    sk_store16(out + SK_AT_ENTRIES, (uint16_t) facts->entries);
    sk_store16(out + SK_AT_FOLLOWED, (uint16_t) facts->followed_count);
    sk_store64(out + SK_AT_VERSION, facts->version);
    sk_store64(out + SK_AT_FLOOR, facts->floor);
    sk_store64(out + SK_AT_STAMP, facts->stamp);
    sk_store16(out + SK_AT_PULLED, (uint16_t) facts->pulled_count);
    sk_store16(out + SK_AT_HIDDEN, (uint16_t) facts->hidden_count);
    memcpy(out + SK_AT_EXPIRES, &facts->expires, sizeof(facts->expires));
}

static bool
sk_column_is_sorted(const uint8_t *column, unsigned n, bool ascending)
{
    uint64_t before, after;
    unsigned i;

    for (i = 1; i < n; i++) {
        before = sk_column(column, i - 1);
        after = sk_column(column, i);

        if (ascending ? before >= after : before <= after) {
            return false;
        }
    }

    return true;
}

size_t
sk_timeline_pack(uint8_t *out, const sk_key_t *key,
                 const sk_timeline_facts_t *facts, const sk_post_t *posts,
                 const void *pulled, const void *hidden, const void *followed)
{
    uint8_t *p = out + SK_TIMELINE_HEADER;
    unsigned i, n = facts->entries;
    size_t   len;

    if (!sk_timeline_within_limits(facts)
        || !sk_column_is_sorted(pulled, facts->pulled_count, true)
        || !sk_column_is_sorted(hidden, facts->hidden_count, true)
        || !sk_column_is_sorted(followed, facts->followed_count, true))
    {
        return 0;
    }

    sk_timeline_pack_header(out, facts, posts);
    p = sk_pack_column(p, posts, n, offsetof(sk_post_t, id));

    if ((out[SK_AT_BITS] & SK_TIMELINE_EXTERNALS) != 0) {
        p = sk_pack_column(p, posts, n, offsetof(sk_post_t, external));
    }

    if ((out[SK_AT_BITS] & SK_TIMELINE_ORIGINS) != 0) {
        p = sk_pack_column(p, posts, n, offsetof(sk_post_t, origin));
    }

    if ((out[SK_AT_BITS] & SK_TIMELINE_LINKS) != 0) {
        p = sk_pack_column(p, posts, n, offsetof(sk_post_t, link));
    }

    p = sk_pack_users(p, pulled, facts->pulled_count);
    p = sk_pack_users(p, hidden, facts->hidden_count);
    p = sk_pack_users(p, followed, facts->followed_count);

    for (i = 0; i < n; i++) {
        *p++ = (uint8_t) posts[i].flags;
    }

    len = (size_t) (p - out);
    sk_store64(out + SK_AT_CHECKSUM, sk_value_checksum(key, out, len));

    return sk_column_is_sorted(out + SK_TIMELINE_HEADER, n, false) ? len : 0;
}

static void
sk_timeline_open_facts(sk_timeline_facts_t *facts, const uint8_t *bytes)
{
    facts->version = sk_load64(bytes + SK_AT_VERSION);
    facts->floor = sk_load64(bytes + SK_AT_FLOOR);
    facts->stamp = sk_load64(bytes + SK_AT_STAMP);
    facts->entries = sk_load16(bytes + SK_AT_ENTRIES);
    facts->pulled_count = sk_load16(bytes + SK_AT_PULLED);
    facts->hidden_count = sk_load16(bytes + SK_AT_HIDDEN);
    facts->crowded = (bytes[SK_AT_BITS] & SK_TIMELINE_CROWDED) != 0;
    facts->followed_count = sk_load16(bytes + SK_AT_FOLLOWED);
    facts->sociable = (bytes[SK_AT_BITS] & SK_TIMELINE_SOCIABLE) != 0;
    facts->guards = bytes[SK_AT_GUARDS];
    memcpy(&facts->expires, bytes + SK_AT_EXPIRES, sizeof(facts->expires));
}

static bool
sk_timeline_open_records(sk_timeline_t *timeline, const uint8_t *p, size_t len)
{
    const uint8_t *end = p + len;

    if (len % SK_RECORD_BYTES != 0 || len / SK_RECORD_BYTES > SK_MAX_RECORDS) {
        return false;
    }

    timeline->records = p;
    timeline->record_count = (unsigned) (len / SK_RECORD_BYTES);

    for (; p < end; p += SK_RECORD_BYTES) {
        if ((uint32_t) sk_load64(p) != sk_record_checksum(p)) {
            return false;
        }
    }

    return true;
}

bool
sk_timeline_open(sk_timeline_t *timeline, const sk_key_t *key,
                 const uint8_t *bytes, size_t len)
{
    const sk_timeline_facts_t *facts = &timeline->facts;
    size_t                     column, externals, origins, links, users, base;

    if (len < SK_TIMELINE_HEADER || bytes[SK_AT_FORMAT] != SK_TIMELINE_FORMAT
        || bytes[SK_AT_TYPE] != 'T')
    {
        return false;
    }

    sk_timeline_open_facts(&timeline->facts, bytes);
    column = (size_t) facts->entries * 8;
    externals = (bytes[SK_AT_BITS] & SK_TIMELINE_EXTERNALS) != 0 ? column : 0;
    origins = (bytes[SK_AT_BITS] & SK_TIMELINE_ORIGINS) != 0 ? column : 0;
    links = (bytes[SK_AT_BITS] & SK_TIMELINE_LINKS) != 0 ? column : 0;
    users = ((size_t) facts->pulled_count + facts->hidden_count
             + facts->followed_count)
            * 8;
    base = SK_TIMELINE_HEADER + column + externals + origins + links + users
           + facts->entries;

    if (!sk_timeline_within_limits(facts) || len < base
        || sk_load64(bytes + SK_AT_CHECKSUM)
               != sk_value_checksum(key, bytes, base))
    {
        return false;
    }

    timeline->ids = bytes + SK_TIMELINE_HEADER;
    timeline->externals = externals > 0 ? timeline->ids + column : NULL;
    timeline->origins = origins > 0 ? timeline->ids + column + externals : NULL;
    timeline->pulled = timeline->ids + column + externals + origins + links;
    timeline->links = links > 0 ? timeline->pulled - links : NULL;
    timeline->hidden = timeline->pulled + (size_t) facts->pulled_count * 8;
    timeline->followed = timeline->hidden + (size_t) facts->hidden_count * 8;
    timeline->flags = timeline->pulled + users;

    return sk_timeline_open_records(timeline, bytes + base, len - base);
}

sk_post_t
sk_timeline_post(const sk_timeline_t *timeline, unsigned index)
{
    sk_post_t post = {sk_column(timeline->ids, index), SK_NONE, SK_NONE,
                      timeline->flags[index], SK_NONE};

    if (timeline->externals != NULL) {
        post.external = sk_column(timeline->externals, index);
    }

    if (timeline->origins != NULL) {
        post.origin = sk_column(timeline->origins, index);
    }

    if (timeline->links != NULL) {
        post.link = sk_column(timeline->links, index);
    }

    return post;
}

unsigned
sk_timeline_seek(const sk_timeline_t *timeline, uint64_t id)
{
    unsigned low = 0, high = timeline->facts.entries, middle;

    while (id != SK_MAX_ID && low < high) {
        middle = low + (high - low) / 2;

        if (sk_column(timeline->ids, middle) > id) {
            low = middle + 1;

        } else {
            high = middle;
        }
    }

    return low;
}

/* How many of the ascending users are below `user`. */
static unsigned
sk_users_below(const uint8_t *users, unsigned n, uint64_t user)
{
    unsigned low = 0, middle;

    while (low < n) {
        middle = low + (n - low) / 2;

        if (sk_column(users, middle) < user) {
            low = middle + 1;

        } else {
            n = middle;
        }
    }

    return low;
}

static bool
sk_users_have(const uint8_t *users, unsigned n, uint64_t user)
{
    unsigned at = sk_users_below(users, n, user);

    return at < n && sk_column(users, at) == user;
}

bool
sk_timeline_hides(const sk_timeline_t *timeline, uint64_t user)
{
    return sk_users_have(timeline->hidden, timeline->facts.hidden_count, user);
}

bool
sk_timeline_follows(const sk_timeline_t *inbox, uint64_t user)
{
    return sk_users_have(inbox->followed, inbox->facts.followed_count, user);
}

int
sk_timeline_pulled(const sk_timeline_t *inbox, uint64_t authors[SK_MAX_PULLED])
{
    sk_record_t record;
    unsigned    i, at, n = inbox->facts.pulled_count;

    if (inbox->facts.crowded) {
        return -1;
    }

    memcpy(authors, inbox->pulled, (size_t) n * 8);

    for (i = 0; i < inbox->record_count; i++) {
        record = sk_timeline_record(inbox, i);

        if (record.event != SK_EVENT_PULL
            || record.post.id <= inbox->facts.stamp
            || sk_timeline_hides(inbox, record.author))
        {
            continue;
        }

        at = sk_users_below((const uint8_t *) authors, n, record.author);

        if (at < n && authors[at] == record.author) {
            continue;
        }

        if (n == SK_MAX_PULLED) {
            return -1;
        }

        memmove(authors + at + 1, authors + at, (size_t) (n++ - at) * 8);
        authors[at] = record.author;
    }

    return (int) n;
}
