import { once } from 'node:events';
import { connect } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import t from 'tap';
import { seededRandom } from '../harness/random.js';
import { until } from '../harness/until.js';
import { ModelList, range } from './model.js';
import { readInOneTurn } from './one-turn.js';
import { holdReplies } from './peers.js';
import { startRig } from './rig.js';

const rig = await startRig(t);
const [node] = rig.nodes;
const honest = node.reply;
let owners = 0;
const freshList = (length = 30) => rig.store(new ModelList(++owners, range(length, owners)));

t.afterEach(async () => {
  node.reply = honest;
  await rig.whenServed((await freshList()).page());
});

async function sendRequest(path) {
  const socket = connect(rig.port, '127.0.0.1').on('error', () => {});
  await once(socket, 'connect');
  await new Promise((sent) => socket.write(`GET ${path} HTTP/1.0\r\n\r\n`, sent));
  return socket;
}

t.test('replies split at every byte', async (t) => {
  node.reply = async (text, { socket }) => {
    for (const byte of text) {
      socket.write(byte, 'latin1');
      await nextTurn();
    }
  };
  const page = (await freshList(700)).page();
  t.strictSame([await rig.read(page), await rig.read(page)], ['hit', 'local']);
});

const other = await freshList();
const [[, otherBytes]] = other.values();
const withBytes = (text, bytes) =>
  text.replace(/^VA \d+(.*\r\n)[^]*/, (_, rest) => `VA ${bytes.length}${rest}${bytes}\r\n`);

const faults = {
  garbage: () => '\x00\xff nonsense\r\n',
  'an endless line': () => 'VA '.repeat(500),
  'an error line': () => 'SERVER_ERROR out of memory\r\n',
  "another key's name": (text) => text.replace(/ ksk1:/, ' ksk2:'),
  'a longer key': (text) => text.replace('\r\n', '0\r\n'),
  "another key's value": (text) => withBytes(text, otherBytes.toString('latin1')),
  'an empty value': (text) => withBytes(text, ''),
  'the largest value': (text) => withBytes(text, 'x'.repeat(2 ** 20)),
  'a length too small': (text) => text.replace(/^VA \d+/, 'VA 9'),
  'a huge length': (text) => text.replace(/^VA \d+/, 'VA 18446744073709551615'),
  'a negative length': (text) => text.replace(/^VA /, 'VA -'),
  'a bad trailer': (text) => `${text.slice(0, -2)}xx`,
  'no bytes though asked': (text) => text.replace(/^VA \d+(.*\r\n)[^]*/, 'HD$1'),
  'half a reply': (text, { socket }) => void socket.end(text.slice(0, -20), 'latin1'),
  'a reset': (_text, { socket }) => void socket.resetAndDestroy(),
};

for (const [name, fault] of Object.entries(faults)) {
  t.test(`${name} is handed over`, async (t) => {
    const page = (await freshList()).page();
    node.reply = fault;
    t.equal(await rig.read(page), 'service');
  });
}

t.test('a reply that nobody asked for ends the connection', async (t) => {
  const page = (await freshList()).page();
  const [socket] = node.sockets;
  node.reply = (text) => `${text}EN\r\n`;
  await rig.read(page);
  await until(() => !node.sockets.has(socket), 'the connection to close');
  t.match(rig.nginx.log(), /invalid reply/);
});

t.test('a flipped bit anywhere in a value is a miss', async (t) => {
  const random = seededRandom('flips');
  const page = (await freshList()).page();
  node.reply = (text) => {
    const bytes = Buffer.from(text, 'latin1');
    bytes[random.between(text.indexOf('\n') + 1, text.length - 3)] ^= 1 << random.below(8);
    return bytes;
  };
  const answers = new Set();
  for (let i = 0; i < 200; i++) answers.add(await rig.read(page));
  t.strictSame([...answers], ['service']);
});

t.test('clients that hang up leave the others their pages', async (t) => {
  const pages = [];
  while (pages.length < 20) pages.push((await freshList(3000)).page());
  node.commands = [];
  const release = holdReplies(node);
  const leavers = await Promise.all(pages.map(({ path }) => sendRequest(path)));
  await until(() => node.commands.length === pages.length, 'every get');
  leavers.forEach((socket, i) => (i % 2 ? socket.resetAndDestroy() : socket.destroy()));
  const staying = Promise.all(pages.map((page) => rig.read(page)));
  release();
  t.notOk((await staying).includes('service'));
});

t.test('identical gets of one turn go once, but none joins a get already sent', async (t) => {
  const list = await freshList();
  node.commands = [];
  const release = holdReplies(node);

  const { answers: together } = await readInOneTurn(rig, list.page(), 8);
  await until(() => node.commands.length > 0, 'the get');

  await freshList();
  const changed = await rig.store(new ModelList(list.key.owner, [5, 6]));
  const later = rig.read(changed.page());
  await until(() => node.commands.length > 1, 'a get of its own');
  release();
  t.strictSame([...new Set(await together), await later], ['hit', 'hit']);
  t.equal(node.commands.length, 2);
});

t.test('a stalled node times out, is then passed over, and comes back by itself', async (t) => {
  const hasty = await startRig(t, { cache: { timeoutMs: 200 } });
  const [stalled] = hasty.nodes;
  const page = (await hasty.store(new ModelList(1, range(10)))).page();
  const release = holdReplies(stalled);
  t.equal(await hasty.read(page), 'service');
  stalled.commands = [];
  t.equal(await hasty.read(page), 'service');
  await until(() => stalled.commands.length >= 2, 'two probes');
  t.strictSame([...new Set(stalled.commands)], ['mg skein:probe c k']);
  t.equal(hasty.nginx.log().match(/skein: timed out/g).length, 1, 'an outage is logged once');
  release();
  await hasty.whenServed(page);
});
