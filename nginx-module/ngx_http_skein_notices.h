/* What has come to the caller. Each starts from a card of the caller's own. */

#ifndef NGX_HTTP_SKEIN_NOTICES_H
#define NGX_HTTP_SKEIN_NOTICES_H

#include "ngx_http_skein_asked.h"

ngx_int_t ngx_http_skein_serve_mentions(ngx_http_request_t     *r,
                                        ngx_http_skein_asked_t *asked);
ngx_int_t ngx_http_skein_serve_unread(ngx_http_request_t     *r,
                                      ngx_http_skein_asked_t *asked);

#endif /* NGX_HTTP_SKEIN_NOTICES_H */
