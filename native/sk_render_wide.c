#include "sk_render_wide.h"

#if defined(__x86_64__) && (__GNUC__ >= 11 || __clang_major__ >= 12)

#include <immintrin.h>

#define SK_WIDE                                                                \
    __attribute__((target("avx512f,avx512bw,avx512dq,avx512vbmi,"              \
                          "avx512vbmi2,popcnt")))

#define SK_LANES 8

/* Steps are taken for many vectors in a row, so that their waits overlap. */
#define SK_BATCH 8

/*
 * An item is laid out in 32 bytes, two to a vector, and then squeezed by
 * dropping its zero bytes and its leading zero digits:
 *
 *      0  prefix      4  twenty digits      24  suffix
 */
static const char sk_wide_layouts[][SK_ITEM_MAX] = {
    [SK_STYLE_JSON] = "\0\0\0\0" "00000000000000000000" ",",
    [SK_STYLE_JSON_STRINGS] = "\"\0\0\0" "00000000000000000000" "\",",
    [SK_STYLE_XML] = "<id>" "00000000000000000000" "</id>"};

/* Masks with a bit for each byte of two items. */
#define SK_FIRST_BYTES 0x0000000100000001ULL
#define SK_DIGIT_BYTES 0x00fffff000fffff0ULL
#define SK_LAST_DIGITS 0x0080000000800000ULL

/* Eight ids, each cut in three: below 10^4, 10^8 and 10^8. */
typedef struct {
    __m512i high;
    __m512i middle;
    __m512i low;
} sk_wide_groups_t;

/* The same ids at a byte a digit: their first 4, and their last 16. */
typedef struct {
    __m512i first;
    __m512i last[2]; /* of the ids in even lanes, and in odd ones */
} sk_wide_digits_t;

/* Multiplies the low half of each lane. */
SK_WIDE static inline __m512i
sk_wide_times(__m512i value, uint32_t factor)
{
    return _mm512_mul_epu32(value, _mm512_set1_epi64(factor));
}

SK_WIDE static inline void
sk_wide_cut(sk_wide_groups_t *groups, __m512i ids)
{
    enum { DOWN = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC, E8 = 100000000 };

    const __m512i e8 = _mm512_set1_epi64(E8);
    const __m512d just_below_inverse = _mm512_set1_pd(0.999999999999999e-8);

    __m512i  upper, rest;
    __mmask8 over;

    /* Rounded down at each step, this is at most 1 low: the rest is 28 bits. */
    upper = _mm512_cvttpd_epu64(_mm512_mul_round_pd(
        _mm512_cvt_roundepu64_pd(ids, DOWN), just_below_inverse, DOWN));
    rest = _mm512_maskz_sub_epi32(0x5555, ids, sk_wide_times(upper, E8));
    over = _mm512_cmpge_epu64_mask(rest, e8);

    groups->low = _mm512_mask_sub_epi64(rest, over, rest, e8);
    upper = _mm512_mask_add_epi64(upper, over, upper, _mm512_set1_epi64(1));

    /* 10^8 is 2^8 * 5^8, and the factor is 2^49 / 5^8, rounded up. */
    groups->high = _mm512_srli_epi64(
        sk_wide_times(_mm512_srli_epi64(upper, 8), 1441151881), 49);
    groups->middle = _mm512_sub_epi64(upper, sk_wide_times(groups->high, E8));
}

/* A number below 10^8 as two of 16 bits: its last 4 digits, then its first. */
SK_WIDE static inline __m512i
sk_wide_fours(__m512i value)
{
    __m512i upper = _mm512_srli_epi64(sk_wide_times(value, 3518437209), 45);

    return _mm512_add_epi64(value, sk_wide_times(upper, 65536 - 10000));
}

/* Divides 16-bit numbers below 10^4 by 100. */
SK_WIDE static inline __m512i
sk_wide_hundreds(__m512i fours, __m512i *rest)
{
    __m512i hundreds = _mm512_srli_epi16(
        _mm512_mulhi_epu16(fours, _mm512_set1_epi16(5243)), 3);

    *rest = _mm512_sub_epi16(
        fours, _mm512_mullo_epi16(hundreds, _mm512_set1_epi16(100)));
    return hundreds;
}

/* 16-bit numbers below 100 as two bytes: tens + 256 * (twos - 10 * tens). */
SK_WIDE static inline __m512i
sk_wide_bytes(__m512i twos)
{
    __m512i tens = _mm512_mulhi_epu16(twos, _mm512_set1_epi16(6554));

    return _mm512_sub_epi16(_mm512_slli_epi16(twos, 8),
                            _mm512_mullo_epi16(tens, _mm512_set1_epi16(2559)));
}

SK_WIDE static inline void
sk_wide_spread(sk_wide_digits_t *digits, const sk_wide_groups_t *groups)
{
    __m512i fours, hundreds, rest;

    hundreds = sk_wide_hundreds(groups->high, &rest);
    digits->first =
        sk_wide_bytes(_mm512_or_si512(hundreds, _mm512_slli_epi32(rest, 16)));

    fours = _mm512_slli_epi64(sk_wide_fours(groups->middle), 32);
    fours = _mm512_or_si512(fours, sk_wide_fours(groups->low));
    hundreds = sk_wide_hundreds(fours, &rest);
    digits->last[0] = sk_wide_bytes(_mm512_unpacklo_epi16(hundreds, rest));
    digits->last[1] = sk_wide_bytes(_mm512_unpackhi_epi16(hundreds, rest));
}

/* Writes the items at `place` and after it, of the eight in the order shown. */
SK_WIDE static inline char *
sk_wide_pair(char *out, const sk_wide_digits_t *digits, int place,
             __m512i layout)
{
    /* Fours of digits: indexes from 16 up pick from the first ones. */
    const int half = place / 4, at = place % 4 * 4, first = 16 + at + 2 * half;

    __m512i  picks, pair;
    uint64_t significant, leading, kept;

    picks = _mm512_setr_epi32(0, first, at + 3, at + 2, at + 1, at, 0, 0, 0,
                              first + 4, at + 7, at + 6, at + 5, at + 4, 0, 0);
    pair = _mm512_maskz_permutex2var_epi32(0x3e3e, digits->last[half], picks,
                                           digits->first);

    significant = _mm512_test_epi8_mask(pair, pair) | SK_LAST_DIGITS;
    leading = (significant - SK_FIRST_BYTES) & ~significant & SK_DIGIT_BYTES;
    kept = _mm512_test_epi8_mask(layout, layout) & ~leading;

    _mm512_storeu_si512(
        out, _mm512_maskz_compress_epi8(kept, _mm512_or_si512(pair, layout)));

    return out + __builtin_popcountll(kept);
}

/*
 * For each byte of eight ids, where it is when packed. The four that are shown
 * first go to the even lanes.
 */
SK_WIDE static inline __m512i
sk_wide_unpacking(unsigned width, bool oldest_first)
{
    __m512i order = oldest_first ? _mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7)
                                 : _mm512_setr_epi64(7, 3, 6, 2, 5, 1, 4, 0);
    __m512i step = _mm512_set1_epi8((char) width);

    return _mm512_add_epi8(_mm512_mullo_epi64(order, step),
                           _mm512_set1_epi64(0x0706050403020100));
}

SK_WIDE static char *
sk_wide_run(char *out, const sk_page_query_t *query, sk_run_t *run)
{
    /* Copies, since every store through `out` might alias the originals. */
    const uint8_t *packed = run->block->ids;
    const size_t   width = run->block->width;
    const bool     oldest_first = query->oldest_first;
    unsigned       from = run->from, to = run->to, first;

    const uint64_t loaded = UINT64_MAX >> (64 - SK_LANES * width);
    const uint64_t filled = 0x0101010101010101ULL * ((1U << width) - 1);
    const __m512i  unpacking = sk_wide_unpacking(width, oldest_first);
    const __m512i  base = _mm512_set1_epi64((long long) run->block->base);
    const __m512i  layout = _mm512_broadcast_i64x4(
        _mm256_loadu_si256((const __m256i *) sk_wide_layouts[query->style]));

    unsigned         i, n;
    __m512i          ids;
    sk_wide_groups_t groups[SK_BATCH];
    sk_wide_digits_t digits[SK_BATCH];

    while (to - from >= SK_LANES) {
        for (n = 0; n < SK_BATCH && to - from >= SK_LANES; n++) {
            first = oldest_first ? from : to - SK_LANES;
            from += oldest_first ? SK_LANES : 0;
            to -= oldest_first ? 0 : SK_LANES;

            ids = _mm512_maskz_loadu_epi8(loaded, packed + first * width);
            ids = _mm512_maskz_permutexvar_epi8(filled, unpacking, ids);
            sk_wide_cut(&groups[n], _mm512_add_epi64(ids, base));
        }

        for (i = 0; i < n; i++) {
            sk_wide_spread(&digits[i], &groups[i]);
        }

        for (i = 0; i < n; i++) {
            out = sk_wide_pair(out, &digits[i], 0, layout);
            out = sk_wide_pair(out, &digits[i], 2, layout);
            out = sk_wide_pair(out, &digits[i], 4, layout);
            out = sk_wide_pair(out, &digits[i], 6, layout);
        }
    }

    run->from = from;
    run->to = to;

    return out;
}

char *
sk_render_wide(char *out, const sk_page_query_t *query, sk_run_t *run)
{
    bool supported = __builtin_cpu_supports("avx512bw")
                     && __builtin_cpu_supports("avx512dq")
                     && __builtin_cpu_supports("avx512vbmi")
                     && __builtin_cpu_supports("avx512vbmi2");

    return supported && run->to - run->from >= SK_LANES && run->block->width > 0
               ? sk_wide_run(out, query, run)
               : out;
}

#else

char *
sk_render_wide(char *out, const sk_page_query_t *query, sk_run_t *run)
{
    (void) query;
    (void) run;

    return out;
}

#endif
