/*
 * Text ids (sk_text.h). A text's number is its hash, so a page is sent for at
 * once. It is answered only if the cache confirms, meanwhile, that each number
 * is that text's and no other's. A worker asks once for each.
 */

#ifndef NGX_HTTP_SKEIN_TEXTS_H
#define NGX_HTTP_SKEIN_TEXTS_H

#include "ngx_http_skein_fetch.h"
#include "sk_merge.h"

typedef struct ngx_http_skein_named_s ngx_http_skein_named_t;

/* One of the ids that a request names. */
struct ngx_http_skein_named_s {
    ngx_http_skein_named_t *next;
    ngx_http_skein_slot_t  *slot;
    uint64_t                number;
    size_t                  len;
    u_char                  text[];
};

/* The first 63 bits of its SHA-256. Names and channels go by it too. */
bool ngx_http_skein_text_number(sk_scan_t text, uint64_t *number);

/* Puts a copy first in the list, and gives its number. False if it is no id. */
bool ngx_http_skein_texts_name(ngx_http_skein_named_t **list, ngx_pool_t *pool,
                               sk_scan_t text, uint64_t *number);

/* False if the service must answer. True is final once nothing is pending. */
bool ngx_http_skein_texts_confirm(ngx_http_skein_named_t *list,
                                  ngx_http_skein_fetch_t *fetch);

/* A page's external ids. Zeroed at first. */
typedef struct {
    ngx_http_skein_slot_t **slots;
    sk_scan_t              *items; /* by the index of the post */
} ngx_http_skein_externals_t;

/* The same, for the first `n` posts, which must be the same at each call. */
bool ngx_http_skein_texts_gather(ngx_http_skein_externals_t *externals,
                                 ngx_http_skein_fetch_t     *fetch,
                                 const sk_post_t *posts, unsigned n);

#endif /* NGX_HTTP_SKEIN_TEXTS_H */
