// How the privacy walk calls each public route, and who must be shown what by it.
//
//   calls    the parameters of each call, from the world. A value may be a function of the viewer
//   shows    the marks that its calls must bring, between them
//   to       the viewers who must be shown them: by default, the insiders
//   under    those who remain under reads=owner: by default, the owner and the service
//   tells    texts that are secrets only in this route's answers
//   excuses  by viewer, marks that are no leak in this route's answers
//   refuses  parameters that can only bring a 400
//   undoes   an answer that is only the named post's id gives nothing away
//   moves    it changes who stands where, so the viewers are seated again afterwards
//   notBy    a viewer who would destroy the secrets with it
//   apart    the parameters of a route that has a test of its own
import {
  FOLLOWER,
  HOST,
  ids,
  KNOWN,
  NAMES,
  OWNER,
  STRANGER,
  TWIN,
  whole,
} from './privacy-world.js';

/** Parameters and headers that name nobody. Each set is added in turn to a route's first calls. */
export const VARIED = [
  {
    since_id: 1,
    cursor: -1,
    stringify_ids: true,
    tweet_mode: 'extended',
    kind: 'like',
    visibility: 'unlisted',
    Prefer: 'respond-async',
    'If-Modified-Since': 'Thu, 01 Jan 1970 00:00:00 GMT',
  },
  { min_id: 1, order: 'asc', types: 'mention,reply', 'Idempotency-Key': 'the same for all' },
  { count: 1, max_id: 2n ** 63n - 2n, exclude_replies: true, include_rts: false },
];

const each = (name, values) => values.map((value) => ({ [name]: value }));

const ofUsers = () => [...each('user_id', [OWNER, HOST]), { screen_name: NAMES[OWNER] }, {}];
const ofOwner = () => [{ user_id: OWNER }, { screen_name: NAMES[OWNER] }];
const inPath = () => each('user', [OWNER, HOST, NAMES[OWNER]]);

const NAMED = ['early', 'topic', 'late', 'answer', 'repost', 'byHost', 'byStranger', 'comment'];
const made = (posts, names) => names.flatMap((name) => posts[name] ?? []);

const ofPosts = ({ posts }) => [
  ...made(posts, NAMED).map(({ id }) => ({ id })),
  ...made(posts, ['early', 'lateAnswer']).map(({ external }) => ({ external_id: external })),
];

const OWN = ['early', 'late', 'answer', 'lateAnswer'];
const ONLY_OWNER = { calls: ofUsers, to: ['owner'] };
/** `reads` keeps nobody from what comes to them. */
const DELIVERED = { calls: ofUsers, under: ['follower', 'owner'] };
const MIXES_AUTHORS = { under: ['service'] };
const UNREAD = { tells: { unread: /"unread_count":[1-9]/ }, to: ['follower', 'owner'] };

const timeline = (stem, { posts, also = [], ...rest }) => ({
  [`GET ${stem}`]: { ...rest, shows: [...whole(...posts), ...also] },
  [`GET ${stem}/ids`]: { ...rest, shows: [...ids(...posts), ...also] },
});

const lookup = (entry, ...stems) =>
  Object.fromEntries(stems.flatMap((stem) => ['GET', 'POST'].map((m) => [`${m} ${stem}`, entry])));

/** The second route takes only an id, and refuses an external id beside it. */
const onePost = (route, entry) => ({
  [route]: { ...entry, calls: ofPosts },
  [`${route}/:id`]: {
    ...entry,
    calls: (world) => ofPosts(world).filter(({ id }) => id),
    refuses: ['external_id'],
  },
});

const edges = (...stems) =>
  Object.fromEntries(
    stems.flatMap((stem) =>
      ['create', 'destroy'].map((action) => [
        `POST ${stem}/${action}`,
        { calls: ofOwner, moves: true },
      ]),
    ),
  );

const ofLists = (more) => () =>
  ['followers', 'friends'].map((kind) => ({ kind, owner_id: OWNER, ...more }));

const toOwner = { to: ['follower', 'owner'], under: ['owner'] };

export const ROUTES = {
  'GET followers/ids': { calls: ofUsers, shows: ['FAN'] },
  'GET followers/ids/:user': { calls: inPath, shows: ['FAN'] },
  'GET friends/ids': { calls: ofUsers, shows: ['FRIEND'] },
  'GET friends/ids/:user': { calls: inPath, shows: ['FRIEND'] },
  'GET followers/known_ids': { calls: ofOwner, tells: { KNOWN }, ...toOwner },
  'GET friends/mutual_ids': { calls: ofOwner, tells: { KNOWN } },
  'GET friendships/incoming': { ...ONLY_OWNER, shows: ['ASKER'] },
  'GET friendships/outgoing': ONLY_OWNER,
  'GET blocks/ids': { ...ONLY_OWNER, shows: ['SHUNNED'] },
  'GET mutes/users/ids': { ...ONLY_OWNER, shows: ['MUTED'] },
  'GET friendships/show': {
    calls: () => [
      { source_id: OWNER, target_id: TWIN },
      { source_screen_name: NAMES[TWIN], target_screen_name: NAMES[OWNER] },
    ],
    tells: { follow: '"following":true' },
  },
  'GET friendships/lookup': { calls: ofOwner },
  'GET users/show': { calls: ofUsers },
  ...lookup({ calls: ofOwner }, 'users/lookup'),
  'GET idlists/:kind/ids': { calls: ofLists() },
  'GET idlists/:kind/lookup': { calls: ofLists({ id: KNOWN }), tells: { has: 'true' }, to: [] },

  ...onePost('GET statuses/show', { shows: [...whole('early', 'late', 'answer'), 'repost.id'] }),
  ...lookup(
    {
      calls: ({ posts }) =>
        Object.entries({ id: 'id', external_id: 'external' }).map(([name, field]) => ({
          [name]: made(posts, [...NAMED, 'lateAnswer'])
            .flatMap((post) => post[field] ?? [])
            .join(),
        })),
      shows: [...whole(...OWN), 'repost.id'],
    },
    'statuses/lookup',
  ),
  'GET statuses/outcome/:ticket': {
    calls: ({ ticket }) => [{ ticket }],
    shows: whole('early'),
    to: ['owner', 'service'],
    // Whoever holds a service token and the ticket has queued the post.
    excuses: { 'service for a stranger': ['early.id'] },
  },
  ...timeline('statuses/user_timeline', { calls: ofUsers, posts: OWN, also: ['repost.id'] }),
  ...timeline('statuses/home_timeline', {
    ...DELIVERED,
    posts: OWN,
    also: ['repost.id'],
    to: ['follower', 'owner'],
  }),
  ...timeline('statuses/mentions_timeline', {
    ...DELIVERED,
    posts: ['early', 'late'],
    to: ['follower'],
  }),
  ...timeline('statuses/replies', {
    ...MIXES_AUTHORS,
    calls: ofPosts,
    posts: ['answer', 'lateAnswer'],
  }),
  ...timeline('statuses/conversation', { ...MIXES_AUTHORS, calls: ofPosts, posts: OWN }),
  ...timeline('favorites/list', { ...MIXES_AUTHORS, calls: ofUsers, posts: ['liked', 'early'] }),
  'GET statuses/favoriters/ids': { calls: ofPosts, shows: ['ADMIRER'] },
  'GET statuses/retweeters/ids': { calls: ofPosts, shows: ['SHARER'] },
  'GET notifications/list': { ...DELIVERED, ...UNREAD, shows: whole('early') },
  'GET notifications/unread': { ...DELIVERED, ...UNREAD },
  'GET /feeds/:user': { calls: inPath, to: [] },

  'GET statuses/home_timeline/stream': {
    apart: ['user_id', 'screen_name', 'since_id', 'Last-Event-ID'],
  },
  'POST /hub': { apart: [] },

  // Writes, in the order in which they are made.
  'POST notifications/mark': { ...DELIVERED, ...UNREAD, calls: () => [{ position: 0 }] },
  'POST account/update_profile': {
    calls: () => [
      {
        screen_name: ({ id }) => NAMES[id],
        protected: ({ id }) => id === OWNER,
        name: 'A name',
        data: '{}',
      },
    ],
  },
  'POST favorites/create': { calls: ofPosts, shows: whole('early', 'late'), ...toOwner },
  'POST favorites/destroy': { calls: ofPosts, shows: whole('early'), undoes: true, ...toOwner },
  ...onePost('POST statuses/retweet', {}),
  'POST statuses/update': {
    calls: (world) =>
      ofPosts(world).map(({ id, external_id }) => ({
        status: 'mine',
        data: '{}',
        in_reply_to_status_id: id,
        external_id,
      })),
  },
  'POST statuses/batch': {
    calls: (world) =>
      ofPosts(world).map(({ id, external_id }) => ({
        posts: JSON.stringify([
          { user_id: STRANGER, status: 'mine', in_reply_to_status_id: id, external_id },
        ]),
      })),
  },
  ...onePost('POST statuses/destroy', { undoes: true, notBy: 'owner' }),
  ...onePost('POST statuses/unretweet', { undoes: true, shows: whole('early'), ...toOwner }),
  'POST idlists/:kind/add': { calls: ofLists({ id: HOST }) },
  'POST idlists/:kind/remove': { calls: ofLists({ id: HOST }) },
  'POST friendships/batch': {
    calls: () => [
      { changes: JSON.stringify([{ action: 'create', source_id: FOLLOWER, target_id: OWNER }]) },
    ],
  },
  'POST friendships/accept': { calls: ofOwner },
  'POST friendships/deny': { calls: ofOwner },
  'POST followers/destroy': { calls: ofOwner },
  ...edges('friendships', 'mutes/users', 'blocks'),
};
