#include "sk_token.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include "sk_base64.h"
#include "sk_json.h"

#define MAC_BYTES 32
#define MAC_CHARS 43

enum { EXP, NBF, IAT, ISS, AUD, SCOPE, USER, CLAIMS };

bool
sk_token_is_signed(const char *token, size_t len, const uint8_t *secret,
                   size_t secret_len)
{
    char      given[MAC_BYTES];
    uint8_t   due[MAC_BYTES];
    sk_scan_t decoded;

    return len > MAC_CHARS && len <= SK_TOKEN_MAX
           && token[len - MAC_CHARS - 1] == '.'
           && sk_base64_decode(given, MAC_BYTES,
                               sk_scan_of(token + len - MAC_CHARS, MAC_CHARS),
                               &decoded)
           && HMAC(EVP_sha256(), secret, (int) secret_len,
                   (const uint8_t *) token, len - MAC_CHARS - 1, due, NULL)
           && CRYPTO_memcmp(given, due, MAC_BYTES) == 0;
}

/* Decodes the token's next part, and takes the dot after it. */
static bool
take_part(sk_scan_t *token, char buffer[SK_TOKEN_MAX], sk_scan_t *json)
{
    return sk_base64_decode(buffer, SK_TOKEN_MAX, sk_scan_until(token, '.'),
                            json)
           && sk_scan_word(token, ".");
}

static bool
read_header(sk_scan_t json, sk_scan_t *alg, sk_scan_t *kid)
{
    enum { ALG, KID, CRIT, B64, COUNT };

    static const char *const names[COUNT] = {"alg", "kid", "crit", "b64"};
    sk_scan_t                values[COUNT];

    if (!sk_json_pick(json, names, values, COUNT)) {
        return false;
    }

    *alg = values[ALG];
    *kid = values[KID];

    return sk_scan_done(&values[CRIT]) && sk_scan_done(&values[B64]);
}

/* An absent time is 0. Some libraries write fractions of a second. */
static bool
read_time(sk_scan_t text, bool round_up, uint64_t *seconds)
{
    uint64_t fraction = 0;

    *seconds = 0;

    if (sk_scan_done(&text)) {
        return true;
    }

    if (!sk_scan_number(&text, seconds) || *seconds > SK_MAX_ID
        || (sk_scan_word(&text, ".") && !sk_scan_number(&text, &fraction)))
    {
        return false;
    }

    *seconds += round_up && fraction > 0;

    return sk_scan_done(&text);
}

static bool
read_times(sk_claims_t *claims, const sk_scan_t values[CLAIMS])
{
    uint64_t issued;

    return !sk_scan_done(&values[EXP])
           && read_time(values[EXP], false, &claims->expires)
           && claims->expires < SK_TOKEN_MILLISECOND_EXP
           && read_time(values[NBF], true, &claims->not_before)
           && read_time(values[IAT], false, &issued);
}

static bool
pick_claims(sk_scan_t json, const char *user_claim, sk_scan_t values[CLAIMS])
{
    const char *const names[CLAIMS] = {"exp", "nbf",   "iat",     "iss",
                                       "aud", "scope", user_claim};

    return sk_json_pick(json, names, values, CLAIMS);
}

static bool
read_subject(sk_claims_t *claims, sk_scan_t value)
{
    claims->subject_len = sk_json_text(value, claims->subject, SK_SUBJECT_MAX);

    return claims->subject_len > 0;
}

static bool
is_meant_for(sk_scan_t aud, const char *audience)
{
    return sk_scan_done(&aud)
           || (*audience != '\0' && sk_json_names(aud, audience));
}

static bool
read_own_claims(sk_claims_t *claims, sk_scan_t json, const char *audience)
{
    sk_scan_t values[CLAIMS];

    if (!pick_claims(json, "sub", values) || !read_times(claims, values)
        || !is_meant_for(values[AUD], audience)
        || memchr(values[SCOPE].at, '\\', sk_scan_left(&values[SCOPE])))
    {
        return false;
    }

    claims->subject_len = 0;
    claims->service = sk_scan_is(values[SCOPE], "\"service\"");

    return claims->service || read_subject(claims, values[USER]);
}

bool
sk_token_read(sk_claims_t *claims, const char *token, size_t len,
              const char *audience)
{
    char      buffer[SK_TOKEN_MAX];
    sk_scan_t scan = sk_scan_of(token, len), json, alg, kid;

    return len <= SK_TOKEN_MAX && take_part(&scan, buffer, &json)
           && read_header(json, &alg, &kid) && sk_scan_is(alg, "\"HS256\"")
           && take_part(&scan, buffer, &json)
           && read_own_claims(claims, json, audience)
           && sk_scan_left(&scan) == MAC_CHARS;
}

static bool
is_issued_by(sk_scan_t iss, const char *issuer)
{
    char text[SK_PROVIDER_TEXT_MAX];

    return sk_scan_is(sk_scan_of(text, sk_json_text(iss, text, sizeof(text))),
                      issuer);
}

static bool
read_provider_claims(sk_claims_t *claims, sk_scan_t json,
                     const sk_provider_t *provider)
{
    sk_scan_t values[CLAIMS];

    claims->service = false;

    return pick_claims(json, provider->claim, values)
           && read_times(claims, values)
           && is_issued_by(values[ISS], provider->issuer)
           && sk_json_names(values[AUD], provider->audience)
           && read_subject(claims, values[USER]);
}

static bool
read_algorithm(sk_scan_t alg, sk_algorithm_e *algorithm)
{
    *algorithm = sk_scan_is(alg, "\"RS256\"") ? SK_RS256 : SK_ES256;

    return *algorithm == SK_RS256 || sk_scan_is(alg, "\"ES256\"");
}

/* An absent kid stays empty. */
static bool
read_kid(sk_scan_t *kid, char text[SK_KID_MAX])
{
    if (sk_scan_done(kid)) {
        return true;
    }

    *kid = sk_scan_of(text, sk_json_text(*kid, text, SK_KID_MAX));

    return !sk_scan_done(kid);
}

bool
sk_token_admit(sk_claims_t *claims, const char *token, size_t len,
               const sk_provider_t *provider)
{
    char           buffer[SK_TOKEN_MAX], kid_text[SK_KID_MAX];
    sk_scan_t      scan = sk_scan_of(token, len), json, alg, kid, signature;
    sk_algorithm_e algorithm;

    /* The signature costs the most, so it comes last. */
    return len <= SK_TOKEN_MAX && take_part(&scan, buffer, &json)
           && read_header(json, &alg, &kid) && read_algorithm(alg, &algorithm)
           && read_kid(&kid, kid_text) && take_part(&scan, buffer, &json)
           && read_provider_claims(claims, json, provider)
           && sk_base64_decode(buffer, sizeof(buffer), scan, &signature)
           && sk_provider_signed(provider, algorithm, kid,
                                 (sk_scan_t){token, scan.at - 1}, signature);
}
