#include "sk_reply.h"

#include "sk_scan.h"

static uint8_t *
append(uint8_t *out, const char *text, size_t len)
{
    memcpy(out, text, len);
    return out + len;
}

uint8_t *
sk_command_write(uint8_t *out, const sk_command_t *command)
{
    out = command->type == SK_GET_PLAIN ? append(out, "get ", 4)
                                        : append(out, "mg ", 3);
    out = append(out, command->key, command->key_len);

    if (command->type != SK_GET_PLAIN) {
        out = append(out, " c k", 4);
    }

    if (command->type == SK_GET_VALUE) {
        out = append(out, " v", 2);
    }

    return append(out, "\r\n", 2);
}

static bool
scan_key(sk_scan_t *line, const char *before, const sk_command_t *command)
{
    return sk_scan_word(line, before)
           && sk_scan_bytes(line, command->key, command->key_len);
}

static bool
scan_length(sk_scan_t *line, sk_reply_t *reply)
{
    uint64_t len;

    if (!sk_scan_number(line, &len) || len > SK_REPLY_VALUE_MAX) {
        return false;
    }

    reply->value_len = (size_t) len;
    return true;
}

static bool
scan_meta_line(sk_scan_t *line, sk_reply_t *reply, const sk_command_t *command)
{
    if (sk_scan_word(line, "EN")) {
        /* Only newer servers repeat the key on a miss. */
        return sk_scan_is(*line, "\r") || scan_key(line, " k", command);
    }

    reply->found = command->type == SK_GET_CAS
                       ? sk_scan_word(line, "HD") || sk_scan_word(line, "OK")
                       : sk_scan_word(line, "VA ") && scan_length(line, reply);

    return reply->found && sk_scan_word(line, " c")
           && sk_scan_number(line, &reply->cas)
           && scan_key(line, " k", command);
}

static bool
scan_plain_line(sk_scan_t *line, sk_reply_t *reply, const sk_command_t *command)
{
    if (sk_scan_word(line, "END")) {
        return true;
    }

    reply->found = true;

    return scan_key(line, "VALUE ", command) && sk_scan_word(line, " 0 ")
           && scan_length(line, reply);
}

sk_reply_e
sk_reply_parse(sk_reply_t *reply, const sk_command_t *command,
               const uint8_t *input, size_t len)
{
    bool        plain = command->type == SK_GET_PLAIN;
    const char *trailer = plain ? "\r\nEND\r\n" : "\r\n";
    size_t      trailer_len = strlen(trailer);
    sk_scan_t   start, line;

    start = sk_scan_of(input,
                       len < SK_REPLY_LINE_MAX ? len : SK_REPLY_LINE_MAX);
    line = sk_scan_until(&start, '\n');

    if (sk_scan_done(&start)) {
        return len < SK_REPLY_LINE_MAX ? SK_REPLY_AGAIN : SK_REPLY_BAD;
    }

    *reply = (sk_reply_t){.len = sk_scan_left(&line) + 1};

    if (!(plain ? scan_plain_line(&line, reply, command)
                : scan_meta_line(&line, reply, command))
        || !sk_scan_is(line, "\r"))
    {
        return SK_REPLY_BAD;
    }

    if (!reply->found || command->type == SK_GET_CAS) {
        return SK_REPLY_DONE;
    }

    reply->value = input + reply->len;
    reply->len += reply->value_len + trailer_len;

    if (len < reply->len) {
        return SK_REPLY_AGAIN;
    }

    return memcmp(reply->value + reply->value_len, trailer, trailer_len) == 0
               ? SK_REPLY_DONE
               : SK_REPLY_BAD;
}
