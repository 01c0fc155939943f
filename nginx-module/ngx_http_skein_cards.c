#include "ngx_http_skein_cards.h"

#include "ngx_http_skein_judge.h"

/* More would push the first of them out of the processor's cache again. */
#define MAX_PREFETCHED 64

typedef struct {
    ngx_http_skein_fetch_t  fetch; /* first: the handler is given it */
    ngx_http_skein_cards_t *cards;
} ngx_http_skein_cards_fetch_t;

static bool
ngx_http_skein_card_open(ngx_http_skein_value_t *value, const sk_key_t *key)
{
    return sk_card_open((sk_card_t *) value->view, key, value->bytes.data,
                        value->bytes.len);
}

const ngx_http_skein_format_t ngx_http_skein_card_format = {
    .view_size = sizeof(sk_card_t),
    .open = ngx_http_skein_card_open,
    .journaled = true};

/* Whether the card is at hand or on its way. */
static bool
ngx_http_skein_card_ask(ngx_http_skein_cards_t *cards,
                        ngx_http_skein_slot_t **slot, const char *kind,
                        uint64_t owner)
{
    sk_key_t         key = {kind, 2, owner, SK_HEAD};
    const sk_card_t *card;

    if (*slot == NULL) {
        *slot = ngx_http_skein_fetch_add(cards->fetch, &key,
                                         &ngx_http_skein_card_format);
    }

    if (*slot == NULL
        || (!(*slot)->pending && (*slot)->value == NULL
            && ngx_http_skein_fetch_ask(*slot) != NGX_OK))
    {
        return false;
    }

    card = ngx_http_skein_card_in(*slot);

    if (card != NULL && card->layout != cards->layout) {
        /* The service replaces it, and tells no journal. */
        ngx_http_skein_value_forget((*slot)->value);
        return false;
    }

    return true;
}

/* Asks for the card of the id that a post's word has, if there is one. */
static bool
ngx_http_skein_card_follow(ngx_http_skein_cards_t      *cards,
                           const ngx_http_skein_slot_t *from, unsigned word,
                           ngx_http_skein_slot_t **slot, const char *kind)
{
    const sk_card_t *post = ngx_http_skein_live_card(from);

    return post == NULL
           || (word == SK_POST_ORIGINAL && post->words[word] == SK_NONE)
           || ngx_http_skein_card_ask(cards, slot, kind, post->words[word]);
}

/* Each step gives NGX_OK, NGX_AGAIN with more on its way, or NGX_DECLINED. */
static ngx_int_t
ngx_http_skein_cards_step(const ngx_http_skein_cards_t *cards, bool asked)
{
    if (!asked) {
        return NGX_DECLINED;
    }

    return cards->fetch->pending > 0 ? NGX_AGAIN : NGX_OK;
}

static ngx_int_t
ngx_http_skein_cards_get_seed(ngx_http_skein_cards_t *cards)
{
    ngx_int_t                     rc;
    ngx_http_skein_cards_query_t *query = &cards->query;

    rc = ngx_http_skein_cards_step(
        cards, ngx_http_skein_card_ask(cards, &cards->seed, query->seed_kind,
                                       query->caller.user));
    if (rc != NGX_OK) {
        return rc;
    }

    query->seed_kind = NULL;

    if (!query->seed(cards, ngx_http_skein_card_in(cards->seed))) {
        return NGX_DECLINED;
    }

    /* A new seed may name users for what they did after they locked. */
    if (query->of == NGX_HTTP_SKEIN_USERS
        && cards->seed->value->serial > cards->fetch->fresh_after)
    {
        ngx_http_skein_fetch_renew(cards->fetch);
    }

    return NGX_OK;
}

static uint64_t
ngx_http_skein_card_hash(const char *kind, uint64_t owner)
{
    return sk_key_hash(&(sk_key_t){kind, 2, owner, SK_HEAD});
}

/* Asks for the items' own cards, and readies those that they lead to. */
static bool
ngx_http_skein_cards_ask_posts(ngx_http_skein_cards_t *cards)
{
    size_t                  i, n = 0;
    uint64_t                hashes[MAX_PREFETCHED];
    const sk_card_t        *post;
    ngx_http_skein_item_t  *items = cards->query.items;
    ngx_http_skein_local_t *local = &cards->fetch->cache->local;
    const char             *kind = cards->query.of == NGX_HTTP_SKEIN_NAMES
                                       ? SK_KIND_NAME_CARD
                                       : SK_KIND_POST_CARD;

    for (i = 0; i < cards->count && n < MAX_PREFETCHED; i++) {
        if (items[i].post == NULL) {
            hashes[n++] = ngx_http_skein_card_hash(kind, items[i].id);
        }
    }

    ngx_http_skein_local_prefetch(local, hashes, n);

    for (n = 0, i = 0; i < cards->count; i++) {
        if (!ngx_http_skein_card_ask(cards, &items[i].post, kind, items[i].id))
        {
            return false;
        }

        post = ngx_http_skein_live_card(items[i].post);

        if (post == NULL || n + 2 > MAX_PREFETCHED) {
            continue;
        }

        hashes[n++] = ngx_http_skein_card_hash(SK_KIND_USER_CARD,
                                               post->words[SK_POST_AUTHOR]);

        if (post->words[SK_POST_ORIGINAL] != SK_NONE) {
            hashes[n++] = ngx_http_skein_card_hash(
                SK_KIND_POST_CARD, post->words[SK_POST_ORIGINAL]);
        }
    }

    ngx_http_skein_local_prefetch(local, hashes, n);

    return true;
}

static ngx_int_t
ngx_http_skein_cards_get_posts(ngx_http_skein_cards_t *cards)
{
    bool                   is_new = false;
    uint64_t               latest = cards->fetch->fresh_after;
    ngx_http_skein_item_t *item = cards->query.items;
    ngx_uint_t             left;

    if (!ngx_http_skein_cards_ask_posts(cards)) {
        return NGX_DECLINED;
    }

    for (left = cards->count; left > 0; left--, item++) {
        if (!ngx_http_skein_card_follow(cards, item->post, SK_POST_ORIGINAL,
                                        &item->original, SK_KIND_POST_CARD))
        {
            return NGX_DECLINED;
        }

        is_new = is_new || cards->fetch->pending > 0
                 || item->post->value->serial > latest
                 || (item->original && item->original->value->serial > latest);
    }

    if (cards->fetch->pending > 0) {
        return NGX_AGAIN;
    }

    cards->has_posts = 1;

    /* Such a post may hold what was written after the journals were read. */
    if (is_new) {
        ngx_http_skein_fetch_renew(cards->fetch);
    }

    return NGX_OK;
}

static bool
ngx_http_skein_cards_ask_authors(ngx_http_skein_cards_t *cards,
                                 ngx_http_skein_item_t  *item)
{
    if (cards->query.of == NGX_HTTP_SKEIN_USERS) {
        return ngx_http_skein_card_ask(cards, &item->author, SK_KIND_USER_CARD,
                                       item->id);
    }

    return ngx_http_skein_card_follow(cards, item->post, SK_POST_AUTHOR,
                                      &item->author, SK_KIND_USER_CARD)
           && ngx_http_skein_card_follow(cards, item->original, SK_POST_AUTHOR,
                                         &item->source, SK_KIND_USER_CARD);
}

static bool
ngx_http_skein_cards_ask_circle(ngx_http_skein_cards_t *cards)
{
    return ngx_http_skein_card_ask(cards, &cards->circle, SK_KIND_CIRCLE_CARD,
                                   cards->query.caller.user);
}

static ngx_int_t
ngx_http_skein_cards_get_people(ngx_http_skein_cards_t *cards)
{
    ngx_uint_t                    i;
    bool                          asked = true;
    ngx_http_skein_cards_query_t *query = &cards->query;

    for (i = 0; asked && i < cards->count; i++) {
        asked = ngx_http_skein_cards_ask_authors(cards, &query->items[i]);
    }

    if (asked && query->of == NGX_HTTP_SKEIN_POSTS && cards->count > 0
        && query->caller.user != SK_NO_ID)
    {
        asked = ngx_http_skein_card_ask(
            cards, &cards->viewer, SK_KIND_VIEWER_CARD, query->caller.user);
    }

    if (asked && query->channel_name.at != NULL) {
        asked = ngx_http_skein_card_ask(cards, &cards->channel,
                                        SK_KIND_CHANNEL_CARD, query->channel);
    }

    return ngx_http_skein_cards_step(
        cards, asked
                   && (cards->circle == NULL
                       || ngx_http_skein_cards_ask_circle(cards)));
}

/* Judges the items so far, the channel last. */
static ngx_int_t
ngx_http_skein_cards_sift(ngx_http_skein_cards_t *cards, sk_status_t *shown,
                          size_t *n)
{
    ngx_int_t             rc;
    ngx_uint_t            i;
    ngx_http_skein_fate_e fate;

    for (*n = 0, i = 0; i <= cards->count;) {
        fate = i < cards->count ? ngx_http_skein_judge_item(
                   cards, &cards->query.items[i], &shown[*n])
                                : ngx_http_skein_judge_channel(cards);

        if (fate == NGX_HTTP_SKEIN_WANTS_CIRCLE) {
            rc = ngx_http_skein_cards_step(
                cards, ngx_http_skein_cards_ask_circle(cards));

            if (rc != NGX_OK) {
                return rc;
            }

        } else if (fate == NGX_HTTP_SKEIN_SHOWN) {
            *n += i++ < cards->count;

        } else if (fate == NGX_HTTP_SKEIN_HIDDEN && cards->query.sifts
                   && i < cards->count)
        {
            i++;

        } else {
            return NGX_DECLINED;
        }

        /* An item that was hidden in an earlier pass may be shown in this. */
        if (*n == cards->query.wanted && i < cards->count) {
            i = cards->count;
        }
    }

    return NGX_OK;
}

/* Takes in more items. What judges them must be read after them. */
static void
ngx_http_skein_cards_extend(ngx_http_skein_cards_t *cards, ngx_uint_t more)
{
    cards->count = ngx_min(cards->count + more, cards->query.total);
    cards->has_posts = cards->query.of == NGX_HTTP_SKEIN_USERS;
    cards->viewer = cards->circle = NULL;
}

static ngx_int_t
ngx_http_skein_cards_gather(ngx_http_skein_cards_t *cards, sk_status_t *shown,
                            size_t *n)
{
    ngx_int_t                     rc = NGX_OK;
    ngx_http_skein_cards_query_t *query = &cards->query;

    if (query->seed_kind != NULL) {
        rc = ngx_http_skein_cards_get_seed(cards);
    }

    if (rc == NGX_OK && cards->count == 0 && query->total > 0) {
        query->wanted = query->wanted > 0 ? query->wanted : query->total;
        ngx_http_skein_cards_extend(cards, query->wanted);
    }

    while (rc == NGX_OK) {
        rc = cards->has_posts ? NGX_OK : ngx_http_skein_cards_get_posts(cards);
        rc = rc == NGX_OK ? ngx_http_skein_cards_get_people(cards) : rc;

        if (rc != NGX_OK || (query->then && query->of != NGX_HTTP_SKEIN_POSTS))
        {
            return rc;
        }

        rc = ngx_http_skein_cards_sift(cards, shown, n);

        if (rc == NGX_OK
            && (*n == query->wanted || cards->count == query->total)) {
            return *n < query->wanted && query->partial ? NGX_DECLINED : NGX_OK;
        }

        if (rc == NGX_OK) {
            ngx_http_skein_cards_extend(cards, query->wanted - *n);
        }
    }

    return rc;
}

static ngx_int_t
ngx_http_skein_cards_send(ngx_http_skein_cards_t *cards, sk_status_t *shown,
                          size_t n)
{
    char               *start;
    size_t              i;
    sk_tag_e            tag;
    sk_status_t         swapped;
    sk_card_style_t    *style = &cards->query.style;
    ngx_http_request_t *r = cards->fetch->request;
    const sk_card_t    *viewer = ngx_http_skein_card_in(cards->viewer);

    for (i = 0; cards->query.reversed && i < n / 2; i++) {
        swapped = shown[i];
        shown[i] = shown[n - 1 - i];
        shown[n - 1 - i] = swapped;
    }

    style->kinds = viewer != NULL ? sk_card_part(viewer, SK_VIEWER_KINDS)
                                  : sk_scan_of(NULL, 0);
    sk_cards_etag(cards->answer.etag, style, shown, n);

    tag = ngx_http_skein_client_has(r, &cards->answer);
    if (tag == SK_TAG_UNCLEAR) {
        return ngx_http_skein_give_up(cards->fetch);
    }

    ngx_http_skein_fetch_cancel(cards->fetch);

    if (tag == SK_TAG_ABSENT) {
        start = ngx_pnalloc(r->pool, sk_cards_room(style, shown, n));
        if (start == NULL) {
            return NGX_ERROR;
        }

        ngx_http_skein_answer_with(&cards->answer, start,
                                   sk_cards_render(start, style, shown, n));
    }

    return ngx_http_skein_send(cards->fetch, &cards->answer);
}

void
ngx_http_skein_cards_go_on(ngx_http_skein_cards_t *cards)
{
    size_t              n = 0;
    ngx_int_t           rc;
    sk_status_t         shown[SK_MERGE_MAX_COUNT];
    ngx_http_request_t *r = cards->fetch->request;

    rc = ngx_http_skein_cards_gather(cards, shown, &n);

    if (rc == NGX_DECLINED) {
        ngx_http_finalize_request(r, ngx_http_skein_give_up(cards->fetch));

    } else if (rc == NGX_OK) {
        ngx_http_finalize_request(
            r, cards->query.then != NULL
                   ? cards->query.then(cards)
                   : ngx_http_skein_cards_send(cards, shown, n));
    }
}

ngx_http_skein_cards_t *
ngx_http_skein_cards_start(ngx_http_skein_fetch_t             *fetch,
                           const ngx_http_skein_cards_query_t *query)
{
    ngx_http_skein_cards_t *cards;

    cards = ngx_pcalloc(fetch->request->pool, sizeof(*cards));
    if (cards == NULL) {
        return NULL;
    }

    cards->query = *query;
    cards->fetch = fetch;
    cards->layout = fetch->cache->trust.policy.layout;

    return cards->layout != 0
                   && ngx_http_skein_fetch_journals(fetch, SK_POOL_TIMELINES)
               ? cards
               : NULL;
}

static void
ngx_http_skein_cards_fetched(ngx_http_skein_fetch_t *fetch)
{
    ngx_http_skein_cards_t *cards;

    cards = ((ngx_http_skein_cards_fetch_t *) fetch)->cards;

    if (!ngx_http_skein_texts_confirm(cards->query.caller.named, fetch)) {
        ngx_http_finalize_request(fetch->request,
                                  ngx_http_skein_give_up(fetch));

    } else if (fetch->pending == 0) {
        ngx_http_skein_cards_go_on(cards);
    }
}

ngx_int_t
ngx_http_skein_cards_serve(ngx_http_request_t                 *r,
                           const ngx_http_skein_cards_query_t *query)
{
    ngx_http_skein_cards_fetch_t *own;
    ngx_http_skein_main_conf_t   *mcf;

    mcf = ngx_http_get_module_main_conf(r, ngx_http_skein_module);

    own = ngx_pcalloc(r->pool, sizeof(*own));

    if (own == NULL
        || ngx_http_skein_fetch_start(&own->fetch, r, &mcf->cache,
                                      ngx_http_skein_cards_fetched)
               != NGX_OK)
    {
        return ngx_http_skein_hand_over(r);
    }

    own->cards = ngx_http_skein_cards_start(&own->fetch, query);

    if (own->cards == NULL
        || !ngx_http_skein_texts_confirm(query->caller.named, &own->fetch))
    {
        return ngx_http_skein_give_up(&own->fetch);
    }

    r->main->count++;

    return NGX_DONE;
}
