#include "ngx_http_skein_link.h"

#include <ngx_event_connect.h>

#define MAX_PENDING 65536
#define OUT_BYTES   ((size_t) 32 * 1024)
#define MIN_BACKOFF 25
#define MAX_BACKOFF 1000
#define PROBE_KEY   "skein:probe"

static void ngx_http_skein_link_read(ngx_event_t *rev);

static ngx_http_skein_get_t **
ngx_http_skein_link_bucket(ngx_http_skein_link_t *link, uint64_t hash)
{
    return &link->buckets[hash % NGX_HTTP_SKEIN_LINK_BUCKETS];
}

static void
ngx_http_skein_link_close(ngx_http_skein_link_t *link)
{
    if (link->connection != NULL) {
        ngx_close_connection(link->connection);
        link->connection = NULL;
        link->serial = 0;
    }

    if (link->deadline.timer_set) {
        ngx_del_timer(&link->deadline);
    }

    if (link->flush.posted) {
        ngx_delete_posted_event(&link->flush);
    }

    link->in.pos = link->in.last = link->in.start;
    link->out.pos = link->out.last = link->out.start;
}

static void
ngx_http_skein_link_finish(ngx_http_skein_link_t *link,
                           ngx_http_skein_get_t *get, const sk_reply_t *reply)
{
    if (reply == NULL && link->counts != NULL) {
        link->counts->of[NGX_HTTP_SKEIN_COUNT_FAILED_GETS]++;

    } else if (get->timed != 0) {
        ngx_http_skein_count_latency(link->counts, get->timed);
    }

    get->handler(link, get, reply);

    get->next = link->spare;
    link->spare = get;
    link->pending--;
}

static void
ngx_http_skein_link_fail(ngx_http_skein_link_t *link, const char *cause)
{
    ngx_http_skein_get_t *get = link->oldest, *next;

    ngx_log_error(NGX_LOG_ERR, &link->log, 0, "skein: %s", cause);

    /* An outage is logged once, not at every attempt to end it. */
    link->log.log_level = ngx_min(link->log.log_level, NGX_LOG_CRIT);
    link->down = 1;

    ngx_http_skein_link_close(link);

    link->oldest = link->unsent = NULL;
    link->end = &link->oldest;
    ngx_memzero(link->buckets, sizeof(link->buckets));

    for (; get != NULL; get = next) {
        next = get->next;
        ngx_http_skein_link_finish(link, get, NULL);
    }

    if (link->probes) {
        ngx_add_timer(&link->probe, link->backoff);
        link->backoff = ngx_min(2 * link->backoff, MAX_BACKOFF);
    }
}

static void
ngx_http_skein_link_recover(ngx_http_skein_link_t *link)
{
    link->down = 0;
    link->backoff = MIN_BACKOFF;
    link->log.log_level = ngx_cycle->log->log_level;

    ngx_log_error(NGX_LOG_WARN, &link->log, 0, "skein: answering again");
}

static ngx_int_t
ngx_http_skein_link_parse(ngx_http_skein_link_t *link)
{
    size_t                left;
    ngx_buf_t            *in = &link->in;
    sk_reply_t            reply;
    sk_reply_e            rc;
    ngx_http_skein_get_t *get;

    while (in->pos < in->last) {
        get = link->oldest;
        if (get == link->unsent) {
            return NGX_ERROR;
        }

        rc = sk_reply_parse(&reply, &get->command, in->pos, in->last - in->pos);
        if (rc == SK_REPLY_BAD) {
            return NGX_ERROR;
        }

        if (rc == SK_REPLY_AGAIN) {
            break;
        }

        in->pos += reply.len;

        link->oldest = get->next;
        if (link->oldest == NULL) {
            link->end = &link->oldest;
        }

        /* A service without its database answers only half of a poll. */
        if (link->down && (link->probes || link->oldest == NULL)) {
            ngx_http_skein_link_recover(link);
        }

        ngx_http_skein_link_finish(link, get, &reply);
    }

    if (in->pos > in->start) {
        left = in->last - in->pos;
        ngx_memmove(in->start, in->pos, left);
        in->pos = in->start;
        in->last = in->start + left;
    }

    return NGX_OK;
}

static void
ngx_http_skein_link_read(ngx_event_t *rev)
{
    ssize_t                n;
    ngx_connection_t      *c = rev->data;
    ngx_http_skein_link_t *link = c->data;

    while (rev->ready) {
        n = c->recv(c, link->in.last, link->in.end - link->in.last);
        if (n == NGX_AGAIN) {
            break;
        }

        if (n <= 0) {
            if (link->oldest == NULL) {
                ngx_http_skein_link_close(link);

            } else {
                ngx_http_skein_link_fail(link, "connection lost or refused");
            }

            return;
        }

        link->in.last += n;

        if (ngx_http_skein_link_parse(link) != NGX_OK) {
            ngx_http_skein_link_fail(link, "an error or an invalid reply came");
            return;
        }
    }

    if (ngx_exiting && link->oldest == NULL) {
        ngx_http_skein_link_close(link);

    } else if (ngx_handle_read_event(rev, 0) != NGX_OK) {
        ngx_http_skein_link_fail(link, "cannot wait for replies");
    }
}

/* epoll reports this beside every reply; the batch waits for the turn's end. */
static void
ngx_http_skein_link_writable(ngx_event_t *wev)
{
    ngx_connection_t      *c = wev->data;
    ngx_http_skein_link_t *link = c->data;

    if (link->unsent != NULL || link->out.pos < link->out.last) {
        ngx_post_event(&link->flush, &ngx_posted_events);
    }
}

static ngx_int_t
ngx_http_skein_link_connect(ngx_http_skein_link_t *link)
{
    ngx_int_t             rc;
    ngx_connection_t     *c;
    ngx_peer_connection_t peer = {.sockaddr = &link->sockaddr.sockaddr,
                                  .socklen = link->socklen,
                                  .name = &link->name,
                                  .get = ngx_event_get_peer,
                                  .log = &link->log,
                                  .log_error = NGX_ERROR_ERR};

    rc = ngx_event_connect_peer(&peer);
    if (rc != NGX_OK && rc != NGX_AGAIN) {
        return NGX_ERROR;
    }

    c = peer.connection;
    c->data = link;
    c->read->handler = ngx_http_skein_link_read;
    c->write->handler = ngx_http_skein_link_writable;

    /* So that a graceful shutdown calls the read handler. */
    c->idle = 1;

    link->connection = c;
    link->serial = c->number + 1;

    return ngx_tcp_nodelay(c);
}

static void
ngx_http_skein_link_fill(ngx_http_skein_link_t *link)
{
    ngx_buf_t            *out = &link->out;
    ngx_http_skein_get_t *get = link->unsent;

    out->pos = out->last = out->start;

    for (; get && out->end - out->last >= SK_COMMAND_MAX; get = get->next) {
        out->last = sk_command_write(out->last, &get->command);

        /* From here on nobody may join it. */
        *ngx_http_skein_link_bucket(link, get->hash) = NULL;
    }

    link->unsent = get;
}

static void
ngx_http_skein_link_flush(ngx_event_t *ev)
{
    ssize_t                n;
    ngx_connection_t      *c;
    ngx_http_skein_link_t *link = ev->data;
    ngx_buf_t             *out = &link->out;

    if (link->connection == NULL
        && ngx_http_skein_link_connect(link) != NGX_OK)
    {
        ngx_http_skein_link_fail(link, "cannot connect");
        return;
    }

    c = link->connection;

    while (c->write->ready && (out->pos < out->last || link->unsent != NULL)) {
        if (out->pos == out->last) {
            ngx_http_skein_link_fill(link);
        }

        n = c->send(c, out->pos, out->last - out->pos);
        if (n == NGX_ERROR) {
            ngx_http_skein_link_fail(link, "connection lost or refused");
            return;
        }

        out->pos += ngx_max(n, 0);
    }

    if (ngx_handle_write_event(c->write, 0) != NGX_OK) {
        ngx_http_skein_link_fail(link, "cannot wait to send");
    }
}

/* One timer serves all gets: it is moved only when it fires. */
static void
ngx_http_skein_link_check_deadline(ngx_event_t *ev)
{
    ngx_msec_t             waited;
    ngx_http_skein_link_t *link = ev->data;

    /* If it was this worker that stood still, the replies are waiting. */
    if (link->oldest != NULL && link->connection != NULL) {
        link->connection->read->ready = 1;
        link->connection->read->available = -1;
        ngx_http_skein_link_read(link->connection->read);
    }

    if (link->oldest == NULL) {
        return;
    }

    waited = ngx_current_msec - link->oldest->queued;

    if (waited >= link->timeout) {
        ngx_http_skein_link_fail(link, "timed out");
        return;
    }

    if (ev->timer_set) {
        ngx_del_timer(ev);
    }

    ngx_add_timer(ev, link->timeout - waited);
}

static void
ngx_http_skein_link_probed(ngx_http_skein_link_t *link,
                           ngx_http_skein_get_t *get, const sk_reply_t *reply)
{
    /* Any valid reply has already brought the link back up. */
}

/* A frozen server still accepts connections, so only a reply will do. */
static void
ngx_http_skein_link_probe(ngx_event_t *ev)
{
    static const sk_command_t command = {SK_GET_CAS, sizeof(PROBE_KEY) - 1,
                                         PROBE_KEY};

    if (!ngx_exiting
        && !ngx_http_skein_link_get(ev->data, &command, 0,
                                    ngx_http_skein_link_probed))
    {
        ngx_add_timer(ev, MAX_BACKOFF);
    }
}

ngx_http_skein_get_t *
ngx_http_skein_link_get(ngx_http_skein_link_t *link,
                        const sk_command_t *command, uint64_t hash,
                        ngx_http_skein_get_pt handler)
{
    ngx_http_skein_get_t *get, **bucket;

    bucket = ngx_http_skein_link_bucket(link, hash);

    for (get = *bucket; get != NULL; get = get->same_bucket) {
        if (get->hash == hash && get->command.type == command->type
            && get->command.key_len == command->key_len
            && !ngx_memcmp(get->command.key, command->key, command->key_len))
        {
            return get;
        }
    }

    if (link->pending == MAX_PENDING) {
        return NULL;
    }

    if (link->spare != NULL) {
        get = link->spare;
        link->spare = get->next;

    } else {
        get = ngx_alloc(sizeof(*get), &link->log);
        if (get == NULL) {
            return NULL;
        }
    }

    get->next = NULL;
    get->same_bucket = *bucket;
    get->handler = handler;
    get->queued = ngx_current_msec;
    get->timed = link->counts ? ngx_http_skein_count_get(link->counts) : 0;
    get->hash = hash;
    ngx_memcpy(&get->command, command,
               offsetof(sk_command_t, key) + command->key_len);
    ngx_queue_init(&get->waiters);

    *bucket = get;
    *link->end = get;
    link->end = &get->next;
    link->pending++;

    if (link->unsent == NULL) {
        link->unsent = get;
        ngx_post_event(&link->flush, &ngx_posted_events);
    }

    if (!link->deadline.timer_set) {
        ngx_add_timer(&link->deadline, link->timeout);
    }

    return get;
}

static u_char *
ngx_http_skein_link_log(ngx_log_t *log, u_char *buf, size_t len)
{
    ngx_http_skein_link_t *link = log->data;

    return ngx_snprintf(buf, len, ", skein peer: %V", &link->name);
}

static void
ngx_http_skein_link_init_event(ngx_http_skein_link_t *link, ngx_event_t *ev,
                               ngx_event_handler_pt handler)
{
    ev->handler = handler;
    ev->data = link;
    ev->log = &link->log;
}

ngx_http_skein_link_t *
ngx_http_skein_link_create(const ngx_addr_t *addr, ngx_msec_t timeout)
{
    ngx_http_skein_link_t *link;

    /* Of the input buffer, only as much as a burst needs is ever touched. */
    link = ngx_alloc(sizeof(*link) + OUT_BYTES + SK_REPLY_MAX, ngx_cycle->log);
    if (link == NULL) {
        return NULL;
    }

    ngx_memzero(link, sizeof(*link));

    link->out.start = link->out.pos = link->out.last = (u_char *) (link + 1);
    link->out.end = link->out.start + OUT_BYTES;
    link->in.start = link->in.pos = link->in.last = link->out.end;
    link->in.end = link->in.start + SK_REPLY_MAX;

    link->end = &link->oldest;
    link->timeout = timeout;
    link->backoff = MIN_BACKOFF;
    link->owners = 1;

    ngx_memcpy(&link->sockaddr, addr->sockaddr, addr->socklen);
    link->socklen = addr->socklen;
    link->name.data = link->name_text;
    link->name.len = ngx_sock_ntop(addr->sockaddr, addr->socklen,
                                   link->name_text, NGX_SOCKADDR_STRLEN, 1);

    link->log = *ngx_cycle->log;
    link->log.handler = ngx_http_skein_link_log;
    link->log.data = link;

    ngx_http_skein_link_init_event(link, &link->flush,
                                   ngx_http_skein_link_flush);
    ngx_http_skein_link_init_event(link, &link->deadline,
                                   ngx_http_skein_link_check_deadline);
    ngx_http_skein_link_init_event(link, &link->probe,
                                   ngx_http_skein_link_probe);

    /* Unlike the deadline, which keeps an exiting worker for its requests. */
    link->probe.cancelable = 1;

    return link;
}

static void
ngx_http_skein_link_free_gets(ngx_http_skein_get_t *get)
{
    ngx_http_skein_get_t *next;

    for (; get != NULL; get = next) {
        next = get->next;
        ngx_free(get);
    }
}

void
ngx_http_skein_link_release(ngx_http_skein_link_t *link)
{
    if (--link->owners > 0) {
        return;
    }

    ngx_http_skein_link_close(link);

    if (link->probe.timer_set) {
        ngx_del_timer(&link->probe);
    }

    ngx_http_skein_link_free_gets(link->oldest);
    ngx_http_skein_link_free_gets(link->spare);
    ngx_free(link);
}
