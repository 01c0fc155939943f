#include "ngx_http_skein_variables.h"

static ngx_int_t
ngx_http_skein_user_variable(ngx_http_request_t        *r,
                             ngx_http_variable_value_t *v, uintptr_t data)
{
    u_char                     *text;
    ngx_http_skein_caller_t     caller;
    ngx_http_skein_main_conf_t *mcf;

    mcf = ngx_http_get_module_main_conf(r, ngx_http_skein_module);

    if (!mcf->started || !ngx_http_skein_identify(&caller, &mcf->auth, r)
        || caller.user == SK_NO_ID)
    {
        v->not_found = 1;
        return NGX_OK;
    }

    if (caller.named != NULL) {
        *v = (ngx_http_variable_value_t){
            .len = caller.named->len, .valid = 1, .data = caller.named->text};

        return NGX_OK;
    }

    text = ngx_pnalloc(r->pool, NGX_INT64_LEN);
    if (text == NULL) {
        return NGX_ERROR;
    }

    *v = (ngx_http_variable_value_t){
        .len = ngx_sprintf(text, "%uL", caller.user) - text,
        .valid = 1,
        .data = text};

    return NGX_OK;
}

/* Reached only while the request has no outcome. */
static ngx_int_t
ngx_http_skein_cache_variable(ngx_http_request_t        *r,
                              ngx_http_variable_value_t *v, uintptr_t data)
{
    v->not_found = 1;

    return NGX_OK;
}

ngx_str_t
ngx_http_skein_note_outcome(ngx_http_request_t    *r,
                            ngx_http_skein_count_e outcome)
{
    static const ngx_str_t names[] = {
        [NGX_HTTP_SKEIN_COUNT_LOCAL] = ngx_string("local"),
        [NGX_HTTP_SKEIN_COUNT_HIT] = ngx_string("hit"),
        [NGX_HTTP_SKEIN_COUNT_STALE] = ngx_string("stale"),
        [NGX_HTTP_SKEIN_COUNT_MISS] = ngx_string("miss")};

    ngx_http_skein_main_conf_t *mcf;

    mcf = ngx_http_get_module_main_conf(r, ngx_http_skein_module);
    mcf->cache.trust.counts.of[outcome]++;

    /* A named location wipes the module's context, but not the variables. */
    r->variables[mcf->cache_variable] = (ngx_http_variable_value_t){
        .len = names[outcome].len, .valid = 1, .data = names[outcome].data};

    return names[outcome];
}

ngx_int_t
ngx_http_skein_add_variables(ngx_conf_t *cf)
{
    static ngx_str_t user_name = ngx_string("skein_user");
    static ngx_str_t cache_name = ngx_string("skein_cache");

    ngx_http_variable_t        *user, *cache;
    ngx_http_skein_main_conf_t *mcf;

    user = ngx_http_add_variable(cf, &user_name, 0);
    cache = ngx_http_add_variable(cf, &cache_name, 0);

    if (user == NULL || cache == NULL) {
        return NGX_ERROR;
    }

    user->get_handler = ngx_http_skein_user_variable;
    cache->get_handler = ngx_http_skein_cache_variable;

    mcf = ngx_http_conf_get_module_main_conf(cf, ngx_http_skein_module);
    mcf->cache_variable = ngx_http_get_variable_index(cf, &cache_name);

    return mcf->cache_variable == NGX_ERROR ? NGX_ERROR : NGX_OK;
}
