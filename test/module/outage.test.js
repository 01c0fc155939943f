// What a worker does once it cannot renew its trust.
import { once } from 'node:events';
import { get } from 'node:http';
import t from 'tap';
import { contains, fits } from '../harness/assert.js';
import { mintToken } from '../harness/http.js';
import { until } from '../harness/until.js';
import { ModelList, range } from './model.js';
import { SECRET, startRig } from './rig.js';

const list = new ModelList(1, range(1500));
const page = list.page();
const refuse = () => 'SERVER_ERROR no database\r\n';
const answering = (status) => (_request, response) => response.writeHead(status).end('no');

/** `module` and `service` are the seconds of staleness that each allows. */
async function startUntrusted(t, { module, service, edit }) {
  const rig = await startRig(t, { leaseMs: 200, cache: { maxStaleSeconds: module }, edit });
  rig.policy.stale = service;
  await rig.store(list);
  await rig.whenPolled();
  await rig.whenServed(page);
  rig.controls[0].reply = refuse;
  await rig.whenAnsweredBy(['service'], page);
  return rig;
}

const refusals = {
  'the service allows no stale page': { module: 600, service: 0 },
  'the module allows none': { module: 0, service: 600 },
  'the module is not told': {
    module: 600,
    service: 600,
    edit: (config) => config.replace(/skein_max_stale.*/, ''),
  },
};

for (const [name, options] of Object.entries(refusals)) {
  t.test(`an outage gives 503 if ${name}`, async (t) => {
    const rig = await startUntrusted(t, options);
    rig.service.close();
    t.equal((await rig.http.get(page.path)).status, 503);
  });
}

t.test('a stale page stands in only for a service that has failed', async (t) => {
  const rig = await startUntrusted(t, { module: 600, service: 600 });
  t.equal(await rig.read(page), 'service');
  for (const status of [401, 404]) {
    rig.serve = answering(status);
    fits(t, await rig.http.get(page.path), { status, text: 'no' });
  }

  const asked = [];
  const token = mintToken(SECRET, 7);
  rig.serve = (request, response) => {
    asked.push([request.url, request.headers.authorization]);
    answering(503)(request, response);
  };
  t.equal(await rig.read(page, { token }), 'stale');
  t.strictSame(asked, [[page.path, `Bearer ${token}`]]);
  const cold = new ModelList(2, []).page();
  fits(t, await rig.http.get(cold.path), { status: 503, text: 'no' });
  t.equal(asked.length, 2, 'a miss is asked for once');

  rig.service.close();
  t.equal(await rig.read(page, { as: 7 }), 'stale');
  const stale = { 'x-skein-cache': 'stale', etag: page.etag, 'retry-after': undefined };
  fits(t, await rig.http.head(page.path), { status: 200, headers: stale });
  const unchanged = await rig.http.get(page.path, { headers: { 'if-none-match': page.etag } });
  fits(t, unchanged, { status: 304, headers: stale });

  rig.controls[0].reply = (text) => text;
  await rig.whenServed(page);
  contains(t, rig.nginx.log(), 'answering again');
});

t.test('a client may leave while the service is asked', async (t) => {
  const rig = await startUntrusted(t, { module: 600, service: 600 });
  const leaving = get(rig.http.url + page.path, { agent: false });
  const ended = new Promise((resolve) => {
    rig.serve = (_request, response) => {
      response.on('close', resolve);
      leaving.destroy();
    };
  });
  await once(leaving, 'error');
  await ended;
  rig.serve = answering(503);
  t.equal(await rig.read(page), 'stale');
});

for (const [module, service] of [
  [2, 600],
  [600, 2],
]) {
  t.test(`stale pages end with the shorter of ${module} and ${service} seconds`, async (t) => {
    const rig = await startUntrusted(t, { module, service });
    rig.service.close();
    t.equal(await rig.read(page), 'stale');
    await until(async () => (await rig.http.get(page.path)).status === 503, 'a 503');
  });
}
