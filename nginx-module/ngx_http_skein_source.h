/*
 * What skein_list, skein_timeline and skein_cards can serve: each source's
 * routes, and the step that goes on with them.
 */

#ifndef NGX_HTTP_SKEIN_SOURCE_H
#define NGX_HTTP_SKEIN_SOURCE_H

#include "ngx_http_skein_module.h"

/* NULL if there is none of that type and name. */
const ngx_http_skein_source_t *
ngx_http_skein_source_find(sk_query_e type, const ngx_str_t *name);

/* Writes the names, for an error message, and returns their end. */
u_char *ngx_http_skein_source_names(sk_query_e type, u_char *out, u_char *end);

ngx_int_t ngx_http_skein_source_handler(ngx_http_request_t *r);

#endif /* NGX_HTTP_SKEIN_SOURCE_H */
