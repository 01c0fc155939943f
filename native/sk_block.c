#include "sk_block.h"

#define SK_AT_FORMAT   0
#define SK_AT_TYPE     1
#define SK_AT_WIDTH    2
#define SK_AT_GUARDS   3
#define SK_AT_ENTRIES  4
#define SK_AT_SPAN     6
#define SK_AT_CHECKSUM 8
#define SK_AT_VERSION  16
#define SK_AT_LOW      24
#define SK_AT_BASE     32
#define SK_AT_DIGEST   40
#define SK_AT_COUNT    48
#define SK_AT_OLDEST   56
#define SK_AT_NEWEST   64

/* The bit that makes a type's letter small. */
#define SK_WITH_TEXTS 0x20

static size_t
sk_block_bitmap_bytes(unsigned span)
{
    return (size_t) (span + 63) / 64 * 8;
}

static uint64_t
sk_block_word(const sk_block_t *block, unsigned word)
{
    return sk_load64(block->bitmap + (size_t) word * 8);
}

/* How many of the first `bits` positions are live. */
static unsigned
sk_block_count(const sk_block_t *block, unsigned bits)
{
    unsigned word, count = 0;

    for (word = 0; word < bits / 64; word++) {
        count += sk_popcount(sk_block_word(block, word));
    }

    if (bits % 64 > 0) {
        count += sk_popcount(sk_block_word(block, word) << (64 - bits % 64));
    }

    return count;
}

static unsigned
sk_block_width(const sk_entry_t *entries, size_t n, uint64_t *base)
{
    uint64_t least = n > 0 ? entries[0].id : 0, most = least;
    size_t   i;

    for (i = 1; i < n; i++) {
        least = entries[i].id < least ? entries[i].id : least;
        most = entries[i].id > most ? entries[i].id : most;
    }

    *base = least;
    return most == least ? 0 : 8 - (unsigned) __builtin_clzll(most - least) / 8;
}

static uint8_t *
sk_block_pack_summary(uint8_t *out, const sk_key_t *key,
                      const sk_summary_t *summary)
{
    memset(out, 0, SK_HEAD_HEADER);
    out[SK_AT_FORMAT] = SK_FORMAT;
    sk_store64(out + SK_AT_VERSION, summary->version);

    if (key->part != SK_HEAD) {
        out[SK_AT_TYPE] = 'B';
        sk_store16(out + SK_AT_SPAN, SK_BLOCK_POSITIONS);
        sk_store64(out + SK_AT_LOW, key->part * SK_BLOCK_POSITIONS);
        return out + SK_BLOCK_HEADER;
    }

    out[SK_AT_TYPE] = 'H';
    out[SK_AT_GUARDS] = (uint8_t) summary->guards;
    sk_store16(out + SK_AT_SPAN, summary->next % SK_BLOCK_POSITIONS);
    sk_store64(out + SK_AT_LOW,
               summary->next - summary->next % SK_BLOCK_POSITIONS);
    sk_store64(out + SK_AT_COUNT, summary->count);
    sk_store64(out + SK_AT_OLDEST, summary->oldest);
    sk_store64(out + SK_AT_NEWEST, summary->newest);
    return out + SK_HEAD_HEADER;
}

size_t
sk_block_pack(uint8_t *out, const sk_key_t *key, const sk_summary_t *summary,
              const sk_entry_t *entries, size_t n)
{
    uint8_t   *bitmap, *p;
    uint64_t   base, low, offset, delta, digest = 0;
    unsigned   span, width;
    size_t     i, len;
    sk_block_t check;

    if (key->part != SK_HEAD && key->part >= summary->next / SK_BLOCK_POSITIONS)
    {
        return 0;
    }

    bitmap = sk_block_pack_summary(out, key, summary);
    low = sk_load64(out + SK_AT_LOW);
    span = sk_load16(out + SK_AT_SPAN);
    width = sk_block_width(entries, n, &base);

    memset(bitmap, 0, sk_block_bitmap_bytes(span));
    p = bitmap + sk_block_bitmap_bytes(span);

    for (i = 0; i < n; i++) {
        offset = entries[i].position - low;

        if (entries[i].position < low || offset >= span
            || (i > 0 && entries[i].position <= entries[i - 1].position))
        {
            return 0;
        }

        bitmap[offset / 8] |= (uint8_t) (1U << (offset % 8));
        delta = entries[i].id - base;
        memcpy(p, &delta, width);
        p += width;
        digest += sk_entry_digest(entries[i].position, entries[i].id);
    }

    len = (size_t) (p - out);
    out[SK_AT_WIDTH] = (uint8_t) width;
    sk_store16(out + SK_AT_ENTRIES, (uint16_t) n);
    sk_store64(out + SK_AT_BASE, base);
    sk_store64(out + SK_AT_DIGEST, digest);
    sk_store64(out + SK_AT_CHECKSUM, sk_value_checksum(key, out, len));

    return sk_block_open(&check, key, out, len) ? len : 0;
}

size_t
sk_block_add_texts(uint8_t *value, size_t len, const sk_key_t *key,
                   sk_scan_t items)
{
    uint8_t  *start = value + len;
    unsigned  n = sk_load16(value + SK_AT_ENTRIES);
    sk_scan_t rest = items, item;

    for (sk_store32(start, 0); n > 0; n--) {
        if (!sk_text_take(&rest, &item)) {
            return 0;
        }

        start += 4;
        sk_store32(start, (uint32_t) (rest.at - items.at));
    }

    if (!sk_scan_done(&rest)) {
        return 0;
    }

    memcpy(start + 4, items.at, sk_scan_left(&items));
    len = (size_t) (start + 4 - value) + sk_scan_left(&items);
    value[SK_AT_TYPE] |= SK_WITH_TEXTS;
    sk_store64(value + SK_AT_CHECKSUM, sk_value_checksum(key, value, len));

    return len;
}

static bool
sk_block_open_texts(sk_block_t *block, const uint8_t *starts, size_t len)
{
    size_t   i, starts_len = ((size_t) block->entries + 1) * 4;
    uint64_t end = 0, size;

    if (len < starts_len || sk_load32(starts) != 0) {
        return false;
    }

    for (i = 4; i < starts_len; i += 4) {
        size = sk_load32(starts + i) - end;
        end += size;

        if (size < SK_TEXT_ITEM_MIN || size > SK_TEXT_ITEM_MAX) {
            return false;
        }
    }

    block->starts = starts;
    block->items = (const char *) starts + starts_len;

    return end == len - starts_len;
}

static bool
sk_block_open_summary(sk_block_t *block, const uint8_t *bytes)
{
    sk_summary_t *summary = &block->summary;

    summary->count = sk_load64(bytes + SK_AT_COUNT);
    summary->oldest = sk_load64(bytes + SK_AT_OLDEST);
    summary->newest = sk_load64(bytes + SK_AT_NEWEST);
    summary->next = block->low + block->span;
    summary->guards = bytes[SK_AT_GUARDS];

    if (block->span >= SK_BLOCK_POSITIONS || summary->count < block->entries) {
        return false;
    }

    if (summary->count == 0) {
        return summary->oldest == 0 && summary->newest == 0;
    }

    return summary->oldest >= SK_FIRST_POSITION
           && summary->oldest <= summary->newest
           && summary->newest < summary->next
           && summary->count <= summary->newest - summary->oldest + 1;
}

static bool
sk_block_bitmap_agrees(const sk_block_t *block)
{
    unsigned spare = block->span % 64;

    if (spare > 0 && sk_block_word(block, block->span / 64) >> spare != 0) {
        return false;
    }

    return sk_block_count(block, block->span) == block->entries;
}

bool
sk_block_open(sk_block_t *block, const sk_key_t *key, const uint8_t *bytes,
              size_t len)
{
    bool   head = key->part == SK_HEAD;
    size_t header = head ? SK_HEAD_HEADER : SK_BLOCK_HEADER, numbers;

    if (len < header || bytes[SK_AT_FORMAT] != SK_FORMAT
        || (bytes[SK_AT_TYPE] & ~SK_WITH_TEXTS) != (head ? 'H' : 'B')
        || bytes[SK_AT_GUARDS] > (head ? SK_GUARDS : 0))
    {
        return false;
    }

    memset(block, 0, sizeof(*block));
    block->summary.version = sk_load64(bytes + SK_AT_VERSION);
    block->low = sk_load64(bytes + SK_AT_LOW);
    block->base = sk_load64(bytes + SK_AT_BASE);
    block->digest = sk_load64(bytes + SK_AT_DIGEST);
    block->span = sk_load16(bytes + SK_AT_SPAN);
    block->entries = sk_load16(bytes + SK_AT_ENTRIES);
    block->width = bytes[SK_AT_WIDTH];

    numbers = header + sk_block_bitmap_bytes(block->span)
              + (size_t) block->entries * block->width;

    if (block->width > 8 || block->span > SK_BLOCK_POSITIONS
        || block->low % SK_BLOCK_POSITIONS != 0 || block->low > SK_MAX_POSITION
        || len < numbers
        || sk_load64(bytes + SK_AT_CHECKSUM)
               != sk_value_checksum(key, bytes, len))
    {
        return false;
    }

    if (bytes[SK_AT_TYPE] & SK_WITH_TEXTS
            ? !sk_block_open_texts(block, bytes + numbers, len - numbers)
            : len != numbers)
    {
        return false;
    }

    block->bitmap = bytes + header;
    block->ids = block->bitmap + sk_block_bitmap_bytes(block->span);

    if (!sk_block_bitmap_agrees(block)) {
        return false;
    }

    if (head) {
        return sk_block_open_summary(block, bytes);
    }

    return block->span == SK_BLOCK_POSITIONS
           && block->low / SK_BLOCK_POSITIONS == key->part;
}

unsigned
sk_block_rank(const sk_block_t *block, uint64_t position)
{
    if (position <= block->low) {
        return 0;
    }

    position -= block->low;

    if (position >= block->span) {
        return block->entries;
    }

    return block->entries == block->span
               ? (unsigned) position
               : sk_block_count(block, (unsigned) position);
}

/* The word that holds entry `index`, less the bits of the entries before it. */
static uint64_t
sk_block_select(const sk_block_t *block, unsigned index, unsigned *word)
{
    uint64_t bits = sk_block_word(block, 0);

    for (*word = 0; sk_popcount(bits) <= index;) {
        index -= sk_popcount(bits);
        bits = sk_block_word(block, ++*word);
    }

    if (bits == UINT64_MAX) {
        return bits << index;
    }

    for (; index > 0; index--) {
        bits &= bits - 1;
    }

    return bits;
}

static uint64_t
sk_block_bit_position(const sk_block_t *block, unsigned word, uint64_t bits)
{
    return block->low + (uint64_t) word * 64 + (uint64_t) __builtin_ctzll(bits);
}

uint64_t
sk_block_position(const sk_block_t *block, unsigned index)
{
    unsigned word;
    uint64_t bits;

    if (block->entries == block->span) {
        return block->low + index;
    }

    bits = sk_block_select(block, index, &word);

    return sk_block_bit_position(block, word, bits);
}

static uint64_t
sk_block_sum(const sk_block_t *block, unsigned from, unsigned to)
{
    uint64_t bits, sum = 0;
    unsigned word;

    if (from >= to) {
        return 0;
    }

    for (bits = sk_block_select(block, from, &word); from < to; from++) {
        while (bits == 0) {
            bits = sk_block_word(block, ++word);
        }

        sum += sk_entry_digest(sk_block_bit_position(block, word, bits),
                               sk_block_id(block, from));
        bits &= bits - 1;
    }

    return sum;
}

uint64_t
sk_block_digest(const sk_block_t *block, unsigned from, unsigned to)
{
    if (to - from <= block->entries / 2) {
        return sk_block_sum(block, from, to);
    }

    return block->digest - sk_block_sum(block, 0, from)
           - sk_block_sum(block, to, block->entries);
}
