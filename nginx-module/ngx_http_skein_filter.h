/*
 * Has the last word on how Skein's replies may be cached. A host's "expires" or
 * "add_header" is inherited, and could let one user's page reach another. No
 * directive stops the latter without also losing the host's other headers.
 */

#ifndef NGX_HTTP_SKEIN_FILTER_H
#define NGX_HTTP_SKEIN_FILTER_H

#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

/* Marks a reply as the module's. The service's are known by their Vary. */
void ngx_http_skein_filter_page(ngx_http_request_t *r);

#endif /* NGX_HTTP_SKEIN_FILTER_H */
