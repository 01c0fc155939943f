/* Input: text, read as a query, a list of ids, a path and If-None-Match. */

#include "fuzz.h"
#include "sk_query.h"

static bool
same_text(sk_scan_t a, sk_scan_t b)
{
    return a.at == NULL || b.at == NULL ? a.at == b.at : sk_scan_same(a, b);
}

static bool
agree(const sk_query_t *a, const sk_query_t *b)
{
    return a->user.number == b->user.number && a->count == b->count
           && a->owner.number == b->owner.number && a->cursor == b->cursor
           && a->stringify_ids == b->stringify_ids
           && a->ascending == b->ascending && a->since_id == b->since_id
           && a->max_id == b->max_id && a->include_rts == b->include_rts
           && a->min_id == b->min_id && a->collapse == b->collapse
           && a->followed_replies == b->followed_replies
           && a->exclude_replies == b->exclude_replies
           && a->has_count == b->has_count && a->extended == b->extended
           && a->post.number == b->post.number
           && same_text(a->post.given, b->post.given)
           && same_text(a->user.given, b->user.given)
           && same_text(a->screen_name, b->screen_name)
           && same_text(a->channel, b->channel)
           && same_text(a->reaction, b->reaction);
}

/* The ids and one comma between each two are the whole list. */
static void
check_ids(sk_scan_t list)
{
    sk_app_id_t id;
    sk_scan_t   rest = list;
    size_t      len;

    while (sk_query_next_id(&list, &id)) {
        len = sk_scan_left(&id.given);
        assert(id.given.at == rest.at && id.given.end <= rest.end);
        assert(!memchr(id.given.at, ',', len)
               && !memmem(id.given.at, len, "%2C", 3)
               && !memmem(id.given.at, len, "%2c", 3));
        assert(id.number == SK_NO_ID || (id.number <= SK_MAX_ID && len > 0));
        rest.at = id.given.end;

        assert(list.at == NULL
                   ? sk_scan_done(&rest)
                   : sk_scan_word(&rest, ",") || sk_scan_word(&rest, "%2C")
                         || sk_scan_word(&rest, "%2c"));
    }
}

/* A value that is kept as it came is one whole value of the query. */
static void
check_given(sk_scan_t given, const char *text, size_t len)
{
    if (given.at != NULL) {
        assert(given.at > text && given.at <= given.end);
        assert(given.end == text + len || *given.end == '&');
        assert(!memchr(given.at, '&', sk_scan_left(&given)));
        assert(!memchr(given.at, '#', sk_scan_left(&given)));
        check_ids(given);
    }
}

static void
check_query(sk_query_e type, unsigned most, const char *text, size_t len)
{
    const char *mark = memchr(text, '&', len);
    sk_query_t  query, other;
    char       *turned, *p;
    size_t      first;

    if (!sk_query_parse(&query, type, text, len)) {
        return;
    }

    assert(query.count >= 1 && query.count <= most);
    assert(query.user.number <= SK_MAX_ID || query.user.number == SK_NO_ID);
    assert(query.min_id <= SK_MAX_ID || query.min_id == SK_NO_ID);
    assert(query.since_id <= SK_MAX_ID && query.max_id <= SK_MAX_ID);
    assert(!query.collapse || memmem(text, len, "collapse=", 9));
    assert(!query.followed_replies
           || memmem(text, len, "replies=followed", 16));

    assert(!query.extended || memmem(text, len, "tweet_mode=extended", 19));
    assert(!query.has_count || memmem(text, len, "count=", 6));
    check_given(query.user.given, text, len);
    check_given(query.post.given, text, len);
    check_given(query.screen_name, text, len);
    check_given(query.channel, text, len);
    check_given(query.reaction, text, len);

    /* Order means nothing. Longer texts may meet the limit on parameters. */
    if (mark == NULL || len >= 100) {
        return;
    }

    first = (size_t) (mark - text);
    turned = malloc(len);
    p = sk_copy(turned, mark + 1, len - first - 1);
    sk_copy(sk_put(p, "&"), text, first);
    assert(sk_query_parse(&other, type, turned, len) && agree(&query, &other));
    free(turned);
}

static void
check_route(const char *text, size_t len)
{
    sk_route_t route;

    if (sk_route_match(&route, "/ids/#", text, len)) {
        assert(route.user.given.at == text + strlen("/ids/"));
        assert(route.user.given.end == text + len - (route.xml ? 4 : 5));
        assert(route.user.number == SK_NO_ID
               || route.user.number == strtoull(route.user.given.at, NULL, 10));
        assert(route.xml == (text[len - 1] == 'l'));
    }

    if (sk_route_match(&route, "/idlists/?/ids", text, len)) {
        assert(route.kind_len > 0 && route.kind_len <= SK_KIND_MAX);
        assert(strspn(route.kind, "abcdefghijklmnopqrstuvwxyz_")
               == route.kind_len);
    }
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *) data;

    check_query(SK_QUERY_LIST, SK_PAGE_MAX_COUNT, text, size);
    check_query(SK_QUERY_TIMELINE, SK_MERGE_MAX_COUNT, text, size);
    check_query(SK_QUERY_CARDS, SK_MERGE_DEFAULT_COUNT, text, size);
    check_ids(sk_scan_of(text, size));
    check_route(text, size);

    if (sk_tag_find(text, size, "\"ab\"", 4) == SK_TAG_LISTED) {
        assert(size == 1 ? text[0] == '*' : !!memmem(text, size, "\"ab\"", 4));
    }

    return 0;
}

void
make_seeds(void)
{
    fuzz_seed_text("user_id=9223372036854775807&cursor=-7&count=5001&x=y");
    fuzz_seed_text("owner_id=1&order=asc&stringify_ids=True");
    fuzz_seed_text("since_id=1&max_id=2&exclude_replies=t&include_rts=false");
    fuzz_seed_text("min_id=9223372036854775807&count=201&since_id=3");
    fuzz_seed_text("replies=followed&collapse=true");
    fuzz_seed_text("collapse=0&replies=all&replies=followed");
    fuzz_seed_text("screen_name=a&page=1&offset=2");
    fuzz_seed_text("id=1,2%2C3%2c,&tweet_mode=extended");
    fuzz_seed_text("screen_name=a,B&user_id=1,%2&kind=wow&channel=tag%3Aa");
    fuzz_seed_text("id=1&external_id=2");
    fuzz_seed_text("count=1&count=2");
    fuzz_seed_text("/ids/12.json");
    fuzz_seed_text("/ids/a.b.xml");
    fuzz_seed_text("/idlists/likes/ids.xml");
    fuzz_seed_text("\"x\", W/\"ab\"");
}
