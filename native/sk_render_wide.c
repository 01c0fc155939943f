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

/* Eight ids in three groups of eight digits: as numbers, then a byte each. */
typedef struct {
    __m512i high;
    __m512i middle;
    __m512i low;
} sk_wide_digits_t;

/* Divides by 10^8. Rounded down at each step, the estimate is at most 1 low. */
SK_WIDE static inline __m512i
sk_wide_divide(__m512i value, __m512i *remainder)
{
    enum { DOWN = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC };

    const __m512i e8 = _mm512_set1_epi64(100000000);
    const __m512d just_below_inverse = _mm512_set1_pd(0.999999999999999e-8);

    __m512i  quotient = _mm512_cvttpd_epu64(_mm512_mul_round_pd(
        _mm512_cvt_roundepu64_pd(value, DOWN), just_below_inverse, DOWN));
    __m512i  rest = _mm512_sub_epi64(value, _mm512_mullo_epi64(quotient, e8));
    __mmask8 low = _mm512_cmpge_epu64_mask(rest, e8);

    *remainder = _mm512_mask_sub_epi64(rest, low, rest, e8);
    return _mm512_mask_add_epi64(quotient, low, quotient, _mm512_set1_epi64(1));
}

/* Spreads numbers below 10^8 over eight bytes, most significant first. */
SK_WIDE static inline __m512i
sk_wide_spread(__m512i value)
{
    __m512i upper, lower;

    /* Three halvings, by 10,000, 100 and 10: each a multiply and a shift. */
    upper = _mm512_mul_epu32(value, _mm512_set1_epi64(3518437209));
    upper = _mm512_srli_epi64(upper, 45);
    lower = _mm512_mul_epu32(upper, _mm512_set1_epi64(10000));
    lower = _mm512_sub_epi64(value, lower);
    value = _mm512_or_si512(upper, _mm512_slli_epi64(lower, 32));

    upper = _mm512_mulhi_epu16(value, _mm512_set1_epi16(5243));
    upper = _mm512_srli_epi16(upper, 3);
    lower = _mm512_mullo_epi16(upper, _mm512_set1_epi16(100));
    lower = _mm512_sub_epi16(value, lower);
    value = _mm512_or_si512(upper, _mm512_slli_epi32(lower, 16));

    upper = _mm512_mulhi_epu16(value, _mm512_set1_epi16(6554));
    lower = _mm512_mullo_epi16(upper, _mm512_set1_epi16(10));
    lower = _mm512_sub_epi16(value, lower);
    return _mm512_or_si512(upper, _mm512_slli_epi16(lower, 8));
}

/* Writes the items of the ids in `lane` and in the lane after it. */
SK_WIDE static inline char *
sk_wide_pair(char *out, const sk_wide_digits_t *digits, int lane,
             __m512i layout)
{
    /* Indexes from 8 up pick from the second of two vectors. */
    __m512i  picks = _mm512_add_epi64(_mm512_setr_epi64(0, 8, 0, 0, 1, 9, 1, 1),
                                      _mm512_set1_epi64(lane));
    __m512i  pair;
    uint64_t significant, leading, kept;

    pair = _mm512_maskz_permutex2var_epi64(0x33, digits->high, picks,
                                           digits->middle);
    pair = _mm512_mask_permutexvar_epi64(pair, 0x44, picks, digits->low);

    significant = _mm512_test_epi8_mask(pair, pair) | SK_LAST_DIGITS;
    leading = (significant - SK_FIRST_BYTES) & ~significant & SK_DIGIT_BYTES;
    kept = _mm512_test_epi8_mask(layout, layout) & ~leading;

    _mm512_storeu_si512(
        out, _mm512_maskz_compress_epi8(kept, _mm512_or_si512(pair, layout)));

    return out + __builtin_popcountll(kept);
}

/* For each byte of eight ids in the order shown, where it is when packed. */
SK_WIDE static inline __m512i
sk_wide_unpacking(unsigned width, bool oldest_first)
{
    __m512i order = oldest_first ? _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7)
                                 : _mm512_setr_epi64(7, 6, 5, 4, 3, 2, 1, 0);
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
    __m512i          ids, upper;
    sk_wide_digits_t batch[SK_BATCH];

    while (to - from >= SK_LANES) {
        for (n = 0; n < SK_BATCH && to - from >= SK_LANES; n++) {
            first = oldest_first ? from : to - SK_LANES;
            from += oldest_first ? SK_LANES : 0;
            to -= oldest_first ? 0 : SK_LANES;

            ids = _mm512_maskz_loadu_epi8(loaded, packed + first * width);
            ids = _mm512_maskz_permutexvar_epi8(filled, unpacking, ids);
            upper = sk_wide_divide(_mm512_add_epi64(ids, base), &batch[n].low);
            batch[n].high = sk_wide_divide(upper, &batch[n].middle);
        }

        for (i = 0; i < n; i++) {
            batch[i].high = sk_wide_spread(batch[i].high);
            batch[i].middle = sk_wide_spread(batch[i].middle);
            batch[i].low = sk_wide_spread(batch[i].low);
        }

        for (i = 0; i < n; i++) {
            out = sk_wide_pair(out, &batch[i], 0, layout);
            out = sk_wide_pair(out, &batch[i], 2, layout);
            out = sk_wide_pair(out, &batch[i], 4, layout);
            out = sk_wide_pair(out, &batch[i], 6, layout);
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
