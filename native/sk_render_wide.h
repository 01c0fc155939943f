/* Renders a run's items eight at a time, on processors with AVX-512 VBMI2. */

#ifndef SK_RENDER_WIDE_H
#define SK_RENDER_WIDE_H

#include "sk_render.h"

/*
 * Writes as many of the run's first items as it can, which is none on another
 * processor, and leaves the others in `run`. The bytes are sk_render_item's,
 * and so is the room that each needs.
 */
char *sk_render_wide(char *out, const sk_page_query_t *query, sk_run_t *run);

#endif /* SK_RENDER_WIDE_H */
