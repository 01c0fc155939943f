// Odd requests for whole posts and users get the same answer through nginx as from the service.
import t from 'tap';
import { follow, fromModule, succeeded } from '../harness/graph.js';
import { act, drained, post } from '../harness/posts.js';
import { actingFor, admit, protect } from '../harness/social.js';
import { startStack } from '../harness/stack.js';

const words = (text) => text.trim().split(/\s+/);
const gist = ({ status, text, headers }) => ({
  status,
  text,
  etag: headers.etag,
  type: headers['content-type'],
  cacheControl: headers['cache-control'],
  vary: headers.vary,
});

/** Ann is open and blocks Dan. Bob is protected, and only Ann follows him. Cy is suspended. */
async function startWorld(set) {
  const stack = await startStack(t, {
    set: { writes: 'token', 'reactions.kinds': 'like,wow,sad', ...set },
  });
  for (const [at, screen_name] of ['Ann', 'Bob', 'Cy', 'Dan'].entries())
    await act(stack, at + 1, 'account/update_profile', { screen_name });
  await Promise.all([follow(stack, 1, 2), follow(stack, 2, 1), follow(stack, 3, 1)]);
  const form = { channel: 'group:club', closed: true };
  succeeded(await stack.post('/1.1/channels/update.json', { as: 'service', form }));
  await admit(stack, 1, 'group:club');
  const ids = {
    OPEN: await post(stack, 1, { status: '#alps @Bob', external_id: 5 }),
    CLUB: await post(stack, 1, { channels: 'group:club' }),
    LOCKED: await post(stack, 2, { status: '#alps @Ann' }),
    WITHHELD: await post(stack, 3),
  };
  // Under reads=owner, Bob's own token could not.
  const forBob = async (route, kind) =>
    succeeded(
      await stack.post(`/1.1/${route}.json`, { ...actingFor(2), form: { id: ids.OPEN, kind } }),
    );
  ids.REPOST = (await forBob('statuses/retweet')).json.id_str;
  for (const kind of ['like', 'wow']) await forBob('favorites/create', kind);
  await protect(stack, 2);
  await act(stack, 1, 'blocks/create', { user_id: 4 });
  await stack.job('/admin/users/3/suspend');
  await drained(stack);

  /** Whether the module answered. The service goes first, and so fills the cache. */
  return async function agreed(t, route, options = { as: 1 }) {
    const path = `/1.1/${route.replace(/OPEN|CLUB|LOCKED|WITHHELD|REPOST/g, (name) => ids[name])}`;
    const label = `${route.slice(0, 90)} ${JSON.stringify(options)}`;
    const direct = await stack.direct.get(path, options);
    const through = await stack.get(path, options);
    t.strictSame(gist(through), gist(direct), label);
    return fromModule(through) && through;
  };
}

const SETTINGS = [{ reads: 'public' }, { reads: 'token', ids: 'text' }, { reads: 'owner' }];
const worlds = await Promise.all(SETTINGS.map(startWorld));

const PLAIN = words(`
  statuses/home_timeline.json? statuses/mentions_timeline.json? notifications/unread.json?
  statuses/user_timeline.json?user_id=1 statuses/user_timeline/ids.json?screen_name=ann
  channels/timeline.json?channel=tag:alps channels/timeline/ids.json?channel=group:club
  statuses/show.json?id=OPEN statuses/show/OPEN.json? statuses/lookup.json?id=OPEN,REPOST
  users/show.json?user_id=2 users/lookup.json?screen_name=ann,BOB account/verify_credentials.json?
  followers/list.json?user_id=1 friends/list.json?screen_name=Ann
  statuses/favoriters/ids.json?id=OPEN statuses/retweeters/ids.xml?id=OPEN
`);

t.test('every route with every odd parameter', async (t) => {
  const [agreed] = worlds;
  const queries = words(`
    count=1 count=0 count=201 count=x cursor=0 cursor=x order=asc stringify_ids=1 since_id=x
    min_id=1 max_id=OPEN include_rts=0 exclude_replies=x replies=followed collapse=1
    tweet_mode=extended tweet_mode=%65xtended tweet_mode&tweet_mode user_id=2 user_id= id=LOCKED
    id=x screen_name=bob screen_name=%00 external_id=5 kind=wow kind= channel=x page=1 id[]=1
  `);
  for (const route of PLAIN) {
    t.ok(await agreed(t, route), `${route} is served`);
    await Promise.all(queries.map((query) => agreed(t, `${route}&${query}`)));
  }
});

t.test('odd ways to name a post, a user or a channel', async (t) => {
  const many = (one, count) => Array(count).fill(one).join();
  const routes = words(`
    statuses/show.json statuses/show.json?id= statuses/show.json?id=OPEN,OPEN statuses/show/.json
    statuses/show.json?id=1 statuses/show.json?id=+OPEN statuses/show.json?id=0OPEN
    statuses/show/OPEN,OPEN.json statuses/show/OPEN.xml statuses/show/OPEN%2Ejson
    statuses/show/ann.json statuses/show/x/OPEN.json statuses/show.jsonx?id=OPEN
    statuses/lookup.json statuses/lookup.json?id=OPEN, statuses/lookup.json?id=,OPEN
    statuses/lookup.json?id=REPOST%2cOPEN%2CREPOST statuses/lookup.json?id=OPEN%252COPEN
    statuses/lookup.json?id=OPEN,+CLUB statuses/lookup.json?id=OPEN,1 statuses/lookup.xml?id=OPEN
    statuses/lookup.json?id=${many('OPEN', 100)} statuses/lookup.json?id=${many('OPEN', 101)}
    users/show.json users/show.json?user_id=1,2 users/show.json?user_id=01 users/show.json?user_id=99
    users/show.json?user_id=%31 users/show.json?screen_name= users/show.json?screen_name=ann,bob
    users/show.json?screen_name=%41nn users/show.json?screen_name=@ann users/show.json?screen_name=1
    users/show.json?screen_name=ann+ users/lookup.json users/lookup.json?user_id=2,1,2,99
    users/lookup.json?user_id=1,+2 users/lookup.json?user_id=1, users/lookup.json?user_id=1%2C2
    users/lookup.json?screen_name=ann,Ann,cy users/lookup.json?screen_name=ann,nobody
    users/lookup.json?user_id=${many(1, 101)} users/lookup.json?screen_name=${many('ann', 101)}
    followers/ids/ann.json followers/ids/ANN.xml?screen_name=bob followers/ids/%61nn.json
    followers/ids/ann,bob.json followers/ids/1.json?screen_name=bob followers/list/1.json
    followers/list.xml followers/list.json followers/list.json?cursor=-2&count=1
    statuses/mentions_timeline/ids.json statuses/home_timeline.xml notifications/unread.xml
    channels/timeline.json channels/timeline.json?channel= channels/timeline.json?channel=tag%3AALPS
    channels/timeline.json?channel=TAG:alps channels/timeline.json?channel=tag:alps+
    channels/timeline.json?channel=group:Club channels/timeline.json?channel=tag:%zz
    channels/timeline.json?channel=tag:none channels/timeline.xml?channel=tag:alps
    statuses/favoriters/ids.json statuses/favoriters/ids.json?id=OPEN,OPEN
    ${words('like sad Wow %77ow nope reactions favorite_count wow":1')
      .map((kind) => `statuses/favoriters/ids.json?id=OPEN&kind=${kind}`)
      .join(' ')}
  `);
  for (const agreed of worlds.slice(0, 2))
    await Promise.all(routes.map((route) => agreed(t, route)));
});

t.test('every sort of caller, under each setting of reads', async (t) => {
  const callers = [{}, ...[1, 2, 3, 4, 'service'].map((as) => ({ as })), actingFor(4)];
  const routes = words(`
    statuses/home_timeline.json statuses/mentions_timeline.json notifications/unread.json
    statuses/show.json?id=OPEN statuses/show.json?id=LOCKED statuses/show.json?id=REPOST
    statuses/show.json?id=CLUB statuses/show.json?id=WITHHELD
    statuses/lookup.json?id=OPEN,CLUB,LOCKED,REPOST statuses/favoriters/ids.json?id=REPOST
    statuses/retweeters/ids.json?id=OPEN statuses/favoriters/ids.json?id=LOCKED
    users/show.json users/show.json?screen_name=cy users/lookup.json?user_id=1,2,3
    account/verify_credentials.json
    statuses/user_timeline.json?user_id=1 statuses/user_timeline.json?screen_name=bob
    statuses/user_timeline.json?user_id=3 followers/list.json?user_id=1 friends/list.json?user_id=2
    channels/timeline.json?channel=tag:alps channels/timeline/ids.json?channel=tag:alps
    channels/timeline.json?channel=group:club channels/timeline/ids.json?channel=group:club
  `);
  for (const agreed of worlds) {
    const served = [];
    // The owner's and the service's reads leave in the cache what the others must not be given.
    for (const caller of [{ as: 'service' }, { as: 1 }, { as: 2 }, ...callers])
      served.push(...(await Promise.all(routes.map((route) => agreed(t, route, caller)))));
    t.ok(served.filter(Boolean).length > 60, 'the module has its share');
  }
});

t.test('conditional requests', async (t) => {
  const [agreed] = worlds;
  for (const route of PLAIN) {
    const { etag } = (await agreed(t, route)).headers;
    const asking = (tags, as = 1) => agreed(t, route, { as, headers: { 'if-none-match': tags } });
    t.equal((await asking(`"a", W/${etag}`)).status, 304);
    await Promise.all([asking('junk'), asking(etag, 2), asking('*', 4)]);
  }
});
