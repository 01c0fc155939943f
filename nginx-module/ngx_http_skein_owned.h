/* The pages of one owner's list or timeline: whose it is, and who may ask. */

#ifndef NGX_HTTP_SKEIN_OWNED_H
#define NGX_HTTP_SKEIN_OWNED_H

#include "ngx_http_skein_asked.h"

/* A user's, for those whom the setting reads admits. */
ngx_int_t ngx_http_skein_serve_users_own(ngx_http_request_t     *r,
                                         ngx_http_skein_asked_t *asked);

/* The caller's. */
ngx_int_t ngx_http_skein_serve_callers_own(ngx_http_request_t     *r,
                                           ngx_http_skein_asked_t *asked);

ngx_int_t ngx_http_skein_serve_idlist(ngx_http_request_t     *r,
                                      ngx_http_skein_asked_t *asked);
ngx_int_t ngx_http_skein_serve_channel(ngx_http_request_t     *r,
                                       ngx_http_skein_asked_t *asked);

/* Those who have reacted to a post, or reposted it. */
ngx_int_t ngx_http_skein_serve_posts_own(ngx_http_request_t     *r,
                                         ngx_http_skein_asked_t *asked);

#endif /* NGX_HTTP_SKEIN_OWNED_H */
