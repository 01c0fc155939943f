// What the links of schema 13 must be, and do to a home, worked out from an older schema's rows.
import { act, homeOf } from '../harness/posts.js';

const answered = (post) => (post?.reply_to_user !== post?.author && post.reply_to_user) || null;

/** For rows of `posts` with ids as strings: [id, link] of each live one that has a link. */
export const linksOf = (posts) =>
  posts
    .filter(({ deleted }) => !Number(deleted))
    .map((post) => [post.id, post.original_id ?? answered(post)])
    .filter(([, link]) => link !== null);

/** `query` gives a statement's rows, as objects with ids as strings. */
export async function checkLinks(t, query, posts) {
  const rows = await query('SELECT id, link FROM timelines WHERE link IS NOT NULL ORDER BY id');
  t.ok(rows.length > 0);
  t.strictSame(
    rows.map(({ id, link }) => [id, link]),
    linksOf(posts),
    'the links',
  );
}

/** `homes` has each reader's ids as a release gave them, with no rule for replies or repeats. */
export async function checkHomes(t, stack, posts, homes) {
  const byId = new Map(posts.map((post) => [post.id, post]));
  const originalOf = (id) => byId.get(id)?.original_id ?? id;
  const dropped = { repeats: 0, replies: 0 };
  for (const [as, home] of homes) {
    const collapsed = home.filter(
      (id) => id === home.findLast((other) => originalOf(other) === originalOf(id)),
    );
    t.strictSame(await homeOf(stack, as, { collapse: true }), collapsed, `${as}, collapsed`);
    dropped.repeats += home.length - collapsed.length;

    const users = new Set(home.map((id) => answered(byId.get(id))));
    const user_id = [...users].findLast((user) => homes.has(user) && user !== as);
    if (!user_id) continue;
    const others = home.filter(
      (id) => ![id, originalOf(id)].some((one) => byId.get(one)?.author === user_id),
    );
    const left = others.filter((id) => answered(byId.get(id)) !== user_id);
    await act(stack, as, 'mutes/users/create', { user_id });
    t.strictSame(await homeOf(stack, as), left, `${as}, muting ${user_id}`);
    dropped.replies += others.length - left.length;
  }
  t.ok(dropped.repeats > 0 && dropped.replies > 0, 'both rules left something out');
}
