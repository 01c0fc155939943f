/*
 * HS256 JSON Web Tokens. What passes here the control service accepts too; the
 * reverse need not hold, since false only means "ask the service".
 */

#ifndef SK_TOKEN_H
#define SK_TOKEN_H

#include <stdbool.h>

#include "sk_bytes.h"

#define SK_TOKEN_MAX 4096

/* These two are also in control/api/http/tokens.ts. */
#define SK_TOKEN_SKEW_SECONDS    30
#define SK_TOKEN_MILLISECOND_EXP 1000000000000

typedef struct {
    bool     service;
    uint64_t user; /* unless service */
    uint64_t not_before; /* Unix seconds, rounded toward a shorter life */
    uint64_t expires;
} sk_claims_t;

bool sk_token_is_signed(const char *token, size_t len, const uint8_t *secret,
                        size_t secret_len);

/*
 * Reads the header and the claims. Checks neither signature nor time. While
 * `audience` is empty, no token with an "aud" passes.
 */
bool sk_token_read(sk_claims_t *claims, const char *token, size_t len,
                   const char *audience);

static inline bool
sk_claims_hold(const sk_claims_t *claims, uint64_t now)
{
    return claims->not_before <= now + SK_TOKEN_SKEW_SECONDS
           && now < claims->expires;
}

#endif /* SK_TOKEN_H */
