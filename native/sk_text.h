/*
 * The application's ids under ids=text. Each stands for a number, a hash of
 * its bytes, and is cached as an item: the id as a JSON string, and a comma.
 * An id has no comma or control character, so only '"' and '\' are escaped.
 *
 * The value of kind SK_KIND_TEXT says which id has a number. It never changes.
 *
 *      0  u8   format (1)
 *      1  u8   'X', and then six zeros
 *      8  u64  checksum of the key and of all the other bytes
 *     16       the item
 */

#ifndef SK_TEXT_H
#define SK_TEXT_H

#include "sk_key.h"
#include "sk_scan.h"

#define SK_TEXT_MAX      128
#define SK_TEXT_ITEM_MIN 4
#define SK_TEXT_ITEM_MAX (2 * SK_TEXT_MAX + 3)
#define SK_TEXT_HEADER   16

/* No item grows more than this as XML. */
#define SK_TEXT_XML_GROWTH 5

/* `text` has at most SK_TEXT_MAX bytes. Returns the item's end. */
char *sk_text_write_item(char *out, sk_scan_t text);
char *sk_text_write_xml(char *out, sk_scan_t item);

/* Takes the first of several items. False if there is no whole one. */
bool sk_text_take(sk_scan_t *items, sk_scan_t *item);

/*
 * Undoes a URL's escapes, into SK_TEXT_MAX bytes. False if one is malformed,
 * or if the text is empty or too long.
 */
bool sk_text_unescape(char *out, sk_scan_t escaped, bool plus_is_space,
                      sk_scan_t *text);

/* Writes SK_TEXT_HEADER bytes and the item. Returns the length. */
size_t sk_text_pack(uint8_t *out, const sk_key_t *key, sk_scan_t item);

/* False unless the bytes are a whole, undamaged value made for `key`. */
bool sk_text_open(sk_scan_t *item, const sk_key_t *key, const uint8_t *bytes,
                  size_t len);

#endif /* SK_TEXT_H */
