/*
 * The trust state, as the control service hands it out, and the ring it makes.
 *
 *     skein 3 LEASE_MS WATERMARK\n
 *     cards LAYOUT\n                                        (sk_card.h)
 *     ids text\n                                            (only if so)
 *     reads public|token|owner\n
 *     stale SECONDS\n
 *     audience TEXT\n
 *     replicas N\n
 *     node NAME ADDRESS WEIGHT POOLS GENERATION STATUS\n    (one per node)
 *
 * NAME places the node on the ring; ADDRESS is NAME resolved, as IP:PORT or
 * [IPv6]:PORT. POOLS is a mask of sk_pool_e. All numbers are decimal. STATUS:
 *
 *     in    trusted
 *     out   keeps its share of the keys, but must not be read
 *     gone  removed. A node that inherits one of its keys adds the generations
 *           of the nodes before it to its own, so that what it held under
 *           that key at any earlier time stays unseen.
 */

#ifndef SK_CLUSTER_H
#define SK_CLUSTER_H

#include "sk_key.h"

#define SK_TRUST_KEY    "skein:trust/v3"
#define SK_STANDBY_KEY  "skein:standby/"
#define SK_AUDIENCE_MAX 255
#define SK_MAX_NODES    64
#define SK_MAX_REPLICAS 3
#define SK_MAX_WEIGHT   100
#define SK_ADDRESS_MAX  56

typedef enum { SK_POOL_GRAPH = 1, SK_POOL_TIMELINES = 2 } sk_pool_e;
typedef enum { SK_NODE_IN, SK_NODE_OUT, SK_NODE_GONE } sk_node_status_e;

/* From the loosest to the strictest. */
typedef enum { SK_READS_PUBLIC, SK_READS_TOKEN, SK_READS_OWNER } sk_reads_e;

/* The settings by which the service answers, and so must the module. */
typedef struct {
    uint32_t   layout; /* 0 if the service keeps no cards */
    bool       text_ids;
    sk_reads_e reads;
    uint64_t   max_stale_seconds;
    char       audience[SK_AUDIENCE_MAX + 1]; /* terminated */
} sk_policy_t;

typedef struct {
    uint64_t    lease_ms;
    uint64_t    watermark;
    sk_policy_t policy;
    const char *cluster; /* from "replicas" on; points into the text */
    size_t      cluster_len;
} sk_trust_t;

typedef struct {
    char             address[SK_ADDRESS_MAX]; /* terminated */
    uint64_t         name_hash;
    uint64_t         generation;
    unsigned         weight;
    unsigned         pools;
    sk_node_status_e status;
} sk_node_t;

typedef struct {
    uint32_t hash;
    uint32_t node;
} sk_point_t;

typedef struct {
    unsigned    replicas;
    unsigned    node_count;
    sk_node_t   nodes[SK_MAX_NODES];
    size_t      point_count;
    sk_point_t *points;
} sk_cluster_t;

typedef struct {
    unsigned node; /* an index into nodes */
    uint64_t generation;
} sk_place_t;

bool sk_trust_parse(sk_trust_t *trust, const char *text, size_t len);

/* NULL on bad text or no memory. Keeps no pointer into the text. */
sk_cluster_t *sk_cluster_parse(const char *text, size_t len);
void          sk_cluster_free(sk_cluster_t *cluster);

/* The key's trusted replicas, in ring order. Returns how many: maybe none. */
unsigned sk_cluster_place(const sk_cluster_t *cluster, const sk_key_t *key,
                          sk_place_t places[SK_MAX_REPLICAS]);

#endif /* SK_CLUSTER_H */
