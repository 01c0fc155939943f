#include "sk_key.h"

#include "sk_digits.h"

size_t
sk_key_write(char *out, const sk_key_t *key, uint64_t generation)
{
    char *p = sk_digits_write_hex(sk_put(out, "sk1:"), generation);

    *p++ = ':';
    p = sk_copy(p, key->kind, key->kind_len);
    *p++ = ':';
    p = sk_digits_write(p, key->owner);

    if (key->part != SK_HEAD) {
        *p++ = ':';
        p = sk_digits_write(p, key->part);
    }

    return (size_t) (p - out);
}

uint64_t
sk_key_hash(const sk_key_t *key)
{
    return sk_mix(sk_hash(key->kind, key->kind_len, key->owner), key->part);
}

uint64_t
sk_value_checksum(const sk_key_t *key, const uint8_t *bytes, size_t len)
{
    return sk_hash(bytes + 16, len - 16,
                   sk_mix(sk_key_hash(key), sk_load64(bytes)));
}

bool
sk_kind_is_application(const char *kind, size_t len)
{
    size_t i;

    for (i = 0; i < len; i++) {
        if ((kind[i] < 'a' || kind[i] > 'z') && kind[i] != '_') {
            return false;
        }
    }

    return len > 0 && len <= SK_KIND_MAX;
}

bool
sk_kind_is_built_in(const char *kind, size_t len)
{
    size_t i;

    for (i = 1; i < len; i++) {
        if ((kind[i] < '0' || kind[i] > '9')
            && !sk_kind_is_application(&kind[i], 1))
        {
            return false;
        }
    }

    return len > 0 && len <= SK_KIND_MAX && kind[0] >= 'A' && kind[0] <= 'Z';
}
