/*
 * Which entries of some cached values belong on a page. The SQL form is in
 * control/social/visibility/home.ts and collapse.ts.
 */

#ifndef SK_FILTER_H
#define SK_FILTER_H

#include "sk_timeline.h"

/* The replies that stay, by whom they answer. */
typedef enum {
    SK_REPLIES_ALL,
    SK_REPLIES_UNHIDDEN,
    SK_REPLIES_FOLLOWED /* the reader, their own author, or one followed */
} sk_replies_e;

typedef struct {
    unsigned     without; /* SK_POST_* flags whose entries are left out */
    sk_replies_e replies;
    uint64_t     reader;
} sk_filter_t;

typedef enum { SK_FIRST, SK_REPEATED, SK_UNDECIDED } sk_repeat_e;

/* `inbox` may be NULL. Whether the post is deleted is not asked. */
bool sk_filter_keeps(const sk_filter_t *filter, const sk_timeline_t *inbox,
                     const sk_post_t *post);

/* Whether a record brings a post that the base has not already judged. */
bool sk_filter_admits(const sk_timeline_t *inbox, const sk_record_t *record);

/*
 * Whether an older entry of the home has the post that `repost` repeats. The
 * values cannot tell if that entry may lie below a floor, or if fan-out, which
 * is complete up to `watermark`, may yet bring it.
 */
sk_repeat_e sk_filter_repeat(const sk_filter_t *filter, const sk_post_t *repost,
                             const sk_timeline_t        *inbox,
                             const sk_timeline_t *const *outboxes, unsigned n,
                             uint64_t watermark);

#endif /* SK_FILTER_H */
