#include "ngx_http_skein_answer.h"

#include "ngx_http_skein_filter.h"
#include "ngx_http_skein_headers.h"
#include "ngx_http_skein_outage.h"
#include "ngx_http_skein_variables.h"

ngx_int_t
ngx_http_skein_hand_over(ngx_http_request_t *r)
{
    ngx_http_skein_loc_conf_t *lcf;

    lcf = ngx_http_get_module_loc_conf(r, ngx_http_skein_module);

    if (r == r->main) {
        ngx_http_skein_note_outcome(r, NGX_HTTP_SKEIN_COUNT_MISS);
    }

    return ngx_http_named_location(r, &lcf->fallback);
}

ngx_int_t
ngx_http_skein_give_up(ngx_http_skein_fetch_t *fetch)
{
    ngx_http_skein_fetch_cancel(fetch);

    return ngx_http_skein_hand_over(fetch->request);
}

sk_tag_e
ngx_http_skein_client_has(ngx_http_request_t            *r,
                          const ngx_http_skein_answer_t *answer)
{
    ngx_table_elt_t *h = r->headers_in.if_none_match;

    return h == NULL ? SK_TAG_ABSENT
                     : sk_tag_find((char *) h->value.data, h->value.len,
                                   answer->etag, SK_ETAG_LEN);
}

static void
ngx_http_skein_describe_body(ngx_http_headers_out_t        *out,
                             const ngx_http_skein_answer_t *answer)
{
    ngx_chain_t *cl;

    out->status = NGX_HTTP_OK;
    out->content_type =
        answer->xml ? ngx_http_skein_text("application/xml; charset=utf-8")
                    : ngx_http_skein_text("application/json; charset=utf-8");

    /* Filters such as gzip match the type without its parameter. */
    out->content_type_len =
        out->content_type.len - (sizeof("; charset=utf-8") - 1);

    out->content_length_n = 0;

    for (cl = answer->body; cl != NULL; cl = cl->next) {
        out->content_length_n += cl->buf->last - cl->buf->pos;
        cl->buf->last_buf = cl->buf->last_in_chain = (cl->next == NULL);
    }
}

static ngx_int_t
ngx_http_skein_send_as(ngx_http_request_t *r, ngx_http_skein_answer_t *answer,
                       ngx_http_skein_count_e outcome)
{
    ngx_int_t rc;
    ngx_str_t etag = {SK_ETAG_LEN, (u_char *) answer->etag};
    ngx_str_t origin = ngx_http_skein_note_outcome(r, outcome);

    r->headers_out.etag =
        ngx_http_skein_add_header(r, ngx_http_skein_text("ETag"), etag);

    if (r->headers_out.etag == NULL
        || !ngx_http_skein_add_header(r, ngx_http_skein_text("X-Skein-Cache"),
                                      origin))
    {
        return NGX_ERROR;
    }

    ngx_http_skein_filter_page(r);

    r->disable_not_modified = 1;
    r->headers_out.status = NGX_HTTP_NOT_MODIFIED;

    if (answer->body != NULL) {
        ngx_http_skein_describe_body(&r->headers_out, answer);
    }

    rc = ngx_http_send_header(r);
    if (rc == NGX_ERROR || rc > NGX_OK || r->header_only) {
        return rc;
    }

    return ngx_http_output_filter(r, answer->body);
}

static ngx_int_t
ngx_http_skein_send_stale(ngx_http_request_t *r, bool outage, void *answer)
{
    return outage
               ? ngx_http_skein_send_as(r, answer, NGX_HTTP_SKEIN_COUNT_STALE)
               : ngx_http_skein_hand_over(r);
}

ngx_int_t
ngx_http_skein_send(ngx_http_skein_fetch_t  *fetch,
                    ngx_http_skein_answer_t *answer)
{
    if (fetch->stale) {
        ngx_http_skein_fetch_cancel(fetch);

        return ngx_http_skein_check_outage(fetch->request,
                                           ngx_http_skein_send_stale, answer);
    }

    return ngx_http_skein_send_as(fetch->request, answer,
                                  fetch->transferred
                                      ? NGX_HTTP_SKEIN_COUNT_HIT
                                      : NGX_HTTP_SKEIN_COUNT_LOCAL);
}

void
ngx_http_skein_answer_with(ngx_http_skein_answer_t *answer, char *start,
                           char *end)
{
    answer->buf.start = answer->buf.pos = (u_char *) start;
    answer->buf.end = answer->buf.last = (u_char *) end;
    answer->buf.memory = 1;
    answer->link.buf = &answer->buf;
    answer->body = &answer->link;
}

ngx_int_t
ngx_http_skein_send_text(ngx_http_skein_fetch_t  *fetch,
                         ngx_http_skein_answer_t *answer, char *start,
                         char *end)
{
    sk_tag_e tag;

    sk_merged_etag(answer->etag, start, end - start);

    tag = ngx_http_skein_client_has(fetch->request, answer);
    if (tag == SK_TAG_UNCLEAR) {
        return ngx_http_skein_give_up(fetch);
    }

    ngx_http_skein_fetch_cancel(fetch);

    if (tag == SK_TAG_ABSENT) {
        ngx_http_skein_answer_with(answer, start, end);
    }

    return ngx_http_skein_send(fetch, answer);
}
