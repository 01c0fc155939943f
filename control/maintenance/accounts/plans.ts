import { appendToLog } from '../../store/log/log.js';
import { exclusively } from '../../delivery/hub/state.js';
import { revokeSomeOf } from '../../delivery/hub/subscriptions.js';
import { KIND_ROWS, KINDS, type KindRow } from '../../store/lists/kinds.js';
import { HiddenKind, TimelineKind } from '../../social/posts/post.js';
import { emptyOwn, hideFrom, purgeFrom, removeFrom, returnTo } from './lists.js';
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
];

function erasing(kind: KindRow): Plan {
  const plan: Plan = [];
  const eraseFrom = kind.outlastsSuspension ? removeFrom : purgeFrom;
  if (kind.idsAreUsers) plan.push([`erasing from ${kind.name}`, eraseFrom(kind)]);
  if (kind.ownerIsUser) plan.push([`erasing own ${kind.name}`, emptyOwn(kind)]);
  return plan;
}

const PURGING: Plan = [
  ['erasing the profile', purgeProfile],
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
