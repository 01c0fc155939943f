/* $skein_user and $skein_cache (docs/running/nginx.md). */

#ifndef NGX_HTTP_SKEIN_VARIABLES_H
#define NGX_HTTP_SKEIN_VARIABLES_H

#include "ngx_http_skein_module.h"

ngx_int_t ngx_http_skein_add_variables(ngx_conf_t *cf);

/* Counts the outcome, sets $skein_cache to its name, and returns that. */
ngx_str_t ngx_http_skein_note_outcome(ngx_http_request_t    *r,
                                      ngx_http_skein_count_e outcome);

#endif /* NGX_HTTP_SKEIN_VARIABLES_H */
