import { Validator } from '@seriousme/openapi-schema-validator';
import Ajv from 'ajv/dist/2020.js';
import { pino } from 'pino';
import t from 'tap';
import { createAdminApp } from '../../dist/api/admin/app.js';
import { issueTicket } from '../../dist/delivery/broker/ticket.js';
import { createEngine } from '../../dist/engine.js';
import { createPublicApp } from '../../dist/api/public/app.js';
import {
  feedOf,
  quiet,
  startHub,
  subscribed,
  subscriptionsTo,
} from '../delivery/hub/subscribers.js';
import { drained } from '../harness/posts.js';

const stack = await startHub(t, { reads: 'public', 'reactions.kinds': 'like,wow' });
const { json: document } = await stack.admin.get('/admin/openapi.json');

const operations = Object.entries(document.paths).flatMap(([path, { servers: _, ...methods }]) =>
  Object.entries(methods).map(([method, operation]) => ({
    ...operation,
    path,
    method: method.toUpperCase(),
    route: `${method.toUpperCase()} ${path}`,
    admin: operation.tags.includes('admin'),
  })),
);

/** Express keeps no text of a mount's path, and a pattern has none: both are matched instead. */
function routesOf({ stack: layers }, prefix = '') {
  const matching = (layer) => Object.keys(document.paths).filter((path) => layer.match(path));
  return layers.flatMap((layer) => {
    if (layer.handle.stack) {
      const mount = layer.slash ? '' : (matching(layer)[0] ?? '/UNDESCRIBED');
      return routesOf(layer.handle, prefix + mount);
    }
    if (!layer.route) return [];
    const paths = [layer.route.path].flat().flatMap((path) => {
      if (path instanceof RegExp) return matching(layer).length ? matching(layer) : String(path);
      return (prefix && path === '/' ? prefix : prefix + path).replace(/:(\w+)/g, '{$1}');
    });
    const methods = Object.keys(layer.route.methods).filter((method) => method !== '_all');
    return methods.flatMap((method) => paths.map((path) => `${method.toUpperCase()} ${path}`));
  });
}

t.test('it describes every route, and no other', async (t) => {
  const engine = createEngine(stack.settings, pino({ level: 'silent' }));
  t.teardown(() => engine.stop());
  const apps = [createPublicApp(engine), createAdminApp(engine)];
  for (const [index, app] of apps.entries()) {
    const served = routesOf(app.router);
    const described = operations
      .filter(({ admin }) => admin === (index === 1))
      .map(({ route }) => route);
    const outside = (routes, others) => routes.filter((route) => !others.includes(route));
    t.strictSame(outside(served, described), [], 'no route is served from outside the tables');
    t.strictSame(outside(described, served), [], 'all that is described is served');
  }
});

t.test('it is valid OpenAPI 3.1', async (t) => {
  const validator = new Validator();
  t.strictSame(await validator.validate(structuredClone(document)), { valid: true });
  t.equal(validator.version, '3.1');
  t.equal(new Set(operations.map(({ operationId }) => operationId)).size, operations.length);
});

// Closed here, so that an undescribed field fails. As published, replies are free to grow.
const closed = (schema) =>
  JSON.parse(JSON.stringify(schema).replaceAll('#/components/schemas/', ''), (_key, value) =>
    value?.properties ? { ...value, additionalProperties: false } : value,
  );
const ajv = new Ajv({ validateFormats: false, keywords: ['xml'] });
for (const [name, schema] of Object.entries(document.components.schemas)) {
  ajv.addSchema(closed(schema), name);
}

function conforms(t, schema, value, what) {
  t.ok(ajv.validate(closed(schema), value), what, { errors: ajv.errors, value });
}

/** Sends the parameters where the description puts them, and holds the reply to it. */
async function check(t, route, params = {}, { status = 200, ...options } = {}) {
  const operation = operations.find((one) => one.route === route);
  const rest = { ...params };
  const sent = { path: {}, query: {} };
  for (const { name, in: place } of operation.parameters.filter(({ name }) => name in params)) {
    sent[place][name] = String(params[name]);
    delete rest[name];
  }
  const body = operation.requestBody?.content['application/json'];
  conforms(t, body?.schema ?? { const: {} }, rest, `${route} takes these parameters`);

  const path = operation.path.replace(/\{(\w+)\}/g, (_, name) => sent.path[name]);
  const request = { query: sent.query, json: body && rest, ...options };
  const client = operation.admin ? stack.admin : stack.http;
  const reply = await client.request(operation.method, path, request);
  t.equal(reply.status, status, route, { text: reply.text });

  const described = operation.responses[status < 400 ? status : 'default'];
  const { content } = document.components.responses[described.$ref?.split('/').pop()] ?? described;
  const media = content[reply.headers['content-type'].split(';')[0]];
  t.ok(media, `${route} answers with a described type`);
  if (reply.json) conforms(t, media.schema, reply.json, `${route} answers as described`);
  return reply.json;
}

t.test('public replies fit it', async (t) => {
  const [one, two, service] = ['1', '2', 'service'].map((as) => ({ as }));
  const api = (route, ...rest) => check(t, `${route.replace(' ', ' /1.1/')}.json`, ...rest);
  await api('POST account/update_profile', { screen_name: 'ann', name: 'Ann' }, one);
  await api('POST friendships/create', { screen_name: 'ann' }, two);
  await api('POST blocks/create', { user_id: '8' }, one);
  await api('POST mutes/users/destroy', { user_id: '8' }, one);
  const changes = [{ action: 'create', source_id: '1', target_id: '2' }];
  await api('POST friendships/batch', { changes }, service);
  await api('GET friendships/show', { target_id: '2' }, one);
  await api('GET friendships/lookup', { user_id: ['2', '3'] }, one);
  await api('POST users/lookup', { user_id: ['1', '3'] });
  await api('GET followers/ids/{user}', { user: 'ann', stringify_ids: true });
  await api('GET friends/mutual_ids', { user_id: '1', count: 1 });
  await api('GET followers/list', { user_id: '1', count: 1 });
  await api('GET account/verify_credentials', {}, one);
  await api('POST idlists/{kind}/add', { kind: 'likes', owner_id: '1', id: ['5'] }, service);
  await api('GET idlists/{kind}/ids', { kind: 'likes', owner_id: '1', order: 'asc' }, service);
  const post = await api('POST statuses/update', { external_id: '7', data: { a: 1 } }, one);
  const posts = [{ user_id: '2', status: '@ann', in_reply_to_status_id: post.id_str }];
  await api('POST statuses/batch', { posts }, service);
  await api('GET statuses/outcome/{ticket}', { ticket: issueTicket(stack.secret, 1n).text }, one);
  await api('POST statuses/retweet/{id}', { id: post.id_str }, two);
  await api('GET statuses/retweets/{id}', { id: post.id_str });
  await api('GET statuses/home_timeline', { tweet_mode: 'extended' }, two);
  await api('GET statuses/user_timeline/ids', { user_id: '2', count: 1 });
  await api('GET statuses/show', { id: '1' }, { status: 404 });
  await check(t, 'GET /followers/ids.xml', { user_id: '1' });
  await check(t, 'GET /followers/ids.xml', { user_id: 'x' }, { status: 400 });
  await check(t, 'GET /feeds/{user}.atom', { user: 'ann' });
  await check(t, 'GET /feeds/{user}.rss', { user: '1' });
  await check(t, 'POST /hub', {}, { form: { 'hub.mode': 'other' }, status: 400 });
});

t.test('so do those of private accounts, reactions, threads and notifications', async (t) => {
  const [owner, fan, stranger] = ['21', '22', '23'].map((as) => ({ as }));
  const api = (route, ...rest) => check(t, `${route.replace(' ', ' /1.1/')}.json`, ...rest);
  await api('POST account/update_profile', { protected: true, data: { avatar: 'a' } }, owner);
  for (const asker of [fan, stranger]) {
    await api('POST friendships/create', { user_id: '21' }, asker);
  }
  await api('GET friendships/incoming', { count: 1 }, owner);
  await api('GET friendships/outgoing', { stringify_ids: true }, fan);
  await check(t, 'GET /1.1/friendships/incoming.xml', {}, owner);
  await api('POST friendships/accept', { user_id: '22' }, owner);
  await api('POST friendships/deny', { user_id: '23' }, owner);
  const { id_str: id } = await api('POST statuses/update', { external_id: '21' }, owner);
  await api('POST statuses/update', { status: 'yes', in_reply_to_status_id: id }, fan);
  await api('POST favorites/create', { id }, fan);
  await api('POST favorites/create', { external_id: '21', kind: 'wow' }, fan);
  await api('GET statuses/show', { id }, { ...stranger, status: 403 });
  for (const twin of ['', '/ids']) {
    await api(`GET favorites/list${twin}`, { user_id: '22', kind: 'wow' }, fan);
    await api(`GET statuses/replies${twin}`, { id, min_id: id }, fan);
    await api(`GET statuses/conversation${twin}`, { external_id: '21', count: 1 }, fan);
  }
  await api('GET statuses/favoriters/ids', { id, kind: 'wow' }, fan);
  await api('GET statuses/retweeters/ids', { id }, fan);
  await drained(stack);
  const { groups } = await api('GET notifications/list', {}, owner);
  t.strictSame(groups.map(({ type }) => type).sort(), ['follow', 'like', 'reply', 'wow']);
  await api('GET notifications/list', { count: 1, types: ['like', 'wow'] }, owner);
  await api('GET notifications/unread', {}, owner);
  await api('POST notifications/mark', { position: groups[0].position }, owner);
  await api('POST favorites/destroy', { id }, fan);
  await api('POST followers/destroy', { user_id: '22' }, owner);
  await api('POST favorites/destroy', { id, kind: 'wow' }, fan);
  const lists = { kind: 'likes', owner_id: ['1', '2'], id: '5' };
  await api('GET idlists/{kind}/lookup', lists, { as: 'service' });
});

t.test("so do those of channels, curated lists and a home's options", async (t) => {
  const [owner, service] = ['31', 'service'].map((as) => ({ as }));
  const api = (route, ...rest) => check(t, `${route.replace(' ', ' /1.1/')}.json`, ...rest);
  const channel = 'group:31';
  await api('POST channels/update', { channel, closed: true }, service);
  await api('POST channels/follow', { channel }, { ...owner, status: 403 });
  await api('POST channels/follow', { channel }, { ...service, headers: { 'x-skein-user': '31' } });
  await api('POST statuses/update', { external_id: '31', channels: [channel] }, owner);
  const posts = [
    { user_id: '32', status: '#a', channels: ['tag:b'], channels_only: true },
    { user_id: '32', status: '#a' },
  ];
  await api('POST statuses/batch', { posts }, service);
  await api('GET channels/show', { channel }, owner);
  await api('GET channels/following', { count: 1, cursor: -1 }, owner);
  await api('GET channels/followers/ids', { channel, stringify_ids: true }, owner);
  await check(t, 'GET /1.1/channels/followers/ids.xml', { channel }, owner);

  const { id_str: list_id } = await api('POST lists/create', { name: 'A', mode: 'public' }, owner);
  await api('POST lists/update', { list_id, description: 'B' }, owner);
  await api('POST lists/members/create', { list_id, screen_name: 'ann' }, owner);
  await api('POST lists/members/create_all', { list_id, user_id: ['32', '33'] }, owner);
  await api('GET lists/show', { list_id });
  await api('GET lists/ownerships', { user_id: '31', count: 1 });
  await api('GET lists/list', { user_id: '31' });
  await api('GET lists/members/show', { list_id, user_id: '32' });
  await api('GET lists/members', { list_id, count: 1 });
  for (const twin of ['', '/ids']) {
    await api(`GET channels/timeline${twin}`, { channel }, owner);
    await api(`GET lists/statuses${twin}`, { list_id, count: 1 });
    await api(`GET statuses/home_timeline${twin}`, { replies: 'followed', collapse: true }, owner);
  }
  await api('POST lists/members/destroy', { list_id, user_id: '32' }, owner);
  await api('POST lists/members/destroy_all', { list_id, screen_name: ['ann'] }, owner);
  await api('POST lists/destroy', { list_id }, owner);
  await api('POST channels/unfollow', { channel }, owner);
  await api('GET changes', { after: '0', count: 1000, wait: 1 }, service);
});

t.test('admin replies fit it', async (t) => {
  const { job } = await check(t, 'POST /admin/verify', { repair: false }, { status: 202 });
  await check(t, 'GET /admin/jobs/{id}', { id: job.id });
  await check(t, 'POST /admin/import', { mirror: true }, { body: '5,6\n', status: 202 });
  await check(t, 'POST /admin/channels/tag', {}, { status: 202 });
  const lists = [
    { kind: 'channel-timeline', channel: 'tag:a' },
    { kind: 'followers', owner_id: '1' },
  ];
  await check(t, 'POST /admin/cache/warm', { lists }, { status: 202 });
  await check(t, 'POST /admin/queue/retry');
  await check(t, 'PUT /admin/shedding', { writes: false });
  const subscriber = await subscribed(t, stack, feedOf(stack, 9));
  await check(t, 'POST /1.1/statuses/update.json', { status: 'hi' }, { as: '9' });
  await subscriber.received(1);
  await quiet(stack);
  const [{ id }] = await subscriptionsTo(stack, feedOf(stack, 9));
  await check(t, 'GET /admin/hub/subscriptions/{id}', { id });
  await check(t, 'GET /admin/explore/{list}', { list: 'followers', user: 'ann', count: 1 });
  const needed = {
    'GET /admin/export': { kind: 'follows' },
    'GET /admin/account': { user: '@ann' },
  };
  await check(t, 'GET /admin/explore/{list}', { list: 'home', user: '2', count: 1 });
  for (const { route, admin, responses } of operations) {
    const status = responses[302] ? 302 : 200;
    if (admin && /^GET [^{]*$/.test(route)) await check(t, route, needed[route], { status });
  }
  await check(t, 'DELETE /admin/hub/subscriptions/{id}', { id });
  await check(t, 'GET /admin/users/{id}/export', { id: '9', idlists: 'likes' });
  const [said] = await check(t, 'GET /admin/users/{id}/posts', { id: '9' });
  await check(t, 'DELETE /admin/users/{id}/posts/{post}', { id: '9', post: said.id_str });
  await check(t, 'POST /admin/users/{id}/erase', { id: '9', idlists: ['likes'] }, { status: 202 });
});

t.test('it says rightly which routes need a token', async (t) => {
  for (const { route, method, path, admin, security } of operations) {
    const open = security.length === 0 || security.some((way) => Object.keys(way).length === 0);
    const client = admin ? stack.admin : stack.http;
    const reply = await client.request(method, path.replace(/\{\w+\}/g, '1'), {
      token: '',
      query: { user_id: 1 },
    });
    t.equal(reply.status !== 401, open, route);
  }
});
