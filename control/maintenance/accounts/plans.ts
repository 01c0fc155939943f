import { destroyList, readEveryMember } from '../../social/curated/writes.js';
import { applyWrites } from '../../social/writes/commit.js';
import { lockNotifier } from '../../social/notifications/notifier.js';
import { owePrivacy, readProtected } from '../../social/users/protection.js';
import { appendToLog, lockLog } from '../../store/log/log.js';
import { exclusively } from '../../delivery/hub/state.js';
import { revokeSomeOf } from '../../delivery/hub/subscriptions.js';
import { KIND_ROWS, KINDS, type KindRow } from '../../store/lists/kinds.js';
import { HiddenKind, TimelineKind } from '../../social/posts/post.js';
import { leaveIdLists } from './id-lists.js';
import { emptyOwn, hideFrom, ownIds, purgeFrom, removeFrom, returnTo } from './lists.js';
import { selectIds, START, type Phase } from './phase.js';
import { evictPosts, hidePosts, purgePosts, purgeReactionsTo, returnPosts } from './posts.js';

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

/** The notifier adds none once it has seen the account's state, and this waits for its turn to end. */
const purgeNotices =
  (table: string): Phase =>
  async (turn) => {
    await lockNotifier(turn.sql);
    return purgeRows(`${table} WHERE owner`)(turn);
  };

/** An account that went public meanwhile has yet to accept this one's request. */
const renewRequests: Phase = async (turn) => {
  const { sql } = turn;
  const { ids, next } = await ownIds(turn, KINDS['outgoing-requests']);
  const closed = await readProtected(sql, ids);
  const open = ids.filter((id) => !closed.has(id));
  if (open.length === 0) return { next };
  await owePrivacy(sql, open, (await lockLog(sql)).seq + 1);
  return { next, entry: await appendToLog(sql, { lists: [] }) };
};

const purgeCuratedLists: Phase = async ({ sql, account }) => {
  const [id] = await selectIds(
    sql,
    `SELECT id FROM curated_lists WHERE owner = ${account} LIMIT 1`,
  );
  if (id === undefined) return {};
  const write = destroyList({ id, owner: account }, await readEveryMember(sql, id));
  const { entry } = await applyWrites(sql, [write], { imported: true });
  return { entry, next: START };
};

type Plan = [name: string, phase: Phase][];

const forEach = (kinds: KindRow[], doing: string, phase: (kind: KindRow) => Phase): Plan =>
  kinds.map((kind) => [`${doing} ${kind.name}`, phase(kind)]);

/** An account is found in others' lists through its own, so these are in the order of those. */
const HIDDEN_IN = KIND_ROWS.map((own) => (own.opposite ? KINDS[own.opposite] : own)).filter(
  ({ idsAreUsers, outlastsSuspension }) => idsAreUsers && !outlastsSuspension,
);
const TIES = HIDDEN_IN.filter(({ shields }) => !shields);
const SHIELDS = HIDDEN_IN.filter(({ shields }) => shields);

// Shields go last and come back first, so that nobody sees what they muted in between. Reposts move
// only while nobody follows the account, since nothing rebuilds its followers' homes for them.
const HIDING: Plan = [
  ['evicting posts', evictPosts],
  ...forEach(TIES, 'hiding from', hideFrom),
  ['hiding posts', hidePosts],
  ...forEach(SHIELDS, 'hiding from', hideFrom),
];

const RETURNING: Plan = [
  ...forEach(SHIELDS, 'returning to', returnTo).reverse(),
  ['returning posts', returnPosts],
  ...forEach(TIES, 'returning to', returnTo).reverse(),
  ['renewing requests', renewRequests],
];

function erasing(kind: KindRow): Plan {
  const plan: Plan = [];
  const eraseFrom = kind.outlastsSuspension ? removeFrom : purgeFrom;
  if (kind.idsAreUsers) plan.push([`erasing from ${kind.name}`, eraseFrom(kind)]);
  if (kind.ownerIsUser) plan.push([`erasing own ${kind.name}`, emptyOwn(kind)]);
  return plan;
}

/** It stays the last, since an account that is erased already goes through it alone. */
export const ID_LISTS_PHASE = 'erasing from id lists';

const PURGING: Plan = [
  ['erasing the profile', purgeProfile],
  ['erasing reactions to posts', purgeReactionsTo],
  ['erasing posts', purgePosts],
  ...KIND_ROWS.flatMap(erasing),
  [
    'erasing mentions',
    purgeRows(
      `timelines WHERE kind IN ('${TimelineKind.mentions}', '${HiddenKind.mentions}') AND owner`,
    ),
  ],
  ['erasing idempotency keys', purgeRows('idempotency_keys WHERE owner')],
  ['erasing the fan-out mode', purgeRows('pulled_authors WHERE id')],
  ['erasing subscriptions', purgeSubscriptions],
  ['erasing notifications', purgeNotices('notices')],
  ['erasing groups of notifications', purgeNotices('notice_groups')],
  ['erasing curated lists', purgeCuratedLists],
  ['erasing the mark', purgeRows('notice_marks WHERE owner')],
  ['erasing what privacy owed', purgeRows('owed_privacy WHERE id')],
  [ID_LISTS_PHASE, leaveIdLists],
];

/**
 * Each action's state while it runs, its state afterwards, and its phases. A job stores the name
 * of its phase, so phases keep their names and their order.
 */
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
