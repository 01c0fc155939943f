// nginx's own errors, in the API's shape.
import { block } from './syntax.js';

interface Refusal {
  name: string;
  /** The statuses of nginx that it stands for. */
  causes: string;
  status: number;
  code: number;
  message: string;
}

const TOO_LARGE: Refusal = {
  name: 'too_large',
  causes: '413',
  status: 413,
  code: 44,
  message: 'The request body is larger than 1 MiB.',
};
const UNAVAILABLE: Refusal = {
  name: 'unavailable',
  causes: '502 504',
  status: 503,
  code: 130,
  message: 'The control service is not answering.',
};
const TOO_MANY: Refusal = {
  name: 'too_many',
  causes: '429',
  status: 429,
  code: 88,
  message: 'Too many requests. Wait a second, and send them more slowly.',
};

const BODIES = {
  json: ({ code, message }: Refusal) => JSON.stringify({ errors: [{ code, message }] }),
  xml: ({ code, message }: Refusal) => `<errors><error code="${code}">${message}</error></errors>`,
};

/** Every line that nginx logs of a stream's request quotes its access_token. */
export const NO_LOGS = ['error_log /dev/null emerg;', 'access_log off;'];

const typed = (type: string) => ['types { }', `default_type "${type}";`];

export function refusalDirectives(rateLimited: boolean, prefix: string, headers: string[]) {
  const passing = rateLimited ? [UNAVAILABLE, TOO_MANY] : [UNAVAILABLE];
  const refusals = [TOO_LARGE, ...passing];
  const retryPath = `${prefix}/skein-stream-retry`;

  const answer = (refusal: Refusal, format: keyof typeof BODIES) => [
    ...typed(`application/${format}; charset=utf-8`),
    ...headers,
    'add_header Cache-Control "private, no-cache" always;',
    ...(passing.includes(refusal) ? ['add_header Retry-After 1 always;'] : []),
    `return ${refusal.status} '${BODIES[format](refusal)}';`,
  ];
  const page = ({ causes, name }: Refusal, variant: string) =>
    `error_page ${causes} = @skein_${name}_${variant};`;
  const location = ({ name }: Refusal, variant: string, lines: string[]) =>
    block(`location @skein_${name}_${variant}`, lines);

  return {
    pages: refusals.map((refusal) => page(refusal, '$skein_error_format')),
    streamPages: [page(TOO_LARGE, 'json'), ...passing.map((refusal) => page(refusal, 'stream'))],
    locations: [
      ...refusals.flatMap((refusal) => [
        location(refusal, 'json', answer(refusal, 'json')),
        location(refusal, 'xml', answer(refusal, 'xml')),
      ]),
      ...passing.map((refusal) =>
        location(refusal, 'stream', [
          ...NO_LOGS,
          '# An EventSource gives up for good on an error status, but retries an empty stream.',
          `if ($http_accept ~ text/event-stream) { rewrite ^ ${retryPath}? last; }`,
          ...answer(refusal, 'json'),
        ]),
      ),
      block(`location = ${retryPath}`, [
        'internal;',
        ...NO_LOGS,
        ...typed('text/event-stream'),
        ...headers,
        'expires off;',
        'add_header Cache-Control "private, no-store";',
        'return 200 "retry: 1000\\n\\n";',
      ]),
    ],
  };
}
