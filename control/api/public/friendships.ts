import type { EdgeChange } from '../../store/lists/edges.js';
import { KINDS } from '../../store/lists/kinds.js';
import { readConnections, type Connection } from '../../social/graph/relationships.js';
import type { User } from '../../social/users/users.js';
import { namedUser, namedUsers } from './named-users.js';
import type { Params } from '../http/params.js';
import { getJson, postJson, type Call, type Route } from '../http/route.js';
import { userIdentity, userJson } from './user-json.js';

const BATCH_LIMIT = 1000;
const ACTIONS = ['create', 'destroy'] as const;

async function applyChanges({ engine }: Call, changes: EdgeChange[]): Promise<object[]> {
  if (changes.length > 0) await engine.edges.change(KINDS.friends, changes);
  const targets = await engine.users.load(changes.map(({ target }) => target));
  return targets.map((target, index) => ({
    ...userJson(target),
    following: changes[index]?.action === 'create',
  }));
}

const changeRoute = (action: EdgeChange['action']): Route =>
  postJson(`/1.1/friendships/${action}.json`, async (call) => {
    const source = call.caller.writer();
    const target = call.params.need('user_id', await namedUser(call));
    return (await applyChanges(call, [{ action, source, target }]))[0];
  });

const readChange = (item: Params): EdgeChange => ({
  action: item.need('action', item.choice('action', ACTIONS)),
  source: item.need('source_id', item.id('source_id')),
  target: item.need('target_id', item.id('target_id')),
  createdMs: item.time('created_at'),
});

async function batch(call: Call): Promise<object> {
  call.caller.mustBeService();
  const items = call.params.need('changes', call.params.objects('changes', BATCH_LIMIT));
  return { results: await applyChanges(call, items.map(readChange)) };
}

async function show(call: Call): Promise<object> {
  const { caller, engine, params } = call;
  caller.mustBeAdmitted();
  const named = await namedUser(call, 'source_id', 'source_screen_name');
  const sourceId = params.need('source_id', named ?? caller.user);
  const targetId = params.need(
    'target_id',
    await namedUser(call, 'target_id', 'target_screen_name'),
  );
  caller.mustRead('setting', sourceId, targetId);

  const [source, target] = (await engine.users.loadShown([sourceId, targetId])) as [User, User];
  const [connections = []] = await readConnections(engine.database.reads, sourceId, [targetId]);
  const has = (connection: Connection): boolean => connections.includes(connection);
  // Blocks and mutes are only ever the caller's own to see.
  const own = (connection: Connection): boolean | null =>
    caller.user === sourceId ? has(connection) : null;
  return {
    relationship: {
      source: {
        ...userIdentity(source),
        following: has('following'),
        followed_by: has('followed_by'),
        blocking: own('blocking'),
        muting: own('muting'),
      },
      target: {
        ...userIdentity(target),
        following: has('followed_by'),
        followed_by: has('following'),
      },
    },
  };
}

async function lookup(call: Call): Promise<object> {
  const source = call.caller.self();
  const [users] = await Promise.all([namedUsers(call), call.engine.users.loadShown([source])]);
  const connections = await readConnections(
    call.engine.database.reads,
    source,
    users.map(({ id }) => id),
  );
  return users.map((user, index) => ({
    ...userIdentity(user),
    connections: connections[index]?.length ? connections[index] : ['none'],
  }));
}

export const friendshipRoutes = [
  ...ACTIONS.map(changeRoute),
  postJson('/1.1/friendships/batch.json', batch),
  getJson('/1.1/friendships/show.json', show),
  getJson('/1.1/friendships/lookup.json', lookup),
];
