#include "ngx_http_skein_journal.h"

#define AT_EPOCH   8
#define AT_CUT     16
#define AT_ENTRIES 24

static bool
ngx_http_skein_journal_open(ngx_http_skein_value_t *value, const sk_key_t *key)
{
    static const u_char format[8] = {1, 'J'};

    return value->bytes.len >= AT_ENTRIES && value->bytes.len % 8 == 0
           && ngx_memcmp(value->bytes.data, format, sizeof(format)) == 0;
}

/* The view is the voucher, which stays the same until there is a gap. */
static void
ngx_http_skein_journal_arrived(ngx_http_skein_value_t *value,
                               ngx_http_skein_link_t  *link,
                               ngx_http_skein_local_t *local)
{
    const u_char *bytes = value->bytes.data;
    uint64_t      epoch = sk_load64(bytes + AT_EPOCH);
    uint64_t      cut = sk_load64(bytes + AT_CUT);
    uint64_t      n = (value->bytes.len - AT_ENTRIES) / 8;
    uint64_t      i = link->journal.end - cut;

    if (link->journal.voucher == 0 || link->journal.epoch != epoch || i > n) {
        link->journal.voucher = value->serial;
        link->journal.epoch = epoch;
        i = n;
    }

    for (; i < n; i++) {
        ngx_http_skein_local_drop(local, sk_load64(bytes + AT_ENTRIES + i * 8));
    }

    link->journal.end = cut + n;
    value->view[0] = link->journal.voucher;
}

const ngx_http_skein_format_t ngx_http_skein_journal_format = {
    .view_size = sizeof(uint64_t),
    .open = ngx_http_skein_journal_open,
    .arrived = ngx_http_skein_journal_arrived};
