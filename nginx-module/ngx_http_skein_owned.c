#include "ngx_http_skein_owned.h"

#include "ngx_http_skein_list.h"
#include "ngx_http_skein_names.h"
#include "ngx_http_skein_timeline.h"

static ngx_int_t
ngx_http_skein_serve_owned(ngx_http_request_t           *r,
                           const ngx_http_skein_asked_t *asked, uint64_t owner)
{
    sk_page_query_t  page;
    sk_merge_query_t range;
    sk_key_t key = {asked->kind, ngx_strlen(asked->kind), owner, SK_HEAD};

    if (!sk_key_is(&key, SK_KIND_INBOX) && !sk_key_is(&key, SK_KIND_OUTBOX)) {
        page = ngx_http_skein_asked_page(asked);

        return ngx_http_skein_list_serve(r, &key, &page, &asked->caller,
                                         asked->whole, NULL);
    }

    range = ngx_http_skein_asked_range(asked);

    if (sk_key_is(&key, SK_KIND_INBOX)) {
        range.filter.reader = owner;
        range.filter.replies = asked->query.followed_replies
                                   ? SK_REPLIES_FOLLOWED
                                   : SK_REPLIES_UNHIDDEN;
        range.collapse = asked->query.collapse;
    }

    return ngx_http_skein_timeline_serve(
        r, &key, &range,
        &(ngx_http_skein_cards_query_t){
            .caller = asked->caller, .style.extended = asked->query.extended},
        asked->whole);
}

static ngx_int_t
ngx_http_skein_serve_user(ngx_http_request_t *r, ngx_http_skein_asked_t *asked,
                          uint64_t owner)
{
    return owner == SK_NO_ID
                   || (ngx_http_skein_reads_own_only(asked)
                       && owner != asked->caller.user)
               ? ngx_http_skein_hand_over(r)
               : ngx_http_skein_serve_owned(r, asked, owner);
}

static ngx_int_t
ngx_http_skein_serve_holder(ngx_http_request_t     *r,
                            ngx_http_skein_asked_t *asked,
                            ngx_http_skein_item_t *users, ngx_uint_t n)
{
    return ngx_http_skein_serve_user(r, asked, users->id);
}

/* Among numbers, a path's user is a screen name unless it is all digits. */
static bool
ngx_http_skein_path_has_name(const ngx_http_skein_asked_t *asked)
{
    sk_scan_t text = asked->route.user.given;

    while (text.at != text.end && *text.at >= '0' && *text.at <= '9') {
        text.at++;
    }

    return !asked->text_ids && text.at != text.end;
}

ngx_int_t
ngx_http_skein_serve_users_own(ngx_http_request_t     *r,
                               ngx_http_skein_asked_t *asked)
{
    sk_query_t  *query = &asked->query;
    sk_app_id_t *user = asked->route.user.given.at != NULL ? &asked->route.user
                                                           : &query->user;

    if (!ngx_http_skein_is_admitted(asked)) {
        return ngx_http_skein_hand_over(r);
    }

    if (user == &asked->route.user && ngx_http_skein_path_has_name(asked)) {
        return ngx_http_skein_find_holders(r, asked, user->given, 1,
                                           ngx_http_skein_serve_holder);
    }

    if (user->given.at == NULL && query->screen_name.at != NULL) {
        return ngx_http_skein_find_holders(r, asked, query->screen_name, 1,
                                           ngx_http_skein_serve_holder);
    }

    if (!ngx_http_skein_asked_number(asked, r->pool, user)) {
        return ngx_http_skein_hand_over(r);
    }

    return ngx_http_skein_serve_user(
        r, asked, user->given.at != NULL ? user->number : asked->caller.user);
}

ngx_int_t
ngx_http_skein_serve_callers_own(ngx_http_request_t     *r,
                                 ngx_http_skein_asked_t *asked)
{
    return ngx_http_skein_asks_for_own(asked)
               ? ngx_http_skein_serve_owned(r, asked, asked->caller.user)
               : ngx_http_skein_hand_over(r);
}

ngx_int_t
ngx_http_skein_serve_idlist(ngx_http_request_t     *r,
                            ngx_http_skein_asked_t *asked)
{
    sk_key_t key = {asked->route.kind, asked->route.kind_len, 0, SK_HEAD};
    sk_page_query_t page = ngx_http_skein_asked_page(asked);

    if (asked->caller.role != NGX_HTTP_SKEIN_SERVICE
        || asked->query.owner.given.at == NULL
        || !ngx_http_skein_asked_number(asked, r->pool, &asked->query.owner))
    {
        return ngx_http_skein_hand_over(r);
    }

    key.owner = asked->query.owner.number;
    page.oldest_first = asked->query.ascending;

    return ngx_http_skein_list_serve(r, &key, &page, &asked->caller, false,
                                     NULL);
}

ngx_int_t
ngx_http_skein_serve_channel(ngx_http_request_t     *r,
                             ngx_http_skein_asked_t *asked)
{
    char                        *name = ngx_pnalloc(r->pool, SK_TEXT_MAX);
    sk_key_t                     key = {SK_KIND_OUTBOX, 1, 0, SK_HEAD};
    sk_scan_t                    rest;
    sk_merge_query_t             range = ngx_http_skein_asked_range(asked);
    ngx_http_skein_cards_query_t reader = {
        .caller = asked->caller, .style.extended = asked->query.extended};

    if (name == NULL || asked->query.channel.at == NULL
        || !ngx_http_skein_is_admitted(asked)
        || ngx_http_skein_reads_own_only(asked)
        || !sk_text_unescape(name, asked->query.channel, true,
                             &reader.channel_name))
    {
        return ngx_http_skein_hand_over(r);
    }

    /* The channel's card tells whether that was folding enough. */
    rest = reader.channel_name;

    if (sk_scan_word(&rest, "tag:")) {
        ngx_strlow((u_char *) rest.at, (u_char *) rest.at, sk_scan_left(&rest));
    }

    if (!ngx_http_skein_text_number(reader.channel_name, &reader.channel)) {
        return ngx_http_skein_hand_over(r);
    }

    /* As channelId and sourceOf in control/social/channels/names.ts. */
    reader.channel = reader.channel / 2 + 2;
    key.owner = 0 - reader.channel;

    return ngx_http_skein_timeline_serve(r, &key, &range, &reader,
                                         asked->whole);
}

/* A further kind of reaction is known only by a post's count of it. */
static const char *
ngx_http_skein_reactors_kind(ngx_pool_t *pool, sk_scan_t name,
                             const sk_card_t *post)
{
    char      counted[SK_KIND_MAX + 4], *kind, *end;
    size_t    len = sk_scan_left(&name);
    sk_scan_t counts = sk_card_part(post, SK_POST_COUNTS);

    if (name.at == NULL || sk_scan_is(name, "like")) {
        return SK_KIND_LIKERS;
    }

    kind = len < SK_KIND_MAX ? ngx_pcalloc(pool, len + 2) : NULL;
    if (kind == NULL) {
        return NULL;
    }

    kind[0] = SK_KIND_LIKERS[0];
    ngx_memcpy(kind + 1, name.at, len);
    end = sk_put(sk_copy(sk_put(counted, "\""), name.at, len), "\":");
    sk_scan_until(&counts, '{');

    return sk_kind_is_built_in(kind, len + 1)
                   && memmem(counts.at, sk_scan_left(&counts), counted,
                             end - counted)
               ? kind
               : NULL;
}

/* Reactions to a repost go to its original. */
static ngx_int_t
ngx_http_skein_post_is_shown(ngx_http_skein_cards_t *cards)
{
    ngx_http_request_t     *r = cards->fetch->request;
    ngx_http_skein_asked_t *asked = cards->query.data;
    ngx_http_skein_item_t  *item = cards->query.items;
    ngx_http_skein_slot_t  *slot = item->original ? item->original : item->post;
    const sk_card_t        *post = ngx_http_skein_card_in(slot);
    sk_page_query_t         page = ngx_http_skein_asked_page(asked);
    sk_key_t                key;

    if (asked->kind == NULL) {
        asked->kind =
            ngx_http_skein_reactors_kind(r->pool, asked->query.reaction, post);
    }

    if (!ngx_http_skein_fetch_pass_on(cards->fetch) || asked->kind == NULL
        || (cards->query.own_only
            && post->words[SK_POST_AUTHOR] != asked->caller.user))
    {
        return ngx_http_skein_hand_over(r);
    }

    key = (sk_key_t){asked->kind, ngx_strlen(asked->kind), slot->key.owner,
                     SK_HEAD};

    return ngx_http_skein_list_serve(r, &key, &page, &asked->caller, false,
                                     cards);
}

ngx_int_t
ngx_http_skein_serve_posts_own(ngx_http_request_t     *r,
                               ngx_http_skein_asked_t *asked)
{
    ngx_http_skein_cards_query_t query = {
        .caller = asked->caller,
        .items = ngx_pcalloc(r->pool, sizeof(*query.items)),
        .total = 1,
        .then = ngx_http_skein_post_is_shown,
        .data = ngx_http_skein_asked_copy(asked, r->pool),
        .own_only = ngx_http_skein_reads_own_only(asked)};

    if (query.items == NULL || query.data == NULL
        || asked->query.post.number == SK_NO_ID
        || !ngx_http_skein_is_admitted(asked))
    {
        return ngx_http_skein_hand_over(r);
    }

    query.items->id = asked->query.post.number;

    return ngx_http_skein_cards_serve(r, &query);
}
