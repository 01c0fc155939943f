/*
 * A page names forty cards or more, too many to ask after one by one. Instead a
 * writer, having stored a node's cards anew, appends their keys to that node's
 * journal. A request reads the journals, in a get that it shares with the
 * others of its turn, and may then take every kept card that they have not
 * named.
 *
 *      0  u8   format (1)
 *      1  u8   'J', and then six zeros
 *      8  u64  epoch: random, and new whenever an entry may be missing
 *     16  u64  how many entries were cut off its start
 *     24  u64  each entry: the sk_key_hash of a card
 *
 * A link's replies come in order, so a card that was read before its change
 * arrives before the entry that says so. After a gap, or with no journal, each
 * card is checked by its CAS, as any other value is.
 */

#ifndef NGX_HTTP_SKEIN_JOURNAL_H
#define NGX_HTTP_SKEIN_JOURNAL_H

#include "ngx_http_skein_fetch.h"

typedef struct {
    ngx_http_skein_slot_t **slots;       /* by node */
    uint64_t                asked_after; /* the serial of the latest value */
} ngx_http_skein_journals_t;

/* `journals` is zeroed at first. Ask again at will. False if none was asked. */
bool ngx_http_skein_journals_ask(ngx_http_skein_journals_t *journals,
                                 ngx_http_skein_fetch_t    *fetch);

/* Once nothing is pending: sets the fetch's vouchers. */
void ngx_http_skein_journals_vouch(const ngx_http_skein_journals_t *journals,
                                   ngx_http_skein_fetch_t          *fetch);

#endif /* NGX_HTTP_SKEIN_JOURNAL_H */
