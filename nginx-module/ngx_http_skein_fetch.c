#include "ngx_http_skein_fetch.h"

#include "ngx_http_skein_journal.h"

/* Neighbouring requests take the same replica, so that they can share gets. */
#define FETCHES_PER_TURN 16

#define ALL_REPLICAS ((1U << SK_MAX_REPLICAS) - 1)

static void ngx_http_skein_fetch_answered(ngx_http_skein_link_t *link,
                                          ngx_http_skein_get_t  *get,
                                          const sk_reply_t      *reply);

static ngx_int_t
ngx_http_skein_slot_wait(ngx_http_skein_slot_t *slot,
                         ngx_http_skein_link_t *link,
                         const sk_command_t *command, uint64_t hash)
{
    ngx_http_skein_get_t *get;

    get = ngx_http_skein_link_get(link, command, hash,
                                  ngx_http_skein_fetch_answered);
    if (get == NULL) {
        return NGX_DECLINED;
    }

    ngx_queue_insert_tail(&get->waiters, &slot->waiting);
    slot->pending = 1;
    slot->fetch->pending++;

    return NGX_OK;
}

static void
ngx_http_skein_slot_leave(ngx_http_skein_slot_t *slot)
{
    ngx_queue_remove(&slot->waiting);
    slot->pending = 0;
    slot->fetch->pending--;
}

static void
ngx_http_skein_slot_empty(ngx_http_skein_slot_t *slot)
{
    if (slot->value != NULL) {
        ngx_http_skein_value_release(slot->value);
        slot->value = NULL;
    }
}

static ngx_http_skein_slot_t *
ngx_http_skein_first_waiter(ngx_http_skein_get_t *get)
{
    return ngx_queue_data(ngx_queue_head(&get->waiters), ngx_http_skein_slot_t,
                          waiting);
}

static bool
ngx_http_skein_value_stands(const ngx_http_skein_value_t *value,
                            const ngx_http_skein_link_t  *link,
                            const sk_reply_t             *reply)
{
    return value->cas == reply->cas && value->connection == link->serial;
}

/* Lets the kept value stand if its CAS does; otherwise asks for the bytes. */
static void
ngx_http_skein_slot_confirm(ngx_http_skein_slot_t *slot,
                            ngx_http_skein_link_t *link,
                            ngx_http_skein_get_t *get, const sk_reply_t *reply)
{
    bool         found = reply != NULL && reply->found;
    sk_command_t command;

    if (found && ngx_http_skein_value_stands(slot->value, link, reply)) {
        return;
    }

    ngx_http_skein_value_forget(slot->value);
    ngx_http_skein_slot_empty(slot);

    if (found) {
        command = get->command;
        command.type = SK_GET_VALUE;
        ngx_http_skein_slot_wait(slot, link, &command, get->hash);
    }
}

/* Returns a value with one owner, or NULL if the bytes are no valid one. */
static ngx_http_skein_value_t *
ngx_http_skein_fetch_receive(ngx_http_skein_link_t *link,
                             ngx_http_skein_get_t *get, const sk_reply_t *reply)
{
    ngx_http_skein_slot_t  *slot = ngx_http_skein_first_waiter(get);
    ngx_http_skein_local_t *local = &slot->fetch->cache->local;
    ngx_http_skein_name_t   name = {&slot->key, slot->generation, get->hash};
    ngx_http_skein_value_t *value;

    value = ngx_http_skein_local_find(local, &name);

    if (value != NULL) {
        if (ngx_http_skein_value_stands(value, link, reply)) {
            value->owners++;
            return value;
        }

        ngx_http_skein_value_forget(value);
    }

    value = ngx_http_skein_value_create(&name, reply, slot->format->view_size);
    if (value == NULL) {
        return NULL;
    }

    if (!slot->format->open(value, &slot->key)) {
        ngx_http_skein_value_release(value);
        return NULL;
    }

    value->connection = link->serial;
    value->serial = ++local->serials;
    ngx_http_skein_local_keep(local, value);

    if (slot->format->arrived != NULL) {
        slot->format->arrived(value, link, local);
    }

    return value;
}

static void
ngx_http_skein_fetch_answered(ngx_http_skein_link_t *link,
                              ngx_http_skein_get_t *get,
                              const sk_reply_t *reply)
{
    ngx_http_skein_slot_t  *slot;
    ngx_http_skein_value_t *value = NULL;

    if (reply && reply->value && !ngx_queue_empty(&get->waiters)) {
        value = ngx_http_skein_fetch_receive(link, get, reply);
    }

    while (!ngx_queue_empty(&get->waiters)) {
        slot = ngx_http_skein_first_waiter(get);
        ngx_http_skein_slot_leave(slot);

        if (slot->value != NULL) {
            ngx_http_skein_slot_confirm(slot, link, get, reply);

        } else if (value != NULL) {
            value->owners++;
            slot->value = value;
            slot->fetch->transferred |= slot->format->arrived == NULL;
        }

        if (slot->value != NULL && slot->value->voucher < slot->voucher) {
            slot->value->voucher = slot->voucher;
        }

        /* A miss is final, so that the service refills this replica. */
        if (reply != NULL && !slot->pending) {
            slot->tried = ALL_REPLICAS;
        }

        /* Posted, since ending a request could destroy this very link. */
        if (slot->fetch->pending == 0) {
            ngx_post_event(&slot->fetch->done, &ngx_posted_events);
        }
    }

    if (value != NULL) {
        ngx_http_skein_value_release(value);
    }
}

/* Prefers a node that the request reads already. Returns n if none will do. */
static ngx_uint_t
ngx_http_skein_slot_choose(ngx_http_skein_slot_t *slot,
                           const sk_place_t *places, ngx_uint_t n)
{
    ngx_uint_t              i, replica, chosen = n;
    ngx_http_skein_fetch_t *fetch = slot->fetch;

    for (i = 0; i < n; i++) {
        replica = n == 1 ? 0 : (fetch->turn + i) % n;

        if (slot->tried >> replica & 1
            || fetch->cluster->links[places[replica].node]->down)
        {
            continue;
        }

        if (fetch->nodes_used >> places[replica].node & 1) {
            return replica;
        }

        if (chosen == n) {
            chosen = replica;
        }
    }

    return chosen;
}

static ngx_http_skein_value_t *
ngx_http_skein_slot_kept(ngx_http_skein_slot_t *slot, const sk_place_t *place,
                         uint64_t *hash)
{
    ngx_http_skein_value_t *kept;
    ngx_http_skein_fetch_t *fetch = slot->fetch;
    ngx_http_skein_local_t *local = &fetch->cache->local;

    *hash = ngx_http_skein_local_hash(local, sk_key_hash(&slot->key));
    slot->generation = place->generation;
    slot->node = place->node;

    kept = ngx_http_skein_local_find(
        local, &(ngx_http_skein_name_t){&slot->key, place->generation, *hash});

    return kept != NULL
                   && kept->connection
                          == fetch->cluster->links[slot->node]->serial
               ? kept
               : NULL;
}

/* Takes the kept value, and unless it is vouched for, sends for a check. */
static ngx_int_t
ngx_http_skein_slot_take(ngx_http_skein_slot_t  *slot,
                         ngx_http_skein_value_t *kept, uint64_t hash)
{
    sk_command_t            command;
    ngx_http_skein_fetch_t *fetch = slot->fetch;

    slot->vouched = kept && slot->voucher && kept->voucher == slot->voucher;

    if (!slot->vouched) {
        command.type = kept != NULL ? SK_GET_CAS : SK_GET_VALUE;
        command.key_len =
            sk_key_write(command.key, &slot->key, slot->generation);

        if (ngx_http_skein_slot_wait(slot, fetch->cluster->links[slot->node],
                                     &command, hash)
            != NGX_OK)
        {
            return NGX_DECLINED;
        }
    }

    if (kept != NULL) {
        kept->owners++;
        slot->value = kept;
    }

    fetch->nodes_used |= (uint64_t) 1 << slot->node;

    return NGX_OK;
}

/* Gives the node's journal, read or on its way. NULL if it cannot be asked. */
static ngx_http_skein_slot_t *
ngx_http_skein_fetch_journal(ngx_http_skein_fetch_t *fetch, unsigned node)
{
    static const sk_key_t key = {SK_KIND_JOURNAL, 2, 0, SK_HEAD};

    uint64_t                hash;
    ngx_http_skein_slot_t  *slot;
    ngx_http_skein_value_t *kept;
    const sk_cluster_t     *ring = fetch->cluster->ring;

    if (fetch->journals_asked >> node & 1) {
        return fetch->journals[node];
    }

    if (fetch->journals == NULL) {
        fetch->journals = ngx_palloc(
            fetch->request->pool, ring->node_count * sizeof(*fetch->journals));
    }

    slot =
        ngx_http_skein_fetch_add(fetch, &key, &ngx_http_skein_journal_format);
    if (fetch->journals == NULL || slot == NULL) {
        return NULL;
    }

    kept = ngx_http_skein_slot_kept(
        slot, &(sk_place_t){node, ring->nodes[node].generation}, &hash);

    if (ngx_http_skein_slot_take(slot, kept, hash) != NGX_OK) {
        return NULL;
    }

    fetch->journals_asked |= (uint64_t) 1 << node;
    fetch->journals[node] = slot;

    return slot;
}

static ngx_int_t
ngx_http_skein_slot_ask_node(ngx_http_skein_slot_t *slot,
                             const sk_place_t      *place)
{
    uint64_t                hash;
    ngx_http_skein_fetch_t *fetch = slot->fetch;
    ngx_http_skein_slot_t  *journal = NULL;
    ngx_http_skein_value_t *kept = ngx_http_skein_slot_kept(slot, place, &hash);

    if (!slot->format->journaled || !fetch->has_journals) {
        return ngx_http_skein_slot_take(slot, kept, hash);
    }

    /* A value that is fetched now needs no journal until it is asked again. */
    slot->voucher = fetch->cluster->links[place->node]->journal.voucher;

    if (kept != NULL) {
        journal = ngx_http_skein_fetch_journal(fetch, place->node);

        if (journal == NULL || !journal->pending) {
            slot->voucher = ngx_http_skein_journal_voucher(
                journal != NULL ? journal->value : NULL);
        }
    }

    if (ngx_http_skein_slot_take(slot, kept, hash) != NGX_OK) {
        return NGX_DECLINED;
    }

    if (slot->vouched && journal != NULL && journal->pending) {
        slot->presumed = slot->pending = fetch->presumes = 1;
    }

    return NGX_OK;
}

/* Asks again for each presumed value that its journal has not borne out. */
static void
ngx_http_skein_fetch_review(ngx_http_skein_fetch_t *fetch)
{
    uint64_t               voucher;
    ngx_http_skein_slot_t *slot;

    fetch->presumes = 0;

    for (slot = fetch->slots; slot != NULL; slot = slot->next) {
        if (!slot->presumed) {
            continue;
        }

        slot->presumed = slot->pending = 0;
        voucher =
            ngx_http_skein_journal_voucher(fetch->journals[slot->node]->value);

        /* A journal reaches only the values that are still kept. */
        if (voucher == 0 || slot->value->voucher != voucher
            || slot->value->keeper == NULL)
        {
            ngx_http_skein_fetch_reset(slot);
            ngx_http_skein_fetch_ask(slot);
        }
    }
}

bool
ngx_http_skein_fetch_journals(ngx_http_skein_fetch_t *fetch, sk_pool_e pool)
{
    bool                   asked = false;
    unsigned               node;
    ngx_http_skein_link_t *link;

    for (node = 0; node < fetch->cluster->ring->node_count; node++) {
        link = fetch->cluster->links[node];

        if (link != NULL && !link->down
            && fetch->cluster->ring->nodes[node].pools & pool
            && ngx_http_skein_fetch_journal(fetch, node) != NULL)
        {
            asked = true;
        }
    }

    return asked;
}

void
ngx_http_skein_fetch_renew(ngx_http_skein_fetch_t *fetch)
{
    fetch->journals_asked = 0;
    fetch->fresh_after = fetch->cache->local.serials;
}

ngx_int_t
ngx_http_skein_fetch_ask(ngx_http_skein_slot_t *slot)
{
    ngx_uint_t n, replica;
    sk_place_t places[SK_MAX_REPLICAS];

    n = sk_cluster_place(slot->fetch->cluster->ring, &slot->key, places);

    do {
        replica = ngx_http_skein_slot_choose(slot, places, n);
        if (replica == n) {
            return NGX_DECLINED;
        }

        slot->tried |= 1U << replica;

    } while (ngx_http_skein_slot_ask_node(slot, &places[replica]) != NGX_OK);

    return NGX_OK;
}

ngx_http_skein_slot_t *
ngx_http_skein_fetch_add(ngx_http_skein_fetch_t *fetch, const sk_key_t *key,
                         const ngx_http_skein_format_t *format)
{
    ngx_http_skein_slot_t *slot;

    slot = ngx_palloc(fetch->request->pool, sizeof(*slot));

    if (slot != NULL) {
        *slot = (ngx_http_skein_slot_t){
            .key = *key, .format = format, .fetch = fetch};
        slot->next = fetch->slots;
        fetch->slots = slot;
    }

    return slot;
}

void
ngx_http_skein_fetch_reset(ngx_http_skein_slot_t *slot)
{
    ngx_http_skein_slot_empty(slot);
    slot->vouched = 0;
    slot->tried = 0;
}

void
ngx_http_skein_fetch_doubt(ngx_http_skein_fetch_t       *fetch,
                           const ngx_http_skein_value_t *current)
{
    ngx_http_skein_slot_t *slot;

    for (slot = fetch->slots; slot != NULL; slot = slot->next) {
        if (slot->vouched && slot->voucher != current->serial
            && slot->voucher != NGX_HTTP_SKEIN_LASTING
            && !slot->format->journaled)
        {
            ngx_http_skein_fetch_reset(slot);
            slot->voucher = current->serial;
            ngx_http_skein_fetch_ask(slot);
        }
    }
}

void
ngx_http_skein_fetch_cancel(ngx_http_skein_fetch_t *fetch)
{
    ngx_http_skein_slot_t *slot;

    for (slot = fetch->slots; fetch->pending > 0; slot = slot->next) {
        if (slot->pending && !slot->presumed) {
            ngx_http_skein_slot_leave(slot);
        }
    }

    if (fetch->done.posted) {
        ngx_delete_posted_event(&fetch->done);
    }

    /* A slow client must not keep a removed node's connection open. */
    ngx_http_skein_cluster_release(fetch->cluster);
    fetch->cluster = NULL;
}

bool
ngx_http_skein_fetch_pass_on(ngx_http_skein_fetch_t *fetch)
{
    ngx_http_skein_fetch_cancel(fetch);

    return !fetch->stale;
}

static void
ngx_http_skein_fetch_cleanup(void *data)
{
    ngx_http_skein_fetch_t *fetch = data;
    ngx_http_skein_slot_t  *slot;

    ngx_http_skein_fetch_cancel(fetch);

    for (slot = fetch->slots; slot != NULL; slot = slot->next) {
        ngx_http_skein_slot_empty(slot);
    }
}

static void
ngx_http_skein_fetch_done(ngx_event_t *ev)
{
    ngx_http_skein_fetch_t *fetch = ev->data;
    ngx_connection_t       *c = fetch->request->connection;

    ngx_http_set_log_request(c->log, fetch->request);

    if (fetch->presumes) {
        ngx_http_skein_fetch_review(fetch);
    }

    if (fetch->pending == 0) {
        fetch->handler(fetch);
    }

    ngx_http_run_posted_requests(c);
}

ngx_int_t
ngx_http_skein_fetch_start(ngx_http_skein_fetch_t *fetch, ngx_http_request_t *r,
                           ngx_http_skein_cache_t *cache,
                           ngx_http_skein_fetch_pt handler)
{
    ngx_pool_cleanup_t    *cleanup;
    ngx_http_skein_trust_e trust = ngx_http_skein_trust_now(&cache->trust);

    if (trust == NGX_HTTP_SKEIN_UNTRUSTED) {
        return NGX_DECLINED;
    }

    cleanup = ngx_pool_cleanup_add(r->pool, 0);
    if (cleanup == NULL) {
        return NGX_ERROR;
    }

    cleanup->handler = ngx_http_skein_fetch_cleanup;
    cleanup->data = fetch;

    fetch->request = r;
    fetch->watermark = cache->trust.watermark;
    fetch->stale = (trust == NGX_HTTP_SKEIN_STALE);
    fetch->cache = cache;
    fetch->cluster = cache->trust.cluster;
    fetch->cluster->owners++;
    fetch->handler = handler;
    fetch->has_journals = cache->trust.policy.layout != 0;
    fetch->fresh_after = cache->local.serials;
    fetch->turn = cache->fetches++ / FETCHES_PER_TURN;

    fetch->done.handler = ngx_http_skein_fetch_done;
    fetch->done.data = fetch;
    fetch->done.log = r->connection->log;

    return NGX_OK;
}
