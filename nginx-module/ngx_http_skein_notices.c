#include "ngx_http_skein_notices.h"

/* More than the service puts in a card. It bounds a request's work. */
#define MAX_SEEDED 4096

static bool
ngx_http_skein_make_items(ngx_http_skein_cards_t *cards, size_t n)
{
    if (n > MAX_SEEDED) {
        return false;
    }

    cards->query.items = ngx_pcalloc(cards->fetch->request->pool,
                                     n * sizeof(*cards->query.items));

    return cards->query.items != NULL;
}

static bool
ngx_http_skein_seed_mentions(ngx_http_skein_cards_t *cards,
                             const sk_card_t        *seed)
{
    ngx_http_skein_cards_query_t *query = &cards->query;
    const sk_merge_query_t       *range = query->data;
    sk_scan_t                     flags = sk_card_part(seed, SK_MENTIONS_FLAGS);
    size_t   i, at, n = sk_card_count(seed, SK_MENTIONS_POSTS);
    uint64_t id;
    bool     is_cut = seed->words[SK_MENTIONS_FLOOR] > range->since_id;

    if (sk_scan_left(&flags) != n || (is_cut && range->oldest)
        || !ngx_http_skein_make_items(cards, n))
    {
        return false;
    }

    for (i = 0; i < n; i++) {
        at = range->oldest ? n - 1 - i : i;
        id = sk_card_id(seed, SK_MENTIONS_POSTS, at);

        if (id > range->since_id && id <= range->max_id
            && !(flags.at[at] & range->filter.without))
        {
            query->items[query->total++].id = id;
        }
    }

    query->partial = is_cut;

    return true;
}

ngx_int_t
ngx_http_skein_serve_mentions(ngx_http_request_t     *r,
                              ngx_http_skein_asked_t *asked)
{
    sk_merge_query_t *range = ngx_palloc(r->pool, sizeof(*range));

    if (range == NULL || !ngx_http_skein_asks_for_own(asked)) {
        return ngx_http_skein_hand_over(r);
    }

    *range = ngx_http_skein_asked_range(asked);

    return ngx_http_skein_cards_serve(
        r,
        &(ngx_http_skein_cards_query_t){.caller = asked->caller,
                                        .style.extended = asked->query.extended,
                                        .wanted = range->count,
                                        .seed_kind = SK_KIND_MENTIONS_CARD,
                                        .seed = ngx_http_skein_seed_mentions,
                                        .data = range,
                                        .sifts = 1,
                                        .reversed = range->oldest});
}

static bool
ngx_http_skein_seed_unread(ngx_http_skein_cards_t *cards, const sk_card_t *seed)
{
    ngx_http_skein_cards_query_t *query = &cards->query;
    size_t                        n = sk_card_count(seed, SK_UNREAD_ACTORS);

    if (!ngx_http_skein_make_items(cards, n)) {
        return false;
    }

    for (; query->total < n; query->total++) {
        query->items[query->total].id =
            sk_card_id(seed, SK_UNREAD_ACTORS, query->total);
    }

    return true;
}

static ngx_int_t
ngx_http_skein_send_unread(ngx_http_skein_cards_t *cards)
{
    ngx_uint_t       i;
    const sk_card_t *actor, *seed = ngx_http_skein_card_in(cards->seed);
    uint64_t         count = seed->words[SK_UNREAD_COUNT];
    char *start = ngx_pnalloc(cards->fetch->request->pool, SK_UNREAD_ROOM);

    for (i = 0; i < cards->count; i++) {
        actor = ngx_http_skein_live_card(cards->query.items[i].author);
        count += actor != NULL && !(actor->bits & SK_CARD_PROTECTED);
    }

    if (start == NULL
        || (count < SK_UNREAD_MAX && seed->bits & SK_CARD_CROWDED)) {
        return ngx_http_skein_give_up(cards->fetch);
    }

    return ngx_http_skein_send_text(cards->fetch, &cards->answer, start,
                                    sk_unread_render(start, count));
}

ngx_int_t
ngx_http_skein_serve_unread(ngx_http_request_t     *r,
                            ngx_http_skein_asked_t *asked)
{
    if (!ngx_http_skein_asks_for_own(asked)) {
        return ngx_http_skein_hand_over(r);
    }

    return ngx_http_skein_cards_serve(
        r, &(ngx_http_skein_cards_query_t){.caller = asked->caller,
                                           .of = NGX_HTTP_SKEIN_USERS,
                                           .seed_kind = SK_KIND_UNREAD_CARD,
                                           .seed = ngx_http_skein_seed_unread,
                                           .then = ngx_http_skein_send_unread});
}
