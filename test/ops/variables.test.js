import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../harness/assert.js';
import { mintToken } from '../harness/http.js';
import { until } from '../harness/until.js';
import { ModelList, range } from '../module/model.js';
import { SECRET, startRig } from '../module/rig.js';

let logFile;
const rig = await startRig(t, {
  leaseMs: 1000,
  cache: { maxStaleSeconds: 600 },
  edit(config, dir) {
    logFile = join(dir, 'variables.log');
    return config
      .replace(
        'access_log off;',
        `log_format seen '$http_x_case $skein_cache $skein_user';
         access_log ${logFile} seen;
         limit_req_zone $skein_user zone=tested:1m rate=1r/m;`,
      )
      .replace(
        'location = /hello {',
        'location = /limited { limit_req zone=tested; empty_gif; }$&',
      );
  },
});

let cases = 0;
async function logged(path, { method = 'GET', headers, ...options } = {}) {
  const name = `case${++cases}`;
  const reply = await rig.http.request(method, path, {
    ...options,
    headers: { ...headers, 'x-case': name },
  });
  const line = new RegExp(`^${name} (\\S+) (\\S+)\n`, 'm');
  const [, cache, user] = await until(() => line.exec(readFileSync(logFile, 'utf8')));
  return { cache, user, header: reply.headers['x-skein-cache'] };
}

t.test('$skein_user is the verified acting user, on any location', async (t) => {
  const user = async (options) => (await logged('/elsewhere', options)).user;
  const naming = { 'x-skein-user': '8' };
  t.equal(await user({ as: '9223372036854775807' }), '9223372036854775807');
  t.equal(await user({ as: 'service', headers: naming }), '8');
  t.equal(await user({ as: 'service' }), '-');
  t.equal(await user({ headers: naming }), '-');
  t.equal(await user({ as: 7, headers: naming }), '-');
  t.equal(await user({ token: mintToken('some other secret', 7) }), '-');
  t.equal(await user({ token: mintToken(SECRET, 7, { exp: 1 }) }), '-');
});

t.test('limit_req can count by it', async (t) => {
  const passes = async (as) => (await rig.http.get('/limited', { as })).status === 200;
  t.strictSame([await passes(1), await passes(1), await passes(2)], [true, false, true]);
});

t.test('$skein_cache names who answered, also after a hand-over', async (t) => {
  const list = new ModelList(1, range(10));
  const { path } = list.page();
  fits(t, await logged(path, { as: 7 }), { cache: /^miss$/, user: /^7$/ });
  t.equal((await logged(path, { method: 'POST' })).cache, '-');
  t.equal((await logged('/elsewhere')).cache, '-');

  await rig.store(list);
  const seen = new Set();
  const whenLogged = (wanted) =>
    until(async () => {
      const { cache, header } = await logged(path);
      seen.add(cache === header);
      return cache === wanted;
    }, `${wanted} in the log`);
  await whenLogged('local');
  await until(async () => {
    await rig.store(list);
    return (await logged(path)).cache === 'hit';
  });
  rig.controls[0].reply = () => 'SERVER_ERROR no database\r\n';
  rig.service.close();
  await whenLogged('stale');
  t.strictSame([...seen], [true], 'and agrees with X-Skein-Cache');
});
