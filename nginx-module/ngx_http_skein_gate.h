/*
 * Whether the viewer may read a user's list or timeline. The service has the
 * whole rule; this passes only what is plainly open, and hands over the rest.
 *
 * A head or an outbox carries its owner's guards. Most owners have none, and
 * their pages need no further get. Otherwise the viewer's blockers decide, and
 * for a protected account the viewer's circle.
 */

#ifndef NGX_HTTP_SKEIN_GATE_H
#define NGX_HTTP_SKEIN_GATE_H

#include "ngx_http_skein_auth.h"
#include "ngx_http_skein_fetch.h"
#include "sk_timeline.h"

typedef struct {
    ngx_http_skein_slot_t *slot;
    uint64_t               asked_after; /* the serial of the latest value */
} ngx_http_skein_witness_t;

typedef struct {
    ngx_http_skein_caller_t  caller;
    bool                     hides_muted; /* takes them for blockers too */
    ngx_http_skein_witness_t hidden;
    ngx_http_skein_witness_t circle;

    /* After NGX_OK: those who block the viewer, or NULL if none can matter. */
    const sk_timeline_t *blockers;
} ngx_http_skein_gate_t;

/*
 * NGX_OK, NGX_DECLINED, or NGX_AGAIN with the blockers on their way. `guarded`
 * holds the head or the outbox. `mixed` is for a page that may repeat other
 * users' posts. A call with a kept value only sends for the blockers early.
 */
ngx_int_t ngx_http_skein_gate_pass(ngx_http_skein_gate_t       *gate,
                                   const ngx_http_skein_slot_t *guarded,
                                   unsigned guards, bool mixed);

#endif /* NGX_HTTP_SKEIN_GATE_H */
