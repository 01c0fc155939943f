/* Input: i64 cursor, u16 count, u8 flags, u8 style, a head, then its blocks. */

#include "fuzz.h"
#include "sk_render.h"

#define MOST_VALUES 4
#define AT_GUARDS   3
#define AT_CHECKSUM 8
#define AT_LOW      24

typedef struct {
    unsigned   count;
    sk_block_t blocks[MOST_VALUES]; /* the head first */
} list_t;

static bool
open_value(sk_block_t *block, bool head, uint8_t *bytes, size_t len)
{
    sk_key_t key = {"F", 1, 7, SK_HEAD};
    unsigned i;

    if (len >= AT_LOW + 8) {
        if (!head) {
            key.part = sk_load64(bytes + AT_LOW) / SK_BLOCK_POSITIONS;
        }

        sk_store64(bytes + AT_CHECKSUM, sk_value_checksum(&key, bytes, len));
    }

    if (!sk_block_open(block, &key, bytes, len)) {
        return false;
    }

    assert(head ? block->summary.guards == bytes[AT_GUARDS]
                      && block->summary.guards <= SK_GUARDS
                : bytes[AT_GUARDS] == 0);

    /* Only the checksum vouches for the digest, so it is mended too. */
    for (block->digest = 0, i = 0; i < block->entries; i++) {
        block->digest += sk_entry_digest(sk_block_position(block, i),
                                         sk_block_id(block, i));
    }

    return true;
}

static const sk_block_t *
find_block(void *data, uint64_t number)
{
    list_t  *list = data;
    unsigned i;

    for (i = 1; i < list->count; i++) {
        if (list->blocks[i].low / SK_BLOCK_POSITIONS == number) {
            return &list->blocks[i];
        }
    }

    return NULL;
}

/* Goes through the page an entry at a time, beside the text made in bulk. */
static void
check_page(const sk_page_t *page, const sk_page_query_t *query,
           const sk_block_t *head)
{
    sk_reach_t      reach = sk_page_reach(query, &head->summary);
    const sk_run_t *run;
    char           *body = malloc(sk_render_page_room(query, page));
    char           *at, digits[24];
    uint64_t        position, id, last = 0, digest = 0;
    unsigned        i, index, entries = 0;
    size_t          len;

    *sk_render_page(body, query, page) = '\0';
    at = strstr(body, query->style == SK_STYLE_XML ? "<ids" : "[");

    for (run = page->runs; run < page->runs + page->run_count; run++) {
        for (i = run->from; i < run->to; i++, entries++) {
            index = query->oldest_first ? i : run->to - 1 - (i - run->from);
            position = sk_block_position(run->block, index);
            id = sk_block_id(run->block, index);

            assert(sk_block_rank(run->block, position) == index);
            assert(position >= reach.low && position <= reach.high);
            assert(entries == 0
                   || (query->oldest_first ? position > last
                                           : position < last));
            last = position;
            digest += sk_entry_digest(position, id);

            if (query->texts) {
                continue;
            }

            at += strcspn(at, "0123456789");
            len = strspn(at, "0123456789");
            (void) snprintf(digits, sizeof(digits), "%" PRIu64, id);
            assert(id > SK_MAX_ID
                   || (len == strlen(digits) && memcmp(at, digits, len) == 0));
            at += len;
        }
    }

    assert(entries == page->frame.entries && entries <= query->count);
    assert(digest == sk_page_digest(page));
    free(body);
}

static void
seek(list_t *list, const sk_page_query_t *query)
{
    sk_page_t page;
    sk_seek_e outcome;
    unsigned  i, absent = 0;

    assert(sk_page_guess(query).count <= SK_PAGE_MAX_BLOCKS);
    outcome = sk_page_seek(&page, query, list->blocks, find_block, list);

    if (outcome == SK_PAGE_FOUND) {
        check_page(&page, query, list->blocks);

    } else if (outcome == SK_PAGE_WANTS_BLOCKS) {
        assert(page.wanted.count <= SK_PAGE_MAX_BLOCKS);

        for (i = 0; i < page.wanted.count; i++) {
            absent += find_block(list, page.wanted.first + i) == NULL;
        }

        /* Or the caller would fetch for ever. */
        assert(absent > 0);
    }
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_input_t    input = {data, size};
    sk_page_query_t query;
    list_t          list = {0};
    uint8_t        *values[MOST_VALUES];
    size_t          len;
    unsigned        i;

    query.cursor = (int64_t) fuzz_number(&input, 8);
    query.count = fuzz_number(&input, 2) % SK_PAGE_MAX_COUNT + 1;
    i = fuzz_number(&input, 1);
    query.oldest_first = i & 1;
    query.texts = i & 2;
    query.style = fuzz_number(&input, 1) % 3;

    for (i = 0; i < MOST_VALUES; i++) {
        values[i] = fuzz_value(&input, &len);
        list.count += open_value(&list.blocks[list.count], list.count == 0,
                                 values[i], len);
    }

    if (list.count > 0) {
        seek(&list, &query);
    }

    for (i = 0; i < MOST_VALUES; i++) {
        free(values[i]);
    }

    return 0;
}

/* Every 32nd position of two blocks and a head is live. */
static uint8_t *
put_value(uint8_t *out, uint64_t part, uint64_t first_id, uint64_t step,
          bool texts)
{
    sk_summary_t summary = {1, 48, 2, 1506, 1507, step % 7 % (SK_GUARDS + 1)};
    sk_key_t     key = {"F", 1, 7, part};
    sk_entry_t   entries[16];
    uint64_t     low = (part == SK_HEAD ? 2 : part) * SK_BLOCK_POSITIONS;
    size_t       i, len;
    char         items[16 * 8], *p = items;

    for (i = 0; i < 16; i++) {
        entries[i] = (sk_entry_t){low + 2 + 32 * i, first_id + step * i};
        p = sk_text_write_item(p, sk_scan_of("a\"&<", 1 + i % 4));
    }

    len = sk_block_pack(out + 2, &key, &summary, entries, 16);

    if (texts) {
        len = sk_block_add_texts(out + 2, len, &key, (sk_scan_t){items, p});
    }

    assert(len > 0);
    return fuzz_put_number(out, len, 2) + len;
}

void
make_seeds(void)
{
    static const int64_t cursors[] = {-1, 600, -600};
    uint8_t              seed[4 * SK_BLOCK_MAX_BYTES], *p;
    uint64_t             step;
    unsigned             width;

    for (width = 0; width <= 8; width++) {
        step = width == 0 ? 0 : 1ULL << (8 * width - 7);
        p = fuzz_put_number(seed, (uint64_t) cursors[width % 3], 8);
        p = fuzz_put_number(p, 40, 2);
        p = fuzz_put_number(p, width % 4, 1);
        p = fuzz_put_number(p, width / 3, 1);
        p = put_value(p, SK_HEAD, 1000000000000000000, step, width & 2);
        p = put_value(p, 1, 99999990, step, width & 2);
        p = put_value(p, 0, 0, step, width & 2);
        fuzz_seed(seed, (size_t) (p - seed));
    }
}
