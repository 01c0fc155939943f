#include "ngx_http_skein_secret.h"

#define MIN_SECRET 16
#define MAX_SECRET 4096

/* Returns the length, or NGX_ERROR after logging why. */
static ssize_t
ngx_http_skein_read_file(ngx_conf_t *cf, ngx_str_t *name, u_char *bytes,
                         size_t size)
{
    ssize_t  n = NGX_ERROR;
    ngx_fd_t fd = ngx_open_file(name->data, NGX_FILE_RDONLY, NGX_FILE_OPEN, 0);

    if (fd != NGX_INVALID_FILE) {
        n = ngx_read_fd(fd, bytes, size);
    }

    if (n == NGX_ERROR) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, ngx_errno,
                           "cannot read the secret in \"%V\"", name);
    }

    if (fd != NGX_INVALID_FILE) {
        ngx_close_file(fd);
    }

    return n;
}

ngx_int_t
ngx_http_skein_read_secret(ngx_conf_t *cf, ngx_str_t *name, ngx_str_t *secret)
{
    ssize_t n;
    size_t  room = MAX_SECRET + sizeof(CRLF);

    secret->data = ngx_pnalloc(cf->pool, room);

    if (secret->data == NULL
        || ngx_conf_full_name(cf->cycle, name, 1) != NGX_OK)
    {
        return NGX_ERROR;
    }

    n = ngx_http_skein_read_file(cf, name, secret->data, room);
    if (n == NGX_ERROR) {
        return NGX_ERROR;
    }

    /* Editors end a file with a line break. */
    if (n > 1 && secret->data[n - 1] == LF) {
        n -= secret->data[n - 2] == CR ? 2 : 1;
    }

    if (n < MIN_SECRET || n > MAX_SECRET) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "the secret in \"%V\" must be %d to %d bytes long",
                           name, MIN_SECRET, MAX_SECRET);
        return NGX_ERROR;
    }

    secret->len = n;

    return NGX_OK;
}
