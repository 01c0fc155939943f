#include "ngx_http_skein_counts.h"

#include "sk_block.h"

/* A prime, so that it does not fall in step with the gets of a page. */
#define GETS_PER_TIMING 17

/* Each bucket reaches four times as far as the one before; the last, to all. */
#define FIRST_BUCKET_USEC 125

/* The key must hold every count. What is over waits for the next poll. */
#define MAX_REPORTED 999999999

static uint64_t
ngx_http_skein_usec(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);

    return (uint64_t) now.tv_sec * 1000000 + (uint64_t) now.tv_nsec / 1000;
}

uint64_t
ngx_http_skein_count_get(ngx_http_skein_counts_t *counts)
{
    counts->of[NGX_HTTP_SKEIN_COUNT_GETS]++;

    return counts->turn++ % GETS_PER_TIMING == 0 ? ngx_http_skein_usec() : 0;
}

void
ngx_http_skein_count_latency(ngx_http_skein_counts_t *counts, uint64_t started)
{
    uint64_t   bound = FIRST_BUCKET_USEC;
    uint64_t   usec = ngx_http_skein_usec() - started;
    ngx_uint_t bucket = 0;

    while (usec > bound && bucket < NGX_HTTP_SKEIN_LATENCY_BUCKETS - 1) {
        bound *= 4;
        bucket++;
    }

    counts->of[NGX_HTTP_SKEIN_COUNT_FIRST_BUCKET + bucket]++;
    counts->of[NGX_HTTP_SKEIN_COUNT_TIMED_USEC] += usec;
}

char *
ngx_http_skein_counts_take(ngx_http_skein_counts_t *counts, char *out)
{
    u_char    *p = ngx_sprintf((u_char *) out, "/counts:%d", SK_FORMAT);
    uint64_t   taken;
    ngx_uint_t i;

    for (i = 0; i < NGX_HTTP_SKEIN_COUNTS; i++) {
        taken = ngx_min(counts->of[i], MAX_REPORTED);
        counts->of[i] -= taken;
        p = ngx_sprintf(p, ":%uL", taken);
    }

    return (char *) p;
}
