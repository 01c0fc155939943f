/*
 * A stretch of a list, as cached. Block n holds the entries at positions
 * [512n, 512n + 512), and exists once all those positions were given out. The
 * head holds the positions after the last block, and the list's summary.
 *
 *      0  u8   format (2)
 *      1  u8   type: 'H' head, 'B' block; 'h' and 'b' with texts
 *      2  u8   width: bytes per id, 0 to 8
 *      3  u8   SK_GUARD_* bits in a head; zero in a block
 *      4  u16  entries
 *      6  u16  span: complete for the positions [low, low + span)
 *      8  u64  checksum of the key and of all the other bytes
 *     16  u64  the list's version when this was read from SQL
 *     24  u64  low
 *     32  u64  base: the smallest id
 *     40  u64  digest: the sum of the entries' sk_entry_digest
 *   head  u64  count, u64 oldest live position, u64 newest live position
 *         one bit per position of the span, in whole u64s; set if live
 *         id - base for each entry, oldest first, in `width` bytes
 *  texts  u32  where each item (sk_text.h) starts, and where the last ends
 *         the entries' items, newest first, as a page has them
 *
 * An absent value is unknown; an empty list is a head with count 0.
 */

#ifndef SK_BLOCK_H
#define SK_BLOCK_H

#include "sk_text.h"

#define SK_FORMAT          2
#define SK_BLOCK_POSITIONS 512
#define SK_FIRST_POSITION  2
#define SK_MAX_POSITION    ((1ULL << 53) - 1)
#define SK_BLOCK_HEADER    48
#define SK_HEAD_HEADER     72

#define SK_BLOCK_MAX_BYTES                                                     \
    (SK_HEAD_HEADER + SK_BLOCK_POSITIONS / 8 + SK_BLOCK_POSITIONS * 8)

/* What texts may add to that. */
#define SK_BLOCK_TEXT_BYTES (4 + SK_BLOCK_POSITIONS * (4 + SK_TEXT_ITEM_MAX))

typedef struct {
    uint64_t version;
    uint64_t count;
    uint64_t oldest; /* live positions; both 0 in an empty list */
    uint64_t newest;
    uint64_t next; /* the first position not given out */
    unsigned guards;
} sk_summary_t;

typedef struct {
    uint64_t position;
    uint64_t id;
} sk_entry_t;

/* A view of validated bytes, which must outlive it and not move. */
typedef struct {
    sk_summary_t   summary; /* in a block, only the version is set */
    uint64_t       low;
    uint64_t       base;
    uint64_t       digest;
    unsigned       span;
    unsigned       entries;
    unsigned       width;
    const uint8_t *bitmap;
    const uint8_t *ids;
    const uint8_t *starts; /* NULL without texts */
    const char    *items;
} sk_block_t;

/*
 * Packs the value for `key` from all its entries, oldest first, into at most
 * SK_BLOCK_MAX_BYTES. Returns the length, or 0 if the input contradicts itself.
 */
size_t sk_block_pack(uint8_t *out, const sk_key_t *key,
                     const sk_summary_t *summary, const sk_entry_t *entries,
                     size_t n);

/*
 * Adds to a packed value its entries' items, newest first. Returns the new
 * length, or 0 if they are not one for each.
 */
size_t sk_block_add_texts(uint8_t *value, size_t len, const sk_key_t *key,
                          sk_scan_t items);

/* False unless the bytes are a whole, undamaged value made for `key`. */
bool sk_block_open(sk_block_t *block, const sk_key_t *key,
                   const uint8_t *bytes, size_t len);

/* How many of the block's entries lie below `position`. */
unsigned sk_block_rank(const sk_block_t *block, uint64_t position);

/* Indexes count from the oldest entry, and must be below block->entries. */
uint64_t sk_block_position(const sk_block_t *block, unsigned index);

static inline uint64_t
sk_block_id(const sk_block_t *block, unsigned index)
{
    /* Loads the 8 bytes that end with the id: the header is always there. */
    const uint8_t *end = block->ids + (size_t) (index + 1) * block->width;

    if (block->width == 0) {
        return block->base;
    }

    return block->base + (sk_load64(end - 8) >> (64 - 8 * block->width));
}

/* The items of the indexes [from, to), newest first. The block has texts. */
static inline sk_scan_t
sk_block_items(const sk_block_t *block, unsigned from, unsigned to)
{
    const uint8_t *end = block->starts + (size_t) block->entries * 4;

    return (sk_scan_t){block->items + sk_load32(end - (size_t) to * 4),
                       block->items + sk_load32(end - (size_t) from * 4)};
}

static inline uint64_t
sk_entry_digest(uint64_t position, uint64_t id)
{
    return sk_mix(position * 0xff51afd7ed558ccdULL, id);
}

/* The sum of sk_entry_digest over the indexes [from, to). */
uint64_t sk_block_digest(const sk_block_t *block, unsigned from, unsigned to);

#endif /* SK_BLOCK_H */
