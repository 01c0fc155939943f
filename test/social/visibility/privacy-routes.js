// How the privacy walk calls each public route, and who must be shown what by it.
//
//   calls    the parameters of each call, from the world. A value may be a function of the viewer
//   formats  how many of them are also made in its other formats and paths: by default, one
//   shows    the marks that its calls must bring, between them
//   to       the viewers who must be shown those that they may read: by default, all
//   under    those who remain under reads=owner: by default, the owner and the service
//   tells    texts that are secrets only in this route's answers: of `to`, or else the insiders
//   excuses  by viewer, marks that are no leak in this route's answers
//   refuses  parameters that can only bring a 400
//   undoes   an answer that is only the named post's id gives nothing away
//   callers  the module serves it only when it names nobody, as its last call does
//   moves    it changes who stands where, so the viewers are seated again afterwards
//   notBy    a viewer who would destroy the secrets with it, or gain a right to them
//   apart    the parameters of a route that has a test of its own
import {
  CLUB,
  CLUB_READERS,
  FOLLOWER,
  HOST,
  ids,
  KNOWN,
  MEMBERS,
  NAMES,
  OWNER,
  STRANGER,
  TAG,
  TWIN,
  whole,
} from './privacy-world.js';

/** Parameters and headers that name nobody. Each set is added in turn to a route's first calls. */
export const VARIED = [
  {
    since_id: 1,
    cursor: -1,
    stringify_ids: true,
    skip_total: true,
    tweet_mode: 'extended',
    kind: 'like',
    visibility: 'unlisted',
    Prefer: 'respond-async',
    'If-Modified-Since': 'Thu, 01 Jan 1970 00:00:00 GMT',
  },
  { min_id: 1, order: 'asc', types: 'mention,reply', 'Idempotency-Key': 'the same for all' },
  { count: 1, max_id: 2n ** 63n - 2n, exclude_replies: true, include_rts: false },
  { replies: 'followed', collapse: true },
];

const each = (name, values) => values.map((value) => ({ [name]: value }));

const ofUsers = () => [...each('user_id', [OWNER, HOST]), { screen_name: NAMES[OWNER] }, {}];
const ofOwner = () => [{ user_id: OWNER }, { screen_name: NAMES[OWNER] }];
const inPath = () => each('user', [OWNER, HOST, NAMES[OWNER]]);

const NAMED = [
  'early',
  'topic',
  'late',
  'answer',
  'repost',
  'byHost',
  'byStranger',
  'comment',
  'inside',
];
const made = (posts, names) => names.flatMap((name) => posts[name] ?? []);

const ofPosts = ({ posts }) => [
  ...made(posts, NAMED).map(({ id }) => ({ id })),
  ...made(posts, ['early', 'lateAnswer']).map(({ external }) => ({ external_id: external })),
];

const OWN = ['early', 'late', 'answer', 'lateAnswer'];
const IN_CLUB = ['inside', 'insideAnswer', 'aside', 'byLeaver', 'lateInside'];
const ONLY_OWNER = { calls: ofUsers, callers: true, to: ['owner'] };
/** `reads` keeps nobody from what comes to them. */
const DELIVERED = { calls: ofUsers, callers: true, under: ['follower', 'owner'] };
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

const ofClub = () => [{ channel: CLUB }];
const COUNTS = { calls: ofClub, tells: { counts: /"(followers|statuses)_count"/ } };
const POSTED = { tells: { posted: `"${CLUB}"` } };
const toMembers = { to: MEMBERS, under: MEMBERS };

const LIST_NAMES = ['private.name', 'public.name'];
const ofOwnLists = ({ lists }) => each('list_id', [lists.private.list_id, lists.public.list_id]);
const CHANGES_LIST = { shows: LIST_NAMES, to: ['owner'] };
const ofListMember = ({ lists }) => [
  { list_id: lists.private.list_id, user_id: HOST },
  { list_id: lists.public.list_id, screen_name: NAMES[HOST] },
];

export const ROUTES = {
  'GET followers/ids': { calls: ofUsers, shows: ['FAN'] },
  'GET followers/ids/:user': { calls: inPath, shows: ['FAN'] },
  'GET friends/ids': { calls: ofUsers, shows: ['FRIEND'] },
  'GET friends/ids/:user': { calls: inPath, shows: ['FRIEND'] },
  'GET followers/list': { calls: ofUsers, shows: ['FAN'] },
  'GET friends/list': { calls: ofUsers, shows: ['FRIEND'] },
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
  'GET account/verify_credentials': { calls: () => [{}] },
  'GET users/show': { calls: ofUsers },
  ...lookup({ calls: ofOwner }, 'users/lookup'),
  'GET idlists/:kind/ids': { calls: ofLists() },
  'GET idlists/:kind/lookup': { calls: ofLists({ id: KNOWN }), tells: { has: 'true' }, to: [] },

  ...onePost('GET statuses/show', { shows: [...whole('early', 'late', 'answer'), 'repost.id'] }),
  ...lookup(
    {
      calls: ({ posts }) =>
        Object.entries({ id: 'id', external_id: 'external' }).map(([name, field]) => ({
          [name]: made(posts, [...new Set([...NAMED, 'lateAnswer', ...IN_CLUB])])
            .flatMap((post) => post[field] ?? [])
            .join(),
        })),
      shows: [...whole(...OWN, 'insideAnswer'), 'repost.id'],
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
    calls: ofUsers,
    callers: true,
    posts: [...OWN, ...IN_CLUB],
    also: ['repost.id'],
    to: ['follower', ...MEMBERS],
    under: ['follower', ...MEMBERS],
  }),
  ...timeline('statuses/mentions_timeline', {
    ...DELIVERED,
    posts: ['early', 'late'],
    to: ['follower'],
  }),
  ...timeline('statuses/replies', {
    ...MIXES_AUTHORS,
    calls: ofPosts,
    posts: ['answer', 'lateAnswer', 'aside', 'insideAnswer'],
  }),
  ...timeline('statuses/conversation', {
    ...MIXES_AUTHORS,
    calls: ofPosts,
    posts: [...OWN, 'inside', 'insideAnswer', 'aside'],
  }),
  ...timeline('favorites/list', {
    ...MIXES_AUTHORS,
    calls: ofUsers,
    posts: ['liked', 'early', 'inside'],
  }),
  'GET statuses/favoriters/ids': {
    calls: (world) => [{ id: world.posts.insideAnswer.id }, ...ofPosts(world)],
    formats: 2,
    shows: ['ADMIRER', 'MEMBER'],
  },
  'GET statuses/retweeters/ids': { calls: ofPosts, shows: ['SHARER'] },
  'GET statuses/retweets/:id': {
    ...MIXES_AUTHORS,
    calls: (world) => ofPosts(world).filter(({ id }) => id),
    shows: ['repost.id'],
  },
  'GET notifications/list': { ...DELIVERED, ...UNREAD, shows: whole('early', 'inside') },
  'GET notifications/unread': { ...DELIVERED, ...UNREAD },
  'GET changes': {
    calls: () => [{ after: 0, wait: 0 }],
    shows: ['early.id'],
    to: ['service'],
    // It tells the backend of every act, also of those that no page shows it.
    excuses: {
      service: ['byHost.id', 'byStranger.id', 'byRequester.id', 'ASKER', 'MUTED', 'SHUNNED'],
    },
  },
  'GET /feeds/:user': { calls: inPath, to: [] },

  ...timeline('channels/timeline', {
    ...MIXES_AUTHORS,
    calls: () => each('channel', [CLUB, TAG]),
    posts: IN_CLUB,
  }),
  'GET channels/followers/ids': { ...MIXES_AUTHORS, calls: ofClub, shows: ['MEMBER'] },
  'GET channels/show': { ...COUNTS, to: CLUB_READERS, under: ['service'] },
  'GET channels/following': { calls: () => [...ofOwner(), {}], tells: { CLUB }, ...toMembers },
  'GET lists/show': { calls: ofOwnLists, shows: LIST_NAMES },
  'GET lists/ownerships': { calls: ofOwner, shows: LIST_NAMES },
  'GET lists/list': { calls: ofOwner, shows: LIST_NAMES },
  'GET lists/members/show': {
    calls: (world) => [
      ...ofListMember(world),
      ...[world.lists.private, world.lists.public].map(({ list_id, member }) => ({
        list_id,
        user_id: member,
      })),
    ],
    shows: ['private.member', 'public.member'],
  },
  'GET lists/members': { calls: ofOwnLists, shows: ['private.member', 'public.member'] },
  ...timeline('lists/statuses', {
    ...MIXES_AUTHORS,
    calls: (world) => [{ list_id: world.lists.hosted.list_id }, ...ofOwnLists(world)],
    posts: [...OWN, 'privateListed', 'publicListed'],
    also: ['repost.id'],
  }),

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
    calls: (world) => [
      ...ofPosts(world).map(({ id, external_id }) => ({
        status: 'mine',
        data: '{}',
        in_reply_to_status_id: id,
        external_id,
      })),
      { status: 'mine', channels: CLUB, channels_only: true },
      { status: 'mine', channels: CLUB, created_at: '2020-01-01T00:00:00Z' },
    ],
    ...POSTED,
    ...toMembers,
  },
  'POST statuses/batch': {
    calls: (world) =>
      [...ofPosts(world), { channels: [CLUB] }].map(({ id, ...rest }) => ({
        posts: JSON.stringify([
          { user_id: STRANGER, status: 'mine', in_reply_to_status_id: id, ...rest },
        ]),
      })),
    ...POSTED,
    to: [],
  },
  'POST statuses/edit': {
    calls: (world) => ofPosts(world).map((named) => ({ ...named, status: 'mine', data: '{}' })),
    notBy: 'owner',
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
  'POST channels/update': {
    ...COUNTS,
    calls: () => [{ channel: CLUB, closed: true }],
    to: ['service'],
  },
  'POST channels/follow': { ...COUNTS, to: MEMBERS, under: [], notBy: 'service for a stranger' },
  'POST channels/unfollow': { ...COUNTS, to: [], moves: true },
  'POST lists/create': { calls: () => [{ name: 'Mine', description: 'Mine', mode: 'public' }] },
  'POST lists/update': {
    ...CHANGES_LIST,
    calls: ({ lists }) =>
      [lists.private, lists.public].map(({ list_id, name, mode }) => ({
        list_id,
        name,
        mode,
        description: 'Mine',
      })),
  },
  ...Object.fromEntries(
    ['create', 'destroy', 'create_all', 'destroy_all'].map((action) => [
      `POST lists/members/${action}`,
      { ...CHANGES_LIST, calls: ofListMember },
    ]),
  ),
  'POST lists/destroy': { calls: ofOwnLists, notBy: 'owner' },
  ...edges('friendships', 'mutes/users', 'blocks'),
};
