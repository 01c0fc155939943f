#include "ngx_http_skein_gate.h"

#include "ngx_http_skein_cards.h"

static bool
ngx_http_skein_blockers_open(ngx_http_skein_value_t *value, const sk_key_t *key)
{
    return sk_timeline_open((sk_timeline_t *) value->view, key,
                            value->bytes.data, value->bytes.len);
}

static const ngx_http_skein_format_t ngx_http_skein_blockers_format = {
    .view_size = sizeof(sk_timeline_t),
    .open = ngx_http_skein_blockers_open,
    .journaled = true};

/* Gets one of the viewer's values, as it is after the guarded one was read. */
static ngx_int_t
ngx_http_skein_gate_fetch(ngx_http_skein_gate_t         *gate,
                          ngx_http_skein_witness_t      *witness,
                          const ngx_http_skein_slot_t   *guarded,
                          const char                    *kind,
                          const ngx_http_skein_format_t *format)
{
    sk_key_t key = {kind, ngx_strlen(kind), gate->caller.user, SK_HEAD};

    ngx_http_skein_fetch_t *fetch = guarded->fetch;

    if (witness->slot == NULL) {
        witness->slot = ngx_http_skein_fetch_add(fetch, &key, format);
        if (witness->slot == NULL) {
            return NGX_DECLINED;
        }
    }

    if (witness->slot->pending) {
        return NGX_AGAIN;
    }

    if (witness->slot->value != NULL
        && guarded->value->serial <= witness->asked_after)
    {
        return NGX_OK;
    }

    /* The page is the newer, so it may hold what came after a block. */
    if (guarded->value->serial > fetch->fresh_after) {
        if (fetch->presumes) {
            return NGX_AGAIN;
        }

        ngx_http_skein_fetch_renew(fetch);
    }

    if (witness->slot->value != NULL) {
        ngx_http_skein_fetch_reset(witness->slot);
    }

    witness->asked_after = fetch->fresh_after;

    if (ngx_http_skein_fetch_ask(witness->slot) != NGX_OK) {
        return NGX_DECLINED;
    }

    return witness->slot->pending ? NGX_AGAIN : NGX_OK;
}

static ngx_int_t
ngx_http_skein_gate_follows(ngx_http_skein_gate_t       *gate,
                            const ngx_http_skein_slot_t *guarded)
{
    ngx_int_t        rc;
    const sk_card_t *circle;
    uint32_t         layout = guarded->fetch->cache->trust.policy.layout;

    /* A service that names no layout does not keep the cards up to date. */
    if (gate->caller.user == SK_NO_ID || layout == 0) {
        return NGX_DECLINED;
    }

    rc = ngx_http_skein_gate_fetch(gate, &gate->circle, guarded,
                                   SK_KIND_CIRCLE_CARD,
                                   &ngx_http_skein_card_format);

    if (rc != NGX_OK) {
        return rc;
    }

    circle = ngx_http_skein_card_in(gate->circle.slot);

    if (circle->layout != layout) {
        /* The service replaces it, and tells no journal. */
        ngx_http_skein_value_forget(gate->circle.slot->value);
        return NGX_DECLINED;
    }

    return sk_card_has(circle, SK_CIRCLE_USERS, guarded->key.owner)
               ? NGX_OK
               : NGX_DECLINED;
}

ngx_int_t
ngx_http_skein_gate_pass(ngx_http_skein_gate_t       *gate,
                         const ngx_http_skein_slot_t *guarded, unsigned guards,
                         bool mixed)
{
    ngx_int_t rc, follows = NGX_OK;
    uint64_t  viewer = gate->caller.user, owner = guarded->key.owner;

    gate->blockers = NULL;

    if (viewer == owner
        || (viewer == SK_NO_ID && gate->caller.role == NGX_HTTP_SKEIN_SERVICE))
    {
        guards = 0;
    }

    if (guards & SK_GUARD_PROTECTED) {
        follows = ngx_http_skein_gate_follows(gate, guarded);
    }

    if (follows == NGX_DECLINED || viewer == SK_NO_ID
        || !(mixed || guards & SK_GUARD_BLOCKER))
    {
        return follows;
    }

    rc = ngx_http_skein_gate_fetch(gate, &gate->hidden, guarded,
                                   gate->hides_muted ? SK_KIND_HIDDEN
                                                     : SK_KIND_BLOCKERS,
                                   &ngx_http_skein_blockers_format);

    if (rc != NGX_OK) {
        return rc;
    }

    gate->blockers = (const sk_timeline_t *) gate->hidden.slot->value->view;

    return gate->blockers->facts.crowded
                   || sk_timeline_hides(gate->blockers, owner)
               ? NGX_DECLINED
               : follows;
}
