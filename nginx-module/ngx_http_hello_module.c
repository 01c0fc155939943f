/* The smallest proof that the add-on is loaded and sees its configuration. */

#include "ngx_http_skein_headers.h"

typedef struct {
    ngx_int_t value;
} ngx_http_hello_conf_t;

static char *ngx_http_hello_enable(ngx_conf_t *cf, ngx_command_t *cmd,
                                   void *conf);
static void *ngx_http_hello_create_conf(ngx_conf_t *cf);
static char *ngx_http_hello_merge_conf(ngx_conf_t *cf, void *parent,
                                       void *child);

static ngx_command_t ngx_http_hello_commands[] = {

    {ngx_string("ngx_hello_module"), NGX_HTTP_LOC_CONF | NGX_CONF_NOARGS,
     ngx_http_hello_enable, NGX_HTTP_LOC_CONF_OFFSET, 0, NULL},

    {ngx_string("hello"), NGX_HTTP_LOC_CONF | NGX_CONF_TAKE1,
     ngx_conf_set_num_slot, NGX_HTTP_LOC_CONF_OFFSET,
     offsetof(ngx_http_hello_conf_t, value), NULL},

    ngx_null_command};

static ngx_http_module_t ngx_http_hello_module_ctx = {
    .create_loc_conf = ngx_http_hello_create_conf,
    .merge_loc_conf = ngx_http_hello_merge_conf};

ngx_module_t ngx_http_hello_module = {
    NGX_MODULE_V1, .ctx = &ngx_http_hello_module_ctx,
    .commands = ngx_http_hello_commands, .type = NGX_HTTP_MODULE};

static ngx_buf_t *
ngx_http_hello_body(ngx_http_request_t *r, ngx_str_t *id)
{
    ngx_buf_t             *b;
    ngx_http_hello_conf_t *conf;

    conf = ngx_http_get_module_loc_conf(r, ngx_http_hello_module);

    b = ngx_create_temp_buf(r->pool, sizeof("config=\nid=\nuri=\nret=\n")
                                         + NGX_INT_T_LEN + id->len
                                         + 3 * r->uri.len + NGX_INT_T_LEN);
    if (b == NULL) {
        return NULL;
    }

    b->last = ngx_sprintf(b->last, "config=%i\nid=%V\nuri=", conf->value, id);

    /* nginx has decoded the path, so it could hold a line break. */
    ngx_escape_uri(b->last, r->uri.data, r->uri.len, NGX_ESCAPE_URI);
    b->last += r->uri.len
               + 2 * ngx_escape_uri(NULL, r->uri.data, r->uri.len,
                                    NGX_ESCAPE_URI);

    b->last = ngx_sprintf(b->last, "\nret=%08xl\n", ngx_random());
    b->last_buf = (r == r->main);
    b->last_in_chain = 1;

    return b;
}

static ngx_int_t
ngx_http_hello_handler(ngx_http_request_t *r)
{
    ngx_int_t   rc;
    ngx_str_t   id = ngx_string("");
    ngx_chain_t out = {NULL, NULL};

    if (!(r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD))) {
        return ngx_http_skein_add_header(r, ngx_http_skein_text("Allow"),
                                         ngx_http_skein_text("GET, HEAD"))
                   ? NGX_HTTP_NOT_ALLOWED
                   : NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    if (r->args.len && ngx_http_arg(r, (u_char *) "id", 2, &id) != NGX_OK) {
        return NGX_HTTP_BAD_REQUEST;
    }

    rc = ngx_http_discard_request_body(r);
    if (rc != NGX_OK) {
        return rc;
    }

    out.buf = ngx_http_hello_body(r, &id);
    if (out.buf == NULL
        || ngx_http_skein_add_cache_control(r, ngx_http_skein_text("no-cache"))
               != NGX_OK)
    {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    r->headers_out.status = NGX_HTTP_OK;
    r->headers_out.content_length_n = out.buf->last - out.buf->pos;
    r->headers_out.content_type = ngx_http_skein_text("text/plain");
    r->headers_out.content_type_len = r->headers_out.content_type.len;

    rc = ngx_http_send_header(r);
    if (rc == NGX_ERROR || rc > NGX_OK || r->header_only) {
        return rc;
    }

    return ngx_http_output_filter(r, &out);
}

static char *
ngx_http_hello_enable(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_http_core_loc_conf_t *clcf;

    clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);
    if (clcf->handler != NULL) {
        return "is in a location that already has a content handler";
    }

    clcf->handler = ngx_http_hello_handler;

    return NGX_CONF_OK;
}

static void *
ngx_http_hello_create_conf(ngx_conf_t *cf)
{
    ngx_http_hello_conf_t *conf = ngx_palloc(cf->pool, sizeof(*conf));

    if (conf != NULL) {
        conf->value = NGX_CONF_UNSET;
    }

    return conf;
}

static char *
ngx_http_hello_merge_conf(ngx_conf_t *cf, void *parent, void *child)
{
    ngx_http_hello_conf_t *prev = parent, *conf = child;

    ngx_conf_merge_value(conf->value, prev->value, 0);

    return NGX_CONF_OK;
}
