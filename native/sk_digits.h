/* Numbers as text. */

#ifndef SK_DIGITS_H
#define SK_DIGITS_H

#include <stdbool.h>

#include "sk_bytes.h"

/* The room sk_digits_write needs, however short the number. */
#define SK_DIGITS_MAX 20

/* Returns the end of the digits. May scribble up to out + SK_DIGITS_MAX. */
char *sk_digits_write(char *out, uint64_t value);

/* Always 16 digits. */
char *sk_digits_write_hex(char *out, uint64_t value);

/* False unless the text is 1 to 19 digits that make at most SK_MAX_ID. */
bool sk_digits_parse(const char *text, size_t len, uint64_t *value);

#endif /* SK_DIGITS_H */
