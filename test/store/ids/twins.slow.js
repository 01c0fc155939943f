// Two stacks get the same calls of every public route, one with numbers and one with texts in their
// place. Their answers must differ in nothing else, so no hash may show and no text be mistaken.
import t from 'tap';
import { succeeded } from '../../harness/graph.js';
import { drained } from '../../harness/posts.js';
import { seededRandom, startStack } from '../../harness/stack.js';
import { asHeader, AWKWARD_IDS } from '../../harness/text-ids.js';

const random = seededRandom('twins');
const ROUNDS = 4;
const USERS = [7000000, 7000001, 7000002, 7000003, 7000004];
const FIRST_EXTERNAL = 8000000;
const OWN_ID = /\b\d{16,19}\b/g;
/** They have tests of their own. */
const APART = /stream|hub|feeds|outcome|changes|\.xml$|^\/(followers|friends)\//;

const texts = random.shuffled(AWKWARD_IDS).slice(0, USERS.length);
const textOf = (number) => texts[USERS.indexOf(number)] ?? `post "${number - FIRST_EXTERNAL}"`;

class Twin {
  /** Ids that Skein drew, in order. */
  made = { posts: [], lists: [] };

  constructor(stack, idOf) {
    Object.assign(this, { stack, idOf });
  }

  /** Each value of a call is a function of the twin, or stands for itself. */
  async call({ method, path, user, params }) {
    const values = JSON.parse(
      JSON.stringify(params, (_, one) => (typeof one === 'function' ? one(this) : one)),
    );
    const filled = path.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(values[name]));
    const reply = await this.stack.http.request(method, filled, {
      as: 'service',
      headers: { 'x-skein-user': asHeader(String(this.idOf(user))) },
      [method === 'GET' ? 'query' : 'json']: values,
    });
    if (method === 'POST' && reply.status === 200) {
      const made = path.includes('/lists/create') ? this.made.lists : this.made.posts;
      if (/statuses\/(update|batch|retweet)|\/lists\/create/.test(path))
        for (const { id_str } of reply.json.results ?? [reply.json])
          if (!made.includes(id_str)) made.push(id_str);
      await drained(this.stack);
    }
    return { status: reply.status, body: this.comparable(reply.text) };
  }

  /** Ids that Skein drew become their ranks, and what depends on the clock goes. */
  comparable(text) {
    const all = this.made.posts.map(BigInt);
    const isDrawn = (id) => all.some((one) => id > one - 2n ** 42n && id < one + 2n ** 42n);
    const ranked = text.replace(OWN_ID, (digits) =>
      isDrawn(BigInt(digits)) ? `9${all.filter((one) => one <= BigInt(digits)).length}` : digits,
    );
    return JSON.parse(ranked, (name, value) => {
      if (/^(created_at|edited_at|position|next|indices)$/.test(name)) return typeof value;
      // A list's id is a log number, and so depends on how many turns the notifier has taken.
      if (value?.member_count !== undefined) {
        const rank = (id) => this.made.lists.indexOf(id);
        return { ...value, id: rank(JSON.stringify(value.id)), id_str: rank(value.id_str) };
      }
      if (/^[78]\d{6}$/.test(value) && typeof value !== 'object') return textOf(Number(value));
      return typeof value === 'string'
        ? value.replace(/\b[78]\d{6}\b/g, (id) => textOf(Number(id)))
        : value;
    });
  }
}

const start = (ids) => startStack(t, { set: { ids, reads: 'token' } });
const [numbers, withTexts] = await Promise.all([start('number'), start('text')]);
const twins = [new Twin(numbers, Number), new Twin(withTexts, textOf)];

let externals = 0;
const appId = (number) => (twin) => twin.idOf(number);
const user = () => appId(random.pick(USERS));
const anyExternal = () => appId(FIRST_EXTERNAL + random.below(externals + 1));
const newPost = () => ({
  status: `#alps @user${random.below(3)}`,
  external_id: appId(FIRST_EXTERNAL + externals++),
  in_reply_to_status_id: random.chance(0.4) ? drawn('posts') : undefined,
});

function drawn(sort) {
  const at = random.below(twins[0].made[sort].length);
  return (twin) => twin.made[sort][at];
}

/** By the names of a route's parameters. They are not told by its description, which is under test. */
function paramsOf(path, described, actor) {
  const some = (schema, one) => (schema?.type === 'array' ? [one(), one()] : one());
  if (/statuses\/update/.test(path)) return newPost();
  if (/statuses\/batch/.test(path)) return { posts: [{ user_id: user(), ...newPost() }] };
  if (/friendships\/batch/.test(path))
    return { changes: [{ action: 'create', source_id: user(), target_id: user() }] };
  if (/update_profile/.test(path))
    return USERS.indexOf(actor) < 2
      ? { screen_name: `user${USERS.indexOf(actor)}` }
      : { protected: random.chance(0.3) };
  const byExternal = described.external_id && !path.includes('{id}') && random.chance(0.5);
  const makers = {
    user: user,
    user_id: user,
    source_id: user,
    target_id: user,
    owner_id: user,
    id: path.includes('idlists') ? user : byExternal ? undefined : () => drawn('posts'),
    external_id: byExternal ? anyExternal : undefined,
    list_id: () => drawn('lists'),
    kind: () => (path.includes('idlists') ? 'seen' : 'like'),
    channel: () => 'tag:alps',
    name: () => 'Friends',
    mode: () => 'public',
    status: () => `now @user${random.below(3)}`,
    position: () => 0,
  };
  return Object.fromEntries(
    Object.entries(described).flatMap(([name, schema]) =>
      makers[name] ? [[name, some(schema, makers[name])]] : [],
    ),
  );
}

async function routesOf(stack) {
  const { paths } = succeeded(await stack.admin.get('/admin/openapi.json')).json;
  return Object.entries(paths).flatMap(([path, { servers, ...methods }]) =>
    servers || APART.test(path)
      ? []
      : Object.entries(methods).map(([method, { parameters, requestBody }]) => ({
          method: method.toUpperCase(),
          path,
          described: {
            ...Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
            ...requestBody?.content['application/json'].schema.properties,
          },
        })),
  );
}

t.test('every route answers alike under both sorts of id', async (t) => {
  const routes = await routesOf(numbers);
  const unanswered = new Set(routes);

  async function callBoth(route) {
    const { method, path, described } = route;
    const actor = random.pick(USERS);
    const call = { method, path, user: actor, params: paramsOf(path, described, actor) };
    const [wanted, found] = await Promise.all(twins.map((twin) => twin.call(call)));
    t.strictSame(found, wanted, `${method} ${path}`);
    if (wanted.status === 200) unanswered.delete(route);
  }

  const makers = routes.filter(({ path }) =>
    /statuses\/update|friendships\/create|\/lists\/create/.test(path),
  );
  for (let round = 0; round < ROUNDS; round++)
    for (const route of [...makers, ...makers, ...random.shuffled(routes)]) await callBoth(route);
  // Some need luck: a post's own author, say.
  for (let tries = 0; tries < 60; tries++)
    for (const route of [...unanswered]) await callBoth(route);
  t.strictSame(
    [...unanswered].map(({ path }) => path),
    [],
    'each route gave a 200',
  );
});
