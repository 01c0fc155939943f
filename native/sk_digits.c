#include "sk_digits.h"

#define SK_E4 10000
#define SK_E8 100000000ULL

/* Each pastes the codes of "0" to "9" above the bytes that it is given. */
#define SK_ONES(b)                                                             \
    0x30##b, 0x31##b, 0x32##b, 0x33##b, 0x34##b, 0x35##b, 0x36##b, 0x37##b,    \
        0x38##b, 0x39##b
#define SK_TENS(b)                                                             \
    SK_ONES(30##b), SK_ONES(31##b), SK_ONES(32##b), SK_ONES(33##b),            \
        SK_ONES(34##b), SK_ONES(35##b), SK_ONES(36##b), SK_ONES(37##b),        \
        SK_ONES(38##b), SK_ONES(39##b)
#define SK_HUNDREDS(b)                                                         \
    SK_TENS(30##b), SK_TENS(31##b), SK_TENS(32##b), SK_TENS(33##b),            \
        SK_TENS(34##b), SK_TENS(35##b), SK_TENS(36##b), SK_TENS(37##b),        \
        SK_TENS(38##b), SK_TENS(39##b)

/* "0000" to "9999". Over a page, its 40 KB are twice as fast as arithmetic. */
static const uint32_t sk_digits_fours[SK_E4] = {
    SK_HUNDREDS(30), SK_HUNDREDS(31), SK_HUNDREDS(32), SK_HUNDREDS(33),
    SK_HUNDREDS(34), SK_HUNDREDS(35), SK_HUNDREDS(36), SK_HUNDREDS(37),
    SK_HUNDREDS(38), SK_HUNDREDS(39)};

/* The text of a number below 10^8, with its leading zeros. */
static inline uint64_t
sk_digits_eight(uint32_t value)
{
    return sk_digits_fours[value / SK_E4]
           | (uint64_t) sk_digits_fours[value % SK_E4] << 32;
}

static inline char *
sk_digits_put(char *out, uint32_t value)
{
    sk_store64((uint8_t *) out, sk_digits_eight(value));
    return out + 8;
}

/* Writes `len` digits, less their leading zeros. */
static inline char *
sk_digits_put_leading(char *out, uint64_t text, unsigned len)
{
    uint64_t last = 1ULL << 8 * (len - 1);
    uint64_t significant = (text & 0x0f0f0f0f0f0f0f0fULL) | last;
    unsigned zeros = (unsigned) __builtin_ctzll(significant) / 8;

    sk_store64((uint8_t *) out, text >> (8 * zeros));
    return out + len - zeros;
}

char *
sk_digits_write(char *out, uint64_t value)
{
    uint64_t upper = value / SK_E8;

    if (upper == 0) {
        return sk_digits_put_leading(out, sk_digits_eight((uint32_t) value), 8);
    }

    if (upper < SK_E8) {
        out = sk_digits_put_leading(out, sk_digits_eight((uint32_t) upper), 8);

    } else {
        out = sk_digits_put_leading(out, sk_digits_fours[upper / SK_E8], 4);
        out = sk_digits_put(out, (uint32_t) (upper % SK_E8));
    }

    return sk_digits_put(out, (uint32_t) (value % SK_E8));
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
