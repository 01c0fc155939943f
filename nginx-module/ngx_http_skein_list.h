/* Serves one cursor page of a list from its cached head and blocks. */

#ifndef NGX_HTTP_SKEIN_LIST_H
#define NGX_HTTP_SKEIN_LIST_H

#include "ngx_http_skein_cards.h"
#include "ngx_http_skein_module.h"

/*
 * Returns as a content handler does. `verdict` is NULL, or for a post's list
 * the cards by which the caller was found to see that post.
 */
ngx_int_t ngx_http_skein_list_serve(ngx_http_request_t *r, const sk_key_t *head,
                                    const sk_page_query_t         *query,
                                    const ngx_http_skein_caller_t *caller,
                                    bool                           whole,
                                    const ngx_http_skein_cards_t  *verdict);

#endif /* NGX_HTTP_SKEIN_LIST_H */
