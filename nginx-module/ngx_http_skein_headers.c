#include "ngx_http_skein_headers.h"

#include <nginx.h>

ngx_uint_t
ngx_http_skein_find_header(ngx_list_t *headers, ngx_str_t name, ngx_str_t *last)
{
    ngx_uint_t       i, found = 0;
    ngx_list_part_t *part;
    ngx_table_elt_t *h;

    for (part = &headers->part; part != NULL; part = part->next) {
        for (h = part->elts, i = 0; i < part->nelts; h++, i++) {
            if (h->key.len == name.len && h->hash != 0
                && ngx_memcmp(h->lowcase_key, name.data, name.len) == 0)
            {
                *last = h->value;
                found++;
            }
        }
    }

    return found;
}

ngx_table_elt_t *
ngx_http_skein_add_header(ngx_http_request_t *r, ngx_str_t name,
                          ngx_str_t value)
{
    ngx_table_elt_t *h = ngx_list_push(&r->headers_out.headers);

    if (h != NULL) {
        *h = (ngx_table_elt_t){.hash = 1, .key = name, .value = value};
    }

    return h;
}

/* Registered in headers_out too, or "expires" would add a second one. */
ngx_int_t
ngx_http_skein_add_cache_control(ngx_http_request_t *r, ngx_str_t value)
{
    ngx_table_elt_t *h, **slot;

    h = ngx_http_skein_add_header(r, ngx_http_skein_text("Cache-Control"),
                                  value);
    if (h == NULL) {
        return NGX_ERROR;
    }

#if (nginx_version >= 1023000)
    slot = &r->headers_out.cache_control;
#else
    if (ngx_array_init(&r->headers_out.cache_control, r->pool, 1,
                       sizeof(void *))
        != NGX_OK)
    {
        return NGX_ERROR;
    }

    slot = ngx_array_push(&r->headers_out.cache_control);
    if (slot == NULL) {
        return NGX_ERROR;
    }
#endif

    *slot = h;

    return NGX_OK;
}
