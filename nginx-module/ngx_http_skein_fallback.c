#include "ngx_http_skein_fallback.h"

ngx_int_t
ngx_http_skein_expect_fallback(ngx_conf_t *cf, const ngx_str_t *name)
{
    ngx_http_skein_fallback_t  *fallback;
    ngx_http_skein_main_conf_t *mcf;

    mcf = ngx_http_conf_get_module_main_conf(cf, ngx_http_skein_module);

    fallback = ngx_array_push(&mcf->fallbacks);
    if (fallback == NULL) {
        return NGX_ERROR;
    }

    fallback->server = ngx_http_conf_get_module_srv_conf(cf,
                                                         ngx_http_core_module);
    fallback->name = *name;

    return NGX_OK;
}

static bool
ngx_http_skein_fallback_exists(const ngx_http_skein_fallback_t *fallback)
{
    ngx_http_core_loc_conf_t **named = fallback->server->named_locations;

    for (; named != NULL && *named != NULL; named++) {
        if (ngx_strcmp((*named)->name.data, fallback->name.data) == 0) {
            return true;
        }
    }

    return false;
}

ngx_int_t
ngx_http_skein_check_fallbacks(ngx_conf_t *cf)
{
    ngx_uint_t                  i;
    ngx_http_skein_fallback_t  *fallbacks;
    ngx_http_skein_main_conf_t *mcf;

    mcf = ngx_http_conf_get_module_main_conf(cf, ngx_http_skein_module);
    fallbacks = mcf->fallbacks.elts;

    for (i = 0; i < mcf->fallbacks.nelts; i++) {
        if (!ngx_http_skein_fallback_exists(&fallbacks[i])) {
            ngx_log_error(NGX_LOG_EMERG, cf->log, 0,
                          "\"skein_fallback\" names \"%V\", but the server in "
                          "%s:%ui has no such location",
                          &fallbacks[i].name, fallbacks[i].server->file_name,
                          fallbacks[i].server->line);
            return NGX_ERROR;
        }
    }

    return NGX_OK;
}
