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

/* False unless the text is plainly an id, and the same as any named before. */
static bool
ngx_http_skein_act_as(ngx_http_skein_caller_t *caller,
                      ngx_http_skein_auth_t *auth, ngx_pool_t *pool,
                      sk_scan_t text)
{
    uint64_t earlier = caller->user;

    return (auth->trust->policy.text_ids
                ? ngx_http_skein_texts_name(&caller->named, pool, text,
                                            &caller->user)
                : sk_digits_parse(text.at, sk_scan_left(&text), &caller->user))
           && (earlier == SK_NO_ID || earlier == caller->user);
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
    sk_scan_t          text;
    sk_claims_t        room;
    const sk_claims_t *claims;
    ngx_str_t          name = ngx_string("x-skein-user"), user;
    ngx_table_elt_t   *header = r->headers_in.authorization;
    ngx_uint_t         users;

    *caller =
        (ngx_http_skein_caller_t){NGX_HTTP_SKEIN_ANONYMOUS, SK_NO_ID, NULL};
    users = ngx_http_skein_find_header(&r->headers_in.headers, name, &user);

    if (header == NULL || users > 1) {
        return users == 0;
    }

    text = sk_scan_of(header->value.data, header->value.len);
    claims = ngx_http_skein_skip_scheme(&text)
                 ? ngx_http_skein_token_claims(auth, text, &room)
                 : NULL;

    if (claims == NULL
        || (users == 1
            && !ngx_http_skein_act_as(caller, auth, r->pool,
                                      sk_scan_of(user.data, user.len))))
    {
        return false;
    }

    caller->role = claims->service ? NGX_HTTP_SKEIN_SERVICE
                                   : NGX_HTTP_SKEIN_USER;

    return claims->service
           || ngx_http_skein_act_as(
               caller, auth, r->pool,
               sk_scan_of(claims->subject, claims->subject_len));
}
