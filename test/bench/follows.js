// Durable follows a second through nginx, beside Express with one transaction for each.
import { Kind } from '../../dist/store/lists/list.js';
import { seededRandom } from '../harness/random.js';
import { startExpressFollows } from './peers/express-follows.js';
import { compareEdgeWrites } from './rig/edge-writes.js';

const ACCOUNTS = 10_000;

const FOLLOWS = {
  title: 'Follows',
  noun: 'follows',
  target: 'account',
  route: '/1.1/friendships/create.json?user_id=',
  kind: Kind.followers,
  startPeer: startExpressFollows,
  makeTargets: () => Array.from({ length: ACCOUNTS + 1 }, seededRandom('accounts').id),
};

export const run = (options = {}) => compareEdgeWrites(FOLLOWS, options);
