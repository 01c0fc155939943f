#include "ngx_http_skein_texts.h"

#include <openssl/evp.h>

/* Naming the algorithm anew for each text would cost more than the hashing. */
static EVP_MD_CTX *
ngx_http_skein_text_hasher(void)
{
    static EVP_MD_CTX *hasher;

    if (hasher != NULL) {
        return EVP_DigestInit_ex(hasher, NULL, NULL) ? hasher : NULL;
    }

    hasher = EVP_MD_CTX_new();

    if (hasher != NULL && !EVP_DigestInit_ex(hasher, EVP_sha256(), NULL)) {
        EVP_MD_CTX_free(hasher);
        hasher = NULL;
    }

    return hasher;
}

/* As numberOfText in control/store/ids/text.ts. */
bool
ngx_http_skein_text_number(sk_scan_t text, uint64_t *number)
{
    uint8_t     digest[EVP_MAX_MD_SIZE];
    EVP_MD_CTX *hasher = ngx_http_skein_text_hasher();

    if (hasher == NULL
        || !EVP_DigestUpdate(hasher, text.at, sk_scan_left(&text))
        || !EVP_DigestFinal_ex(hasher, digest, NULL))
    {
        return false;
    }

    *number = __builtin_bswap64(sk_load64(digest)) >> 1;

    return true;
}

/* The cache's copy decides, but $skein_user must be fit for a header. */
static bool
ngx_http_skein_text_may_be_id(sk_scan_t text)
{
    size_t len = sk_scan_left(&text);

    while (!sk_scan_done(&text) && (u_char) *text.at >= ' ') {
        text.at++;
    }

    return sk_scan_done(&text) && len > 0 && len <= SK_TEXT_MAX;
}

bool
ngx_http_skein_texts_name(ngx_http_skein_named_t **list, ngx_pool_t *pool,
                          sk_scan_t text, uint64_t *number)
{
    size_t                  len = sk_scan_left(&text);
    ngx_http_skein_named_t *named;

    if (!ngx_http_skein_text_may_be_id(text)
        || !ngx_http_skein_text_number(text, number))
    {
        return false;
    }

    named = ngx_palloc(pool, sizeof(*named) + len);
    if (named == NULL) {
        return false;
    }

    *named = (ngx_http_skein_named_t){*list, NULL, *number, len};
    ngx_memcpy(named->text, text.at, len);
    *list = named;

    return true;
}

static bool
ngx_http_skein_text_open(ngx_http_skein_value_t *value, const sk_key_t *key)
{
    return sk_text_open((sk_scan_t *) value->view, key, value->bytes.data,
                        value->bytes.len);
}

static const ngx_http_skein_format_t ngx_http_skein_text_format = {
    .view_size = sizeof(sk_scan_t), .open = ngx_http_skein_text_open};

/* Whether the number's text is at hand or on its way. */
static bool
ngx_http_skein_text_ask(ngx_http_skein_slot_t **slot,
                        ngx_http_skein_fetch_t *fetch, uint64_t number)
{
    sk_key_t key = {SK_KIND_TEXT, 1, number, SK_HEAD};

    if (*slot == NULL) {
        *slot =
            ngx_http_skein_fetch_add(fetch, &key, &ngx_http_skein_text_format);
        if (*slot == NULL) {
            return false;
        }

        (*slot)->voucher = NGX_HTTP_SKEIN_LASTING;
    }

    return (*slot)->key.owner == number
           && ((*slot)->pending || (*slot)->value != NULL
               || ngx_http_skein_fetch_ask(*slot) == NGX_OK);
}

static sk_scan_t
ngx_http_skein_text_in(const ngx_http_skein_slot_t *slot)
{
    const sk_scan_t *item = (const sk_scan_t *) slot->value->view;

    return *item;
}

bool
ngx_http_skein_texts_confirm(ngx_http_skein_named_t *list,
                             ngx_http_skein_fetch_t *fetch)
{
    char      item[SK_TEXT_ITEM_MAX], *end;
    sk_scan_t cached;

    for (; list != NULL; list = list->next) {
        if (!ngx_http_skein_text_ask(&list->slot, fetch, list->number)) {
            return false;
        }

        if (list->slot->pending) {
            continue;
        }

        cached = ngx_http_skein_text_in(list->slot);
        end = sk_text_write_item(item, sk_scan_of(list->text, list->len));

        if (!sk_scan_same(cached, (sk_scan_t){item, end})) {
            return false;
        }
    }

    return true;
}

bool
ngx_http_skein_texts_gather(ngx_http_skein_externals_t *externals,
                            ngx_http_skein_fetch_t     *fetch,
                            const sk_post_t *posts, unsigned n)
{
    unsigned    i;
    ngx_pool_t *pool = fetch->request->pool;

    for (i = 0; i < n; i++) {
        if (posts[i].external == SK_NONE) {
            continue;
        }

        if (externals->slots == NULL) {
            externals->slots = ngx_pcalloc(pool, n * sizeof(*externals->slots));
            externals->items = ngx_pcalloc(pool, n * sizeof(*externals->items));
        }

        if (externals->slots == NULL || externals->items == NULL
            || !ngx_http_skein_text_ask(&externals->slots[i], fetch,
                                        posts[i].external))
        {
            return false;
        }

        if (!externals->slots[i]->pending) {
            externals->items[i] = ngx_http_skein_text_in(externals->slots[i]);
        }
    }

    return true;
}
