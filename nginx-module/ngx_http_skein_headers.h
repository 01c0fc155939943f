/* Headers, across the nginx versions that keep them differently. */

#ifndef NGX_HTTP_SKEIN_HEADERS_H
#define NGX_HTTP_SKEIN_HEADERS_H

#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

/*
 * How many of a request's or an upstream's headers have this lowercase name.
 * `last` is set if any.
 */
ngx_uint_t ngx_http_skein_find_header(ngx_list_t *headers, ngx_str_t name,
                                      ngx_str_t *last);

/* Copies neither string's bytes. NULL without memory. */
ngx_table_elt_t *ngx_http_skein_add_header(ngx_http_request_t *r,
                                           ngx_str_t name, ngx_str_t value);

/* As the reply's only one: any other must have been dropped. */
ngx_int_t ngx_http_skein_add_cache_control(ngx_http_request_t *r,
                                           ngx_str_t           value);

/* A string literal as a value. */
#define ngx_http_skein_text(literal) ((ngx_str_t) ngx_string(literal))

#endif /* NGX_HTTP_SKEIN_HEADERS_H */
