/*
 * The tokens that one worker has verified, each kept whole beside its claims.
 * Room is made by dropping the oldest, which is also the likeliest to expire.
 */

#ifndef NGX_HTTP_SKEIN_VERDICTS_H
#define NGX_HTTP_SKEIN_VERDICTS_H

#include <ngx_config.h>
#include <ngx_core.h>

#include "sk_token.h"

typedef struct ngx_http_skein_verdict_s ngx_http_skein_verdict_t;

typedef struct {
    ngx_http_skein_verdict_t **buckets;
    ngx_http_skein_verdict_t  *oldest;
    ngx_http_skein_verdict_t  *newest;
    ngx_uint_t                 count;
    size_t                     bytes; /* of the tokens */
    uint64_t                   seed;
} ngx_http_skein_verdicts_t;

ngx_int_t ngx_http_skein_verdicts_start(ngx_http_skein_verdicts_t *verdicts,
                                        ngx_log_t                 *log);
void      ngx_http_skein_verdicts_stop(ngx_http_skein_verdicts_t *verdicts);
void      ngx_http_skein_verdicts_clear(ngx_http_skein_verdicts_t *verdicts);

/* NULL if the token is not kept. The claims last until the next change. */
const sk_claims_t *
ngx_http_skein_verdicts_find(ngx_http_skein_verdicts_t *verdicts,
                             sk_scan_t                  token);

/* `now` is in Unix seconds. Without memory, nothing is kept. */
void ngx_http_skein_verdicts_keep(ngx_http_skein_verdicts_t *verdicts,
                                  sk_scan_t token, const sk_claims_t *claims,
                                  uint64_t now);

#endif /* NGX_HTTP_SKEIN_VERDICTS_H */
