/* For the targets. Each defines LLVMFuzzerTestOneInput and make_seeds. */

#ifndef FUZZ_H
#define FUZZ_H

#include <assert.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "sk_bytes.h"

typedef struct {
    const uint8_t *at;
    size_t         left;
} fuzz_input_t;

/* Runs once, if FUZZ_CORPUS names a folder, and calls fuzz_seed. */
void make_seeds(void);
void fuzz_seed(const void *bytes, size_t len);
void fuzz_seed_text(const char *text);

/* In an allocation of just that size, so that ASan sees any overrun. */
void *fuzz_copy(const void *bytes, size_t len);

/* Little-endian. Past the input's end, bytes are zero. */
uint64_t fuzz_number(fuzz_input_t *input, size_t bytes);
uint8_t *fuzz_put_number(uint8_t *out, uint64_t number, size_t bytes);

/* A u16 length and that many bytes, as a copy for the caller to free. */
uint8_t *fuzz_value(fuzz_input_t *input, size_t *len);

/* Writes base64url with no padding, and returns its end. */
char *fuzz_base64(char *out, const uint8_t *bytes, size_t len);

#endif /* FUZZ_H */
