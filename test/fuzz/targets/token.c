/*
 * Input: a token. It is also read as "HEADER\nCLAIMS" in plain JSON, which is
 * encoded and signed here, so that the fuzzer gets past base64 and the MAC.
 */

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "fuzz.h"
#include "sk_token.h"

static const uint8_t secret[] = "a secret for the fuzzer";

static size_t
mint(char *out, const uint8_t *data, const uint8_t *line_end, size_t size)
{
    size_t  header = (size_t) (line_end - data);
    uint8_t mac[32];
    char   *p = sk_put(fuzz_base64(out, data, header), ".");

    p = fuzz_base64(p, line_end + 1, size - header - 1);
    HMAC(EVP_sha256(), secret, sizeof(secret), (uint8_t *) out,
         (size_t) (p - out), mac, NULL);
    return (size_t) (fuzz_base64(sk_put(p, "."), mac, sizeof(mac)) - out);
}

static void
check_minted(const uint8_t *data, const uint8_t *line_end, size_t size)
{
    char       *room = malloc(2 * size + 64), *token;
    size_t      len = mint(room, data, line_end, size);
    uint64_t    hash = sk_hash(data, size, 0);
    sk_claims_t claims;

    token = fuzz_copy(room, len);
    assert(sk_token_is_signed(token, len, secret, sizeof(secret))
           == (len <= SK_TOKEN_MAX));

    if (sk_token_read(&claims, token, len, "a/b")) {
        assert(memmem(data, (size_t) (line_end - data), "\"HS256\"", 7));
        assert(memmem(data, size, "\"exp\"", 5));
        assert(!claims.service || memmem(data, size, "\"service\"", 9));
        assert(claims.subject_len <= SK_SUBJECT_MAX);
        assert(claims.service == (claims.subject_len == 0));
        assert(claims.expires < SK_TOKEN_MILLISECOND_EXP);
    }

    ((uint8_t *) token)[(hash >> 3) % len] ^= (uint8_t) (1 << (hash & 7));
    assert(!sk_token_is_signed(token, len, secret, sizeof(secret)));
    free(token);
    free(room);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char    *text = (const char *) data;
    const uint8_t *line_end = memchr(data, '\n', size);
    sk_claims_t    claims;

    sk_token_read(&claims, text, size, "");
    assert(!sk_token_is_signed(text, size, (const uint8_t *) "another", 7));

    if (line_end != NULL) {
        check_minted(data, line_end, size);
    }

    return 0;
}

void
make_seeds(void)
{
    static const char *const texts[] = {
        "{\"alg\":\"HS256\"}\n{\"sub\":\"12\",\"exp\":2000000000,\"nbf\":1.5}",
        "{\"alg\":\"HS256\",\"typ\":\"JWT\"}\n{\"scope\":\"service\",\"exp\":9,"
        "\"aud\":[1,\"a\",\"a\\/b\"],"
        "\"iat\":1,\"x\":[true,null,{\"y\":-1e+3},\"\\u00e9\\n\xc3\xa9\"]}"};

    const uint8_t *text;
    char           token[512];
    size_t         i, len;

    for (i = 0; i < 2; i++) {
        text = (const uint8_t *) texts[i];
        len = strlen(texts[i]);
        fuzz_seed(text, len);
        fuzz_seed(token, mint(token, text, memchr(text, '\n', len), len));
    }
}
