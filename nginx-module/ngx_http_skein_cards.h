/*
 * Gathers the cards of a page, or of a question about one.
 *
 *     seed      if the ids are not given: the caller's card that has them
 *     posts     their cards, and those of the posts that they repeat
 *     people    the authors' cards, the viewer's, and a channel's
 *     judge     which may be shown (ngx_http_skein_judge.h)
 *     then      by default: splice them, and answer
 *
 * What judges is read after what is shown, so nothing that was written after
 * access closed passes under an earlier verdict.
 */

#ifndef NGX_HTTP_SKEIN_CARDS_H
#define NGX_HTTP_SKEIN_CARDS_H

#include "ngx_http_skein_answer.h"
#include "ngx_http_skein_auth.h"
#include "sk_card.h"

typedef struct ngx_http_skein_cards_s ngx_http_skein_cards_t;

/* What an item's id is of. A name's card takes the place of a post's. */
typedef enum {
    NGX_HTTP_SKEIN_POSTS,
    NGX_HTTP_SKEIN_USERS,
    NGX_HTTP_SKEIN_NAMES
} ngx_http_skein_items_e;

typedef struct {
    uint64_t               id;
    ngx_http_skein_slot_t *post;
    ngx_http_skein_slot_t *author;
    ngx_http_skein_slot_t *original;
    ngx_http_skein_slot_t *source;
} ngx_http_skein_item_t;

typedef struct {
    ngx_http_skein_caller_t caller;
    sk_card_style_t         style;
    ngx_http_skein_items_e  of;

    /* In the request's pool, zeroed but for their ids. */
    ngx_http_skein_item_t *items;
    ngx_uint_t             total;
    ngx_uint_t             wanted; /* at most SK_MERGE_MAX_COUNT; 0 for all */

    /* The viewer must be able to read this channel, if it has a name. */
    uint64_t  channel;
    sk_scan_t channel_name;

    /* Sets the items from the caller's card of this kind. False to hand over.
     */
    const char *seed_kind;
    bool (*seed)(ngx_http_skein_cards_t *cards, const sk_card_t *seed);

    /* Ends the request, or starts its next step. Only posts are judged first.
     */
    ngx_int_t (*then)(ngx_http_skein_cards_t *cards);
    void *data;

    unsigned own_only:1; /* the setting reads allows no others' posts */
    unsigned sifts:1;    /* what may not be shown is left out */
    unsigned partial:1;  /* further items lie beyond these */
    unsigned reversed:1; /* the items are oldest first */
} ngx_http_skein_cards_query_t;

struct ngx_http_skein_cards_s {
    ngx_http_skein_cards_query_t query;
    ngx_http_skein_fetch_t      *fetch;
    ngx_uint_t              count; /* the items that are asked for so far */
    ngx_http_skein_slot_t  *seed;
    ngx_http_skein_slot_t  *viewer;
    ngx_http_skein_slot_t  *circle;
    ngx_http_skein_slot_t  *channel;
    uint32_t                layout;
    unsigned                has_posts:1;
    ngx_http_skein_answer_t answer;
};

extern const ngx_http_skein_format_t ngx_http_skein_card_format;

/* NULL unless it is at hand. */
static ngx_inline const sk_card_t *
ngx_http_skein_card_in(const ngx_http_skein_slot_t *slot)
{
    return slot == NULL || slot->pending || slot->value == NULL
               ? NULL
               : (const sk_card_t *) slot->value->view;
}

/* The same, and NULL for what is gone. */
static ngx_inline const sk_card_t *
ngx_http_skein_live_card(const ngx_http_skein_slot_t *slot)
{
    const sk_card_t *card = ngx_http_skein_card_in(slot);

    return card != NULL && !(card->bits & SK_CARD_GONE) ? card : NULL;
}

/*
 * Joins a fetch that is under way, and sends for the journals. The items may be
 * set later. NULL if the service must answer.
 */
ngx_http_skein_cards_t *
ngx_http_skein_cards_start(ngx_http_skein_fetch_t             *fetch,
                           const ngx_http_skein_cards_query_t *query);

/* For that fetch's handler, with nothing pending. May end the request. */
void ngx_http_skein_cards_go_on(ngx_http_skein_cards_t *cards);

/* The same with a fetch of its own. Returns what a content handler does. */
ngx_int_t ngx_http_skein_cards_serve(ngx_http_request_t                 *r,
                                     const ngx_http_skein_cards_query_t *query);

#endif /* NGX_HTTP_SKEIN_CARDS_H */
