/*
 * JSON Web Tokens: the application's HS256, and an identity provider's RS256
 * and ES256. What passes here the control service accepts too, if its subject
 * is an id; the reverse need not hold, as false only means "ask the service".
 */

#ifndef SK_TOKEN_H
#define SK_TOKEN_H

#include <stdbool.h>

#include "sk_provider.h"

#define SK_TOKEN_MAX   4096
#define SK_SUBJECT_MAX 128

/* These two are also in control/api/http/tokens.ts. */
#define SK_TOKEN_SKEW_SECONDS    30
#define SK_TOKEN_MILLISECOND_EXP 1000000000000

typedef struct {
    uint64_t not_before; /* Unix seconds, rounded toward a shorter life */
    uint64_t expires;
    bool     service;
    size_t   subject_len;             /* 0 only for a service */
    char     subject[SK_SUBJECT_MAX]; /* the user, as UTF-8 with no escapes */
} sk_claims_t;

bool sk_token_is_signed(const char *token, size_t len, const uint8_t *secret,
                        size_t secret_len);

/*
 * Reads an HS256 token's header and claims. Checks neither signature nor time.
 * While `audience` is empty, no token with an "aud" passes.
 */
bool sk_token_read(sk_claims_t *claims, const char *token, size_t len,
                   const char *audience);

/* Reads a provider's token, and checks all but the time. */
bool sk_token_admit(sk_claims_t *claims, const char *token, size_t len,
                    const sk_provider_t *provider);

static inline bool
sk_claims_hold(const sk_claims_t *claims, uint64_t now)
{
    return claims->not_before <= now + SK_TOKEN_SKEW_SECONDS
           && now < claims->expires;
}

#endif /* SK_TOKEN_H */
