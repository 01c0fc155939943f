/* The directives (docs/running/nginx.md), and each worker's start and end. */

#include "ngx_http_skein_fallback.h"
#include "ngx_http_skein_redact.h"
#include "ngx_http_skein_secret.h"
#include "ngx_http_skein_source.h"
#include "ngx_http_skein_variables.h"

#define DEFAULT_TIMEOUT     500
#define DEFAULT_LOCAL_CACHE ((size_t) 128 * 1024 * 1024)

static char *ngx_http_skein_control(ngx_conf_t *cf, ngx_command_t *cmd,
                                    void *conf);
static char *ngx_http_skein_secret_file(ngx_conf_t *cf, ngx_command_t *cmd,
                                        void *conf);
static char *ngx_http_skein_list(ngx_conf_t *cf, ngx_command_t *cmd,
                                 void *conf);
static char *ngx_http_skein_timeline(ngx_conf_t *cf, ngx_command_t *cmd,
                                     void *conf);
static char *
ngx_http_skein_cards(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
static char *ngx_http_skein_check_timeout(ngx_conf_t *cf, void *post,
                                          void *data);
static char *ngx_http_skein_check_name(ngx_conf_t *cf, void *post, void *data);

static void     *ngx_http_skein_create_main_conf(ngx_conf_t *cf);
static char     *ngx_http_skein_init_main_conf(ngx_conf_t *cf, void *conf);
static void     *ngx_http_skein_create_loc_conf(ngx_conf_t *cf);
static char     *ngx_http_skein_merge_loc_conf(ngx_conf_t *cf, void *parent,
                                               void *child);
static ngx_int_t ngx_http_skein_init(ngx_conf_t *cf);
static ngx_int_t ngx_http_skein_init_process(ngx_cycle_t *cycle);
static void      ngx_http_skein_exit_process(ngx_cycle_t *cycle);

static ngx_conf_enum_t ngx_http_skein_reads[] = {
    {ngx_string("public"), SK_READS_PUBLIC},
    {ngx_string("token"), SK_READS_TOKEN},
    {ngx_string("owner"), SK_READS_OWNER},
    {ngx_null_string, 0}};

static ngx_conf_post_t ngx_http_skein_timeout_post = {
    ngx_http_skein_check_timeout};
static ngx_conf_post_t ngx_http_skein_name_post = {ngx_http_skein_check_name};

static ngx_command_t ngx_http_skein_commands[] = {

    {ngx_string("skein_control"), NGX_HTTP_MAIN_CONF | NGX_CONF_1MORE,
     ngx_http_skein_control, NGX_HTTP_MAIN_CONF_OFFSET, 0, NULL},

    {ngx_string("skein_secret_file"), NGX_HTTP_MAIN_CONF | NGX_CONF_1MORE,
     ngx_http_skein_secret_file, NGX_HTTP_MAIN_CONF_OFFSET, 0, NULL},

    {ngx_string("skein_reads"), NGX_HTTP_MAIN_CONF | NGX_CONF_TAKE1,
     ngx_conf_set_enum_slot, NGX_HTTP_MAIN_CONF_OFFSET,
     offsetof(ngx_http_skein_main_conf_t, reads), ngx_http_skein_reads},

    {ngx_string("skein_timeout"), NGX_HTTP_MAIN_CONF | NGX_CONF_TAKE1,
     ngx_conf_set_msec_slot, NGX_HTTP_MAIN_CONF_OFFSET,
     offsetof(ngx_http_skein_main_conf_t, cache.trust.timeout),
     &ngx_http_skein_timeout_post},

    {ngx_string("skein_max_stale"), NGX_HTTP_MAIN_CONF | NGX_CONF_TAKE1,
     ngx_conf_set_msec_slot, NGX_HTTP_MAIN_CONF_OFFSET,
     offsetof(ngx_http_skein_main_conf_t, cache.trust.max_stale), NULL},

    {ngx_string("skein_local_cache"), NGX_HTTP_MAIN_CONF | NGX_CONF_TAKE1,
     ngx_conf_set_size_slot, NGX_HTTP_MAIN_CONF_OFFSET,
     offsetof(ngx_http_skein_main_conf_t, cache.local.limit), NULL},

    {ngx_string("skein_list"), NGX_HTTP_LOC_CONF | NGX_CONF_TAKE1,
     ngx_http_skein_list, NGX_HTTP_LOC_CONF_OFFSET, 0, NULL},

    {ngx_string("skein_timeline"), NGX_HTTP_LOC_CONF | NGX_CONF_TAKE1,
     ngx_http_skein_timeline, NGX_HTTP_LOC_CONF_OFFSET, 0, NULL},

    {ngx_string("skein_cards"), NGX_HTTP_LOC_CONF | NGX_CONF_TAKE1,
     ngx_http_skein_cards, NGX_HTTP_LOC_CONF_OFFSET, 0, NULL},

    {ngx_string("skein_fallback"),
     NGX_HTTP_MAIN_CONF | NGX_HTTP_SRV_CONF | NGX_HTTP_LOC_CONF
         | NGX_CONF_TAKE1,
     ngx_conf_set_str_slot, NGX_HTTP_LOC_CONF_OFFSET,
     offsetof(ngx_http_skein_loc_conf_t, fallback), &ngx_http_skein_name_post},

    ngx_null_command};

static ngx_http_module_t ngx_http_skein_module_ctx = {
    .preconfiguration = ngx_http_skein_add_variables,
    .postconfiguration = ngx_http_skein_init,
    .create_main_conf = ngx_http_skein_create_main_conf,
    .init_main_conf = ngx_http_skein_init_main_conf,
    .create_loc_conf = ngx_http_skein_create_loc_conf,
    .merge_loc_conf = ngx_http_skein_merge_loc_conf};

ngx_module_t ngx_http_skein_module = {
    NGX_MODULE_V1,
    .ctx = &ngx_http_skein_module_ctx,
    .commands = ngx_http_skein_commands,
    .type = NGX_HTTP_MODULE,
    .init_process = ngx_http_skein_init_process,
    .exit_process = ngx_http_skein_exit_process};

static char *
ngx_http_skein_control(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_url_t                   url;
    ngx_uint_t                  i;
    ngx_addr_t                 *added;
    ngx_str_t                  *args = cf->args->elts;
    ngx_http_skein_main_conf_t *mcf = conf;

    for (i = 1; i < cf->args->nelts; i++) {
        url = (ngx_url_t){.url = args[i]};

        if (ngx_parse_url(cf->pool, &url) != NGX_OK || url.no_port
            || url.family == AF_UNIX)
        {
            ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                               "%s in \"%V\" of \"skein_control\"",
                               url.err ? url.err : "no port", &args[i]);
            return NGX_CONF_ERROR;
        }

        added = ngx_array_push_n(&mcf->cache.trust.addresses, url.naddrs);
        if (added == NULL) {
            return NGX_CONF_ERROR;
        }

        ngx_memcpy(added, url.addrs, url.naddrs * sizeof(*added));
    }

    return NGX_CONF_OK;
}

static char *
ngx_http_skein_secret_file(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_uint_t             i;
    ngx_str_t             *args = cf->args->elts;
    ngx_http_skein_auth_t *auth = &((ngx_http_skein_main_conf_t *) conf)->auth;

    for (i = 1; i < cf->args->nelts; i++) {
        if (auth->secret_count == NGX_HTTP_SKEIN_MAX_SECRETS) {
            return "names more than two secrets";
        }

        if (ngx_http_skein_read_secret(cf, &args[i],
                                       &auth->secrets[auth->secret_count++])
            != NGX_OK)
        {
            return NGX_CONF_ERROR;
        }
    }

    return NGX_CONF_OK;
}

static char *
ngx_http_skein_set_source(ngx_conf_t *cf, ngx_command_t *cmd, void *conf,
                          sk_query_e type)
{
    u_char                     names[NGX_MAX_CONF_ERRSTR], *end;
    ngx_str_t                 *args = cf->args->elts;
    ngx_http_core_loc_conf_t  *clcf;
    ngx_http_skein_loc_conf_t *lcf = conf;

    clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);

    if (clcf->handler != NULL) {
        return "is in a location that already has a content handler";
    }

    if (clcf->named) {
        return "is not allowed in a named location";
    }

    lcf->directive = &cmd->name;
    lcf->source = ngx_http_skein_source_find(type, &args[1]);

    if (lcf->source == NULL) {
        end = ngx_http_skein_source_names(type, names, names + sizeof(names));
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "unknown %s \"%V\", it must be one of: %*s",
                           cmd->name.data + sizeof("skein_") - 1, &args[1],
                           (size_t) (end - names), names);
        return NGX_CONF_ERROR;
    }

    clcf->handler = ngx_http_skein_source_handler;

    return NGX_CONF_OK;
}

static char *
ngx_http_skein_list(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    return ngx_http_skein_set_source(cf, cmd, conf, SK_QUERY_LIST);
}

static char *
ngx_http_skein_timeline(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    return ngx_http_skein_set_source(cf, cmd, conf, SK_QUERY_TIMELINE);
}

static char *
ngx_http_skein_cards(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    return ngx_http_skein_set_source(cf, cmd, conf, SK_QUERY_CARDS);
}

static char *
ngx_http_skein_check_timeout(ngx_conf_t *cf, void *post, void *data)
{
    return *(ngx_msec_t *) data > 0 ? NGX_CONF_OK : "must be above zero";
}

static char *
ngx_http_skein_check_name(ngx_conf_t *cf, void *post, void *data)
{
    ngx_str_t *name = data;

    return name->len > 1 && name->data[0] == '@'
               ? NGX_CONF_OK
               : "takes a named location, such as @skein_service";
}

static void *
ngx_http_skein_create_main_conf(ngx_conf_t *cf)
{
    ngx_http_skein_main_conf_t *mcf = ngx_pcalloc(cf->pool, sizeof(*mcf));

    if (mcf == NULL
        || ngx_array_init(&mcf->cache.trust.addresses, cf->pool, 2,
                          sizeof(ngx_addr_t))
               != NGX_OK
        || ngx_array_init(&mcf->fallbacks, cf->pool, 4,
                          sizeof(ngx_http_skein_fallback_t))
               != NGX_OK)
    {
        return NULL;
    }

    mcf->reads = NGX_CONF_UNSET_UINT;
    mcf->cache.trust.timeout = NGX_CONF_UNSET_MSEC;
    mcf->cache.trust.max_stale = NGX_CONF_UNSET_MSEC;
    mcf->cache.local.limit = NGX_CONF_UNSET_SIZE;

    return mcf;
}

static char *
ngx_http_skein_init_main_conf(ngx_conf_t *cf, void *conf)
{
    ngx_http_skein_main_conf_t *mcf = conf;

    ngx_conf_init_uint_value(mcf->reads, SK_READS_OWNER);
    ngx_conf_init_msec_value(mcf->cache.trust.timeout, DEFAULT_TIMEOUT);
    ngx_conf_init_msec_value(mcf->cache.trust.max_stale, 0);
    ngx_conf_init_size_value(mcf->cache.local.limit, DEFAULT_LOCAL_CACHE);

    return NGX_CONF_OK;
}

static void *
ngx_http_skein_create_loc_conf(ngx_conf_t *cf)
{
    return ngx_pcalloc(cf->pool, sizeof(ngx_http_skein_loc_conf_t));
}

/* What a location with a source still needs, or NULL. */
static const char *
ngx_http_skein_lacks(ngx_http_skein_main_conf_t *mcf,
                     ngx_http_skein_loc_conf_t  *lcf)
{
    if (lcf->fallback.len == 0) {
        return "\"skein_fallback\"";
    }

    if (mcf->cache.trust.addresses.nelts == 0) {
        return "\"skein_control\"";
    }

    if (mcf->auth.secret_count == 0 && mcf->reads != SK_READS_PUBLIC) {
        return "\"skein_secret_file\" or \"skein_reads public\"";
    }

    return NULL;
}

static char *
ngx_http_skein_merge_loc_conf(ngx_conf_t *cf, void *parent, void *child)
{
    const char                 *lacking;
    ngx_http_skein_loc_conf_t  *prev = parent, *lcf = child;
    ngx_http_skein_main_conf_t *mcf;

    ngx_conf_merge_str_value(lcf->fallback, prev->fallback, "");

    if (lcf->source == NULL) {
        /* An "if" block keeps its location's handler. */
        lcf->source = prev->source;
        return NGX_CONF_OK;
    }

    mcf = ngx_http_conf_get_module_main_conf(cf, ngx_http_skein_module);
    lacking = ngx_http_skein_lacks(mcf, lcf);

    if (lacking != NULL) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "\"%V\" needs %s",
                           lcf->directive, lacking);
        return NGX_CONF_ERROR;
    }

    return ngx_http_skein_expect_fallback(cf, &lcf->fallback) == NGX_OK
               ? NGX_CONF_OK
               : NGX_CONF_ERROR;
}

static ngx_int_t
ngx_http_skein_init(ngx_conf_t *cf)
{
    return ngx_http_skein_check_fallbacks(cf) == NGX_OK
               ? ngx_http_skein_redact_logs(cf)
               : NGX_ERROR;
}

static uint64_t
ngx_http_skein_seed(void)
{
    return (uint64_t) ngx_random() << 32 ^ (uint64_t) ngx_random();
}

static ngx_int_t
ngx_http_skein_init_process(ngx_cycle_t *cycle)
{
    ngx_http_skein_main_conf_t *mcf;

    mcf = ngx_http_cycle_get_module_main_conf(cycle, ngx_http_skein_module);

    if (mcf == NULL || mcf->fallbacks.nelts == 0
        || ngx_process == NGX_PROCESS_HELPER)
    {
        return NGX_OK;
    }

    mcf->auth.trust = &mcf->cache.trust;
    mcf->auth.verdicts.seed = ngx_http_skein_seed();
    mcf->cache.local.seed = ngx_http_skein_seed();

    if (ngx_http_skein_verdicts_start(&mcf->auth.verdicts, cycle->log) != NGX_OK
        || ngx_http_skein_local_start(&mcf->cache.local, cycle->log) != NGX_OK
        || ngx_http_skein_trust_start(&mcf->cache.trust, cycle) != NGX_OK)
    {
        return NGX_ERROR;
    }

    mcf->started = 1;

    return NGX_OK;
}

static void
ngx_http_skein_exit_process(ngx_cycle_t *cycle)
{
    ngx_http_skein_main_conf_t *mcf;

    mcf = ngx_http_cycle_get_module_main_conf(cycle, ngx_http_skein_module);

    if (mcf != NULL && mcf->started) {
        ngx_http_skein_trust_stop(&mcf->cache.trust);
        ngx_http_skein_local_stop(&mcf->cache.local);
        ngx_http_skein_verdicts_stop(&mcf->auth.verdicts);
    }
}
