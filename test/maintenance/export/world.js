// A small deployment with a bit of everything, and what a client can see of it.
import { allPages, changeFollows, range, succeeded } from '../../harness/graph.js';
import { act, drained, HOME, post, timelinePages, USER_TIMELINE } from '../../harness/posts.js';
import { seededRandom } from '../../harness/stack.js';

export const BIG = '9223372036854775807';
export const USERS = [...range(1, 8).map(String), BIG];
export const AWKWARD = ' =1+1, "quoted"; it\'s \\ NULL\n#second line \u{1f9f6} \ufffd @ada ';

/** Gives the ids of the posts that it made. */
export async function populate(stack) {
  const random = seededRandom(6);
  const changes = range(0, 120).flatMap(() => {
    const [source_id, target_id] = [random.pick(USERS), random.pick(USERS)];
    // Times that disagree with the order, and often tie.
    const created_at = `2020-01-0${random.pick([1, 2, 3])}T00:00:00Z`;
    const action = random.pick(['create', 'create', 'create', 'destroy']);
    return source_id === target_id ? [] : { action, source_id, target_id, created_at };
  });
  succeeded(await stack.post('/1.1/friendships/batch.json', { as: 'service', json: { changes } }));
  await changeFollows(
    stack,
    range(0, 4500).map((n) => [100 + ((n * 7919) % 4500), 1]),
  );
  await act(stack, 1, 'account/update_profile', { screen_name: 'Ada', name: 'Ada; "A", L|ove' });
  await act(stack, BIG, 'account/update_profile', { screen_name: 'Жук' });
  for (const user_id of [8, 6, 7]) await act(stack, 5, 'blocks/create', { user_id });
  for (const user_id of [4, BIG, 3]) await act(stack, 6, 'mutes/users/create', { user_id });
  await act(stack, 'service', 'idlists/likes/add', { owner_id: 0, id: `9,0,${BIG},4` });

  const deleted = await post(stack, 2);
  const plain = await post(stack, 2, { status: AWKWARD, data: `{"n":${BIG}}` });
  const named = await post(stack, BIG, { external_id: BIG });
  const replies = [
    await post(stack, 3, { in_reply_to_status_id: plain }),
    await post(stack, 4, { in_reply_to_status_id: named }),
  ];
  for (const id of [plain, named]) await act(stack, 1, `statuses/retweet/${id}`);
  await act(stack, 2, `statuses/destroy/${deleted}`);
  await drained(stack);
  return [plain, named, ...replies];
}

/** With `cursors` off, only what does not depend on positions and on deleted posts. */
export async function observe(stack, { users = USERS, cursors = true } = {}) {
  const seen = {};
  const keep = (pages) => (cursors ? pages : pages.flatMap(({ ids }) => ids));
  for (const as of users) {
    for (const list of ['followers', 'friends', 'blocks', 'mutes/users']) {
      const query = { user_id: as, count: list === 'followers' && as === '1' ? 1500 : 3 };
      seen[`${list} ${as}`] = keep(await allPages(stack, `/1.1/${list}/ids.json`, { as, query }));
    }
    for (const path of [HOME, USER_TIMELINE]) {
      seen[`${path} ${as}`] = keep(await timelinePages(stack, path, as, { user_id: as }));
    }
    for (const route of ['users/show', 'statuses/user_timeline', 'statuses/mentions_timeline']) {
      seen[`${route} ${as}`] = (await stack.get(`/1.1/${route}.json?user_id=${as}`, { as })).text;
    }
  }
  const likes = { as: 'service', query: { owner_id: 0, count: 3 } };
  seen.likes = keep(await allPages(stack, '/1.1/idlists/likes/ids.json', likes));
  return seen;
}
