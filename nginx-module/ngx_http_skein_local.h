/*
 * Values as they came from memcached, and the worker's bounded cache of them.
 * A kept value is never believed as it is: each request asks memcached whether
 * it still stands, by its CAS or by a voucher (ngx_http_skein_fetch.h).
 */

#ifndef NGX_HTTP_SKEIN_LOCAL_H
#define NGX_HTTP_SKEIN_LOCAL_H

#include <ngx_config.h>
#include <ngx_core.h>

#include "sk_reply.h"

typedef struct ngx_http_skein_value_s ngx_http_skein_value_t;
typedef struct ngx_http_skein_extra_s ngx_http_skein_extra_t;

typedef struct {
    size_t                   limit;
    size_t                   size; /* of all that is kept */
    ngx_queue_t              kept; /* evicted from the end */
    uint64_t                 serials;
    uint64_t                 seed;
    ngx_http_skein_value_t **buckets;
    ngx_uint_t               mask;
} ngx_http_skein_local_t;

/* A key as one node has it. */
typedef struct {
    const sk_key_t *key;
    uint64_t        generation;
    uint64_t        hash; /* from ngx_http_skein_local_hash */
} ngx_http_skein_name_t;

struct ngx_http_skein_value_s {
    ngx_http_skein_value_t *same_bucket;
    uint64_t                hash;
    sk_key_t                key; /* its kind lies in this allocation */
    uint64_t                generation;
    ngx_uint_t              owners;
    bool                    found_lately; /* since eviction last came by */

    uint64_t serial;  /* above 0, and never repeated in this worker */
    uint64_t voucher; /* the serial of the value that vouches for this one */

    /* CAS numbers repeat after a restart, but no connection outlives one. */
    uint64_t          cas;
    ngx_atomic_uint_t connection;

    ngx_queue_t             kept;
    ngx_http_skein_local_t *keeper; /* NULL unless it is in the cache */
    ngx_http_skein_extra_t *extras;
    size_t                  size;
    ngx_str_t               bytes;
    uint64_t                view[]; /* the reader's; zeroed at first */
};

/* Copies the key and the bytes. Has one owner. NULL without memory. */
ngx_http_skein_value_t *
ngx_http_skein_value_create(const ngx_http_skein_name_t *name,
                            const sk_reply_t *reply, size_t view_size);

/* Memory that lasts as long as the value, and counts toward the limit. */
void *ngx_http_skein_value_alloc(ngx_http_skein_value_t *value, size_t size);

/* Takes it out of the cache, if it is there. Other owners keep it. */
void ngx_http_skein_value_forget(ngx_http_skein_value_t *value);
void ngx_http_skein_value_release(ngx_http_skein_value_t *value);

ngx_int_t ngx_http_skein_local_start(ngx_http_skein_local_t *local,
                                     ngx_log_t              *log);
void      ngx_http_skein_local_stop(ngx_http_skein_local_t *local);

/* Marks the value as used, but adds no owner. */
ngx_http_skein_value_t *
ngx_http_skein_local_find(ngx_http_skein_local_t      *local,
                          const ngx_http_skein_name_t *name);

/* Has the processor load these values, by sk_key_hash, all at once. */
void ngx_http_skein_local_prefetch(const ngx_http_skein_local_t *local,
                                   const uint64_t *key_hashes, size_t n);

/* Forgets the values whose keys have this sk_key_hash. */
void
ngx_http_skein_local_drop(ngx_http_skein_local_t *local, uint64_t key_hash);

static ngx_inline uint64_t
ngx_http_skein_local_hash(const ngx_http_skein_local_t *local,
                          uint64_t                      key_hash)
{
    return sk_mix(key_hash, local->seed);
}

/* The key must not be there yet. */
void ngx_http_skein_local_keep(ngx_http_skein_local_t *local,
                               ngx_http_skein_value_t *value);

#endif /* NGX_HTTP_SKEIN_LOCAL_H */
