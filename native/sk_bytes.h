/* Little-endian loads and stores, and the hash that everything else uses. */

#ifndef SK_BYTES_H
#define SK_BYTES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Skein needs a little-endian processor"
#endif

#define SK_MAX_ID ((uint64_t) INT64_MAX)

static inline uint64_t
sk_load64(const uint8_t *p)
{
    uint64_t v;

    memcpy(&v, p, sizeof(v));
    return v;
}

static inline uint32_t
sk_load32(const uint8_t *p)
{
    uint32_t v;

    memcpy(&v, p, sizeof(v));
    return v;
}

static inline uint16_t
sk_load16(const uint8_t *p)
{
    uint16_t v;

    memcpy(&v, p, sizeof(v));
    return v;
}

static inline void
sk_store64(uint8_t *p, uint64_t v)
{
    memcpy(p, &v, sizeof(v));
}

static inline void
sk_store32(uint8_t *p, uint32_t v)
{
    memcpy(p, &v, sizeof(v));
}

static inline void
sk_store16(uint8_t *p, uint16_t v)
{
    memcpy(p, &v, sizeof(v));
}

static inline char *
sk_copy(char *out, const void *data, size_t len)
{
    memcpy(out, data, len);
    return out + len;
}

#define sk_put(out, literal) sk_copy(out, literal, sizeof(literal) - 1)

/* The builtin is a library call unless the compiler may assume POPCNT. */
static inline unsigned
sk_popcount(uint64_t v)
{
    v -= (v >> 1) & 0x5555555555555555ULL;
    v = (v & 0x3333333333333333ULL) + ((v >> 2) & 0x3333333333333333ULL);
    v = (v + (v >> 4)) & 0x0f0f0f0f0f0f0f0fULL;
    return (unsigned) ((v * 0x0101010101010101ULL) >> 56);
}

/* Not cryptographic: it guards against accidents. */
static inline uint64_t
sk_mix(uint64_t a, uint64_t b)
{
    __uint128_t product;

    a ^= 0x9e3779b97f4a7c15ULL;
    b ^= 0xd6e8feb86659fd93ULL;
    product = (__uint128_t) a * b;

    /* The last term keeps one operand alive when the other is zero. */
    return ((uint64_t) product ^ (uint64_t) (product >> 64)) + (a ^ (b << 1));
}

static inline uint64_t
sk_hash(const void *data, size_t len, uint64_t seed)
{
    const uint8_t *p = (const uint8_t *) data;
    uint64_t       left = seed, right = len;
    uint8_t        tail[32] = {0};

    for (; len >= sizeof(tail); len -= sizeof(tail), p += sizeof(tail)) {
        left = sk_mix(sk_load64(p) ^ left, sk_load64(p + 8));
        right = sk_mix(sk_load64(p + 16) ^ right, sk_load64(p + 24));
    }

    if (len > 0 && len < 8) {
        /* The same as below, where a load of bytes just stored would stall. */
        uint64_t word = 0;

        while (len > 0) {
            word = word << 8 | p[--len];
        }

        left = sk_mix(word ^ left, 0);
        right = sk_mix(right, 0);

    } else if (len > 0) {
        memcpy(tail, p, len);
        left = sk_mix(sk_load64(tail) ^ left, sk_load64(tail + 8));
        right = sk_mix(sk_load64(tail + 16) ^ right, sk_load64(tail + 24));
    }

    return sk_mix(sk_mix(left, right), seed);
}

#endif /* SK_BYTES_H */
