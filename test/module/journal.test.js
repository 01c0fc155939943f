// When a worker takes a kept card with no get, and when it must not.
import t from 'tap';
import { Bit } from '../../dist/api/cards/card.js';
import { ownerOfText } from '../../dist/store/cache/json-value.js';
import { until } from '../harness/until.js';
import {
  entriesFor,
  keyOf,
  LAYOUT,
  packJournal,
  postCard,
  SERVICE,
  startDeck,
  userCard,
} from './deck.js';
import { range } from './model.js';
import { takesRounds } from './rounds.js';

const [CHECK, WHOLE] = [['Cj:0'], ['Cj:0 v']];
const textsOf = (ids, text) => ids.map(() => text);
const postsOf = (ids, text) => Object.fromEntries(ids.map((id) => [`Cp:${id}`, postCard(1, text)]));

const whenServed = (read) =>
  until(async () => {
    const page = await read();
    return page !== SERVICE && page;
  }, 'a page from the module');

const deck = await startDeck(t);
const shown = { node: deck.node, read: () => deck.lookUp(10) };
let epoch = 1;

/** The worker keeps the post and its author, on the word of a journal with three entries read. */
async function keep(t) {
  await deck.put({ 'Cp:10': postCard(1, 'old'), 'Cu:1': userCard() });
  await deck.journal(packJournal(++epoch, 5, ['Cp:1', 'Cp:2', 'Cp:3']));
  await shown.read();
  await takesRounds(t, shown, [CHECK], ['old']);
}

t.test('a cold page reads its authors after its posts; a warm one only the journal', async (t) => {
  await deck.put({ 'Cp:10': postCard(1, 'old'), 'Cu:1': userCard() });
  await takesRounds(t, shown, [WHOLE, ['Cp:10 v'], ['Cu:1 v']], ['old']);
  await takesRounds(t, shown, [CHECK], ['old']);
});

t.test('an entry has its own card read anew, and no other', async (t) => {
  await keep(t);
  await deck.change({ 'Cp:11': postCard(1, 'other') });
  await takesRounds(t, shown, [CHECK, WHOLE], ['old']);
  await deck.change({ 'Cp:10': postCard(1, 'new') });
  await takesRounds(t, shown, [CHECK, WHOLE, ['Cp:10 v'], CHECK], ['new']);
  await takesRounds(t, shown, [CHECK], ['new']);
});

t.test('a trim that leaves the unread entries costs no check', async (t) => {
  await keep(t);
  await deck.journal(packJournal(epoch, 8, ['Cu:1']));
  await takesRounds(t, shown, [CHECK, WHOLE, ['Cu:1 v']], ['old']);
  await deck.journal(packJournal(epoch, 9));
  await takesRounds(t, shown, [CHECK, WHOLE], ['old']);
});

const whole = () => packJournal(epoch, 5, ['Cp:1', 'Cp:2', 'Cp:3']);
const BREAKS = {
  'a gap of one entry': () => packJournal(epoch, 9, ['Cp:4']),
  'a new epoch of the same length': () => packJournal(++epoch, 5, ['Cp:1', 'Cp:2', 'Cp:3']),
  'a journal that has shrunk': () => packJournal(epoch, 5, ['Cp:1', 'Cp:2']),
  'a count that overflows': () => packJournal(epoch, 2n ** 64n - 1n, ['Cp:1', 'Cp:2']),
};
const GARBAGE = {
  'an empty value': () => Buffer.alloc(0),
  'half a header': () => whole().subarray(0, 16),
  'half an entry': () => whole().subarray(0, -4),
  'another format': () => whole().fill(2, 0, 1),
  'entries with no header': () => entriesFor(['Cp:1', 'Cp:2', 'Cp:3', 'Cp:4']),
  'no journal': () => undefined,
};

for (const [name, make] of Object.entries(BREAKS)) {
  t.test(`after ${name}, every card is checked once`, async (t) => {
    await keep(t);
    await deck.put({ 'Cp:10': postCard(1, 'new') });
    await deck.journal(make());
    await takesRounds(
      t,
      shown,
      [CHECK, WHOLE, ['Cp:10'], ['Cp:10 v'], [...CHECK, 'Cu:1']],
      ['new'],
    );
    await takesRounds(t, shown, [CHECK], ['new']);
  });
}

for (const [name, make] of Object.entries(GARBAGE)) {
  t.test(`with ${name}, every card is checked each time`, async (t) => {
    await keep(t);
    await deck.put({ 'Cp:10': postCard(1, 'new') });
    await (make() ? deck.journal(make()) : deck.endJournal());
    t.strictSame(await shown.read(), ['new']);
    await takesRounds(t, shown, [WHOLE, ['Cp:10'], ['Cu:1']], ['new']);
  });
}

t.test('no kept card outlasts its connection', async (t) => {
  await keep(t);
  await deck.put({ 'Cp:10': postCard(1, 'new') });
  deck.node.drop();
  t.strictSame(await whenServed(shown.read), ['new']);
});

t.test('cards of another layout, or under a trust state with none, are not read', async (t) => {
  const { rig, ...changing } = await startDeck(t, { leaseMs: 400 });
  const read = () => changing.lookUp(10);
  await changing.put({ 'Cp:10': postCard(1, 'old'), 'Cu:1': userCard() });
  t.strictSame(await whenServed(read), ['old']);
  for (const layout of [undefined, LAYOUT + 1]) {
    rig.policy.layout = layout;
    await rig.whenPolled();
    t.equal(await read(), SERVICE);
  }
  await changing.put({ 'Cp:10': postCard(1, 'new') }, LAYOUT + 1);
  t.equal(await read(), SERVICE, "the author's is of the old one");
  await changing.put({ 'Cu:1': userCard() }, LAYOUT + 1);
  t.strictSame(await whenServed(read), ['new'], 'though no journal was told');
});

t.test('with no local cache, each card is read whole', async (t) => {
  const bare = await startDeck(t, { cache: { localMb: 0 } });
  const page = { node: bare.node, read: () => bare.lookUp(10) };
  for (const text of ['old', 'new']) {
    await bare.put({ 'Cp:10': postCard(1, text), 'Cu:1': userCard() });
    await takesRounds(t, page, [WHOLE, ['Cp:10 v'], ['Cu:1 v']], [text]);
  }
});

t.test('each worker follows the journal by itself', async (t) => {
  const { rig, ...pair } = await startDeck(t, {
    edit: (config) =>
      config
        .replace(/worker_processes .*;/, 'worker_processes 2;')
        .replace('backlog=4096', 'reuseport')
        .replaceAll('skein_cards statuses;', '$& add_header X-Worker $pid;'),
  });
  await pair.put({ 'Cu:1': userCard() });
  for (const text of ['first', 'second', 'third']) {
    await pair.change({ 'Cp:10': postCard(1, text) });
    const [workers, texts] = [new Set(), new Set()];
    await until(async () => {
      const options = { query: { id: 10 }, headers: { connection: 'close' } };
      const { headers, json } = await rig.http.get('/1.1/statuses/show.json', options);
      if (!headers['x-worker']) return false;
      texts.add(json.text);
      return workers.add(headers['x-worker']).size === 2;
    }, 'a page from each worker');
    t.strictSame([...texts], [text]);
  }
});

t.test("a node's journal speaks for that node's cards alone", async (t) => {
  const pair = await startDeck(t, { nodes: 2 });
  const [good, bad] = pair.rig.nodes;
  const ids = range(12);
  const at = (node) => ids.filter((id) => pair.rig.place(keyOf(`Cp:${id}`))[0].node === node);
  const user = ids.find((id) => pair.rig.place(keyOf(`Cu:${id}`))[0].node === good);
  const posts = (some, text) =>
    Object.fromEntries(some.map((id) => [`Cp:${id}`, postCard(user, text)]));
  t.ok(at(good).length > 0 && at(bad).length > 0);
  await pair.put({ ...posts(ids, 'old'), [`Cu:${user}`]: userCard() });
  t.strictSame(await pair.lookUp(ids), textsOf(ids, 'old'));
  await pair.change(posts(ids, 'told'));
  t.strictSame(await pair.lookUp(ids), textsOf(ids, 'told'));

  await pair.endJournal(bad);
  await pair.put(posts(at(bad), 'untold'));
  good.commands = [];
  t.strictSame(await pair.lookUp(at(bad)), textsOf(at(bad), 'untold'));
  t.strictSame(await pair.lookUp(at(good)), textsOf(at(good), 'told'));
  t.notOk(good.commands.some((command) => !command.includes(':Cj:0 ')));

  await pair.journal(packJournal(2), bad);
  await pair.lookUp(ids);
  bad.reply = (_text, { socket }) => void socket.destroy();
  t.equal(await pair.lookUp(at(bad)), SERVICE, 'what is kept of a failed node is not shown');
  t.strictSame(await pair.lookUp(at(good)), textsOf(at(good), 'told'));
});

t.test('a replica stands in for a node that fails in mid-page', async (t) => {
  const pair = await startDeck(t, { nodes: 2, replicas: 2 });
  const ids = range(12);
  await pair.put({ ...postsOf(ids, 'old'), 'Cu:1': userCard() });
  // Requests take turns between the replicas, sixteen at a time.
  const readAll = async (text) => {
    const pages = [];
    while (pages.length < 34) pages.push(await pair.lookUp(ids));
    t.strictSame(pages, textsOf(pages, textsOf(ids, text)));
  };
  await readAll('old');
  await pair.change(postsOf(ids, 'new'));
  pair.node.reply = (text, { command, socket }) =>
    command.includes(':Cp:') ? void socket.destroy() : text;
  await readAll('new');
});

t.test('a whole page is stale only in an outage, and never one found by a name', async (t) => {
  const { rig, ...lapsed } = await startDeck(t, { leaseMs: 200, cache: { maxStaleSeconds: 600 } });
  const holder = { words: [undefined, 1n] };
  await lapsed.put({
    'Cp:10': postCard(1, 'old'),
    'Cu:1': userCard(0, 'kim'),
    [`Cn:${ownerOfText('kim')}`]: holder,
  });
  const [SHOW, BY_NAME] = ['statuses/show.json?id=10', 'users/show.json?screen_name=Kim'];
  const outcome = async (route) => {
    const { status, headers } = await rig.http.get(`/1.1/${route}`);
    return [status, headers['x-skein-cache'] === 'stale'];
  };
  for (const route of [SHOW, BY_NAME]) await whenServed(() => lapsed.get(route));
  rig.controls[0].reply = () => 'SERVER_ERROR no database\r\n';
  await until(async () => (await lapsed.get(SHOW)) === SERVICE, 'the lease to end');
  rig.serve = (_request, response) => response.writeHead(503).end();
  t.strictSame(await outcome(SHOW), [200, true]);
  t.strictSame(await outcome(BY_NAME), [503, false]);
  await lapsed.change({ 'Cu:1': userCard(Bit.protected) });
  t.strictSame(await outcome(SHOW), [503, false], 'a lock that reached the cache holds');
});
