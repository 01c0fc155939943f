/* Serves one cursor page of a list from its cached head and blocks. */

#ifndef NGX_HTTP_SKEIN_LIST_H
#define NGX_HTTP_SKEIN_LIST_H

#include "ngx_http_skein_module.h"

/* Returns as a content handler does. */
ngx_int_t ngx_http_skein_list_serve(ngx_http_request_t *r, const sk_key_t *head,
                                    const sk_page_query_t         *query,
                                    const ngx_http_skein_caller_t *caller,
                                    bool                           whole);

#endif /* NGX_HTTP_SKEIN_LIST_H */
