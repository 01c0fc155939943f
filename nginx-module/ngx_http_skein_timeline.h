/* Serves one page of a timeline's ids, merged from cached values. */

#ifndef NGX_HTTP_SKEIN_TIMELINE_H
#define NGX_HTTP_SKEIN_TIMELINE_H

#include "ngx_http_skein_module.h"

/*
 * An inbox's key stands for its owner's home, and an outbox's for that outbox
 * alone. Returns as a content handler does.
 */
ngx_int_t ngx_http_skein_timeline_serve(ngx_http_request_t     *r,
                                        const sk_key_t         *key,
                                        const sk_merge_query_t *query,
                                        const ngx_http_skein_caller_t *caller);

#endif /* NGX_HTTP_SKEIN_TIMELINE_H */
