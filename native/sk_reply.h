/*
 * memcached's replies to the three commands that the module sends.
 *
 *     mg KEY c k       HD cCAS kKEY                 or  EN [kKEY]
 *     mg KEY c k v     VA LEN cCAS kKEY, the bytes  or  EN [kKEY]
 *     get KEY          VALUE KEY 0 LEN, bytes, END  or  END
 *
 * Before 1.6.10, memcached says OK for HD. Nothing else is a reply, error lines
 * included: they name no key, so the connection they came on can no longer be
 * believed.
 */

#ifndef SK_REPLY_H
#define SK_REPLY_H

#include <stdbool.h>

#include "sk_key.h"

/* The protocol's limit. Only a trust poll needs more than SK_KEY_MAX. */
#define SK_COMMAND_KEY_MAX 250

#define SK_COMMAND_MAX     (SK_COMMAND_KEY_MAX + 16)
#define SK_REPLY_LINE_MAX  (SK_COMMAND_KEY_MAX + 64)
#define SK_REPLY_VALUE_MAX ((size_t) 1024 * 1024)
#define SK_REPLY_MAX       (SK_REPLY_LINE_MAX + SK_REPLY_VALUE_MAX + 8)

typedef enum { SK_GET_CAS, SK_GET_VALUE, SK_GET_PLAIN } sk_get_e;

typedef struct {
    sk_get_e type;
    size_t   key_len;
    char     key[SK_COMMAND_KEY_MAX];
} sk_command_t;

typedef struct {
    bool           found;
    uint64_t       cas;
    const uint8_t *value; /* points into the input */
    size_t         value_len;
    size_t         len; /* of the whole reply */
} sk_reply_t;

typedef enum { SK_REPLY_DONE, SK_REPLY_AGAIN, SK_REPLY_BAD } sk_reply_e;

/* Writes at most SK_COMMAND_MAX bytes, and returns their end. */
uint8_t *sk_command_write(uint8_t *out, const sk_command_t *command);

/* Keeps no state. Never asks for more once it has SK_REPLY_MAX bytes. */
sk_reply_e sk_reply_parse(sk_reply_t *reply, const sk_command_t *command,
                          const uint8_t *input, size_t len);

#endif /* SK_REPLY_H */
