// What stands between a caller and the API: the rate limit, CORS and the path prefix.
import { z } from 'zod';

export const ORIGIN_RULE = '* or an origin as a browser sends it, such as https://example.org:8443';
export const PREFIX_RULE = 'a path of letters, digits, -, _ and . with no final /, such as /skein';

export const isOrigin = (text: string): boolean =>
  /^[a-z][a-z\d+.-]*:\/\/(?:[a-z\d_.-]{1,253}|\[[a-f\d:]+\])(?::\d{1,5})?$/.test(text) &&
  !/^http:.*:80$|^https:.*:443$/.test(text);

export const isPrefix = (text: string): boolean =>
  text.length <= 200 && /^(?:\/[\w-][\w.-]*)*$/.test(text);

const range = z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()]);

export const isRange = (text: string): boolean =>
  /^[\da-f.:/]+$/i.test(text) && range.safeParse(text).success;

/** nginx and the service both send these, and must agree. */
export const CORS_HEADERS = {
  always: {
    'Access-Control-Expose-Headers':
      'ETag, X-Skein-Cache, Retry-After, Link, Location, Preference-Applied',
    Vary: 'Origin',
  },
  preflight: {
    'Access-Control-Allow-Methods': 'GET, HEAD, POST',
    'Access-Control-Allow-Headers':
      'Authorization, Cache-Control, Content-Type, Idempotency-Key, If-Modified-Since, ' +
      'If-None-Match, Last-Event-ID, Prefer, X-Request-Id, X-Skein-User',
    'Access-Control-Max-Age': '7200',
  },
};
