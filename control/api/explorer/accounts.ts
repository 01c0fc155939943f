// Who a user is, and how two stand to each other, in an operator's terms.
import type { z } from 'zod';
import { readStanding } from '../../maintenance/accounts/standing.js';
import { readChannel } from '../../social/channels/channels.js';
import { readConnections, type Connection } from '../../social/graph/relationships.js';
import { noSuchName } from '../../social/users/names.js';
import type { Users } from '../../social/users/users.js';
import type { AppIds } from '../../store/ids/app-ids.js';
import { parseAppId } from '../../store/ids/text.js';
import { KIND_ROWS } from '../../store/lists/kinds.js';
import { InnerKind } from '../../store/lists/list.js';
import type { Database } from '../../store/sql/database.js';
import type * as shapes from '../admin/shapes.js';

/** An id is as the application writes it, and has been checked. */
export type Named = { id: string } | { screenName: string };

export interface AccountSources {
  database: Database;
  ids: AppIds;
  users: Users;
}

/** The first letters of the kinds of list that a user owns. */
const OF_USERS = KIND_ROWS.flatMap(({ ownerIsUser, letter }) => (ownerIsUser ? letter : []));

const IN_WORDS: Record<Connection | 'blocked_by', string> = {
  following: 'The viewer follows this user.',
  followed_by: 'This user follows the viewer.',
  following_requested: "The viewer's request to follow is not accepted yet.",
  following_received: 'This user has asked to follow the viewer.',
  blocking: 'The viewer blocks this user.',
  blocked_by: 'This user blocks the viewer.',
  muting: "The viewer mutes this user, whose posts are therefore not in the viewer's home.",
};

const numberOf = ({ ids }: AccountSources, id: string) => parseAppId(ids.sort, id) as bigint;

export async function idOf({ ids, users }: AccountSources, named: Named): Promise<string> {
  if ('id' in named) return named.id;
  const [found] = await users.idsByName([named.screenName]);
  if (found === undefined) throw noSuchName(named.screenName);
  return (await ids.showing([found]))(found);
}

export async function describeAccount(
  sources: AccountSources,
  id: string,
): Promise<z.infer<typeof shapes.Account>> {
  const { reads } = sources.database;
  const owner = numberOf(sources, id);
  const [user, { state }, traces] = await Promise.all([
    sources.users.loadOne(owner),
    readStanding(reads, owner),
    reads.rows(
      `SELECT 1 FROM users WHERE id = ${owner} UNION ALL SELECT 1 FROM lists ` +
        `WHERE owner = ${owner} AND version > 0 AND LEFT(kind, 1) IN (?) LIMIT 1`,
      [[...OF_USERS, InnerKind.outbox]],
    ),
  ]);
  const { screenName, name } = user;
  const known = state !== 'active' || traces.length > 0;
  return { id, screenName, name, protected: user.protected, state, known };
}

export async function tiesToUser(sources: AccountSources, viewerId: string, userId: string) {
  const { reads } = sources.database;
  const [viewer, user] = [numberOf(sources, viewerId), numberOf(sources, userId)];
  if (viewer === user) return [];
  const [[ties = []], [back = []]] = await Promise.all([
    readConnections(reads, viewer, [user]),
    readConnections(reads, user, [viewer]),
  ]);
  return [
    ...(back.includes('blocking') ? [IN_WORDS.blocked_by] : []),
    ...(ties.includes('following') ? [] : ['The viewer does not follow this user.']),
    ...ties.map((tie) => IN_WORDS[tie]),
  ];
}

export async function tiesToChannel(sources: AccountSources, name: string, viewerId?: string) {
  const viewer = viewerId === undefined ? undefined : numberOf(sources, viewerId);
  const { closed, following } = await readChannel(sources.database.reads, name, viewer);
  const follows = following ? 'follows' : 'does not follow';
  return [
    closed ? 'The channel is closed: only its followers read it.' : 'The channel is open.',
    ...(viewer === undefined ? [] : [`The viewer ${follows} it.`]),
  ];
}
