#include "sk_base64.h"

static int
sextet(char c)
{
    if (c >= 'A' && c <= 'Z') {
        return c - 'A';
    }

    if (c >= 'a' && c <= 'z') {
        return c - 'a' + 26;
    }

    if (c >= '0' && c <= '9') {
        return c - '0' + 52;
    }

    return c == '-' ? 62 : c == '_' ? 63 : -1;
}

bool
sk_base64_decode(char *out, size_t room, sk_scan_t text, sk_scan_t *decoded)
{
    unsigned pending = 0, bits = 0;
    int      value;

    if (sk_scan_left(&text) * 3 / 4 > room) {
        return false;
    }

    decoded->at = out;

    for (; !sk_scan_done(&text); text.at++) {
        value = sextet(*text.at);
        if (value < 0) {
            return false;
        }

        pending = pending << 6 | (unsigned) value;
        bits += 6;

        if (bits >= 8) {
            bits -= 8;
            *out++ = (char) (pending >> bits);
            pending &= (1U << bits) - 1;
        }
    }

    decoded->end = out;

    return bits < 6 && pending == 0;
}
