#include "fuzz.h"

#include <openssl/evp.h>

int
LLVMFuzzerInitialize(int *argc, char ***argv)
{
    if (getenv("FUZZ_CORPUS") != NULL) {
        make_seeds();
    }

    return 0;
}

void
fuzz_seed(const void *bytes, size_t len)
{
    static unsigned count;
    char            path[4096];
    FILE           *file;

    (void) snprintf(path, sizeof(path), "%s/seed-%u", getenv("FUZZ_CORPUS"),
                    count++);
    file = fopen(path, "wb");

    if (file == NULL || fwrite(bytes, 1, len, file) != len || fclose(file)) {
        perror(path);
        exit(1);
    }
}

void
fuzz_seed_text(const char *text)
{
    fuzz_seed(text, strlen(text));
}

void *
fuzz_copy(const void *bytes, size_t len)
{
    /* Exactly that size, even 0, so that ASan sees any read past the end. */
    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI) */
    return memcpy(malloc(len), bytes, len);
}

uint64_t
fuzz_number(fuzz_input_t *input, size_t bytes)
{
    uint64_t number = 0;

    bytes = bytes < input->left ? bytes : input->left;
    memcpy(&number, input->at, bytes);
    input->at += bytes;
    input->left -= bytes;
    return number;
}

uint8_t *
fuzz_put_number(uint8_t *out, uint64_t number, size_t bytes)
{
    memcpy(out, &number, bytes);
    return out + bytes;
}

uint8_t *
fuzz_value(fuzz_input_t *input, size_t *len)
{
    *len = fuzz_number(input, 2);
    *len = *len < input->left ? *len : input->left;
    input->at += *len;
    input->left -= *len;
    return fuzz_copy(input->at - *len, *len);
}

char *
fuzz_base64(char *out, const uint8_t *bytes, size_t len)
{
    char *end = out + EVP_EncodeBlock((uint8_t *) out, bytes, (int) len);

    for (; out < end && *out != '='; out++) {
        *out = (char) (*out == '+' ? '-' : *out == '/' ? '_' : *out);
    }

    return out;
}
