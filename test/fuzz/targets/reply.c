/* Input: a digit for the command's type, then memcached's reply. */

#include "fuzz.h"
#include "sk_reply.h"

/* However the bytes arrive, the verdict and the reply must be the same. */
static void
check_split(const sk_command_t *command, const uint8_t *data, size_t len,
            sk_reply_e verdict, const sk_reply_t *whole)
{
    uint8_t   *part = fuzz_copy(data, len);
    sk_reply_t reply;
    sk_reply_e early = sk_reply_parse(&reply, command, part, len);

    assert(early == SK_REPLY_AGAIN || early == verdict);
    assert(verdict != SK_REPLY_DONE
           || (early == SK_REPLY_DONE) == (len >= whole->len));

    if (early == SK_REPLY_DONE) {
        assert(reply.len == whole->len && reply.found == whole->found);
        assert(reply.cas == whole->cas && reply.value_len == whole->value_len);
        assert(reply.value_len == 0
               || memcmp(reply.value, whole->value, reply.value_len) == 0);
    }

    free(part);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_input_t input = {data, size};
    sk_command_t command = {fuzz_number(&input, 1) % 3, 5, "sk1:a"};
    sk_reply_t   whole;
    sk_reply_e   verdict;
    size_t       len;

    verdict = sk_reply_parse(&whole, &command, input.at, input.left);

    for (len = 0; len <= input.left; len += 1 + len / SK_REPLY_LINE_MAX * 16) {
        check_split(&command, input.at, len, verdict, &whole);
    }

    if (verdict == SK_REPLY_DONE) {
        assert(whole.len <= input.left);
        assert(!whole.found || memmem(input.at, whole.len, "sk1:a", 5));
    }

    return 0;
}

void
make_seeds(void)
{
    fuzz_seed_text("0HD c18446744073709551615 ksk1:a\r\nEN\r\n");
    fuzz_seed_text("0OK c1 ksk1:a\r\n");
    fuzz_seed_text("1VA 5 c7 ksk1:a\r\na\r\nbc\r\nEN\r\n");
    fuzz_seed_text("1EN ksk1:a\r\n");
    fuzz_seed_text("2VALUE sk1:a 0 3\r\nEND\r\nEND\r\n");
    fuzz_seed_text("2END\r\n");
    fuzz_seed_text("2SERVER_ERROR out of memory\r\n");
}
