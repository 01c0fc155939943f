import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { renderNginxConfig } from '../../../dist/api/nginx/render.js';
import { exchange, freePort } from '../../../dist/cli/stack/ports.js';
import { findNginx } from '../../../dist/cli/stack/programs.js';
import { HttpClient } from '../../harness/http.js';
import { scratchDirectory } from '../../harness/scratch.js';

const FALLBACK = 'location @skein_service {';

/** Runs `program`, by default the stack's nginx binary, on `configure({dir, port})`. */
async function startNginx(session, configure, [command, ...args] = [findNginx()]) {
  const dir = scratchDirectory();
  const port = await freePort();
  const [config, log] = [join(dir, 'nginx.conf'), join(dir, 'error.log')];
  writeFileSync(config, configure({ dir, port }));
  const pid = await session.startChild({
    name: 'nginx',
    command,
    args: [...args, '-p', dir, '-c', config, '-e', log, '-g', 'daemon off;'],
    log,
    probe: () => exchange({ host: '127.0.0.1', port }, 'HEAD /hello HTTP/1.0\r\n\r\n'),
  });
  const url = `http://127.0.0.1:${port}`;
  const http = new HttpClient(url, { secret: session.stack.secret });
  session.teardown(() => http.close());
  return { dir, url, http, pids: [pid] };
}

/** An nginx with none of Skein's directives, and the same workers and connection limits. */
export function startPeerNginx(session, { program, main = '', http = '', server }) {
  return startNginx(
    session,
    ({ dir, port }) => `
      ${main}
      worker_processes ${session.stack.settings.nginx.workers};
      worker_rlimit_nofile 16384;
      pid ${dir}/nginx.pid;
      events { worker_connections 8192; }
      http {
        access_log off;
        server_tokens off;
        keepalive_requests 1000000;
        client_body_temp_path ${dir}/temp;
        proxy_temp_path ${dir}/temp;
        ${http}
        server {
          listen 127.0.0.1:${port} backlog=4096;
          ${server}
        }
      }`,
    program,
  );
}

function insertBefore(config, landmark, text) {
  if (!config.includes(landmark)) throw new Error(`the nginx template has no "${landmark}"`);
  return config.replace(landmark, () => `${text}\n${landmark}`);
}

/**
 * An nginx in front of the stack, on the configuration that Skein renders. It also logs each page
 * that the module hands to the control service: `handedOver` counts them, and `missedReaders` gives
 * the `reader` parameter of each.
 * `cache` overrides those settings; `http` and `server` add directives.
 */
export async function startSkeinNginx(session, { cache, http = '', server = '' } = {}) {
  const { settings, pids } = session.stack;
  const nginx = await startNginx(session, ({ dir, port }) => {
    let config = renderNginxConfig(
      { ...settings, cache: { ...settings.cache, ...cache }, nginx: { ...settings.nginx, port } },
      { runDir: dir, secretFile: settings.nginx.secretFile },
    );
    config = insertBefore(
      config,
      'upstream skein_service {',
      `log_format tally "$arg_reader";\n${http}`,
    );
    config = insertBefore(config, FALLBACK, server);
    return config.replace(FALLBACK, `${FALLBACK} access_log ${dir}/handed-over tally;`);
  });
  const missedReaders = () =>
    readFileSync(join(nginx.dir, 'handed-over'), 'latin1').split('\n').slice(0, -1);
  return {
    ...nginx,
    name: 'Skein',
    nginxPids: nginx.pids,
    pids: [...nginx.pids, ...pids.memcached, pids.control, pids.mysql],
    missedReaders,
    handedOver: () => missedReaders().length,
  };
}
