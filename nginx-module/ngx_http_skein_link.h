/*
 * One worker's connection to one server of the memcached protocol, shared by
 * all requests.
 *
 *     link_get ──> unsent ──(once per event-loop turn)──> sent ──> handler
 *
 * Replies come in the order of the gets. Anything odd or late closes the
 * connection and fails every get on it.
 */

#ifndef NGX_HTTP_SKEIN_LINK_H
#define NGX_HTTP_SKEIN_LINK_H

#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_event.h>

#include "ngx_http_skein_counts.h"
#include "sk_reply.h"

#define NGX_HTTP_SKEIN_LINK_BUCKETS 512

typedef struct ngx_http_skein_link_s ngx_http_skein_link_t;
typedef struct ngx_http_skein_get_s  ngx_http_skein_get_t;

/*
 * The reply is NULL if the link failed, and lasts only for the call. A handler
 * may queue gets, but must not destroy the link.
 */
typedef void (*ngx_http_skein_get_pt)(ngx_http_skein_link_t *link,
                                      ngx_http_skein_get_t  *get,
                                      const sk_reply_t      *reply);

struct ngx_http_skein_get_s {
    ngx_http_skein_get_t *next;
    ngx_http_skein_get_t *same_bucket;
    ngx_http_skein_get_pt handler;
    ngx_queue_t           waiters; /* the caller's; they may leave at will */
    ngx_msec_t            queued;
    uint64_t              timed; /* when, finely; 0 for most */
    uint64_t              hash;
    sk_command_t          command;
};

struct ngx_http_skein_link_s {
    ngx_connection_t *connection;
    ngx_atomic_uint_t serial; /* of the connection; never repeats; 0 if none */

    ngx_http_skein_get_t  *oldest;
    ngx_http_skein_get_t  *unsent; /* the first of those not yet written */
    ngx_http_skein_get_t **end;
    ngx_http_skein_get_t  *spare;
    ngx_uint_t             pending;

    ngx_buf_t   in;
    ngx_buf_t   out;
    ngx_event_t flush;
    ngx_event_t deadline;
    ngx_event_t probe;
    ngx_msec_t  timeout;
    ngx_msec_t  backoff;

    unsigned down:1; /* it failed, and has not answered since */
    unsigned probes:1; /* while down, it looks for the server by itself */

    ngx_http_skein_counts_t *counts; /* NULL if its gets are not counted */

    /* How far the node's journal is read (ngx_http_skein_journal.h). */
    struct {
        uint64_t epoch;
        uint64_t end;
        uint64_t voucher;
    } journal;

    ngx_uint_t     owners;
    void          *data;
    ngx_log_t      log;
    ngx_sockaddr_t sockaddr;
    socklen_t      socklen;
    ngx_str_t      name;
    u_char         name_text[NGX_SOCKADDR_STRLEN];

    ngx_http_skein_get_t *buckets[NGX_HTTP_SKEIN_LINK_BUCKETS];
};

/* Connects at the first get. Has one owner. NULL without memory. */
ngx_http_skein_link_t *ngx_http_skein_link_create(const ngx_addr_t *addr,
                                                  ngx_msec_t        timeout);

/* The last owner closes it. Handlers of pending gets are then not called. */
void ngx_http_skein_link_release(ngx_http_skein_link_t *link);

/*
 * Queues a get, or returns an identical one that is still unsent: one already
 * sent could predate a write. `hash` is the key's. NULL if the queue is full.
 */
ngx_http_skein_get_t *ngx_http_skein_link_get(ngx_http_skein_link_t *link,
                                              const sk_command_t    *command,
                                              uint64_t               hash,
                                              ngx_http_skein_get_pt  handler);

#endif /* NGX_HTTP_SKEIN_LINK_H */
