/*
 * Checks that each skein_fallback names a location of its server. nginx itself
 * would notice only at the first miss, with a 500.
 */

#ifndef NGX_HTTP_SKEIN_FALLBACK_H
#define NGX_HTTP_SKEIN_FALLBACK_H

#include "ngx_http_skein_module.h"

typedef struct {
    ngx_http_core_srv_conf_t *server;
    ngx_str_t                 name;
} ngx_http_skein_fallback_t;

/* While locations are merged: the current server must have this one. */
ngx_int_t ngx_http_skein_expect_fallback(ngx_conf_t *cf, const ngx_str_t *name);

/* Once all locations are known. */
ngx_int_t ngx_http_skein_check_fallbacks(ngx_conf_t *cf);

#endif /* NGX_HTTP_SKEIN_FALLBACK_H */
