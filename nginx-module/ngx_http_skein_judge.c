#include "ngx_http_skein_judge.h"

/* For what is closed to all but its followers. */
static ngx_http_skein_fate_e
ngx_http_skein_judge_follower(const ngx_http_skein_cards_t *cards,
                              unsigned part, uint64_t id)
{
    const ngx_http_skein_caller_t *caller = &cards->query.caller;
    const sk_card_t *circle = ngx_http_skein_card_in(cards->circle);

    if (caller->user == SK_NO_ID) {
        return caller->role == NGX_HTTP_SKEIN_SERVICE ? NGX_HTTP_SKEIN_SHOWN
                                                      : NGX_HTTP_SKEIN_HIDDEN;
    }

    if (circle == NULL) {
        return NGX_HTTP_SKEIN_WANTS_CIRCLE;
    }

    if (circle->bits & SK_CARD_CROWDED) {
        return NGX_HTTP_SKEIN_UNDECIDED;
    }

    return sk_card_has(circle, part, id) ? NGX_HTTP_SKEIN_SHOWN
                                         : NGX_HTTP_SKEIN_HIDDEN;
}

static ngx_http_skein_fate_e
ngx_http_skein_judge_post(const ngx_http_skein_cards_t *cards,
                          const sk_card_t *post, const sk_card_t *author)
{
    const sk_card_t *viewer = ngx_http_skein_card_in(cards->viewer);
    uint64_t         id = post->words[SK_POST_AUTHOR];
    uint64_t         channel = post->words[SK_POST_CLOSED_IN];

    if (viewer != NULL && viewer->bits & SK_CARD_CROWDED) {
        return NGX_HTTP_SKEIN_UNDECIDED;
    }

    if (viewer != NULL && sk_card_has(viewer, SK_VIEWER_BLOCKERS, id)) {
        return NGX_HTTP_SKEIN_HIDDEN;
    }

    if (channel != SK_NONE) {
        return ngx_http_skein_judge_follower(cards, SK_CIRCLE_CHANNELS,
                                             channel);
    }

    return author->bits & SK_CARD_PROTECTED && id != cards->query.caller.user
               ? ngx_http_skein_judge_follower(cards, SK_CIRCLE_USERS, id)
               : NGX_HTTP_SKEIN_SHOWN;
}

static ngx_http_skein_fate_e
ngx_http_skein_judge_status(const ngx_http_skein_cards_t *cards,
                            const sk_status_t *status, bool is_repost)
{
    ngx_http_skein_fate_e fate;

    if (status->author == NULL
        || (cards->query.own_only
            && status->post->words[SK_POST_AUTHOR] != cards->query.caller.user)
        || (is_repost
            && (status->source == NULL
                || status->source->bits & SK_CARD_PROTECTED)))
    {
        return NGX_HTTP_SKEIN_HIDDEN;
    }

    fate = ngx_http_skein_judge_post(cards, status->post, status->author);

    return fate == NGX_HTTP_SKEIN_SHOWN && is_repost
               ? ngx_http_skein_judge_post(cards, status->original,
                                           status->source)
               : fate;
}

ngx_http_skein_fate_e
ngx_http_skein_judge_item(const ngx_http_skein_cards_t *cards,
                          const ngx_http_skein_item_t *item, sk_status_t *out)
{
    ngx_http_skein_fate_e  fate;
    ngx_http_skein_slot_t *marked = item->original ? item->original
                                                   : item->post;
    const sk_card_t       *viewer = ngx_http_skein_card_in(cards->viewer);

    *out = (sk_status_t){ngx_http_skein_live_card(item->post),
                         ngx_http_skein_live_card(item->author),
                         ngx_http_skein_live_card(item->original),
                         ngx_http_skein_live_card(item->source), 0};

    if (cards->query.of == NGX_HTTP_SKEIN_USERS) {
        /* A list holds a withheld user until a job has reached it. */
        if (cards->query.style.frame != NULL) {
            out->author = ngx_http_skein_card_in(item->author);
        }

        return out->author ? NGX_HTTP_SKEIN_SHOWN : NGX_HTTP_SKEIN_HIDDEN;
    }

    fate = ngx_http_skein_judge_status(cards, out, item->original != NULL);

    if (fate != NGX_HTTP_SKEIN_SHOWN || cards->query.then != NULL) {
        return fate;
    }

    if (!sk_status_is_whole(out)) {
        /* The service replaces it, and tells no journal. */
        ngx_http_skein_value_forget(item->post->value);
        return NGX_HTTP_SKEIN_UNDECIDED;
    }

    return viewer == NULL
                   || sk_card_marks(viewer, ngx_http_skein_card_in(marked),
                                    marked->key.owner, &out->marks)
               ? NGX_HTTP_SKEIN_SHOWN
               : NGX_HTTP_SKEIN_UNDECIDED;
}

ngx_http_skein_fate_e
ngx_http_skein_judge_channel(const ngx_http_skein_cards_t *cards)
{
    const sk_card_t *channel = ngx_http_skein_card_in(cards->channel);

    if (channel == NULL) {
        return NGX_HTTP_SKEIN_SHOWN;
    }

    if (!sk_scan_same(sk_card_part(channel, SK_CHANNEL_NAME),
                      cards->query.channel_name))
    {
        return NGX_HTTP_SKEIN_UNDECIDED;
    }

    return channel->bits & SK_CARD_PROTECTED ? ngx_http_skein_judge_follower(
               cards, SK_CIRCLE_CHANNELS, cards->query.channel)
                                             : NGX_HTTP_SKEIN_SHOWN;
}
