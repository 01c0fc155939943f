// nginx sends the CORS headers of every reply itself, so that its answers stay within a
// browser's reach while the service is down.
import { CORS_HEADERS } from '../../base/settings/gateway.js';
import { block, originPattern } from './syntax.js';

const ALLOW_ORIGIN = 'Access-Control-Allow-Origin';

const addHeaders = (headers: Record<string, string>): string[] =>
  Object.entries(headers).map(([name, value]) => `add_header ${name} "${value}" always;`);

export function corsDirectives(origins: readonly string[], prefix: string) {
  const ifOn = (lines: string[]) => (origins.length > 0 ? lines : []);
  const allowed = origins.includes('*')
    ? ['default "*";']
    : ['default "";', ...origins.map((origin) => `${originPattern(origin)} $http_origin;`)];
  const always = { [ALLOW_ORIGIN]: '$skein_allowed_origin', ...CORS_HEADERS.always };
  const preflightPath = `${prefix}/skein-preflight`;
  return {
    maps: ifOn([
      ...block('map $http_origin $skein_allowed_origin', allowed),
      ...block('map $request_method $skein_preflight', [
        'default "";',
        'OPTIONS $http_access_control_request_method;',
      ]),
    ]),
    /** A location with an add_header of its own inherits none, and must repeat these. */
    headers: ifOn(addHeaders(always)),
    hideServiceHeaders: ifOn(Object.keys(always).map((name) => `proxy_hide_header ${name};`)),
    /** This runs before the rate limit, so a preflight is never counted. */
    divertPreflight: ifOn([`if ($skein_preflight) { rewrite ^ ${preflightPath} last; }`]),
    preflightLocation: ifOn(
      block(`location = ${preflightPath}`, [
        'internal;',
        "# A stream's URL holds its access_token.",
        'access_log off;',
        ...addHeaders({ ...always, ...CORS_HEADERS.preflight }),
        'return 204;',
      ]),
    ),
  };
}
