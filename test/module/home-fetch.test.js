// How a home's values are fetched: round trips, wrong guesses, damage and hang-ups.
import { connect } from 'node:net';
import t from 'tap';
import { mintToken } from '../harness/http.js';
import { memcachedCommand } from '../harness/memcached.js';
import { until } from '../harness/until.js';
import { inboxOf, outboxOf, packBox, packRecord } from './boxes.js';
import { range } from './model.js';
import { holdReplies } from './peers.js';
import { HANDED_OVER, SECRET, startRig } from './rig.js';
import { takesRounds } from './rounds.js';

const HOME = '/1.1/statuses/home_timeline/ids.json';
const READER = 1;
const INBOX = inboxOf(READER);
const IDS = [60, 50, 40, 30, 20, 10];

async function startHome(t, options) {
  const rig = await startRig(t, options);
  const home = {
    rig,
    node: rig.nodes[0],
    put: (key, facts) => rig.set(key, packBox(key, facts)),
    async append(bytes) {
      const [{ node, key }] = rig.place(INBOX);
      const command = `append ${key} 0 0 ${bytes.length}\r\n${bytes.toString('latin1')}\r\n`;
      await memcachedCommand(node.target, command);
    },
    /** The ids, or 'service'. */
    async read(query) {
      const { status, json } = await rig.http.get(HOME, { as: READER, query });
      return status === HANDED_OVER ? 'service' : json.ids.map(Number);
    },
  };
  await home.put(INBOX, { ids: [50, 10], pulled: [3, 5] });
  await home.put(outboxOf(READER), { ids: [40] });
  await home.put(outboxOf(3), { ids: [60, 20] });
  await home.put(outboxOf(5), { ids: [30] });
  return home;
}

t.test('one round trip when the kept inbox guesses right, and more when not', async (t) => {
  const home = await startHome(t);
  const checks = ['I:1', 'P:1', 'P:3', 'P:5'];
  const firstRead = [['I:1 v', 'P:1 v'], ['P:3 v', 'P:5 v'], ['I:1']];
  await takesRounds(t, home, firstRead, IDS);
  await takesRounds(t, home, [checks], IDS);

  await home.append(packRecord('P', 70, 9));
  await takesRounds(t, home, [checks, ['I:1 v']], [70, ...IDS]);

  await home.put(outboxOf(4), { ids: [80] });
  await home.append(packRecord('L', 80, 4));
  await takesRounds(t, home, [checks, ['I:1 v'], ['P:4 v'], ['I:1']], [80, 70, ...IDS]);
  await takesRounds(t, home, [[...checks, 'P:4'].sort()], [80, 70, ...IDS]);
});

t.test(
  "a pulled author's post that follows a block is not shown to a read under way",
  async (t) => {
    const home = await startHome(t);
    home.node.reply = async (text, { command }) => {
      if (!command.includes(':I:1 ')) return text;
      home.node.reply = (same) => same;
      await home.put(INBOX, { ids: [50, 10], pulled: [5] });
      await home.put(outboxOf(3), { ids: [70, 60, 20] });
      return text;
    };
    t.strictSame(await home.read(), [50, 40, 30, 10]);
  },
);

t.test('a guessed outbox that is no longer pulled is neither shown nor needed', async (t) => {
  const home = await startHome(t);
  await home.read();
  await home.put(INBOX, { ids: [50], pulled: [5] });
  t.strictSame(await home.read(), [50, 40, 30]);
  await home.put(INBOX, { ids: [50] });
  await home.rig.set(outboxOf(5), Buffer.from('damaged'));
  t.strictSame(await home.read(), [50, 40]);

  await home.put(INBOX, { crowded: true });
  t.strictSame([await home.read(), await home.read()], ['service', 'service']);
  await home.put(INBOX, { ids: [50] });
  t.strictSame(await home.read(), [50, 40], 'a crowded kept inbox is only a guess too');
});

t.test('poll_since_id stays at the watermark for a home, and not for a user', async (t) => {
  const { rig } = await startHome(t, { leaseMs: 200 });
  rig.watermark = 35;
  await rig.whenPolled();
  const poll = async (path) => (await rig.http.get(path, { as: READER })).json.poll_since_id;
  t.strictSame([await poll(HOME), await poll(HOME.replace('home', 'user'))], ['35', '40']);
});

t.test('a page that reaches below any floor is handed over', async (t) => {
  const home = await startHome(t);
  await home.put(outboxOf(5), { ids: [30], floor: 29 });
  t.strictSame(await home.read({ count: 3 }), [60, 50, 40]);
  t.strictSame(await home.read({ since_id: 29 }), [60, 50, 40, 30]);
  t.equal(await home.read({ count: 4 }), 'service');
});

t.test('absent and damaged values are handed over', async (t) => {
  const home = await startHome(t);
  for (const key of [INBOX, outboxOf(READER), outboxOf(5)]) {
    const [{ node, key: name }] = home.rig.place(key);
    const reply = await memcachedCommand(node.target, `mg ${name} v`);
    const good = Buffer.from(reply.slice(reply.indexOf('\n') + 1, -2), 'latin1');
    const record = packRecord('P', 70, 9);
    const flip = (bytes, at) => bytes.map((byte, index) => (index === at ? byte ^ 0x80 : byte));
    const damaged = [
      ...range(good.length, 0).map((at) => flip(good, at)),
      ...[0, 1, 47, good.length - 1].map((length) => good.subarray(0, length)),
      Buffer.concat([good, record.subarray(1)]),
      Buffer.concat([good, flip(record, 8)]),
      Buffer.concat([good, ...Array(2049).fill(record)]),
      packBox(outboxOf(99)),
    ];
    const answers = new Set();
    for (const bytes of damaged) {
      await home.rig.set(key, bytes);
      answers.add(await home.read());
    }
    await memcachedCommand(node.target, `delete ${name}`);
    answers.add(await home.read());
    t.strictSame([...answers], ['service'], name);
    await home.rig.set(key, good);
    t.strictSame(await home.read(), IDS);
  }
});

t.test('the largest inbox, with the most pulled authors', async (t) => {
  const home = await startHome(t, { direct: true });
  const pulled = range(2048, 100);
  const newest = range(200, 0).map((back) => 2n ** 63n - 1n - BigInt(back));
  for (const author of pulled) {
    await home.put(outboxOf(author), { ids: [newest[author - 100] ?? author] });
  }
  const ids = range(5001, 1000).toReversed();
  await home.put(INBOX, { ids, pulled, hidden: range(32_768, 10_000) });
  await home.append(Buffer.concat(range(2047, 9000).map((id) => packRecord('P', id, 9))));
  for (const origin of ['hit', 'local']) {
    const reply = await home.rig.http.get(HOME, { as: READER, query: { count: 999 } });
    t.strictSame([reply.headers['x-skein-cache'], reply.json.ids], [origin, newest.map(String)]);
  }
  await home.append(packRecord('L', 20_000, 9));
  t.equal(await home.read(), 'service', 'and one more');
});

t.test('clients that hang up in either round leave the others their answers', async (t) => {
  const home = await startHome(t, { cache: { localMb: 0 } });
  const { rig, node } = home;
  const request = `GET ${HOME} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${mintToken(SECRET, READER)}\r\n\r\n`;
  for (const heldKey of [':I:1 ', ':P:5 ']) {
    const gate = {};
    const release = holdReplies(gate);
    node.commands = [];
    node.reply = (text, { command }) => (command.includes(heldKey) ? gate.reply(text) : text);
    const sockets = range(5).map(() => connect(rig.port, '127.0.0.1').on('error', () => {}));
    for (const socket of sockets) socket.write(request);
    await until(() => node.commands.some((command) => command.includes(heldKey)), 'the get');
    const staying = home.read();
    for (const socket of sockets) socket.resetAndDestroy();
    await rig.http.get('/hello');
    release();
    t.strictSame(await staying, IDS);
  }
});

t.test('a node that hangs up in either round gives way to a replica, or the service', async (t) => {
  for (const fatalKey of [':I:1 ', ':P:5 ']) {
    const home = await startHome(t, { nodes: 2, replicas: 2, cache: { localMb: 0 } });
    let hangUps = 1;
    for (const node of home.rig.nodes) {
      node.reply = (text, { command, socket }) =>
        command.includes(fatalKey) && hangUps-- > 0 ? void socket.destroy() : text;
    }
    t.strictSame(await home.read(), IDS);
    t.ok(hangUps < 0, 'both nodes were asked');
    hangUps = Infinity;
    t.equal(await home.read(), 'service');
  }
});
