/*
 * A request's way through the module:
 *
 *     source    is this one of our routes?
 *     asked     is it a query and a caller that we can serve?
 *       │       (auth: who is asking; verdicts: was the token seen before?)
 *       │       (texts: which number has a text id, and is it that text's?)
 *     owned     whose list or timeline is meant? (names: by screen name)
 *     lookup    or: which posts or users?
 *     notices   or: the caller's mentions, or count of unread
 *       │
 *     list      which head and blocks hold the page?
 *     timeline  or: which inbox and outboxes?
 *       │       (gate: is the owner's page open to this viewer?)
 *     cards     for whole posts and users (judge: who sees what)
 *       │ ▲     (journal: which kept cards still stand?)
 *     fetch     trust: which nodes? ── local: kept? ── link: memcached
 *       │
 *     body      a list page's bytes (others come from sk_merge and sk_card)
 *       │
 *     answer    200 or 304; or, from any step, hand over to skein_fallback
 *               (outage: without trust, only if the service fails)
 *       │
 *     filter    Cache-Control and Vary, on the service's replies too
 */

#ifndef NGX_HTTP_SKEIN_MODULE_H
#define NGX_HTTP_SKEIN_MODULE_H

#include "ngx_http_skein_auth.h"
#include "ngx_http_skein_fetch.h"

typedef struct ngx_http_skein_source_s ngx_http_skein_source_t;

/* After the fork, each worker's own state lives here too. */
typedef struct {
    ngx_http_skein_cache_t cache;
    ngx_http_skein_auth_t  auth;
    ngx_uint_t             reads; /* an sk_reads_e */
    ngx_array_t            fallbacks; /* to check once locations are known */
    ngx_int_t              cache_variable; /* its index */
    unsigned               started:1;
} ngx_http_skein_main_conf_t;

typedef struct {
    const ngx_http_skein_source_t *source;
    const ngx_str_t               *directive; /* that named the source */
    ngx_str_t                      fallback;
} ngx_http_skein_loc_conf_t;

extern ngx_module_t ngx_http_skein_module;

#endif /* NGX_HTTP_SKEIN_MODULE_H */
