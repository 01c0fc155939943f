import type { Settings } from '../../base/settings/schema.js';
import { LONGEST_WAIT_SECONDS } from '../../delivery/changes/feed.js';
import { CHANGES_PATH } from '../public/changes.js';
import { STREAM_PATH } from '../public/stream.js';
import { publicRoutes } from '../public/table.js';
import { endpointsOf } from '../routing/route.js';
import { corsDirectives } from './cors.js';
import { rateLimitRules } from './rate-limit.js';
import { NO_LOGS, refusalDirectives } from './refusals.js';
import { block, literalPattern, prefixText } from './syntax.js';

/** The module's directives, by the start of the paths that each serves. */
function moduleLocations(): [string, string][] {
  const starts = new Map<string, string>();
  for (const { path, route } of endpointsOf(publicRoutes)) {
    // A route in one format keeps its ending, or it would take in the routes below it.
    const isAlone =
      !route.paths.some((other) => other.endsWith('.xml')) && !path.endsWith('/ids.json');
    const start = path.replace(isAlone ? /:.*/ : /:.*|\.\w+$/, '');
    const covered = [...starts].some(
      ([other, one]) => one === route.module && start.startsWith(other),
    );
    if (route.module && !covered) starts.set(start, route.module);
  }
  return [...starts];
}

const PROXY_PASS = 'proxy_pass http://skein_service;';

const patienceMs = ({ trust, cache }: Settings): number =>
  8000 + 2 * (trust.leaseMs + cache.timeoutMs);

const proxyRules = (settings: Settings): string[] => [
  'proxy_http_version 1.1;',
  'proxy_set_header Connection "";',
  'proxy_set_header Host $host;',
  'proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;',
  'proxy_set_header X-Forwarded-Proto $scheme;',
  'proxy_connect_timeout 2s;',
  'proxy_intercept_errors off;',
  'proxy_cache off;',
  'proxy_ignore_client_abort off;',
  'proxy_request_buffering off;',
  'proxy_max_temp_file_size 0;',
  'proxy_buffer_size 4k;',
  'proxy_buffers 16 16k;',
  'proxy_busy_buffers_size 32k;',
  'proxy_temp_file_write_size 32k;',
  '# A frozen service gives a 503. A write may first wait out a lease.',
  `proxy_read_timeout ${patienceMs(settings)}ms;`,
];

/**
 * The inside of a server block. In a server of Skein's own, the shared rules stand once at the
 * top. As a guest in another's, each location repeats them, so that no other location changes.
 */
export function serverDirectives(settings: Settings, role: 'owner' | 'guest'): string[] {
  const prefix = prefixText(settings.nginx.prefix);
  const cors = corsDirectives(settings.cors.origins, prefix);
  const refusals = refusalDirectives(settings.rateLimit.perSecond > 0, prefix, cors.headers);
  const common = [
    'client_max_body_size 1m;',
    'client_body_buffer_size 64k;',
    'expires off;',
    ...rateLimitRules(settings.rateLimit),
    ...refusals.pages,
    ...cors.headers,
  ];
  const proxying = [...proxyRules(settings), ...cors.hideServiceHeaders];
  const fallback = 'skein_fallback @skein_service;';
  const asOwner = (lines: string[]) => (role === 'owner' ? lines : []);
  const asGuest = (lines: string[]) => (role === 'guest' ? [...common, ...lines] : []);

  // The module and the service both see the path without the prefix. Rewrites are not inherited.
  const entry = [
    ...cors.divertPreflight,
    ...(prefix ? [`rewrite "(?s)^${literalPattern(prefix)}(/.*)" $1 break;`] : []),
  ];
  // A guest's paths must win over the patterns of its host.
  const under = (path: string) => `location ${role === 'guest' ? '^~ ' : ''}${prefix}${path}`;
  const proxied = (head: string, nested: string[] = []) =>
    block(head, [...asGuest(proxying), ...entry, PROXY_PASS, ...nested]);

  const streamSeconds = 30 + 2 * settings.stream.heartbeatSeconds;
  // The service ignores letter case in paths.
  const stream = block(`location ~* ^${literalPattern(prefix + STREAM_PATH)}`, [
    ...NO_LOGS,
    ...refusals.streamPages,
    'proxy_buffering off;',
    `proxy_read_timeout ${streamSeconds}s;`,
    `send_timeout ${streamSeconds}s;`,
    ...entry,
    PROXY_PASS,
  ]);
  const changes = block(`location ~* ^${literalPattern(prefix + CHANGES_PATH)}`, [
    `proxy_read_timeout ${1000 * LONGEST_WAIT_SECONDS + patienceMs(settings)}ms;`,
    ...entry,
    PROXY_PASS,
  ]);
  const slow = [...stream, ...changes];
  const serviceLocations =
    role === 'guest' && !prefix
      ? [proxied(under('/1.1/'), slow), proxied(under('/feeds/')), proxied('location = /hub')]
      : [proxied(under('/'), slow)];
  const readProxying = proxying.filter((line) => !/^(#|proxy_read_timeout)/.test(line));

  return [
    asOwner([...common, ...proxying, fallback]),
    asOwner(
      settings.nginx.hello ? block('location = /hello', ['ngx_hello_module;', 'hello 1234;']) : [],
    ),
    ...moduleLocations().map(([path, directive]) =>
      block(under(path), [...asGuest([fallback]), ...entry, `${directive};`]),
    ),
    ...serviceLocations,
    // Otherwise nginx would look for a file, and log the URL with any token in it.
    asOwner(prefix ? block('location /', ['return 404;']) : []),
    block('location @skein_service', [
      ...asGuest(readProxying),
      'proxy_read_timeout 5s;',
      PROXY_PASS,
    ]),
    cors.preflightLocation,
    ...refusals.locations,
  ]
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}
