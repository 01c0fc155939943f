/* The holders of screen names. Only ASCII is folded here. */

#ifndef NGX_HTTP_SKEIN_NAMES_H
#define NGX_HTTP_SKEIN_NAMES_H

#include "ngx_http_skein_asked.h"

/* `users` has an item for each name, in order. */
typedef ngx_int_t (*ngx_http_skein_holders_pt)(ngx_http_request_t     *r,
                                               ngx_http_skein_asked_t *asked,
                                               ngx_http_skein_item_t  *users,
                                               ngx_uint_t              n);

/* `list` has up to `most`, between commas. It hands over unless all are held.
 */
ngx_int_t ngx_http_skein_find_holders(ngx_http_request_t           *r,
                                      const ngx_http_skein_asked_t *asked,
                                      sk_scan_t list, ngx_uint_t most,
                                      ngx_http_skein_holders_pt then);

#endif /* NGX_HTTP_SKEIN_NAMES_H */
