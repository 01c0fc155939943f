#include "ngx_http_skein_asked.h"

#include "ngx_http_skein_headers.h"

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
           && sk_scan_same(user, route->user.given);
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

bool
ngx_http_skein_asked_read(ngx_http_skein_asked_t *asked, ngx_http_request_t *r,
                          sk_query_e type)
{
    ngx_http_skein_main_conf_t *mcf;

    mcf = ngx_http_get_module_main_conf(r, ngx_http_skein_module);

    asked->text_ids = mcf->cache.trust.policy.text_ids;
    asked->reads = ngx_max(mcf->reads, mcf->cache.trust.policy.reads);

    return mcf->started && ngx_http_skein_is_plain_read(r)
           && ngx_http_skein_is_plain_path(r, asked)
           && (!asked->route.xml || (type == SK_QUERY_LIST && !asked->whole))
           && sk_query_parse(&asked->query, type, (char *) r->args.data,
                             r->args.len)
           && ngx_http_skein_identify(&asked->caller, &mcf->auth, r);
}

bool
ngx_http_skein_asked_number(ngx_http_skein_asked_t *asked, ngx_pool_t *pool,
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

    return ngx_http_skein_texts_name(&asked->caller.named, pool, text,
                                     &id->number);
}

ngx_http_skein_asked_t *
ngx_http_skein_asked_copy(const ngx_http_skein_asked_t *asked, ngx_pool_t *pool)
{
    ngx_http_skein_asked_t *copy = ngx_palloc(pool, sizeof(*copy));

    if (copy != NULL) {
        *copy = *asked;
    }

    return copy;
}

sk_merge_query_t
ngx_http_skein_asked_range(const ngx_http_skein_asked_t *asked)
{
    const sk_query_t *query = &asked->query;
    bool              oldest = query->min_id != SK_NO_ID;

    return (sk_merge_query_t){
        .since_id = oldest ? ngx_max(query->since_id, query->min_id)
                           : query->since_id,
        .max_id = query->max_id,
        .count = query->count,
        .oldest = oldest,
        .filter.without = (query->exclude_replies ? SK_POST_REPLY : 0)
                          | (query->include_rts ? 0 : SK_POST_REPOST)};
}

sk_page_query_t
ngx_http_skein_asked_page(const ngx_http_skein_asked_t *asked)
{
    const sk_query_t *query = &asked->query;

    /* Whole users are counted as posts are. */
    if (asked->whole) {
        return (sk_page_query_t){
            .cursor = query->cursor,
            .count = query->has_count
                         ? ngx_min(query->count, SK_MERGE_MAX_COUNT)
                         : SK_MERGE_DEFAULT_COUNT};
    }

    return (sk_page_query_t){.cursor = query->cursor,
                             .count = query->count,
                             .style = asked->route.xml ? SK_STYLE_XML
                                      : query->stringify_ids
                                          ? SK_STYLE_JSON_STRINGS
                                          : SK_STYLE_JSON,
                             .texts = asked->text_ids};
}
