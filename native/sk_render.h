/*
 * A page's bytes: the opening, one item per id, the closing. Every JSON item
 * ends in a comma, so that any slice of rendered items can be reused; the last
 * one's is dropped (sk_render_trim). Writers return the end of what they wrote.
 */

#ifndef SK_RENDER_H
#define SK_RENDER_H

#include "sk_page.h"

#define SK_ITEM_MAX    32 /* room for one item in any style */
#define SK_OPENING_MAX 64
#define SK_CLOSING_MAX 256
#define SK_ETAG_LEN    18 /* with its quotes */

static inline size_t
sk_render_room(unsigned entries)
{
    return SK_OPENING_MAX + (size_t) entries * SK_ITEM_MAX + SK_CLOSING_MAX;
}

/* For so many bytes of items (sk_text.h). */
static inline size_t
sk_render_texts_room(sk_style_e style, sk_scan_t items)
{
    return sk_scan_left(&items)
           * (style == SK_STYLE_XML ? SK_TEXT_XML_GROWTH : 1);
}

size_t sk_render_run_room(const sk_page_query_t *query, const sk_run_t *run);
size_t sk_render_page_room(const sk_page_query_t *query, const sk_page_t *page);

/* How many bytes to drop from the last item before the closing. */
static inline size_t
sk_render_trim(sk_style_e style, const sk_frame_t *frame)
{
    return style != SK_STYLE_XML && frame->entries > 0;
}

char *sk_render_opening(char *out, sk_style_e style);
char *sk_render_item(char *out, sk_style_e style, uint64_t id);
char *sk_render_text(char *out, sk_style_e style, sk_scan_t item);
char *sk_render_run(char *out, const sk_page_query_t *query,
                    const sk_run_t *run);
char *sk_render_closing(char *out, sk_style_e style, const sk_frame_t *frame);

/* The whole body, into sk_render_page_room bytes. */
char *sk_render_page(char *out, const sk_page_query_t *query,
                     const sk_page_t *page);

/* Stands for the page's content, so it holds whatever state the cache is in. */
char *sk_render_etag(char *out, const sk_page_query_t *query,
                     const sk_frame_t *frame);
char *sk_render_hash_etag(char *out, uint64_t hash);

#endif /* SK_RENDER_H */
