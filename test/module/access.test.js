import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { mintToken } from '../harness/http.js';
import { inboxOf, outboxOf, packBox } from './boxes.js';
import { ModelList } from './model.js';
import { SECRET, startRig } from './rig.js';

const NEXT_SECRET = 'the secret that comes next';
const HOME = '/1.1/statuses/home_timeline/ids.json';
const USER = '/1.1/statuses/user_timeline/ids.json';
const followers = new ModelList(7, [1, 2]);
const likes = new ModelList(7, [3], 'likes');

async function readersOf(rig, page) {
  const callers = {
    anyone: {},
    forger: { token: mintToken('not the right secret', 'service') },
    stranger: { as: 8 },
    owner: { as: 7 },
    service: { as: 'service' },
  };
  const served = [];
  for (const [name, options] of Object.entries(callers)) {
    if ((await rig.read(page, options)) !== 'service') served.push(name);
  }
  return served;
}

const readers = {
  public: ['anyone', 'stranger', 'owner', 'service'],
  token: ['stranger', 'owner', 'service'],
  owner: ['owner', 'service'],
};

for (const [reads, expected] of Object.entries(readers)) {
  t.test(`skein_reads ${reads}`, async (t) => {
    const rig = await startRig(t, { reads });
    t.strictSame(await readersOf(rig, (await rig.store(followers)).page()), expected);
    t.strictSame(await readersOf(rig, (await rig.store(likes)).page()), ['service']);

    for (const key of [inboxOf(7), outboxOf(7)]) await rig.set(key, packBox(key));
    const { text, headers: empty } = await rig.http.get(HOME, { as: 7 });
    const timeline = (path) => ({ path, text, etag: empty.etag });
    t.strictSame(await readersOf(rig, timeline(`${USER}?user_id=7`)), expected);
    t.strictSame(await readersOf(rig, timeline(HOME)), ['owner']);
    t.strictSame(await readersOf(rig, timeline(`${HOME}?user_id=7`)), []);

    for (const kind of ['B', 'M']) {
      const list = await rig.store(new ModelList(7, [kind.charCodeAt(0)], kind));
      t.strictSame(await readersOf(rig, list.page()), ['owner'], `${kind} is private`);
      const page = list.page({ style: 'xml' });
      const headers = { 'x-skein-user': '7' };
      t.equal(await rig.read(page, { as: 'service', headers }), 'local');
      for (const as of [undefined, 7, 8, 'service']) {
        t.equal(await rig.read(page, { as, query: { user_id: 7 } }), 'service');
      }
      for (const as of [undefined, 8]) t.equal(await rig.read(page, { as, headers }), 'service');
    }
  });
}

t.test('two secrets hold at once, and a remembered token still expires', async (t) => {
  const rig = await startRig(t, {
    reads: 'owner',
    edit(config, dir) {
      writeFileSync(join(dir, 'next'), `${NEXT_SECRET}\r\n`);
      return config.replace('skein_reads', 'skein_secret_file next; $&');
    },
  });
  const page = (await rig.store(followers)).page();
  t.equal(await rig.read(page, { token: mintToken(NEXT_SECRET, 7) }), 'hit');

  const token = mintToken(SECRET, 7, { exp: Math.floor(Date.now() / 1000) + 3 });
  t.equal(await rig.read(page, { token }), 'local');
  await t.resolves(rig.whenAnsweredBy(['service'], page, { token }));
});

for (const reads of ['public', 'token']) {
  t.test(`the stricter of skein_reads ${reads} and the service's setting holds`, async (t) => {
    const rig = await startRig(t, { reads, leaseMs: 2000 });
    const page = (await rig.store(followers)).page();
    for (const setting of ['owner', 'token', 'public']) {
      rig.policy.reads = setting;
      await rig.whenPolled();
      const stricter = setting === 'public' ? reads : setting;
      t.strictSame(await readersOf(rig, page), readers[stricter], setting);
    }
  });
}

t.test("the audience is the service's, also for a remembered token", async (t) => {
  const rig = await startRig(t, { reads: 'owner', leaseMs: 2000 });
  const page = (await rig.store(followers)).page();
  const readFor = (aud) => rig.read(page, { token: tokens[aud] });
  const url = 'https://example.org/a b';
  const tokens = {
    skein: mintToken(SECRET, 7, { aud: 'skein' }),
    url: mintToken(SECRET, 7, { aud: url }),
  };
  t.strictSame([await readFor('skein'), await readFor('url')], ['hit', 'service']);
  rig.policy.audience = url;
  await rig.whenPolled();
  t.strictSame([await readFor('skein'), await readFor('url')], ['service', 'local']);
});
