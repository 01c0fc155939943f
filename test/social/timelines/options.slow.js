// A home's options against a model, from the module, the cache and SQL alike.
import t from 'tap';
import { follow, fromModule, range, whenWarm } from '../../harness/graph.js';
import { act, drained, HOME, homeOf, pauseQueue, post, resumeQueue } from '../../harness/posts.js';
import { seededRandom } from '../../harness/random.js';
import { idsOf, read, repost } from '../../harness/social.js';
import { startStack } from '../../harness/stack.js';

const stack = await startStack(t, {
  set: { reads: 'token', writes: 'token', 'timeline.window': 25, 'timeline.pullAbove': 2 },
});

const USERS = range(1, 9);
const READERS = [1, 2, 3];
const OPTIONS = [
  {},
  { replies: 'followed' },
  { collapse: true },
  { replies: 'followed', collapse: true },
  { collapse: true, exclude_replies: true },
];

function modelHome(
  { entries, follows, mutes, tags },
  reader,
  { replies, collapse, exclude_replies },
) {
  const follower = (user) => follows.has(`${reader} ${user}`);
  const hidden = (user) => mutes.has(`${reader} ${user}`);
  const belonging = entries.filter(({ author, only, tag, original, answers }) => {
    const comes =
      (!only && (author === reader || follower(author))) || tags.has(`${reader} ${tag}`);
    if (!comes || hidden(author) || hidden(original?.author) || hidden(answers)) return false;
    if (answers === undefined) return true;
    return (
      !exclude_replies && (!replies || [reader, author].includes(answers) || follower(answers))
    );
  });
  const subject = ({ id, original }) => original?.id ?? id;
  return belonging
    .filter(
      (entry) => !collapse || belonging.find((one) => subject(one) === subject(entry)) === entry,
    )
    .map(({ id }) => id)
    .reverse();
}

async function write(world, random) {
  const author = random.pick(USERS);
  const plain = world.entries.filter(({ original }) => !original);
  const target = random.pick(random.between(0, 3) === 0 ? plain : plain.slice(-6));
  const roll = target ? random.between(0, 9) : 0;
  if (roll < 5) {
    const tag = random.pick([undefined, undefined, 'a', 'b']);
    const only = tag !== undefined && random.between(0, 3) === 0;
    const parent = roll >= 3 ? target : undefined;
    const form = {
      status: tag ? `#${tag}` : 'hi',
      channels_only: only,
      in_reply_to_status_id: parent?.id,
    };
    world.entries.push({
      id: await post(stack, author, form),
      author,
      tag,
      only,
      answers: parent?.author,
    });
  } else if (roll < 9) {
    const id = await repost(stack, author, target.id);
    if (!world.entries.some((entry) => entry.id === id))
      world.entries.push({ id, author, original: target });
  } else {
    const doomed = random.pick(world.entries.slice(-20));
    await act(stack, doomed.author, 'statuses/destroy', { id: doomed.id });
    world.entries = world.entries.filter((entry) => entry !== doomed && entry.original !== doomed);
  }
}

async function toggle(set, reader, target, routes, form) {
  const had = set.delete(`${reader} ${target}`);
  if (!had) set.add(`${reader} ${target}`);
  await act(stack, reader, routes[Number(had)], form);
}

async function changeCircle({ follows, mutes, tags }, random) {
  const reader = random.pick(READERS);
  const user_id = random.pick(USERS.filter((user) => user !== reader));
  const [roll, tag] = [random.between(0, 9), random.pick(['a', 'b'])];
  if (roll < 6)
    await toggle(follows, reader, user_id, ['friendships/create', 'friendships/destroy'], {
      user_id,
    });
  else if (roll < 7)
    await toggle(mutes, reader, user_id, ['mutes/users/create', 'mutes/users/destroy'], {
      user_id,
    });
  else
    await toggle(tags, reader, tag, ['channels/follow', 'channels/unfollow'], {
      channel: `tag:${tag}`,
    });
}

t.test('pages joined equal the model, whoever answers', async (t) => {
  const random = seededRandom('home options');
  const world = { entries: [], follows: new Set(), mutes: new Set(), tags: new Set() };
  let collapsedByModule = 0;
  for (let round = 0; round < 7; round++) {
    for (let n = 0; n < (round === 0 ? 30 : 2); n++) await changeCircle(world, random);
    for (const as of READERS) await homeOf(stack, as);
    for (let n = 0; n < 30; n++) await write(world, random);
    await drained(stack);
    for (const as of READERS) {
      for (const options of OPTIONS) {
        const wanted = modelHome(world, as, options);
        const label = `round ${round}, reader ${as}, ${JSON.stringify(options)}`;
        t.strictSame(await homeOf(stack, as, { ...options, count: 7 }), wanted, label);
        const query = { ...options, count: 4 };
        const [direct, served] = [
          await stack.direct.get(HOME, { as, query }),
          await stack.get(HOME, { as, query }),
        ];
        t.equal(served.text, direct.text);
        if (options.collapse && fromModule(served)) collapsedByModule++;
        const at = Math.min(random.between(0, 30), wanted.length - 1);
        const above = await read(stack, as, 'statuses/home_timeline', {
          ...query,
          min_id: wanted[at],
        });
        t.strictSame(idsOf(above), wanted.slice(Math.max(at - 4, 0), at));
      }
    }
  }
  t.ok(collapsedByModule > 10, `the module collapsed ${collapsedByModule} pages`);
});

t.test('a repost does not show ahead of an older one that is still on its way', async (t) => {
  await follow(stack, 20, 21);
  const id = await post(stack, 22);
  const options = { as: 20, query: { collapse: true } };
  await drained(stack);
  await whenWarm(stack, HOME, options);
  await pauseQueue(stack);
  const [first, own] = [await repost(stack, 21, id), await repost(stack, 20, id)];
  const { ids, poll_since_id } = (await stack.get(HOME, options)).json;
  t.strictSame([ids, BigInt(poll_since_id) < BigInt(first)], [[], true]);
  await resumeQueue(stack);
  await drained(stack);
  t.strictSame((await whenWarm(stack, HOME, options)).json.ids, [first]);
  await act(stack, 21, 'statuses/unretweet', { id });
  await drained(stack);
  t.strictSame((await whenWarm(stack, HOME, options)).json.ids, [own]);
});
