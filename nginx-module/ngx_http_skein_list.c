#include "ngx_http_skein_list.h"

#include "ngx_http_skein_answer.h"
#include "ngx_http_skein_body.h"
#include "ngx_http_skein_gate.h"

/* One round is usual. Past this many, a keyset query is the quicker way. */
#define MAX_ROUNDS 12

typedef struct {
    ngx_http_skein_fetch_t  fetch; /* first: the handler is given it */
    ngx_http_skein_slot_t  *head;
    ngx_http_skein_gate_t   gate;
    sk_page_query_t         query;
    bool                    whole; /* a page of users, and not of their ids */
    sk_frame_t              frame;
    ngx_uint_t              rounds;
    uint64_t                missing; /* the block that stopped the last seek */
    ngx_http_skein_answer_t answer;

    const ngx_http_skein_cards_t *verdict;
} ngx_http_skein_list_t;

static ngx_http_skein_slot_t *
ngx_http_skein_list_slot(ngx_http_skein_list_t *list, uint64_t number)
{
    ngx_http_skein_slot_t *slot = list->fetch.slots;

    while (slot != NULL && slot->key.part != number) {
        slot = slot->next;
    }

    return slot;
}

static const sk_block_t *
ngx_http_skein_list_block(void *data, uint64_t number)
{
    ngx_http_skein_list_t *list = data;
    ngx_http_skein_slot_t *slot = ngx_http_skein_list_slot(list, number);

    if (slot == NULL || slot->value == NULL) {
        list->missing = number;
        return NULL;
    }

    return ngx_http_skein_block_of(slot->value);
}

static sk_seek_e
ngx_http_skein_list_seek(ngx_http_skein_list_t *list, sk_page_t *page)
{
    return sk_page_seek(page, &list->query,
                        ngx_http_skein_block_of(list->head->value),
                        ngx_http_skein_list_block, list);
}

/* NGX_OK if the block is at hand or on its way. */
static ngx_int_t
ngx_http_skein_list_ask(ngx_http_skein_list_t *list, uint64_t number)
{
    sk_key_t               key = list->head->key;
    ngx_http_skein_slot_t *slot = ngx_http_skein_list_slot(list, number);

    if (slot == NULL) {
        key.part = number;
        slot = ngx_http_skein_fetch_add(&list->fetch, &key,
                                        &ngx_http_skein_block_format);
        if (slot == NULL) {
            return NGX_ERROR;
        }
    }

    if (slot->pending || slot->value != NULL) {
        return NGX_OK;
    }

    /* A writer stores the head anew once it has settled the list's blocks. */
    slot->voucher = list->head->value ? list->head->value->serial : 0;

    return ngx_http_skein_fetch_ask(slot);
}

/* These are estimates, so one that cannot be had is no miss yet. */
static void
ngx_http_skein_list_ask_ahead(ngx_http_skein_list_t *list, sk_wanted_t wanted)
{
    unsigned i;

    for (i = 0; i < wanted.count; i++) {
        ngx_http_skein_list_ask(list, wanted.first + i);
    }
}

static ngx_int_t
ngx_http_skein_list_pass(ngx_http_skein_list_t *list)
{
    const sk_block_t *head = ngx_http_skein_block_of(list->head->value);

    return ngx_http_skein_gate_pass(&list->gate, list->head,
                                    head->summary.guards, false);
}

/* Sends for the likely blocks beside the head, to save a round trip. */
static void
ngx_http_skein_list_predict(ngx_http_skein_list_t *list)
{
    bool                   dense;
    sk_page_t              page;
    const sk_summary_t    *summary;
    ngx_http_skein_slot_t *newest;

    if (list->head->value == NULL) {
        ngx_http_skein_list_ask_ahead(list, sk_page_guess(&list->query));
        return;
    }

    if (ngx_http_skein_list_pass(list) == NGX_DECLINED) {
        return;
    }

    summary = &ngx_http_skein_block_of(list->head->value)->summary;
    dense = (summary->count == summary->newest - summary->oldest + 1);

    /* Kept blocks show where the list is sparser than its head suggests. */
    while (ngx_http_skein_list_seek(list, &page) == SK_PAGE_WANTS_BLOCKS
           && ngx_http_skein_list_slot(list, list->missing) == NULL)
    {
        newest = list->fetch.slots;
        ngx_http_skein_list_ask_ahead(list, page.wanted);

        if (dense || list->fetch.slots == newest) {
            break;
        }
    }
}

static ngx_int_t
ngx_http_skein_list_send(ngx_http_skein_list_t *list, sk_page_t *page)
{
    ngx_http_request_t      *r = list->fetch.request;
    ngx_http_skein_answer_t *answer = &list->answer;
    sk_tag_e                 tag;

    page->frame.digest = ngx_http_skein_page_digest(page);
    sk_render_etag(answer->etag, &list->query, &page->frame);
    answer->xml = (list->query.style == SK_STYLE_XML);

    tag = ngx_http_skein_client_has(r, answer);
    if (tag == SK_TAG_UNCLEAR) {
        return ngx_http_skein_give_up(&list->fetch);
    }

    ngx_http_skein_fetch_cancel(&list->fetch);

    if (tag == SK_TAG_ABSENT) {
        answer->body = ngx_http_skein_page_body(r->pool, &list->query, page);
        if (answer->body == NULL) {
            return NGX_ERROR;
        }
    }

    return ngx_http_skein_send(&list->fetch, answer);
}

static ngx_int_t
ngx_http_skein_list_deal(ngx_http_skein_list_t *list, const sk_page_t *page)
{
    unsigned                     index;
    const sk_run_t              *run;
    ngx_http_request_t          *r = list->fetch.request;
    ngx_http_skein_cards_query_t users = {.caller = list->gate.caller,
                                          .of = NGX_HTTP_SKEIN_USERS,
                                          .style.frame = &list->frame};

    list->frame = page->frame;
    users.items =
        ngx_pcalloc(r->pool, page->frame.entries * sizeof(*users.items));

    if (users.items == NULL || !ngx_http_skein_fetch_pass_on(&list->fetch)) {
        return ngx_http_skein_give_up(&list->fetch);
    }

    for (run = page->runs; run < page->runs + page->run_count; run++) {
        for (index = run->to; index > run->from; index--) {
            users.items[users.total++].id = sk_block_id(run->block, index - 1);
        }
    }

    return ngx_http_skein_cards_serve(r, &users);
}

/* Whether the list may hold what was written after its post was judged. */
static bool
ngx_http_skein_list_outran_verdict(const ngx_http_skein_list_t *list)
{
    const ngx_http_skein_slot_t *slot;

    for (slot = list->fetch.slots; slot != NULL; slot = slot->next) {
        if ((slot == list->head || slot->format == &ngx_http_skein_block_format)
            && slot->value != NULL
            && slot->value->serial > list->verdict->fetch->fresh_after)
        {
            return true;
        }
    }

    return false;
}

static ngx_int_t
ngx_http_skein_list_still_shown(ngx_http_skein_cards_t *cards)
{
    sk_page_t              page;
    ngx_http_skein_list_t *list = cards->query.data;

    return ngx_http_skein_fetch_pass_on(cards->fetch)
                   && ngx_http_skein_list_seek(list, &page) == SK_PAGE_FOUND
               ? ngx_http_skein_list_send(list, &page)
               : ngx_http_skein_hand_over(list->fetch.request);
}

static ngx_int_t
ngx_http_skein_list_judge_again(ngx_http_skein_list_t *list)
{
    ngx_http_skein_cards_query_t post = list->verdict->query;

    *post.items = (ngx_http_skein_item_t){.id = post.items->id};
    post.then = ngx_http_skein_list_still_shown;
    post.data = list;

    return ngx_http_skein_fetch_pass_on(&list->fetch)
               ? ngx_http_skein_cards_serve(list->fetch.request, &post)
               : ngx_http_skein_hand_over(list->fetch.request);
}

static ngx_int_t
ngx_http_skein_list_finish(ngx_http_skein_list_t *list, sk_page_t *page)
{
    if (list->verdict != NULL && ngx_http_skein_list_outran_verdict(list)) {
        return ngx_http_skein_list_judge_again(list);
    }

    return list->whole ? ngx_http_skein_list_deal(list, page)
                       : ngx_http_skein_list_send(list, page);
}

/* NGX_OK with the page, NGX_AGAIN with more on its way, or NGX_DECLINED. */
static ngx_int_t
ngx_http_skein_list_advance(ngx_http_skein_list_t *list, sk_page_t *page)
{
    sk_seek_e outcome;

    if (list->head->value == NULL
        && ngx_http_skein_fetch_ask(list->head) != NGX_OK) {
        return NGX_DECLINED;
    }

    if (list->head->pending) {
        return NGX_AGAIN;
    }

    if (ngx_http_skein_list_pass(list) == NGX_DECLINED
        || !ngx_http_skein_texts_confirm(list->gate.caller.named, &list->fetch))
    {
        return NGX_DECLINED;
    }

    ngx_http_skein_fetch_doubt(&list->fetch, list->head->value);

    /* Blocks that are vouched for are at hand as soon as they are asked for. */
    while (list->fetch.pending == 0) {
        outcome = ngx_http_skein_list_seek(list, page);

        if (outcome == SK_PAGE_FOUND) {
            return NGX_OK;
        }

        if (outcome == SK_PAGE_NEEDS_SQL || ++list->rounds == MAX_ROUNDS
            || ngx_http_skein_list_ask(list, list->missing) != NGX_OK)
        {
            return NGX_DECLINED;
        }

        ngx_http_skein_list_ask_ahead(list, page->wanted);
    }

    return NGX_AGAIN;
}

static void
ngx_http_skein_list_fetched(ngx_http_skein_fetch_t *fetch)
{
    sk_page_t              page;
    ngx_http_request_t    *r = fetch->request;
    ngx_http_skein_list_t *list = (ngx_http_skein_list_t *) fetch;
    ngx_int_t              rc = ngx_http_skein_list_advance(list, &page);

    if (rc == NGX_OK) {
        ngx_http_finalize_request(r, ngx_http_skein_list_finish(list, &page));

    } else if (rc == NGX_DECLINED) {
        ngx_http_finalize_request(r, ngx_http_skein_give_up(fetch));
    }
}

ngx_int_t
ngx_http_skein_list_serve(ngx_http_request_t *r, const sk_key_t *head,
                          const sk_page_query_t         *query,
                          const ngx_http_skein_caller_t *caller, bool whole,
                          const ngx_http_skein_cards_t *verdict)
{
    ngx_http_skein_list_t      *list;
    ngx_http_skein_main_conf_t *mcf;

    mcf = ngx_http_get_module_main_conf(r, ngx_http_skein_module);

    list = ngx_pcalloc(r->pool, sizeof(*list));

    if (list == NULL
        || ngx_http_skein_fetch_start(&list->fetch, r, &mcf->cache,
                                      ngx_http_skein_list_fetched)
               != NGX_OK)
    {
        return ngx_http_skein_hand_over(r);
    }

    ngx_http_skein_trust_sample(&mcf->cache.trust, head);

    list->query = *query;
    list->whole = whole;
    list->verdict = verdict;
    list->gate.caller = *caller;
    list->head = ngx_http_skein_fetch_add(&list->fetch, head,
                                          &ngx_http_skein_head_format);

    if (list->head == NULL || ngx_http_skein_fetch_ask(list->head) != NGX_OK
        || !ngx_http_skein_texts_confirm(caller->named, &list->fetch))
    {
        return ngx_http_skein_give_up(&list->fetch);
    }

    ngx_http_skein_list_predict(list);

    r->main->count++;

    return NGX_DONE;
}
