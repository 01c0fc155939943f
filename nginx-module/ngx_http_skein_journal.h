/*
 * A page names forty cards or more, too many to ask after one by one. Instead a
 * writer, having stored a node's values anew, appends their keys to that node's
 * journal. A request reads the journal, in a get that it shares with the others
 * of its turn, and may then take every kept value that it has not named.
 *
 *      0  u8   format (1)
 *      1  u8   'J', and then six zeros
 *      8  u64  epoch: random, and new whenever an entry may be missing
 *     16  u64  how many entries were cut off its start
 *     24  u64  each entry: the sk_key_hash of a value
 *
 * A link's replies come in order, so a value that was read before its change
 * arrives before the entry that says so. After a gap, or with no journal, each
 * value is checked by its CAS, as an inbox always is.
 */

#ifndef NGX_HTTP_SKEIN_JOURNAL_H
#define NGX_HTTP_SKEIN_JOURNAL_H

#include "ngx_http_skein_fetch.h"

extern const ngx_http_skein_format_t ngx_http_skein_journal_format;

/* What the values that still stand have as their voucher. 0 with no journal. */
static ngx_inline uint64_t
ngx_http_skein_journal_voucher(const ngx_http_skein_value_t *journal)
{
    return journal != NULL ? journal->view[0] : 0;
}

#endif /* NGX_HTTP_SKEIN_JOURNAL_H */
