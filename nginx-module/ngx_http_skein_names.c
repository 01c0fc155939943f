#include "ngx_http_skein_names.h"

#define LONGEST_NAME 64

typedef struct {
    ngx_http_skein_asked_t    asked;
    ngx_http_skein_holders_pt then;
    sk_scan_t                 keys[];
} ngx_http_skein_names_t;

/* As nameKey in control/social/users/names.ts. */
static bool
ngx_http_skein_name_fold(ngx_pool_t *pool, sk_scan_t name, sk_scan_t *key)
{
    size_t  i, len = sk_scan_left(&name);
    u_char *folded = len <= LONGEST_NAME ? ngx_pnalloc(pool, len) : NULL;

    if (folded == NULL) {
        return false;
    }

    ngx_strlow(folded, (u_char *) name.at, len);
    *key = sk_scan_of(folded, len);

    for (i = 0; i < len; i++) {
        if (folded[i] == '\0'
            || !ngx_strchr("abcdefghijklmnopqrstuvwxyz0123456789_-", folded[i]))
        {
            return false;
        }
    }

    return len > 0;
}

static ngx_int_t
ngx_http_skein_names_found(ngx_http_skein_cards_t *cards)
{
    ngx_uint_t              i;
    ngx_http_request_t     *r = cards->fetch->request;
    ngx_http_skein_names_t *names = cards->query.data;
    ngx_http_skein_item_t  *item = cards->query.items;
    const sk_card_t        *user;

    for (i = 0; i < cards->count; i++, item++) {
        user = ngx_http_skein_card_in(item->author);

        if (user == NULL
            || !sk_scan_same(sk_card_part(user, SK_USER_NAME), names->keys[i]))
        {
            /* The service replaces it, and tells no journal. */
            ngx_http_skein_value_forget(item->post->value);
            return ngx_http_skein_give_up(cards->fetch);
        }

        *item = (ngx_http_skein_item_t){.id = item->author->key.owner};
    }

    return ngx_http_skein_fetch_pass_on(cards->fetch)
               ? names->then(r, &names->asked, cards->query.items, cards->count)
               : ngx_http_skein_hand_over(r);
}

ngx_int_t
ngx_http_skein_find_holders(ngx_http_request_t           *r,
                            const ngx_http_skein_asked_t *asked, sk_scan_t list,
                            ngx_uint_t most, ngx_http_skein_holders_pt then)
{
    sk_app_id_t                  name;
    ngx_uint_t                   n;
    ngx_http_skein_names_t      *names;
    ngx_http_skein_cards_query_t query = {.caller = asked->caller,
                                          .of = NGX_HTTP_SKEIN_NAMES,
                                          .then = ngx_http_skein_names_found};

    names = ngx_palloc(r->pool, sizeof(*names) + most * sizeof(names->keys[0]));
    query.items = ngx_pcalloc(r->pool, most * sizeof(*query.items));

    if (names == NULL || query.items == NULL) {
        return ngx_http_skein_hand_over(r);
    }

    for (n = 0; sk_query_next_id(&list, &name); n++) {
        if (n == most
            || !ngx_http_skein_name_fold(r->pool, name.given, &names->keys[n])
            || !ngx_http_skein_text_number(names->keys[n], &query.items[n].id))
        {
            return ngx_http_skein_hand_over(r);
        }
    }

    names->asked = *asked;
    names->then = then;
    query.data = names;
    query.total = n;

    return ngx_http_skein_cards_serve(r, &query);
}
