#include "ngx_http_skein_verdicts.h"

#define MAX_TOKENS 32768
#define MAX_BYTES  ((size_t) 32 * 1024 * 1024)
#define BUCKETS    65536

/* A token ends in its signature, which is enough to tell it from the others. */
#define HASHED_BYTES 32

/* Of the expired tokens at the old end, for each one that is added. */
#define MOST_SWEPT 2

struct ngx_http_skein_verdict_s {
    ngx_http_skein_verdict_t *same_bucket;
    ngx_http_skein_verdict_t *newer;
    uint64_t                  hash;
    size_t                    len;
    sk_claims_t               claims;
    u_char                    text[];
};

static uint64_t
ngx_http_skein_verdict_hash(ngx_http_skein_verdicts_t *verdicts,
                            sk_scan_t                  token)
{
    size_t len = ngx_min(sk_scan_left(&token), HASHED_BYTES);

    return sk_hash(token.end - len, len, verdicts->seed);
}

/* In constant time, like CRYPTO_memcmp, but eight bytes at a step. */
static bool
ngx_http_skein_verdict_is_of(const ngx_http_skein_verdict_t *verdict,
                             sk_scan_t                       token)
{
    size_t        i, len = sk_scan_left(&token);
    uint64_t      differences = 0;
    const u_char *text = (const u_char *) token.at;

    if (verdict->len != len) {
        return false;
    }

    for (i = 0; i + 8 <= len; i += 8) {
        differences |= sk_load64(verdict->text + i) ^ sk_load64(text + i);
    }

    for (; i < len; i++) {
        differences |= verdict->text[i] ^ text[i];
    }

    return differences == 0;
}

const sk_claims_t *
ngx_http_skein_verdicts_find(ngx_http_skein_verdicts_t *verdicts,
                             sk_scan_t                  token)
{
    uint64_t hash = ngx_http_skein_verdict_hash(verdicts, token);

    ngx_http_skein_verdict_t *verdict = verdicts->buckets[hash % BUCKETS];

    for (; verdict != NULL; verdict = verdict->same_bucket) {
        if (verdict->hash == hash
            && ngx_http_skein_verdict_is_of(verdict, token)) {
            return &verdict->claims;
        }
    }

    return NULL;
}

static void
ngx_http_skein_verdicts_drop_oldest(ngx_http_skein_verdicts_t *verdicts)
{
    ngx_http_skein_verdict_t  *oldest = verdicts->oldest;
    ngx_http_skein_verdict_t **link;

    link = &verdicts->buckets[oldest->hash % BUCKETS];

    while (*link != oldest) {
        link = &(*link)->same_bucket;
    }

    *link = oldest->same_bucket;

    verdicts->oldest = oldest->newer;
    verdicts->count--;
    verdicts->bytes -= oldest->len;

    ngx_free(oldest);
}

static void
ngx_http_skein_verdicts_make_room(ngx_http_skein_verdicts_t *verdicts,
                                  size_t len, uint64_t now)
{
    ngx_uint_t dropped = 0;

    while (verdicts->oldest != NULL
           && (verdicts->count == MAX_TOKENS
               || verdicts->bytes + len > MAX_BYTES
               || (dropped < MOST_SWEPT
                   && verdicts->oldest->claims.expires <= now)))
    {
        ngx_http_skein_verdicts_drop_oldest(verdicts);
        dropped++;
    }
}

void
ngx_http_skein_verdicts_keep(ngx_http_skein_verdicts_t *verdicts,
                             sk_scan_t token, const sk_claims_t *claims,
                             uint64_t now)
{
    size_t                    len = sk_scan_left(&token);
    ngx_http_skein_verdict_t *verdict;

    ngx_http_skein_verdicts_make_room(verdicts, len, now);

    verdict = ngx_alloc(sizeof(*verdict) + len, ngx_cycle->log);
    if (verdict == NULL) {
        return;
    }

    verdict->hash = ngx_http_skein_verdict_hash(verdicts, token);
    verdict->len = len;
    verdict->claims = *claims;
    ngx_memcpy(verdict->text, token.at, len);

    verdict->same_bucket = verdicts->buckets[verdict->hash % BUCKETS];
    verdicts->buckets[verdict->hash % BUCKETS] = verdict;

    verdict->newer = NULL;

    if (verdicts->oldest == NULL) {
        verdicts->oldest = verdict;

    } else {
        verdicts->newest->newer = verdict;
    }

    verdicts->newest = verdict;
    verdicts->count++;
    verdicts->bytes += len;
}

void
ngx_http_skein_verdicts_clear(ngx_http_skein_verdicts_t *verdicts)
{
    while (verdicts->oldest != NULL) {
        ngx_http_skein_verdicts_drop_oldest(verdicts);
    }
}

ngx_int_t
ngx_http_skein_verdicts_start(ngx_http_skein_verdicts_t *verdicts,
                              ngx_log_t                 *log)
{
    verdicts->buckets =
        ngx_calloc(BUCKETS * sizeof(ngx_http_skein_verdict_t *), log);

    return verdicts->buckets != NULL ? NGX_OK : NGX_ERROR;
}

void
ngx_http_skein_verdicts_stop(ngx_http_skein_verdicts_t *verdicts)
{
    ngx_http_skein_verdicts_clear(verdicts);
    ngx_free(verdicts->buckets);
}
