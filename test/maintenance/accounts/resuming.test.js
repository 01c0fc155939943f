import t from 'tap';
import { ACTIONS } from '../../../dist/maintenance/accounts/plans.js';

const HIDING = [
  'evicting posts',
  'hiding from friends',
  'hiding from followers',
  'hiding posts',
  'hiding from blocks',
  'hiding from mutes',
];

/** As released. A job that is half done has stored one of these, and skips all before it. */
const STORED = {
  suspend: HIDING,
  restore: [
    'returning to mutes',
    'returning to blocks',
    'returning posts',
    'returning to followers',
    'returning to friends',
  ],
  erase: [
    ...HIDING,
    'erasing the profile',
    'erasing posts',
    ...['followers', 'friends', 'blocks', 'mutes', 'bars'].flatMap((name) => [
      `erasing from ${name}`,
      `erasing own ${name}`,
    ]),
    'erasing mentions',
    'erasing idempotency keys',
    'erasing the fan-out mode',
    'erasing subscriptions',
  ],
};

for (const [action, stored] of Object.entries(STORED)) {
  t.test(`the phases to ${action} keep their stored names and order`, async (t) => {
    const names = ACTIONS[action].plan.map(([name]) => name);
    t.strictSame(
      names.filter((name) => stored.includes(name)),
      stored,
    );
  });
}
