#include "sk_filter.h"

bool
sk_filter_keeps(const sk_filter_t *filter, const sk_timeline_t *inbox,
                const sk_post_t *post)
{
    if (post->flags & filter->without) {
        return false;
    }

    if (inbox == NULL) {
        return true;
    }

    if (post->origin != SK_NONE && sk_timeline_hides(inbox, post->origin)) {
        return false;
    }

    if (!(post->flags & SK_POST_REPLY) || post->link == SK_NONE
        || filter->replies == SK_REPLIES_ALL)
    {
        return true;
    }

    return !sk_timeline_hides(inbox, post->link)
           && (filter->replies == SK_REPLIES_UNHIDDEN
               || post->link == filter->reader
               || sk_timeline_follows(inbox, post->link));
}

bool
sk_filter_admits(const sk_timeline_t *inbox, const sk_record_t *record)
{
    /* Up to its stamp the base knows better: it saw a later graph. */
    return record->event == SK_EVENT_POST
           && record->post.id > inbox->facts.stamp
           && !sk_timeline_hides(inbox, record->author);
}

/* Whether the entry is the original or an earlier repost, and stays. */
static bool
sk_filter_precedes(const sk_filter_t *filter, const sk_timeline_t *inbox,
                   const sk_post_t *entry, const sk_post_t *repost)
{
    sk_record_t record;
    unsigned    i;

    if (entry->id >= repost->id || entry->id < repost->link
        || !(entry->id == repost->link
             || (entry->flags & SK_POST_REPOST && entry->link == repost->link))
        || !sk_filter_keeps(filter, inbox, entry))
    {
        return false;
    }

    for (i = 0; i < inbox->record_count; i++) {
        record = sk_timeline_record(inbox, i);

        if (record.event == SK_EVENT_DELETE && record.post.id == entry->id) {
            return false;
        }
    }

    return true;
}

/* Only the entries between the original and the repost can precede it. */
static bool
sk_filter_base_precedes(const sk_filter_t *filter, const sk_timeline_t *inbox,
                        const sk_timeline_t *base, const sk_post_t *repost)
{
    sk_post_t entry;
    unsigned  i, end = sk_timeline_seek(base, repost->link);

    if (end < base->facts.entries) {
        entry = sk_timeline_post(base, end);

        if (sk_filter_precedes(filter, inbox, &entry, repost)) {
            return true;
        }
    }

    if (base->links == NULL) {
        return false;
    }

    for (i = sk_timeline_seek(base, repost->id); i < end; i++) {
        if (sk_column(base->links, i) != repost->link) {
            continue;
        }

        entry = sk_timeline_post(base, i);

        if (sk_filter_precedes(filter, inbox, &entry, repost)) {
            return true;
        }
    }

    return false;
}

sk_repeat_e
sk_filter_repeat(const sk_filter_t *filter, const sk_post_t *repost,
                 const sk_timeline_t        *inbox,
                 const sk_timeline_t *const *outboxes, unsigned n,
                 uint64_t watermark)
{
    const sk_timeline_t *base;
    sk_record_t          record;
    unsigned             i;
    bool complete = repost->id <= watermark || repost->id <= inbox->facts.stamp;

    for (i = 0; i <= n; i++) {
        base = i < n ? outboxes[i] : inbox;
        complete = complete && base->facts.floor < repost->link;

        if (sk_filter_base_precedes(filter, inbox, base, repost)) {
            return SK_REPEATED;
        }
    }

    for (i = 0; i < inbox->record_count; i++) {
        record = sk_timeline_record(inbox, i);

        if (sk_filter_precedes(filter, inbox, &record.post, repost)
            && sk_filter_admits(inbox, &record))
        {
            return SK_REPEATED;
        }
    }

    return complete ? SK_FIRST : SK_UNDECIDED;
}
