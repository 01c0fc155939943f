#include "ngx_http_skein_source.h"

#include "ngx_http_skein_answer.h"
#include "ngx_http_skein_headers.h"
#include "ngx_http_skein_list.h"
#include "ngx_http_skein_timeline.h"

#define MAX_ROUTES 4

/* What a request has said, and who said it. */
typedef struct {
    sk_route_t              route;
    sk_query_t              query;
    ngx_http_skein_caller_t caller;
    ngx_uint_t              reads;
    bool                    text_ids;
} ngx_http_skein_asked_t;

struct ngx_http_skein_source_s {
    const char *name;
    const char *kind; /* NULL if the route names it */
    const char *routes[MAX_ROUTES + 1]; /* patterns for sk_route_match */
    sk_query_e  type;
    bool        takes_order;

    /* Whose list is meant; SK_NO_ID if nobody's, or if the caller is barred. */
    uint64_t (*owner)(const ngx_http_skein_asked_t *asked);
};

static uint64_t
ngx_http_skein_owner_by_reads(const ngx_http_skein_asked_t *asked)
{
    uint64_t owner = asked->route.user.number;

    if (owner == SK_NO_ID) {
        owner = asked->query.user.number;
    }

    if (owner == SK_NO_ID) {
        owner = asked->caller.user;
    }

    if (asked->reads == SK_READS_PUBLIC
        || asked->caller.role == NGX_HTTP_SKEIN_SERVICE)
    {
        return owner;
    }

    if (asked->caller.role == NGX_HTTP_SKEIN_USER
        && (asked->reads == SK_READS_TOKEN
            || asked->caller.user == owner))
    {
        return owner;
    }

    return SK_NO_ID;
}

static uint64_t
ngx_http_skein_owner_for_service(const ngx_http_skein_asked_t *asked)
{
    return asked->caller.role == NGX_HTTP_SKEIN_SERVICE
               ? asked->query.owner.number
               : SK_NO_ID;
}

static uint64_t
ngx_http_skein_owner_is_caller(const ngx_http_skein_asked_t *asked)
{
    return asked->query.user.number == SK_NO_ID ? asked->caller.user : SK_NO_ID;
}

static const ngx_http_skein_source_t ngx_http_skein_sources[] = {

    {.name = "followers",
     .type = SK_QUERY_LIST,
     .kind = SK_KIND_FOLLOWERS,
     .routes = {"/1.1/followers/ids", "/followers/ids", "/1.1/followers/ids/#",
                "/followers/ids/#"},
     .owner = ngx_http_skein_owner_by_reads},

    {.name = "friends",
     .type = SK_QUERY_LIST,
     .kind = SK_KIND_FRIENDS,
     .routes = {"/1.1/friends/ids", "/friends/ids", "/1.1/friends/ids/#",
                "/friends/ids/#"},
     .owner = ngx_http_skein_owner_by_reads},

    {.name = "idlist",
     .type = SK_QUERY_LIST,
     .routes = {"/1.1/idlists/?/ids"},
     .takes_order = true,
     .owner = ngx_http_skein_owner_for_service},

    {.name = "blocks",
     .type = SK_QUERY_LIST,
     .kind = SK_KIND_BLOCKS,
     .routes = {"/1.1/blocks/ids"},
     .owner = ngx_http_skein_owner_is_caller},

    {.name = "mutes",
     .type = SK_QUERY_LIST,
     .kind = SK_KIND_MUTES,
     .routes = {"/1.1/mutes/users/ids"},
     .owner = ngx_http_skein_owner_is_caller},

    {.name = "home",
     .type = SK_QUERY_TIMELINE,
     .kind = SK_KIND_INBOX,
     .routes = {"/1.1/statuses/home_timeline/ids"},
     .owner = ngx_http_skein_owner_is_caller},

    {.name = "user",
     .type = SK_QUERY_TIMELINE,
     .kind = SK_KIND_OUTBOX,
     .routes = {"/1.1/statuses/user_timeline/ids"},
     .owner = ngx_http_skein_owner_by_reads},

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

/* The service reads even an empty body, if a header says how to. */
static bool
ngx_http_skein_describes_body(ngx_http_request_t *r)
{
    ngx_str_t name = ngx_string("content-encoding"), value;

    return r->headers_in.content_type != NULL
           || ngx_http_skein_find_header(&r->headers_in.headers, name, &value);
}

static bool
ngx_http_skein_is_plain_read(ngx_http_request_t *r)
{
    ngx_http_headers_in_t *in = &r->headers_in;

    if (in->content_length_n > 0 || in->chunked
        || (in->content_length != NULL && ngx_http_skein_describes_body(r)))
    {
        return false;
    }

    return r == r->main && in->if_match == NULL
           && in->if_unmodified_since == NULL;
}

/* Whether the path as it came has escapes in its user alone. */
static bool
ngx_http_skein_escapes_only(ngx_http_request_t *r, const sk_route_t *route)
{
    char        buffer[SK_TEXT_MAX];
    sk_scan_t   uri = sk_scan_of(r->unparsed_uri.data, r->unparsed_uri.len);
    sk_scan_t   path = sk_scan_until(&uri, '?'), segment, user;
    const char *suffix = route->xml ? ".xml" : ".json";

    do {
        segment = sk_scan_until(&path, '/');

    } while (!memchr(segment.at, '%', sk_scan_left(&segment))
             && sk_scan_word(&path, "/"));

    if (!sk_scan_done(&path) || sk_scan_left(&segment) < ngx_strlen(suffix)) {
        return false;
    }

    path.at = segment.end -= ngx_strlen(suffix);

    return sk_scan_is(path, suffix)
           && sk_text_unescape(buffer, segment, false, &user)
           && sk_scan_bytes(&user, route->user.given.at,
                            sk_scan_left(&route->user.given))
           && sk_scan_done(&user);
}

/* nginx tidies a path, but the service is sent it as it came. */
static bool
ngx_http_skein_is_plain_path(ngx_http_request_t           *r,
                             const ngx_http_skein_asked_t *asked)
{
    size_t i;

    for (i = 0; asked->text_ids && i < r->unparsed_uri.len; i++) {
        if (r->unparsed_uri.data[i] <= ' ' || r->unparsed_uri.data[i] > '~') {
            return false;
        }
    }

    if (r->complex_uri) {
        return false;
    }

    return !r->quoted_uri
           || (asked->text_ids && asked->route.user.given.at != NULL
               && ngx_http_skein_escapes_only(r, &asked->route));
}

/* Gives an id its number. False if it is there, and is not plainly an id. */
static bool
ngx_http_skein_source_name(ngx_http_request_t *r, ngx_http_skein_asked_t *asked,
                           sk_app_id_t *id)
{
    char      buffer[SK_TEXT_MAX];
    sk_scan_t text = id->given;

    if (text.at == NULL || !asked->text_ids) {
        return text.at == NULL || id->number != SK_NO_ID;
    }

    /* nginx has unescaped the path, in which a slash would end the id. */
    if (id == &asked->route.user
            ? memchr(text.at, '/', sk_scan_left(&text)) != NULL
            : !sk_text_unescape(buffer, id->given, true, &text))
    {
        return false;
    }

    return ngx_http_skein_texts_name(&asked->caller.named, r->pool, text,
                                     &id->number);
}

static bool
ngx_http_skein_source_route(const ngx_http_skein_source_t *source,
                            const ngx_str_t *uri, ngx_http_skein_asked_t *asked)
{
    const char *const *pattern;
    sk_route_t        *route = &asked->route;

    for (pattern = source->routes; *pattern != NULL; pattern++) {
        if (sk_route_match(route, *pattern, (char *) uri->data, uri->len)) {
            /* Among numbers, any other text is a screen name. */
            return asked->text_ids || route->user.given.at == NULL
                   || route->user.number != SK_NO_ID;
        }
    }

    return false;
}

static ngx_int_t
ngx_http_skein_source_list(ngx_http_request_t *r, const sk_key_t *head,
                           const ngx_http_skein_source_t *source,
                           const ngx_http_skein_asked_t  *asked)
{
    sk_page_query_t query = {
        .cursor = asked->query.cursor,
        .count = asked->query.count,
        .oldest_first = source->takes_order && asked->query.ascending,
        .style = asked->route.xml             ? SK_STYLE_XML
                 : asked->query.stringify_ids ? SK_STYLE_JSON_STRINGS
                                              : SK_STYLE_JSON,
        .texts = asked->text_ids};

    return ngx_http_skein_list_serve(r, head, &query, &asked->caller);
}

static ngx_int_t
ngx_http_skein_source_timeline(ngx_http_request_t *r, const sk_key_t *key,
                               const ngx_http_skein_asked_t *asked)
{
    sk_merge_query_t query = {
        .since_id = asked->query.since_id,
        .max_id = asked->query.max_id,
        .count = asked->query.count,
        .filter.without = (asked->query.exclude_replies ? SK_POST_REPLY : 0)
                          | (asked->query.include_rts ? 0 : SK_POST_REPOST)};

    if (asked->route.xml) {
        return ngx_http_skein_hand_over(r);
    }

    if (sk_key_is(key, SK_KIND_INBOX)) {
        query.filter.reader = key->owner;
        query.filter.replies = asked->query.followed_replies
                                   ? SK_REPLIES_FOLLOWED
                                   : SK_REPLIES_UNHIDDEN;
        query.collapse = asked->query.collapse;
    }

    if (asked->query.min_id != SK_NO_ID) {
        query.since_id = ngx_max(query.since_id, asked->query.min_id);
        query.oldest = true;
    }

    return ngx_http_skein_timeline_serve(r, key, &query, &asked->caller);
}

static ngx_int_t
ngx_http_skein_source_serve(ngx_http_request_t            *r,
                            const ngx_http_skein_source_t *source,
                            const ngx_http_skein_asked_t  *asked)
{
    sk_key_t key = {.owner = source->owner(asked), .part = SK_HEAD};

    if (key.owner == SK_NO_ID) {
        return ngx_http_skein_hand_over(r);
    }

    key.kind = source->kind ? source->kind : asked->route.kind;
    key.kind_len = source->kind ? ngx_strlen(source->kind)
                                : asked->route.kind_len;

    return source->type == SK_QUERY_LIST
               ? ngx_http_skein_source_list(r, &key, source, asked)
               : ngx_http_skein_source_timeline(r, &key, asked);
}

ngx_int_t
ngx_http_skein_source_handler(ngx_http_request_t *r)
{
    ngx_http_skein_asked_t      asked;
    ngx_http_skein_loc_conf_t  *lcf;
    ngx_http_skein_main_conf_t *mcf;

    lcf = ngx_http_get_module_loc_conf(r, ngx_http_skein_module);
    mcf = ngx_http_get_module_main_conf(r, ngx_http_skein_module);

    asked.text_ids = mcf->cache.trust.policy.text_ids;

    /* What asks for no page is no miss. */
    if (!(r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD))
        || !ngx_http_skein_source_route(lcf->source, &r->uri, &asked))
    {
        return ngx_http_named_location(r, &lcf->fallback);
    }

    if (!mcf->started || !ngx_http_skein_is_plain_read(r)
        || !ngx_http_skein_is_plain_path(r, &asked)
        || !sk_query_parse(&asked.query, lcf->source->type,
                           (char *) r->args.data, r->args.len)
        || !ngx_http_skein_identify(&asked.caller, &mcf->auth, r)
        || !ngx_http_skein_source_name(r, &asked, &asked.route.user)
        || !ngx_http_skein_source_name(r, &asked, &asked.query.user)
        || !ngx_http_skein_source_name(r, &asked, &asked.query.owner))
    {
        return ngx_http_skein_hand_over(r);
    }

    asked.reads = ngx_max(mcf->reads, mcf->cache.trust.policy.reads);

    return ngx_http_skein_source_serve(r, lcf->source, &asked);
}
