// Cards that change while a request is under way, and cards that no service would write.
import { connect } from 'node:net';
import t from 'tap';
import { Bit } from '../../dist/api/cards/card.js';
import { channelId } from '../../dist/social/channels/names.js';
import { mintToken } from '../harness/http.js';
import { seededRandom } from '../harness/stack.js';
import { until } from '../harness/until.js';
import { outboxOf, packBox } from './boxes.js';
import {
  circleCard,
  keyOf,
  LAYOUT,
  packJournal,
  postCard,
  SERVICE,
  startDeck,
  u64s,
  userCard,
  viewerCard,
} from './deck.js';
import { ModelList, range } from './model.js';
import { holdReplies } from './peers.js';
import { HANDED_OVER, SECRET } from './rig.js';

const PROTECTED = 1;

const deck = await startDeck(t);
const { rig, node } = deck;
async function putBox(key, facts) {
  await rig.set(key, packBox(key, facts));
  await deck.announce([key]);
}

let lastId = 100;

/** An open author with a post, and a viewer who follows nobody. The worker keeps their cards. */
async function meet(t) {
  const [author, viewer, old, next] = range(4).map(() => ++lastId);
  await deck.put({
    [`Cp:${old}`]: postCard(author, 'old'),
    [`Cu:${author}`]: userCard(),
    [`Cv:${viewer}`]: viewerCard(),
    [`Cc:${viewer}`]: circleCard(),
  });
  t.strictSame(await deck.lookUp(old, { as: viewer }), ['old']);
  return { author, viewer, old, next };
}

const mentionsCard = (ids) => ({ words: [0n], parts: [u64s(ids), new Uint8Array(ids.length)] });
const unreadCard = (actors) => ({ words: [0n], parts: [u64s(actors)] });

const CLOSINGS = {
  'a lock': ({ author }) => ({ [`Cu:${author}`]: userCard(Bit.protected) }),
  'a block': ({ author, viewer }) => ({ [`Cv:${viewer}`]: viewerCard([author]) }),
};

for (const [name, closing] of Object.entries(CLOSINGS)) {
  /** Once a request has read `get`, access closes, and then the author writes. */
  const closeAfter = (get, cast, id = cast.next) =>
    deck.after(get, async () => {
      await deck.change(closing(cast));
      await deck.change({ [`Cp:${id}`]: postCard(cast.author, 'secret') });
    });

  t.test(`a post that follows ${name} is not shown to a read under way`, async (t) => {
    const cast = await meet(t);
    closeAfter('Cj:0', cast);
    t.strictSame(await deck.lookUp(cast.next, { as: cast.viewer }), []);
  });

  t.test(`nor is an edit that follows ${name}`, async (t) => {
    const cast = await meet(t);
    await deck.change({ [`Cp:${cast.old}`]: postCard(cast.author, 'edited') });
    closeAfter(`Cp:${cast.old}`, cast, cast.old);
    t.strictSame(await deck.lookUp(cast.old, { as: cast.viewer }), []);
  });

  t.test(`nor a repost's original that follows ${name}`, async (t) => {
    const [cast, reposter] = [await meet(t), await meet(t)];
    const repost = `Cp:${reposter.next}`;
    await deck.put({ [repost]: postCard(reposter.author, 'RT', { original: cast.next }) });
    closeAfter(repost, cast);
    t.strictSame(await deck.lookUp(reposter.next, { as: cast.viewer }), []);
  });

  t.test(`nor a like that follows ${name}`, async (t) => {
    const cast = await meet(t);
    const likers = () =>
      deck.get(`statuses/favoriters/ids.json?id=${cast.old}`, { as: cast.viewer });
    async function putLikers(ids) {
      const list = new ModelList(cast.old, ids, 'Llike');
      await rig.store(list);
      await deck.announce([list.key]);
    }
    async function getsFor(wanted) {
      node.commands = [];
      t.strictSame((await likers()).ids, wanted);
      return node.commands.filter((command) => command.includes(':Cj:0 ')).length;
    }
    await putLikers([1]);
    await getsFor([1]);
    t.equal(await getsFor([1]), 2, 'a kept list needs no second verdict');
    deck.after('Cj:0', async () => {
      await deck.change(closing(cast));
      await putLikers([1, 2]);
    });
    t.equal(await likers(), SERVICE);
  });

  t.test(`nor a mention that is read in place of a deleted one, after ${name}`, async (t) => {
    const [cast, other] = [await meet(t), await meet(t)];
    await deck.put({
      [`Cm:${cast.viewer}`]: mentionsCard([other.next, other.old, cast.next]),
      [`Cp:${other.next}`]: { bits: Bit.gone },
    });
    // So that its author's card is the last get of the first two posts.
    await deck.change({ [`Cu:${other.author}`]: userCard() });
    closeAfter(`Cu:${other.author}`, cast);
    const options = { as: cast.viewer };
    t.strictSame(await deck.get('statuses/mentions_timeline.json?count=2', options), ['old']);
  });
}

t.test('what a user does after locking is not counted by a read under way', async (t) => {
  const cast = await meet(t);
  const unread = () => deck.get('notifications/unread.json', { as: cast.viewer });
  deck.after('Cj:0', async () => {
    await deck.change(CLOSINGS['a lock'](cast));
    await deck.change({ [`Cb:${cast.viewer}`]: unreadCard([cast.author]) });
  });
  t.strictSame(await unread(), { unread_count: 0 });
  await deck.change({ [`Cu:${cast.author}`]: userCard() });
  t.strictSame(await unread(), { unread_count: 1 });
});

t.test("a channel's new ids are not shown under a verdict from before it closed", async (t) => {
  const channel = 'group:club';
  const [card, box] = [`Ch:${channelId(channel)}`, outboxOf(-channelId(channel))];
  const ids = () => deck.get('channels/timeline/ids.json', { query: { channel } });
  await deck.put({ [card]: { parts: [channel] } });
  await putBox(box, { ids: [10] });
  t.strictSame((await ids()).ids, ['10']);
  await putBox(box, { ids: [20, 10] });
  deck.after('Cj:0', async () => {
    await deck.change({ [card]: { bits: Bit.protected, parts: [channel] } });
    await putBox(box, { ids: [30, 20, 10] });
  });
  t.equal(await ids(), SERVICE);
});

t.test('a repost is never spliced with an original that it was not made from', async (t) => {
  const { author, old, next } = await meet(t);
  const repost = (text, basis) => ({
    [`Cp:${next}`]: postCard(author, text, { original: old, basis }),
  });
  await deck.put(repost('RT old', 0));
  // So that the original is read anew.
  await deck.change({ [`Cp:${old}`]: postCard(author, 'old') });
  deck.after(`Cp:${next}`, () =>
    deck.change({ [`Cp:${old}`]: postCard(author, 'new', { basis: 1 }) }),
  );
  t.equal(await deck.lookUp(next), SERVICE);
  await deck.put(repost('RT new', 1));
  t.strictSame(await deck.lookUp(next), ['RT new'], 'though no journal was told');
});

t.test('a card that goes between its check and its get is a miss', async (t) => {
  const { author, old } = await meet(t);
  await deck.put({ [`Cp:${old}`]: postCard(author, 'new') });
  // After a gap, a kept card is checked first.
  await deck.journal(packJournal(2));
  deck.after(`Cp:${old}`, () => deck.drop(`Cp:${old}`));
  t.equal(await deck.lookUp(old), SERVICE);
});

t.test("a follower's circle counts only if it has the layout of the trust state", async (t) => {
  const bare = await startDeck(t, { layout: undefined });
  const [author, viewer] = [++lastId, ++lastId];
  async function idsWith(one, followed, layout) {
    const key = outboxOf(author);
    await one.rig.set(key, packBox(key, { ids: [10], guards: PROTECTED }));
    await one.put({ [`Cc:${viewer}`]: circleCard(followed) }, layout);
    await one.announce([keyOf(`Cc:${viewer}`)]);
    const page = await one.get(`statuses/user_timeline/ids.json?user_id=${author}`, { as: viewer });
    return page.ids ?? page;
  }
  t.strictSame(await idsWith(deck, [author], LAYOUT), ['10']);
  t.equal(await idsWith(deck, [], LAYOUT), SERVICE);
  t.equal(await idsWith(deck, [author], LAYOUT + 1), SERVICE);
  await deck.put({ [`Cc:${viewer}`]: circleCard([author]) });
  const path = `statuses/user_timeline/ids.json?user_id=${author}`;
  t.strictSame((await deck.get(path, { as: viewer })).ids, ['10'], 'though no journal was told');
  for (const layout of [LAYOUT, 0]) t.equal(await idsWith(bare, [author], layout), SERVICE);
});

t.test('a client may go away in any round', async (t) => {
  for (const kind of ['Cj', 'Cp', 'Cu']) {
    const [post, author] = [++lastId, ++lastId];
    await deck.put({ [`Cp:${post}`]: postCard(author, 'text'), [`Cu:${author}`]: userCard() });
    const client = connect(rig.port, '127.0.0.1');
    const gone = new Promise((resolve) =>
      deck.after(`${kind}:${{ Cj: 0, Cp: post, Cu: author }[kind]}`, () => {
        client.resetAndDestroy();
        resolve();
      }),
    );
    client.write(`GET /1.1/statuses/show/${post}.json HTTP/1.1\r\nHost: localhost\r\n\r\n`);
    await gone;
    t.strictSame(await deck.lookUp(post), ['text']);
  }
});

t.test('requests that wait together each get their own page', async (t) => {
  const casts = [await meet(t), await meet(t), await meet(t)];
  for (const { old, author } of casts)
    await deck.change({ [`Cp:${old}`]: postCard(author, String(old)) });
  node.commands = [];
  const release = holdReplies(node);
  const pages = Promise.all(casts.map(({ old, viewer }) => deck.lookUp(old, { as: viewer })));
  await until(() => node.commands.length > 0);
  release();
  t.strictSame(
    await pages,
    casts.map(({ old }) => [String(old)]),
  );
});

t.test('a card with far more ids than the service writes is left to the service', async (t) => {
  const { author, viewer, old } = await meet(t);
  await deck.put({
    [`Cm:${viewer}`]: mentionsCard(Array(5000).fill(old)),
    [`Cb:${viewer}`]: unreadCard(Array(5000).fill(author)),
  });
  for (const route of ['statuses/mentions_timeline.json', 'notifications/unread.json'])
    t.equal(await deck.get(route, { as: viewer }), SERVICE);
});

t.test('random cards with good checksums give a page or a miss, and no fault', async (t) => {
  const random = seededRandom('cards');
  const ids = [1, 2, 3];
  const word = () => random.pick([...ids, ...ids, 0, undefined]);
  const part = () =>
    random.pick([
      '',
      '"a",',
      ',,{"a":',
      '\0'.repeat(3),
      u64s(ids),
      u64s([3, 3, 1]),
      'a'.repeat(999),
    ]);
  const card = () => ({
    bits: random.pick([0, 24, 24, random.below(256)]),
    words: range(4)
      .map((at) => (at > 2 && random.chance(0.7) ? undefined : word()))
      .map((one) => (one === undefined ? one : BigInt(one))),
    parts: range(4).map(part),
  });
  const routes = [
    'statuses/lookup.json?id=1,2,3&tweet_mode=extended',
    'statuses/mentions_timeline.json?count=2',
    'statuses/favoriters/ids.json?id=1&kind=a',
    'users/lookup.json?user_id=1,2,3',
    'notifications/unread.json',
  ];
  const outcomes = new Set();
  for (let round = 0; round < 25; round++) {
    const names = [
      'Cv:1',
      'Cc:1',
      'Cm:1',
      'Cb:1',
      ...ids.flatMap((id) => [`Cp:${id}`, `Cu:${id}`]),
    ];
    await deck.change(Object.fromEntries(names.map((name) => [name, card()])));
    // The bodies are no JSON, which the rig's client would insist on.
    for (const route of routes) {
      const reply = await fetch(`${rig.http.url}/1.1/${route}`, {
        headers: { authorization: `Bearer ${mintToken(SECRET, 1)}`, connection: 'close' },
      });
      await reply.arrayBuffer();
      outcomes.add(reply.status);
    }
  }
  t.strictSame([...outcomes].sort(), [200, HANDED_OVER]);
});
