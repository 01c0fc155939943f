#include "ngx_http_skein_lookup.h"

#include "ngx_http_skein_names.h"

#define MAX_LOOKUP 100

static ngx_uint_t
ngx_http_skein_lookup_limit(const ngx_http_skein_asked_t *asked)
{
    return asked->whole ? MAX_LOOKUP : 1;
}

/* Leaves each id once, in order, and answers with their cards. */
static ngx_int_t
ngx_http_skein_lookup_serve(ngx_http_request_t           *r,
                            const ngx_http_skein_asked_t *asked,
                            ngx_http_skein_items_e        of,
                            ngx_http_skein_item_t *items, ngx_uint_t n)
{
    ngx_uint_t                   i, earlier;
    ngx_http_skein_cards_query_t query = {
        .caller = asked->caller,
        .style.single = !asked->whole,
        .style.extended = asked->query.extended && of == NGX_HTTP_SKEIN_POSTS,
        .of = of,
        .items = items,
        .own_only = ngx_http_skein_reads_own_only(asked),
        .sifts = asked->whole};

    for (i = 0; i < n; i++) {
        items[query.total].id = items[i].id;

        for (earlier = 0; items[earlier].id != items[i].id; earlier++) {
            /* void */
        }

        query.total += earlier == query.total;
    }

    return ngx_http_skein_cards_serve(r, &query);
}

static ngx_int_t
ngx_http_skein_lookup_ids(ngx_http_request_t *r, ngx_http_skein_asked_t *asked,
                          ngx_http_skein_items_e of, sk_scan_t list)
{
    sk_app_id_t            id;
    ngx_uint_t             n, most = ngx_http_skein_lookup_limit(asked);
    ngx_http_skein_item_t *items = ngx_pcalloc(r->pool, most * sizeof(*items));

    if (items == NULL || list.at == NULL) {
        return ngx_http_skein_hand_over(r);
    }

    for (n = 0; sk_query_next_id(&list, &id); n++) {
        if (n == most
            || (of == NGX_HTTP_SKEIN_USERS
                    ? !ngx_http_skein_asked_number(asked, r->pool, &id)
                    : id.number == SK_NO_ID))
        {
            return ngx_http_skein_hand_over(r);
        }

        items[n].id = id.number;
    }

    return ngx_http_skein_lookup_serve(r, asked, of, items, n);
}

ngx_int_t
ngx_http_skein_serve_statuses(ngx_http_request_t     *r,
                              ngx_http_skein_asked_t *asked)
{
    sk_scan_t in_path = asked->route.user.given;
    sk_scan_t in_query = asked->query.post.given;

    if (!ngx_http_skein_is_admitted(asked) || r->quoted_uri
        || (in_path.at != NULL && in_query.at != NULL))
    {
        return ngx_http_skein_hand_over(r);
    }

    return ngx_http_skein_lookup_ids(r, asked, NGX_HTTP_SKEIN_POSTS,
                                     in_path.at != NULL ? in_path : in_query);
}

static ngx_int_t
ngx_http_skein_serve_holders(ngx_http_request_t     *r,
                             ngx_http_skein_asked_t *asked,
                             ngx_http_skein_item_t *users, ngx_uint_t n)
{
    return ngx_http_skein_lookup_serve(r, asked, NGX_HTTP_SKEIN_USERS, users,
                                       n);
}

ngx_int_t
ngx_http_skein_serve_users(ngx_http_request_t *r, ngx_http_skein_asked_t *asked)
{
    const sk_query_t      *query = &asked->query;
    ngx_http_skein_item_t *caller;

    if (!ngx_http_skein_is_admitted(asked)
        || (query->user.given.at != NULL && query->screen_name.at != NULL))
    {
        return ngx_http_skein_hand_over(r);
    }

    if (query->screen_name.at != NULL) {
        return ngx_http_skein_find_holders(r, asked, query->screen_name,
                                           ngx_http_skein_lookup_limit(asked),
                                           ngx_http_skein_serve_holders);
    }

    if (asked->whole || !ngx_http_skein_asks_for_own(asked)) {
        return ngx_http_skein_lookup_ids(r, asked, NGX_HTTP_SKEIN_USERS,
                                         query->user.given);
    }

    caller = ngx_pcalloc(r->pool, sizeof(*caller));
    if (caller == NULL) {
        return ngx_http_skein_hand_over(r);
    }

    caller->id = asked->caller.user;

    return ngx_http_skein_serve_holders(r, asked, caller, 1);
}

ngx_int_t
ngx_http_skein_serve_caller(ngx_http_request_t     *r,
                            ngx_http_skein_asked_t *asked)
{
    return ngx_http_skein_asks_for_own(asked)
               ? ngx_http_skein_serve_users(r, asked)
               : ngx_http_skein_hand_over(r);
}
