/* base64url, as JSON Web Tokens have it. */

#ifndef SK_BASE64_H
#define SK_BASE64_H

#include "sk_scan.h"

/*
 * Decodes into `out`, and points `decoded` at the result. False if that takes
 * more than `room` bytes, and on any but the canonical form: no padding, and no
 * stray bits at the end.
 */
bool
sk_base64_decode(char *out, size_t room, sk_scan_t text, sk_scan_t *decoded);

#endif /* SK_BASE64_H */
