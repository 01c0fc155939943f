#include "ngx_http_skein_body.h"

#include "sk_render.h"

/* Below this many bytes a copy is cheaper than one more buffer in a chain. */
#define MIN_SLICE 1024

/* Fewer ids are rendered sooner than their text is loaded from memory. */
#define MIN_TEXT_RUN 33

/* Text is kept once the block was rendered this many times over, piecemeal. */
#define RENDERINGS_BEFORE_TEXT 3

#define ENTRIES_PER_MARK 16
#define STYLES           (SK_STYLE_XML + 1)

/* A block's items in one style and order. */
typedef struct {
    char    *bytes;
    uint16_t starts[]; /* of each item, and then the end */
} ngx_http_skein_text_t;

typedef struct {
    sk_block_t             block; /* first: runs point at it */
    ngx_uint_t             rendered; /* entries, since text was last made */
    uint64_t              *marks; /* running digests, every so many entries */
    ngx_http_skein_text_t *texts[STYLES][2];
} ngx_http_skein_view_t;

typedef struct {
    ngx_chain_t link;
    ngx_buf_t   buf;
} ngx_http_skein_piece_t;

typedef struct {
    ngx_pool_t   *pool;
    ngx_chain_t **end;
} ngx_http_skein_chain_t;

static bool
ngx_http_skein_block_open(ngx_http_skein_value_t *value, const sk_key_t *key)
{
    return sk_block_open((sk_block_t *) value->view, key, value->bytes.data,
                         value->bytes.len);
}

const ngx_http_skein_format_t ngx_http_skein_block_format = {
    .view_size = sizeof(ngx_http_skein_view_t),
    .open = ngx_http_skein_block_open};

const ngx_http_skein_format_t ngx_http_skein_head_format = {
    .view_size = sizeof(ngx_http_skein_view_t),
    .open = ngx_http_skein_block_open,
    .journaled = true};

static ngx_http_skein_view_t *
ngx_http_skein_view_of(const sk_run_t *run)
{
    return (ngx_http_skein_view_t *) run->block;
}

static ngx_http_skein_value_t *
ngx_http_skein_value_of(ngx_http_skein_view_t *view)
{
    u_char *value = (u_char *) view - offsetof(ngx_http_skein_value_t, view);

    return (ngx_http_skein_value_t *) value;
}

static void *
ngx_http_skein_view_alloc(ngx_http_skein_view_t *view, size_t size)
{
    return ngx_http_skein_value_alloc(ngx_http_skein_value_of(view), size);
}

static void
ngx_http_skein_view_mark(ngx_http_skein_view_t *view)
{
    size_t    i, n = view->block.entries / ENTRIES_PER_MARK;
    uint64_t *marks = ngx_http_skein_view_alloc(view, (n + 1) * sizeof(*marks));

    if (marks == NULL) {
        return;
    }

    marks[0] = 0;

    for (i = 0; i < n; i++) {
        marks[i + 1] = marks[i]
                       + sk_block_digest(&view->block, i * ENTRIES_PER_MARK,
                                         (i + 1) * ENTRIES_PER_MARK);
    }

    view->marks = marks;
}

static uint64_t
ngx_http_skein_digest_below(const ngx_http_skein_view_t *view, unsigned index)
{
    unsigned marked = index - index % ENTRIES_PER_MARK;
    uint64_t sum = view->marks[index / ENTRIES_PER_MARK];

    return marked == index ? sum
                           : sum + sk_block_digest(&view->block, marked, index);
}

uint64_t
ngx_http_skein_page_digest(const sk_page_t *page)
{
    uint64_t               sum = 0;
    const sk_run_t        *run;
    ngx_http_skein_view_t *view;

    for (run = page->runs; run < page->runs + page->run_count; run++) {
        view = ngx_http_skein_view_of(run);

        if (run->to - run->from == run->block->entries) {
            sum += run->block->digest;

        } else if (view->marks != NULL && run->to - run->from >= MIN_TEXT_RUN) {
            sum += ngx_http_skein_digest_below(view, run->to)
                   - ngx_http_skein_digest_below(view, run->from);

        } else {
            sum += sk_block_digest(run->block, run->from, run->to);
        }
    }

    return sum;
}

static ngx_http_skein_text_t *
ngx_http_skein_text_create(ngx_http_skein_view_t *view,
                           const sk_page_query_t *query)
{
    char                   bytes[SK_BLOCK_POSITIONS * SK_ITEM_MAX], *p = bytes;
    uint16_t               starts[SK_BLOCK_POSITIONS + 1];
    unsigned               i, n = view->block.entries;
    size_t                 starts_size = (n + 1) * sizeof(starts[0]);
    ngx_http_skein_text_t *text;

    for (i = 0; i < n; i++) {
        starts[i] = (uint16_t) (p - bytes);
        p = sk_render_item(
            p, query->style,
            sk_block_id(&view->block, query->oldest_first ? i : n - 1 - i));
    }

    starts[n] = (uint16_t) (p - bytes);

    text = ngx_http_skein_view_alloc(view,
                                     sizeof(*text) + starts_size + starts[n]);
    if (text != NULL) {
        text->bytes = (char *) ngx_cpymem(text->starts, starts, starts_size);
        ngx_memcpy(text->bytes, bytes, starts[n]);
    }

    return text;
}

/* Text ids lie in the value itself, as the usual page has them. */
static ngx_str_t
ngx_http_skein_run_items(const sk_run_t *run, const sk_page_query_t *query)
{
    ngx_http_skein_view_t *view = ngx_http_skein_view_of(run);
    sk_scan_t items = sk_block_items(run->block, run->from, run->to);

    view->rendered += run->to - run->from;

    if (view->marks == NULL && view->rendered > view->block.entries) {
        ngx_http_skein_view_mark(view);
    }

    if (query->style == SK_STYLE_XML || query->oldest_first) {
        return (ngx_str_t) ngx_null_string;
    }

    return (ngx_str_t){sk_scan_left(&items), (u_char *) items.at};
}

/*
 * The run's items from kept text, or an empty string. Waiting until the text
 * would have paid for itself spares a working set larger than the local cache
 * from making text that is evicted unused.
 */
static ngx_str_t
ngx_http_skein_run_text(const sk_run_t *run, const sk_page_query_t *query)
{
    ngx_http_skein_view_t  *view = ngx_http_skein_view_of(run);
    ngx_http_skein_text_t **kept, *text;
    ngx_uint_t              n = view->block.entries, from, to;

    if (run->to - run->from < MIN_TEXT_RUN) {
        return (ngx_str_t) ngx_null_string;
    }

    kept = &view->texts[query->style][query->oldest_first];

    if (*kept == NULL && view->rendered >= RENDERINGS_BEFORE_TEXT * n
        && ngx_http_skein_value_of(view)->keeper != NULL)
    {
        view->rendered = 0;
        *kept = ngx_http_skein_text_create(view, query);

        if (view->marks == NULL) {
            ngx_http_skein_view_mark(view);
        }
    }

    text = *kept;

    if (text == NULL) {
        view->rendered += run->to - run->from;
        return (ngx_str_t) ngx_null_string;
    }

    from = text->starts[query->oldest_first ? run->from : n - run->to];
    to = text->starts[query->oldest_first ? run->to : n - run->from];

    return (ngx_str_t){to - from, (u_char *) text->bytes + from};
}

static ngx_int_t
ngx_http_skein_chain_add(ngx_http_skein_chain_t *chain, void *from, void *to)
{
    ngx_http_skein_piece_t *piece;

    if (from == to) {
        return NGX_OK;
    }

    piece = ngx_pcalloc(chain->pool, sizeof(*piece));
    if (piece == NULL) {
        return NGX_ERROR;
    }

    piece->buf.start = piece->buf.pos = from;
    piece->buf.end = piece->buf.last = to;
    piece->buf.memory = 1;
    piece->link.buf = &piece->buf;

    *chain->end = &piece->link;
    chain->end = &piece->link.next;

    return NGX_OK;
}

ngx_chain_t *
ngx_http_skein_page_body(ngx_pool_t *pool, const sk_page_query_t *query,
                         const sk_page_t *page)
{
    char                  *start, *p;
    size_t                 room = sk_render_room(0), trim;
    ngx_str_t              texts[SK_PAGE_MAX_BLOCKS + 1], *text;
    ngx_uint_t             i, n = page->run_count;
    ngx_chain_t           *body = NULL;
    ngx_http_skein_chain_t chain = {pool, &body};

    for (i = 0; i < n; i++) {
        texts[i] = query->texts
                       ? ngx_http_skein_run_items(&page->runs[i], query)
                       : ngx_http_skein_run_text(&page->runs[i], query);

        if (texts[i].len == 0) {
            room += sk_render_run_room(query, &page->runs[i]);

        } else if (texts[i].len < MIN_SLICE) {
            room += texts[i].len;
        }
    }

    start = ngx_pnalloc(pool, room);
    if (start == NULL) {
        return NULL;
    }

    p = sk_render_opening(start, query->style);

    for (i = 0; i < n; i++) {
        text = &texts[i];
        trim = i + 1 == n ? sk_render_trim(query->style, &page->frame) : 0;

        if (text->len == 0) {
            p = sk_render_run(p, query, &page->runs[i]) - trim;

        } else if (text->len < MIN_SLICE) {
            p = (char *) ngx_cpymem(p, text->data, text->len - trim);

        } else if (ngx_http_skein_chain_add(&chain, start, p) == NGX_OK
                   && ngx_http_skein_chain_add(&chain, text->data,
                                               text->data + text->len - trim)
                          == NGX_OK)
        {
            start = p;

        } else {
            return NULL;
        }
    }

    p = sk_render_closing(p, query->style, &page->frame);

    return ngx_http_skein_chain_add(&chain, start, p) == NGX_OK ? body : NULL;
}
