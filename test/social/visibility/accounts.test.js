// SQL, the flag in memory and the module agree on which accounts and posts are shown.
import t from 'tap';
import { readPosts } from '../../../dist/social/posts/queries.js';
import * as accounts from '../../../dist/social/visibility/accounts.js';
import { isShownPost } from '../../../dist/social/visibility/posts.js';
import { Database } from '../../../dist/store/sql/database.js';
import { range, whenWarm } from '../../harness/graph.js';
import { postMany, USER_TIMELINE } from '../../harness/posts.js';
import { seededRandom, startStack } from '../../harness/stack.js';

const stack = await startStack(null);
const database = new Database(stack.settings);
t.teardown(() => database.close().finally(() => stack.stop()));

const random = seededRandom('withheld accounts');
const users = range(1, 6);
const postIds = await postMany(stack, users);
const timelineOf = (user_id) => [USER_TIMELINE, { as: 'service', query: { user_id } }];
for (const user of users) await whenWarm(stack, ...timelineOf(user));

const [suspended, erased, restored] = random.shuffled(users);
await stack.job(`/admin/users/${suspended}/suspend`);
await stack.job(`/admin/users/${erased}/erase`);
await stack.job(`/admin/users/${restored}/suspend`);
await stack.job(`/admin/users/${restored}/restore`);

const { reads: sql } = database;
const FORMS = {
  'the account in memory': async (user) =>
    accounts.isShownAccount(await accounts.readAccount(sql, BigInt(user))),
  'the account in SQL': async (user) =>
    (await stack.sql(`SELECT 1 FROM DUAL WHERE ${accounts.shownAccountsSql(user)}`)).length > 0,
  'its post past the cache': async (_, index) =>
    isShownPost((await readPosts(sql, [BigInt(postIds[index])]))[0]),
  'its post through the cache': async (_, index) =>
    (await stack.get(`/1.1/statuses/show/${postIds[index]}.json`, { as: 'service' })).status ===
    200,
  'its timeline through the module': async (user) =>
    (await stack.get(...timelineOf(user))).status === 200,
};

const shown = users.map((user) => user !== suspended && user !== erased);
for (const [name, form] of Object.entries(FORMS)) {
  t.test(name, async (t) => t.strictSame(await Promise.all(users.map(form)), shown));
}
