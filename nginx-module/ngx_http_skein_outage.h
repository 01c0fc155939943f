/*
 * Finds out whether the service can answer a request, with a HEAD subrequest to
 * skein_fallback. A hand-over would not do: nothing comes back from one.
 */

#ifndef NGX_HTTP_SKEIN_OUTAGE_H
#define NGX_HTTP_SKEIN_OUTAGE_H

#include "ngx_http_skein_module.h"

/* Its result finalizes the request. */
typedef ngx_int_t (*ngx_http_skein_outage_pt)(ngx_http_request_t *r,
                                              bool outage, void *data);

/* The result is for finalizing. After NGX_DONE, `handler` will be called. */
ngx_int_t ngx_http_skein_check_outage(ngx_http_request_t      *r,
                                      ngx_http_skein_outage_pt handler,
                                      void                    *data);

#endif /* NGX_HTTP_SKEIN_OUTAGE_H */
