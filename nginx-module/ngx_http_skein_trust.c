#include "ngx_http_skein_trust.h"

#include "sk_block.h"
#include "sk_digits.h"

#define POLLS_PER_LEASE  5
#define MIN_INTERVAL     10
#define FIRST_INTERVAL   50
#define MIN_POLL_TIMEOUT 2000
#define GREETING_PAUSE   1000

/* Not nginx's cached time, which stands still while the worker does. */
static uint64_t
ngx_http_skein_clock(void)
{
    struct timespec now;

#ifdef CLOCK_BOOTTIME
    clock_gettime(CLOCK_BOOTTIME, &now);
#else
    clock_gettime(CLOCK_MONOTONIC, &now);
#endif

    return (uint64_t) now.tv_sec * 1000 + (uint64_t) now.tv_nsec / 1000000;
}

ngx_http_skein_trust_e
ngx_http_skein_trust_now(ngx_http_skein_trust_t *trust)
{
    uint64_t age;

    if (trust->cluster == NULL) {
        return NGX_HTTP_SKEIN_UNTRUSTED;
    }

    age = ngx_http_skein_clock() - trust->granted;

    if (age < trust->lease) {
        return NGX_HTTP_SKEIN_TRUSTED;
    }

    age -= trust->lease;

    return age < trust->max_stale
                   && age / 1000 < trust->policy.max_stale_seconds
               ? NGX_HTTP_SKEIN_STALE
               : NGX_HTTP_SKEIN_UNTRUSTED;
}

void
ngx_http_skein_cluster_release(ngx_http_skein_cluster_t *cluster)
{
    ngx_uint_t i;

    if (cluster == NULL || --cluster->owners > 0) {
        return;
    }

    for (i = 0; i < SK_MAX_NODES; i++) {
        if (cluster->links[i] != NULL) {
            ngx_http_skein_link_release(cluster->links[i]);
        }
    }

    if (cluster->ring != NULL) {
        sk_cluster_free(cluster->ring);
    }

    ngx_free(cluster);
}

/* A node that stays keeps its connection, and so its locally kept values. */
static ngx_http_skein_link_t *
ngx_http_skein_trust_link(ngx_http_skein_trust_t *trust, char *address,
                          ngx_pool_t *scratch)
{
    ngx_uint_t                i;
    ngx_addr_t                addr;
    ngx_http_skein_link_t    *link;
    ngx_http_skein_cluster_t *old = trust->cluster;

    for (i = 0; old != NULL && i < old->ring->node_count; i++) {
        link = old->links[i];

        if (link && ngx_strcmp(old->ring->nodes[i].address, address) == 0) {
            link->owners++;
            return link;
        }
    }

    if (ngx_parse_addr_port(scratch, &addr, (u_char *) address,
                            ngx_strlen(address))
        != NGX_OK)
    {
        return NULL;
    }

    link = ngx_http_skein_link_create(&addr, trust->timeout);
    if (link != NULL) {
        link->probes = 1;
        link->counts = &trust->counts;
    }

    return link;
}

static ngx_int_t
ngx_http_skein_trust_link_nodes(ngx_http_skein_trust_t   *trust,
                                ngx_http_skein_cluster_t *cluster)
{
    ngx_int_t   rc = NGX_OK;
    ngx_uint_t  i;
    sk_node_t  *node;
    ngx_pool_t *scratch = ngx_create_pool(1024, ngx_cycle->log);

    if (scratch == NULL) {
        return NGX_ERROR;
    }

    for (i = 0; rc == NGX_OK && i < cluster->ring->node_count; i++) {
        node = &cluster->ring->nodes[i];

        if (node->status == SK_NODE_IN) {
            cluster->links[i] =
                ngx_http_skein_trust_link(trust, node->address, scratch);
            rc = cluster->links[i] != NULL ? NGX_OK : NGX_ERROR;
        }
    }

    ngx_destroy_pool(scratch);

    return rc;
}

static ngx_int_t
ngx_http_skein_trust_set_cluster(ngx_http_skein_trust_t *trust,
                                 const char *text, size_t len)
{
    ngx_http_skein_cluster_t *cluster = trust->cluster;

    if (cluster != NULL && cluster->text_len == len
        && ngx_memcmp(cluster->text, text, len) == 0)
    {
        return NGX_OK;
    }

    cluster = ngx_calloc(sizeof(*cluster) + len, ngx_cycle->log);
    if (cluster == NULL) {
        return NGX_ERROR;
    }

    cluster->owners = 1;
    cluster->ring = sk_cluster_parse(text, len);
    cluster->text_len = len;
    ngx_memcpy(cluster->text, text, len);

    if (cluster->ring == NULL
        || ngx_http_skein_trust_link_nodes(trust, cluster) != NGX_OK)
    {
        ngx_http_skein_cluster_release(cluster);
        return NGX_ERROR;
    }

    ngx_http_skein_cluster_release(trust->cluster);
    trust->cluster = cluster;

    return NGX_OK;
}

static void
ngx_http_skein_trust_move_on(ngx_http_skein_trust_t *trust)
{
    trust->current = (trust->current + 1) % trust->addresses.nelts;
}

static void
ngx_http_skein_trust_answered(ngx_http_skein_link_t *link,
                              ngx_http_skein_get_t *get,
                              const sk_reply_t *reply)
{
    sk_trust_t                state;
    ngx_http_skein_control_t *control = link->data;
    ngx_http_skein_trust_t   *trust = control->trust;

    if (control->asked < trust->granted) {
        /* A later poll of another address has overtaken it. */
        return;
    }

    if (reply != NULL && reply->found
        && sk_trust_parse(&state, (const char *) reply->value, reply->value_len)
        && ngx_http_skein_trust_set_cluster(trust, state.cluster,
                                            state.cluster_len)
               == NGX_OK)
    {
        if (ngx_strcmp(trust->policy.audience, state.policy.audience) != 0) {
            trust->rules_serial++;
        }

        trust->policy = state.policy;
        trust->granted = control->asked;
        trust->lease = state.lease_ms;
        trust->watermark = state.watermark;
        trust->current = control - trust->controls;
        trust->complained = 0;
        return;
    }

    if (reply != NULL && !trust->complained) {
        trust->complained = 1;
        ngx_log_error(NGX_LOG_ERR, &link->log, 0,
                      "skein: no usable trust state came; \"skein_control\" "
                      "must name the trust port of a service of this version");
    }

    if (control == &trust->controls[trust->current]) {
        ngx_http_skein_trust_move_on(trust);
    }
}

/* An answer that cannot be read leaves no keys, and the next poll asks anew. */
static void
ngx_http_skein_trust_keys_answered(ngx_http_skein_link_t *link,
                                   ngx_http_skein_get_t  *get,
                                   const sk_reply_t      *reply)
{
    const char               *text;
    ngx_http_skein_control_t *control = link->data;
    ngx_http_skein_trust_t   *trust = control->trust;

    if (reply == NULL || control->asked < trust->provider_asked) {
        return;
    }

    trust->provider_asked = control->asked;
    text = (const char *) reply->value;

    if (!sk_provider_stands(trust->provider, text, reply->value_len)) {
        sk_provider_free(trust->provider);
        trust->provider = sk_provider_parse(text, reply->value_len);
        trust->rules_serial++;
    }
}

/*
 * A get of its own, which the service answers even without its database. It
 * goes ahead of the trust state's, so no lease begins with older keys.
 */
static bool
ngx_http_skein_trust_ask_keys(ngx_http_skein_control_t *control)
{
    char          *end;
    sk_command_t   command = {.type = SK_GET_PLAIN};
    sk_provider_t *provider = control->trust->provider;

    end = sk_digits_write(sk_put(command.key, SK_PROVIDER_KEY),
                          provider != NULL ? provider->version : 0);
    command.key_len = (size_t) (end - command.key);

    return ngx_http_skein_link_get(control->link, &command, 0,
                                   ngx_http_skein_trust_keys_answered)
           != NULL;
}

void
ngx_http_skein_trust_sample(ngx_http_skein_trust_t *trust, const sk_key_t *key)
{
    ngx_http_skein_sample_t *sample;

    sample = &trust->samples[trust->sampled++ % NGX_HTTP_SKEIN_SAMPLES];
    sample->owner = key->owner;
    sample->kind_len = key->kind_len;
    ngx_memcpy(sample->kind, key->kind, key->kind_len);
}

/* SK_TRUST_KEY, the counts, then /KIND:OWNER for each sample that fits. */
static void
ngx_http_skein_trust_command(ngx_http_skein_trust_t *trust,
                             sk_command_t           *command)
{
    char                    *p = sk_put(command->key, SK_TRUST_KEY);
    size_t                   room;
    ngx_uint_t               i;
    ngx_http_skein_sample_t *sample;

    _Static_assert(sizeof(SK_TRUST_KEY) + NGX_HTTP_SKEIN_COUNTS_TEXT_MAX
                       <= sizeof(command->key),
                   "the counts must fit in a poll");

    p = ngx_http_skein_counts_take(&trust->counts, p);

    for (i = 0; i < NGX_HTTP_SKEIN_SAMPLES; i++) {
        sample = &trust->samples[i];
        room = sizeof(command->key) - (size_t) (p - command->key);

        if (sample->kind_len > 0
            && sample->kind_len + 2 + SK_DIGITS_MAX <= room)
        {
            p = sk_copy(sk_put(p, "/"), sample->kind, sample->kind_len);
            p = sk_digits_write(sk_put(p, ":"), sample->owner);
        }

        sample->kind_len = 0;
    }

    command->type = SK_GET_PLAIN;
    command->key_len = (size_t) (p - command->key);
}

static void
ngx_http_skein_trust_greeted(ngx_http_skein_link_t *link,
                             ngx_http_skein_get_t *get, const sk_reply_t *reply)
{
    /* The answer is empty. */
}

/* So a service that stands by can tell whether nginx could turn to it. */
static void
ngx_http_skein_trust_greet_others(ngx_http_skein_trust_t *trust)
{
    char                     *end;
    uint64_t                  now = ngx_http_skein_clock();
    ngx_uint_t                i;
    sk_command_t              command = {.type = SK_GET_PLAIN};
    ngx_http_skein_control_t *control;

    end = sk_digits_write(sk_put(command.key, SK_STANDBY_KEY), SK_FORMAT);
    command.key_len = (size_t) (end - command.key);

    for (i = 0; i < trust->addresses.nelts; i++) {
        control = &trust->controls[i];

        if (i != trust->current && control->link->pending == 0
            && now - control->greeted >= GREETING_PAUSE)
        {
            control->greeted = now;
            ngx_http_skein_link_get(control->link, &command, 0,
                                    ngx_http_skein_trust_greeted);
        }
    }
}

static void
ngx_http_skein_trust_poll(ngx_event_t *ev)
{
    sk_command_t              command;
    ngx_msec_t                interval = FIRST_INTERVAL;
    ngx_http_skein_trust_t   *trust = ev->data;
    ngx_http_skein_control_t *control;

    if (ngx_exiting) {
        return;
    }

    /* Waiting for a silent service to time out would let the lease run out. */
    if (trust->controls[trust->current].link->pending > 0) {
        ngx_http_skein_trust_move_on(trust);
    }

    control = &trust->controls[trust->current];

    if (control->link->pending == 0) {
        control->asked = ngx_http_skein_clock();

        if (ngx_http_skein_trust_ask_keys(control)) {
            ngx_http_skein_trust_command(trust, &command);
            ngx_http_skein_link_get(control->link, &command, 0,
                                    ngx_http_skein_trust_answered);
        }
    }

    ngx_http_skein_trust_greet_others(trust);

    if (trust->cluster != NULL) {
        interval = ngx_max(trust->lease / POLLS_PER_LEASE, MIN_INTERVAL);
    }

    ngx_add_timer(ev, interval);
}

ngx_int_t
ngx_http_skein_trust_start(ngx_http_skein_trust_t *trust, ngx_cycle_t *cycle)
{
    ngx_uint_t                i, n = trust->addresses.nelts;
    ngx_addr_t               *addresses = trust->addresses.elts;
    ngx_http_skein_control_t *control;

    trust->controls = ngx_pcalloc(cycle->pool, n * sizeof(*control));
    if (trust->controls == NULL) {
        return NGX_ERROR;
    }

    for (i = 0; i < n; i++) {
        control = &trust->controls[i];
        control->trust = trust;
        control->link = ngx_http_skein_link_create(
            &addresses[i], ngx_max(trust->timeout, MIN_POLL_TIMEOUT));

        if (control->link == NULL) {
            return NGX_ERROR;
        }

        control->link->data = control;

        /* No request waits for a poll, so an exiting worker need not. */
        control->link->deadline.cancelable = 1;
    }

    trust->poll.handler = ngx_http_skein_trust_poll;
    trust->poll.data = trust;
    trust->poll.log = cycle->log;
    trust->poll.cancelable = 1;

    ngx_add_timer(&trust->poll, 0);

    return NGX_OK;
}

void
ngx_http_skein_trust_stop(ngx_http_skein_trust_t *trust)
{
    ngx_uint_t i;

    for (i = 0; i < trust->addresses.nelts; i++) {
        ngx_http_skein_link_release(trust->controls[i].link);
    }

    ngx_http_skein_cluster_release(trust->cluster);
    trust->cluster = NULL;

    sk_provider_free(trust->provider);
    trust->provider = NULL;
}
