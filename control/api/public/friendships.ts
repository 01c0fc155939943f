import { z } from 'zod';
import type { Follows } from '../../social/graph/follows.js';
import { readConnections, type Connection } from '../../social/graph/relationships.js';
import type { User, Users } from '../../social/users/users.js';
import type { Sight } from '../../social/visibility/sight.js';
import type { Database } from '../../store/sql/database.js';
import { json } from '../routing/answers.js';
import { need } from '../routing/given.js';
import { appId, choice, objects, time } from '../routing/params.js';
import { route } from '../routing/route.js';
import { ACTIONS, RelatedUserJson } from './edges.js';
import { findUser, findUsers, idOfUser, namedUser, namedUsers, screenName } from './named-users.js';
import { IdentityJson, identityJson, userJson } from './user-json.js';

type Parts = { users: Users; database: Database; follows: Follows; sight: Sight };

const BATCH_LIMIT = 1000;

const change = {
  action: choice(ACTIONS),
  source_id: appId,
  target_id: appId,
  created_at: time.optional().describe("ISO 8601 with a zone, Twitter's form, or Unix time."),
};

const Side = IdentityJson.extend({ following: z.boolean(), followed_by: z.boolean() });
const OwnSide = Side.extend({ blocking: z.boolean().nullable(), muting: z.boolean().nullable() });
const Relationship = z.object({ source: OwnSide, target: Side }).meta({ id: 'Relationship' });
const Connections = IdentityJson.extend({ connections: z.array(z.string()) }).meta({
  id: 'Connections',
});

export const friendshipRoutes = [
  ...ACTIONS.map((action) =>
    route('POST', `/1.1/friendships/${action}.json`, {
      summary:
        action === 'create' ? 'Follow a user, or ask to' : 'Stop following a user, or asking to',
      access: 'writer',
      textIds: action === 'create' ? undefined : 'read',
      params: namedUser,
      answer: json(RelatedUserJson),
      async handle({ params, caller }, { users, follows }: Parts) {
        const target = await findUser(users, params);
        const asked = await follows.ask({ action, source: caller.self(), target }, caller);
        const state = { following: action === 'create' && !asked, follow_request_sent: asked };
        return Object.assign(userJson(await users.loadOne(target)), state);
      },
    }),
  ),

  route('POST', '/1.1/friendships/batch.json', {
    summary: 'Follow and unfollow in order, all or nothing',
    access: 'service',
    params: { changes: objects('changes', change, BATCH_LIMIT) },
    answer: json(z.object({ results: z.array(RelatedUserJson) })),
    async handle({ params, caller }, { users, follows }: Parts) {
      const changes = params.changes.map((item) => ({
        action: item.action,
        source: item.source_id,
        target: item.target_id,
        createdMs: item.created_at,
      }));
      if (changes.length > 0) await follows.change(changes, caller);
      const targets = await users.load(changes.map(({ target }) => target));
      const results = targets.map((target, index) => ({
        ...userJson(target),
        following: changes[index]?.action === 'create',
      }));
      return { results };
    },
  }),

  route('GET', '/1.1/friendships/show.json', {
    summary: 'How two users are related',
    access: 'reader',
    params: {
      source_id: appId.optional(),
      source_screen_name: screenName.optional(),
      target_id: appId.optional(),
      target_screen_name: screenName.optional(),
    },
    answer: json(z.object({ relationship: Relationship })),
    async handle({ params, caller }, { users, database, sight }: Parts) {
      const from = params.source_id ?? params.source_screen_name ?? caller.user;
      const sourceId = await idOfUser(users, need('source_id', from));
      const to = params.target_id ?? params.target_screen_name;
      const targetId = await idOfUser(users, need('target_id', to));
      caller.mustRead('setting', sourceId, targetId);

      const [source, target] = (await users.loadShown([sourceId, targetId])) as [User, User];
      const [connections = []] = await readConnections(database.reads, sourceId, [targetId]);
      await sight.mustSee(caller, sourceId, targetId);
      const has = (connection: Connection) => connections.includes(connection);
      // Blocks and mutes are only ever the caller's own to see.
      const own = (connection: Connection) => (caller.user === sourceId ? has(connection) : null);
      const [following, followed_by] = [has('following'), has('followed_by')];
      const barriers = { blocking: own('blocking'), muting: own('muting') };
      return {
        relationship: {
          source: { ...identityJson(source), following, followed_by, ...barriers },
          target: { ...identityJson(target), following: followed_by, followed_by: following },
        },
      };
    },
  }),

  route('GET', '/1.1/friendships/lookup.json', {
    summary: "The caller's connections to several users",
    access: 'user',
    params: namedUsers,
    answer: json(z.array(Connections)),
    async handle({ params, caller }, { users, database }: Parts) {
      const source = caller.self();
      const [targets] = await Promise.all([findUsers(users, params), users.loadShown([source])]);
      const ids = targets.map((target) => target.id);
      const connections = await readConnections(database.reads, source, ids);
      return targets.map((target, index) => ({
        ...identityJson(target),
        connections: connections[index]?.length ? connections[index] : ['none'],
      }));
    },
  }),
];
