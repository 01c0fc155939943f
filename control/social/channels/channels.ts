// Following channels, closing them, and what a viewer may know of one.
import { ApiError } from '../../base/errors.js';
import type { EdgeChange } from '../../store/lists/edges.js';
import { KINDS } from '../../store/lists/kinds.js';
import { InnerKind, Kind } from '../../store/lists/list.js';
import type { Sql } from '../../store/sql/pool.js';
import { changeEdges } from '../graph/edges.js';
import { holdsSql } from '../visibility/barriers.js';
import type { Viewer } from '../visibility/viewer.js';
import type { Write } from '../writes/write.js';
import { channelId, isTag } from './names.js';
import { closedToOutsiders, membership, nameClash, noSuchChannel, type Channel } from './store.js';

const FOLLOWERS = Kind['channel-followers'];

export interface ChannelView extends Channel {
  followers: number;
  posts: number;
  following: boolean;
}

/** Only a service makes a follower of a closed channel. */
export function followChannel(
  name: string,
  { action, source: user }: Omit<EdgeChange, 'target'>,
  byService: boolean,
): Write<boolean[]> {
  const target = channelId(name);
  const edge = changeEdges(KINDS['channel-follows'], [{ action, source: user, target }]);
  return {
    ...edge,
    authors: [user],
    channels: [{ name }],
    apply(transaction) {
      const { drafts, ledger } = transaction;
      const { channels } = ledger;
      channels.mustAdmit(name, byService && action === 'create');
      const joins = action === 'create' && !drafts.holds(membership(target, user));
      if (joins && !byService && channels.isClosed(name)) throw closedToOutsiders(name);
      const changed = edge.apply(transaction);
      if (joins) channels.use(name);
      return changed;
    },
  };
}

/** Makes the channel if there is none. Without `closed`, it changes none that there is. */
export function updateChannel(name: string, closed: boolean | undefined): Write<void> {
  const id = channelId(name);
  const followers = { kind: FOLLOWERS, owner: id };
  let hasRows = false;
  return {
    locks: [followers],
    authors: [],
    channels: [{ name }],
    async read(sql) {
      const rows = await sql.rows(
        `(SELECT 1 FROM timelines WHERE owner = ${-id} LIMIT 1) UNION ALL ` +
          `(SELECT 1 FROM hidden_entries WHERE owner = ${id} AND kind = '${FOLLOWERS}' LIMIT 1)`,
      );
      hasRows = rows.length > 0;
    },
    apply({ drafts, ledger }) {
      const { channels } = ledger;
      channels.mustAdmit(name, true);
      const list = drafts.list(followers);
      const isNew = !channels.exists(name);
      const flips = closed !== undefined && closed !== channels.isClosed(name);
      if (flips) {
        if (isTag(name)) throw new ApiError(409, 120, 'A tag cannot be closed.');
        if (hasRows || list.summary.count > 0 || ledger.postsIn(name) > 0) {
          throw new ApiError(
            409,
            120,
            `The channel ${name} has posts or followers, so closed cannot change.`,
          );
        }
        channels.set({ name, closed });
      }
      channels.use(name);
      if (!isNew && !flips) return;
      drafts.record(['channel_update', String(id), channels.isClosed(name)]);
      // For an entry in the log, which a replica's site waits for.
      list.touch();
    },
  };
}

/** Whoever may see it. A tag that was never used is empty; any other channel is then a 404. */
export async function readChannel(sql: Sql, name: string, user?: bigint): Promise<ChannelView> {
  const id = channelId(name);
  const total = (owner: bigint, kind: string): string =>
    `(SELECT total FROM lists WHERE owner = ${owner} AND kind = '${kind}')`;
  const [[stored, closed, followers, posts, following] = []] = await sql.rows(
    `SELECT name, closed, ${total(id, FOLLOWERS)} AS followers, ${total(-id, InnerKind.outbox)} AS posts, ` +
      `${user === undefined ? 'NULL' : holdsSql(FOLLOWERS, id, user)} AS following FROM channels WHERE id = ${id}`,
  );
  if (stored === undefined && !isTag(name)) throw noSuchChannel(name);
  if (stored !== undefined && stored !== name) throw nameClash(name);
  return {
    name,
    closed: closed === 1,
    followers: Number(followers ?? 0),
    posts: Number(posts ?? 0),
    following: Number(following) === 1,
  };
}

export const seesChannel = ({ seesAll }: Viewer, { closed, following }: ChannelView): boolean =>
  seesAll || !closed || following;

/** Throws a 403 or a 404. Ask after reading what is to be shown. */
export async function mustSeeChannel(sql: Sql, viewer: Viewer, name: string): Promise<ChannelView> {
  viewer.mustReadOthers();
  const channel = await readChannel(sql, name, viewer.user);
  if (!seesChannel(viewer, channel)) throw closedToOutsiders(name);
  return channel;
}
