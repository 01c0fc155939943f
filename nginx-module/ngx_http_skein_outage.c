#include "ngx_http_skein_outage.h"

#include "ngx_http_skein_headers.h"

typedef struct {
    ngx_http_post_subrequest_t post;
    ngx_http_skein_outage_pt   handler;
    void                      *data;
    unsigned                   done:1;
    unsigned                   failed:1;
} ngx_http_skein_outage_t;

/* A subrequest cannot be made for a named location, but it can go to one. */
static void
ngx_http_skein_outage_ask(ngx_http_request_t *sr)
{
    ngx_http_skein_loc_conf_t *lcf;

    lcf = ngx_http_get_module_loc_conf(sr->parent, ngx_http_skein_module);

    ngx_http_finalize_request(sr, ngx_http_named_location(sr, &lcf->fallback));
}

/* Called again after an error_page, which may have changed the status. */
static ngx_int_t
ngx_http_skein_outage_answered(ngx_http_request_t *sr, void *data, ngx_int_t rc)
{
    ngx_http_skein_outage_t *outage = data;

    outage->done = 1;

    if (rc >= NGX_HTTP_INTERNAL_SERVER_ERROR
        || sr->headers_out.status >= NGX_HTTP_INTERNAL_SERVER_ERROR)
    {
        outage->failed = 1;
    }

    return rc;
}

static void
ngx_http_skein_outage_resume(ngx_http_request_t *r)
{
    ngx_http_skein_outage_t *outage;

    outage = ngx_http_get_module_ctx(r, ngx_http_skein_module);

    if (outage->done) {
        r->write_event_handler = ngx_http_request_empty_handler;
        ngx_http_finalize_request(
            r, outage->handler(r, outage->failed, outage->data));
    }
}

ngx_int_t
ngx_http_skein_check_outage(ngx_http_request_t      *r,
                            ngx_http_skein_outage_pt handler, void *data)
{
    ngx_http_request_t      *sr;
    ngx_http_skein_outage_t *outage = ngx_palloc(r->pool, sizeof(*outage));

    if (outage == NULL) {
        return NGX_ERROR;
    }

    *outage = (ngx_http_skein_outage_t){
        .post = {ngx_http_skein_outage_answered, outage},
        .handler = handler,
        .data = data};

    if (ngx_http_subrequest(r, &r->uri, &r->args, &sr, &outage->post,
                            NGX_HTTP_SUBREQUEST_WAITED)
        != NGX_OK)
    {
        return NGX_ERROR;
    }

    sr->method = NGX_HTTP_HEAD;
    sr->method_name = ngx_http_skein_text("HEAD");
    sr->header_only = 1;
    sr->write_event_handler = ngx_http_skein_outage_ask;

    ngx_http_set_ctx(r, outage, ngx_http_skein_module);
    r->write_event_handler = ngx_http_skein_outage_resume;
    r->main->count++;

    return NGX_DONE;
}
