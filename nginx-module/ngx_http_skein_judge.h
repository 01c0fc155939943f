/*
 * Who sees what, from cards that are at hand. control/social/visibility/ has
 * the rule, and its tests hold this to it.
 */

#ifndef NGX_HTTP_SKEIN_JUDGE_H
#define NGX_HTTP_SKEIN_JUDGE_H

#include "ngx_http_skein_cards.h"

typedef enum {
    NGX_HTTP_SKEIN_SHOWN,
    NGX_HTTP_SKEIN_HIDDEN,
    NGX_HTTP_SKEIN_WANTS_CIRCLE, /* judge again with the viewer's */
    NGX_HTTP_SKEIN_UNDECIDED
} ngx_http_skein_fate_e;

/* Sets `out` if the item is shown. */
ngx_http_skein_fate_e
ngx_http_skein_judge_item(const ngx_http_skein_cards_t *cards,
                          const ngx_http_skein_item_t *item, sk_status_t *out);

ngx_http_skein_fate_e
ngx_http_skein_judge_channel(const ngx_http_skein_cards_t *cards);

#endif /* NGX_HTTP_SKEIN_JUDGE_H */
