#include "sk_cluster.h"

#include <stdlib.h>

#include "sk_digits.h"

#define SK_POINTS_PER_WEIGHT 160
#define SK_MAX_LEASE_MS      60000

/*
 * A list's head and first blocks stay together, so most pages ask one node.
 * A huge list moves on after this many blocks (1 MB), so it swamps none.
 */
#define SK_STRIPE_BLOCKS 256

typedef struct {
    const char *p;
    const char *end;
    const char *word;
    size_t      word_len;
} sk_scan_t;

static bool
sk_scan_word(sk_scan_t *scan, char terminator)
{
    scan->word = scan->p;

    while (scan->p < scan->end && *scan->p > ' ') {
        scan->p++;
    }

    scan->word_len = (size_t) (scan->p - scan->word);
    return scan->word_len > 0 && scan->p < scan->end
           && *scan->p++ == terminator;
}

static bool
sk_scan_was(const sk_scan_t *scan, const char *word)
{
    return scan->word_len == strlen(word)
           && memcmp(scan->word, word, scan->word_len) == 0;
}

static bool
sk_scan_keyword(sk_scan_t *scan, const char *word)
{
    return sk_scan_word(scan, ' ') && sk_scan_was(scan, word);
}

static bool
sk_scan_number(sk_scan_t *scan, char terminator, uint64_t *value)
{
    return sk_scan_word(scan, terminator)
           && sk_digits_parse(scan->word, scan->word_len, value);
}

static bool
sk_scan_count(sk_scan_t *scan, char terminator, unsigned max, unsigned *count)
{
    uint64_t value;

    if (!sk_scan_number(scan, terminator, &value) || value < 1 || value > max) {
        return false;
    }

    *count = (unsigned) value;
    return true;
}

bool
sk_trust_parse(sk_trust_t *trust, const char *text, size_t len)
{
    sk_scan_t scan = {text, text + len, NULL, 0};
    unsigned  lease;

    if (!sk_scan_keyword(&scan, "skein") || !sk_scan_keyword(&scan, "1")
        || !sk_scan_count(&scan, ' ', SK_MAX_LEASE_MS, &lease)
        || !sk_scan_number(&scan, '\n', &trust->watermark))
    {
        return false;
    }

    trust->lease_ms = lease;
    trust->cluster = scan.p;
    trust->cluster_len = (size_t) (scan.end - scan.p);
    return true;
}

static bool
sk_node_parse(sk_node_t *node, sk_scan_t *scan)
{
    if (!sk_scan_keyword(scan, "node") || !sk_scan_word(scan, ' ')) {
        return false;
    }

    node->name_hash = sk_hash(scan->word, scan->word_len, 0);

    if (!sk_scan_word(scan, ' ') || scan->word_len >= SK_ADDRESS_MAX) {
        return false;
    }

    *sk_copy(node->address, scan->word, scan->word_len) = '\0';

    if (!sk_scan_count(scan, ' ', SK_MAX_WEIGHT, &node->weight)
        || !sk_scan_count(scan, ' ', SK_POOL_GRAPH | SK_POOL_TIMELINES,
                          &node->pools)
        || !sk_scan_number(scan, ' ', &node->generation)
        || !sk_scan_word(scan, '\n'))
    {
        return false;
    }

    node->status = sk_scan_was(scan, "in")    ? SK_NODE_IN
                   : sk_scan_was(scan, "out") ? SK_NODE_OUT
                                              : SK_NODE_GONE;

    return node->status != SK_NODE_GONE || sk_scan_was(scan, "gone");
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
    sk_scan_t     scan = {text, text + len, NULL, 0};
    sk_cluster_t *cluster = calloc(1, sizeof(*cluster));
    bool          good;

    if (cluster == NULL) {
        return NULL;
    }

    good = sk_scan_keyword(&scan, "replicas")
           && sk_scan_count(&scan, '\n', SK_MAX_REPLICAS, &cluster->replicas);

    while (good && scan.p < scan.end) {
        good = cluster->node_count < SK_MAX_NODES
               && sk_node_parse(&cluster->nodes[cluster->node_count++], &scan);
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
