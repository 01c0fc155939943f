/* Input: text, which is read as a query, as a path and as If-None-Match. */

#include "fuzz.h"
#include "sk_query.h"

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
           && a->exclude_replies == b->exclude_replies;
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
    fuzz_seed_text("count=1&count=2");
    fuzz_seed_text("/ids/12.json");
    fuzz_seed_text("/ids/a.b.xml");
    fuzz_seed_text("/idlists/likes/ids.xml");
    fuzz_seed_text("\"x\", W/\"ab\"");
}
