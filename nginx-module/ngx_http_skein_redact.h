/*
 * Keeps a stream's access_token out of nginx's logs, which quote the URL. No
 * location can: nginx refuses some requests before it has chosen one.
 */

#ifndef NGX_HTTP_SKEIN_REDACT_H
#define NGX_HTTP_SKEIN_REDACT_H

#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

/* After configuration, once the log module has added its handler. */
ngx_int_t ngx_http_skein_redact_logs(ngx_conf_t *cf);

#endif /* NGX_HTTP_SKEIN_REDACT_H */
