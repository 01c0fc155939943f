/* Posts and users that a request names: several if it is `whole`, else one. */

#ifndef NGX_HTTP_SKEIN_LOOKUP_H
#define NGX_HTTP_SKEIN_LOOKUP_H

#include "ngx_http_skein_asked.h"

ngx_int_t ngx_http_skein_serve_statuses(ngx_http_request_t     *r,
                                        ngx_http_skein_asked_t *asked);
ngx_int_t ngx_http_skein_serve_users(ngx_http_request_t     *r,
                                     ngx_http_skein_asked_t *asked);
ngx_int_t ngx_http_skein_serve_caller(ngx_http_request_t     *r,
                                      ngx_http_skein_asked_t *asked);

#endif /* NGX_HTTP_SKEIN_LOOKUP_H */
