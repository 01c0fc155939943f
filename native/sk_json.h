/* Picks members out of a JSON object, after checking all of its syntax. */

#ifndef SK_JSON_H
#define SK_JSON_H

#include "sk_scan.h"

/*
 * Sets values[i] to the text of the member names[i], quotes and all, or to an
 * empty text if there is none. False on bad JSON or UTF-8, on deep nesting, and
 * when a wanted member is repeated or could be hiding behind an escape.
 */
bool sk_json_pick(sk_scan_t json, const char *const names[], sk_scan_t values[],
                  size_t count);

/*
 * Whether a picked value is the string `text`, or an array with it as an item.
 * False too if it hides behind any escape but "\/".
 */
bool sk_json_names(sk_scan_t value, const char *text);

/*
 * Writes a picked string as UTF-8, with its escapes undone, and returns the
 * length. 0 if it is empty, no string, beyond `room`, or has a lone surrogate.
 */
size_t sk_json_text(sk_scan_t value, char *out, size_t room);

#endif /* SK_JSON_H */
