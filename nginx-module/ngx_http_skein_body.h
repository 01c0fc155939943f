/*
 * A list page's bytes. A block that is read often keeps its ids as text, and
 * pages are then slices of that text.
 */

#ifndef NGX_HTTP_SKEIN_BODY_H
#define NGX_HTTP_SKEIN_BODY_H

#include "ngx_http_skein_fetch.h"
#include "sk_page.h"

extern const ngx_http_skein_format_t ngx_http_skein_head_format;
extern const ngx_http_skein_format_t ngx_http_skein_block_format;

/* Of a value read with either format. */
static ngx_inline const sk_block_t *
ngx_http_skein_block_of(const ngx_http_skein_value_t *value)
{
    return (const sk_block_t *) value->view;
}

/* For pages whose blocks all come from ngx_http_skein_block_of. */
uint64_t ngx_http_skein_page_digest(const sk_page_t *page);

/* May point into the blocks' values. NULL without memory. */
ngx_chain_t *ngx_http_skein_page_body(ngx_pool_t            *pool,
                                      const sk_page_query_t *query,
                                      const sk_page_t       *page);

#endif /* NGX_HTTP_SKEIN_BODY_H */
