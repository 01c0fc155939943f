/*
 * Input: u8 style, u8 items, u32 marks, u64 id; then as values a viewer's card,
 * and those of a post, its author, its original and that one's author.
 */

#include "fuzz.h"
#include "sk_card.h"
#include "sk_render.h"

enum { VIEWER, POST, AUTHOR, ORIGINAL, SOURCE, CARDS };
enum { SINGLE = 1, EXTENDED = 2, FRAMED = 4, USERS = 8, REPOST = 16 };

#define AT_BITS   2
#define AT_ENDS   64
#define MAX_ITEMS 8

static const sk_key_t key = {SK_KIND_POST_CARD, 2, 7, SK_HEAD};
static const sk_key_t other_key = {SK_KIND_USER_CARD, 2, 7, SK_HEAD};

static bool
open_card(sk_card_t *card, uint8_t *bytes, size_t len, uint64_t place)
{
    sk_card_t spoilt;

    if (len < SK_CARD_HEADER) {
        assert(!sk_card_open(card, &key, bytes, len));
        return false;
    }

    /* Otherwise nearly every change of length would be refused. */
    if (place % 16 != 0) {
        sk_store32(bytes + SK_CARD_HEADER - 4,
                   (uint32_t) (len - SK_CARD_HEADER));
    }

    sk_card_seal(bytes, len, &key);
    assert(!sk_card_open(&spoilt, &other_key, bytes, len));
    bytes[place % len] ^= 1;
    assert(!sk_card_open(&spoilt, &key, bytes, len));
    bytes[place % len] ^= 1;

    return sk_card_open(card, &key, bytes, len);
}

static void
check_search(const sk_card_t *card, unsigned part, uint64_t id)
{
    size_t i, n = sk_card_count(card, part);
    bool   is_there = false, ascends = true;

    for (i = 0; i < n; i++) {
        is_there = is_there || sk_card_id(card, part, i) == id;
        ascends =
            ascends
            && (i == 0
                || sk_card_id(card, part, i - 1) < sk_card_id(card, part, i));
    }

    assert(sk_card_has(card, part, id) ? is_there : !is_there || !ascends);
}

static void
check_marks(const sk_card_t *viewer, const sk_card_t *post, uint64_t id)
{
    uint32_t marks;
    unsigned part;
    bool     is_known = sk_card_marks(viewer, post, id, &marks);

    assert(is_known || id <= viewer->words[SK_VIEWER_FLOOR]);
    assert(marks == 0 || sk_card_has(viewer, SK_VIEWER_POSTS, id));

    for (part = 0; part < SK_CARD_FIELDS; part++) {
        check_search(viewer, part, id);
    }
}

static void
check_page(const sk_card_style_t *style, sk_status_t item, size_t n)
{
    size_t      i, room;
    sk_status_t items[MAX_ITEMS];
    char       *page, etag[SK_ETAG_LEN], other[SK_ETAG_LEN];

    for (i = 0; i < MAX_ITEMS; i++) {
        items[i] = item;
    }

    room = sk_cards_room(style, items, n);
    page = malloc(room);
    assert(sk_cards_render(page, style, items, n) <= page + room);
    free(page);

    assert(sk_cards_etag(etag, style, items, n) == etag + SK_ETAG_LEN);
    items[0].marks ^= SK_MARK_LIKE;
    sk_cards_etag(other, style, items, n);
    assert(n == 0 || memcmp(etag, other, SK_ETAG_LEN) != 0);
}

static void
check_cards(const sk_card_t *cards, unsigned bits, size_t n, uint32_t marks,
            uint64_t id)
{
    sk_status_t     item = {.author = &cards[AUTHOR], .marks = marks};
    sk_frame_t      frame = {.next_cursor = -(int64_t) (id / 2),
                             .previous_cursor = -INT64_MAX,
                             .total = id / 2};
    sk_card_style_t style = {bits & SINGLE, bits & EXTENDED,
                             sk_card_part(&cards[VIEWER], SK_VIEWER_KINDS),
                             bits & FRAMED ? &frame : NULL};

    item.post = bits & USERS ? NULL : &cards[POST];

    if (item.post != NULL && bits & REPOST) {
        item.original = &cards[ORIGINAL];
        item.source = &cards[SOURCE];
    }

    check_marks(&cards[VIEWER], &cards[POST], id);
    check_page(&style, item, n);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_input_t input = {data, size};
    unsigned     i, opened = 0, bits = (unsigned) fuzz_number(&input, 1);
    size_t       len, n = fuzz_number(&input, 1) % (MAX_ITEMS + 1);
    uint32_t     marks = (uint32_t) fuzz_number(&input, 4);
    uint64_t     id = fuzz_number(&input, 8);
    uint8_t     *bytes[CARDS];
    sk_card_t    cards[CARDS];
    char         unread[SK_UNREAD_ROOM];

    for (i = 0; i < CARDS; i++) {
        bytes[i] = fuzz_value(&input, &len);
        opened += open_card(&cards[i], bytes[i], len, id);
    }

    if (opened == CARDS) {
        check_cards(cards, bits, n, marks, id);
    }

    for (i = 0; i < CARDS; i++) {
        free(bytes[i]);
    }

    assert(sk_unread_render(unread, id) <= unread + sizeof(unread));

    return 0;
}

/* A value whose parts are of these lengths, cut from one text. */
static uint8_t *
put_card(uint8_t *out, const char *text, const uint32_t *lengths)
{
    uint8_t  header[SK_CARD_HEADER] = {1, 'C'};
    uint32_t end = 0;
    size_t   part;

    header[AT_BITS] = SK_CARD_REACTIONS | SK_CARD_MARKED;

    for (part = 0; part < SK_CARD_FIELDS; part++) {
        end += lengths[part];
        sk_store32(header + AT_ENDS + 4 * part, end);
    }

    out = fuzz_put_number(out, sizeof(header) + end, 2);

    return (uint8_t *) sk_copy(sk_copy((char *) out, header, sizeof(header)),
                               text, end);
}

void
make_seeds(void)
{
    static const char viewer[] = "\7\0\0\0\0\0\0\0"
                                 "\17\0\0\0"
                                 "\1\0\0\0\0\0\0\0"
                                 "\"wow\",\"sad\",";
    static const char post[] = "{\"text\":\"a\",\"r\":0,\"f\":1";

    uint8_t  seed[1024], *p;
    unsigned bits, i;

    for (bits = 0; bits < 2 * REPOST; bits++) {
        p = fuzz_put_number(fuzz_put_number(seed, bits, 1), bits, 1);
        p = fuzz_put_number(fuzz_put_number(p, UINT32_MAX, 4), 7, 8);
        p = put_card(p, viewer, (uint32_t[]){8, 4, 8, 12});

        for (i = 0; i < 2; i++) {
            p = put_card(p, post, (uint32_t[]){8, 3, 6, 6});
            p = put_card(p, "{}kim", (uint32_t[]){2, 3, 0, 0});
        }

        fuzz_seed(seed, (size_t) (p - seed));
    }
}
