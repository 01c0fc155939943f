/* The files that skein_secret_file names. */

#ifndef NGX_HTTP_SKEIN_SECRET_H
#define NGX_HTTP_SKEIN_SECRET_H

#include <ngx_config.h>
#include <ngx_core.h>

/* Into the configuration's pool. Logs why a file will not do. */
ngx_int_t ngx_http_skein_read_secret(ngx_conf_t *cf, ngx_str_t *name,
                                     ngx_str_t *secret);

#endif /* NGX_HTTP_SKEIN_SECRET_H */
