/* Input: bytes, which are read as an escaped id, as items and as a value. */

#include "fuzz.h"
#include "sk_text.h"

static const sk_key_t key = {SK_KIND_TEXT, 1, 7, SK_HEAD};

static void
check_xml(sk_scan_t item)
{
    char *xml = malloc(sk_scan_left(&item) * SK_TEXT_XML_GROWTH);
    char *end = sk_text_write_xml(xml, item);

    assert(memchr(xml + 4, '<', (size_t) (end - xml - 4)) == end - 5);
    free(xml);
}

static void
check_round_trip(sk_scan_t text)
{
    size_t    len = sk_scan_left(&text);
    char     *room = malloc(2 * len + 3);
    uint8_t   value[SK_TEXT_HEADER + SK_TEXT_ITEM_MAX];
    sk_scan_t item = {room, sk_text_write_item(room, text)}, opened;

    assert(len > 0 && len <= SK_TEXT_MAX);
    assert(sk_text_open(&opened, &key, value, sk_text_pack(value, &key, item)));
    assert(sk_scan_bytes(&opened, item.at, sk_scan_left(&item))
           && sk_scan_done(&opened));
    check_xml(item);
    free(room);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char      buffer[SK_TEXT_MAX];
    uint8_t  *value = fuzz_copy(data, size);
    sk_scan_t items = sk_scan_of(data, size), text, item;

    if (sk_text_unescape(buffer, items, size % 2, &text)) {
        check_round_trip(text);
    }

    while (sk_text_take(&items, &item)) {
        check_xml(item);
    }

    if (size >= SK_TEXT_HEADER) {
        sk_store64(value + 8, sk_value_checksum(&key, value, size));
    }

    if (sk_text_open(&item, &key, value, size)) {
        check_xml(item);
    }

    free(value);

    return 0;
}

void
make_seeds(void)
{
    uint8_t value[SK_TEXT_HEADER + SK_TEXT_ITEM_MAX];

    fuzz_seed_text("auth0%7C12ab+%22%5c%");
    fuzz_seed_text("\"a\",\"\\\"<&>\\\\\",");
    fuzz_seed(value, sk_text_pack(value, &key, sk_scan_of("\"a\",", 4)));
}
