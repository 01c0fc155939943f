/* Input: the trust state. */

#include "fuzz.h"
#include "sk_cluster.h"

static void
check_places(const sk_cluster_t *cluster, const sk_key_t *key)
{
    sk_place_t       places[SK_MAX_REPLICAS];
    const sk_node_t *node;
    unsigned         i, j, n = sk_cluster_place(cluster, key, places);

    assert(n <= cluster->replicas);

    for (i = 0; i < n; i++) {
        assert(places[i].node < cluster->node_count);
        node = &cluster->nodes[places[i].node];
        assert(node->status == SK_NODE_IN);
        assert(strlen(node->address) < SK_ADDRESS_MAX);

        for (j = 0; j < i; j++) {
            assert(places[j].node != places[i].node);
        }
    }
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char   *text = (const char *) data;
    sk_trust_t    trust;
    sk_cluster_t *cluster;
    uint64_t      owner;

    if (!sk_trust_parse(&trust, text, size)) {
        return 0;
    }

    assert(trust.lease_ms > 0);
    assert(strlen(trust.policy.audience) - 1 < SK_AUDIENCE_MAX);
    assert(trust.cluster + trust.cluster_len == text + size);
    cluster = sk_cluster_parse(trust.cluster, trust.cluster_len);

    for (owner = 0; cluster != NULL && owner < 4; owner++) {
        check_places(cluster, &(sk_key_t){"F", 1, owner, owner * 200});
        check_places(cluster, &(sk_key_t){"P", 1, owner, SK_HEAD});
        check_places(cluster, &(sk_key_t){"Cp", 2, owner, SK_HEAD});
    }

    sk_cluster_free(cluster);
    return 0;
}

void
make_seeds(void)
{
    fuzz_seed_text("skein 3 1000 0\nreads public\nstale 0\naudience skein\n"
                   "replicas 1\n"
                   "node a:1 127.0.0.1:1 1 3 5 in\n");
    fuzz_seed_text("skein 3 200 9223372036854775807\n"
                   "cards 4294967295\nids text\n"
                   "reads owner\nstale 600\naudience a b\nreplicas 2\n"
                   "node a:1 127.0.0.1:1 2 1 5 in\n"
                   "node b:2 [::1]:2 1 2 6 out\n"
                   "node c:3 127.0.0.1:3 1 3 7 gone\n"
                   "node d:4 127.0.0.1:4 1 3 9223372036854775807 in\n");
}
