import type { Operation, Operations } from './operation.js';
import { identity } from './public-schemas.js';
import {
  about,
  choice,
  count,
  flag,
  id,
  list,
  object,
  orNull,
  ref,
  text,
  type Fields,
} from './shapes.js';

export const namedUser = {
  'user_id?': id,
  'screen_name?': about(text, 'In place of user_id. A read that names nobody means the caller.'),
};
export const userInPath = { user: about(text, 'A screen name, or if all digits an id.') };

const namedUsers = { 'user_id?': list(id, 100), 'screen_name?': list(text, 100) };
const namedList = { kind: { ...text, pattern: '^[a-z_]{1,32}$' }, owner_id: id };
const follows = { ...identity, following: flag, followed_by: flag };
const paging = {
  'cursor?': about({ ...text, default: '-1' }, "A page's next_cursor or previous_cursor."),
  'count?': count(5000, 5000),
  'stringify_ids?': flag,
};

function pages(
  stem: string,
  summary: string,
  own: Fields,
  access?: Operation['access'],
): Operations {
  const page = { summary, access, params: { ...own, ...paging }, conditional: true };
  return {
    [`GET ${stem}.json`]: { ...page, reply: ref('IdPage') },
    [`GET ${stem}.xml`]: { ...page, reply: ref('XmlIdPage') },
  };
}

const followPages = (stem: string, summary: string): Operations => ({
  ...pages(`/1.1${stem}`, summary, namedUser),
  ...pages(`/1.1${stem}/{user}`, summary, userInPath),
  ...pages(stem, summary, namedUser),
  ...pages(`${stem}/{user}`, summary, userInPath),
});

function relation(stem: string, verb: string): Operations {
  const change = { params: namedUser, reply: ref('RelatedUser') };
  return {
    [`POST ${stem}/create.json`]: { summary: `${verb} a user`, ...change },
    [`POST ${stem}/destroy.json`]: { summary: `Un${verb.toLowerCase()} a user`, ...change },
  };
}

const userLookup: Operation = {
  summary: 'Several users',
  access: 'reader',
  params: namedUsers,
  reply: list(ref('User')),
};

const followChange = object({
  action: choice('create', 'destroy'),
  source_id: id,
  target_id: id,
  'created_at?': about(text, "ISO 8601 with a zone, Twitter's form, or Unix time."),
});

export const graphOperations: Operations = {
  ...followPages('/followers/ids', "A user's followers"),
  ...followPages('/friends/ids', 'Those whom a user follows'),
  ...pages(
    '/1.1/followers/known_ids',
    "A user's followers whom the caller follows",
    namedUser,
    'user',
  ),
  ...pages('/1.1/friends/mutual_ids', 'Those who follow a user back', namedUser),
  ...pages('/1.1/blocks/ids', 'Those whom the caller blocks', {}, 'user'),
  ...pages('/1.1/mutes/users/ids', 'Those whom the caller mutes', {}, 'user'),
  ...pages(
    '/1.1/idlists/{kind}/ids',
    "An application's own list",
    { ...namedList, 'order?': choice('desc', 'asc') },
    'service',
  ),
  ...relation('/1.1/friendships', 'Follow'),
  ...relation('/1.1/blocks', 'Block'),
  ...relation('/1.1/mutes/users', 'Mute'),
  'POST /1.1/friendships/batch.json': {
    summary: 'Follow and unfollow in order, all or nothing',
    access: 'service',
    params: { changes: list(followChange, 1000) },
    reply: object({ results: list(ref('RelatedUser')) }),
  },
  'GET /1.1/friendships/show.json': {
    summary: 'How two users are related',
    params: {
      'source_id?': id,
      'source_screen_name?': text,
      'target_id?': id,
      'target_screen_name?': text,
    },
    reply: object({
      relationship: object({
        source: object({ ...follows, blocking: orNull(flag), muting: orNull(flag) }),
        target: object(follows),
      }),
    }),
  },
  'GET /1.1/friendships/lookup.json': {
    summary: "The caller's connections to several users",
    access: 'user',
    params: namedUsers,
    reply: list(object({ ...identity, connections: list(text) })),
  },
  'GET /1.1/users/show.json': { summary: 'One user', params: namedUser, reply: ref('User') },
  'GET /1.1/users/lookup.json': userLookup,
  'POST /1.1/users/lookup.json': userLookup,
  'POST /1.1/account/update_profile.json': {
    summary: "Set the caller's names",
    params: { 'screen_name?': text, 'name?': { ...text, maxLength: 200 } },
    reply: ref('User'),
  },
};
