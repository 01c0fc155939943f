/*
 * Input: a provider's keys as the service gives them, or a token. It is also
 * read as "HEADER\nCLAIMS" in plain JSON, which is encoded and signed here.
 */

#include <openssl/ec.h>
#include <openssl/x509.h>

#include "fuzz.h"
#include "sk_token.h"

#define RULES "keys 5\nissuer a/b\naudience c\nclaim d/e\n"

typedef struct {
    EVP_PKEY      *keys[2]; /* by algorithm */
    char           text[1024];
    sk_provider_t *provider;
} signer_t;

static const signer_t *
the_signer(void)
{
    static signer_t signer;

    char    *p = signer.text;
    uint8_t *der;
    int      i, len;

    if (signer.provider != NULL) {
        return &signer;
    }

    signer.keys[SK_RS256] = EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t) 2048);
    signer.keys[SK_ES256] = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    p = sk_put(p, RULES);

    for (i = 0; i < 2; i++) {
        der = NULL;
        len = i2d_PUBKEY(signer.keys[i], &der);
        p = fuzz_base64(sk_put(p, "key "), der, (size_t) len);
        p = i == SK_RS256 ? sk_put(p, " aw\n") : sk_put(p, " \n");
        OPENSSL_free(der);
    }

    *p = '\0';
    signer.provider = sk_provider_parse(signer.text, strlen(signer.text));
    assert(signer.provider != NULL && signer.provider->key_count == 2);

    return &signer;
}

static size_t
sign(uint8_t out[256], sk_algorithm_e algorithm, const char *text, size_t len)
{
    EVP_MD_CTX    *context = EVP_MD_CTX_new();
    const uint8_t *der = out;
    size_t         size = 256;
    ECDSA_SIG     *pair;

    EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL,
                       the_signer()->keys[algorithm]);
    EVP_DigestSign(context, out, &size, (const uint8_t *) text, len);
    EVP_MD_CTX_free(context);

    if (algorithm == SK_RS256) {
        return size;
    }

    pair = d2i_ECDSA_SIG(NULL, &der, (long) size);
    BN_bn2binpad(ECDSA_SIG_get0_r(pair), out, 32);
    BN_bn2binpad(ECDSA_SIG_get0_s(pair), out + 32, 32);
    ECDSA_SIG_free(pair);

    return 64;
}

static size_t
mint(char *out, const uint8_t *data, const uint8_t *line_end, size_t size)
{
    size_t  header = (size_t) (line_end - data), len;
    uint8_t signature[256];
    char   *p = sk_put(fuzz_base64(out, data, header), ".");

    p = fuzz_base64(p, line_end + 1, size - header - 1);
    len = sign(signature, memmem(data, header, "RS", 2) ? SK_RS256 : SK_ES256,
               out, (size_t) (p - out));

    return (size_t) (fuzz_base64(sk_put(p, "."), signature, len) - out);
}

static void
check_minted(const uint8_t *data, const uint8_t *line_end, size_t size)
{
    const sk_provider_t *provider = the_signer()->provider;
    char                *room = malloc(2 * size + 512), *token;
    size_t               len = mint(room, data, line_end, size);
    uint64_t             hash = sk_hash(data, size, 0);
    sk_claims_t          claims;

    token = fuzz_copy(room, len);

    if (sk_token_admit(&claims, token, len, provider)) {
        assert(memmem(data, (size_t) (line_end - data), "S256\"", 5));
        assert(memmem(data, size, "\"exp\"", 5));
        assert(memmem(data, size, "\"iss\"", 5));
        assert(memmem(data, size, "\"c\"", 3));
        assert(!claims.service);
        assert(claims.subject_len - 1 < SK_SUBJECT_MAX);
    }

    ((uint8_t *) token)[(hash >> 3) % len] ^= (uint8_t) (1 << (hash & 7));
    assert(!sk_token_admit(&claims, token, len, provider));
    free(token);
    free(room);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char    *text = (const char *) data;
    const uint8_t *line_end = memchr(data, '\n', size);
    sk_provider_t *provider = sk_provider_parse(text, size);
    sk_claims_t    claims;

    if (provider != NULL) {
        assert(provider->key_count <= SK_PROVIDER_MAX_KEYS);
        assert(strlen(provider->issuer) - 1 < SK_PROVIDER_TEXT_MAX);
        assert(!sk_provider_stands(provider, text, size));
        assert(
            sk_provider_stands(provider, text, (size_t) (line_end - data) + 1));
        sk_provider_free(provider);
        return 0;
    }

    sk_token_admit(&claims, text, size, the_signer()->provider);

    if (line_end != NULL) {
        check_minted(data, line_end, size);
    }

    return 0;
}

void
make_seeds(void)
{
    static const char *const texts[] = {
        "{\"alg\":\"RS256\",\"kid\":\"k\"}\n"
        "{\"iss\":\"a/b\",\"aud\":\"c\",\"exp\":9,\"d/e\":\"12\"}",
        "{\"alg\":\"ES256\",\"kid\":\"\\u006b\"}\n"
        "{\"iss\":\"a\\/b\",\"aud\":[1,\"c\"],\"exp\":9.5,"
        "\"scope\":\"service\","
        "\"d\\/e\":\"a|\\u00e9\\u20AC\\ud83e\\uddf6\\\\\\t\xc3\xa9\"}"};

    static const char subject[] =
        "a|\xc3\xa9\xe2\x82\xac\xf0\x9f\xa7\xb6\\\t\xc3\xa9";

    const uint8_t *text;
    char           token[1024];
    size_t         i, len, token_len;
    sk_claims_t    claims;

    fuzz_seed_text(the_signer()->text);

    for (i = 0; i < 2; i++) {
        text = (const uint8_t *) texts[i];
        len = strlen(texts[i]);
        token_len = mint(token, text, memchr(text, '\n', len), len);
        fuzz_seed(text, len);
        fuzz_seed(token, token_len);

        assert(
            sk_token_admit(&claims, token, token_len, the_signer()->provider));
        assert(sk_scan_is(sk_scan_of(claims.subject, claims.subject_len),
                          i == 0 ? "12" : subject));
    }
}
