/*
 * Which cache nodes this worker may read, until when, and for whom. It polls
 * the control service; nothing about the nodes is in nginx's configuration.
 */

#ifndef NGX_HTTP_SKEIN_TRUST_H
#define NGX_HTTP_SKEIN_TRUST_H

#include "ngx_http_skein_link.h"
#include "sk_cluster.h"
#include "sk_provider.h"

/* Never changes. A request keeps the one it started with. */
typedef struct {
    ngx_uint_t             owners;
    sk_cluster_t          *ring;
    ngx_http_skein_link_t *links[SK_MAX_NODES]; /* of the trusted nodes */
    size_t                 text_len;
    char                   text[];
} ngx_http_skein_cluster_t;

typedef struct ngx_http_skein_trust_s ngx_http_skein_trust_t;

typedef struct {
    ngx_http_skein_trust_t *trust;
    ngx_http_skein_link_t  *link;
    uint64_t                asked; /* when its pending poll was queued */
    uint64_t                greeted;
} ngx_http_skein_control_t;

#define NGX_HTTP_SKEIN_SAMPLES 4

typedef struct {
    uint64_t owner;
    size_t   kind_len; /* 0 once reported */
    char     kind[SK_KIND_MAX];
} ngx_http_skein_sample_t;

struct ngx_http_skein_trust_s {
    ngx_array_t addresses; /* of ngx_addr_t */
    ngx_msec_t  timeout;
    ngx_msec_t  max_stale;

    ngx_http_skein_cluster_t *cluster; /* NULL until first trusted */
    uint64_t                  watermark;
    uint64_t                  granted;
    uint64_t                  lease;
    sk_policy_t               policy;

    sk_provider_t *provider; /* NULL if there is none */
    uint64_t       provider_asked;
    ngx_uint_t     rules_serial; /* moves with the audience and the provider */

    ngx_http_skein_sample_t samples[NGX_HTTP_SKEIN_SAMPLES];
    ngx_uint_t              sampled;
    ngx_http_skein_counts_t counts;

    ngx_http_skein_control_t *controls; /* one per address */
    ngx_uint_t                current;
    ngx_event_t               poll;
    unsigned                  complained:1;
};

typedef enum {
    NGX_HTTP_SKEIN_UNTRUSTED,
    NGX_HTTP_SKEIN_STALE, /* good only if the service fails */
    NGX_HTTP_SKEIN_TRUSTED
} ngx_http_skein_trust_e;

ngx_int_t ngx_http_skein_trust_start(ngx_http_skein_trust_t *trust,
                                     ngx_cycle_t            *cycle);
void      ngx_http_skein_trust_stop(ngx_http_skein_trust_t *trust);

ngx_http_skein_trust_e ngx_http_skein_trust_now(ngx_http_skein_trust_t *trust);

/* The last reads before a poll go with it, to show the service what is hot. */
void ngx_http_skein_trust_sample(ngx_http_skein_trust_t *trust,
                                 const sk_key_t         *key);

void ngx_http_skein_cluster_release(ngx_http_skein_cluster_t *cluster);

#endif /* NGX_HTTP_SKEIN_TRUST_H */
