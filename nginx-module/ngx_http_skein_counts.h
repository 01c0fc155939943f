/*
 * What one worker has done since its last trust poll, which takes the counts to
 * the control service (control/ops/metrics/module-counts.ts reads them):
 *
 *     /counts:FORMAT:COUNT:COUNT...       in the order below
 *
 * The service adds them up, so workers share no memory and a reload resets
 * nothing. A new count goes at the end.
 */

#ifndef NGX_HTTP_SKEIN_COUNTS_H
#define NGX_HTTP_SKEIN_COUNTS_H

#include <ngx_config.h>
#include <ngx_core.h>

#define NGX_HTTP_SKEIN_LATENCY_BUCKETS 8

typedef enum {
    NGX_HTTP_SKEIN_COUNT_LOCAL,
    NGX_HTTP_SKEIN_COUNT_HIT,
    NGX_HTTP_SKEIN_COUNT_STALE,
    NGX_HTTP_SKEIN_COUNT_MISS,
    NGX_HTTP_SKEIN_COUNT_GETS,
    NGX_HTTP_SKEIN_COUNT_FAILED_GETS,
    NGX_HTTP_SKEIN_COUNT_TIMED_USEC,
    NGX_HTTP_SKEIN_COUNT_FIRST_BUCKET,

    NGX_HTTP_SKEIN_COUNTS =
        NGX_HTTP_SKEIN_COUNT_FIRST_BUCKET + NGX_HTTP_SKEIN_LATENCY_BUCKETS
} ngx_http_skein_count_e;

typedef struct {
    uint64_t   of[NGX_HTTP_SKEIN_COUNTS];
    ngx_uint_t turn;
} ngx_http_skein_counts_t;

/* Counts a get. Returns the time if it is one of the few to be timed, or 0. */
uint64_t ngx_http_skein_count_get(ngx_http_skein_counts_t *counts);

void ngx_http_skein_count_latency(ngx_http_skein_counts_t *counts,
                                  uint64_t                 started);

/* Each count has nine digits at most. */
#define NGX_HTTP_SKEIN_COUNTS_TEXT_MAX                                         \
    (sizeof("/counts:255") - 1 + (size_t) NGX_HTTP_SKEIN_COUNTS * 10)

/* Moves the counts into at most that much text, and returns its end. */
char *ngx_http_skein_counts_take(ngx_http_skein_counts_t *counts, char *out);

#endif /* NGX_HTTP_SKEIN_COUNTS_H */
