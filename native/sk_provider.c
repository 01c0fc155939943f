#include "sk_provider.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/x509.h>
#include <stdlib.h>

#include "sk_base64.h"

#define SPKI_MAX    (SK_RSA_MAX_BITS / 4 + 64)
#define P256_BITS   256
#define P256_BYTES  32
#define MOST_TRIALS 4 /* each holds up all of a worker's requests */

static bool
scan_version(sk_scan_t *scan, uint64_t *version)
{
    return sk_scan_word(scan, "keys ") && sk_scan_number(scan, version)
           && sk_scan_word(scan, "\n");
}

bool
sk_provider_stands(const sk_provider_t *provider, const char *text, size_t len)
{
    sk_scan_t scan = sk_scan_of(text, len);
    uint64_t  version;

    return scan_version(&scan, &version) && sk_scan_done(&scan)
           && version == (provider != NULL ? provider->version : 0);
}

static bool
algorithm_of(const EVP_PKEY *key, sk_algorithm_e *algorithm)
{
    int type = EVP_PKEY_base_id(key), bits = EVP_PKEY_bits(key);

    *algorithm = type == EVP_PKEY_RSA ? SK_RS256 : SK_ES256;

    return type == EVP_PKEY_RSA
               ? bits >= SK_RSA_MIN_BITS && bits <= SK_RSA_MAX_BITS
               : type == EVP_PKEY_EC && bits == P256_BITS;
}

static bool
scan_key(sk_scan_t *scan, sk_provider_t *provider)
{
    char             buffer[SPKI_MAX];
    const uint8_t   *der = (const uint8_t *) buffer;
    sk_scan_t        spki, kid;
    sk_public_key_t *key = &provider->keys[provider->key_count];

    if (provider->key_count == SK_PROVIDER_MAX_KEYS
        || !sk_scan_word(scan, "key ")
        || !sk_base64_decode(buffer, SPKI_MAX, sk_scan_until(scan, ' '), &spki)
        || !sk_scan_word(scan, " ")
        || !sk_base64_decode(key->kid, SK_KID_MAX, sk_scan_until(scan, '\n'),
                             &kid)
        || !sk_scan_word(scan, "\n"))
    {
        return false;
    }

    key->kid_len = sk_scan_left(&kid);
    key->key = d2i_PUBKEY(NULL, &der, (long) sk_scan_left(&spki));

    if (key->key != NULL && algorithm_of(key->key, &key->algorithm)) {
        provider->key_count++;

    } else {
        EVP_PKEY_free(key->key);
    }

    /* nginx would take what is left there for a fault of its next handshake. */
    ERR_clear_error();

    return true;
}

sk_provider_t *
sk_provider_parse(const char *text, size_t len)
{
    sk_scan_t      scan = sk_scan_of(text, len);
    sk_provider_t *provider = calloc(1, sizeof(*provider));
    bool           good;

    if (provider == NULL) {
        return NULL;
    }

    good = scan_version(&scan, &provider->version) && provider->version != 0
           && sk_scan_word(&scan, "issuer ")
           && sk_scan_line(&scan, provider->issuer, SK_PROVIDER_TEXT_MAX)
           && sk_scan_word(&scan, "audience ")
           && sk_scan_line(&scan, provider->audience, SK_PROVIDER_TEXT_MAX)
           && sk_scan_word(&scan, "claim ")
           && sk_scan_line(&scan, provider->claim, SK_PROVIDER_TEXT_MAX);

    while (good && !sk_scan_done(&scan)) {
        good = scan_key(&scan, provider);
    }

    if (!good) {
        sk_provider_free(provider);
        return NULL;
    }

    return provider;
}

void
sk_provider_free(sk_provider_t *provider)
{
    unsigned i;

    for (i = 0; provider != NULL && i < provider->key_count; i++) {
        EVP_PKEY_free(provider->keys[i].key);
    }

    free(provider);
}

static bool
verify(EVP_PKEY *key, sk_scan_t text, const void *signature, size_t len)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool        good;

    good = context != NULL
           && EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, key) == 1
           && EVP_DigestVerify(context, signature, len,
                               (const uint8_t *) text.at, sk_scan_left(&text))
                  == 1;

    EVP_MD_CTX_free(context);

    return good;
}

/* A token has the two numbers side by side, and OpenSSL wants them as DER. */
static bool
verify_pair(EVP_PKEY *key, sk_scan_t text, const uint8_t *numbers)
{
    ECDSA_SIG *pair = ECDSA_SIG_new();
    BIGNUM    *r = BN_bin2bn(numbers, P256_BYTES, NULL);
    BIGNUM    *s = BN_bin2bn(numbers + P256_BYTES, P256_BYTES, NULL);
    uint8_t   *der = NULL;
    int        len = 0;
    bool       good;

    if (pair != NULL && ECDSA_SIG_set0(pair, r, s) == 1) {
        len = i2d_ECDSA_SIG(pair, &der);

    } else {
        BN_free(r);
        BN_free(s);
    }

    good = len > 0 && verify(key, text, der, (size_t) len);

    OPENSSL_free(der);
    ECDSA_SIG_free(pair);

    return good;
}

static bool
key_signed(const sk_public_key_t *key, sk_scan_t text, sk_scan_t signature)
{
    size_t len = sk_scan_left(&signature);

    return key->algorithm == SK_RS256
               ? verify(key->key, text, signature.at, len)
               : len == (size_t) 2 * P256_BYTES
                     && verify_pair(key->key, text,
                                    (const uint8_t *) signature.at);
}

static bool
key_suits(const sk_public_key_t *key, sk_algorithm_e algorithm, sk_scan_t kid)
{
    return key->algorithm == algorithm
           && (key->kid_len == 0 || sk_scan_done(&kid)
               || (sk_scan_bytes(&kid, key->kid, key->kid_len)
                   && sk_scan_done(&kid)));
}

bool
sk_provider_signed(const sk_provider_t *provider, sk_algorithm_e algorithm,
                   sk_scan_t kid, sk_scan_t text, sk_scan_t signature)
{
    unsigned i, trials = 0;
    bool     good = false;

    for (i = 0; !good && i < provider->key_count && trials < MOST_TRIALS; i++) {
        if (key_suits(&provider->keys[i], algorithm, kid)) {
            good = key_signed(&provider->keys[i], text, signature);
            trials++;
        }
    }

    ERR_clear_error();

    return good;
}
