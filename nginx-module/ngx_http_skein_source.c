#include "ngx_http_skein_source.h"

#include "ngx_http_skein_lookup.h"
#include "ngx_http_skein_notices.h"
#include "ngx_http_skein_owned.h"

#define MAX_ROUTES 5

struct ngx_http_skein_source_s {
    const char *name;
    const char *kind; /* of its list or timeline, unless a request names it */
    const char *routes[MAX_ROUTES + 1]; /* patterns for sk_route_match */
    sk_query_e  type;
    bool        whole; /* the first route gives an array of posts or users */

    ngx_http_skein_serve_pt serve;
};

static const ngx_http_skein_source_t ngx_http_skein_sources[] = {

    {.name = "followers",
     .type = SK_QUERY_LIST,
     .kind = SK_KIND_FOLLOWERS,
     .routes = {"/1.1/followers/list", "/1.1/followers/ids", "/followers/ids",
                "/1.1/followers/ids/#", "/followers/ids/#"},
     .whole = true,
     .serve = ngx_http_skein_serve_users_own},

    {.name = "friends",
     .type = SK_QUERY_LIST,
     .kind = SK_KIND_FRIENDS,
     .routes = {"/1.1/friends/list", "/1.1/friends/ids", "/friends/ids",
                "/1.1/friends/ids/#", "/friends/ids/#"},
     .whole = true,
     .serve = ngx_http_skein_serve_users_own},

    {.name = "idlist",
     .type = SK_QUERY_LIST,
     .routes = {"/1.1/idlists/?/ids"},
     .serve = ngx_http_skein_serve_idlist},

    {.name = "blocks",
     .type = SK_QUERY_LIST,
     .kind = SK_KIND_BLOCKS,
     .routes = {"/1.1/blocks/ids"},
     .serve = ngx_http_skein_serve_callers_own},

    {.name = "mutes",
     .type = SK_QUERY_LIST,
     .kind = SK_KIND_MUTES,
     .routes = {"/1.1/mutes/users/ids"},
     .serve = ngx_http_skein_serve_callers_own},

    {.name = "favoriters",
     .type = SK_QUERY_LIST,
     .routes = {"/1.1/statuses/favoriters/ids"},
     .serve = ngx_http_skein_serve_posts_own},

    {.name = "retweeters",
     .type = SK_QUERY_LIST,
     .kind = SK_KIND_REPOSTERS,
     .routes = {"/1.1/statuses/retweeters/ids"},
     .serve = ngx_http_skein_serve_posts_own},

    {.name = "home",
     .type = SK_QUERY_TIMELINE,
     .kind = SK_KIND_INBOX,
     .routes = {"/1.1/statuses/home_timeline",
                "/1.1/statuses/home_timeline/ids"},
     .whole = true,
     .serve = ngx_http_skein_serve_callers_own},

    {.name = "user",
     .type = SK_QUERY_TIMELINE,
     .kind = SK_KIND_OUTBOX,
     .routes = {"/1.1/statuses/user_timeline",
                "/1.1/statuses/user_timeline/ids"},
     .whole = true,
     .serve = ngx_http_skein_serve_users_own},

    {.name = "mentions",
     .type = SK_QUERY_TIMELINE,
     .routes = {"/1.1/statuses/mentions_timeline"},
     .whole = true,
     .serve = ngx_http_skein_serve_mentions},

    {.name = "channel",
     .type = SK_QUERY_TIMELINE,
     .routes = {"/1.1/channels/timeline", "/1.1/channels/timeline/ids"},
     .whole = true,
     .serve = ngx_http_skein_serve_channel},

    {.name = "statuses",
     .type = SK_QUERY_CARDS,
     .routes = {"/1.1/statuses/lookup", "/1.1/statuses/show",
                "/1.1/statuses/show/#"},
     .whole = true,
     .serve = ngx_http_skein_serve_statuses},

    {.name = "users",
     .type = SK_QUERY_CARDS,
     .routes = {"/1.1/users/lookup", "/1.1/users/show"},
     .whole = true,
     .serve = ngx_http_skein_serve_users},

    {.name = "caller",
     .type = SK_QUERY_CARDS,
     .routes = {"/1.1/account/verify_credentials"},
     .serve = ngx_http_skein_serve_caller},

    {.name = "unread",
     .type = SK_QUERY_CARDS,
     .routes = {"/1.1/notifications/unread"},
     .serve = ngx_http_skein_serve_unread},

    {.name = NULL}};

const ngx_http_skein_source_t *
ngx_http_skein_source_find(sk_query_e type, const ngx_str_t *name)
{
    const ngx_http_skein_source_t *source;

    for (source = ngx_http_skein_sources; source->name != NULL; source++) {
        if (source->type == type && ngx_strcmp(source->name, name->data) == 0) {
            return source;
        }
    }

    return NULL;
}

u_char *
ngx_http_skein_source_names(sk_query_e type, u_char *out, u_char *end)
{
    const char                    *separator = "";
    const ngx_http_skein_source_t *source;

    for (source = ngx_http_skein_sources; source->name != NULL; source++) {
        if (source->type == type) {
            out = ngx_slprintf(out, end, "%s%s", separator, source->name);
            separator = ", ";
        }
    }

    return out;
}

static bool
ngx_http_skein_source_route(const ngx_http_skein_source_t *source,
                            const ngx_str_t *uri, ngx_http_skein_asked_t *asked)
{
    const char *const *pattern;

    for (pattern = source->routes; *pattern != NULL; pattern++) {
        if (sk_route_match(&asked->route, *pattern, (char *) uri->data,
                           uri->len)) {
            asked->kind = source->kind;
            asked->whole = source->whole && pattern == source->routes;
            return true;
        }
    }

    return false;
}

ngx_int_t
ngx_http_skein_source_handler(ngx_http_request_t *r)
{
    ngx_http_skein_asked_t     asked;
    ngx_http_skein_loc_conf_t *lcf;

    lcf = ngx_http_get_module_loc_conf(r, ngx_http_skein_module);

    /* What asks for no page is no miss. */
    if (!(r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD))
        || !ngx_http_skein_source_route(lcf->source, &r->uri, &asked))
    {
        return ngx_http_named_location(r, &lcf->fallback);
    }

    return ngx_http_skein_asked_read(&asked, r, lcf->source->type)
               ? lcf->source->serve(r, &asked)
               : ngx_http_skein_hand_over(r);
}
