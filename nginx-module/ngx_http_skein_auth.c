#include "ngx_http_skein_auth.h"

#include "ngx_http_skein_headers.h"
#include "sk_digits.h"
#include "sk_scan.h"
#include "sk_token.h"

/* Room for 32,768 tokens. Longer ones are verified on every request. */
#define TOKEN_SETS     8192
#define TOKENS_PER_SET 4
#define MAX_KEPT_BYTES 1024

typedef struct {
    sk_claims_t claims;
    ngx_uint_t  audience_serial;
    size_t      len;
    u_char      text[];
} ngx_http_skein_token_t;

/* The newest first. */
struct ngx_http_skein_token_set_s {
    uint64_t                hashes[TOKENS_PER_SET];
    ngx_http_skein_token_t *tokens[TOKENS_PER_SET];
};

/* In constant time, like CRYPTO_memcmp, but eight bytes at a step. */
static bool
ngx_http_skein_token_is(const ngx_http_skein_token_t *token, const u_char *text,
                        size_t len)
{
    size_t   i;
    uint64_t differences = 0;

    if (token->len != len) {
        return false;
    }

    for (i = 0; i + 8 <= len; i += 8) {
        differences |= sk_load64(token->text + i) ^ sk_load64(text + i);
    }

    for (; i < len; i++) {
        differences |= token->text[i] ^ text[i];
    }

    return differences == 0;
}

static void
ngx_http_skein_token_keep(ngx_http_skein_token_set_t *set, uint64_t hash,
                          sk_scan_t text, const sk_claims_t *claims,
                          ngx_uint_t audience_serial)
{
    size_t                  i, len = sk_scan_left(&text);
    ngx_http_skein_token_t *token;

    if (len > MAX_KEPT_BYTES) {
        return;
    }

    token = ngx_alloc(sizeof(*token) + len, ngx_cycle->log);
    if (token == NULL) {
        return;
    }

    token->claims = *claims;
    token->audience_serial = audience_serial;
    token->len = len;
    ngx_memcpy(token->text, text.at, len);

    ngx_free(set->tokens[TOKENS_PER_SET - 1]);

    for (i = TOKENS_PER_SET - 1; i > 0; i--) {
        set->hashes[i] = set->hashes[i - 1];
        set->tokens[i] = set->tokens[i - 1];
    }

    set->hashes[0] = hash;
    set->tokens[0] = token;
}

static bool
ngx_http_skein_token_verify(ngx_http_skein_auth_t *auth, sk_scan_t text,
                            sk_claims_t *claims)
{
    size_t                      i, len = sk_scan_left(&text);
    uint64_t                    hash = sk_hash(text.at, len, auth->seed);
    ngx_http_skein_token_set_t *set = &auth->sets[hash % TOKEN_SETS];
    ngx_http_skein_trust_t     *trust = auth->trust;

    for (i = 0; i < TOKENS_PER_SET; i++) {
        if (set->hashes[i] == hash && set->tokens[i] != NULL
            && set->tokens[i]->audience_serial == trust->audience_serial
            && ngx_http_skein_token_is(set->tokens[i], (u_char *) text.at, len))
        {
            *claims = set->tokens[i]->claims;
            return true;
        }
    }

    for (i = 0; i < auth->secret_count; i++) {
        if (sk_token_is_signed(text.at, len, auth->secrets[i].data,
                               auth->secrets[i].len)
            && sk_token_read(claims, text.at, len, trust->policy.audience))
        {
            ngx_http_skein_token_keep(set, hash, text, claims,
                                      trust->audience_serial);
            return true;
        }
    }

    return false;
}

/* False if X-Skein-User is repeated or is no id. */
static bool
ngx_http_skein_named_user(ngx_http_request_t *r, uint64_t *user)
{
    ngx_str_t  name = ngx_string("x-skein-user"), value;
    ngx_uint_t n;

    *user = SK_NO_ID;
    n = ngx_http_skein_find_header(&r->headers_in.headers, name, &value);

    return n == 0
           || (n == 1 && sk_digits_parse((char *) value.data, value.len, user));
}

/* In every spelling that the service takes, or a rate limit could be dodged. */
static bool
ngx_http_skein_skip_scheme(sk_scan_t *text)
{
    size_t len = sizeof("bearer ") - 1;

    if (sk_scan_left(text) < len
        || ngx_strncasecmp((u_char *) text->at, (u_char *) "bearer ", len) != 0)
    {
        return false;
    }

    text->at += len;

    while (sk_scan_word(text, " ")) {
        /* void */
    }

    return true;
}

bool
ngx_http_skein_identify(ngx_http_skein_caller_t *caller,
                        ngx_http_skein_auth_t *auth, ngx_http_request_t *r)
{
    sk_scan_t        text;
    sk_claims_t      claims;
    struct timeval   now;
    ngx_table_elt_t *header = r->headers_in.authorization;

    caller->named = NULL;

    if (!ngx_http_skein_named_user(r, &caller->user)) {
        return false;
    }

    if (header == NULL) {
        caller->role = NGX_HTTP_SKEIN_ANONYMOUS;
        return caller->user == SK_NO_ID;
    }

    text = sk_scan_of(header->value.data, header->value.len);
    ngx_gettimeofday(&now);

    if (!ngx_http_skein_skip_scheme(&text)
        || !ngx_http_skein_token_verify(auth, text, &claims)
        || !sk_claims_hold(&claims, (uint64_t) now.tv_sec))
    {
        return false;
    }

    if (auth->trust->policy.text_ids
        && (!claims.service || caller->user != SK_NO_ID))
    {
        return false;
    }

    if (claims.service) {
        caller->role = NGX_HTTP_SKEIN_SERVICE;
        return true;
    }

    if (caller->user != SK_NO_ID && caller->user != claims.user) {
        return false;
    }

    caller->role = NGX_HTTP_SKEIN_USER;
    caller->user = claims.user;

    return true;
}

ngx_int_t
ngx_http_skein_auth_start(ngx_http_skein_auth_t *auth, ngx_log_t *log)
{
    auth->sets = ngx_calloc(TOKEN_SETS * sizeof(*auth->sets), log);

    return auth->sets != NULL ? NGX_OK : NGX_ERROR;
}

void
ngx_http_skein_auth_stop(ngx_http_skein_auth_t *auth)
{
    ngx_uint_t set, i;

    for (set = 0; set < TOKEN_SETS; set++) {
        for (i = 0; i < TOKENS_PER_SET; i++) {
            ngx_free(auth->sets[set].tokens[i]);
        }
    }

    ngx_free(auth->sets);
}
