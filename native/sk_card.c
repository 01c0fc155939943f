#include "sk_card.h"

#include "sk_digits.h"
#include "sk_render.h"

#define SK_AT_BITS     2
#define SK_AT_LAYOUT   4
#define SK_AT_CHECKSUM 8
#define SK_AT_DIGEST   24
#define SK_AT_WORDS    32
#define SK_AT_ENDS     64

/* More than the names and values that splicing adds to one post. */
#define SK_SPLICED_MAX 128

#define SK_PREFETCHED_MAX 1024
#define SK_CACHE_LINE     64

void
sk_card_seal(uint8_t *bytes, size_t len, const sk_key_t *key)
{
    sk_store64(
        bytes + SK_AT_DIGEST,
        sk_hash(bytes + SK_AT_WORDS, len - SK_AT_WORDS, sk_load64(bytes)));
    sk_store64(bytes + SK_AT_CHECKSUM, sk_value_checksum(key, bytes, len));
}

bool
sk_card_read(sk_card_t *card, const uint8_t *bytes, size_t len)
{
    if (len < SK_CARD_HEADER || bytes[0] != 1 || bytes[1] != 'C') {
        return false;
    }

    card->bits = bytes[SK_AT_BITS];
    card->layout = sk_load32(bytes + SK_AT_LAYOUT);
    card->digest = sk_load64(bytes + SK_AT_DIGEST);
    card->body = (const char *) bytes + SK_CARD_HEADER;
    memcpy(card->words, bytes + SK_AT_WORDS, sizeof(card->words));
    memcpy(card->ends, bytes + SK_AT_ENDS, sizeof(card->ends));

    return card->ends[0] <= card->ends[1] && card->ends[1] <= card->ends[2]
           && card->ends[2] <= card->ends[3]
           && card->ends[3] == len - SK_CARD_HEADER;
}

bool
sk_card_open(sk_card_t *card, const sk_key_t *key, const uint8_t *bytes,
             size_t len)
{
    return sk_card_read(card, bytes, len)
           && sk_load64(bytes + SK_AT_CHECKSUM)
                  == sk_value_checksum(key, bytes, len);
}

/* The index of the id, or SIZE_MAX. */
static size_t
sk_card_find(const sk_card_t *card, unsigned part, uint64_t id)
{
    size_t   low = 0, high = sk_card_count(card, part), middle;
    uint64_t found;

    while (low < high) {
        middle = low + (high - low) / 2;
        found = sk_card_id(card, part, middle);

        if (found == id) {
            return middle;
        }

        if (found < id) {
            low = middle + 1;

        } else {
            high = middle;
        }
    }

    return SIZE_MAX;
}

bool
sk_card_has(const sk_card_t *card, unsigned part, uint64_t id)
{
    return sk_card_find(card, part, id) != SIZE_MAX;
}

bool
sk_card_marks(const sk_card_t *viewer, const sk_card_t *post, uint64_t id,
              uint32_t *marks)
{
    sk_scan_t all = sk_card_part(viewer, SK_VIEWER_MARKS);
    size_t    index;

    *marks = 0;

    if ((post->bits & SK_CARD_MARKED) == 0) {
        return true;
    }

    index = sk_card_find(viewer, SK_VIEWER_POSTS, id);

    if (index < sk_scan_left(&all) / 4) {
        *marks = sk_load32((const uint8_t *) all.at + index * 4);
    }

    return id > viewer->words[SK_VIEWER_FLOOR];
}

static char *
sk_put_part(char *out, const sk_card_t *card, unsigned part)
{
    sk_scan_t text = sk_card_part(card, part);

    return sk_copy(out, text.at, sk_scan_left(&text));
}

static char *
sk_put_own_reactions(char *out, sk_scan_t kinds, uint32_t marks)
{
    char     *first = out = sk_put(out, ",\"own_reactions\":[");
    sk_scan_t kind;

    for (marks /= SK_MARK_FURTHER; marks > 0 && sk_text_take(&kinds, &kind);
         marks >>= 1)
    {
        if (marks & 1) {
            out = sk_copy(out, kind.at, sk_scan_left(&kind));
        }
    }

    return sk_put(out - (out > first), "]");
}

/* All but the last brace. Reactions to a repost go to `counted`. */
static char *
sk_put_post(char *out, const sk_card_style_t *style, const sk_card_t *post,
            const sk_card_t *author, const sk_card_t *counted, uint32_t marks)
{
    out = sk_copy(out, post->body, post->ends[SK_POST_TEXT]);

    if (style->extended) {
        out = sk_put_part(sk_put(out, ",\"full_text\":"), post, SK_POST_TEXT);
    }

    out = sk_put_part(sk_put(out, ",\"user\":"), author, SK_USER_JSON);
    out = sk_put_part(out, post, SK_POST_REPLIES);
    out = sk_put_part(out, counted, SK_POST_COUNTS);
    out = marks & SK_MARK_LIKE ? sk_put(out, ",\"favorited\":true")
                               : sk_put(out, ",\"favorited\":false");
    out = marks & SK_MARK_REPOST ? sk_put(out, ",\"retweeted\":true")
                                 : sk_put(out, ",\"retweeted\":false");

    return counted->bits & SK_CARD_REACTIONS
               ? sk_put_own_reactions(out, style->kinds, marks)
               : out;
}

static char *
sk_put_item(char *out, const sk_card_style_t *style, const sk_status_t *item)
{
    const sk_card_t *original = item->original;

    if (item->post == NULL) {
        return sk_put_part(out, item->author, SK_USER_JSON);
    }

    out = sk_put_post(out, style, item->post, item->author,
                      original != NULL ? original : item->post, item->marks);

    if (original != NULL) {
        out = sk_put_post(sk_put(out, ",\"retweeted_status\":"), style,
                          original, item->source, original, item->marks);
        out = sk_put(out, "}");
    }

    return sk_put(out, "}");
}

/* Cards lie far apart, so the next ones are loaded while these are copied. */
static void
sk_card_prefetch(const sk_card_t *card)
{
    size_t at;

    for (at = 0; card != NULL && at < card->ends[SK_CARD_FIELDS - 1]
                 && at < SK_PREFETCHED_MAX;
         at += SK_CACHE_LINE)
    {
        __builtin_prefetch(card->body + at);
    }
}

char *
sk_cards_render(char *out, const sk_card_style_t *style,
                const sk_status_t *items, size_t n)
{
    size_t i;

    out = style->frame != NULL ? sk_put(out, "{\"users\":") : out;
    out = style->single ? out : sk_put(out, "[");

    for (i = 0; i < n; i++) {
        if (i + 1 < n) {
            sk_card_prefetch(items[i + 1].post);
            sk_card_prefetch(items[i + 1].author);
            sk_card_prefetch(items[i + 1].original);
        }

        out = sk_put_item(i > 0 ? sk_put(out, ",") : out, style, &items[i]);
    }

    if (style->frame != NULL) {
        return sk_render_closing(out, SK_STYLE_JSON, style->frame);
    }

    return style->single ? out : sk_put(out, "]");
}

char *
sk_unread_render(char *out, uint64_t count)
{
    out = sk_put(out, "{\"unread_count\":");
    out = sk_digits_write(out, count < SK_UNREAD_MAX ? count : SK_UNREAD_MAX);

    return sk_put(out, "}");
}

static size_t
sk_card_size(const sk_card_t *card)
{
    return card != NULL ? card->ends[SK_CARD_FIELDS - 1] : 0;
}

size_t
sk_cards_room(const sk_card_style_t *style, const sk_status_t *items, size_t n)
{
    size_t spliced = SK_SPLICED_MAX + sk_scan_left(&style->kinds);
    size_t room = sk_render_room(0);

    for (; n > 0; n--, items++) {
        room += 2 * spliced + sk_card_size(items->author)
                + sk_card_size(items->source)
                + (1 + style->extended) * sk_card_size(items->post)
                + (2 + style->extended) * sk_card_size(items->original);
    }

    return room;
}

static uint64_t
sk_card_digest(const sk_card_t *card)
{
    return card != NULL ? card->digest : 0;
}

char *
sk_cards_etag(char *out, const sk_card_style_t *style, const sk_status_t *items,
              size_t n)
{
    uint64_t hash = sk_mix(n, (uint64_t) style->single * 2 + style->extended);

    if (style->frame != NULL) {
        hash = sk_mix(sk_mix(hash, style->frame->total),
                      sk_mix((uint64_t) style->frame->next_cursor,
                             (uint64_t) style->frame->previous_cursor));
    }

    for (; n > 0; n--, items++) {
        hash = sk_mix(
            sk_mix(hash + items->marks,
                   sk_mix(sk_card_digest(items->post), items->author->digest)),
            sk_mix(sk_card_digest(items->original),
                   sk_card_digest(items->source)));
    }

    return sk_render_hash_etag(out, hash);
}
