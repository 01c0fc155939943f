/*
 * A card: what a page shows of one post or one user, ready as JSON, or what it
 * must know of one viewer. The service makes them; this only splices bytes.
 *
 *      0  u8   format (1)
 *      1  u8   type: 'C'
 *      2  u8   SK_CARD_* bits
 *      3  u8   zero
 *      4  u32  layout: stands for the JSON's shape, and the settings it shows
 *      8  u64  checksum of the key and of all the other bytes
 *     16  u64  version: a log number
 *     24  u64  digest of the content, for ETags
 *     32  u64  four words
 *     64  u32  where each of four parts ends
 *     80       the parts
 *
 * The enums below name each kind's words and parts.
 */

#ifndef SK_CARD_H
#define SK_CARD_H

#include "sk_page.h"

#define SK_CARD_HEADER 80
#define SK_CARD_FIELDS 4

#define SK_CARD_GONE      1  /* a deleted post, or a withheld user */
#define SK_CARD_PROTECTED 2  /* a user, or a closed channel */
#define SK_CARD_CROWDED   4  /* a viewer's sets are too large, and left out */
#define SK_CARD_REACTIONS 8  /* a post shows further kinds of reaction */
#define SK_CARD_MARKED    16 /* a post has reactions or reposts */

/*
 * A post. A repost repeats its original's text after that author's name, so it
 * holds only while its basis is the XOR of theirs. All ones means "none".
 */
enum { SK_POST_BASIS, SK_POST_AUTHOR, SK_POST_ORIGINAL, SK_POST_CLOSED_IN };
enum { SK_POST_HEAD, SK_POST_TEXT, SK_POST_REPLIES, SK_POST_COUNTS };

/*
 * A user, with the screen name folded to its key. A name's card has its holder
 * as SK_POST_AUTHOR, and holds only while that user's card has the name.
 */
enum { SK_USER_BASIS };
enum { SK_USER_JSON, SK_USER_NAME };

/* A channel. It is SK_CARD_PROTECTED if it is closed. */
enum { SK_CHANNEL_NAME };

/*
 * A user's mentions, whoever may see them, and complete above a floor: the
 * posts as u64, newest first, and a byte of SK_POST_* flags for each.
 */
enum { SK_MENTIONS_FLOOR };
enum { SK_MENTIONS_POSTS, SK_MENTIONS_FLAGS };

/*
 * A user's unread groups: how many stand whoever is protected, and as u64 the
 * actor of each further one. SK_CARD_CROWDED if there may be more of those.
 */
enum { SK_UNREAD_COUNT };
enum { SK_UNREAD_ACTORS };

#define SK_UNREAD_MAX 100

/*
 * A viewer: the posts marked, complete above a floor, as ascending u64; a u32
 * of SK_MARK_* for each; the blockers; the further kinds of reaction as items.
 */
enum { SK_VIEWER_FLOOR };
enum { SK_VIEWER_POSTS, SK_VIEWER_MARKS, SK_VIEWER_BLOCKERS, SK_VIEWER_KINDS };

#define SK_MARK_REPOST  1
#define SK_MARK_LIKE    2
#define SK_MARK_FURTHER 4 /* and those above it, in the kinds' order */

/* A viewer's circle, each part as ascending u64. */
enum { SK_CIRCLE_USERS, SK_CIRCLE_CHANNELS };

/* A view of validated bytes, which must outlive it and not move. */
typedef struct {
    uint64_t    digest;
    uint64_t    words[SK_CARD_FIELDS];
    const char *body;
    uint32_t    ends[SK_CARD_FIELDS];
    uint32_t    layout;
    unsigned    bits;
} sk_card_t;

/* One status of a page. */
typedef struct {
    const sk_card_t *post;
    const sk_card_t *author;
    const sk_card_t *original; /* these two are NULL unless it is a repost */
    const sk_card_t *source;
    uint32_t         marks; /* the viewer's */
} sk_status_t;

typedef struct {
    bool      single;   /* one status or user, and no array */
    bool      extended; /* adds full_text */
    sk_scan_t kinds; /* SK_VIEWER_KINDS; may be empty if there are no marks */

    const sk_frame_t *frame; /* for a cursor-paged list of users; else NULL */
} sk_card_style_t;

/* Fills in the digest and the checksum. Takes at least SK_CARD_HEADER bytes. */
void sk_card_seal(uint8_t *bytes, size_t len, const sk_key_t *key);

/* False unless the bytes are a whole, undamaged value made for `key`. */
bool sk_card_open(sk_card_t *card, const sk_key_t *key, const uint8_t *bytes,
                  size_t len);

/* The same with no checksum, for bytes that have passed it. */
bool sk_card_read(sk_card_t *card, const uint8_t *bytes, size_t len);

/* Whether a part of ascending ids has this one. */
bool sk_card_has(const sk_card_t *card, unsigned part, uint64_t id);

/* False if the viewer's card cannot tell. `post` is no repost. */
bool sk_card_marks(const sk_card_t *viewer, const sk_card_t *post, uint64_t id,
                   uint32_t *marks);

static inline bool
sk_status_is_whole(const sk_status_t *status)
{
    return status->original == NULL
           || status->post->words[SK_POST_BASIS]
                  == (status->original->words[SK_POST_BASIS]
                      ^ status->source->words[SK_USER_BASIS]);
}

static inline sk_scan_t
sk_card_part(const sk_card_t *card, unsigned part)
{
    return (sk_scan_t){card->body + (part == 0 ? 0 : card->ends[part - 1]),
                       card->body + card->ends[part]};
}

static inline size_t
sk_card_count(const sk_card_t *card, unsigned part)
{
    sk_scan_t ids = sk_card_part(card, part);

    return sk_scan_left(&ids) / 8;
}

/* `index` is below sk_card_count. */
static inline uint64_t
sk_card_id(const sk_card_t *card, unsigned part, size_t index)
{
    return sk_load64((const uint8_t *) sk_card_part(card, part).at + index * 8);
}

#define SK_UNREAD_ROOM 48

/* The body of notifications/unread. Its ETag is that of its bytes. */
char *sk_unread_render(char *out, uint64_t count);

/* A page. An item with no post stands for its author, so a page may be users.
 */
size_t
sk_cards_room(const sk_card_style_t *style, const sk_status_t *items, size_t n);
char *sk_cards_render(char *out, const sk_card_style_t *style,
                      const sk_status_t *items, size_t n);

/* SK_ETAG_LEN bytes. It needs no rendering, so a 304 costs none. */
char *sk_cards_etag(char *out, const sk_card_style_t *style,
                    const sk_status_t *items, size_t n);

#endif /* SK_CARD_H */
