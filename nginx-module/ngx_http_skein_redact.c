#include "ngx_http_skein_redact.h"

#include "sk_scan.h"

/* The same for every request, and not exported. */
static ngx_http_log_handler_pt ngx_http_skein_next_log_handler;

/* In any percent-encoding, as the service reads it. */
static bool
ngx_http_skein_skip_token_name(sk_scan_t *text)
{
    const char *name;

    for (name = "access_token"; *name != '\0'; name++) {
        if (sk_scan_left(text) >= 3 && *text->at == '%'
            && ngx_hextoi((u_char *) text->at + 1, 2) == *name)
        {
            text->at += 3;

        } else if (!sk_scan_bytes(text, name, 1)) {
            return false;
        }
    }

    return sk_scan_word(text, "=");
}

/* Moves to the value of the next access_token. */
static bool
ngx_http_skein_seek_token(sk_scan_t *text)
{
    while (!ngx_http_skein_skip_token_name(text)) {
        do {
            if (sk_scan_done(text)) {
                return false;
            }

            text->at++;

        } while (text->at[-1] != '?' && text->at[-1] != '&');
    }

    return true;
}

/* `line` is a query, a URL, a request line, or a log's line quoting them. */
static void
ngx_http_skein_redact(ngx_str_t line)
{
    sk_scan_t text = sk_scan_of(line.data, line.len);

    while (ngx_http_skein_seek_token(&text)) {
        while (!sk_scan_done(&text) && *text.at != '&'
               && !sk_scan_word(&text, " HTTP/")
               && !sk_scan_word(&text, "\","))
        {
            *(char *) text.at++ = '*';
        }
    }
}

/* As far as it was read. Like $request, this also finds a malformed one. */
static ngx_str_t
ngx_http_skein_request_line(ngx_http_request_t *r)
{
    u_char *p = r->request_start;

    if (r->request_line.data != NULL) {
        return r->request_line;
    }

    if (p == NULL) {
        return r->unparsed_uri;
    }

    while (p < r->header_in->last && *p != CR && *p != LF) {
        p++;
    }

    return (ngx_str_t){(size_t) (p - r->request_start), r->request_start};
}

/* The host's own URLs are left as they are. */
static bool
ngx_http_skein_holds_token(ngx_str_t line)
{
    sk_scan_t text = sk_scan_of(line.data, line.len);

    sk_scan_until(&text, '?');

    return ngx_http_skein_seek_token(&text)
           && ngx_strlcasestrn(line.data, line.data + line.len,
                               (u_char *) "/1.1/", sizeof("/1.1/") - 2);
}

static u_char *
ngx_http_skein_log_error(ngx_http_request_t *r, ngx_http_request_t *sr,
                         u_char *buf, size_t len)
{
    u_char *end = ngx_http_skein_next_log_handler(r, sr, buf, len);

    ngx_http_skein_redact((ngx_str_t){(size_t) (end - buf), buf});

    return end;
}

static ngx_int_t
ngx_http_skein_redact_error_log(ngx_http_request_t *r)
{
    if (r->log_handler != ngx_http_skein_log_error
        && ngx_http_skein_holds_token(ngx_http_skein_request_line(r)))
    {
        ngx_http_skein_next_log_handler = r->log_handler;
        r->log_handler = ngx_http_skein_log_error;
    }

    return NGX_DECLINED;
}

/* In place, since variables point there, and so only once the request ends. */
static ngx_int_t
ngx_http_skein_redact_access_log(ngx_http_request_t *r)
{
    ngx_str_t line = ngx_http_skein_request_line(r);

    if (r != r->main || !ngx_http_skein_holds_token(line)) {
        return NGX_OK;
    }

    ngx_http_skein_redact(line);
    ngx_http_skein_redact(r->unparsed_uri);

    /* After "set $args" or "error_page", these may be the configuration's. */
    if (r->args.len > 0) {
        r->args.data = ngx_pstrdup(r->pool, &r->args);
        r->args.len = r->args.data != NULL ? r->args.len : 0;
        ngx_http_skein_redact(r->args);
    }

    return NGX_OK;
}

ngx_int_t
ngx_http_skein_redact_logs(ngx_conf_t *cf)
{
    ngx_array_t               *loggers;
    ngx_http_handler_pt       *h;
    ngx_http_core_main_conf_t *cmcf;

    cmcf = ngx_http_conf_get_module_main_conf(cf, ngx_http_core_module);
    loggers = &cmcf->phases[NGX_HTTP_LOG_PHASE].handlers;

    /* The first phase that the error_page of a malformed request runs too. */
    h = ngx_array_push(&cmcf->phases[NGX_HTTP_SERVER_REWRITE_PHASE].handlers);
    if (h == NULL || ngx_array_push(loggers) == NULL) {
        return NGX_ERROR;
    }

    *h = ngx_http_skein_redact_error_log;

    /* This phase runs its handlers from the first. */
    h = loggers->elts;
    ngx_memmove(h + 1, h, (loggers->nelts - 1) * sizeof(*h));
    *h = ngx_http_skein_redact_access_log;

    return NGX_OK;
}
