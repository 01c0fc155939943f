#include "ngx_http_skein_gate.h"

static bool
ngx_http_skein_blockers_open(ngx_http_skein_value_t *value, const sk_key_t *key)
{
    return sk_timeline_open((sk_timeline_t *) value->view, key,
                            value->bytes.data, value->bytes.len);
}

static const ngx_http_skein_format_t ngx_http_skein_blockers_format = {
    sizeof(sk_timeline_t), ngx_http_skein_blockers_open};

static ngx_int_t
ngx_http_skein_gate_fetch(ngx_http_skein_gate_t       *gate,
                          const ngx_http_skein_slot_t *guarded)
{
    sk_key_t key = {SK_KIND_BLOCKERS, 1, gate->caller.user, SK_HEAD};

    ngx_http_skein_fetch_t *fetch = guarded->fetch;

    if (gate->slot == NULL) {
        gate->slot = ngx_http_skein_fetch_add(fetch, &key,
                                              &ngx_http_skein_blockers_format);
        if (gate->slot == NULL) {
            return NGX_DECLINED;
        }
    }

    if (gate->slot->pending) {
        return NGX_AGAIN;
    }

    if (gate->slot->value != NULL) {
        if (guarded->value->serial <= gate->asked_after) {
            return NGX_OK;
        }

        /* The page is the newer, so it may hold what came after a block. */
        ngx_http_skein_fetch_reset(gate->slot);
    }

    gate->asked_after = fetch->cache->local.serials;

    return ngx_http_skein_fetch_ask(gate->slot) == NGX_OK ? NGX_AGAIN
                                                          : NGX_DECLINED;
}

ngx_int_t
ngx_http_skein_gate_pass(ngx_http_skein_gate_t       *gate,
                         const ngx_http_skein_slot_t *guarded, unsigned guards,
                         bool mixed)
{
    ngx_int_t rc;
    uint64_t  viewer = gate->caller.user, owner = guarded->key.owner;

    gate->blockers = NULL;

    if (viewer == owner
        || (viewer == SK_NO_ID && gate->caller.role == NGX_HTTP_SKEIN_SERVICE))
    {
        guards = 0;
    }

    if (guards & SK_GUARD_PROTECTED) {
        return NGX_DECLINED;
    }

    if (viewer == SK_NO_ID || !(mixed || guards & SK_GUARD_BLOCKER)) {
        return NGX_OK;
    }

    rc = ngx_http_skein_gate_fetch(gate, guarded);
    if (rc != NGX_OK) {
        return rc;
    }

    gate->blockers = (const sk_timeline_t *) gate->slot->value->view;

    return gate->blockers->facts.crowded
                   || sk_timeline_hides(gate->blockers, owner)
               ? NGX_DECLINED
               : NGX_OK;
}
