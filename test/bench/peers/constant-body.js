import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDirectory } from '../../harness/scratch.js';
import { startPeerNginx } from '../rig/nginx.js';
import { pageHeaders } from './page-headers.js';

/** nginx reads its configuration through a buffer of 4,096 bytes. */
const LONGEST_LITERAL = 4000;
/** Above this, sending a cached file is cheaper than joining pieces for each request. */
const LONGEST_JOINED = 32_000;

function fromConfiguration(body) {
  if (body.length <= LONGEST_LITERAL) return { content: `return 200 '${body}';` };
  const pieces = body.match(new RegExp(`.{1,${LONGEST_LITERAL}}`, 'gs'));
  return {
    http: pieces.map((piece, at) => `map "" $piece${at} { default '${piece}'; }`).join('\n'),
    content: `return 200 ${pieces.map((_, at) => `$piece${at}`).join('')};`,
  };
}

function fromFile(body) {
  const root = scratchDirectory();
  writeFileSync(join(root, 'page'), body);
  // Workers drop root.
  chmodSync(root, 0o755);
  chmodSync(join(root, 'page'), 0o644);
  return {
    http: 'sendfile on; tcp_nopush on; open_file_cache max=8;',
    content: `root ${root}; try_files /page =404;`,
  };
}

/** The limit: an nginx that looks nothing up, and answers every request with the sample's body. */
export async function startConstantBody(session, { sample }) {
  const source = sample.text.length <= LONGEST_JOINED ? fromConfiguration : fromFile;
  const { http, content } = source(sample.text);
  const server = `location / { ${pageHeaders(sample)} ${content} }`;
  return { ...(await startPeerNginx(session, { http, server })), name: 'constant body' };
}
