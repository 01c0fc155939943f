/* How a request leaves the module. Each result is for finalizing it. */

#ifndef NGX_HTTP_SKEIN_ANSWER_H
#define NGX_HTTP_SKEIN_ANSWER_H

#include "ngx_http_skein_module.h"
#include "sk_render.h"

typedef struct {
    char         etag[SK_ETAG_LEN];
    bool         xml;
    ngx_chain_t *body; /* NULL for 304 */

    /* For a body in one piece. */
    ngx_chain_t link;
    ngx_buf_t   buf;
} ngx_http_skein_answer_t;

void ngx_http_skein_answer_with(ngx_http_skein_answer_t *answer, char *start,
                                char *end);

/* Answers with these bytes, and their hash as the ETag. */
ngx_int_t ngx_http_skein_send_text(ngx_http_skein_fetch_t  *fetch,
                                   ngx_http_skein_answer_t *answer, char *start,
                                   char *end);

/* Passes the request, untouched, to the skein_fallback location: a miss. */
ngx_int_t ngx_http_skein_hand_over(ngx_http_request_t *r);

/* The same, for a request that has started to fetch. */
ngx_int_t ngx_http_skein_give_up(ngx_http_skein_fetch_t *fetch);

/* Whether If-None-Match says that the client has this answer already. */
sk_tag_e ngx_http_skein_client_has(ngx_http_request_t            *r,
                                   const ngx_http_skein_answer_t *answer);

/*
 * `answer` must last as long as the request. A stale one is sent only if the
 * service fails; otherwise the request is handed over.
 */
ngx_int_t ngx_http_skein_send(ngx_http_skein_fetch_t  *fetch,
                              ngx_http_skein_answer_t *answer);

#endif /* NGX_HTTP_SKEIN_ANSWER_H */
