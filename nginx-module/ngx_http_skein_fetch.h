/*
 * A request's reads from the cache: keys in, validated values out, in as many
 * rounds as the reader needs. It knows nothing of what the values mean.
 *
 *     start ──> add, ask ... ──> handler ──> add, ask ... ──> handler
 *
 * All is given back when the request ends, whenever that is.
 */

#ifndef NGX_HTTP_SKEIN_FETCH_H
#define NGX_HTTP_SKEIN_FETCH_H

#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "ngx_http_skein_local.h"
#include "ngx_http_skein_trust.h"

/* The voucher of a value that never changes. */
#define NGX_HTTP_SKEIN_LASTING UINT64_MAX

typedef struct ngx_http_skein_fetch_s ngx_http_skein_fetch_t;
typedef struct ngx_http_skein_slot_s  ngx_http_skein_slot_t;

/* What one worker's requests share. */
typedef struct {
    ngx_http_skein_trust_t trust;
    ngx_http_skein_local_t local;
    ngx_uint_t             fetches;
} ngx_http_skein_cache_t;

/* A key must always be read with the same format. */
typedef struct {
    size_t view_size;

    /* Validates the bytes and fills in the view, once for each value. */
    bool (*open)(ngx_http_skein_value_t *value, const sk_key_t *key);

    /* If set, it is told of each value that has opened, in the link's order. */
    void (*arrived)(ngx_http_skein_value_t *value, ngx_http_skein_link_t *link,
                    ngx_http_skein_local_t *local);

    /* Each change is told to the node's journal (ngx_http_skein_journal.h). */
    bool journaled;
} ngx_http_skein_format_t;

struct ngx_http_skein_slot_s {
    /*
     * In the handler: the current value, or NULL if the replica had none or
     * failed. Right after an ask: the locally kept one, good only for guessing.
     */
    ngx_http_skein_value_t *value;

    /*
     * May be set before an ask, to the serial of a value whose CAS moves after
     * every change to this key. A kept value that was confirmed later than that
     * one arrived is then `vouched`: taken with no get, and current only if the
     * handler finds the voucher current (ngx_http_skein_fetch_doubt).
     */
    uint64_t voucher;

    sk_key_t                       key;
    uint64_t                       generation; /* of the last ask */
    const ngx_http_skein_format_t *format;
    ngx_http_skein_fetch_t        *fetch;
    ngx_http_skein_slot_t         *next;
    ngx_queue_t                    waiting;
    unsigned                       tried:SK_MAX_REPLICAS; /* a bit for each */
    unsigned                       pending:1;
    unsigned                       vouched:1;

    /* Pending on the journal of this node, and not on a get of its own. */
    unsigned presumed:1;
    unsigned node:6;
};

/* Runs from the event loop, once every ask has its answer. */
typedef void (*ngx_http_skein_fetch_pt)(ngx_http_skein_fetch_t *fetch);

struct ngx_http_skein_fetch_s {
    ngx_http_request_t *request;
    uint64_t            watermark; /* as it was before any get was queued */
    unsigned            stale:1;
    unsigned            transferred:1; /* some value was not kept locally */

    /* No journal that the request goes by was read before this serial came. */
    uint64_t fresh_after;

    ngx_http_skein_slot_t **journals;       /* by node */
    uint64_t                journals_asked; /* a bit for each node */
    unsigned                has_journals:1;
    unsigned                presumes:1;

    ngx_http_skein_cache_t   *cache;
    ngx_http_skein_cluster_t *cluster;
    ngx_http_skein_fetch_pt   handler;
    ngx_http_skein_slot_t    *slots;
    ngx_uint_t                pending;
    ngx_uint_t                turn;
    uint64_t                  nodes_used; /* a bit for each */
    ngx_event_t               done;
};

/* `fetch` is zeroed and in the request's pool. NGX_DECLINED without trust. */
ngx_int_t ngx_http_skein_fetch_start(ngx_http_skein_fetch_t *fetch,
                                     ngx_http_request_t     *r,
                                     ngx_http_skein_cache_t *cache,
                                     ngx_http_skein_fetch_pt handler);

/* The key's kind must last as long as the request. NULL without memory. */
ngx_http_skein_slot_t *
ngx_http_skein_fetch_add(ngx_http_skein_fetch_t *fetch, const sk_key_t *key,
                         const ngx_http_skein_format_t *format);

/*
 * Asks a replica for an empty slot's value. A journal that was read already may
 * give it at once. If the handler finds it still empty
 * and needs it, ask again: another replica stands in for a link that failed.
 * NGX_DECLINED after a miss, or when no replica is left.
 */
ngx_int_t ngx_http_skein_fetch_ask(ngx_http_skein_slot_t *slot);

/* Sends early for the journals of a pool's nodes. False if none was asked. */
bool
ngx_http_skein_fetch_journals(ngx_http_skein_fetch_t *fetch, sk_pool_e pool);

/* With nothing presumed: later asks give what is current as of now. */
void ngx_http_skein_fetch_renew(ngx_http_skein_fetch_t *fetch);

/* Drops the answer of a slot that is not pending, so it can be asked anew. */
void ngx_http_skein_fetch_reset(ngx_http_skein_slot_t *slot);

/* Asks again for the slots that were vouched for by any but `current`. */
void ngx_http_skein_fetch_doubt(ngx_http_skein_fetch_t       *fetch,
                                const ngx_http_skein_value_t *current);

/* Ends it, for another to go on from what it read. False if that is stale. */
bool ngx_http_skein_fetch_pass_on(ngx_http_skein_fetch_t *fetch);

/* Makes sure that the handler is not called again. Values stay. */
void ngx_http_skein_fetch_cancel(ngx_http_skein_fetch_t *fetch);

#endif /* NGX_HTTP_SKEIN_FETCH_H */
