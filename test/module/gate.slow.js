// Which pages the module gives to whom, by their owner's guards and the viewer's blockers.
import t from 'tap';
import { memcachedCommand } from '../harness/memcached.js';
import { until } from '../harness/until.js';
import { blockersOf, outboxOf, packBox, repostOf } from './boxes.js';
import { ModelList, range } from './model.js';
import { holdReplies } from './peers.js';
import { HANDED_OVER, startRig } from './rig.js';
import { takesRounds } from './rounds.js';

const [OPEN, PROTECTED, BLOCKER, BOTH] = [0, 1, 2, 3];
const [OWNER, VIEWER, BLOCKED, OTHER] = range(4);
const IDS = [30, 20, 10];
const SERVICE = 'service';

const PAGES = {
  'a list': {
    path: `/1.1/followers/ids.json?user_id=${OWNER}`,
    key: { kind: 'F', owner: BigInt(OWNER) },
    pack({ guards, ids = IDS }) {
      const list = new ModelList(OWNER, ids.toReversed());
      list.summary.guards = guards;
      return list.values()[0][1];
    },
  },
  'a timeline': {
    path: `/1.1/statuses/user_timeline/ids.json?user_id=${OWNER}`,
    key: outboxOf(OWNER),
    pack: (facts) => packBox(outboxOf(OWNER), { ids: IDS, ...facts }),
  },
};

const actingFor = (user) => ({ as: 'service', headers: { 'x-skein-user': String(user) } });

/** Each viewer, and the guards that keep the module from answering it. */
const VIEWERS = [
  ['no token', {}, PROTECTED],
  ['the owner', { as: OWNER }, OPEN],
  ['a user', { as: VIEWER }, PROTECTED],
  ['a blocked user', { as: BLOCKED }, BOTH],
  ['a service', { as: 'service' }, OPEN],
  ['a service for the owner', actingFor(OWNER), OPEN],
  ['a service for a user', actingFor(VIEWER), PROTECTED],
  ['a service for a blocked user', actingFor(BLOCKED), BOTH],
];

async function startGate(t, { path, key, pack }, options) {
  const rig = await startRig(t, options);
  const gate = {
    rig,
    node: rig.nodes[0],
    put: (facts) => rig.set(key, pack(facts)),
    blockers: (user, facts) => rig.set(blockersOf(user), packBox(blockersOf(user), facts)),
    get: (viewer = { as: VIEWER }) => rig.http.get(path, viewer),
    /** The ids, or SERVICE. */
    async read(viewer) {
      const { status, json } = await gate.get(viewer);
      return status === HANDED_OVER ? SERVICE : json.ids.map(Number);
    },
  };
  await gate.put({ guards: BLOCKER });
  await gate.blockers(VIEWER, { hidden: [OTHER] });
  await gate.blockers(BLOCKED, { hidden: [OWNER, OTHER] });
  return gate;
}

const isForBlockers = (command) => command.includes(':V:');

for (const [name, page] of Object.entries(PAGES)) {
  const [own, blockers] = [`${page.key.kind}:${OWNER}`, `V:${VIEWER}`];

  t.test(`${name}: every viewer against every guard`, async (t) => {
    const gate = await startGate(t, page);
    const { etag } = (await gate.get()).headers;
    for (const guards of [OPEN, PROTECTED, BLOCKER, BOTH, OPEN]) {
      await gate.put({ guards });
      for (const [who, viewer, stoppedBy] of VIEWERS) {
        const headers = { ...viewer.headers, 'if-none-match': etag };
        t.strictSame(
          [await gate.read(viewer), (await gate.get({ ...viewer, headers })).status],
          guards & stoppedBy ? [SERVICE, HANDED_OVER] : [IDS, 304],
          `${who}, guards ${guards}`,
        );
      }
    }
  });

  t.test(`${name}: blockers that are absent, crowded, damaged or changed`, async (t) => {
    const gate = await startGate(t, page);
    const key = blockersOf(VIEWER);
    const [place] = gate.rig.place(key);
    const good = packBox(key, { hidden: [OTHER] });
    const set = (bytes) => () => gate.rig.set(key, bytes);
    const faults = {
      absent: () => memcachedCommand(place.node.target, `delete ${place.key}\r\n`),
      'being filled': set(Buffer.from('?placeholder')),
      crowded: set(packBox(key, { crowded: true })),
      'cut short': set(good.subarray(0, -1)),
      'with a wrong byte': set(Buffer.from(good).fill(9, good.length - 1)),
      'with unknown guards': set(packBox(key, { guards: 4 })),
      "another's": set(packBox(blockersOf(OTHER))),
      changed: set(packBox(key, { hidden: [OWNER] })),
      'changed, and as many as fit': set(packBox(key, { hidden: range(32_768, OWNER) })),
    };
    for (const [fault, cause] of Object.entries(faults)) {
      await set(good)();
      const before = await gate.read();
      await cause();
      t.strictSame([before, await gate.read(), await gate.read()], [IDS, SERVICE, SERVICE], fault);
    }
    await gate.put({ guards: OPEN });
    t.strictSame(await gate.read(), IDS, 'they are nothing to an owner with no guard');
  });

  t.test(`${name}: the gets that a guard costs`, async (t) => {
    const gate = await startGate(t, page);
    await gate.put({ guards: OPEN });
    await takesRounds(t, gate, [[`${own} v`]], IDS);
    await takesRounds(t, gate, [[own]], IDS);
    await gate.put({ guards: BLOCKER });
    await takesRounds(t, gate, [[own], [`${own} v`], [`${blockers} v`]], IDS);
    await takesRounds(t, gate, [[own, blockers]], IDS);
    for (const viewer of [{}, { as: OWNER }, { as: 'service' }]) {
      await takesRounds(t, { ...gate, read: () => gate.read(viewer) }, [[own]], IDS);
    }
    await gate.put({ guards: BOTH });
    await takesRounds(t, gate, [[own, blockers], [`${own} v`]], SERVICE);
    await takesRounds(t, gate, [[own]], SERVICE);
  });

  t.test(`${name}: what is written after a block is not shown to a read under way`, async (t) => {
    const gate = await startGate(t, page);
    t.strictSame(await gate.read(), IDS);
    await gate.put({ guards: BLOCKER });
    gate.node.reply = async (text, { command }) => {
      if (!isForBlockers(command)) {
        gate.node.reply = (later) => later;
        await gate.blockers(VIEWER, { hidden: [OWNER] });
        await gate.put({ guards: BLOCKER, ids: [40, ...IDS] });
      }
      return text;
    };
    t.equal(await gate.read(), SERVICE);
  });

  t.test(`${name}: late blockers are waited for, and kept ones do not stand in`, async (t) => {
    const gate = await startGate(t, page, { cache: { timeoutMs: 1000 } });
    await until(async () => (await gate.read()) !== SERVICE, 'a page');
    await gate.blockers(VIEWER, { hidden: [OWNER] });
    gate.node.commands = [];
    const release = holdReplies(gate.node);
    const reading = gate.read();
    await until(() => gate.node.commands.some(isForBlockers), 'the get of the blockers');
    release();
    t.equal(await reading, SERVICE);

    await gate.blockers(VIEWER, {});
    await until(async () => (await gate.read()) !== SERVICE, 'a page');
    gate.node.reply = (text, { command }) => (isForBlockers(command) ? undefined : text);
    t.equal(await gate.read(), SERVICE);
  });

  t.test(`${name}: a stale page is for those who had the fresh one`, async (t) => {
    const gate = await startGate(t, page, { leaseMs: 200, cache: { maxStaleSeconds: 600 } });
    gate.rig.controls[0].reply = () => 'SERVER_ERROR no database\r\n';
    gate.rig.service.close();
    await until(async () => (await gate.get()).headers['x-skein-cache'] === 'stale', 'an outage');
    for (const guards of [PROTECTED, BLOCKER]) {
      await gate.put({ guards });
      for (const [who, viewer, stoppedBy] of VIEWERS) {
        const { status } = await gate.get(viewer);
        t.equal(status, guards & stoppedBy ? 503 : 200, `${who}, guards ${guards}`);
      }
    }
  });
}

t.test("reposts of the viewer's blockers are left out, whatever the guards", async (t) => {
  const gate = await startGate(t, PAGES['a timeline']);
  await gate.put({ guards: OPEN, about: { 20: repostOf(2, OTHER), 10: repostOf(1, BLOCKED) } });
  await takesRounds(t, gate, [['P:1 v'], ['V:2 v']], [30, 10]);
  await takesRounds(t, gate, [['P:1', 'V:2']], [30, 10]);
  await takesRounds(t, { ...gate, read: () => gate.read({}) }, [['P:1']], IDS);
  t.strictSame(await gate.read({ as: VIEWER, query: { min_id: 10, count: 1 } }), [30]);
  t.equal(await gate.read({ as: OWNER }), SERVICE, "the owner's blockers are not cached");
  await gate.blockers(OWNER, { hidden: [BLOCKED] });
  t.strictSame(await gate.read({ as: OWNER }), [30, 20]);
  await gate.blockers(VIEWER, { crowded: true });
  t.equal(await gate.read(), SERVICE);
});

t.test('a protected list of many blocks has none of them fetched', async (t) => {
  const gate = await startGate(t, PAGES['a list']);
  const list = new ModelList(OWNER, range(1500));
  list.summary.guards = PROTECTED;
  await gate.rig.store(list);
  await takesRounds(t, gate, [['F:1 v']], SERVICE);
  await takesRounds(t, gate, [['F:1']], SERVICE);
  list.summary.guards = BLOCKER;
  await gate.rig.store(list);
  await gate.rig.whenServed(list.page(), { as: VIEWER });
  t.equal(await gate.rig.read(list.page(), { as: BLOCKED }), SERVICE, 'kept blocks are no way in');
});
