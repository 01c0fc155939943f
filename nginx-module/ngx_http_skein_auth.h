/* Who is asking. Each worker remembers the tokens that it has verified. */

#ifndef NGX_HTTP_SKEIN_AUTH_H
#define NGX_HTTP_SKEIN_AUTH_H

#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "ngx_http_skein_texts.h"
#include "ngx_http_skein_verdicts.h"
#include "sk_query.h"

#define NGX_HTTP_SKEIN_MAX_SECRETS 2

typedef struct {
    ngx_str_t                 secrets[NGX_HTTP_SKEIN_MAX_SECRETS];
    ngx_uint_t                secret_count;
    ngx_http_skein_trust_t   *trust; /* knows the audience and the provider */
    ngx_http_skein_verdicts_t verdicts;
    ngx_uint_t                rules_serial; /* by which they were given */
} ngx_http_skein_auth_t;

typedef enum {
    NGX_HTTP_SKEIN_ANONYMOUS,
    NGX_HTTP_SKEIN_USER,
    NGX_HTTP_SKEIN_SERVICE
} ngx_http_skein_role_e;

typedef struct {
    ngx_http_skein_role_e role;
    uint64_t              user; /* the acting user, or SK_NO_ID */

    /* Under ids=text, the acting user and whomever else the request names. */
    ngx_http_skein_named_t *named;
} ngx_http_skein_caller_t;

/* False if the request has credentials that are not plainly good. */
bool ngx_http_skein_identify(ngx_http_skein_caller_t *caller,
                             ngx_http_skein_auth_t   *auth,
                             ngx_http_request_t      *r);

#endif /* NGX_HTTP_SKEIN_AUTH_H */
