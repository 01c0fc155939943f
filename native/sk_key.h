/*
 * A cached value's name. As text:
 *
 *     sk1:GENERATION:KIND:OWNER[:BLOCK]
 *
 * The generation, in hex, comes from the node the value is placed on
 * (sk_cluster.h). The built-in kinds are capital letters and an application's
 * are [a-z_]{1,32}, so the two cannot meet. A reaction's name follows its
 * letter.
 */

#ifndef SK_KEY_H
#define SK_KEY_H

#include <stdbool.h>

#include "sk_bytes.h"

#define SK_KIND_FOLLOWERS "F"
#define SK_KIND_FRIENDS   "G"
#define SK_KIND_BLOCKS    "B"
#define SK_KIND_MUTES     "M"
#define SK_KIND_REPOSTERS "T"
#define SK_KIND_LIKERS    "Llike"
#define SK_KIND_OUTBOX    "P"
#define SK_KIND_INBOX     "I"
#define SK_KIND_STATUS    "S"
#define SK_KIND_PROFILE   "U"
#define SK_KIND_HOLDER    "N"
#define SK_KIND_FEED_DATE "D"
#define SK_KIND_BLOCKERS  "V"
#define SK_KIND_HIDDEN    "W"
#define SK_KIND_TEXT      "X"

/* Cards (sk_card.h), and each node's journal of those that have changed. */
#define SK_KIND_POST_CARD     "Cp"
#define SK_KIND_USER_CARD     "Cu"
#define SK_KIND_VIEWER_CARD   "Cv"
#define SK_KIND_CIRCLE_CARD   "Cc"
#define SK_KIND_NAME_CARD     "Cn"
#define SK_KIND_CHANNEL_CARD  "Ch"
#define SK_KIND_MENTIONS_CARD "Cm"
#define SK_KIND_UNREAD_CARD   "Cb"
#define SK_KIND_JOURNAL       "Cj"

/* What a head or an outbox says of its owner, for deciding who may read it. */
#define SK_GUARD_PROTECTED 1 /* for the owner and the followers alone */
#define SK_GUARD_BLOCKER   2 /* has blocked somebody, at any time */
#define SK_GUARDS          3

#define SK_KIND_MAX 32
#define SK_KEY_MAX  96
#define SK_HEAD     UINT64_MAX

typedef struct {
    const char *kind; /* borrowed, not terminated */
    size_t      kind_len;
    uint64_t    owner;
    uint64_t    part; /* a block's number, or SK_HEAD */
} sk_key_t;

/* Writes at most SK_KEY_MAX bytes, unterminated, and returns how many. */
size_t sk_key_write(char *out, const sk_key_t *key, uint64_t generation);

uint64_t sk_key_hash(const sk_key_t *key);

/* Every value keeps this in its bytes 8 to 15, and has at least 16. */
uint64_t sk_value_checksum(const sk_key_t *key, const uint8_t *bytes,
                           size_t len);

static inline bool
sk_key_is(const sk_key_t *key, const char *built_in_kind)
{
    return key->kind_len == 1 && key->kind[0] == built_in_kind[0];
}

bool sk_kind_is_application(const char *kind, size_t len);
bool sk_kind_is_built_in(const char *kind, size_t len);

#endif /* SK_KEY_H */
