/*
 * An identity provider's public keys, and what its tokens must say. The control
 * service hands them out in answer to SK_PROVIDER_KEY and the asker's VERSION:
 *
 *     keys VERSION\n
 *     issuer TEXT\n
 *     audience TEXT\n
 *     claim TEXT\n
 *     key SPKI KID\n    (one per key)
 *
 * VERSION is a decimal digest of the lines after it. They are left out if the
 * asker has that version, and if it is 0, which means no provider. SPKI is the
 * key as DER. It and KID are base64url; KID is empty for a key that has none.
 */

#ifndef SK_PROVIDER_H
#define SK_PROVIDER_H

#include <openssl/evp.h>

#include "sk_scan.h"

#define SK_PROVIDER_KEY "skein:keys/"

/* These are also in control/store/provider/key-set.ts. */
#define SK_PROVIDER_MAX_KEYS 64
#define SK_KID_MAX           255
#define SK_RSA_MIN_BITS      2048
#define SK_RSA_MAX_BITS      8192

#define SK_PROVIDER_TEXT_MAX 255

typedef enum { SK_RS256, SK_ES256 } sk_algorithm_e;

typedef struct {
    EVP_PKEY      *key;
    sk_algorithm_e algorithm; /* by the key's type */
    size_t         kid_len;   /* 0 suits any token */
    char           kid[SK_KID_MAX];
} sk_public_key_t;

/* The texts are terminated. */
typedef struct {
    uint64_t        version;
    char            issuer[SK_PROVIDER_TEXT_MAX + 1];
    char            audience[SK_PROVIDER_TEXT_MAX + 1];
    char            claim[SK_PROVIDER_TEXT_MAX + 1]; /* that names the user */
    unsigned        key_count;
    sk_public_key_t keys[SK_PROVIDER_MAX_KEYS];
} sk_provider_t;

/* Whether the text is only the version of `provider`, which may be NULL. */
bool
sk_provider_stands(const sk_provider_t *provider, const char *text, size_t len);

/*
 * NULL on bad text, on a version alone, or without memory. A key that OpenSSL
 * cannot use is left out. Keeps no pointer into the text.
 */
sk_provider_t *sk_provider_parse(const char *text, size_t len);
void           sk_provider_free(sk_provider_t *provider);

/*
 * Whether a key of this algorithm and kid made the signature, which is in a
 * token's form. An empty `kid` suits any key, but only a few are tried.
 */
bool sk_provider_signed(const sk_provider_t *provider, sk_algorithm_e algorithm,
                        sk_scan_t kid, sk_scan_t text, sk_scan_t signature);

#endif /* SK_PROVIDER_H */
