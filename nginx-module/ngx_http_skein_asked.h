/* What a request has said, and who said it. */

#ifndef NGX_HTTP_SKEIN_ASKED_H
#define NGX_HTTP_SKEIN_ASKED_H

#include "ngx_http_skein_cards.h"

typedef struct ngx_http_skein_asked_s ngx_http_skein_asked_t;

/* Returns what a content handler does. */
typedef ngx_int_t (*ngx_http_skein_serve_pt)(ngx_http_request_t     *r,
                                             ngx_http_skein_asked_t *asked);

struct ngx_http_skein_asked_s {
    sk_route_t              route;
    sk_query_t              query;
    ngx_http_skein_caller_t caller;
    ngx_uint_t              reads;
    bool                    text_ids;
    const char             *kind;  /* of the source's list or timeline */
    bool                    whole; /* whole posts or users, and not their ids */
};

/*
 * Reads all but the route, which has matched. False unless the service would
 * plainly take it the same way.
 */
bool ngx_http_skein_asked_read(ngx_http_skein_asked_t *asked,
                               ngx_http_request_t *r, sk_query_e type);

/* Gives an id its number. False if it is there, and is not plainly an id. */
bool ngx_http_skein_asked_number(ngx_http_skein_asked_t *asked,
                                 ngx_pool_t *pool, sk_app_id_t *id);

/* Whether the setting reads lets the caller ask for anything. */
static ngx_inline bool
ngx_http_skein_is_admitted(const ngx_http_skein_asked_t *asked)
{
    return asked->reads == SK_READS_PUBLIC
           || asked->caller.role != NGX_HTTP_SKEIN_ANONYMOUS;
}

/* Whether it keeps the caller to the caller's own. */
static ngx_inline bool
ngx_http_skein_reads_own_only(const ngx_http_skein_asked_t *asked)
{
    return asked->reads == SK_READS_OWNER
           && asked->caller.role != NGX_HTTP_SKEIN_SERVICE;
}

/* Whether there is an acting user, and the request names nobody. */
static ngx_inline bool
ngx_http_skein_asks_for_own(const ngx_http_skein_asked_t *asked)
{
    return asked->caller.user != SK_NO_ID && asked->query.user.given.at == NULL
           && asked->query.screen_name.at == NULL;
}

/* For a step that outlasts the content handler. NULL without memory. */
ngx_http_skein_asked_t *
ngx_http_skein_asked_copy(const ngx_http_skein_asked_t *asked,
                          ngx_pool_t                   *pool);

/* A timeline's range and filters. */
sk_merge_query_t
ngx_http_skein_asked_range(const ngx_http_skein_asked_t *asked);

sk_page_query_t ngx_http_skein_asked_page(const ngx_http_skein_asked_t *asked);

#endif /* NGX_HTTP_SKEIN_ASKED_H */
