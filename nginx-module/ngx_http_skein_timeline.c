#include "ngx_http_skein_timeline.h"

#include "ngx_http_skein_answer.h"
#include "ngx_http_skein_gate.h"

/* What is worked out once for each value. Only an inbox pulls. */
typedef struct {
    sk_timeline_t timeline;
    uint64_t     *pulled; /* authors, ascending */
    int           pulled_count; /* -1 if only SQL can answer */
} ngx_http_skein_box_t;

typedef struct {
    ngx_http_skein_fetch_t  fetch; /* first: the handler is given it */
    ngx_http_skein_slot_t  *inbox; /* NULL for a user timeline */
    ngx_http_skein_slot_t  *own; /* the owner's outbox */
    ngx_http_skein_slot_t **pulled; /* outboxes, by ascending author */
    ngx_uint_t              pulled_count;
    uint64_t                inbox_after; /* the last serial before its ask */
    ngx_http_skein_gate_t   gate; /* of a user timeline */
    sk_merge_query_t        query;
    ngx_http_skein_answer_t answer;
    char                   *start; /* of a page of ids, once it is read */
    char                   *end;

    ngx_http_skein_externals_t externals;
    ngx_http_skein_cards_t    *cards; /* for whole posts, or a channel */

    unsigned whole:1;
    unsigned text_ids:1;
    unsigned is_read:1;
} ngx_http_skein_timeline_t;

static bool
ngx_http_skein_box_open(ngx_http_skein_value_t *value, const sk_key_t *key)
{
    size_t                size;
    uint64_t              authors[SK_MAX_PULLED];
    ngx_http_skein_box_t *box = (ngx_http_skein_box_t *) value->view;

    if (!sk_timeline_open(&box->timeline, key, value->bytes.data,
                          value->bytes.len))
    {
        return false;
    }

    if (sk_key_is(key, SK_KIND_INBOX)) {
        box->pulled_count = sk_timeline_pulled(&box->timeline, authors);
    }

    if (box->pulled_count > 0) {
        size = box->pulled_count * sizeof(authors[0]);

        box->pulled = ngx_http_skein_value_alloc(value, size);
        if (box->pulled == NULL) {
            return false;
        }

        ngx_memcpy(box->pulled, authors, size);
    }

    return true;
}

/* Fan-out changes inboxes too fast for a journal. */
static const ngx_http_skein_format_t ngx_http_skein_inbox_format = {
    .view_size = sizeof(ngx_http_skein_box_t), .open = ngx_http_skein_box_open};

static const ngx_http_skein_format_t ngx_http_skein_outbox_format = {
    .view_size = sizeof(ngx_http_skein_box_t),
    .open = ngx_http_skein_box_open,
    .journaled = true};

static const ngx_http_skein_box_t *
ngx_http_skein_box_in(const ngx_http_skein_slot_t *slot)
{
    return (const ngx_http_skein_box_t *) slot->value->view;
}

static ngx_http_skein_slot_t *
ngx_http_skein_timeline_add(ngx_http_skein_timeline_t *tl, const char *kind,
                            uint64_t owner)
{
    sk_key_t key = {kind, ngx_strlen(kind), owner, SK_HEAD};

    return ngx_http_skein_fetch_add(&tl->fetch, &key,
                                    sk_key_is(&key, SK_KIND_INBOX)
                                        ? &ngx_http_skein_inbox_format
                                        : &ngx_http_skein_outbox_format);
}

/* Whether the value is at hand or on its way. */
static bool
ngx_http_skein_timeline_ask(ngx_http_skein_slot_t *slot)
{
    return slot != NULL
           && (slot->pending || slot->value != NULL
               || ngx_http_skein_fetch_ask(slot) == NGX_OK);
}

/*
 * Makes tl->pulled the outboxes that the inbox names, reusing those asked for
 * earlier. False if one of them cannot be had.
 */
static bool
ngx_http_skein_timeline_pull(ngx_http_skein_timeline_t  *tl,
                             const ngx_http_skein_box_t *inbox)
{
    uint64_t                author;
    ngx_uint_t              i, old = 0, old_count = tl->pulled_count;
    ngx_http_skein_slot_t **earlier = tl->pulled, *slot;

    tl->pulled_count = 0;

    if (inbox->pulled_count <= 0) {
        return inbox->pulled_count == 0;
    }

    tl->pulled = ngx_palloc(tl->fetch.request->pool,
                            inbox->pulled_count * sizeof(*tl->pulled));
    if (tl->pulled == NULL) {
        return false;
    }

    for (i = 0; i < (ngx_uint_t) inbox->pulled_count; i++) {
        author = inbox->pulled[i];

        while (old < old_count && earlier[old]->key.owner < author) {
            old++;
        }

        slot = old < old_count && earlier[old]->key.owner == author
                   ? earlier[old]
                   : ngx_http_skein_timeline_add(tl, SK_KIND_OUTBOX, author);

        if (!ngx_http_skein_timeline_ask(slot)) {
            return false;
        }

        tl->pulled[tl->pulled_count++] = slot;
    }

    return true;
}

static bool
ngx_http_skein_timeline_pass(ngx_http_skein_timeline_t *tl)
{
    const sk_timeline_t *own = &ngx_http_skein_box_in(tl->own)->timeline;

    return ngx_http_skein_gate_pass(&tl->gate, tl->own, own->facts.guards,
                                    own->origins != NULL)
           != NGX_DECLINED;
}

/* Asks for all that the page is known to need. False if SQL must answer. */
static bool
ngx_http_skein_timeline_gather(ngx_http_skein_timeline_t *tl)
{
    if (!ngx_http_skein_timeline_ask(tl->own)
        || !ngx_http_skein_texts_confirm(tl->gate.caller.named, &tl->fetch))
    {
        return false;
    }

    /* A value on its way may come with the kept one, which is only a guess. */
    if (tl->inbox == NULL) {
        return tl->own->value == NULL || ngx_http_skein_timeline_pass(tl)
               || tl->own->pending;
    }

    if (!ngx_http_skein_timeline_ask(tl->inbox)) {
        return false;
    }

    return tl->inbox->value == NULL
           || ngx_http_skein_timeline_pull(tl, ngx_http_skein_box_in(tl->inbox))
           || tl->inbox->pending;
}

/*
 * An outbox that is newer than the inbox's check may hold what came after a
 * block, so the inbox is checked again. Whole posts are judged by their cards.
 */
static bool
ngx_http_skein_timeline_recheck(ngx_http_skein_timeline_t *tl)
{
    ngx_uint_t i;

    for (i = 0; !tl->whole && i < tl->pulled_count; i++) {
        if (tl->pulled[i]->value->serial > tl->inbox_after) {
            tl->inbox_after = tl->fetch.cache->local.serials;
            ngx_http_skein_fetch_reset(tl->inbox);

            return ngx_http_skein_timeline_ask(tl->inbox);
        }
    }

    return true;
}

static sk_merge_e
ngx_http_skein_timeline_merge(const ngx_http_skein_timeline_t *tl,
                              sk_merged_t                     *merged)
{
    unsigned             i;
    const sk_timeline_t *inbox = tl->gate.blockers, *outboxes[SK_MAX_OUTBOXES];

    if (tl->inbox != NULL) {
        inbox = &ngx_http_skein_box_in(tl->inbox)->timeline;
    }

    for (i = 0; i < tl->pulled_count; i++) {
        outboxes[i] = &ngx_http_skein_box_in(tl->pulled[i])->timeline;
    }

    outboxes[i] = &ngx_http_skein_box_in(tl->own)->timeline;

    return sk_merge(merged, &tl->query, inbox, outboxes, i + 1);
}

static ngx_int_t
ngx_http_skein_timeline_send(ngx_http_skein_timeline_t *tl)
{
    return ngx_http_skein_send_text(&tl->fetch, &tl->answer, tl->start,
                                    tl->end);
}

static ngx_int_t
ngx_http_skein_timeline_admitted(ngx_http_skein_cards_t *cards)
{
    return ngx_http_skein_timeline_send(
        (ngx_http_skein_timeline_t *) cards->fetch);
}

static bool
ngx_http_skein_timeline_render(ngx_http_skein_timeline_t *tl,
                               const sk_merged_t *merged, unsigned shown)
{
    if (tl->text_ids
        && !ngx_http_skein_texts_gather(&tl->externals, &tl->fetch,
                                        merged->posts, shown))
    {
        return false;
    }

    if (tl->fetch.pending > 0) {
        return true;
    }

    tl->query.texts = tl->externals.items;
    tl->start = ngx_pnalloc(tl->fetch.request->pool,
                            sk_merged_room(&tl->query, merged));
    if (tl->start == NULL) {
        return false;
    }

    tl->end = sk_merged_render(tl->start, &tl->query, merged,
                               tl->inbox ? tl->fetch.watermark : SK_MAX_ID);
    tl->is_read = 1;

    return true;
}

static bool
ngx_http_skein_timeline_deal(ngx_http_skein_timeline_t *tl,
                             const sk_merged_t *merged, unsigned shown)
{
    unsigned               i;
    ngx_http_skein_item_t *items;

    items = ngx_pcalloc(tl->fetch.request->pool, shown * sizeof(*items));
    if (items == NULL) {
        return false;
    }

    for (i = 0; i < shown; i++) {
        items[i].id = merged->posts[i].id;
    }

    tl->cards->query.items = items;
    tl->cards->query.total = shown;
    tl->is_read = 1;

    return true;
}

/* False if the service must answer. True is final once nothing is pending. */
static bool
ngx_http_skein_timeline_read(ngx_http_skein_timeline_t *tl)
{
    unsigned    shown;
    sk_merged_t merged;

    if (!ngx_http_skein_timeline_gather(tl)
        || (tl->fetch.pending == 0 && !ngx_http_skein_timeline_recheck(tl)))
    {
        return false;
    }

    if (tl->fetch.pending > 0) {
        return true;
    }

    if (ngx_http_skein_timeline_merge(tl, &merged) != SK_MERGE_DONE) {
        return false;
    }

    shown = ngx_min(merged.count, tl->query.count);

    if (tl->whole ? !ngx_http_skein_timeline_deal(tl, &merged, shown)
                  : !ngx_http_skein_timeline_render(tl, &merged, shown))
    {
        return false;
    }

    /* A channel's ids may be of posts made after its viewer had to leave. */
    if (tl->is_read && !tl->whole
        && tl->own->value->serial > tl->fetch.fresh_after) {
        ngx_http_skein_fetch_renew(&tl->fetch);
    }

    return true;
}

static void
ngx_http_skein_timeline_fetched(ngx_http_skein_fetch_t *fetch)
{
    ngx_http_request_t        *r = fetch->request;
    ngx_http_skein_timeline_t *tl = (ngx_http_skein_timeline_t *) fetch;

    if (!tl->is_read && !ngx_http_skein_timeline_read(tl)) {
        ngx_http_finalize_request(r, ngx_http_skein_give_up(fetch));

    } else if (fetch->pending == 0 && tl->cards != NULL) {
        ngx_http_skein_cards_go_on(tl->cards);

    } else if (fetch->pending == 0) {
        ngx_http_finalize_request(r, ngx_http_skein_timeline_send(tl));
    }
}

/* A reader's two values lie far apart, so their misses should overlap. */
static void
ngx_http_skein_timeline_prefetch(ngx_http_skein_local_t *local,
                                 const sk_key_t         *inbox)
{
    sk_key_t own = {SK_KIND_OUTBOX, sizeof(SK_KIND_OUTBOX) - 1, inbox->owner,
                    SK_HEAD};
    uint64_t hashes[] = {sk_key_hash(inbox), sk_key_hash(&own)};

    ngx_http_skein_local_prefetch(local, hashes, 2);
}

ngx_int_t
ngx_http_skein_timeline_serve(ngx_http_request_t *r, const sk_key_t *key,
                              const sk_merge_query_t             *query,
                              const ngx_http_skein_cards_query_t *reader,
                              bool                                whole)
{
    bool                        home = sk_key_is(key, SK_KIND_INBOX);
    bool                        channel = reader->channel_name.at != NULL;
    ngx_http_skein_timeline_t  *tl;
    ngx_http_skein_main_conf_t *mcf;

    mcf = ngx_http_get_module_main_conf(r, ngx_http_skein_module);

    tl = ngx_pcalloc(r->pool, sizeof(*tl));

    if (tl == NULL
        || ngx_http_skein_fetch_start(&tl->fetch, r, &mcf->cache,
                                      ngx_http_skein_timeline_fetched)
               != NGX_OK)
    {
        return ngx_http_skein_hand_over(r);
    }

    ngx_http_skein_trust_sample(&mcf->cache.trust, key);

    tl->query = *query;
    tl->query.watermark = tl->fetch.watermark;
    tl->inbox_after = tl->fetch.fresh_after;
    tl->whole = whole;
    tl->text_ids = mcf->cache.trust.policy.text_ids;
    tl->gate.caller = reader->caller;
    tl->gate.hides_muted = channel;
    tl->own = ngx_http_skein_timeline_add(tl, SK_KIND_OUTBOX, key->owner);

    if (home) {
        ngx_http_skein_timeline_prefetch(&mcf->cache.local, key);
        tl->inbox = ngx_http_skein_timeline_add(tl, SK_KIND_INBOX, key->owner);
    }

    if (whole || channel) {
        tl->cards = ngx_http_skein_cards_start(&tl->fetch, reader);
        if (tl->cards == NULL) {
            return ngx_http_skein_give_up(&tl->fetch);
        }

        tl->cards->query.then = whole ? NULL : ngx_http_skein_timeline_admitted;
    }

    if ((home && tl->inbox == NULL) || !ngx_http_skein_timeline_gather(tl)) {
        return ngx_http_skein_give_up(&tl->fetch);
    }

    r->main->count++;

    return NGX_DONE;
}
