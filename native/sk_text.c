#include "sk_text.h"

static const uint8_t sk_text_format[8] = {1, 'X'};

char *
sk_text_write_item(char *out, sk_scan_t text)
{
    *out++ = '"';

    for (; !sk_scan_done(&text); text.at++) {
        if (*text.at == '"' || *text.at == '\\') {
            *out++ = '\\';
        }

        *out++ = *text.at;
    }

    return sk_put(out, "\",");
}

char *
sk_text_write_xml(char *out, sk_scan_t item)
{
    const char *p;

    out = sk_put(out, "<id>");

    for (p = item.at + 1; p < item.end - 2; p++) {
        p += *p == '\\';

        if (*p == '<') {
            out = sk_put(out, "&lt;");

        } else if (*p == '>') {
            out = sk_put(out, "&gt;");

        } else if (*p == '&') {
            out = sk_put(out, "&amp;");

        } else {
            *out++ = *p;
        }
    }

    return sk_put(out, "</id>");
}

static bool
sk_text_fits(size_t len)
{
    return len >= SK_TEXT_ITEM_MIN && len <= SK_TEXT_ITEM_MAX;
}

bool
sk_text_take(sk_scan_t *items, sk_scan_t *item)
{
    *item = sk_scan_until(items, ',');

    if (!sk_scan_word(items, ",")) {
        return false;
    }

    item->end = items->at;

    return sk_text_fits(sk_scan_left(item));
}

static int
sk_text_nibble(char c)
{
    if (c >= '0' && c <= '9') {
        return c - '0';
    }

    c |= 0x20;

    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

bool
sk_text_unescape(char *out, sk_scan_t escaped, bool plus_is_space,
                 sk_scan_t *text)
{
    size_t len;

    for (len = 0; len < SK_TEXT_MAX && !sk_scan_done(&escaped); len++) {
        out[len] = *escaped.at++;

        if (out[len] == '+' && plus_is_space) {
            out[len] = ' ';

        } else if (out[len] == '%') {
            if (sk_scan_left(&escaped) < 2 || sk_text_nibble(escaped.at[0]) < 0
                || sk_text_nibble(escaped.at[1]) < 0)
            {
                return false;
            }

            out[len] = (char) (sk_text_nibble(escaped.at[0]) * 16
                               + sk_text_nibble(escaped.at[1]));
            escaped.at += 2;
        }
    }

    *text = sk_scan_of(out, len);

    return len > 0 && sk_scan_done(&escaped);
}

size_t
sk_text_pack(uint8_t *out, const sk_key_t *key, sk_scan_t item)
{
    size_t len = SK_TEXT_HEADER + sk_scan_left(&item);

    memcpy(out, sk_text_format, sizeof(sk_text_format));
    memcpy(out + SK_TEXT_HEADER, item.at, sk_scan_left(&item));
    sk_store64(out + 8, sk_value_checksum(key, out, len));

    return len;
}

bool
sk_text_open(sk_scan_t *item, const sk_key_t *key, const uint8_t *bytes,
             size_t len)
{
    if (len < SK_TEXT_HEADER || !sk_text_fits(len - SK_TEXT_HEADER)
        || memcmp(bytes, sk_text_format, sizeof(sk_text_format)) != 0
        || sk_load64(bytes + 8) != sk_value_checksum(key, bytes, len))
    {
        return false;
    }

    *item = sk_scan_of(bytes + SK_TEXT_HEADER, len - SK_TEXT_HEADER);

    return true;
}
