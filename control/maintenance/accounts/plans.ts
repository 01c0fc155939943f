import { appendToLog } from '../../store/log/log.js';
import { exclusively } from '../../delivery/hub/state.js';
import { revokeSomeOf } from '../../delivery/hub/subscriptions.js';
import { isPagedKind, Kind } from '../../store/lists/list.js';
import { HiddenKind, TimelineKind } from '../../social/posts/post.js';
import { emptyOwn, hideFrom, hideFromMutes, purgeBars, purgeFrom, returnTo } from './lists.js';
import { START, type Phase } from './phase.js';
import { evictPosts, hidePosts, purgePosts, returnPosts } from './posts.js';

const ROWS_PER_TURN = 2000;

const purgeProfile: Phase = async ({ sql, account }) => {
  await sql.run(`DELETE FROM users WHERE id = ${account}`);
  return { entry: await appendToLog(sql, { lists: [], profiles: [String(account)] }) };
};

const purgeSubscriptions: Phase = async ({ account, hubPool }) => {
  const ended = await exclusively(hubPool, (sql) => revokeSomeOf(sql, account));
  return ended > 0 ? { next: START } : {};
};

/** For rows that no cache holds. `rows` ends with the column that names the account. */
const purgeRows =
  (rows: string): Phase =>
  async ({ sql, account }) => {
    const { affectedRows } = await sql.run(
      `DELETE FROM ${rows} = ${account} LIMIT ${ROWS_PER_TURN}`,
    );
    return affectedRows === ROWS_PER_TURN ? { next: START } : {};
  };

type Plan = [name: string, phase: Phase][];

const GRAPH_LISTS = Object.entries(Kind).filter(([, kind]) => isPagedKind(kind));

// Mutes go last and come back first, so that nobody sees what they muted in between. Reposts move
// only while nobody follows the account, since nothing rebuilds its followers' homes for them.
const HIDING: Plan = [
  ['evicting posts', evictPosts],
  ['hiding from friends', hideFrom(Kind.friends, Kind.followers)],
  ['hiding from followers', hideFrom(Kind.followers, Kind.friends)],
  ['hiding posts', hidePosts],
  ['hiding from blocks', hideFrom(Kind.blocks, Kind.bars)],
  ['hiding from mutes', hideFromMutes],
];

const RETURNING: Plan = [
  ['returning to mutes', returnTo(Kind.mutes)],
  ['returning to blocks', returnTo(Kind.blocks)],
  ['returning posts', returnPosts],
  ['returning to followers', returnTo(Kind.followers)],
  ['returning to friends', returnTo(Kind.friends)],
];

const PURGING: Plan = [
  ['erasing the profile', purgeProfile],
  ['erasing posts', purgePosts],
  ...GRAPH_LISTS.flatMap(([name, kind]): Plan => [
    [`erasing from ${name}`, purgeFrom(kind)],
    [`erasing own ${name}`, emptyOwn(kind)],
  ]),
  ['erasing from bars', purgeBars],
  ['erasing own bars', emptyOwn(Kind.bars)],
  [
    'erasing mentions',
    purgeRows(
      `timelines WHERE kind IN ('${TimelineKind.mentions}', '${HiddenKind.mentions}') AND owner`,
    ),
  ],
  ['erasing idempotency keys', purgeRows('idempotency_keys WHERE owner')],
  ['erasing the fan-out mode', purgeRows('pulled_authors WHERE id')],
  ['erasing subscriptions', purgeSubscriptions],
];

/** Each action's state while it runs, its state afterwards, and its phases. Their names are stored. */
export const ACTIONS = {
  suspend: { during: 'suspending', after: 'suspended', plan: HIDING },
  restore: { during: 'restoring', after: 'active', plan: RETURNING },
  erase: { during: 'erasing', after: 'erased', plan: [...HIDING, ...PURGING] },
} as const;

export type Action = keyof typeof ACTIONS;

export type State = (typeof ACTIONS)[Action]['during' | 'after'];

export const ACTION_NAMES = Object.keys(ACTIONS) as Action[];

export const actionDuring = (state: State): Action | undefined =>
  ACTION_NAMES.find((action) => ACTIONS[action].during === state);
