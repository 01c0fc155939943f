#include "ngx_http_skein_filter.h"

#include "ngx_http_skein_headers.h"

/* As in control/api/http/caching.ts. */
#define VARY      "Authorization, X-Skein-User"
#define ANONYMOUS "no-cache"
#define PERSONAL  "private, no-cache"

static ngx_int_t ngx_http_skein_filter_init(ngx_conf_t *cf);

static ngx_http_module_t ngx_http_skein_filter_module_ctx = {
    .postconfiguration = ngx_http_skein_filter_init};

ngx_module_t ngx_http_skein_filter_module = {
    NGX_MODULE_V1, .ctx = &ngx_http_skein_filter_module_ctx,
    .type = NGX_HTTP_MODULE};

static ngx_http_output_header_filter_pt ngx_http_next_header_filter;

void
ngx_http_skein_filter_page(ngx_http_request_t *r)
{
    static ngx_str_t anonymous = ngx_string(ANONYMOUS);
    static ngx_str_t personal = ngx_string(PERSONAL);

    ngx_http_set_ctx(r, r->headers_in.authorization ? &personal : &anonymous,
                     ngx_http_skein_filter_module);
}

static ngx_flag_t
ngx_http_skein_ends_with(ngx_str_t text, ngx_str_t end)
{
    return text.len >= end.len
           && ngx_strncasecmp(text.data + text.len - end.len, end.data, end.len)
                  == 0;
}

static ngx_flag_t
ngx_http_skein_is_named(const ngx_table_elt_t *h, ngx_str_t name)
{
    return h->key.len == name.len && ngx_http_skein_ends_with(h->key, name);
}

/* CDN-Cache-Control and its like overrule Cache-Control where they are read. */
static ngx_flag_t
ngx_http_skein_steers_caches(const ngx_table_elt_t *h)
{
    return ngx_http_skein_ends_with(h->key,
                                    ngx_http_skein_text("Cache-Control"))
           || ngx_http_skein_is_named(h, ngx_http_skein_text("Expires"))
           || ngx_http_skein_is_named(h, ngx_http_skein_text("X-Accel-Expires"))
           || ngx_http_skein_is_named(h, ngx_http_skein_text("Edge-Control"))
           || ngx_http_skein_is_named(h,
                                      ngx_http_skein_text("Surrogate-Control"));
}

static ngx_int_t
ngx_http_skein_set_caching(ngx_http_request_t *r, ngx_str_t cache_control)
{
    ngx_str_t        name = ngx_string("Vary"), vary = ngx_string(VARY);
    ngx_uint_t       i;
    ngx_flag_t       varies = 0;
    ngx_list_part_t *part = &r->headers_out.headers.part;
    ngx_table_elt_t *h;

    for (; part != NULL; part = part->next) {
        for (h = part->elts, i = 0; i < part->nelts; h++, i++) {
            if (h->hash == 0) {
                continue;
            }

            if (ngx_http_skein_steers_caches(h)) {
                h->hash = 0;

            } else if (ngx_http_skein_is_named(h, name)) {
                varies |= ngx_http_skein_ends_with(h->value, vary);
            }
        }
    }

    r->headers_out.expires = NULL;

    if (!varies && ngx_http_skein_add_header(r, name, vary) == NULL) {
        return NGX_ERROR;
    }

    return ngx_http_skein_add_cache_control(r, cache_control);
}

/* Reads the headers as they came, whatever "proxy_hide_header" says. */
static ngx_flag_t
ngx_http_skein_service_said(ngx_http_upstream_t *u, ngx_str_t *cache_control)
{
    ngx_str_t   vary;
    ngx_list_t *headers = &u->headers_in.headers;

    return ngx_http_skein_find_header(headers, ngx_http_skein_text("vary"),
                                      &vary)
           && ngx_http_skein_ends_with(vary, ngx_http_skein_text(VARY))
           && ngx_http_skein_find_header(
               headers, ngx_http_skein_text("cache-control"), cache_control);
}

static ngx_int_t
ngx_http_skein_header_filter(ngx_http_request_t *r)
{
    ngx_str_t said, *cache_control;

    cache_control = ngx_http_get_module_ctx(r, ngx_http_skein_filter_module);

    if (cache_control == NULL && r->upstream != NULL
        && ngx_http_skein_service_said(r->upstream, &said))
    {
        cache_control = &said;
    }

    if (cache_control != NULL
        && ngx_http_skein_set_caching(r, *cache_control) != NGX_OK)
    {
        return NGX_ERROR;
    }

    return ngx_http_next_header_filter(r);
}

static ngx_int_t
ngx_http_skein_filter_init(ngx_conf_t *cf)
{
    ngx_http_next_header_filter = ngx_http_top_header_filter;
    ngx_http_top_header_filter = ngx_http_skein_header_filter;

    return NGX_OK;
}
