#include "sk_token.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include "sk_digits.h"
#include "sk_json.h"

#define MAC_BYTES 32
#define MAC_CHARS 43

static int
sextet(char c)
{
    if (c >= 'A' && c <= 'Z') {
        return c - 'A';
    }

    if (c >= 'a' && c <= 'z') {
        return c - 'a' + 26;
    }

    if (c >= '0' && c <= '9') {
        return c - '0' + 52;
    }

    return c == '-' ? 62 : c == '_' ? 63 : -1;
}

/* Canonical base64url only: no padding, and no stray bits at the end. */
static bool
decode(char *out, sk_scan_t text, sk_scan_t *decoded)
{
    unsigned pending = 0, bits = 0;
    int      value;

    decoded->at = out;

    for (; !sk_scan_done(&text); text.at++) {
        value = sextet(*text.at);
        if (value < 0) {
            return false;
        }

        pending = pending << 6 | (unsigned) value;
        bits += 6;

        if (bits >= 8) {
            bits -= 8;
            *out++ = (char) (pending >> bits);
            pending &= (1U << bits) - 1;
        }
    }

    decoded->end = out;

    return bits < 6 && pending == 0;
}

bool
sk_token_is_signed(const char *token, size_t len, const uint8_t *secret,
                   size_t secret_len)
{
    char      given[MAC_BYTES];
    uint8_t   due[MAC_BYTES];
    sk_scan_t decoded;

    return len > MAC_CHARS && len <= SK_TOKEN_MAX
           && token[len - MAC_CHARS - 1] == '.'
           && decode(given, sk_scan_of(token + len - MAC_CHARS, MAC_CHARS),
                     &decoded)
           && HMAC(EVP_sha256(), secret, (int) secret_len,
                   (const uint8_t *) token, len - MAC_CHARS - 1, due, NULL)
           && CRYPTO_memcmp(given, due, MAC_BYTES) == 0;
}

static bool
read_header(sk_scan_t json)
{
    enum { ALG, CRIT, B64, COUNT };

    static const char *const names[COUNT] = {"alg", "crit", "b64"};
    sk_scan_t                values[COUNT];

    return sk_json_pick(json, names, values, COUNT)
           && sk_scan_is(values[ALG], "\"HS256\"")
           && sk_scan_done(&values[CRIT]) && sk_scan_done(&values[B64]);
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
read_user(sk_scan_t text, uint64_t *user)
{
    return sk_scan_word(&text, "\"")
           && sk_digits_parse(text.at, sk_scan_left(&text) - 1, user);
}

static bool
is_meant_for(sk_scan_t aud, const char *audience)
{
    return sk_scan_done(&aud)
           || (*audience != '\0' && sk_json_names(aud, audience));
}

static bool
read_claims(sk_claims_t *claims, sk_scan_t json, const char *audience)
{
    enum { EXP, NBF, IAT, SUB, SCOPE, AUD, COUNT };

    static const char *const names[COUNT] = {"exp", "nbf",   "iat",
                                             "sub", "scope", "aud"};
    sk_scan_t                values[COUNT];
    uint64_t                 issued;

    if (!sk_json_pick(json, names, values, COUNT) || sk_scan_done(&values[EXP])
        || !read_time(values[EXP], false, &claims->expires)
        || claims->expires >= SK_TOKEN_MILLISECOND_EXP
        || !is_meant_for(values[AUD], audience)
        || !read_time(values[NBF], true, &claims->not_before)
        || !read_time(values[IAT], false, &issued)
        || memchr(values[SCOPE].at, '\\', sk_scan_left(&values[SCOPE])))
    {
        return false;
    }

    claims->user = 0;
    claims->service = sk_scan_is(values[SCOPE], "\"service\"");

    return claims->service || read_user(values[SUB], &claims->user);
}

bool
sk_token_read(sk_claims_t *claims, const char *token, size_t len,
              const char *audience)
{
    char      buffer[SK_TOKEN_MAX];
    sk_scan_t scan = sk_scan_of(token, len), json;

    return len <= SK_TOKEN_MAX
           && decode(buffer, sk_scan_until(&scan, '.'), &json)
           && read_header(json) && sk_scan_word(&scan, ".")
           && decode(buffer, sk_scan_until(&scan, '.'), &json)
           && read_claims(claims, json, audience)
           && sk_scan_left(&scan) == 1 + MAC_CHARS;
}
