// The module with real memcached servers, and stand-ins for the control service. Whatever the
// module hands over is answered with the status HANDED_OVER, so it cannot pass for a page.
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { addon } from '../../dist/base/addon.js';
import { renderNginxConfig } from '../../dist/api/nginx/render.js';
import { settingsSchema } from '../../dist/base/settings/schema.js';
import { freePort } from '../../dist/cli/stack/ports.js';
import { HttpClient } from '../harness/http.js';
import { memcachedCommand, startMemcached } from '../harness/memcached.js';
import { scratchDirectory } from '../harness/scratch.js';
import { until } from '../harness/until.js';
import { ModelList } from './model.js';
import { startNginx } from './nginx.js';
import { listen, startCacheProxy, startControl } from './peers.js';

export const HANDED_OVER = 299;
export const SECRET = 'a secret for the tests, with ü in it';

export const settingsWith = (overrides) =>
  settingsSchema.parse({ secret: SECRET, admin: { token: 'x'.repeat(16) }, ...overrides });

async function echo(request, response) {
  const body = await readText(request).catch(() => '');
  response.writeHead(HANDED_OVER, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ method: request.method, url: request.url, body }));
}

/**
 * `cache` and `reads` are settings. `edit(config, dir)` may change the rendered configuration.
 * A test may replace `policy`, which the trust port gives out, and `serve`, the service's handler.
 * With `direct`, the module reaches memcached with no proxy between. `layout` is that of cards.
 */
export async function startRig(t, options = {}) {
  const rig = new Rig(options);
  await rig.start(t, options);
  return rig;
}

class Rig {
  nodes = [];
  watermark = 0;

  constructor({ replicas = 1, leaseMs = 20_000 }) {
    Object.assign(this, { replicas, leaseMs });
  }

  async start(t, { nodes = 1, controls = 1, direct, reads = 'public', cache, layout, edit }) {
    for (let i = 0; i < nodes; i++) {
      const target = await startMemcached(t);
      const node = direct ? { target, address: target } : await startCacheProxy(t, target);
      this.nodes.push(Object.assign(node, { generation: 1000 + i, status: 'in' }));
    }
    this.policy = { layout, reads, stale: cache?.maxStaleSeconds ?? 0, audience: 'skein' };
    const state = () =>
      `skein 3 ${this.leaseMs} ${this.watermark}\n${this.#policy()}${this.#cluster()}`;
    this.controls = [];
    while (this.controls.length < controls) this.controls.push(await startControl(t, state));
    this.serve = echo;
    this.service = await listen(
      t,
      createServer((...exchange) => this.serve(...exchange)),
    );

    const runDir = scratchDirectory();
    const secretFile = join(runDir, 'secret');
    writeFileSync(secretFile, `${SECRET}\n`);
    this.port = await freePort();
    const settings = settingsWith({
      reads,
      cache: { timeoutMs: 20_000, ...cache },
      api: { port: this.service.port },
      nginx: { port: this.port, hello: true },
    });
    const config = renderNginxConfig(settings, { runDir, secretFile }).replace(
      /skein_control .*;/,
      `skein_control ${this.controls.map(({ address }) => address).join(' ')};`,
    );
    this.nginx = await startNginx(t, runDir, edit?.(config, runDir) ?? config, this.port);
    this.http = new HttpClient(`http://127.0.0.1:${this.port}`, { secret: SECRET });
    t.teardown(() => this.http.close());

    const empty = await this.store(new ModelList(999_999, []));
    await this.whenServed(empty.page(), { as: 'service' });
  }

  #policy() {
    const { layout, reads, stale, audience } = this.policy;
    return `${layout ? `cards ${layout}\n` : ''}reads ${reads}\nstale ${stale}\naudience ${audience}\n`;
  }

  #cluster() {
    const line = ({ address, generation, status }, i) =>
      `node n${i}:1 ${address} 1 3 ${generation} ${status}\n`;
    return `replicas ${this.replicas}\n${this.nodes.map(line).join('')}`;
  }

  /** Where a key lives: [{node, key}]. */
  place = (key) =>
    new addon.Ring(this.#cluster())
      .place(key)
      .map(({ node, key: name }) => ({ node: this.nodes[node], key: name }));

  async set(key, bytes) {
    for (const place of this.place(key)) {
      const command = `set ${place.key} 0 0 ${bytes.length}\r\n${bytes.toString('latin1')}\r\n`;
      const reply = await memcachedCommand(place.node.target, command);
      if (reply !== 'STORED\r\n') throw new Error(`memcached answered ${reply}`);
    }
  }

  async store(list) {
    for (const [key, bytes] of list.values()) await this.set(key, bytes);
    return list;
  }

  /** Who answered a ModelList's page: 'service', or X-Skein-Cache. Throws on a wrong page. */
  async read(page, options) {
    const { status, headers, text } = await this.http.get(page.path, options);
    if (status === HANDED_OVER) return 'service';
    if (status !== 200 || text !== page.text || headers.etag !== page.etag) {
      throw new Error(`wrong page for ${page.path}: ${status} ${text.slice(0, 300)}`);
    }
    return headers['x-skein-cache'];
  }

  /** Unlike a bare `until`, this lets no wrong page go by. */
  async whenAnsweredBy(answerers, page, options) {
    let fault;
    const read = () => this.read(page, options).catch((error) => void (fault = error));
    await until(async () => answerers.includes(await read()) || fault, `an answer by ${answerers}`);
    if (fault) throw fault;
  }

  whenServed = (page, options) => this.whenAnsweredBy(['hit', 'local'], page, options);

  /** Resolves once the module has taken in the state as it is now. */
  async whenPolled(control = this.controls[0]) {
    const due = control.polls + 2;
    await until(() => control.polls >= due, 'two more polls');
  }
}
