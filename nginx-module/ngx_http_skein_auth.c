#include "ngx_http_skein_auth.h"

#include "ngx_http_skein_headers.h"
#include "sk_digits.h"
#include "sk_scan.h"
#include "sk_token.h"

static bool
ngx_http_skein_token_verify(ngx_http_skein_auth_t *auth, sk_scan_t token,
                            sk_claims_t *claims)
{
    size_t                  i, len = sk_scan_left(&token);
    ngx_http_skein_trust_t *trust = auth->trust;

    for (i = 0; i < auth->secret_count; i++) {
        if (sk_token_is_signed(token.at, len, auth->secrets[i].data,
                               auth->secrets[i].len))
        {
            return sk_token_read(claims, token.at, len, trust->policy.audience);
        }
    }

    return trust->provider != NULL
           && sk_token_admit(claims, token.at, len, trust->provider);
}

/* NULL unless the token is good now. `room` takes the claims of a new one. */
static const sk_claims_t *
ngx_http_skein_token_claims(ngx_http_skein_auth_t *auth, sk_scan_t token,
                            sk_claims_t *room)
{
    uint64_t           now;
    struct timeval     tv;
    const sk_claims_t *kept;

    if (auth->rules_serial != auth->trust->rules_serial) {
        auth->rules_serial = auth->trust->rules_serial;
        ngx_http_skein_verdicts_clear(&auth->verdicts);
    }

    ngx_gettimeofday(&tv);
    now = (uint64_t) tv.tv_sec;
    kept = ngx_http_skein_verdicts_find(&auth->verdicts, token);

    if (kept != NULL) {
        return sk_claims_hold(kept, now) ? kept : NULL;
    }

    if (!ngx_http_skein_token_verify(auth, token, room)
        || !sk_claims_hold(room, now))
    {
        return NULL;
    }

    ngx_http_skein_verdicts_keep(&auth->verdicts, token, room, now);

    return room;
}

/* The one place where a token's subject becomes a user. */
static bool
ngx_http_skein_token_user(const sk_claims_t *claims, uint64_t *user)
{
    return sk_digits_parse(claims->subject, claims->subject_len, user);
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
    uint64_t           user;
    sk_scan_t          text;
    sk_claims_t        room;
    const sk_claims_t *claims;
    ngx_table_elt_t   *header = r->headers_in.authorization;

    if (!ngx_http_skein_named_user(r, &caller->user)) {
        return false;
    }

    if (header == NULL) {
        caller->role = NGX_HTTP_SKEIN_ANONYMOUS;
        return caller->user == SK_NO_ID;
    }

    text = sk_scan_of(header->value.data, header->value.len);
    claims = ngx_http_skein_skip_scheme(&text)
                 ? ngx_http_skein_token_claims(auth, text, &room)
                 : NULL;

    if (claims == NULL) {
        return false;
    }

    if (claims->service) {
        caller->role = NGX_HTTP_SKEIN_SERVICE;
        return true;
    }

    if (!ngx_http_skein_token_user(claims, &user)
        || (caller->user != SK_NO_ID && caller->user != user))
    {
        return false;
    }

    caller->role = NGX_HTTP_SKEIN_USER;
    caller->user = user;

    return true;
}
