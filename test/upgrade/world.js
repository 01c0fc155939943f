// What record.js has a release store: something of every kind, in every state.
import { addFollowers, changeFollows, range, removeFollowers } from '../harness/graph.js';
import { act, drained, pauseQueue, post } from '../harness/posts.js';
import { quiet } from '../delivery/hub/subscribers.js';

const BIG = '9223372036854775807';
const [SUSPENDED, ERASED] = ['7', '8'];
const LONGEST_LEASE_SECONDS = 1e9;
const TOPIC = 'https://feeds.example/feeds/6.atom';

export const USERS = [...range(1, 8).map(String), BIG];

export const SETTINGS = {
  publicUrl: new URL(TOPIC).origin,
  'timeline.window': 8,
  'timeline.pullAbove': 100,
  'hub.maxLeaseSeconds': LONGEST_LEASE_SECONDS,
};

const HISTORY = [
  { user_id: 2, text: 'old', created_at: '2019-05-01T09:30:00Z', external_id: 501 },
  { user_id: 3, text: 'old reply', created_at: '2019-05-01T09:31:00Z', reply_to: 501 },
  { user_id: 4, created_at: '2019-05-01T09:45:00Z', repost_of: 501 },
  { user_id: 4, text: 'deleted later', created_at: '2019-06-01T00:00:00Z', external_id: 502 },
];
const IMPORT = {
  job: 'import',
  query: { kind: 'posts' },
  body: HISTORY.map((row) => `${JSON.stringify(row)}\n`).join(''),
};

/** Those from the third on could be taken for one another. */
const NAMES = {
  1: 'Ada',
  [BIG]: 'Жук',
  2: 'kelly',
  3: 'k\u0435lly',
  4: 'kelly\ufe0f',
  5: 'ｋｅｌｌｙ',
};

/** They depend on what no page shows: hidden entries, counters, receipts and taken names. */
export const LATER_CALLS = [
  { job: `users/${SUSPENDED}/restore` },
  IMPORT,
  { as: '6', route: 'friendships/create', form: { user_id: 1 } },
  { as: '6', route: 'friendships/create', form: { user_id: ERASED } },
  { as: '6', route: 'friendships/create', form: { user_id: 5 } },
  { as: '6', route: 'account/update_profile', form: { screen_name: 'ADA' } },
  { as: '3', route: 'account/update_profile', form: { screen_name: NAMES[3], name: 'K' } },
  { as: BIG, route: 'statuses/update', form: { status: 'mine', external_id: BIG } },
  { as: 'service', route: 'idlists/likes/add', form: { owner_id: 0, id: 9 } },
  { admin: 'hub/subscriptions', query: { topic: TOPIC } },
  ...Object.values(NAMES).map((screen_name) => ({ route: 'users/show', query: { screen_name } })),
];

/** Leaves the queue paused, with work in it. */
export async function populate(stack, callback) {
  const others = (user) => USERS.filter((other) => other !== user);
  const pairs = USERS.flatMap((user) => others(user).map((other) => [user, other]));
  await changeFollows(
    stack,
    pairs.filter((_, index) => index % 3 !== 1),
  );
  await addFollowers(stack, 1, range(1000, 1100));
  await removeFollowers(stack, 1, [...range(1450, 200), 2099, 6]);
  for (const [user, screen_name] of Object.entries({ ...NAMES, 7: 'away', 8: 'gone' })) {
    await act(stack, user, 'account/update_profile', { screen_name, name: `"${user}"; é 🧶` });
  }
  for (const user_id of [SUSPENDED, 6, ERASED]) await act(stack, 5, 'blocks/create', { user_id });
  for (const user_id of [4, BIG, 3]) await act(stack, 6, 'mutes/users/create', { user_id });
  await act(stack, 'service', 'idlists/likes/add', { owner_id: 0, id: `9,0,${BIG},4` });
  await act(stack, 'service', 'idlists/likes/remove', { owner_id: 0, id: 9 });

  await stack.job('/admin/import', IMPORT);
  await act(stack, 4, 'statuses/destroy', { external_id: 502 });
  const first = {};
  for (const user of USERS) first[user] = await post(stack, user, { status: `I am ${user}` });
  for (let count = 0; count < 9; count++) await post(stack, 1);
  await post(stack, 2, { status: '=1+1, "@ada" \\ NULL\r\n🧶 @Жук', data: `{"n":"${BIG}"}` });
  await post(stack, BIG, { status: 'mine', external_id: BIG });
  for (const user of ['1', SUSPENDED, ERASED]) {
    await post(stack, 3, { in_reply_to_status_id: first[user] });
    await act(stack, 2, `statuses/retweet/${first[user]}`);
    await act(stack, user, `statuses/retweet/${first[4]}`);
  }
  await stack.job(`/admin/users/${SUSPENDED}/suspend`);
  await stack.job(`/admin/users/${ERASED}/erase`);
  const subscription = { mode: 'subscribe', topic: TOPIC, callback, secret: 'a secret' };
  const fields = Object.entries({ ...subscription, lease_seconds: LONGEST_LEASE_SECONDS });
  await stack.post('/hub', { form: Object.fromEntries(fields.map(([k, v]) => [`hub.${k}`, v])) });
  await quiet(stack);
  await drained(stack);

  await pauseQueue(stack);
  await post(stack, 3, { status: 'not yet delivered' });
  await act(stack, 4, `statuses/destroy/${first[4]}`);
}
