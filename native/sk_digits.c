#include "sk_digits.h"

#define SK_E8    100000000ULL
#define SK_ZEROS 0x3030303030303030ULL

/* Spreads a number below 10^8 over eight bytes, most significant first. */
static inline uint64_t
sk_digits_spread(uint64_t value)
{
    uint64_t fours, twos, tens;

    fours = (value / 10000) | ((value % 10000) << 32);
    twos = ((fours * 10486) >> 20) & 0x0000007f0000007fULL;
    twos |= (fours - twos * 100) << 16;
    tens = ((twos * 103) >> 10) & 0x000f000f000f000fULL;

    return tens | ((twos - tens * 10) << 8);
}

static inline char *
sk_digits_leading(char *out, uint64_t value)
{
    uint64_t digits = sk_digits_spread(value);
    unsigned zeros = (unsigned) __builtin_ctzll(digits | (1ULL << 56)) / 8;

    sk_store64((uint8_t *) out, (digits | SK_ZEROS) >> (8 * zeros));
    return out + 8 - zeros;
}

static inline char *
sk_digits_eight(char *out, uint64_t value)
{
    sk_store64((uint8_t *) out, sk_digits_spread(value) | SK_ZEROS);
    return out + 8;
}

char *
sk_digits_write(char *out, uint64_t value)
{
    uint64_t upper = value / SK_E8;

    if (upper == 0) {
        return sk_digits_leading(out, value);
    }

    if (upper < SK_E8) {
        out = sk_digits_leading(out, upper);

    } else {
        out = sk_digits_leading(out, upper / SK_E8);
        out = sk_digits_eight(out, upper % SK_E8);
    }

    return sk_digits_eight(out, value % SK_E8);
}

char *
sk_digits_write_hex(char *out, uint64_t value)
{
    int shift;

    for (shift = 60; shift >= 0; shift -= 4) {
        *out++ = "0123456789abcdef"[(value >> shift) & 15];
    }

    return out;
}

bool
sk_digits_parse(const char *text, size_t len, uint64_t *value)
{
    uint64_t sum = 0;
    size_t   i;

    if (len == 0 || len > 19) {
        return false;
    }

    for (i = 0; i < len; i++) {
        if (text[i] < '0' || text[i] > '9') {
            return false;
        }

        sum = sum * 10 + (uint64_t) (text[i] - '0');
    }

    *value = sum;
    return sum <= SK_MAX_ID;
}
