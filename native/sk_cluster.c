#include "sk_cluster.h"

#include <stdlib.h>

#include "sk_scan.h"

#define SK_POINTS_PER_WEIGHT 160
#define SK_MAX_LEASE_MS      60000

/*
 * A list's head and first blocks stay together, so most pages ask one node.
 * A huge list moves on after this many blocks (1 MB), so it swamps none.
 */
#define SK_STRIPE_BLOCKS 256

/* Visible characters, and then a space. */
static bool
scan_name(sk_scan_t *scan, sk_scan_t *name)
{
    name->at = scan->at;

    while (!sk_scan_done(scan) && *scan->at > ' ') {
        scan->at++;
    }

    name->end = scan->at;
    return !sk_scan_done(name) && sk_scan_word(scan, " ");
}

static bool
scan_id(sk_scan_t *scan, const char *after, uint64_t *value)
{
    return sk_scan_number(scan, value) && *value <= SK_MAX_ID
           && sk_scan_word(scan, after);
}

static bool
scan_count(sk_scan_t *scan, const char *after, unsigned max, unsigned *count)
{
    uint64_t value;

    if (!scan_id(scan, after, &value) || value < 1 || value > max) {
        return false;
    }

    *count = (unsigned) value;
    return true;
}

static bool
scan_status(sk_scan_t *scan, sk_node_status_e *status)
{
    *status = sk_scan_word(scan, "in\n")    ? SK_NODE_IN
              : sk_scan_word(scan, "out\n") ? SK_NODE_OUT
                                            : SK_NODE_GONE;

    return *status != SK_NODE_GONE || sk_scan_word(scan, "gone\n");
}

static bool
scan_node(sk_scan_t *scan, sk_node_t *node)
{
    sk_scan_t name, address;

    if (!sk_scan_word(scan, "node ") || !scan_name(scan, &name)
        || !scan_name(scan, &address)
        || sk_scan_left(&address) >= SK_ADDRESS_MAX)
    {
        return false;
    }

    node->name_hash = sk_hash(name.at, sk_scan_left(&name), 0);
    *sk_copy(node->address, address.at, sk_scan_left(&address)) = '\0';

    return scan_count(scan, " ", SK_MAX_WEIGHT, &node->weight)
           && scan_count(scan, " ", SK_POOL_GRAPH | SK_POOL_TIMELINES,
                         &node->pools)
           && scan_id(scan, " ", &node->generation)
           && scan_status(scan, &node->status);
}

static bool
scan_reads(sk_scan_t *scan, sk_reads_e *reads)
{
    *reads = sk_scan_word(scan, "public\n")  ? SK_READS_PUBLIC
             : sk_scan_word(scan, "token\n") ? SK_READS_TOKEN
                                             : SK_READS_OWNER;

    return *reads != SK_READS_OWNER || sk_scan_word(scan, "owner\n");
}

static bool
scan_policy(sk_scan_t *scan, sk_policy_t *policy)
{
    uint64_t layout = 0;

    if (sk_scan_word(scan, "cards ")
        && (!scan_id(scan, "\n", &layout) || layout > UINT32_MAX))
    {
        return false;
    }

    policy->layout = (uint32_t) layout;
    policy->text_ids = sk_scan_word(scan, "ids text\n");

    return sk_scan_word(scan, "reads ") && scan_reads(scan, &policy->reads)
           && sk_scan_word(scan, "stale ")
           && scan_id(scan, "\n", &policy->max_stale_seconds)
           && sk_scan_word(scan, "audience ")
           && sk_scan_line(scan, policy->audience, SK_AUDIENCE_MAX);
}

bool
sk_trust_parse(sk_trust_t *trust, const char *text, size_t len)
{
    sk_scan_t scan = sk_scan_of(text, len);
    unsigned  lease;

    if (!sk_scan_word(&scan, "skein 3 ")
        || !scan_count(&scan, " ", SK_MAX_LEASE_MS, &lease)
        || !scan_id(&scan, "\n", &trust->watermark)
        || !scan_policy(&scan, &trust->policy))
    {
        return false;
    }

    trust->lease_ms = lease;
    trust->cluster = scan.at;
    trust->cluster_len = sk_scan_left(&scan);
    return true;
}

static int
sk_point_compare(const void *left, const void *right)
{
    const sk_point_t *a = left, *b = right;

    if (a->hash != b->hash) {
        return a->hash < b->hash ? -1 : 1;
    }

    return (int) a->node - (int) b->node;
}

static bool
sk_cluster_build_ring(sk_cluster_t *cluster)
{
    const sk_node_t *node;
    sk_point_t      *point;
    unsigned         n, i;

    for (n = 0; n < cluster->node_count; n++) {
        cluster->point_count +=
            (size_t) cluster->nodes[n].weight * SK_POINTS_PER_WEIGHT;
    }

    if (cluster->point_count == 0) {
        return false;
    }

    point = cluster->points = malloc(cluster->point_count * sizeof(*point));

    if (point == NULL) {
        return false;
    }

    for (n = 0; n < cluster->node_count; n++) {
        node = &cluster->nodes[n];

        for (i = 0; i < node->weight * SK_POINTS_PER_WEIGHT; i++, point++) {
            point->hash = (uint32_t) sk_hash(&i, sizeof(i), node->name_hash);
            point->node = n;
        }
    }

    qsort(cluster->points, cluster->point_count, sizeof(*point),
          sk_point_compare);
    return true;
}

sk_cluster_t *
sk_cluster_parse(const char *text, size_t len)
{
    sk_scan_t     scan = sk_scan_of(text, len);
    sk_cluster_t *cluster = calloc(1, sizeof(*cluster));
    bool          good;

    if (cluster == NULL) {
        return NULL;
    }

    good = sk_scan_word(&scan, "replicas ")
           && scan_count(&scan, "\n", SK_MAX_REPLICAS, &cluster->replicas);

    while (good && !sk_scan_done(&scan)) {
        good = cluster->node_count < SK_MAX_NODES
               && scan_node(&scan, &cluster->nodes[cluster->node_count++]);
    }

    if (!good || !sk_cluster_build_ring(cluster)) {
        sk_cluster_free(cluster);
        return NULL;
    }

    return cluster;
}

void
sk_cluster_free(sk_cluster_t *cluster)
{
    if (cluster != NULL) {
        free(cluster->points);
        free(cluster);
    }
}

static size_t
sk_cluster_first_point(const sk_cluster_t *cluster, const sk_key_t *key)
{
    sk_key_t stripe = *key;
    size_t   low = 0, high = cluster->point_count, middle;
    uint32_t hash;

    if (cluster->node_count == 1) {
        return 0;
    }

    /* A home page reads both. */
    if (sk_key_is(key, SK_KIND_OUTBOX)) {
        stripe.kind = SK_KIND_INBOX;
    }

    stripe.part = key->part == SK_HEAD ? 0 : key->part / SK_STRIPE_BLOCKS;
    hash = (uint32_t) sk_key_hash(&stripe);

    while (low < high) {
        middle = low + (high - low) / 2;

        if (cluster->points[middle].hash < hash) {
            low = middle + 1;

        } else {
            high = middle;
        }
    }

    return low;
}

static sk_pool_e
sk_key_pool(const sk_key_t *key)
{
    return sk_key_is(key, SK_KIND_INBOX) || sk_key_is(key, SK_KIND_OUTBOX)
                   || sk_key_is(key, SK_KIND_STATUS)
                   || sk_key_is(key, SK_KIND_PROFILE)
                   || sk_key_is(key, SK_KIND_HOLDER)
                   || sk_key_is(key, SK_KIND_FEED_DATE)
                   || sk_key_is(key, SK_KIND_BLOCKERS)
                   || sk_key_is(key, SK_KIND_HIDDEN)
                   || key->kind[0] == SK_KIND_POST_CARD[0]
               ? SK_POOL_TIMELINES
               : SK_POOL_GRAPH;
}

unsigned
sk_cluster_place(const sk_cluster_t *cluster, const sk_key_t *key,
                 sk_place_t places[SK_MAX_REPLICAS])
{
    const sk_node_t *node;
    size_t           at = sk_cluster_first_point(cluster, key);
    uint64_t         seen = 0, salt = 0;
    unsigned         n, unseen = cluster->node_count;
    unsigned         passed = 0, replicas = 0, trusted = 0;

    for (; unseen > 0 && replicas < cluster->replicas; at++) {
        at = at == cluster->point_count ? 0 : at;
        n = cluster->points[at].node;
        node = &cluster->nodes[n];

        if ((seen >> n & 1) != 0) {
            continue;
        }

        seen |= 1ULL << n;
        unseen--;

        if ((node->pools & sk_key_pool(key)) == 0) {
            continue;
        }

        if (node->status == SK_NODE_IN) {
            places[trusted].node = n;
            places[trusted++].generation =
                node->generation + (passed < cluster->replicas ? 0 : salt);
        }

        replicas += node->status != SK_NODE_GONE;
        salt += node->generation;
        passed++;
    }

    return trusted;
}
