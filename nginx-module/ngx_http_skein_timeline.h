/* A page of a home, of a user's posts or of a channel, as ids or whole. */

#ifndef NGX_HTTP_SKEIN_TIMELINE_H
#define NGX_HTTP_SKEIN_TIMELINE_H

#include "ngx_http_skein_cards.h"
#include "sk_merge.h"

/*
 * `key` is an inbox's or an outbox's. `reader` has no items yet. Returns what a
 * content handler does.
 */
ngx_int_t
ngx_http_skein_timeline_serve(ngx_http_request_t *r, const sk_key_t *key,
                              const sk_merge_query_t             *query,
                              const ngx_http_skein_cards_query_t *reader,
                              bool                                whole);

#endif /* NGX_HTTP_SKEIN_TIMELINE_H */
