#include "sk_render.h"

#include "sk_digits.h"
#include "sk_render_wide.h"

static char *
sk_render_cursor(char *out, int64_t cursor)
{
    if (cursor < 0) {
        *out++ = '-';
        return sk_digits_write(out, 0 - (uint64_t) cursor);
    }

    return sk_digits_write(out, (uint64_t) cursor);
}

char *
sk_render_opening(char *out, sk_style_e style)
{
    return style == SK_STYLE_XML ? sk_put(out, "<id_list><ids>")
                                 : sk_put(out, "{\"ids\":[");
}

char *
sk_render_item(char *out, sk_style_e style, uint64_t id)
{
    switch (style) {

    case SK_STYLE_JSON:
        return sk_put(sk_digits_write(out, id), ",");

    case SK_STYLE_JSON_STRINGS:
        return sk_put(sk_digits_write(sk_put(out, "\""), id), "\",");

    default:
        return sk_put(sk_digits_write(sk_put(out, "<id>"), id), "</id>");
    }
}

char *
sk_render_text(char *out, sk_style_e style, sk_scan_t item)
{
    return style == SK_STYLE_XML ? sk_text_write_xml(out, item)
                                 : sk_copy(out, item.at, sk_scan_left(&item));
}

static char *
sk_render_texts(char *out, const sk_page_query_t *query, const sk_run_t *run)
{
    unsigned i, index;

    for (i = 0; i < run->to - run->from; i++) {
        index = query->oldest_first ? run->from + i : run->to - 1 - i;
        out = sk_render_text(out, query->style,
                             sk_block_items(run->block, index, index + 1));
    }

    return out;
}

size_t
sk_render_run_room(const sk_page_query_t *query, const sk_run_t *run)
{
    if (query->texts) {
        return sk_render_texts_room(
            query->style, sk_block_items(run->block, run->from, run->to));
    }

    return (size_t) (run->to - run->from) * SK_ITEM_MAX;
}

size_t
sk_render_page_room(const sk_page_query_t *query, const sk_page_t *page)
{
    unsigned i;
    size_t   room = sk_render_room(0);

    for (i = 0; i < page->run_count; i++) {
        room += sk_render_run_room(query, &page->runs[i]);
    }

    return room;
}

static char *
sk_render_singly(char *out, const sk_page_query_t *query, const sk_run_t *run)
{
    /* Copies, since every store through `out` might alias the originals. */
    const sk_block_t block = *run->block;
    const sk_style_e style = query->style;
    const unsigned   step = query->oldest_first ? 1 : (unsigned) -1;
    unsigned         index = query->oldest_first ? run->from : run->to - 1;
    unsigned         left;

    for (left = run->to - run->from; left > 0; left--, index += step) {
        out = sk_render_item(out, style, sk_block_id(&block, index));
    }

    return out;
}

char *
sk_render_run(char *out, const sk_page_query_t *query, const sk_run_t *run)
{
    sk_run_t rest = *run;

    if (query->texts) {
        return sk_render_texts(out, query, run);
    }

    out = sk_render_wide(out, query, &rest);
    return sk_render_singly(out, query, &rest);
}

char *
sk_render_closing(char *out, sk_style_e style, const sk_frame_t *frame)
{
    if (style == SK_STYLE_XML) {
        out = sk_put(out, "</ids><next_cursor>");
        out = sk_render_cursor(out, frame->next_cursor);
        out = sk_put(out, "</next_cursor><previous_cursor>");
        out = sk_render_cursor(out, frame->previous_cursor);
        return sk_put(out, "</previous_cursor></id_list>");
    }

    out = sk_put(out, "],\"next_cursor\":");
    out = sk_render_cursor(out, frame->next_cursor);
    out = sk_put(out, ",\"next_cursor_str\":\"");
    out = sk_render_cursor(out, frame->next_cursor);
    out = sk_put(out, "\",\"previous_cursor\":");
    out = sk_render_cursor(out, frame->previous_cursor);
    out = sk_put(out, ",\"previous_cursor_str\":\"");
    out = sk_render_cursor(out, frame->previous_cursor);

    if (frame->total == SK_UNCOUNTED) {
        return sk_put(out, "\"}");
    }

    out = sk_put(out, "\",\"total_count\":");
    return sk_put(sk_digits_write(out, frame->total), "}");
}

char *
sk_render_page(char *out, const sk_page_query_t *query, const sk_page_t *page)
{
    unsigned i;

    out = sk_render_opening(out, query->style);

    for (i = 0; i < page->run_count; i++) {
        out = sk_render_run(out, query, &page->runs[i]);
    }

    out -= sk_render_trim(query->style, &page->frame);
    return sk_render_closing(out, query->style, &page->frame);
}

char *
sk_render_hash_etag(char *out, uint64_t hash)
{
    return sk_put(sk_digits_write_hex(sk_put(out, "\""), hash), "\"");
}

char *
sk_render_etag(char *out, const sk_page_query_t *query, const sk_frame_t *frame)
{
    uint64_t facts[] = {frame->digest,
                        frame->entries,
                        (uint64_t) frame->next_cursor,
                        (uint64_t) frame->previous_cursor,
                        frame->total,
                        (uint64_t) query->texts * 8
                            + (uint64_t) query->style * 2
                            + query->oldest_first};

    /* The seed is fixed, so that ETags outlast a change of format. */
    return sk_render_hash_etag(out, sk_hash(facts, sizeof(facts), 1));
}
