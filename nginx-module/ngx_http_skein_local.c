#include "ngx_http_skein_local.h"

#define BYTES_PER_BUCKET 256

/* Bounds the work of one eviction. */
#define MAX_SECOND_CHANCES 256

/* A value's fields, a card's view and its kind. */
#define PREFETCHED_BYTES 256
#define CACHE_LINE       64

struct ngx_http_skein_extra_s {
    ngx_http_skein_extra_t *next;
    uint64_t                bytes[];
};

ngx_http_skein_value_t *
ngx_http_skein_value_create(const ngx_http_skein_name_t *name,
                            const sk_reply_t *reply, size_t view_size)
{
    u_char                 *kind;
    size_t                  size;
    ngx_http_skein_value_t *value;

    size = sizeof(*value) + view_size + name->key->kind_len + reply->value_len;

    value = ngx_alloc(size, ngx_cycle->log);
    if (value == NULL) {
        return NULL;
    }

    ngx_memzero(value, sizeof(*value) + view_size);

    value->hash = name->hash;
    value->generation = name->generation;
    value->owners = 1;
    value->cas = reply->cas;
    value->size = size;

    kind = (u_char *) value->view + view_size;
    value->key = *name->key;
    value->key.kind = (const char *) kind;
    value->bytes.data = ngx_cpymem(kind, name->key->kind, name->key->kind_len);
    value->bytes.len = reply->value_len;
    ngx_memcpy(value->bytes.data, reply->value, reply->value_len);

    return value;
}

void
ngx_http_skein_value_release(ngx_http_skein_value_t *value)
{
    ngx_http_skein_extra_t *extra, *next;

    if (--value->owners > 0) {
        return;
    }

    for (extra = value->extras; extra != NULL; extra = next) {
        next = extra->next;
        ngx_free(extra);
    }

    ngx_free(value);
}

void
ngx_http_skein_value_forget(ngx_http_skein_value_t *value)
{
    ngx_http_skein_local_t  *local = value->keeper;
    ngx_http_skein_value_t **at;

    if (local == NULL) {
        return;
    }

    at = &local->buckets[value->hash & local->mask];

    while (*at != value) {
        at = &(*at)->same_bucket;
    }

    *at = value->same_bucket;
    ngx_queue_remove(&value->kept);
    local->size -= value->size;
    value->keeper = NULL;

    ngx_http_skein_value_release(value);
}

/* A used value gets a second chance, so that a lookup need not relink it. */
static void
ngx_http_skein_local_shrink(ngx_http_skein_local_t *local, size_t limit)
{
    ngx_uint_t              chances = MAX_SECOND_CHANCES;
    ngx_http_skein_value_t *value;

    while (local->size > limit) {
        value = ngx_queue_data(ngx_queue_last(&local->kept),
                               ngx_http_skein_value_t, kept);

        /* The analyser does not see that a forgotten value leaves the queue. */
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc) */
        if (value->found_lately && chances > 0) {
            chances--;
            value->found_lately = false;
            ngx_queue_remove(&value->kept);
            ngx_queue_insert_head(&local->kept, &value->kept);

        } else {
            ngx_http_skein_value_forget(value);
        }
    }
}

void *
ngx_http_skein_value_alloc(ngx_http_skein_value_t *value, size_t size)
{
    ngx_http_skein_extra_t *extra;

    size += sizeof(*extra);

    extra = ngx_alloc(size, ngx_cycle->log);
    if (extra == NULL) {
        return NULL;
    }

    extra->next = value->extras;
    value->extras = extra;
    value->size += size;

    if (value->keeper != NULL) {
        value->keeper->size += size;
        ngx_http_skein_local_shrink(value->keeper, value->keeper->limit);
    }

    return extra->bytes;
}

ngx_http_skein_value_t *
ngx_http_skein_local_find(ngx_http_skein_local_t      *local,
                          const ngx_http_skein_name_t *name)
{
    const sk_key_t         *key = name->key;
    ngx_http_skein_value_t *value = local->buckets[name->hash & local->mask];

    for (; value != NULL; value = value->same_bucket) {
        if (value->hash == name->hash && value->generation == name->generation
            && value->key.owner == key->owner && value->key.part == key->part
            && value->key.kind_len == key->kind_len
            && ngx_memcmp(value->key.kind, key->kind, key->kind_len) == 0)
        {
            value->found_lately = true;
            break;
        }
    }

    return value;
}

static ngx_http_skein_value_t *const *
ngx_http_skein_local_bucket(const ngx_http_skein_local_t *local,
                            uint64_t                      key_hash)
{
    return &local->buckets[ngx_http_skein_local_hash(local, key_hash)
                           & local->mask];
}

static void
ngx_http_skein_value_prefetch(const ngx_http_skein_value_t *value)
{
    size_t at;

    /* A prefetch never faults, so it may pass the value's end. */
    for (at = 0; value != NULL && at <= PREFETCHED_BYTES; at += CACHE_LINE) {
        __builtin_prefetch((const char *) value + at);
    }
}

/* Found one by one, a page's cards spend a quarter of its time on misses. */
void
ngx_http_skein_local_prefetch(const ngx_http_skein_local_t *local,
                              const uint64_t *key_hashes, size_t n)
{
    size_t                        i;
    const ngx_http_skein_value_t *first;

    for (i = 0; i < n; i++) {
        __builtin_prefetch(ngx_http_skein_local_bucket(local, key_hashes[i]));
    }

    for (i = 0; i < n; i++) {
        ngx_http_skein_value_prefetch(
            *ngx_http_skein_local_bucket(local, key_hashes[i]));
    }

    for (i = 0; i < n; i++) {
        first = *ngx_http_skein_local_bucket(local, key_hashes[i]);

        if (first != NULL
            && first->hash != ngx_http_skein_local_hash(local, key_hashes[i]))
        {
            ngx_http_skein_value_prefetch(first->same_bucket);
        }
    }
}

void
ngx_http_skein_local_drop(ngx_http_skein_local_t *local, uint64_t key_hash)
{
    uint64_t                hash = ngx_http_skein_local_hash(local, key_hash);
    ngx_http_skein_value_t *next, *value = local->buckets[hash & local->mask];

    for (; value != NULL; value = next) {
        next = value->same_bucket;

        if (value->hash == hash) {
            value->voucher = 0;
            ngx_http_skein_value_forget(value);
        }
    }
}

void
ngx_http_skein_local_keep(ngx_http_skein_local_t *local,
                          ngx_http_skein_value_t *value)
{
    ngx_http_skein_value_t **bucket;

    /* A memcached run with -C gives every value the CAS 0. */
    if (value->size > local->limit || value->cas == 0) {
        return;
    }

    ngx_http_skein_local_shrink(local, local->limit - value->size);

    bucket = &local->buckets[value->hash & local->mask];
    value->same_bucket = *bucket;
    *bucket = value;

    ngx_queue_insert_head(&local->kept, &value->kept);
    local->size += value->size;
    value->keeper = local;
    value->owners++;
}

ngx_int_t
ngx_http_skein_local_start(ngx_http_skein_local_t *local, ngx_log_t *log)
{
    ngx_uint_t buckets = 1;

    while (buckets < local->limit / BYTES_PER_BUCKET) {
        buckets *= 2;
    }

    ngx_queue_init(&local->kept);
    local->mask = buckets - 1;
    local->buckets = ngx_calloc(buckets * sizeof(void *), log);

    return local->buckets != NULL ? NGX_OK : NGX_ERROR;
}

void
ngx_http_skein_local_stop(ngx_http_skein_local_t *local)
{
    ngx_http_skein_local_shrink(local, 0);
    ngx_free(local->buckets);
}
